//! Choosing the coupling, once the kernel is known.
//!
//! Tikhonov's filter does the comparing, since one eigendecomposition serves it for every A.

use super::level::PATH_EQUATIONS;
use super::{Level, Recipe, learned};
use crate::Filter;
use crate::couplings::{Prior, Related};
use crate::filters::{Strength, Stretch};
use crate::search;
use crate::solve::Problem;
use crate::train::Plan;

/// Couplings lend strength where rows are few, so this many are enough to tell them apart.
const ROWS: usize = 800;
/// A coupling replaces the plain one only if its error is lower by this share.
const CLEAR_GAIN: f64 = 0.005;

/// The candidates between the outputs that need no data.
fn fixed_priors(plan: &Plan<'_>) -> Vec<Prior> {
    let related = Related { positions: &plan.positions, signal: None };
    plan.couplings
        .iter()
        .filter(|_| plan.tasks == 0)
        .flat_map(|coupling| coupling.candidates(related))
        .collect()
}

/// The coupling under which the kernel is searched: independent outputs, unless the user has left no choice.
pub(super) fn for_search(problem: &Problem, plan: &Plan<'_>) -> Prior {
    let is_settled = plan.couplings.len() == 1 && problem.len() <= PATH_EQUATIONS && !plan.is_helmholtz();
    match is_settled.then(|| <[Prior; 1]>::try_from(fixed_priors(plan))) {
        Some(Ok([prior])) => prior,
        _ => Prior::identity(problem.outputs()),
    }
}

/// `plain` is the best recipe on the `top` level.
pub(super) fn choose(top: &Level<'_>, plain: Recipe) -> Recipe {
    let plan = top.plan;
    if !plain.prior.is_identity() || plan.is_helmholtz() {
        return plain;
    }
    let is_optional = plan.couplings.len() > 1;
    let priors: Vec<_> = fixed_priors(plan).into_iter().filter(|prior| !prior.is_identity()).collect();
    // Two outputs have nothing to learn beyond `common`. Tasks need all their rows to show what they share.
    let can_learn = plan.positions.len() > 2 && (plan.tasks == 0 || top.whole.len() <= ROWS);
    let learner = plan.couplings.iter().find(|coupling| coupling.learns() && (can_learn || !is_optional));
    if priors.is_empty() && learner.is_none() {
        return plain;
    }

    let level = top.resized(top.problem.len().min(ROWS));
    let is_tikhonov = plan.settings.filter == Filter::TIKHONOV;
    let stretch = match plain.strength.ridge {
        Some(ridge) if is_tikhonov && plan.settings.lambda.is_none() => Stretch::Near(ridge),
        _ => Stretch::Whole(if is_tikhonov { plan.fixed() } else { Strength::default() }),
    };
    let compared = level.with_design(&plain.kernel, |design| {
        let base = level.best(Filter::TIKHONOV.method, design, &plain.prior, stretch);
        let stretch =
            base.strength.ridge.filter(|_| plan.settings.lambda.is_none()).map_or(stretch, Stretch::Near);
        let others: Vec<_> =
            priors.iter().map(|prior| level.best(Filter::TIKHONOV.method, design, prior, stretch)).collect();
        (base, others)
    });
    let Some((base, mut others)) = compared else { return plain };
    others.extend(learner.and_then(|coupling| learned::validate(&level, top, coupling.as_ref(), &base)));
    let wins = |recipe: &Recipe, over: &Recipe| {
        recipe.error.is_finite() && (!is_optional || recipe.error < (1.0 - CLEAR_GAIN) * over.error)
    };
    let Some(winner) = search::lowest(others).filter(|winner| wins(winner, &base)) else { return plain };

    if is_tikhonov {
        // The top level knows best how much to regularise, and this one how the coupling changes that.
        let is_top = level.problem.len() == top.problem.len();
        let ridges = [winner.strength.ridge, plain.strength.ridge, base.strength.ridge];
        let ridge = if let ([Some(own), Some(top), Some(base)], false) = (ridges, is_top) {
            Some(own * top / base)
        } else {
            ridges[0]
        };
        let error = if is_top { winner.error } else { plain.error * winner.error / base.error };
        return Recipe { strength: Strength { ridge, steps: None }, error, rows: plain.rows, ..winner };
    }
    let confirmed = top.validate(&winner.prior, vec![(winner.kernel, Stretch::Whole(plan.fixed()))]).pop();
    confirmed.filter(|confirmed| wins(confirmed, &plain)).unwrap_or(plain)
}
