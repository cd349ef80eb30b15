//! A matrix learned from the data: the directions in which a first fit's predictions vary, each
//! trusted by how far its signal stands above its noise.

use super::{Coupling, Prior, Related};
use crate::linalg::{self, Matrix};

/// What a first fit says of the outputs or tasks.
#[derive(Clone, Debug)]
pub struct Signal {
    /// The covariance of its predictions.
    pub covariance: Matrix,
    /// The covariance of what it left unexplained.
    pub noise: Matrix,
}

/// Learns A, and drops the directions that carry no signal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Learned {
    /// The number of directions to keep. Tuned if left out.
    pub rank: Option<usize>,
}

/// The shares of the signal that a candidate keeps.
const KEPT: [f64; 4] = [0.97, 0.99, 0.999, f64::INFINITY];
/// The first fit has already shrunk the weak directions, so their square root is often nearer the truth.
const POWERS: [f64; 2] = [0.5, 1.0];
/// No kept direction is trusted less than this share of the mean.
const FLOOR: f64 = 1e-3;

impl Coupling for Learned {
    fn candidates(&self, related: Related<'_>) -> Vec<Prior> {
        let Some(signal) = related.signal.filter(|signal| signal.covariance.trace() > 0.0) else {
            return Vec::new();
        };
        let Some((variances, vectors)) = linalg::eigen(&signal.covariance) else { return Vec::new() };
        let (count, total) = (variances.len(), signal.covariance.trace());
        let noise = linalg::product(&signal.noise, &vectors).component_mul(&vectors).row_sum();
        let least_noise = (FLOOR * noise.mean()).max(f64::MIN_POSITIVE.sqrt());
        let rank_keeping = |share: f64| {
            let before =
                variances.iter().scan(0.0, |sum, variance| Some(std::mem::replace(sum, *sum + variance)));
            before.take_while(|&sum| share > 1.0 || sum < share * total).count().max(1)
        };
        let prior = |rank: usize, power: f64| {
            let ratios: Vec<_> =
                (0..rank).map(|j| (variances[j].max(0.0) / noise[j].max(least_noise)).powf(power)).collect();
            // Scaled so that the λ of the first fit still suits the directions that carry the signal.
            let typical = (0..rank).map(|j| ratios[j] * variances[j].max(0.0)).sum::<f64>() / total;
            let values =
                (0..count).map(|j| ratios.get(j).map_or(0.0, |ratio| (ratio / typical).max(FLOOR))).collect();
            Prior::from_directions("learned", format!("rank {rank}"), values, vectors.clone())
        };
        let ranks = self.rank.map_or_else(|| KEPT.map(rank_keeping).to_vec(), |rank| vec![rank]);
        ranks.into_iter().flat_map(|rank| POWERS.map(|power| prior(rank, power))).collect()
    }

    fn learns(&self) -> bool {
        true
    }

    fn objection(&self, count: usize) -> Option<String> {
        self.rank
            .filter(|rank| !(1..=count).contains(rank))
            .map(|rank| format!("the rank is {rank}, and must be from 1 to {count}"))
    }
}
