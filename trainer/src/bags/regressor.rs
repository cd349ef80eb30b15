//! Tuning the regressor of one cluster in full.

use super::Pooling;
use super::clustering::{Clustering, Task};
use crate::filters::svr::{TOLERANCE, TUBE};
use crate::kernels::Points;
use crate::shrink::Plain;
use crate::solve::{Preparation, Problem, Scaling};
use crate::tuning::{self, Recipe};
use crate::{Family, Filter, Progress, Result, Settings, linalg, random};

pub(super) struct Regressor {
    /// With support vectors, its settings hold the kernel, the width and the cost.
    pub pooling: Pooling,
    /// The validation error, with every charge.
    pub charged: f64,
    problem: Problem,
    recipe: Recipe,
}

/// How a regressor fits the bags that it was trained on.
pub(super) struct Training {
    /// In standard deviations of the outputs.
    pub error: f64,
    /// The labels on or outside the tube.
    pub support_vectors: usize,
}

impl Regressor {
    /// Fails if no regressor fits the board or the budget behind this pool.
    pub fn tune(task: &Task<'_>, clustering: &Clustering, cluster: usize, rates: usize) -> Result<Self> {
        let (open, data) =
            (clustering.pooling(task, cluster, rates), clustering.rows[cluster].dataset(task.data, rates));
        let families = task.plan.behind(&open)?.families;
        let problem = Scaling::of(&data, task.plan.scale, Preparation::Standard).problem(
            &data,
            task.units.clone(),
            false,
        );
        let tune = |settings: Settings| {
            let pooling = Pooling { settings, ..open.clone() };
            let plan = task.plan.behind(&pooling)?;
            let recipe =
                tuning::tune(&problem, &plan.uncoupled(&pooling.settings), Progress::SILENT)?.swap_remove(0);
            let kernel = if recipe.kernel.family == Family::Linear { 1.0 } else { task.charges.kernel() };
            let charged = recipe.error * kernel * task.charges.pool(clustering.rows.len(), rates);
            Ok(Self { pooling, charged, problem: problem.clone(), recipe })
        };
        let given = &open.settings;
        if given.filter != Filter::SVR || families == [Family::Polynomial] {
            return tune(given.clone());
        }

        // The paper's grid: a linear kernel and one Gaussian, with C = 1 / μ from 1 up.
        let on_grid = |family: Family| -> Result<Self> {
            let by_rule = || (family == Family::Gaussian).then(|| nearest_distance(&problem.points));
            let settings =
                Settings { kernel: Some(family), width: given.width.or_else(by_rule), ..given.clone() };
            let mut tuned = tune(settings.clone())?;
            let ridge = tuned.recipe.strength.ridge.unwrap_or(1.0);
            let lambda = given.lambda.or(Some(ridge.min(1.0) / task.plan.rows as f64));
            if given.lambda.is_none() && ridge > 1.0 {
                tuned = tune(Settings { lambda, ..settings })?;
            }
            tuned.pooling.settings.lambda = lambda;
            Ok(tuned)
        };
        Self::best(families.into_iter().filter(|&family| family != Family::Polynomial).map(on_grid))
    }

    /// The first with the least charged error, or the first failure if all have failed.
    pub fn best(all: impl IntoIterator<Item = Result<Self>>) -> Result<Self> {
        all.into_iter().min_by(Self::best_first).expect("there is a candidate")
    }

    /// By charged error, with failures last.
    pub fn best_first(a: &Result<Self>, b: &Result<Self>) -> std::cmp::Ordering {
        let charged = |one: &Result<Self>| one.as_ref().map_or(f64::INFINITY, |one| one.charged);
        charged(a).total_cmp(&charged(b))
    }

    pub fn training(&self, task: &Task<'_>) -> Option<Training> {
        let Self { pooling, problem, recipe, .. } = self;
        let plan = task.plan.behind(pooling).ok()?;
        let (plain, strength) =
            (Plain { recipe: recipe.clone(), capacity: plan.capacity }, recipe.carried(&plan, problem));
        let fit = plain.with_design(problem, &plan, |design| recipe.fit(design, &plan, strength))?;
        let residuals = &problem.targets - fit.outputs(&problem.points);
        Some(Training {
            error: problem.score(&residuals, &vec![0.0; problem.outputs()]),
            support_vectors: residuals
                .iter()
                .filter(|residual| residual.abs() >= TUBE - 2.0 * TOLERANCE)
                .count(),
        })
    }
}

/// The paper's width: the mean distance from an exemplar to the nearest other.
fn nearest_distance(points: &Points) -> f64 {
    const MOST_ROWS: usize = 2000;
    let nearest = |row: usize| {
        let mut distances = points.squared_distances(&points.place(row));
        distances[row] = f64::INFINITY;
        distances.into_iter().fold(f64::INFINITY, f64::min).sqrt()
    };
    let mean = linalg::mean(random::sample(points.len(), MOST_ROWS, 0).into_iter().map(nearest));
    // Every exemplar may have a twin.
    if mean > 1e-6 && mean.is_finite() { mean } else { 1.0 }
}
