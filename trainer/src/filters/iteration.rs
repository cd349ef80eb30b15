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
    /// Shows C and ΓC after each step, while `go_on` says so. Fails if the residual grows, which means that s was too small.
    fn run(
        &self,
        system: &System<'_>,
        mut go_on: impl FnMut(u32, &Matrix, &Matrix) -> bool,
    ) -> Option<Matrix> {
        let (bound, start) = (system.bound(), system.targets.norm_squared());
        let mut coefficients = linalg::zeros(system.targets.nrows(), system.targets.ncols());
        let (mut change, mut product) = (coefficients.clone(), coefficients.clone());
        for step in 1.. {
            let (momentum, gain) = self.0.coefficients(f64::from(step));
            let known = system.targets.as_slice().iter().zip(product.as_slice()).zip(system.known.as_slice());
            let moving = coefficients.as_mut_slice().iter_mut().zip(change.as_mut_slice());
            for (((target, predicted), known), (coefficient, change)) in known.zip(moving) {
                *change = momentum * *change + gain / bound * (target - predicted) * known;
                *coefficient += *change;
            }
            product = system.times(&coefficients);
            system.free_constant(&mut product);
            let is_last = !go_on(step, &coefficients, &product);
            // Growth is exponential, so a look now and then is enough. NaN counts as growth.
            let has_grown = || {
                !(..=2.0 * start)
                    .contains(&(&system.targets - &product).component_mul(&system.known).norm_squared())
            };
            if (is_last || step.is_multiple_of(16)) && has_grown() {
                return None;
            } else if is_last {
                break;
            }
        }
        Some(coefficients)
    }
}

impl<R: Rule> Method for ByIteration<R> {
    fn path(&self, design: &Design<'_>, prior: &Prior, splits: &Splits, stretch: Stretch) -> Vec<Point> {
        let (system, fixed) = (System::new(design, prior, &splits.folds), stretch.fixed().steps);
        let (mut path, mut next, last) = (Vec::new(), fixed.unwrap_or(1), fixed.unwrap_or(R::MOST_STEPS));
        // The search stops once ten times less regularisation has brought no real gain.
        let (patience, mut record) = (10f64.powf(R::ORDER.recip()), (f64::INFINITY, 0.0));
        let finished = self.run(&system, |step, coefficients, product| {
            if step < next {
                return true;
            }
            let error = system.score(coefficients, product);
            path.push(Point { strength: Strength { ridge: None, steps: Some(step) }, error });
            if error < 0.999 * record.0 {
                record = (error, f64::from(step));
            }
            next = (step + 1 + step / 10).min(last);
            step < last && f64::from(step) < patience * (record.1 + 3.0)
        });
        if finished.is_some() { path } else { Vec::new() }
    }

    fn fit(&self, design: &Design<'_>, prior: &Prior, strength: Strength) -> Option<Weights> {
        let (system, steps) = (System::new(design, prior, &[]), strength.steps?);
        let coefficients = self.run(&system, |step, _, _| step < steps)?;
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
