//! What the unit tests share. The modules under `tests/` also serve the tests outside the crate.

pub mod laws;
pub mod losses;
#[path = "../../tests/acceptance/scenarios.rs"]
pub mod scenarios;
#[path = "../../tests/acceptance/specimens.rs"]
pub mod specimens;
#[path = "../../tests/suite/strip.rs"]
pub mod strip;
#[cfg(feature = "torch")]
#[path = "../../tests/suite/torch_device.rs"]
pub mod torch_device;

use crate::numerics::random;
