//! Guard: whether the inputs are like those that the model was trained on.
//!
//! Each input's familiar range is mapped onto 16 bits, so one outside it overflows. Those numbers
//! must then lie in an ellipsoid along a few directions, mostly the ones in which the training data
//! hardly varies: that is what catches an impossible combination of ordinary values.

use super::take;
use crate::arithmetic::dual::dots;
use crate::arithmetic::fixed::{self, GROUP, MIDDLE, Quad};
use crate::format::{Description, tag};

/// The ellipsoid's radius, after each direction's shift.
pub const FAMILIAR_RADIUS: i32 = 1 << 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Guard<'a> {
    /// A scale and an offset for each input. Empty if the model has no guard.
    ranges: &'a [[f32; 2]],
    /// For each four directions: their offsets, their shifts, and a row for each two inputs.
    directions: &'a [Quad],
}

/// What the inputs were found to be.
pub(crate) struct Verdict {
    pub unfamiliar: bool,
    /// Known only if they were clamped.
    pub finite: bool,
}

impl<'a> Guard<'a> {
    #[cold]
    pub fn open(description: &mut Description<'a>, inputs: usize) -> Option<Self> {
        let Some(stage) = description.next(tag::RANGES) else { return Some(Self::default()) };
        let (ranges, stage) = (stage.numbers(inputs, 1)?, description.next(tag::FAMILIAR)?);
        Some(Self { ranges, directions: stage.quads(stage.sizes::<1>()?[0], 2 + inputs.div_ceil(2))? })
    }

    pub fn checks(&self) -> usize {
        GROUP * (self.directions.len() / (2 + self.ranges.len().div_ceil(2)))
    }

    /// Writes the inputs to `pairs` as 16-bit numbers. Unless they are clamped, which only a 16-bit
    /// model needs, those of an unfamiliar row mean nothing.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn run<const CLAMP: bool>(&self, inputs: &[f32], pairs: &mut [i32]) -> Verdict {
        const IN_RANGE: i32 = MIDDLE.to_bits().cast_signed() & !0xffff;
        let (mut outside, mut exponents) = (0, 0);
        let mut half = |bits: i32| {
            outside |= bits ^ IN_RANGE;
            // Only the exponent of an infinity or a NaN carries into the sign.
            exponents |= (bits & i32::MAX).wrapping_add(1 << 23);
            if CLAMP { i32::from(fixed::clamped(bits)) } else { bits ^ 0x8000 }
        };
        let (Some(ranges), Some(pairs)) =
            (self.ranges.get(..inputs.len()), pairs.get_mut(..inputs.len().div_ceil(2)))
        else {
            return Verdict { unfamiliar: false, finite: true };
        };
        let twos = ranges.as_chunks().0.iter().zip(inputs.as_chunks().0);
        for ((&[a, b], &[x, y]), pair) in twos.zip(&mut *pairs) {
            // As `rounded_bits` does, step by step for both, so that neither waits for its own last result.
            let (x, y) = (x * a[0], y * b[0]);
            let (x, y) = (x + a[1], y + b[1]);
            let (low, high) = (x.to_bits().cast_signed(), y.to_bits().cast_signed());
            *pair = half(low) & 0xffff | half(high) << 16;
        }
        if let (1, &[.., range], &[.., input], [.., pair]) = (inputs.len() % 2, ranges, inputs, &mut *pairs) {
            *pair = half(fixed::rounded_bits(input, range)) & 0xffff;
        }
        let unfamiliar = (outside >> 16 != 0) | self.is_outside_ellipsoid(pairs);
        Verdict { unfamiliar, finite: !CLAMP || exponents >= 0 }
    }

    #[inline(always)]
    fn is_outside_ellipsoid(&self, pairs: &[i32]) -> bool {
        let (mut rest, mut squares) = (self.directions, 0u32);
        while let Some([offsets, shifts, rows @ ..]) = take(&mut rest, 2 + pairs.len()) {
            for (sum, &shift) in dots(*offsets, rows, pairs).into_iter().zip(shifts) {
                let along = (sum >> (shift & 31)).clamp(-2 * FAMILIAR_RADIUS, 2 * FAMILIAR_RADIUS - 1);
                squares = squares.wrapping_add((along * along).cast_unsigned());
            }
        }
        squares > FAMILIAR_RADIUS.pow(2).cast_unsigned()
    }
}
