//! The rules that pick the relevant cluster of a mixture.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::clustering::{Clustering, Task};
use super::regressor::{Regressor, Training};
use crate::Result;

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

/// A training error above this is little better than a constant's.
const NO_SKILL: f64 = 0.95;

/// The paper's two rules, which look at each cluster's fit to the training bags, without rates.
pub(super) fn by_training(task: &Task<'_>, clustering: &Clustering) -> Result<Regressor> {
    let counts = task.plan.settings.select == Select::Msv;
    let ranked = |cluster: usize| {
        let regressor = Regressor::tune(task, clustering, cluster, 0);
        let training = regressor.as_ref().ok().and_then(|regressor| regressor.training(task));
        let Training { error, support_vectors } =
            training.unwrap_or(Training { error: f64::INFINITY, support_vectors: usize::MAX });
        // Where most labels lie within ε of each other, a constant has the fewest support vectors.
        let count = if counts && error < NO_SKILL { support_vectors } else { usize::MAX };
        (count, error, regressor)
    };
    let all: Vec<_> = (0..clustering.rows.len()).into_par_iter().map(ranked).collect();
    all.into_iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).expect("a mixture has a cluster").2
}
