//! Landweber's iteration: gradient descent on the training error, with step 1 / s.

use super::iteration::Rule;

pub(super) struct Landweber;

impl Rule for Landweber {
    const ORDER: f64 = 1.0;
    const MOST_STEPS: u32 = 5000;

    fn coefficients(&self, _: f64) -> (f64, f64) {
        (0.0, 1.0)
    }
}
