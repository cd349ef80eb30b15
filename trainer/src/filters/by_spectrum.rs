//! What the filters that are a formula in Γ's eigenvalues share. One eigendecomposition a fold is the
//! whole path.

use super::{Method, Point, Strength, Stretch, scan};
use crate::couplings::Prior;
use crate::solve::{Design, Problem, Spectra, System, Weights};
use crate::validation::Splits;

pub(super) trait Formula: Sync {
    /// The numbers of steps to try. Empty if the formula has none.
    const STEPS: &[u32];
    /// The values of μ to try in each decade.
    const PER_DECADE: u32;

    /// g(σ), which stands in for 1 / σ.
    fn gain(eigenvalue: f64, ridge: f64, steps: u32) -> f64;
}

pub(super) struct BySpectrum<F>(pub F);

impl<F: Formula> Method for BySpectrum<F> {
    fn path(&self, design: &Design<'_>, prior: &Prior, splits: &Splits, stretch: Stretch) -> Vec<Point> {
        let (system, fixed) = (System::new(design, prior, &splits.folds), stretch.fixed());
        let Some(spectra) = Spectra::new(&system) else { return Vec::new() };
        let along = |steps: Option<u32>| {
            let validate = |ridge: f64| {
                let coefficients = spectra.filtered(|value| F::gain(value, ridge, steps.unwrap_or(1)));
                let error = system.score(&coefficients, &system.times(&coefficients));
                Point { strength: Strength { ridge: Some(ridge), steps }, error }
            };
            fixed
                .ridge
                .map_or_else(|| scan(spectra.scale(), F::PER_DECADE, validate), |ridge| vec![validate(ridge)])
        };
        if fixed.steps.is_some() || F::STEPS.is_empty() {
            along(fixed.steps)
        } else {
            F::STEPS.iter().flat_map(|&steps| along(Some(steps))).collect()
        }
    }

    fn fit(&self, design: &Design<'_>, prior: &Prior, strength: Strength) -> Option<Weights> {
        let (system, ridge) = (System::new(design, prior, &[]), strength.ridge?);
        Some(system.weights(
            &Spectra::new(&system)?.filtered(|value| F::gain(value, ridge, strength.steps.unwrap_or(1))),
        ))
    }

    fn parameters(&self) -> (bool, bool) {
        (true, !F::STEPS.is_empty())
    }

    fn tuning_equations(&self, problem: &Problem) -> usize {
        if problem.has_missing() { (1000 / problem.outputs()).max(20) } else { 1000 }
    }

    fn numbers_held(&self, problem: &Problem, size: usize) -> f64 {
        if problem.has_missing() {
            5.0 * (problem.targets.len() as f64).powi(2)
        } else {
            3.0 * size as f64 * (size + problem.targets.nrows()) as f64
        }
    }
}
