//! A bag of items, streamed one at a time into the relevance-weighted mean that a model predicts from.

use crate::arithmetic::TILE;
use crate::stages::{Pool, Responsibility, power_of_two};
use crate::{Error, Model, Prediction, Query};

/// The most items in a bag.
pub const MAX_ITEMS: u32 = 1 << 30;

/// Weights may grow to 2 to this power before the sums are scaled down. Each scaling rounds, and in a
/// bag sorted by relevance there would otherwise be one for every item.
const HEADROOM: f32 = 16.0;

/// A bag that is being filled. All its state is in the caller's scratch, however many items it has.
///
/// ```no_run
/// fn yield_of(model: &kernlet_core::Model<'_>, pixels: &[[f32; 5]]) -> Result<f32, kernlet_core::Error> {
///     let mut scratch = [0.0; 128];
///     let mut bag = model.begin(&mut scratch)?;
///     for pixel in pixels {
///         bag.push(pixel)?;
///     }
///     Ok(bag.finish(None, None)?.prediction.values[0])
/// }
/// ```
#[derive(Debug)]
pub struct Bag<'a> {
    model: &'a Model<'a>,
    pool: &'a Pool<'a>,
    /// The number of items, as bits, and the power of 2 that the weights are relative to.
    head: &'a mut [f32; 2],
    /// Each input's weighted sum and then the weights' own, each with what rounding has lost of it.
    sums: &'a mut [[f32; 2]],
    /// An item in standard units, or the exemplar and its rates.
    item: &'a mut [f32],
    rest: &'a mut [f32],
}

/// What a model answers for a bag.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pooled<'a> {
    /// It is also unfamiliar if the bag lacks the relevant component.
    pub prediction: Prediction<'a>,
    /// The effective count of relevant items: the sum of the items' responsibilities.
    pub count: f32,
}

impl Model<'_> {
    /// Starts an empty bag, in [`scratch_words`](Self::scratch_words) of scratch.
    pub fn begin<'b>(&'b self, scratch: &'b mut [f32]) -> Result<Bag<'b>, Error> {
        let needed = self.scratch_words();
        if scratch.len() < needed {
            return Err(Error::Scratch { needed: needed as u32, found: scratch.len() as u32 });
        }
        let bag = self.resume(scratch)?;
        *bag.head = [0.0, f32::MIN];
        bag.sums.fill([0.0; 2]);
        Ok(bag)
    }

    /// Takes up the bag that this model began in `scratch`, which nothing else has written to since.
    #[inline(always)]
    pub fn resume<'b>(&'b self, scratch: &'b mut [f32]) -> Result<Bag<'b>, Error> {
        let (pool, found) = (self.pool().ok_or(Error::NoBags)?, scratch.len());
        let parts = scratch.split_first_chunk_mut().and_then(|(head, rest)| {
            let (sums, rest) = rest.split_at_mut_checked(pool.shape.state_words() - 2)?;
            let (item, rest) = rest.split_at_mut_checked(pool.shape.inputs + 2)?;
            Some(Bag { model: self, pool, head, sums: sums.as_chunks_mut().0, item, rest })
        });
        parts.ok_or_else(|| self.too_short(found))
    }
}

impl<'a> Bag<'a> {
    /// The number of items so far.
    pub fn items(&self) -> u32 {
        self.head[0].to_bits()
    }

    /// Adds an item, in the order of [`Model::inputs`]. One that is refused leaves the bag as it was.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn push(&mut self, inputs: &[f32]) -> Result<Responsibility, Error> {
        let (shape, items, found) = (self.pool.shape, self.items(), self.rest.len());
        let (true, Some([item @ .., one, _])) =
            (inputs.len() == shape.inputs, self.item.get_mut(..shape.inputs + 2))
        else {
            return Err(Error::InputCount { expected: shape.inputs as u32, found: inputs.len() as u32 });
        };
        let logs = self.rest.as_chunks_mut().0.get_mut(..shape.clusters.div_ceil(TILE));
        let logs = logs.ok_or_else(|| self.model.too_short(found))?;
        let norm = self.pool.standardise.run(inputs, item, 0.0);
        let responsibility @ Responsibility { factor, exponent } = self.pool.responsibility(item, logs);
        if !(norm + factor + exponent).is_finite() {
            return Err(Error::non_finite(inputs));
        } else if items >= MAX_ITEMS {
            return Err(Error::FullBag);
        }

        *one = 1.0;
        if exponent > self.head[1] + HEADROOM {
            // The first item finds the sums at zero, and is spared the work.
            if items > 0 {
                let shrink = power_of_two(self.head[1] - exponent);
                self.sums.as_flattened_mut().iter_mut().for_each(|sum| *sum *= shrink);
            }
            self.head[1] = exponent;
        }
        let weight = factor * power_of_two(exponent - self.head[1]);
        for ([sum, lost], input) in self.sums.iter_mut().zip(&*self.item) {
            // Kahan's summation.
            let term = weight * input + *lost;
            let total = *sum + term;
            (*sum, *lost) = (total, term - (total - *sum));
        }
        self.head[0] = f32::from_bits(items + 1);
        Ok(responsibility)
    }

    /// Predicts, for a task and at a position as in [`Query`]. The bag can then be [resumed](Model::resume).
    #[inline(never)]
    pub fn finish(self, task: Option<u32>, position: Option<f32>) -> Result<Pooled<'a>, Error> {
        let items = self.items();
        let (1.., [sums @ .., [total, _]], [exemplar @ .., share, count]) =
            (items, &*self.sums, &mut *self.item)
        else {
            return Err(Error::EmptyBag);
        };
        for (mean, [sum, _]) in exemplar.iter_mut().zip(sums) {
            *mean = sum / total;
        }
        *count = total * power_of_two(self.head[1]);
        *share = *count / items as f32;
        let (count, inputs) = (*count, self.item.get(..sums.len() + self.pool.rates).unwrap_or_default());
        let mut prediction = self.model.regress(Query { inputs, task, position }, self.rest)?;
        prediction.unfamiliar |= count < self.pool.fewest;
        Ok(Pooled { prediction, count })
    }
}
