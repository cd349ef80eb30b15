//! Choosing the mixture and its relevant cluster.

use serde::{Deserialize, Serialize};

use super::Pooling;
use super::pooling::standardised;
use crate::mixture::{Covariance, Mixture};
use crate::model::BagNotes;
use crate::solve::Axis;
use crate::train::Plan;
use crate::validation::Units;
use crate::{Dataset, Progress, Result};

/// How the relevant cluster is picked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Select {
    /// The least validation error
    #[default]
    Validation,
    /// The least training error
    Mte,
    /// The fewest support vectors
    Msv,
}

pub(crate) fn choose(data: &Dataset, plan: &Plan<'_>, _: &Units, _: Progress<'_>) -> Result<Pooling> {
    let (settings, inputs) = (plan.settings, data.inputs().names.len());
    let items = data.bags().into_iter().flat_map(|bags| bags.items()).collect::<Vec<_>>().concat();
    let axis = |input: usize| Axis::of(items[input..].iter().step_by(inputs).map(|&x| f64::from(x)));
    let standard: Vec<_> =
        (0..inputs).map(axis).map(|axis| Axis { mean: f64::from(axis.mean as f32), ..axis }).collect();
    let (covariance, cluster) =
        (settings.covariance.unwrap_or(Covariance::Diagonal), settings.cluster.unwrap_or(1));
    let mixture = Mixture::fit(
        &standardised(&items, &standard),
        inputs,
        settings.clusters.unwrap_or(1),
        covariance,
        3,
        settings.seed,
    );
    let notes = BagNotes { covariance, select: settings.select, cluster, rates: 0, clusters: Vec::new() };
    Ok(Pooling {
        standard,
        mixture,
        cluster: cluster - 1,
        rates: 0,
        settings: settings.clone(),
        kernel_charge: 0.0,
        notes,
    })
}
