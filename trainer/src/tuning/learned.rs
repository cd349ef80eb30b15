//! Validating a coupling that is learned from the data.
//!
//! Its directions follow the noise of the rows that shaped them, which leave-one-out on those rows
//! would take for signal. So it is learned afresh in each of five folds.

use super::{Level, Recipe};
use crate::Filter;
use crate::couplings::{Coupling, Prior, Related, Signal};
use crate::filters::Strength;
use crate::kernels::{Kernel, Points, Shape};
use crate::linalg::{self, Matrix};
use crate::solve::{Design, Fit, Problem};
use crate::validation::{Validation, complement};

/// The factors on the first fit's μ that each candidate is tried with.
const RIDGE_FACTORS: [f64; 3] = [1.0, 0.25, 4.0];
/// With more, each try costs as much as all the rest of tuning.
const MANY_OUTPUTS: usize = 128;
/// A candidate of lower rank is preferred until its error is higher by this share.
const NEGLIGIBLE: f64 = 0.001;

/// The best of `coupling`'s candidates, learned on the `top` level, with its error on the scale of `base`'s.
pub(super) fn validate(
    level: &Level<'_>,
    top: &Level<'_>,
    coupling: &dyn Coupling,
    base: &Recipe,
) -> Option<Recipe> {
    let (problem, ridge) = (&level.problem, base.strength.ridge?);
    let is_dear = problem.has_missing() || level.plan.tasks > 0 || problem.outputs() > MANY_OUTPUTS;
    let factors = &RIDGE_FACTORS
        [..if is_dear || level.plan.settings.lambda.is_some() { 1 } else { RIDGE_FACTORS.len() }];
    let centres = level.centres(&base.kernel);

    // For each fold, the held-out error of the plain fit, and then of each candidate at each factor.
    let mut by_fold = Vec::new();
    for fold in Validation::Auto.folds(&problem.units.tuning, level.plan.settings.seed) {
        let (training, held_out) = (problem.rows(&complement(&fold, problem.len())), problem.rows(&fold));
        let design = Design::new(&training, &base.kernel, centres.as_deref())?;
        if level.plan.tasks == 0 {
            design.smoother()?;
        }
        let gram = base.kernel.gram(design.centres(), &held_out.points);
        let error =
            |design: &Design<'_>, prior: &Prior, gram: &Matrix, factor: f64| {
                let fit = Filter::TIKHONOV.method.fit(design, prior, Strength::ridge(ridge * factor))?;
                Some(held_out.score(
                    &(&held_out.targets - fit.outputs(prior, gram)),
                    &design.rounding(fit.weights, prior),
                ))
            };
        let mut errors = vec![error(&design, &base.prior, &gram, 1.0)?];
        for (kernel, prior) in candidates(level, coupling, base, &design)? {
            for &factor in factors {
                errors.push(if level.plan.tasks == 0 {
                    error(&design, &prior, &gram, factor)?
                } else {
                    let gram = kernel.gram(design.centres(), &held_out.points);
                    error(&Design::new(&training, &kernel, centres.as_deref())?, &prior, &gram, factor)?
                });
            }
        }
        by_fold.push(errors);
    }
    // Among so many candidates one is always lucky, so each is charged the standard error of its gain.
    let plain = linalg::mean(by_fold.iter().map(|errors| errors[0]));
    let cautious = |candidate: usize| {
        let changes = || by_fold.iter().map(|errors| errors[candidate] - errors[0]);
        let change = linalg::mean(changes());
        plain
            + change
            + linalg::rms(changes().map(|each| each - change)) / ((by_fold.len().max(2) - 1) as f64).sqrt()
    };
    let errors: Vec<_> = (1..by_fold.iter().map(Vec::len).min()?).map(cautious).collect();
    let lowest = errors.iter().copied().fold(f64::INFINITY, f64::min);
    let best = errors.iter().position(|&error| error <= (1.0 + NEGLIGIBLE) * lowest)?;

    let (kernel, prior) = top
        .with_design(&base.kernel, |design| candidates(top, coupling, base, design))??
        .into_iter()
        .nth(best / factors.len())?;
    let strength = Strength::ridge(ridge * factors[best % factors.len()]);
    Some(Recipe {
        kernel,
        prior,
        strength,
        error: base.error * errors[best] / plain.max(f64::MIN_POSITIVE),
        rows: base.rows,
    })
}

/// Fits `base` on `design`, and asks the coupling what to make of that. For tasks the answer goes into
/// the kernel.
fn candidates(
    level: &Level<'_>,
    coupling: &dyn Coupling,
    base: &Recipe,
    design: &Design<'_>,
) -> Option<Vec<(Kernel, Prior)>> {
    let weights = Filter::TIKHONOV.method.fit(design, &base.prior, base.strength)?;
    let fit = Fit {
        kernel: base.kernel.clone(),
        prior: base.prior.clone(),
        centres: design.centres().clone(),
        weights,
    };
    let tasks = level.plan.tasks;
    let signal = if tasks == 0 {
        output_signal(&fit, design.problem)
    } else {
        task_signal(&fit, design.problem, tasks)
    };
    let priors = coupling.candidates(Related { positions: &level.plan.positions, signal: Some(&signal) });
    let place = |prior| {
        if tasks == 0 {
            (fit.kernel.clone(), prior)
        } else {
            (Kernel { shape: Shape::tasks(prior), ..fit.kernel.clone() }, fit.prior.clone())
        }
    };
    (!priors.is_empty()).then(|| priors.into_iter().map(place).collect())
}

fn output_signal(fit: &Fit, problem: &Problem) -> Signal {
    let outputs = fit.outputs(&problem.points);
    let residuals =
        (&problem.targets - &outputs).map(|residual| if residual.is_nan() { 0.0 } else { residual });
    Signal { noise: covariance(residuals, problem.len()), covariance: covariance(outputs, problem.len()) }
}

/// Compares the tasks' functions at the same inputs, which their own rows do not share.
fn task_signal(fit: &Fit, problem: &Problem, tasks: usize) -> Signal {
    const PROBES: usize = 128;
    let probes =
        problem.points.rows(&(0..problem.len()).step_by(problem.len().div_ceil(PROBES)).collect::<Vec<_>>());
    let at_task = |task| {
        fit.outputs(&Points { x: probes.x.clone(), tasks: vec![task as u32; probes.len()] })
            .as_slice()
            .to_vec()
    };
    let functions =
        Matrix::from_vec(probes.len() * problem.outputs(), tasks, (0..tasks).flat_map(at_task).collect());
    Signal { covariance: covariance(functions, probes.len()), noise: Matrix::identity(tasks, tasks) }
}

/// Between the columns, after centring each run of `length` numbers.
fn covariance(mut values: Matrix, length: usize) -> Matrix {
    let means = linalg::run_means(&values, length);
    linalg::shift_runs(&mut values, &means, -1.0);
    linalg::inner(&values, &values) / values.nrows() as f64
}
