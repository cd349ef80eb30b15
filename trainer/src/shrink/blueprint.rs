//! One model that validation may choose, described so that it can be fitted again on more rows.

use super::Plain;
use super::learn::Learned;
use super::rank::Spread;
use crate::export::Arranged;
use crate::kernels::Points;

#[derive(Clone, Debug)]
pub(crate) struct Blueprint {
    pub source: Source,
    pub layout: Layout,
    pub half: bool,
    /// In validation, which is optimistic.
    pub error: f64,
}

/// Where the centres come from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Plain(Plain),
    Learned(Learned),
}

/// How a fit's outputs are divided between the weights and the mix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// As its coupling suggests.
    Own,
    /// A value for each output.
    Flat,
    Rank(usize),
}

impl Layout {
    /// For a fit to `points`.
    pub fn apply(self, fit: Arranged, points: &Points) -> Arranged {
        match self {
            Self::Own => fit,
            Self::Flat => fit.flattened(),
            Self::Rank(rank) => Spread::new(&fit, points).reduce(&fit, rank),
        }
    }
}
