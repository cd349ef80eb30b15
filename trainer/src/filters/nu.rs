//! The ν-method: Landweber's iteration with momentum, whose residual is a Jacobi polynomial.

use super::iteration::Rule;

/// Holds ν.
pub(super) struct Nu(pub f64);

impl Rule for Nu {
    const ORDER: f64 = 2.0;
    const MOST_STEPS: u32 = 2000;

    fn coefficients(&self, t: f64) -> (f64, f64) {
        let nu = self.0;
        let shared = (2.0 * t + 2.0 * nu - 1.0) / ((t + 2.0 * nu - 1.0) * (2.0 * t + 4.0 * nu - 1.0));
        let momentum =
            if t > 1.0 { shared * (t - 1.0) * (2.0 * t - 3.0) / (2.0 * t + 2.0 * nu - 3.0) } else { 0.0 };
        (momentum, 4.0 * shared * (t + nu - 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_coefficients_match_worked_values() {
        for (t, (u, omega)) in (1..).zip([(0.0, 1.2), (0.079365, 1.904762), (0.233333, 2.333333)]) {
            let found = Nu(1.0).coefficients(f64::from(t));
            assert!((found.0 - u).abs() < 1e-6 && (found.1 - omega).abs() < 1e-6, "step {t}: {found:?}");
        }
    }
}
