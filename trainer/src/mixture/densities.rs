//! A mixture's clusters as tables in `f32`, and their logarithmic densities.

use std::f64::consts::TAU;

use pulp::Simd;

use super::wide::Wide;
use super::{Cluster, Covariance, Mixture};

pub(super) struct Densities {
    pub covariance: Covariance,
    pub inputs: usize,
    pub clusters: Vec<Density>,
}

/// z = W (x − centre) + offset. Subtracting first keeps a narrow cluster's digits far from the origin.
pub(super) struct Density {
    covariance: Covariance,
    /// The mean, rounded.
    centre: Vec<f32>,
    /// What makes up for that rounding, and a 0 to complete the last pair.
    offsets: Vec<f32>,
    /// W's diagonal, or its rows in pairs: a column at a time, as far as the pair's end of the diagonal.
    factors: Vec<f32>,
    /// The logarithm of the density at the mean.
    peak: f32,
}

/// One input of a diagonal [`Density`].
pub(super) struct Axis {
    centre: f32,
    factor: f32,
    offset: f32,
}

impl Axis {
    #[inline(always)]
    pub fn whiten<S: Simd>(&self, x: Wide<S>) -> Wide<S> {
        (x - x.constant(self.centre)).mul_add(x.constant(self.factor), x.constant(self.offset))
    }
}

impl Densities {
    pub fn new(mixture: &Mixture) -> Self {
        let covariance = mixture.covariance;
        let clusters = mixture.clusters.iter().map(|cluster| Density::new(cluster, covariance)).collect();
        Self { covariance, inputs: mixture.clusters[0].mean.len(), clusters }
    }
}

impl Density {
    fn new(Cluster { share, mean, whitening }: &Cluster, covariance: Covariance) -> Self {
        let inputs = mean.len();
        let centre: Vec<_> = mean.iter().map(|&x| x as f32).collect();
        let offset = |row: usize| {
            let first = if covariance == Covariance::Full { 0 } else { row };
            (first..=row).map(|j| whitening[(row, j)] * (f64::from(centre[j]) - mean[j])).sum::<f64>() as f32
        };
        let factor = |row: usize, j: usize| whitening.get((row, j)).map_or(0.0, |&w| w as f32);
        let pair =
            |row: usize| (0..inputs.min(row + 2)).flat_map(move |j| [factor(row, j), factor(row + 1, j)]);
        let factors = match covariance {
            Covariance::Diagonal => (0..inputs).map(|j| factor(j, j)).collect(),
            Covariance::Full => (0..inputs).step_by(2).flat_map(pair).collect(),
        };
        let volume: f64 = (0..inputs).map(|j| whitening[(j, j)].ln() - 0.5 * TAU.ln()).sum();
        let offsets = (0..inputs).map(offset).chain([0.0]).collect();
        Self { covariance, centre, offsets, factors, peak: (share.ln() + volume) as f32 }
    }

    /// What turns each input into its coordinate of z, if W is diagonal.
    #[inline(always)]
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        let tables = self.centre.iter().zip(&self.factors).zip(&self.offsets);
        tables.map(|((&centre, &factor), &offset)| Axis { centre, factor, offset })
    }

    /// Gives `take` each coordinate of z with its index, if W is full. `scratch` is as long as `x`.
    #[inline(always)]
    pub fn whiten<S: Simd>(
        &self,
        x: &[Wide<S>],
        scratch: &mut [Wide<S>],
        mut take: impl FnMut(usize, Wide<S>),
    ) {
        for ((difference, &x), &centre) in scratch.iter_mut().zip(x).zip(&self.centre) {
            *difference = x - x.constant(centre);
        }
        let mut factors = self.factors.as_chunks::<2>().0;
        for (pair, offsets) in self.offsets.as_chunks::<2>().0.iter().enumerate() {
            let row = 2 * pair;
            let (own, later) = factors.split_at(x.len().min(row + 2));
            factors = later;
            let (mut first, mut second) = (x[0].constant(offsets[0]), x[0].constant(offsets[1]));
            for (&difference, factors) in scratch.iter().zip(own) {
                first = difference.mul_add(first.constant(factors[0]), first);
                second = difference.mul_add(second.constant(factors[1]), second);
            }
            take(row, first);
            if row + 1 < x.len() {
                take(row + 1, second);
            }
        }
    }

    /// The logarithm of the density at `x`, the cluster's share included.
    #[inline(always)]
    pub fn logarithm<S: Simd>(&self, x: &[Wide<S>], scratch: &mut [Wide<S>]) -> Wide<S> {
        let mut squares = x[0].constant(0.0);
        match self.covariance {
            Covariance::Diagonal => {
                for (&x, axis) in x.iter().zip(self.axes()) {
                    let z = axis.whiten(x);
                    squares = z.mul_add(z, squares);
                }
            }
            Covariance::Full => self.whiten(
                x,
                scratch,
                #[inline(always)]
                |_, z| squares = z.mul_add(z, squares),
            ),
        }
        squares.mul_add(squares.constant(-0.5), squares.constant(self.peak))
    }
}
