//! The pass over the items: a tile at a time, with each item's responsibilities.

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::densities::Densities;
use super::wide::Wide;

/// The items of a tile. Sums over so few keep their digits in `f32`, and the tile stays in the cache.
const ITEMS: usize = 512;
/// Threads share the items in chunks that depend on their number alone.
const FEWEST_TILES_A_CHUNK: usize = 4;
const MOST_CHUNKS: usize = 32;
/// Inputs are held within this many standard deviations, so that no squared distance overflows.
pub(super) const FARTHEST: f32 = 1e10;

/// Items in groups, each of which fills the lanes of a [`Wide`].
pub(super) struct Tile<S: Simd> {
    pub simd: S,
    pub inputs: usize,
    /// The inputs of each group.
    pub items: Vec<Wide<S>>,
    /// For each group, every cluster's. A lane without an item has −∞.
    pub log_responsibilities: Vec<Wide<S>>,
    /// Summed over the items.
    pub log_likelihood: f64,
    /// For each group, as [`weigh`](Self::weigh) left them.
    pub weights: Vec<Wide<S>>,
    /// One for each input.
    pub scratch: Vec<Wide<S>>,
    /// For a [`Summary`] to use as it likes.
    pub spare: Vec<Wide<S>>,
}

/// Something that is summed over items.
pub(super) trait Summary: Send + Sized {
    fn empty(densities: &Densities) -> Self;

    /// Must be `#[inline(always)]`, to be compiled for the vectors of `S`.
    fn add<S: Simd>(&mut self, densities: &Densities, tile: &mut Tile<S>);

    fn merge(self, later: Self) -> Self;

    fn of(densities: &Densities, items: &[f32]) -> Self {
        let tile = ITEMS * densities.inputs;
        let chunk = tile * items.len().div_ceil(tile * MOST_CHUNKS).max(FEWEST_TILES_A_CHUNK);
        let summarise =
            |items| Arch::new().dispatch(Pass { densities, items, summary: Self::empty(densities) });
        if items.len() <= chunk {
            return summarise(items);
        }
        let parts: Vec<_> = items.par_chunks(chunk).map(summarise).collect();
        parts.into_iter().reduce(Self::merge).unwrap_or_else(|| Self::empty(densities))
    }
}

struct Pass<'a, T> {
    densities: &'a Densities,
    items: &'a [f32],
    summary: T,
}

impl<T: Summary> WithSimd for Pass<'_, T> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> T {
        let inputs = self.densities.inputs;
        let scratch = vec![Wide::splat(simd, 0.0); inputs];
        let (items, log_responsibilities, weights, spare) = Default::default();
        let mut tile =
            Tile { simd, inputs, items, log_responsibilities, log_likelihood: 0.0, weights, scratch, spare };
        for items in self.items.chunks(ITEMS * inputs) {
            tile.load(self.densities, items);
            self.summary.add(self.densities, &mut tile);
        }
        self.summary
    }
}

impl<S: Simd> Tile<S> {
    /// Sets the weights to one cluster's responsibilities over exp(`scale`), and returns their sum.
    #[inline(always)]
    pub fn weigh(&mut self, cluster: usize, scale: f32) -> f64 {
        let groups =
            self.log_responsibilities.chunks_exact(self.log_responsibilities.len() / self.weights.len());
        let mut count = Wide::splat(self.simd, 0.0);
        for (weight, logarithms) in self.weights.iter_mut().zip(groups) {
            *weight = (logarithms[cluster] - count.constant(scale)).exp();
            count = count + *weight;
        }
        count.sum()
    }

    #[inline(always)]
    fn load(&mut self, densities: &Densities, items: &[f32]) {
        let (inputs, clusters, zero) =
            (densities.inputs, densities.clusters.len(), Wide::splat(self.simd, 0.0));
        let groups = items.chunks(Wide::<S>::LANES * inputs);
        self.items.resize(groups.len() * inputs, zero);
        self.log_responsibilities.resize(groups.len() * clusters, zero);
        self.weights.resize(groups.len(), zero);
        self.log_likelihood = 0.0;
        let places = self.items.chunks_mut(inputs).zip(self.log_responsibilities.chunks_mut(clusters));
        for (items, (x, logarithms)) in groups.zip(places) {
            transpose(items, x);
            let mut largest = zero.constant(f32::MIN);
            for (logarithm, density) in logarithms.iter_mut().zip(&densities.clusters) {
                *logarithm = density.logarithm(x, &mut self.scratch);
                largest = largest.max(*logarithm);
            }
            let mut total = zero;
            for logarithm in &mut *logarithms {
                *logarithm = *logarithm - largest;
                total = total + logarithm.exp();
            }
            let (present, absent) = total.lanes().split_at_mut(items.len() / inputs);
            for (total, largest) in present.iter_mut().zip(largest.lanes()) {
                *total = total.ln();
                self.log_likelihood += f64::from(*total) + f64::from(*largest);
            }
            absent.fill(f32::INFINITY);
            for logarithm in logarithms {
                *logarithm = *logarithm - total;
            }
        }
    }
}

/// Puts each item in a lane of `x`.
#[inline(always)]
fn transpose<S: Simd>(items: &[f32], x: &mut [Wide<S>]) {
    for (lane, item) in (0..Wide::<S>::LANES).zip(items.chunks_exact(x.len())) {
        for (x, &value) in x.iter_mut().zip(item) {
            x.lanes()[lane] = value;
        }
    }
    for x in x {
        for lane in x.lanes() {
            *lane = lane.clamp(-FARTHEST, FARTHEST);
        }
    }
}
