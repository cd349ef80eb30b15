//! The items of some bags in standard units, which are never all copied at once.

use rayon::prelude::*;

use crate::mixture::{Exemplar, Mixture};
use crate::solve::Axis;
use crate::{Dataset, random};

pub(super) struct Items<'a> {
    /// In the user's units.
    bags: Vec<&'a [f32]>,
    /// The means are `f32`s.
    pub standard: Vec<Axis>,
}

impl<'a> Items<'a> {
    /// In standard deviations of these items.
    pub fn of(data: &'a Dataset) -> Self {
        let mut items = Self::in_units(data, Vec::new());
        let inputs = data.inputs().names.len();
        // About the first item, so that a constant input has no spread at all.
        let first = &items.bags[0][..inputs];
        let moments = |bag: &&[f32]| {
            let mut sums = vec![[0.0; 2]; inputs];
            for item in bag.chunks_exact(inputs) {
                for (([sum, squares], &x), &first) in sums.iter_mut().zip(item).zip(first) {
                    let x = f64::from(x) - f64::from(first);
                    (*sum, *squares) = (*sum + x, *squares + x * x);
                }
            }
            sums
        };
        let moments: Vec<_> = items.bags.par_iter().map(moments).collect();
        let count = items.bags.iter().map(|bag| bag.len() / inputs).sum::<usize>() as f64;
        let axis = |input: usize| {
            let [mean, square] =
                [0, 1].map(|power| moments.iter().map(|bag| bag[input][power]).sum::<f64>() / count);
            let spread = (square - mean * mean).max(0.0).sqrt();
            Axis { mean: f64::from((f64::from(first[input]) + mean) as f32), spread }
        };
        items.standard = (0..inputs).map(axis).collect();
        items
    }

    pub fn in_units(data: &'a Dataset, standard: Vec<Axis>) -> Self {
        Self { bags: data.bags().into_iter().flat_map(|bags| bags.items()).collect(), standard }
    }

    pub fn inputs(&self) -> usize {
        self.standard.len()
    }

    /// The number of items in each bag.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.bags.iter().map(|bag| bag.len() / self.inputs())
    }

    /// Up to `size` items, which the seed and the sizes of the bags determine.
    pub fn sample(&self, size: usize, seed: u64) -> Vec<f32> {
        let (total, inputs) = (self.sizes().sum(), self.inputs());
        let mut chosen =
            rand::seq::index::sample(&mut random::seeded(seed), total, size.min(total)).into_vec();
        chosen.sort_unstable();
        let (mut sample, mut bag, mut start) = (Vec::new(), 0, 0);
        for place in chosen.into_iter().map(|item| item * inputs) {
            while place >= start + self.bags[bag].len() {
                (start, bag) = (start + self.bags[bag].len(), bag + 1);
            }
            sample.extend_from_slice(&self.bags[bag][place - start..][..inputs]);
        }
        self.standardised(&sample)
    }

    /// For each bag, each cluster's exemplar of all its items.
    pub fn exemplars(&self, mixture: &Mixture) -> Vec<Vec<Exemplar>> {
        /// The numbers that are standardised at a time, unless one bag has more.
        const BATCH: usize = 1 << 22;
        let longest = self.bags.iter().map(|bag| bag.len()).max().unwrap_or(1);
        let batch = |bags: &[&[f32]]| {
            let bags: Vec<_> = bags.par_iter().map(|bag| self.standardised(bag)).collect();
            mixture.exemplars_of(&bags.iter().map(Vec::as_slice).collect::<Vec<_>>())
        };
        self.bags.chunks(BATCH.div_ceil(longest)).flat_map(batch).collect()
    }

    /// As the core does it.
    fn standardised(&self, items: &[f32]) -> Vec<f32> {
        let axes: Vec<_> =
            self.standard.iter().map(|axis| (axis.mean as f32, axis.factor() as f32)).collect();
        let mut items = items.to_vec();
        for item in items.chunks_exact_mut(axes.len()) {
            item.iter_mut().zip(&axes).for_each(|(x, (mean, factor))| *x = (*x - mean) * factor);
        }
        items
    }
}
