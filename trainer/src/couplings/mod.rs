//! Couplings: the matrix A that says how the outputs, or the tasks, are related.
//!
//! A coupling offers candidates for A, and validation picks one.

mod common;
mod given;
mod graph;
mod learned;
mod polynomial;
mod prior;
mod smooth;

use std::fmt::Debug;
use std::sync::Arc;

pub use common::{Common, Independent};
pub use given::{Given, read_matrix};
pub use graph::Graph;
pub use learned::{Learned, Signal};
pub use polynomial::Polynomial;
pub use prior::Prior;
pub use smooth::Smooth;

/// What a coupling may know of the things that it relates.
#[derive(Clone, Copy, Debug)]
pub struct Related<'a> {
    /// Where each lies along a curve, from −1 to 1. Evenly spaced unless the user gave positions.
    pub positions: &'a [f64],
    /// What a first fit found, for a coupling that [`learns`](Coupling::learns).
    pub signal: Option<&'a Signal>,
}

impl Related<'_> {
    /// The number of outputs or tasks.
    pub fn count(&self) -> usize {
        self.positions.len()
    }
}

/// A family of matrices A.
pub trait Coupling: Debug + Send + Sync {
    /// The matrices to choose from, with similar ones next to each other.
    fn candidates(&self, related: Related<'_>) -> Vec<Prior>;

    /// Whether the outputs are points of one curve, and so share one scale.
    fn is_curve(&self) -> bool {
        false
    }

    /// Whether the candidates come from the data. They are then validated on rows that did not shape them.
    fn learns(&self) -> bool {
        false
    }

    /// Why this coupling cannot relate `count` things, if it cannot.
    fn objection(&self, _count: usize) -> Option<String> {
        None
    }
}

/// The couplings that validation chooses among by default, the plainest first.
pub(crate) fn defaults(has_positions: bool) -> Vec<Arc<dyn Coupling>> {
    let all: [Arc<dyn Coupling>; 5] = [
        Arc::new(Independent),
        Arc::new(Common::default()),
        Arc::new(Polynomial::default()),
        Arc::new(Smooth::default()),
        Arc::new(Learned::default()),
    ];
    all.into_iter().filter(|coupling| has_positions || !coupling.is_curve()).collect()
}

/// The one value that the user gave, or else the usual ones.
fn given_or<T: Copy>(given: Option<T>, usual: &[T]) -> Vec<T> {
    given.map_or_else(|| usual.to_vec(), |value| vec![value])
}
