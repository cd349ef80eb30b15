//! Tikhonov's filter, C = (Γ + nλI)⁻¹ Y, with an intercept that is not penalised.
//!
//! It alone can be validated without refitting.

use super::{Method, Point, Strength, Stretch, scan};
use crate::couplings::Prior;
use crate::search;
use crate::solve::missing::Filled;
use crate::solve::{Design, Normal, Problem, Smoother, Weights};
use crate::validation::Splits;

pub(super) struct Tikhonov;

/// The ratio between neighbouring values of μ, near the best.
const STEP: f64 = 3.0;

/// Calls `use_it` with the cheapest smoother that serves this coupling at this μ, or at any if there is none.
fn with_smoother<T>(
    design: &Design<'_>,
    prior: &Prior,
    ridge: Option<f64>,
    use_it: impl FnOnce(&Smoother) -> T,
) -> Option<T> {
    match ridge {
        Some(ridge) if prior.is_identity() && !design.has_smoother() => {
            Some(use_it(&Smoother::for_ridge(Normal::new(design, true), ridge)?))
        }
        _ => design.smoother().map(use_it),
    }
}

impl Method for Tikhonov {
    fn path(&self, design: &Design<'_>, prior: &Prior, splits: &Splits, stretch: Stretch) -> Vec<Point> {
        let problem = design.problem;
        let mut filled = problem.has_missing().then(|| Filled::new(problem, &splits.folds));
        let path = with_smoother(design, prior, stretch.fixed().ridge, |smoother| {
            let mut validate = |ridge: f64| {
                let residual = smoother.at(prior, ridge);
                let (held_out, fit) = match &mut filled {
                    None => (
                        splits.sets.iter().map(|sets| residual.held_out(&problem.targets, sets)).collect(),
                        residual.weights(design, &problem.targets),
                    ),
                    Some(filled) => {
                        filled.solve(&residual);
                        (vec![Some(filled.held_out())], residual.weights(design, &filled.targets()))
                    }
                };
                let rounding = design.rounding(fit.weights, prior);
                let scores = held_out.iter().map(|held_out| {
                    held_out.as_ref().map_or(f64::INFINITY, |residuals| problem.score(residuals, &rounding))
                });
                let error = scores
                    .map(|score| score.max(f64::MIN_POSITIVE).powf(1.0 / held_out.len() as f64))
                    .product();
                Point { strength: Strength::ridge(ridge), error }
            };
            let scale = smoother.scale() * prior.values[0];
            let mut path = match stretch {
                Stretch::Whole(Strength { ridge: Some(ridge), .. }) => return vec![validate(ridge)],
                Stretch::Whole(_) => scan(scale, 1, &mut validate),
                Stretch::Near(ridge) => vec![validate(ridge)],
            };
            if let Some(best @ Point { strength: Strength { ridge: Some(ridge), .. }, .. }) =
                Point::best(path.clone())
            {
                let within = (1e-13 * scale / ridge).log(STEP)..=(1e2 * scale / ridge).log(STEP);
                search::descend(best, within, true, |places| {
                    let points: Vec<_> =
                        places.iter().map(|place| validate(ridge * STEP.powf(*place))).collect();
                    path.extend(&points);
                    points
                });
            }
            path
        });
        path.unwrap_or_default()
    }

    fn fit(&self, design: &Design<'_>, prior: &Prior, strength: Strength) -> Option<Weights> {
        let (problem, ridge) = (design.problem, strength.ridge?);
        if !problem.has_missing() && !design.has_smoother() {
            return Normal::new(design, false).solve(design, prior, ridge);
        }
        with_smoother(design, prior, Some(ridge), |smoother| {
            let (residual, mut filled) = (smoother.at(prior, ridge), Filled::new(problem, &[]));
            if problem.has_missing() {
                filled.solve(&residual);
            }
            residual.weights(design, &filled.targets())
        })
    }

    fn parameters(&self) -> (bool, bool) {
        (true, false)
    }

    fn tuning_equations(&self, problem: &Problem) -> usize {
        if problem.has_missing() { 2000 } else { 4096 }
    }

    fn numbers_held(&self, problem: &Problem, size: usize) -> f64 {
        let features = if problem.has_missing() { 2 * problem.targets.nrows() + 2 * size } else { 0 };
        size as f64 * (2 * size + features) as f64
    }

    fn has_cheap_points(&self) -> bool {
        true
    }
}
