//! How a model turns a bag into one row for its regressor.

use kernlet_core::PoolShape;

use crate::mixture::{Covariance, Mixture};
use crate::model::BagNotes;
use crate::solve::Axis;
use crate::{Columns, Dataset, Matrix, Settings};

#[derive(Clone, Debug)]
pub(crate) struct Pooling {
    /// What standardises an item. The means are `f32`s.
    pub standard: Vec<Axis>,
    pub mixture: Mixture,
    /// The relevant cluster.
    pub cluster: usize,
    /// How many of the relevant items' share and count follow the exemplar.
    pub rates: usize,
    /// What is left for the regressor's tuning to choose.
    pub settings: Settings,
    /// The share by which a regressor with centres has to beat a linear one.
    pub kernel_charge: f64,
    pub notes: BagNotes,
}

impl Pooling {
    pub fn shape(&self) -> PoolShape {
        PoolShape {
            inputs: self.standard.len(),
            clusters: self.mixture.clusters.len(),
            full: self.mixture.covariance == Covariance::Full,
        }
    }

    /// The regressor's rows, and the count of relevant items below which a bag lacks the relevant component.
    pub fn exemplars(&self, data: &Dataset) -> (Dataset, f64) {
        let (inputs, bags) = (self.standard.len(), data.bags().into_iter().flat_map(|bags| bags.items()));
        let row = |items: &[f32]| {
            let exemplar =
                self.mixture.exemplars(&standardised(items, &self.standard)).swap_remove(self.cluster);
            let count = exemplar.log_count.exp();
            [exemplar.mean, vec![count / (items.len() / inputs) as f64, count]].concat()
        };
        let rows = Matrix::from_row_iterator(data.len(), inputs + 2, bags.flat_map(row));
        let fewest = (0.1 * rows.column(inputs + 1).min()).min(0.1);
        (data.with_inputs(Columns::numbered("x", rows.columns(0, inputs + self.rates).into_owned())), fewest)
    }
}

/// As the core does it.
pub(super) fn standardised(items: &[f32], axes: &[Axis]) -> Vec<f32> {
    items
        .iter()
        .zip(axes.iter().cycle())
        .map(|(x, axis)| (x - axis.mean as f32) * axis.factor() as f32)
        .collect()
}
