//! The device that the tests of libtorch run on.

use fieldlaw::device::Device;

/// The device in FIELDLAW_DEVICE, or else torch-cpu.
pub fn device() -> Device {
    std::env::var("FIELDLAW_DEVICE").map_or(Device::TorchCpu, |name| name.parse().unwrap())
}
