//! Where networks are computed. With the `torch` feature, this is the only import of libtorch.

#[cfg(feature = "torch")]
mod arithmetic;
#[cfg(feature = "torch")]
mod array;
#[cfg(feature = "torch")]
mod evaluator;
#[cfg(feature = "torch")]
mod layers;
#[cfg(feature = "torch")]
mod model;
#[cfg(feature = "torch")]
mod runtime;
#[cfg(feature = "torch")]
mod sparse;
#[cfg(feature = "torch")]
#[allow(
    unnameable_types,
    reason = "operators on `&Tensor` count as public, though none can be reached"
)]
mod tensor;
#[cfg(all(test, feature = "torch"))]
mod torch_parity;

#[cfg(feature = "torch")]
pub(crate) use {
    array::stack,
    layers::{Layers, Tape},
    model::Model,
    sparse::Sparse,
    tensor::{Precision, Tensor},
};

use serde::{Serialize, Serializer};
use std::fmt::{self, Display};
use std::str::FromStr;

/// A back end, as `--device` names it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Device {
    /// The native code, which needs no libtorch.
    #[default]
    Cpu,
    /// libtorch on the processor.
    TorchCpu,
    /// libtorch on one card. With no number, a fit takes the first and a sweep all.
    Cuda(Option<usize>),
}

impl Device {
    /// The device without the number of a card, on which no result depends.
    pub(crate) fn kind(self) -> Self {
        if let Self::Cuda(_) = self { Self::Cuda(None) } else { self }
    }

    /// The single devices that this one stands for. An error if it cannot be used.
    #[cfg(not(feature = "torch"))]
    pub(crate) fn cards(self) -> crate::Result<Vec<Self>> {
        (self == Self::Cpu).then(|| vec![self]).ok_or_else(|| {
            crate::Error::input(format!(
                "--device {self} needs libtorch, and this program was built without it; build it \
                 with `scripts/with-libtorch cargo build --release --features torch`"
            ))
        })
    }
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let card = || Some(Self::Cuda(Some(text.strip_prefix("cuda:")?.parse().ok()?)));
        match text {
            "cpu" => Ok(Self::Cpu),
            "torch-cpu" => Ok(Self::TorchCpu),
            "cuda" => Ok(Self::Cuda(None)),
            _ => card().ok_or("expected cpu, torch-cpu, cuda or cuda:N"),
        }
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::TorchCpu => f.write_str("torch-cpu"),
            Self::Cuda(None) => f.write_str("cuda"),
            Self::Cuda(Some(card)) => write!(f, "cuda:{card}"),
        }
    }
}

impl Serialize for Device {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
