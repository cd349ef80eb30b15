//! Outputs that lie on a smooth curve: A = exp(−(t − t′)² / 2ℓ²).

use super::{Coupling, Prior, Related, given_or};
use crate::Matrix;

/// Neighbouring positions resemble each other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Smooth {
    /// ℓ, as a share of the span of the positions. Tuned if left out.
    pub length: Option<f64>,
}

impl Coupling for Smooth {
    fn candidates(&self, related: Related<'_>) -> Vec<Prior> {
        let t = related.positions;
        let prior = |length: f64| {
            let matrix = Matrix::from_fn(t.len(), t.len(), |i, j| {
                (-0.5 * ((t[i] - t[j]) / (2.0 * length)).powi(2)).exp()
            });
            Prior::new("smooth", format!("length {length}"), &matrix)
        };
        given_or(self.length, &[0.03, 0.06, 0.12, 0.25, 0.5]).into_iter().filter_map(prior).collect()
    }

    fn is_curve(&self) -> bool {
        true
    }

    fn objection(&self, _: usize) -> Option<String> {
        self.length
            .filter(|length| !(length.is_finite() && *length > 0.0))
            .map(|length| format!("the length is {length}, and must be positive"))
    }
}
