//! Outputs that are unrelated, or that all resemble each other alike: A = ω11ᵀ + (1 − ω)I.

use super::{Coupling, Prior, Related, given_or};
use crate::Matrix;

/// A = I: each output learns alone.
#[derive(Clone, Copy, Debug)]
pub struct Independent;

impl Coupling for Independent {
    fn candidates(&self, related: Related<'_>) -> Vec<Prior> {
        vec![Prior::identity(related.count())]
    }
}

/// Every pair has the same similarity ω.
#[derive(Clone, Copy, Debug, Default)]
pub struct Common {
    /// From 0 for independent to 1 for identical. Tuned if left out.
    pub similarity: Option<f64>,
}

impl Coupling for Common {
    fn candidates(&self, related: Related<'_>) -> Vec<Prior> {
        let prior = |omega: f64| {
            let matrix =
                Matrix::from_fn(related.count(), related.count(), |i, j| if i == j { 1.0 } else { omega });
            Prior::new("common", format!("similarity {omega}"), &matrix)
        };
        given_or(self.similarity, &[0.3, 0.6, 0.85, 0.95, 0.99, 1.0]).into_iter().filter_map(prior).collect()
    }

    fn objection(&self, _: usize) -> Option<String> {
        self.similarity
            .filter(|omega| !(0.0..=1.0).contains(omega))
            .map(|omega| format!("the similarity is {omega}, and must be from 0 to 1"))
    }
}
