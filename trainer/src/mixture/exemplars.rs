//! A bag's exemplar for each cluster: the mean of its items, weighted by their responsibilities.
//!
//! Far from a cluster every responsibility underflows, so each cluster's weights are relative to the
//! largest that it has met.

use pulp::Simd;
use rayon::prelude::*;

use super::Mixture;
use super::densities::Densities;
use super::tile::{Summary, Tile};
use super::wide::Wide;

/// What one cluster makes of a bag.
#[derive(Clone, Debug, PartialEq)]
pub struct Exemplar {
    /// The responsibility-weighted mean of the items.
    pub mean: Vec<f64>,
    /// The natural logarithm of the sum of the responsibilities.
    pub log_count: f64,
}

impl Mixture {
    /// Each cluster's exemplar of one bag, which must not be empty.
    pub fn exemplars(&self, items: &[f32]) -> Vec<Exemplar> {
        exemplars(&Densities::new(self), items)
    }

    /// The same for many bags, side by side.
    pub fn exemplars_of(&self, bags: &[&[f32]]) -> Vec<Vec<Exemplar>> {
        let densities = Densities::new(self);
        bags.par_iter().map(|items| exemplars(&densities, items)).collect()
    }
}

fn exemplars(densities: &Densities, items: &[f32]) -> Vec<Exemplar> {
    let finish = |Pool { scale, count, mut sums }| {
        sums.iter_mut().for_each(|sum| *sum /= count);
        Exemplar { mean: sums, log_count: f64::from(scale) + count.ln() }
    };
    Vec::<Pool>::of(densities, items).into_iter().map(finish).collect()
}

/// One cluster's Σ r and Σ r x, both divided by exp(`scale`).
#[derive(Clone)]
struct Pool {
    scale: f32,
    count: f64,
    sums: Vec<f64>,
}

impl Pool {
    fn raise_scale(&mut self, scale: f32) {
        if scale > self.scale {
            let factor = (f64::from(self.scale) - f64::from(scale)).exp();
            self.sums.iter_mut().for_each(|sum| *sum *= factor);
            (self.scale, self.count) = (scale, self.count * factor);
        }
    }
}

impl Summary for Vec<Pool> {
    fn empty(densities: &Densities) -> Self {
        vec![
            Pool { scale: f32::MIN, count: 0.0, sums: vec![0.0; densities.inputs] };
            densities.clusters.len()
        ]
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, densities: &Densities, tile: &mut Tile<S>) {
        let (clusters, zero) = (self.len(), Wide::splat(tile.simd, 0.0));
        for (cluster, pool) in self.iter_mut().enumerate() {
            let mut largest = zero.constant(f32::MIN);
            for logarithms in tile.log_responsibilities.chunks_exact(clusters) {
                largest = largest.max(logarithms[cluster]);
            }
            pool.raise_scale(largest.largest());
            pool.count += tile.weigh(cluster, pool.scale);
            for (input, total) in pool.sums.iter_mut().enumerate() {
                let mut sum = zero;
                for (weight, x) in tile.weights.iter().zip(tile.items.chunks_exact(densities.inputs)) {
                    sum = weight.mul_add(x[input], sum);
                }
                *total += sum.sum();
            }
        }
    }

    fn merge(mut self, later: Self) -> Self {
        for (pool, mut later) in self.iter_mut().zip(later) {
            pool.raise_scale(later.scale);
            later.raise_scale(pool.scale);
            pool.count += later.count;
            pool.sums.iter_mut().zip(later.sums).for_each(|(sum, later)| *sum += later);
        }
        self
    }
}
