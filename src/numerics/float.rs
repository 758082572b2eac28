//! Single and double precision, with a softplus that compiles to vector instructions.

use super::number::INVERSE_FACTORIALS;
use multiversion::{multiversion, target::target_cfg_f};
use std::f64::consts::{LN_2, LOG2_E};

/// `f32` or `f64`.
pub trait Float:
    num_traits::Float
    + num_traits::NumAssign
    + faer::traits::RealField
    + Default
    + Send
    + Sync
    + 'static
{
    /// Terms of the exponential's and the logarithm's series that reach this precision.
    const TERMS: (usize, usize);
    /// Adding this rounds to a whole number, which is left in the last bits.
    const ROUNDER: Self;
    /// The nearest number to `value`.
    fn of(value: f64) -> Self;
    /// This number in double precision.
    fn widened(self) -> f64;
    /// 2ᵏ, from `ROUNDER + k`.
    fn power_of_two(self) -> Self;
}

macro_rules! float {
    ($type:ty, $terms:expr, $mantissa:expr, $bias:expr) => {
        impl Float for $type {
            const TERMS: (usize, usize) = $terms;
            const ROUNDER: Self = (3u64 << ($mantissa - 1)) as Self;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widened(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                Self::from_bits(self.to_bits().wrapping_add($bias) << $mantissa)
            }
        }
    };
}

float!(f32, (7, 7), 23, 127);
float!(f64, (13, 15), 52, 1023);

/// a b + c, in one instruction if `fused`, which is slow unless the processor has it.
#[inline(always)]
pub fn add_product<T: Float>(fused: bool, a: T, b: T, c: T) -> T {
    if fused { a.mul_add(b, c) } else { a * b + c }
}

/// Adds `weight` times `values` to `sums`, lane by lane.
#[inline(always)]
pub fn add_scaled<T: Float, const N: usize>(
    fused: bool,
    sums: &mut [T; N],
    weight: T,
    values: &[T],
) {
    for lane in 0..N {
        sums[lane] = add_product(fused, weight, values[lane], sums[lane]);
    }
}

/// Σ c(k) xᵏ, as its even and odd halves so that their latencies overlap.
#[inline(always)]
fn polynomial<T: Float>(fused: bool, x: T, terms: usize, c: impl Fn(usize) -> f64) -> T {
    let mut halves = [T::of(0.0); 2];
    for k in (0..terms).rev() {
        let half = &mut halves[k % 2];
        *half = if k + 2 >= terms {
            T::of(c(k))
        } else {
            add_product(fused, *half, x * x, T::of(c(k)))
        };
    }
    add_product(fused, halves[1], x, halves[0])
}

/// Replaces each `a` by ln(1 + eᵃ), and writes the slope 1/(1 + e⁻ᵃ) beside it.
#[multiversion(targets("x86_64+avx512f+avx512dq", "x86_64+avx2+fma"))]
pub fn softplus<T: Float>(values: &mut [T], slopes: &mut [T]) {
    let (zero, one, two, floor) = (T::of(0.0), T::of(1.0), T::of(2.0), T::of(-40.0));
    let fused = target_cfg_f!(target_feature = "fma");
    // Two short loops overlap their iterations better than one long one. The first leaves e^(−|a|).
    for (&a, e) in values.iter().zip(&mut *slopes) {
        let x = if a > zero { -a } else { a };
        let x = if x < floor { floor } else { x };
        let rounded = add_product(fused, x, T::of(LOG2_E), T::ROUNDER);
        let rest = add_product(fused, rounded - T::ROUNDER, T::of(-LN_2), x);
        *e =
            polynomial(fused, rest, T::TERMS.0, |k| INVERSE_FACTORIALS[k]) * rounded.power_of_two();
    }
    for (value, slope) in values.iter_mut().zip(slopes) {
        let (a, e) = (*value, *slope);
        // ln(1 + e) = 2 atanh z with z = e/(2 + e). One division serves z and the slope.
        let inverse = one / ((one + e) * (two + e));
        let z = e * (one + e) * inverse;
        let logarithm = z * polynomial(fused, z * z, T::TERMS.1, |k| 2.0 / (2 * k + 1) as f64);
        *value = logarithm + if a > zero { a } else { zero };
        *slope = (two + e) * inverse * if a > zero { one } else { e };
    }
}
