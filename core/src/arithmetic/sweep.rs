//! The hot loops: down a tile's coordinates, down its weights, and through a matrix.

use super::{Number, Row, SOFT_FLOAT, TILE, Tile};
use crate::stages::take;

/// How one coordinate of a tile's centres and one of the point add to eight running sums.
pub(crate) trait Term {
    fn add<N: Number>(sums: Tile<N>, row: Tile<N>, coordinate: Tile<N>) -> Tile<N>;
}

/// Builds dot products.
pub(crate) struct Product;

impl Term for Product {
    #[inline(always)]
    fn add<N: Number>(sums: Tile<N>, row: Tile<N>, coordinate: Tile<N>) -> Tile<N> {
        sums + row * coordinate
    }
}

/// Builds negated squared distances.
pub(crate) struct Nearness;

impl Term for Nearness {
    #[inline(always)]
    fn add<N: Number>(sums: Tile<N>, row: Tile<N>, coordinate: Tile<N>) -> Tile<N> {
        let difference = row - coordinate;
        sums - difference * difference
    }
}

/// Rows to a turn of a loop. Without an FPU each operation is a call, and unrolling only costs flash.
pub(crate) const fn unrolled(rows: usize) -> usize {
    if SOFT_FLOAT { 1 } else { rows }
}

/// Adds a term for each coordinate of `point`, in order.
#[inline(always)]
pub(crate) fn coordinates<T: Term, N: Number>(mut sums: Tile<N>, rows: &[Row], point: &[N]) -> Tile<N> {
    let Some(rows) = rows.get(..point.len()) else { return sums };
    let (rows, last_rows) = rows.as_chunks::<{ unrolled(4) }>();
    let (point, last) = point.as_chunks::<{ unrolled(4) }>();
    for (rows, point) in rows.iter().zip(point) {
        sums = few_coordinates::<T, N>(sums, rows, point);
    }
    few_coordinates::<T, N>(sums, last_rows, last)
}

/// Left to the compiler to unroll: written out, all its loads are hoisted and spill.
#[inline(always)]
pub(crate) fn few_coordinates<T: Term, N: Number>(mut sums: Tile<N>, rows: &[Row], point: &[N]) -> Tile<N> {
    for (row, &coordinate) in rows.iter().zip(point) {
        sums = T::add(sums, Tile::of(row, coordinate), Tile::all(coordinate));
    }
    sums
}

/// Adds to each total the eight `values`, weighted by that total's row.
#[inline(always)]
pub(crate) fn weights<N: Number>(values: Tile<N>, rows: &[Row], totals: &mut [N]) {
    let Some(rows) = rows.get(..totals.len()) else { return };
    let (rows, last_rows) = rows.as_chunks::<{ unrolled(2) }>();
    let (totals, last) = totals.as_chunks_mut::<{ unrolled(2) }>();
    // With the rows first in a zip, the compiler tests their address for null in each tile.
    for (totals, rows) in totals.iter_mut().zip(rows) {
        // Through a copy, so that no store stands between the loads.
        let mut copy = *totals;
        few_weights(values, rows, &mut copy);
        *totals = copy;
    }
    few_weights(values, last_rows, last);
}

#[inline(always)]
pub(crate) fn few_weights<N: Number>(values: Tile<N>, rows: &[Row], totals: &mut [N]) {
    for (total, row) in totals.iter_mut().zip(rows) {
        *total = (Tile::of(row, *total) * values).added_to(*total);
    }
}

/// y = offsets + x M, where each eight of y have a row of offsets and then a row for each of x.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(crate) fn affine<N: Number>(mut rows: &[Row], x: &[N], y: &mut [[N; TILE]]) {
    for y in y {
        if let Some([offsets, rows @ ..]) = take(&mut rows, 1 + x.len()) {
            *y = few_coordinates::<Product, N>(Tile::of(offsets, y[0]), rows, x).0;
        }
    }
}
