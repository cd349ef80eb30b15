//! The plain models among the candidates: the tuned recipes with as many centres as fit, and with fewer.

use kernlet_core::Shape;
use kernlet_core::arithmetic::TILE;
use rayon::prelude::*;

use super::Source;
use super::candidates::{Candidates, TOLERANCE};
use super::folds::Folds;
use crate::Family;
use crate::export::Arranged;
use crate::solve::{Design, Problem};
use crate::train::{Basis, Plan};
use crate::tuning::Recipe;

/// A recipe, with the rows as its centres or with those of k-means.
#[derive(Clone, Debug)]
pub(crate) struct Plain {
    pub recipe: Recipe,
    /// The most centres, unless the settings give their number.
    pub capacity: usize,
}

impl Plain {
    pub fn with_design<T>(
        &self,
        problem: &Problem,
        plan: &Plan<'_>,
        use_it: impl FnOnce(&Design<'_>) -> Option<T>,
    ) -> Option<T> {
        let centres = Basis::within(plan, &self.recipe.kernel, problem, self.capacity).place(plan, problem);
        use_it(&Design::new(problem, &self.recipe.kernel, centres.as_ref())?)
    }

    pub(super) fn fit(&self, problem: &Problem, plan: &Plan<'_>) -> Option<Arranged> {
        let strength = self.recipe.carried(plan, problem);
        self.with_design(problem, plan, |design| {
            Some(Arranged::new(&self.recipe.fit(design, plan, strength)?))
        })
    }

    pub(super) fn fit_folds(&self, folds: &Folds, plan: &Plan<'_>) -> Option<Vec<Arranged>> {
        match &folds.training[..] {
            // It can then use every thread itself.
            [only] => Some(vec![self.fit(only, plan)?]),
            all => all.par_iter().map(|problem| self.fit(problem, plan)).collect(),
        }
    }
}

/// Adds the candidates of one `recipe` for `problem`. A spectrum has been reduced to so many `axes`.
pub(super) fn add(
    recipe: &Recipe,
    problem: &Problem,
    axes: Option<usize>,
    plan: &Plan<'_>,
    folds: &Folds,
    candidates: &mut Candidates<'_>,
) {
    let centres = |capacity| plan.final_centres(&recipe.kernel, problem, capacity);
    let add = |candidates: &mut Candidates<'_>, capacity: usize| {
        let plain = Plain { recipe: recipe.clone(), capacity };
        let fits = plain.fit_folds(folds, plan)?;
        if centres(capacity) >= problem.len() && recipe.rows == problem.len() {
            candidates.allow_for_gaps(&fits, recipe.error, recipe.rows);
        }
        Some(candidates.add(Source::Plain(plain), &fits, centres(capacity)))
    };
    if recipe.kernel.family == Family::Linear {
        add(candidates, plan.capacity);
        return;
    }
    let shape = Shape { axes, ..candidates.room.plain(recipe.kernel.family, recipe.kernel.degree) };
    let (mut largest, mut rank) = (0, shape.outputs);
    for shape in plan.forms(shape) {
        let capacity = candidates.room.most_centres(candidates.room.at_rank(shape, rank)).max(TILE);
        if centres(capacity) > largest {
            rank = add(candidates, capacity).map_or(rank, |tried| tried.rank);
            largest = centres(capacity);
        }
    }
    // Beyond a few, learned centres are far better than those of k-means.
    let most = (largest * 2 / 3).min(if plan.learns() { 8 * TILE } else { 64 * TILE });
    for count in std::iter::successors(Some(TILE), |count| Some(2 * count))
        .take_while(|&count| plan.is_frugal() && count <= most)
    {
        if add(candidates, count)
            .is_some_and(|tried| tried.error <= (1.0 + TOLERANCE) * candidates.lowest_error())
        {
            break;
        }
    }
}
