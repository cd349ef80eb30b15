//! A bag of items, streamed one at a time into the relevance-weighted mean that a model predicts from.

use core::array::{from_fn, from_mut};

use crate::arithmetic::{EXP2_CLAMP, TILE, exp2};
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
    /// The tiles of clusters. `rest` has a row for each.
    tiles: usize,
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
            let (sums, tiles) = (sums.as_chunks_mut().0, pool.shape.clusters.div_ceil(TILE));
            (rest.len() / TILE >= tiles).then_some(Bag { model: self, pool, head, sums, item, rest, tiles })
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
        let items = self.items();
        let (item, [one, _]) = match self.item.split_last_chunk_mut() {
            Some(parts) if parts.0.len() == inputs.len() => parts,
            _ => {
                return Err(Error::InputCount {
                    expected: self.pool.shape.inputs as u32,
                    found: inputs.len() as u32,
                });
            }
        };
        let logs = self.rest.as_chunks_mut().0.get_mut(..self.tiles).ok_or(Error::Malformed)?;
        let responsibility @ Responsibility { factor, exponent } =
            self.pool.responsibility(inputs, item, logs);
        if factor.is_nan() {
            return Err(Error::non_finite(inputs));
        } else if items >= MAX_ITEMS {
            return Err(Error::FullBag);
        }

        *one = 1.0;
        self.head[0] = f32::from_bits(items + 1);
        // Either the sums are scaled down to this item's level or the item to theirs, by the same work.
        let rise = exponent - self.head[1];
        let power = bounded_exp2(if rise > HEADROOM { -rise } else { rise });
        let (mut shrink, mut weight) = (1.0, factor * power);
        if rise > HEADROOM {
            (self.head[1], shrink, weight) = (exponent, power, factor);
        }
        // Two at a turn, so that neither waits for its own last step.
        let (pairs, last) = self.sums.as_chunks_mut();
        for (sums, inputs) in pairs.iter_mut().zip(self.item.as_chunks::<2>().0) {
            add(sums, inputs, shrink, weight);
        }
        if let [sum] = last {
            add(from_mut(sum), &[1.0], shrink, weight);
        }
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

/// 0 below the clamp, however far.
#[inline(always)]
fn bounded_exp2(exponent: f32) -> f32 {
    // By their bits, negative numbers grow as they fall.
    exp2(f32::from_bits(exponent.to_bits().min(EXP2_CLAMP.to_bits())))
}

/// Kahan's summation of the weighted `inputs`, into sums that are first multiplied by `shrink`.
#[inline(always)]
fn add<const N: usize>(sums: &mut [[f32; 2]; N], inputs: &[f32; N], shrink: f32, weight: f32) {
    let (old, inputs) = (*sums, *inputs);
    let lost: [_; N] = from_fn(|i| old[i][1] * shrink);
    let weighted: [_; N] = from_fn(|i| weight * inputs[i]);
    let before: [_; N] = from_fn(|i| old[i][0] * shrink);
    let terms: [_; N] = from_fn(|i| weighted[i] + lost[i]);
    let totals: [_; N] = from_fn(|i| before[i] + terms[i]);
    let gains: [_; N] = from_fn(|i| totals[i] - before[i]);
    *sums = from_fn(|i| [totals[i], terms[i] - gains[i]]);
}
