//! What the iterative filters share: Cᵗ = Cᵗ⁻¹ + uₜ (Cᵗ⁻¹ − Cᵗ⁻²) + ωₜ (Y − ΓCᵗ⁻¹) / s.
//!
//! One run is the whole path, and one matrix product a step serves every fold.

use super::{Method, Point, Strength, Stretch};
use crate::couplings::Prior;
use crate::linalg::{self, Matrix};
use crate::solve::{Design, Problem, System, Weights};
use crate::validation::Splits;

pub(super) trait Rule: Sync {
    /// t steps regularise about as much as a ridge of s / t^ORDER.
    const ORDER: f64;
    /// Where a search gives up, if the error is still falling.
    const MOST_STEPS: u32;

    /// uₜ and ωₜ, from t = 1.
    fn coefficients(&self, step: f64) -> (f64, f64);
}

pub(super) struct ByIteration<R>(pub R);

impl<R: Rule> ByIteration<R> {
    /// Stops at step `first` to show C and ΓC to `next`, which names the step to stop at after that, if any.
    /// Returns the last C. Fails if the residual has grown, which means that s was too small.
    fn run(
        &self,
        system: &System<'_>,
        first: u32,
        mut next: impl FnMut(u32, &Matrix, &Matrix) -> Option<u32>,
    ) -> Option<Matrix> {
        // With no cell missing, the whole run stays along A's directions, of which there may be few.
        let decomposes = !system.prior.is_identity() && !system.design.problem.has_missing();
        let targets =
            if decomposes { system.to_directions(system.targets.clone()) } else { system.targets.clone() };
        let (known, bound) = (system.known.columns(0, targets.ncols()).into_owned(), system.bound());
        let in_outputs =
            |values: &Matrix| if decomposes { system.to_outputs(values.clone()) } else { values.clone() };

        let mut coefficients = linalg::zeros(targets.nrows(), targets.ncols());
        let (mut change, mut product, mut stop) = (coefficients.clone(), coefficients.clone(), first);
        for step in 1.. {
            let (momentum, gain) = self.0.coefficients(f64::from(step));
            let (gain, cells) =
                (gain / bound, targets.as_slice().iter().zip(product.as_slice()).zip(known.as_slice()));
            let moving = coefficients.as_mut_slice().iter_mut().zip(change.as_mut_slice());
            for (((target, predicted), known), (coefficient, change)) in cells.zip(moving) {
                *change = momentum * *change + gain * (target - predicted) * known;
                *coefficient += *change;
            }
            product = if decomposes {
                system.times_along_directions(&coefficients)
            } else {
                system.times(&coefficients)
            };
            system.free_constant(&mut product);
            if step < stop {
                continue;
            }
            let residual = (&targets - &product).component_mul(&known).norm_squared();
            if residual.is_nan() || residual > 2.0 * targets.norm_squared() {
                return None;
            }
            let Some(later) = next(step, &in_outputs(&coefficients), &in_outputs(&product)) else { break };
            stop = later;
        }
        Some(in_outputs(&coefficients))
    }
}

impl<R: Rule> Method for ByIteration<R> {
    fn path(&self, design: &Design<'_>, prior: &Prior, splits: &Splits, stretch: Stretch) -> Vec<Point> {
        let (system, fixed) = (System::new(design, prior, &splits.folds), stretch.fixed().steps);
        let (mut path, last) = (Vec::new(), fixed.unwrap_or(R::MOST_STEPS));
        // The search stops once ten times less regularisation has brought no real gain.
        let (patience, mut record) = (10f64.powf(R::ORDER.recip()), (f64::INFINITY, 0.0));
        let finished = self.run(&system, fixed.unwrap_or(1), |step, coefficients, product| {
            let error = system.score(coefficients, product);
            path.push(Point { strength: Strength { ridge: None, steps: Some(step) }, error });
            if error < 0.999 * record.0 {
                record = (error, f64::from(step));
            }
            (step < last && f64::from(step) < patience * (record.1 + 3.0))
                .then_some((step + 1 + step / 10).min(last))
        });
        if finished.is_some() { path } else { Vec::new() }
    }

    fn fit(&self, design: &Design<'_>, prior: &Prior, strength: Strength) -> Option<Weights> {
        let system = System::new(design, prior, &[]);
        let coefficients = self.run(&system, strength.steps?, |_, _, _| None)?;
        let mut fit = system.weights(&coefficients);
        linalg::shift_runs(
            &mut fit.intercepts,
            &system.free_constant(&mut system.times(&coefficients)),
            -1.0,
        );
        Some(fit)
    }

    fn parameters(&self) -> (bool, bool) {
        (false, true)
    }

    fn tuning_equations(&self, problem: &Problem) -> usize {
        (2000.0 / (problem.outputs() as f64 * f64::from(R::MOST_STEPS) / 2000.0).sqrt()).max(400.0) as usize
    }

    fn numbers_held(&self, problem: &Problem, size: usize) -> f64 {
        size as f64 * (size + problem.targets.nrows()) as f64
    }

    /// s grows with the rows.
    fn carry(&self, strength: Strength, growth: f64) -> Strength {
        Strength {
            steps: strength
                .steps
                .map(|steps| (f64::from(steps) * growth.powf(R::ORDER.recip())).round() as u32),
            ..strength
        }
    }
}
