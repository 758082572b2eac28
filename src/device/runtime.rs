//! Finding cards, their memory and their failures.

use super::Device;
use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The bytes that batches on the processor may take.
const MAIN_MEMORY: usize = 4 << 30;

/// More bytes than any card has.
const IMPOSSIBLE: usize = 1 << 44;

impl Device {
    pub(super) fn torch(self) -> tch::Device {
        match self {
            Self::Cpu | Self::TorchCpu => tch::Device::Cpu,
            Self::Cuda(card) => tch::Device::Cuda(card.unwrap_or(0)),
        }
    }

    /// The single devices that this one stands for. An error if it cannot be used.
    pub(crate) fn cards(self) -> Result<Vec<Self>> {
        let Self::Cuda(card) = self else { return Ok(vec![self]) };
        let count = tch::Cuda::device_count() as usize;
        let cause = match card {
            _ if !tch::utils::has_cudart() => {
                "this libtorch has no CUDA; build with one that has, such as PyPI's for Linux"
                    .into()
            }
            _ if count == 0 => {
                "no CUDA card was found; check the driver (nvidia-smi) and CUDA_VISIBLE_DEVICES"
                    .into()
            }
            Some(card) if card >= count => format!("the last card is cuda:{}", count - 1),
            Some(_) => return Ok(vec![self]),
            None => return Ok((0..count).map(|card| Self::Cuda(Some(card))).collect()),
        };
        Err(Error::input(cause).about(format!("--device {self}")))
    }

    /// How many of the `wanted` bytes can be had, with an eighth left for CUDA's own needs. tch
    /// cannot ask a card for its free memory, so this tries to allocate it.
    pub(crate) fn room(self, wanted: usize) -> usize {
        let Self::Cuda(_) = self else { return wanted.min(MAIN_MEMORY) };
        let fits = |&bytes: &usize| {
            tch::Tensor::f_empty([(bytes / 7 * 8) as i64], (tch::Kind::Uint8, self.torch())).is_ok()
        };
        let sizes = std::iter::successors(Some(wanted), |bytes| Some(bytes / 8 * 7));
        let room = sizes.take_while(|&bytes| bytes > 0).find(fits).unwrap_or(0);
        // libtorch keeps what it has allocated until a request fails.
        fits(&IMPOSSIBLE);
        room
    }

    /// Runs `job`, and turns a failure of libtorch, such as a full card, into an error.
    pub(crate) fn guard<T>(self, job: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
            let text = panic.downcast_ref::<String>().and_then(|text| text.split_once("Torch(\""));
            match text.and_then(|(_, cause)| cause.split("\\n").next()) {
                Some(cause) => Error::input(format!("--device {self}: libtorch failed: {cause}")),
                None => resume_unwind(panic),
            }
        })
    }
}
