//! A model's sizes: all that its flash, its RAM and its cycles depend on.

use crate::arithmetic::TILE;
use crate::arithmetic::fixed::GROUP;
use crate::stages::Kernel;

/// The sizes of a model's stages. The trainer also fills one in for a model that it has yet to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// For a model of bags.
    pub pool: Option<PoolShape>,
    /// For a model with categories among its inputs.
    pub coded: Option<CodedShape>,
    /// Whether each row is first brought to mean 0 and standard deviation 1.
    pub normalises: bool,
    /// The length of x. For a bag it is that of the exemplar, with its rates.
    pub inputs: usize,
    /// The directions along which x is compared with the training data.
    pub checks: usize,
    /// Whether h is computed from 16-bit numbers.
    pub half: bool,
    /// The length of z, if a matrix gives it.
    pub axes: Option<usize>,
    /// Whether h has a linear part.
    pub linear: bool,
    /// The kernel of the sum over centres. A linear model has none.
    pub kernel: Option<Kernel>,
    /// The number of centres.
    pub centres: usize,
    /// The length of h: the rank of the mix.
    pub values: usize,
    /// The sets of weights: one, or one for each task.
    pub sets: usize,
    /// Whether each output is its own value of h, scaled, rather than a mixture of all.
    pub mixes_by_scale: bool,
    /// The number of outputs.
    pub outputs: usize,
    /// Whether the answer is a class.
    pub classifies: bool,
    /// The outputs that a point of a curve is interpolated from, or 0 if there is no curve.
    pub curve_points: usize,
    /// Whether the curve is a background, to be subtracted from a scan.
    pub subtracts: bool,
}

/// The sizes of a query that has categories, before they are expanded into x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodedShape {
    /// The length of the query.
    pub inputs: usize,
    /// How many of them are categories.
    pub categorical: usize,
}

/// The sizes of a bag model's mixture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolShape {
    /// The length of an item.
    pub inputs: usize,
    /// The number of clusters.
    pub clusters: usize,
    /// Whether the covariances are full, rather than diagonal.
    pub full: bool,
}

impl PoolShape {
    /// The rows that each eight clusters take. One cluster needs none: its exemplar is the mean.
    pub fn tile_rows(self) -> usize {
        match self {
            Self { clusters: 1, .. } => 0,
            Self { full: true, inputs, .. } => (inputs.saturating_mul(inputs + 3) / 2).saturating_add(1),
            Self { inputs, .. } => 1 + 2 * inputs,
        }
    }

    /// What a bag keeps from one item to the next: its count, its level, and compensated sums.
    pub(crate) fn state_words(self) -> usize {
        2 + 2 * (self.inputs + 1)
    }
}

impl Shape {
    /// The length of the scratch that a prediction, a bag or a scan needs. It does not depend on the number of centres.
    pub fn scratch_words(&self) -> usize {
        let z = self.axes.unwrap_or(0).next_multiple_of(TILE);
        let u_and_z = if self.half { self.inputs.next_multiple_of(TILE) + z / 2 } else { self.inputs + z };
        let prepared = self.inputs * (usize::from(self.coded.is_some()) + usize::from(self.normalises));
        let h = if self.half { self.values.next_multiple_of(GROUP) } else { self.values };
        let predicting = prepared + h + u_and_z.max(self.outputs.next_multiple_of(TILE));
        if cfg!(feature = "background") && self.subtracts {
            return crate::background::scratch_words(self.outputs, predicting);
        }
        self.pool.map_or(predicting, |pool| {
            pool.state_words() + pool.inputs + 2 + predicting.max(pool.clusters.next_multiple_of(TILE))
        })
    }
}
