//! The Gaussian kernel's exponential.

use super::{Number, ROUND};

/// Exponents below this give 0. 2⁻⁶³ vanishes beside any weight, and stopping there keeps products
/// clear of subnormal numbers, which some PCs take a hundred times longer over.
pub const EXP2_CLAMP: f32 = -63.5;

/// The coefficients of f⁵ down to 1 in 2^f, minimax in relative error on [−½, ½].
#[allow(clippy::approx_constant, reason = "one is near ln 2, and must not be it")]
const SERIES: [f32; 6] = [0.001_326_472_7, 0.009_671_513, 0.055_507_336, 0.240_222_42, 0.693_147, 1.0];

/// 2⁶³, moved from one factor of the result to the other so that the clamp falls where it does.
const SHIFT: f32 = (1u64 << 63) as f32;

/// 2^`x`, for x above [`EXP2_CLAMP`] and up to 16, with a relative error under 2.5e-7.
///
/// With x = n + f and n whole, it is the product of a polynomial for 2^(f + 63) and of 2^(n − 63),
/// whose exponent field is n + 64. Below −2⁴⁶ the split fails, and the result is 0 or NaN.
#[inline(always)]
pub fn exp2<N: Number>(x: N) -> N {
    let field = x + x.constant(ROUND + 64.0);
    let fraction = x - (field - x.constant(ROUND + 64.0));
    let [c5, c4, c3, c2, c1, c0] = SERIES;
    let mut power = x.constant(c5 * SHIFT) * fraction + x.constant(c4 * SHIFT);
    power = power * fraction + x.constant(c3 * SHIFT);
    power = power * fraction + x.constant(c2 * SHIFT);
    power = power * fraction + x.constant(c1 * SHIFT);
    power = power * fraction + x.constant(c0 * SHIFT);
    power * field.with_exponent_field()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every f32 from 16 down to the clamp: 2.2 billion of them.
    #[test]
    fn relative_error_is_within_the_bound_for_every_exponent() {
        // Below 2⁻³⁰ the true value is 1 within 1e-9, and the slow reference is not needed.
        let truth = |x: f32| if x.abs() < 1e-9 { 1.0 } else { libm::exp2(x.into()) };
        for end in [16.0, EXP2_CLAMP] {
            // Subnormal exponents are slow on some PCs, so they are sampled.
            let (zero, smallest) = (0f32.copysign(end).to_bits(), f32::MIN_POSITIVE.copysign(end).to_bits());
            for bits in (zero..smallest).step_by(1 << 8).chain(smallest..end.to_bits()) {
                let x = f32::from_bits(bits);
                assert!((f64::from(exp2(x)) - truth(x)).abs() < 2.5e-7 * truth(x), "2^{x}");
            }
        }
    }

    #[test]
    fn exponents_past_the_clamp_give_zero_and_never_a_wrong_number() {
        for x in (EXP2_CLAMP.to_bits()..=f32::NEG_INFINITY.to_bits()).step_by(61).map(f32::from_bits) {
            assert!(exp2(x) == 0.0 || (x < -2f32.powi(46) && exp2(x).is_nan()), "2^{x}");
        }
    }
}
