//! The sum over centres for a vector field.
//!
//! With δ = c − z, q = ‖δ‖², k = 2^(−q) and a centre's weights w, both parts of the field are
//! combinations of Σ kw, Σ k(δ·w)δ and Σ k(−q)w. This forms those sums, and `mix` combines them.

use super::take;
use crate::arithmetic::sweep::{self, Nearness};
use crate::arithmetic::{Number, Row, Tile, exp2};

/// Adds the three sums of each axis to `h`. On a chip it stays out of line, to leave the other
/// kernels' loop its registers.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn add<N: Number>(mut tiles: &[Row], z: &[N], zero: N, h: &mut [N]) {
    while let Some(centres) = take(&mut tiles, z.len())
        && let Some(weights) = take(&mut tiles, z.len())
    {
        let exponents = sweep::few_coordinates::<Nearness, N>(Tile::all(zero), centres, z);
        let values = exp2(exponents);
        let axes = centres.iter().zip(weights).zip(z);
        let mut along = Tile::all(zero);
        for ((centre, weight), &z) in axes.clone() {
            along = along + (Tile::of(centre, z) - Tile::all(z)) * Tile::of(weight, z);
        }
        along = along * values;
        for (((centre, weight), &z), [plain, radial, curved]) in axes.zip(h.as_chunks_mut().0) {
            *radial = (along * (Tile::of(centre, z) - Tile::all(z))).added_to(*radial);
            let weighted = Tile::of(weight, z) * values;
            *plain = weighted.added_to(*plain);
            *curved = (weighted * exponents).added_to(*curved);
        }
    }
}
