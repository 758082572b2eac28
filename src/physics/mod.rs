//! Kinematics, nodal forces, tangents and the forward solve. Nothing here knows of noise.

mod assembly;
mod body;
mod ellipticity;
mod forward;
mod kinematics;
mod material;
mod mode;
mod relaxation;
mod space;
mod stability;

pub use assembly::{Assembly, Tangent, Variations};
pub use body::Body;
pub use ellipticity::is_elliptic;
pub use forward::{Control, Grip, Solution, solve};
pub use kinematics::Kinematics;
pub use material::{Constitutive, Material, Response, Stress, sheet_state};
pub use mode::{Homogeneous, Mode};
pub use relaxation::SETTLED;
pub use space::{Gradient, Space, Strain};
pub use stability::Principal;
