//! Trading accuracy against cycles and flash: models of many sizes are validated on the same rows, and one
//! is chosen.

mod blueprint;
mod candidates;
mod folds;
mod ladder;
mod learn;
mod rank;

use kernlet_core::Shape;
use kernlet_core::arithmetic::TILE;
use rayon::prelude::*;

pub(crate) use blueprint::{Blueprint, Layout, Source};
pub use candidates::Tradeoff;
use candidates::{Candidates, TOLERANCE};
use folds::Folds;
pub(crate) use learn::Learned;
use learn::Terms;

use crate::export::{Arranged, Export};
use crate::solve::{Design, Problem, Scaling};
use crate::train::{Basis, Plan};
use crate::tuning::Recipe;
use crate::{Dataset, Family, Progress};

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
        let source = Source::Plain(best.clone(), plan.capacity);
        return Some((
            Blueprint { source, layout: Layout::Own, half: plan.precisions()[0], error: best.error },
            Vec::new(),
        ));
    }
    progress.report("trying smaller models", 0.0);
    let folds = Folds::new(data, problem, &scaling.outputs, settings.seed);
    let export = Export::new(data, scaling, &problem.units.tuning, settings.seed);
    let mut candidates = Candidates::new(plan, &folds, &export, scaling);
    let plain = |candidates: &mut Candidates<'_>, recipe: &Recipe, capacity: usize| {
        let fit = |problem: &Problem| {
            let centres = Basis::within(plan, &recipe.kernel, problem, capacity).place(plan, problem);
            let design = Design::new(problem, &recipe.kernel, centres.as_ref())?;
            Some(Arranged::new(&recipe.fit(&design, plan, recipe.carried(plan, problem))?))
        };
        let fits: Option<Vec<_>> = match &folds.training[..] {
            [only] => fit(only).map(|fit| vec![fit]),
            all => all.par_iter().map(fit).collect(),
        };
        let centres = plan.final_centres(&recipe.kernel, problem, capacity);
        fits.map(|fits| candidates.add(Source::Plain(recipe.clone(), capacity), &fits, centres))
    };

    let linear = recipes.iter().find(|recipe| recipe.kernel.family == Family::Linear);
    linear.map(|linear| plain(&mut candidates, linear, plan.capacity));
    if best.kernel.family != Family::Linear {
        let shape = Shape {
            axes: scaling.map.as_ref().map(|map| map.ncols()),
            ..candidates.room.plain(best.kernel.family, best.kernel.degree)
        };
        let (mut largest, mut rank) = (0, shape.outputs);
        for shape in plan.forms(shape) {
            let capacity = candidates.room.most_centres(candidates.room.at_rank(shape, rank)).max(TILE);
            let centres = plan.final_centres(&best.kernel, problem, capacity);
            if centres > largest {
                rank = plain(&mut candidates, best, capacity).map_or(rank, |tried| tried.rank);
                largest = centres;
            }
        }
        // Beyond a few, learned centres are far better than those of k-means.
        let most = if plan.learns() { 8 * TILE } else { 64 * TILE };
        let counts = std::iter::successors(Some(TILE), |count| Some(2 * count));
        for count in counts.take_while(|&count| plan.is_frugal() && count <= most.min(largest * 2 / 3)) {
            if plain(&mut candidates, best, count)
                .is_some_and(|tried| tried.error <= (1.0 + TOLERANCE) * candidates.lowest_error())
            {
                break;
            }
        }
    }
    if plan.learns() {
        let terms = Terms::new(best, linear, problem.len());
        ladder::climb(plan, &folds, terms, &mut candidates, progress.part(0.1, 1.0));
    }
    candidates.choose()
}
