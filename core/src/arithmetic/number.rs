//! What a prediction computes with: one `f32`, or several that never interact.

use core::ops::{Add, Mul, Sub};

/// One `f32`, or a vector that holds the same quantity for several queries.
///
/// Each operation is IEEE 754's on each lane by itself, never fused, so that a vector gives the
/// bits that `f32` does.
pub trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// `value` in every lane. `self` only shows that the processor has this kind of vector.
    fn constant(self, value: f32) -> Self;

    /// The number whose exponent field is `self` − [`ROUND`], or 0 if that is not positive.
    ///
    /// That difference is a whole number below 255.
    fn with_exponent_field(self) -> Self;
}

/// 1.5 × 2²³. Adding it rounds to a whole number, which lands in the sum's lowest bits.
pub const ROUND: f32 = 12_582_912.0;

impl Number for f32 {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn with_exponent_field(self) -> Self {
        if cfg!(target_abi = "eabihf") {
            // The conversion saturates at 0, and its result never leaves the FPU's registers.
            Self::from_bits(((self - ROUND) * (1 << 23) as f32) as u32)
        } else {
            Self::from_bits(
                (self.to_bits().cast_signed().max(ROUND.to_bits().cast_signed()) << 23).cast_unsigned(),
            )
        }
    }
}
