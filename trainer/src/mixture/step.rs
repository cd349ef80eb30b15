//! One iteration of EM: from the moments of each cluster's items to the next cluster.

use std::iter::successors;

use super::densities::Densities;
use super::moments::{Moments, Sums};
use super::tile::Summary;
use super::{Cluster, Covariance, Mixture};
use crate::linalg::{self, Cholesky, Matrix};

/// Added to every variance, so that a cluster on a point or a plane keeps a finite density.
pub(super) const VARIANCE_FLOOR: f64 = 1e-6;
/// A cluster whose responsibilities sum to less than this is dropped, unless all are so small.
const FEWEST_ITEMS: f64 = 0.01;

impl Mixture {
    /// One EM iteration: the next mixture, and this one's mean log-likelihood (natural logarithm).
    ///
    /// The clusters keep their order. One that has next to no items is dropped.
    pub fn step(&self, items: &[f32]) -> (Self, f64) {
        let densities = Densities::new(self);
        let moments = Moments::of(&densities, items);
        let kept =
            self.clusters.iter().zip(&moments.clusters).filter(|(_, sums)| sums.count() >= FEWEST_ITEMS);
        let mut clusters: Vec<_> = kept
            .filter_map(|(cluster, sums)| match self.covariance {
                Covariance::Diagonal => Some(next_diagonal(cluster, sums)),
                Covariance::Full => next_full(cluster, sums),
            })
            .collect();
        if clusters.is_empty() {
            clusters.clone_from(&self.clusters);
        }
        let total: f64 = clusters.iter().map(|cluster| cluster.share).sum();
        clusters.iter_mut().for_each(|cluster| cluster.share /= total);
        let count = (items.len() / densities.inputs).max(1);
        (Self { covariance: self.covariance, clusters }, moments.log_likelihood / count as f64)
    }
}

fn next_diagonal(cluster: &Cluster, sums: &Sums) -> Cluster {
    let mut next = Cluster { share: sums.count(), ..cluster.clone() };
    for (input, mean) in next.mean.iter_mut().enumerate() {
        let factor = &mut next.whitening[(input, input)];
        *mean += sums.mean(input) / *factor;
        *factor = (sums.covariance(input, input).max(0.0) / factor.powi(2) + VARIANCE_FLOOR).sqrt().recip();
    }
    next
}

/// x = mean + W⁻¹ z, so the covariance is W⁻¹ cov(z) W⁻ᵀ.
fn next_full(cluster: &Cluster, sums: &Sums) -> Option<Cluster> {
    const ATTEMPTS: usize = 30;
    let inputs = cluster.mean.len();
    let colouring = cluster.whitening.solve_lower_triangular(&Matrix::identity(inputs, inputs))?;
    let shift = &colouring * Matrix::from_fn(inputs, 1, |input, _| sums.mean(input));
    let whitened = Matrix::from_fn(inputs, inputs, |a, b| sums.covariance(a, b));
    let covariance = linalg::outer(&linalg::product(&colouring, &whitened), &colouring);
    // When a wide cluster goes flat in one step, its rounding can exceed the floor.
    let floors = successors(Some(VARIANCE_FLOOR), |floor| Some(10.0 * floor));
    let factor = floors.take(ATTEMPTS).find_map(|floor| Cholesky::new(covariance.clone(), floor))?;
    let mean = cluster.mean.iter().zip(&shift).map(|(mean, shift)| mean + shift).collect();
    Some(Cluster { share: sums.count(), mean, whitening: factor.inverse() })
}
