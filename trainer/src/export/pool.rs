//! The stages that turn a bag's items into an exemplar.

use std::f64::consts::LOG2_E;

use kernlet_core::arithmetic::TILE;
use kernlet_core::format::tag;

use super::writer::{Writer, tiles};
use crate::Matrix;
use crate::bags::Pooling;
use crate::mixture::{Cluster, Covariance};

/// A tile is filled with copies of a cluster that are less likely by 2 to this power, and so vanish.
const PADDING: f64 = 100.0;

/// A bag with under `fewest` relevant items will be unfamiliar.
pub(super) fn write(writer: &mut Writer, pooling: &Pooling, column: &str, fewest: f64) {
    writer.raw(tag::BAG, column.into(), []);
    writer.stage(tag::PROJECT, &(), pooling.standard.iter().flat_map(|axis| [axis.mean, axis.factor()]));
    let (clusters, shape) = (&pooling.mixture.clusters, pooling.shape());
    let others = (0..clusters.len()).filter(|&cluster| cluster != pooling.cluster);
    let order = [pooling.cluster].into_iter().chain(others).map(|cluster| (cluster, 0.0));
    let rows = order
        .chain(std::iter::repeat((pooling.cluster, PADDING)))
        .take(clusters.len().next_multiple_of(TILE));
    // The core needs every logarithm to be negative, and only their differences matter.
    let top = 1.0 + clusters.iter().map(peak).fold(f64::MIN, f64::max);
    let numbers: Vec<_> =
        rows.flat_map(|(cluster, less)| numbers(&clusters[cluster], shape.full, top + less)).collect();
    let matrix = Matrix::from_row_slice(
        clusters.len().next_multiple_of(TILE),
        numbers.len() / clusters.len().next_multiple_of(TILE),
        &numbers,
    );
    let tag =
        if pooling.mixture.covariance == Covariance::Full { tag::POOL_FULL } else { tag::POOL_DIAGONAL };
    let numbers = if shape.tile_rows() == 0 { Vec::new() } else { tiles(&[&matrix]) };
    writer.stage(tag, &(clusters.len(), pooling.rates, (fewest as f32).to_bits()), numbers);
}

/// The logarithm of a cluster's share times its density at its mean, less a constant.
fn peak(cluster: &Cluster) -> f64 {
    cluster.share.log2() + cluster.whitening.diagonal().map(f64::log2).sum()
}

/// A cluster's column of a tile, in the units of a logarithm to base 2.
fn numbers(cluster @ Cluster { mean, whitening, .. }: &Cluster, full: bool, less: f64) -> Vec<f64> {
    let mut numbers = vec![peak(cluster) - less];
    for (input, row) in (whitening * (LOG2_E / 2.0).sqrt()).row_iter().enumerate() {
        if full {
            numbers.push(-row.iter().zip(mean).map(|(&w, mean)| f64::from(w as f32) * mean).sum::<f64>());
            numbers.extend(row.iter().take(input + 1));
        } else {
            numbers.extend([mean[input], row[input]]);
        }
    }
    numbers
}
