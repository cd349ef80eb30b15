//! Whole-number arithmetic on 16-bit values, two to a word.
//!
//! Sums wrap. The trainer scales a model so that none can, and a foreign model is at worst wrong.

use super::dual::multiply_add;
use super::number::ROUND;

/// The number of sums that run side by side.
pub const GROUP: usize = 4;

/// A word for each sum of a group: two weights, an offset or a shift.
pub type Quad = [i32; GROUP];

/// The fraction bits of an exponent.
pub const EXPONENT_BITS: u32 = 16;
/// Those of a kernel value.
pub const KERNEL_BITS: u32 = 15;

/// What an input in the middle of its range comes to, after its scale and its offset.
pub const MIDDLE: f32 = ROUND + 32_768.0;

/// An input after its scale and its offset. The addition rounds it to a whole number, in the low bits.
#[inline(always)]
pub(crate) fn rounded_bits(input: f32, [scale, offset]: [f32; 2]) -> i32 {
    (input * scale + offset).to_bits().cast_signed()
}

/// The distance of [`rounded_bits`] from the middle of the range, clamped to 16 bits.
#[inline(always)]
pub(crate) fn clamped(bits: i32) -> i16 {
    bits.saturating_sub(MIDDLE.to_bits().cast_signed()).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// An input as a 16-bit model sees it.
pub fn quantise(input: f32, range: [f32; 2]) -> i16 {
    clamped(rounded_bits(input, range))
}

/// Adds to each of four sums the dot product of `vector` with that sum's weights.
#[inline(always)]
pub(crate) fn dots(mut sums: Quad, rows: &[Quad], vector: &[i32]) -> Quad {
    for (row, &pair) in rows.iter().zip(vector) {
        let [a, b, c, d] = *row;
        sums = [
            multiply_add(a, pair, sums[0]),
            multiply_add(b, pair, sums[1]),
            multiply_add(c, pair, sums[2]),
            multiply_add(d, pair, sums[3]),
        ];
    }
    sums
}

/// For each 64th of an octave, 2³² times the value at its start. The low half doubles as the slope.
static OCTAVE: [u32; 64] = {
    const STEP: f64 = 0.989_228_013_193_975_5;
    let (mut table, mut start, mut index) = ([0; 64], (1u64 << 32) as f64, 0);
    while index < 64 {
        let slope = (start * (1.0 - STEP) / 1024.0 + 0.5) as u32;
        table[index] = ((start - slope as f64 + 16_384.0) as u32 & !0xffff) | slope;
        (start, index) = (start * STEP, index + 1);
    }
    table
};

/// 2¹⁵ × 2^(−`exponent` / 2¹⁶), to within 1.5, by linear interpolation. It is at most 32,767.
#[inline(always)]
pub fn exp2(exponent: u32) -> i32 {
    let exponent = exponent.min((16 << EXPONENT_BITS) - 1);
    let entry = OCTAVE[(exponent >> 10) as usize % 64];
    let value = entry.wrapping_sub((entry & 0xffff) * (exponent & 0x3ff));
    (value >> (32 - KERNEL_BITS) >> (exponent >> EXPONENT_BITS)).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_within_its_bound_everywhere() {
        for exponent in (0..17 << EXPONENT_BITS).chain([u32::MAX]) {
            let truth = 32_768.0 * libm::exp2(-f64::from(exponent) / 65_536.0);
            assert!(
                (f64::from(exp2(exponent)) - truth).abs() < 1.5 && exp2(exponent) <= 32_767,
                "{exponent}"
            );
        }
    }

    #[test]
    fn an_input_outside_its_range_is_clamped_on_its_own_side() {
        for input in (0..f32::INFINITY.to_bits()).step_by(997).map(f32::from_bits) {
            for input in [input, -input] {
                let expected = libm::rint(f64::from(input * 100.0)).clamp(-32_768.0, 32_767.0);
                assert_eq!(f64::from(quantise(input, [100.0, MIDDLE])), expected, "{input}");
            }
        }
    }
}
