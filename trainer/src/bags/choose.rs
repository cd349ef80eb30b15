//! Choosing the mixture and its relevant cluster: many are screened, and the leaders are tuned.

use rayon::prelude::*;

use super::charges::Charges;
use super::clustering::{Candidate, Clustering, Task};
use super::items::Items;
use super::regressor::Regressor;
use super::{Pooling, Select, select};
use crate::mixture::Covariance;
use crate::train::Plan;
use crate::validation::Units;
use crate::{Dataset, Error, Progress, Result};

/// The numbers of clusters to try. Past the usual ones, the search goes on while the last is the best.
const LADDER: [usize; 12] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];
const USUAL_CLUSTERS: usize = 16;
/// A cluster should have this many items, and with a full covariance this many more for each input.
const ITEMS_A_CLUSTER: usize = 10;
const ITEMS_AN_INPUT: usize = 5;
/// Full covariances are tried on up to this many inputs.
const MOST_CORRELATED: usize = 24;
const FINALISTS: usize = 3;

pub(crate) fn choose(
    data: &Dataset,
    plan: &Plan<'_>,
    units: &Units,
    progress: Progress<'_>,
) -> Result<Pooling> {
    let task = Task { data, plan, units, items: Items::of(data), charges: Charges::new(data, units) };
    let settings = plan.settings;
    let of_cluster = |clustering: &Clustering, cluster: usize| {
        let rates = if settings.select == Select::Validation {
            clustering.rows[cluster].rates(&task.items)
        } else {
            vec![0]
        };
        Regressor::best(rates.into_iter().map(|rates| Regressor::tune(&task, clustering, cluster, rates)))
    };
    if let Some(anchor) = &plan.anchor {
        let clustering = Clustering::new(&task, anchor.clusters_asked, anchor.mixture.covariance);
        return Ok(of_cluster(&clustering, clustering.counterpart(&task, anchor))?.pooling);
    }

    let clusterings = climb(&task, progress.part(0.0, 0.8));
    progress.report("choosing a cluster", 0.8);
    let is_overruled = settings.cluster.is_some() || settings.select != Select::Validation;
    let clustering = match &clusterings[..] {
        [only] if is_overruled => only,
        _ => match by_validation(&task, &clusterings)? {
            (clustering, _) if is_overruled => clustering,
            (_, regressor) => return Ok(regressor.pooling),
        },
    };
    let regressor = match (settings.cluster, clustering.rows.len()) {
        (None, _) => select::by_training(&task, clustering),
        (Some(number), count) if number <= count => of_cluster(clustering, number - 1),
        (Some(number), count) => Err(Error::Settings(format!(
            "there is no cluster {number}: the mixture has {count}; `--clusters` sets their number"
        ))),
    };
    Ok(regressor?.pooling)
}

/// The mixtures that the settings leave open, the simplest first.
fn climb(task: &Task<'_>, progress: Progress<'_>) -> Vec<Clustering> {
    let (settings, inputs, items) =
        (task.plan.settings, task.items.inputs(), task.items.sizes().sum::<usize>());
    let ladder = settings.clusters.map_or(LADDER.to_vec(), |clusters| vec![clusters]);
    let usual: usize = ladder.iter().filter(|&&clusters| clusters <= USUAL_CLUSTERS.max(ladder[0])).sum();
    let (mut all, mut done) = (Vec::<Clustering>::new(), 0);
    let (mut lowest, mut is_improving) = (f64::INFINITY, true);
    for clusters in ladder {
        let is_wanted = (clusters <= USUAL_CLUSTERS || is_improving) && items >= ITEMS_A_CLUSTER * clusters;
        if !all.is_empty() && !is_wanted {
            break;
        }
        progress.report("clustering", (done as f64 / usual as f64).min(1.0));
        let may_be_full = clusters > 1
            && (2..=MOST_CORRELATED).contains(&inputs)
            && items >= clusters * (ITEMS_A_CLUSTER + ITEMS_AN_INPUT * inputs);
        let covariances = [
            settings.covariance.or(Some(Covariance::Diagonal)),
            (settings.covariance.is_none() && may_be_full).then_some(Covariance::Full),
        ];
        is_improving = false;
        for covariance in covariances.into_iter().flatten() {
            let clustering = Clustering::new(task, clusters, covariance);
            let charged = clustering.best(None).charged;
            (is_improving, lowest) = (is_improving || charged < lowest, lowest.min(charged));
            all.push(clustering);
        }
        done += clusters;
    }
    all
}

/// Tunes the leaders among the candidates that fit the board and the budget, and beside them the bag's mean.
fn by_validation<'c>(task: &Task<'_>, clusterings: &'c [Clustering]) -> Result<(&'c Clustering, Regressor)> {
    let of = |clustering: &'c Clustering| clustering.candidates.iter().map(move |&own| (clustering, own));
    let mut all: Vec<_> = clusterings.iter().flat_map(of).collect();
    let simplest = all[0];
    all.sort_by(|a, b| a.1.score.charged.total_cmp(&b.1.score.charged));
    let is_mean = |(clustering, own): &(&Clustering, Candidate)| clustering.rows.len() == 1 && own.rates == 0;
    let fits = |(clustering, own): &(&Clustering, Candidate)| {
        task.plan.behind(&clustering.pooling(task, own.cluster, own.rates)).is_ok()
    };
    let mut finalists: Vec<_> =
        all.into_iter().filter(|one| !is_mean(one) && fits(one)).take(FINALISTS).collect();
    // If nothing fits, it is the simplest that says by how much.
    if is_mean(&simplest) || finalists.is_empty() {
        finalists.insert(0, simplest);
    }
    let tune = |&(clustering, own): &(&'c Clustering, Candidate)| {
        (clustering, Regressor::tune(task, clustering, own.cluster, own.rates))
    };
    let tuned: Vec<_> = finalists.par_iter().map(tune).collect();
    let best = tuned.into_iter().min_by(|a, b| Regressor::best_first(&a.1, &b.1));
    let (clustering, regressor) = best.expect("there is a finalist");
    Ok((clustering, regressor?))
}
