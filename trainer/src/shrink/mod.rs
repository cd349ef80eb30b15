//! Trading accuracy against cycles and flash: models of many sizes are validated on the same rows, and one
//! is chosen.

mod blueprint;
mod candidates;
mod folds;
mod ladder;
mod learn;
mod plain;
mod rank;

pub(crate) use blueprint::{Blueprint, Layout, Source};
use candidates::Candidates;
pub use candidates::Tradeoff;
use folds::Folds;
pub(crate) use learn::Learned;
use learn::Terms;
pub(crate) use plain::Plain;

use crate::export::Export;
use crate::solve::{Problem, Scaling};
use crate::train::Plan;
use crate::tuning::{self, Recipe};
use crate::{Dataset, Family, Matrix, Progress};

/// `recipes` are the best of all, and then the best linear one if that is another.
pub(crate) fn choose(
    data: &Dataset,
    scaling: &Scaling,
    problem: &Problem,
    plan: &Plan<'_>,
    recipes: &[Recipe],
    progress: Progress<'_>,
) -> Option<(Blueprint, Vec<Tradeoff>)> {
    let (settings, best) = (plan.settings, &recipes[0]);
    if !plan.is_frugal() && !plan.has_budget() && !plan.learns() {
        let source = Source::Plain(Plain { recipe: best.clone(), capacity: plan.capacity });
        return Some((
            Blueprint { source, layout: Layout::Own, half: plan.precisions()[0], error: best.error },
            Vec::new(),
        ));
    }
    progress.report("trying smaller models", 0.0);
    let folds = Folds::new(data, problem, &scaling.outputs, settings.seed);
    let export = Export::new(data, scaling, &problem.units.tuning, settings.seed);
    let mut candidates = Candidates::new(plan, &folds, &export, scaling);
    for recipe in recipes.iter().rev() {
        plain::add(recipe, problem, scaling.map.as_ref().map(Matrix::ncols), plan, &folds, &mut candidates);
    }
    if plan.learns() {
        let linear = recipes.iter().find(|recipe| recipe.kernel.family == Family::Linear);
        // Under a budget the recipes were tuned for few centres, and a teacher may have as many as it likes.
        let teacher = || {
            let free = plan.unlimited();
            let recipe = if plan.has_budget() {
                tuning::tune(problem, &free, Progress::SILENT).ok()?.swap_remove(0)
            } else {
                best.clone()
            };
            Some(Plain { recipe, capacity: free.capacity })
        };
        ladder::climb(
            plan,
            &folds,
            Terms::new(best, linear, problem.len()),
            &teacher,
            &mut candidates,
            progress.part(0.1, 1.0),
        );
    }
    candidates.choose()
}
