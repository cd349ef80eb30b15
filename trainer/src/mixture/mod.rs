//! Gaussian mixtures, fitted by EM, and the exemplars that they make of bags.
//!
//! Items are standardised, and lie one after another in a slice. The work on them is in `f32`, with an
//! item in each lane of a vector. Sums over more than a few hundred are in `f64`.

mod densities;
mod exemplars;
mod fit;
mod moments;
mod step;
mod tile;
mod wide;

use serde::{Deserialize, Serialize};

pub use crate::filters::svr;
pub use exemplars::Exemplar;

use crate::linalg::Matrix;

/// The shape of each cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Covariance {
    /// A variance for each input
    Diagonal,
    /// Correlations between the inputs too
    Full,
}

/// One Gaussian, with the density share × ∏ diag(W) × exp(−‖W (x − mean)‖² / 2) / (2π)^(p/2).
#[derive(Clone, Debug)]
pub struct Cluster {
    /// Of all the items.
    pub share: f64,
    /// A number for each input.
    pub mean: Vec<f64>,
    /// W: lower triangular with a positive diagonal, and diagonal if the covariance is.
    pub whitening: Matrix,
}

/// A density that is the sum of its clusters'.
#[derive(Clone, Debug)]
pub struct Mixture {
    /// The shape of the clusters.
    pub covariance: Covariance,
    /// At least one. Their shares sum to 1.
    pub clusters: Vec<Cluster>,
}
