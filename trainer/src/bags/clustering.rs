//! One mixture of the items, with a quick look at what each of its clusters says of the labels.

use rayon::prelude::*;

use super::Pooling;
use super::charges::Charges;
use super::items::Items;
use super::pooling::Rows;
use super::screen::{Score, screen};
use crate::Dataset;
use crate::mixture::{Covariance, Mixture};
use crate::model::{BagNotes, ClusterNotes};
use crate::solve::Axis;
use crate::train::Plan;
use crate::validation::Units;

/// A mixture is fitted to this many items a cluster, or to the larger number below.
const SAMPLED_A_CLUSTER: usize = 600;
const FEWEST_SAMPLED: usize = 6000;
const RESTARTS: usize = 3;

/// The training bags, and what is asked of them.
pub(super) struct Task<'a> {
    pub data: &'a Dataset,
    pub plan: &'a Plan<'a>,
    pub units: &'a Units,
    pub items: Items<'a>,
    pub charges: Charges,
}

pub(super) struct Clustering {
    pub mixture: Mixture,
    clusters_asked: usize,
    /// For each cluster.
    pub rows: Vec<Rows>,
    /// For each cluster, with each number of rates.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub cluster: usize,
    pub rates: usize,
    pub score: Score,
}

impl Clustering {
    pub fn new(task: &Task<'_>, clusters: usize, covariance: Covariance) -> Self {
        let Task { data, plan, units, items, charges } = task;
        let sample = items.sample(FEWEST_SAMPLED.max(SAMPLED_A_CLUSTER * clusters), plan.settings.seed);
        let mixture =
            Mixture::fit(&sample, items.inputs(), clusters, covariance, RESTARTS, plan.settings.seed);
        let (clusters_asked, exemplars, clusters) =
            (clusters, items.exemplars(&mixture), mixture.clusters.len());
        let rows: Vec<_> = (0..clusters).map(|cluster| Rows::new(items, &exemplars, cluster)).collect();
        let candidate = |(cluster, rates): (usize, usize)| {
            let Score { error, charged } = screen(&rows[cluster].dataset(data, rates), plan, units, *charges);
            Candidate {
                cluster,
                rates,
                score: Score { error, charged: charged * charges.pool(clusters, rates) },
            }
        };
        let ways = |cluster: usize| rows[cluster].rates(items).into_iter().map(move |rates| (cluster, rates));
        let candidates =
            (0..clusters).flat_map(ways).collect::<Vec<_>>().into_par_iter().map(candidate).collect();
        Self { mixture, clusters_asked, rows, candidates }
    }

    /// Of one cluster's candidates, or of all.
    pub fn best(&self, cluster: Option<usize>) -> Score {
        let among = self.candidates.iter().filter(|own| cluster.is_none_or(|cluster| cluster == own.cluster));
        let best = among.map(|own| own.score).min_by(|a, b| a.charged.total_cmp(&b.charged));
        best.expect("every cluster has a candidate without rates")
    }

    pub fn pooling(&self, task: &Task<'_>, cluster: usize, rates: usize) -> Pooling {
        let (settings, standard) = (task.plan.settings, &task.items.standard);
        let coordinate = |(z, axis): (&f64, &Axis)| rounded(axis.mean + z * axis.spread, axis.spread);
        let notes = self.mixture.clusters.iter().enumerate().map(|(index, own)| ClusterNotes {
            centre: own.mean.iter().zip(standard).map(coordinate).collect(),
            share: rounded(own.share, 0.0),
            error: rounded(self.best(Some(index)).error.min(f32::MAX.sqrt().into()), 0.0),
        });
        let (covariance, select) = (self.mixture.covariance, settings.select);
        Pooling {
            standard: standard.clone(),
            mixture: self.mixture.clone(),
            clusters_asked: self.clusters_asked,
            cluster,
            rates,
            settings: settings.clone(),
            kernel_charge: task.charges.kernel() - 1.0,
            notes: BagNotes { covariance, select, cluster: cluster + 1, rates, clusters: notes.collect() },
        }
    }

    /// The cluster whose responsibilities for the items are most like those of `other`'s relevant one.
    pub fn counterpart(&self, task: &Task<'_>, other: &Pooling) -> usize {
        let responsibilities = |items: &Items<'_>, mixture: &Mixture| {
            let sample = items.sample(FEWEST_SAMPLED, task.plan.settings.seed);
            mixture.exemplars_of(&sample.chunks(items.inputs()).collect::<Vec<_>>())
        };
        let own = responsibilities(&task.items, &self.mixture);
        let theirs = responsibilities(&Items::in_units(task.data, other.standard.clone()), &other.mixture);
        let distance = |cluster: usize| {
            let pairs = own
                .iter()
                .zip(&theirs)
                .map(|(own, theirs)| (own[cluster].log_count.exp(), theirs[other.cluster].log_count.exp()));
            let (shared, either) = pairs.fold((0.0, f64::MIN_POSITIVE), |(shared, either), (a, b)| {
                (shared + a.min(b), either + a.max(b))
            });
            1.0 - shared / either
        };
        (0..self.rows.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }
}

/// To four digits, since notes take flash, or to more where it takes them to show a tenth of `spread`.
fn rounded(value: f64, spread: f64) -> f32 {
    let needed = if spread > 0.0 { (value.abs() / spread).log10() + 2.0 } else { 0.0 };
    format!("{value:.*e}", needed.clamp(3.0, 8.0) as usize).parse().unwrap_or_default()
}
