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
        Some(Self { column, shape, rates, fewest: f32::from_bits(fewest as u32), standardise, tiles })
    }

    /// For a standardised `item`. `logs` has a row for each eight clusters.
    #[inline(always)]
    pub fn responsibility(&self, item: &[f32], logs: &mut [Row]) -> Responsibility {
        let mut rest = self.tiles;
        for logs in &mut *logs {
            let Some([offsets, rows @ ..]) = take(&mut rest, self.shape.tile_rows()) else {
                return Responsibility { factor: 1.0, exponent: 0.0 };
            };
            *logs = if self.shape.full {
                full(Tile(*offsets), rows, item)
            } else {
                diagonal(Tile(*offsets), rows, item)
            }
            .0;
        }
        let own = logs.first().map_or(0.0, |logs| logs[0]);
        let larger = |a: f32, b: f32| if b > a { b } else { a };
        let highest = logs.iter().fold(own, |highest, logs| logs.iter().copied().fold(highest, larger));
        let total =
            logs.iter().fold(0.0, |total, logs| exp2(Tile(*logs) - Tile::all(highest)).added_to(total));
        Responsibility { factor: 1.0 / total, exponent: own - highest }
    }
}

/// Each input has a row of means and a row of scales.
#[inline(always)]
fn diagonal(mut logs: Tile<f32>, rows: &[Row], item: &[f32]) -> Tile<f32> {
    for ([means, scales], &input) in rows.as_chunks().0.iter().zip(item) {
        let whitened = (Tile(*means) - Tile::all(input)) * Tile(*scales);
        logs = logs - whitened * whitened;
    }
    logs
}

/// Row i of the triangular whitening matrix has a row of offsets, and then one for each input up to i.
#[inline(always)]
fn full(mut logs: Tile<f32>, mut rows: &[Row], item: &[f32]) -> Tile<f32> {
    let mut length = 1;
    while let (Some([offsets, rows @ ..]), Some(inputs)) = (take(&mut rows, 1 + length), item.get(..length)) {
        let whitened = sweep::coordinates::<Product, f32>(Tile(*offsets), rows, inputs);
        (logs, length) = (logs - whitened * whitened, length + 1);
    }
    logs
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
