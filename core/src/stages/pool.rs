//! Pool: how likely it is that an item of a bag belongs to the relevant cluster of a Gaussian mixture.

use core::f32::consts::LN_2;

use super::{Project, take};
use crate::PoolShape;
use crate::arithmetic::sweep::{self, Product};
use crate::arithmetic::{Row, TILE, Tile, exp2};
use crate::format::{Description, tag};

#[derive(Clone, Debug)]
pub(crate) struct Pool<'a> {
    /// The name of the column that said which bag an item belongs to.
    pub column: &'a [u8],
    pub shape: PoolShape,
    /// How many of the relevant items' share and count follow the exemplar.
    pub rates: usize,
    /// A bag with fewer relevant items lacks the relevant component.
    pub fewest: f32,
    pub standardise: Project<'a>,
    /// The relevant cluster is the first.
    tiles: &'a [Row],
}

/// The chance that an item belongs to the relevant cluster: `factor` × 2^`exponent`. It is kept in two
/// parts because in a bag far from that cluster every one underflows.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Responsibility {
    /// From 1 / clusters to 1.
    pub factor: f32,
    /// At most 0.
    pub exponent: f32,
}

/// 2^`exponent`, with a relative error under 2e-7 + 7e-8 × |exponent| while that is a normal number.
#[inline(never)]
pub(crate) fn power_of_two(exponent: f32) -> f32 {
    micromath::F32(exponent * LN_2).exp().0
}

impl<'a> Pool<'a> {
    /// The stages after `bag`, whose settings are `column`.
    #[cold]
    pub fn open(description: &mut Description<'a>, column: &'a [u8], inputs: usize) -> Option<Self> {
        let standardise = Project::open(description, inputs)?;
        let diagonal = description.next(tag::POOL_DIAGONAL);
        let stage = diagonal.or_else(|| description.next(tag::POOL_FULL))?;
        let [clusters, rates, fewest] =
            stage.counts().filter(|&[clusters, rates, _]| clusters > 0 && rates <= 2)?;
        let shape = PoolShape { inputs, clusters, full: diagonal.is_none() };
        let tiles = stage.numbers(clusters.div_ceil(TILE), shape.tile_rows())?;
        let mut offsets = tiles.iter().step_by(shape.tile_rows().max(1)).flatten();
        offsets.all(|offset| offset.is_sign_negative()).then_some(Self {
            column,
            shape,
            rates,
            fewest: f32::from_bits(fewest as u32),
            standardise,
            tiles,
        })
    }

    /// Writes the standardised `inputs` to `item`. `logs` has a row for each eight clusters.
    ///
    /// The factor is NaN if an input is not finite, or if the arithmetic overflows.
    #[inline(always)]
    pub fn responsibility(&self, inputs: &[f32], item: &mut [f32], logs: &mut [Row]) -> Responsibility {
        if self.tiles.is_empty() {
            return Responsibility {
                factor: 1.0 + 0.0 * self.standardise.run(inputs, item, 0.0),
                exponent: 0.0,
            };
        }
        self.standardise.run(inputs, item, 0.0);
        let highest =
            if self.shape.full { full(self.tiles, item, logs) } else { diagonal(self.tiles, item, logs) };
        let own = logs.first().map_or(0.0, |logs| logs[0]);
        let mut total = 0.0;
        for logs in &*logs {
            total = exp2(Tile::of(logs, 0.0) - Tile::all(highest)).added_to(total);
        }
        Responsibility { factor: 1.0 / total, exponent: own - highest }
    }
}

/// Writes each cluster's logarithm, and gives the highest. Each input has a row of means and a row of scales.
#[inline(always)]
fn diagonal(mut tiles: &[Row], item: &[f32], logs: &mut [Row]) -> f32 {
    #[inline(always)]
    fn few(mut sums: Tile<f32>, rows: &[[Row; 2]], inputs: &[f32]) -> Tile<f32> {
        for ([means, scales], &input) in rows.iter().zip(inputs) {
            let whitened = (Tile::of(means, input) - Tile::all(input)) * Tile::of(scales, input);
            sums = sums - whitened * whitened;
        }
        sums
    }
    let ((inputs, last_inputs), mut highest) = (item.as_chunks::<{ sweep::unrolled(4) }>(), u32::MAX);
    for logs in logs {
        let Some([offsets, rows @ ..]) = take(&mut tiles, 1 + 2 * item.len()) else { break };
        let (rows, last_rows) = rows.as_chunks().0.as_chunks::<{ sweep::unrolled(4) }>();
        let mut sums = Tile::of(offsets, 0.0);
        for (rows, inputs) in rows.iter().zip(inputs) {
            sums = few(sums, rows, inputs);
        }
        highest = kept(few(sums, last_rows, last_inputs), logs, highest);
    }
    f32::from_bits(highest)
}

/// The same, where row i of the triangular whitening matrix has a row of offsets, and then one for each
/// input up to i.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn full(mut tiles: &[Row], item: &[f32], logs: &mut [Row]) -> f32 {
    let mut highest = u32::MAX;
    for logs in logs {
        let Some([offsets]) = take(&mut tiles, 1) else { break };
        let (mut sums, mut length) = (Tile::of(offsets, 0.0), 1);
        while let Some(inputs) = item.get(..length)
            && let Some([offsets, rows @ ..]) = take(&mut tiles, 1 + length)
        {
            let whitened = sweep::coordinates::<Product, f32>(Tile::of(offsets, 0.0), rows, inputs);
            (sums, length) = (sums - whitened * whitened, length + 1);
        }
        highest = kept(sums, logs, highest);
    }
    f32::from_bits(highest)
}

/// Stores a tile's logarithms, and gives the bits of the highest so far. All are negative, so those are the least.
#[inline(always)]
fn kept(sums: Tile<f32>, logs: &mut Row, highest: u32) -> u32 {
    *logs = sums.0;
    sums.0.iter().fold(highest, |highest, log| highest.min(log.to_bits()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_power_is_within_its_bound() {
        for exponent in (-1_260_000..=160_000).map(|step| step as f32 * 1e-4) {
            let (truth, bound) = (libm::exp2(exponent.into()), 2e-7 + 7e-8 * f64::from(exponent.abs()));
            assert!((f64::from(power_of_two(exponent)) / truth - 1.0).abs() < bound, "2^{exponent}");
        }
        assert_eq!([power_of_two(0.0), power_of_two(-1e30)], [1.0, 0.0]);
    }
}
