//! Outputs that lie on a polynomial in their position t: A = VVᵀ, with a row (1, t, …, tᵠ) of V for each.

use kernlet_core::stages::MAX_CURVE_POINTS;

use super::{Coupling, Prior, Related, given_or};
use crate::Matrix;

/// Every prediction is a polynomial, and a centre needs only degree + 1 weights.
#[derive(Clone, Copy, Debug, Default)]
pub struct Polynomial {
    /// Tuned if left out.
    pub degree: Option<usize>,
}

impl Polynomial {
    /// The coupling of the MID biosusceptometer.
    pub const PARABOLA: Self = Self { degree: Some(2) };
}

impl Coupling for Polynomial {
    fn candidates(&self, related: Related<'_>) -> Vec<Prior> {
        let prior = |degree: usize| {
            let powers = Matrix::from_fn(related.count(), degree + 1, |i, power| {
                related.positions[i].powi(power as i32)
            });
            let mut prior =
                Prior::new("polynomial", format!("degree {degree}"), &(&powers * powers.transpose()))?;
            prior.confines_intercept = true;
            Some(prior)
        };
        given_or(self.degree, &[1, 2, 3, 4, 6])
            .into_iter()
            .filter(|&degree| degree < related.count())
            .filter_map(prior)
            .collect()
    }

    fn is_curve(&self) -> bool {
        true
    }

    fn objection(&self, count: usize) -> Option<String> {
        match self.degree.unwrap_or(1) {
            degree @ MAX_CURVE_POINTS.. => {
                Some(format!("the curve's degree is {degree}, and the limit is {}", MAX_CURVE_POINTS - 1))
            }
            degree if degree >= count => Some(format!(
                "a curve of degree {degree} needs {} outputs, and there are {count}",
                degree + 1
            )),
            _ => None,
        }
    }
}
