//! Choosing the kernel, the coupling and the filter's strength by validation.
//!
//! The kernels are scouted widely on a few hundred rows. The leaders are then refined on three times
//! as many, and so on: each level costs a small part of the next, and starts it close to its best.

mod coupling;
mod learned;
mod level;
mod refine;
mod scout;

pub(crate) use level::{Level, ladder};

use crate::couplings::Prior;
use crate::filters::{Point, Strength, Stretch};
use crate::kernels::{Family, Kernel};
use crate::search::Scored;
use crate::solve::{Design, Fit, Problem};
use crate::train::{Basis, Plan};
use crate::{Error, Progress, Result};

/// Everything that a fit needs besides the data, and how well it validated.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub kernel: Kernel,
    /// Between the outputs. The tasks' is in the kernel.
    pub prior: Prior,
    pub strength: Strength,
    /// Optimistic, being the lowest of many. It is never reported.
    pub error: f64,
    /// The number of rows on which the strength was chosen.
    pub rows: usize,
}

impl Recipe {
    /// The strength for a fit to `problem`, which may have more rows than it was chosen on.
    pub fn carried(&self, plan: &Plan<'_>, problem: &Problem) -> Strength {
        let carried =
            plan.settings.filter.method.carry(self.strength, problem.len() as f64 / self.rows as f64);
        Strength { steps: plan.fixed().steps.or(carried.steps), ..carried }
    }

    pub fn fit(&self, design: &Design<'_>, plan: &Plan<'_>, strength: Strength) -> Option<Fit> {
        let weights = plan.settings.filter.method.fit(design, &self.prior, strength)?;
        Some(Fit {
            kernel: self.kernel.clone(),
            prior: self.prior.clone(),
            centres: design.centres().clone(),
            weights,
        })
    }
}

impl Scored for Recipe {
    fn error(&self) -> f64 {
        self.error
    }
}

/// A kernel replaces a simpler one only if its error is lower by this share.
const CLEAR_GAIN: f64 = 0.005;

/// The best recipe, and then the best linear one if that is another and may be wanted for its cost.
pub(crate) fn tune(problem: &Problem, plan: &Plan<'_>, progress: Progress<'_>) -> Result<Vec<Recipe>> {
    let prior = coupling::for_search(problem, plan);
    let bases: Vec<_> = plan
        .families
        .iter()
        .map(|&family| Basis::choose(plan, family, plan.settings.degree.unwrap_or(3), problem))
        .collect();
    let sizes = ladder(problem, plan, &bases, &prior);
    let mut level = Level::new(problem, plan, sizes[0]);
    let mut contenders: Vec<_> =
        plan.families.iter().map(|&family| scout::scout(&level, family, &prior)).collect();
    for (step, &rows) in sizes.iter().enumerate() {
        if step > 0 {
            level = level.resized(rows);
        }
        // A wide Gaussian holds every polynomial, so one that is behind does not catch up with more rows.
        if let [.., gaussian, polynomial] = &contenders[..]
            && gaussian.recipe.kernel.family == Family::Gaussian
            && polynomial.recipe.error > (1.0 - CLEAR_GAIN) * gaussian.recipe.error
        {
            contenders.pop();
        }
        let count = contenders.len() as f64;
        for (index, contender) in contenders.iter_mut().enumerate() {
            progress.report(
                "tuning",
                0.8 * (rows as f64 / sizes[sizes.len() - 1] as f64) * (index as f64 + 0.3) / count,
            );
            refine::refine(&level, contender);
        }
    }
    let recipes: Vec<_> = contenders.into_iter().map(|contender| contender.recipe).collect();
    let best = recipes.iter().reduce(|simple, other| {
        let charge = if simple.kernel.family == Family::Linear { 1.0 + plan.kernel_charge } else { 1.0 };
        if charge * other.error < (1.0 - CLEAR_GAIN) * simple.error { other } else { simple }
    });
    let best = best.filter(|best| best.error.is_finite()).ok_or_else(|| Error::Data(format!(
        "the {} filter failed on every candidate; leave out `--lambda`, `--width` or `--iterations` if you gave them",
        plan.settings.filter.name()
    )))?;
    progress.report("choosing a coupling", 0.8);
    let is_wanted = (plan.is_frugal() || plan.has_budget()) && best.kernel.family != Family::Linear;
    let linear = recipes
        .iter()
        .filter(|recipe| is_wanted && recipe.kernel.family == Family::Linear && recipe.error.is_finite());
    Ok([best].into_iter().chain(linear).map(|recipe| coupling::choose(&level, recipe.clone())).collect())
}

/// One point of a regularisation path.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct PathPoint {
    /// For a filter that has one.
    pub lambda: Option<f64>,
    /// For a filter that has them.
    pub iterations: Option<u32>,
    /// The validation error, in standard deviations of the outputs.
    pub error: f64,
}

/// The whole path of a recipe's filter, from the most regularised, on as many rows as make that quick.
pub(crate) fn path(problem: &Problem, plan: &Plan<'_>, recipe: &Recipe) -> Vec<PathPoint> {
    let level = Level::new(problem, plan, recipe.rows.min(level::PATH_EQUATIONS / problem.components()));
    let whole = Stretch::Whole(Strength::default());
    let points = level.with_design(&recipe.kernel, |design| {
        plan.settings.filter.method.path(design, &recipe.prior, &level.splits, whole)
    });
    let mut points = points.unwrap_or_default();
    points.sort_by(Point::stiffest_first);
    let describe = |Point { strength, error }| PathPoint {
        lambda: strength.ridge.map(|ridge| ridge / problem.len() as f64),
        iterations: strength.steps,
        error,
    };
    points.into_iter().map(describe).collect()
}
