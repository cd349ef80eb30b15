//! Whole-number arithmetic on 16-bit values, two to a word.
//!
//! Sums wrap. The trainer scales a model so that none can, and a foreign model is at worst wrong.

use super::number::ROUND;

/// The number of sums that run side by side.
pub const GROUP: usize = 4;

/// A word for each sum of a group: two weights, an offset or a shift.
pub type Quad = [i32; GROUP];

/// The fraction bits of an exponent.
pub const EXPONENT_BITS: u32 = 16;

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

/// A line for each 64th of an octave: 2³¹ times the value is the entry, plus its own low half times the
/// exponent's, both signed. That is one instruction on a Cortex-M4.
static OCTAVE: [i32; 64] = {
    const STEP: f64 = 0.989_228_013_193_975_5;
    let (mut table, mut start, mut index) = ([0; 64], (1u64 << 31) as f64, 0);
    while index < 64 {
        // A line meets this halfway along: between the chord and the tangent, and up by the half that is cut off.
        let (middle, aim) =
            ((index * 1024) as i16 as i64 + 512, (start * (1.0 + STEP) * 0.499_996_3) as i64 + 32_768);
        let chord = (start * (STEP - 1.0) / 1024.0) as i64;
        // The low half is also part of the intercept, so of the slopes near the chord's take the one that
        // misses by least. The first line must not start above 2³¹ − 1.
        let (mut slope, mut least) = (chord - 16, i64::MAX);
        while slope <= chord + 16 {
            let wanted = aim - slope * middle;
            let entry = slope + ((wanted - slope + if index == 0 { -16_384 } else { 32_768 }) & !0xffff);
            let miss = (entry - wanted).abs() + 512 * (slope - chord).abs();
            if miss < least {
                (table[index], least) = (entry as i32, miss);
            }
            slope += 1;
        }
        (start, index) = (start * STEP, index + 1);
    }
    table
};

/// In the high half, 2¹⁵ × 2^(−`exponent` / 2¹⁶) to within 1.5, by linear interpolation. It is at most 32,767.
#[inline(always)]
pub fn exp2(exponent: i32) -> i32 {
    let exponent = exponent.clamp(0, (16 << EXPONENT_BITS) - 1);
    let entry = OCTAVE[(exponent >> 10) as usize % 64];
    entry.wrapping_add(i32::from(entry as i16) * i32::from(exponent as i16)) >> (exponent >> EXPONENT_BITS)
}

/// The high halves of two words, as a pair.
#[inline(always)]
pub(crate) fn high_halves(low: i32, high: i32) -> i32 {
    (low.cast_unsigned() >> 16).cast_signed() | high & !0xffff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_within_its_bound_everywhere() {
        for exponent in (0..17 << EXPONENT_BITS).chain([i32::MAX]) {
            let truth = 32_768.0 * libm::exp2(-f64::from(exponent) / 65_536.0);
            let found = exp2(exponent) >> 16;
            assert!((f64::from(found) - truth).abs() < 1.5 && found >= 0, "{exponent}: {found}");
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
