//! Lowering the rank of the mix: only the directions in which a fit's outputs vary most are computed.

use super::folds::Folds;
use crate::export::Arranged;
use crate::kernels::Points;
use crate::linalg::{self, Matrix};

/// The highest rank that is tried, short of the full one.
pub(super) const MOST: usize = 64;
const PROBES: usize = 400;
/// A rank costs nothing if it adds less than this share to the error.
const NEGLIGIBLE: f64 = 0.001;

/// How the outputs of a fit without tasks vary.
pub(super) struct Spread {
    /// One row.
    mean: Matrix,
    /// Orthonormal columns, with the most variance first.
    directions: Matrix,
}

impl Spread {
    /// Over the training rows `points`.
    pub fn new(fit: &Arranged, points: &Points) -> Self {
        let rows: Vec<_> = (0..points.len()).step_by(points.len().div_ceil(PROBES)).collect();
        let mut outputs = fit.outputs_at(&points.rows(&rows));
        let mean = linalg::centre(&mut outputs);
        let found =
            linalg::principal_axes(&outputs, MOST).map_or(linalg::zeros(mean.len(), 0), |(_, axes)| axes);
        Self { directions: found.resize_horizontally(MOST.min(mean.len()), 0.0), mean }
    }

    pub fn reduce(&self, fit: &Arranged, rank: usize) -> Arranged {
        let directions = self.directions.columns(0, rank);
        let onto = &fit.mixes[0] * directions;
        let intercepts = &self.mean + (&fit.intercepts[0] - &self.mean) * directions * directions.transpose();
        Arranged {
            weights: linalg::product(&fit.weights, &onto),
            linear: fit.linear.as_ref().map(|linear| linalg::product(linear, &onto)),
            mixes: vec![directions.transpose()],
            intercepts: vec![intercepts],
            ..fit.clone()
        }
    }
}

/// The lowest rank that costs nothing, given each fold's fit and its spread.
pub(super) fn free(folds: &Folds, fits: &[Arranged], spreads: &[Spread]) -> usize {
    let whole = folds.fitted(fits);
    let (most, outputs) = ((1.0 + NEGLIGIBLE) * folds.error(&whole), whole[0].ncols());
    let mean =
        |(whole, spread): (&Matrix, &Spread)| whole.map_with_location(|_, output, _| spread.mean[output]);
    let mut kept: Vec<_> = whole.iter().zip(spreads).map(mean).collect();
    for rank in 1..outputs.min(MOST + 1) {
        for ((kept, whole), spread) in kept.iter_mut().zip(&whole).zip(spreads) {
            let direction = spread.directions.column(rank - 1);
            kept.ger(1.0, &((whole - &*kept) * direction), &direction, 1.0);
        }
        if folds.error(&kept) <= most {
            return rank;
        }
    }
    outputs
}
