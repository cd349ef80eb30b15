//! How a model turns a bag into one row for its regressor.

use kernlet_core::PoolShape;

use super::items::Items;
use crate::mixture::{Covariance, Exemplar, Mixture};
use crate::model::BagNotes;
use crate::solve::Axis;
use crate::{Columns, Dataset, Matrix, Settings};

#[derive(Clone, Debug)]
pub(crate) struct Pooling {
    /// What standardises an item. The means are `f32`s.
    pub standard: Vec<Axis>,
    pub mixture: Mixture,
    /// The number of clusters that EM started with. Some may have found no items.
    pub clusters_asked: usize,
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
        let items = Items::in_units(data, self.standard.clone());
        let rows = Rows::new(&items, &items.exemplars(&self.mixture), self.cluster);
        (rows.dataset(data, self.rates), if self.mixture.clusters.len() > 1 { rows.fewest() } else { 0.0 })
    }
}

/// What one cluster makes of each bag: its exemplar, and the share and the count of its relevant items.
pub(super) struct Rows(Matrix);

impl Rows {
    pub fn new(items: &Items<'_>, exemplars: &[Vec<Exemplar>], cluster: usize) -> Self {
        /// A column that varies by less holds only rounding, which standardising would magnify.
        const ROUNDING: f64 = 1e-5;
        let row = |(exemplars, size): (&Vec<Exemplar>, usize)| {
            let Exemplar { mean, log_count } = &exemplars[cluster];
            [&mean[..], &[log_count.exp() / size as f64, log_count.exp()]].concat()
        };
        let values = exemplars.iter().zip(items.sizes()).flat_map(row);
        let mut rows = Matrix::from_row_iterator(exemplars.len(), items.inputs() + 2, values);
        for mut column in rows.column_iter_mut() {
            if column.max() - column.min() <= ROUNDING * column.amax().max(1.0) {
                column.fill(column.mean());
            }
        }
        Self(rows)
    }

    /// The numbers of rates that differ in what they tell. Among bags of one size, the count repeats the share.
    pub fn rates(&self, items: &Items<'_>) -> Vec<usize> {
        let [share, count] = [2, 1].map(|back| self.0.column(self.0.ncols() - back));
        let has_count = count.max() > count.min() && items.sizes().max() > items.sizes().min();
        (0..=2).filter(|&rates| [true, share.max() > share.min(), has_count][rates]).collect()
    }

    /// The bags of `data` as a plain table.
    pub fn dataset(&self, data: &Dataset, rates: usize) -> Dataset {
        data.with_inputs(Columns::numbered("x", self.0.columns(0, self.0.ncols() - 2 + rates).into_owned()))
    }

    /// A tenth of the count that all but one bag in twenty reach.
    fn fewest(&self) -> f64 {
        let mut counts: Vec<_> = self.0.column(self.0.ncols() - 1).iter().copied().collect();
        counts.sort_by(f64::total_cmp);
        0.1 * counts[counts.len() / 20]
    }
}
