//! Fitting a mixture: EM from several k-means starts.

use rand::RngExt;
use rayon::prelude::*;

use super::step::VARIANCE_FLOOR;
use super::tile::FARTHEST;
use super::{Cluster, Covariance, Mixture};
use crate::kernels::Points;
use crate::linalg::Matrix;
use crate::random;

/// EM ends when an iteration changes the mean log-likelihood by less than this.
const TOLERANCE: f64 = 1e-4;
const MOST_ITERATIONS: usize = 100;
/// A start looks at this many items a cluster, or at the larger number below.
const SAMPLED_A_CLUSTER: usize = 100;
const FEWEST_SAMPLED: usize = 2000;
/// The items that k-means++ draws for each centre, to keep the best.
const DRAWS: usize = 8;

impl Mixture {
    /// The likeliest of `restarts` runs of EM, with its clusters by falling share.
    ///
    /// It has fewer `clusters` than asked if the items cannot fill them all.
    ///
    /// # Panics
    ///
    /// If `inputs` is 0, or there is no item.
    pub fn fit(
        items: &[f32],
        inputs: usize,
        clusters: usize,
        covariance: Covariance,
        restarts: usize,
        seed: u64,
    ) -> Self {
        assert!(inputs > 0 && items.len() >= inputs, "a mixture needs an item");
        let mut random = random::seeded(seed);
        let seeds: Vec<u64> = (0..restarts.max(1)).map(|_| random.random()).collect();
        let run = |&seed: &u64| Self::start(items, inputs, clusters, covariance, seed).converge(items);
        let mut runs: Vec<_> = seeds.par_iter().map(run).collect();
        runs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut best, _) = runs.swap_remove(0);
        best.clusters.sort_by(|a, b| b.share.total_cmp(&a.share));
        best
    }

    /// Clusters at the k-means centres, so narrow that the first step gives each the items nearest to it.
    fn start(items: &[f32], inputs: usize, clusters: usize, covariance: Covariance, seed: u64) -> Self {
        let rows =
            random::sample(items.len() / inputs, FEWEST_SAMPLED.max(SAMPLED_A_CLUSTER * clusters), seed);
        let sample = Matrix::from_fn(rows.len(), inputs, |row, input| {
            items[rows[row] * inputs + input].clamp(-FARTHEST, FARTHEST).into()
        });
        let centres = Points::new(sample).k_means(clusters, DRAWS, &mut random::seeded(!seed));
        let whitening = Matrix::identity(inputs, inputs) / VARIANCE_FLOOR.sqrt();
        let share = 1.0 / centres.nrows() as f64;
        let clusters = centres
            .row_iter()
            .map(|centre| Cluster {
                share,
                mean: centre.iter().copied().collect(),
                whitening: whitening.clone(),
            })
            .collect();
        Self { covariance, clusters }
    }

    /// The last mixture, and the log-likelihood of the one before.
    fn converge(mut self, items: &[f32]) -> (Self, f64) {
        let mut likelihood = f64::NEG_INFINITY;
        for _ in 0..MOST_ITERATIONS {
            let before = likelihood;
            (self, likelihood) = self.step(items);
            if (likelihood - before).abs() < TOLERANCE {
                break;
            }
        }
        (self, likelihood)
    }
}
