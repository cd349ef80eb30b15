//! Support vector regression as a filter: each output by itself, at the cost C = 1 / μ.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::gram::Gram;
use super::{Dual, Solution};
use crate::couplings::Prior;
use crate::filters::{Method, Point, Strength, Stretch};
use crate::linalg::{self, Matrix};
use crate::solve::{Design, Problem, System, Weights};
use crate::validation::Splits;

pub(in crate::filters) struct SupportVectors;

/// The powers of ten that C may be. A whole path starts at C = 1, and goes below only if that is the best.
const POWERS: RangeInclusive<i32> = -4..=5;
/// A whole path ends at an error this many times the lowest.
const CLEARLY_WORSE: f64 = 1.05;
/// A search near a known C ends unless the error falls to this share of the lowest.
const CLEARLY_BETTER: f64 = 0.995;
/// With up to this many equations for each feature, ΦᵀΦ is formed.
const EQUATIONS_A_FEATURE: usize = 3;
/// Each fit may hold a factorisation, so beyond this size only a few run side by side.
const LARGE: usize = 2000;
const LARGE_AT_ONCE: usize = 4;

/// A fit for each fold within each output, each of which starts from its last solution.
struct Fits<'a> {
    system: System<'a>,
    /// NaN where a fit has no label.
    labels: Matrix,
    formed: Option<Matrix>,
    solutions: Vec<Option<Solution>>,
}

fn forms_gram(equations: usize, size: usize) -> bool {
    equations <= EQUATIONS_A_FEATURE * size
}

impl<'a> Fits<'a> {
    fn new(design: &'a Design<'a>, prior: &'a Prior, folds: &'a [Vec<usize>]) -> Option<Self> {
        let system = prior.is_identity().then(|| System::new(design, prior, folds))?;
        let labels = system.targets.zip_map(&system.known, |y, known| if known > 0.0 { y } else { f64::NAN });
        let formed = (!design.is_exact() && forms_gram(labels.nrows(), design.size()))
            .then(|| linalg::inner(design.basis(), design.basis()));
        Some(Self { solutions: vec![None; labels.ncols()], system, labels, formed })
    }

    /// The weights, with a column for each fit, and the intercepts.
    fn solve(&mut self, ridge: f64) -> (Matrix, Vec<f64>) {
        let design = self.system.design;
        let gram = match &self.formed {
            Some(gram) => Gram::Whole(gram),
            None if design.is_exact() => Gram::Whole(design.basis()),
            None => Gram::Features(design.basis()),
        };
        let mut fits: Vec<_> = linalg::columns(&self.labels).zip(&mut self.solutions).collect();
        let each_thread = if design.size() > LARGE { fits.len().div_ceil(LARGE_AT_ONCE) } else { 1 };
        fits.par_chunks_mut(each_thread).with_max_len(1).for_each(|fits| {
            for (labels, solution) in fits {
                **solution = Some(Dual::new(gram, labels, ridge.recip()).solve(solution.as_ref()));
            }
        });
        let solutions = || self.solutions.iter().flatten();
        let weights = solutions().flat_map(|solution| &solution.weights).copied().collect();
        let intercepts = solutions().map(|solution| solution.intercept).collect();
        (Matrix::from_vec(self.labels.nrows(), self.labels.ncols(), weights), intercepts)
    }

    fn validate(&mut self, ridge: f64) -> Point {
        let (weights, intercepts) = self.solve(ridge);
        let mut fitted = self.system.times(&weights);
        linalg::shift_runs(&mut fitted, &intercepts, 1.0);
        Point { strength: Strength::ridge(ridge), error: self.system.score(&weights, &fitted) }
    }
}

impl Method for SupportVectors {
    fn path(&self, design: &Design<'_>, prior: &Prior, splits: &Splits, stretch: Stretch) -> Vec<Point> {
        let Some(mut fits) = Fits::new(design, prior, &splits.folds) else { return Vec::new() };
        let (first, margin) = match stretch {
            Stretch::Whole(Strength { ridge: Some(ridge), .. }) => return vec![fits.validate(ridge)],
            Stretch::Whole(_) => (0, CLEARLY_WORSE),
            Stretch::Near(ridge) => {
                ((-ridge.log10().round() as i32 - 1).clamp(*POWERS.start(), *POWERS.end()), CLEARLY_BETTER)
            }
        };
        let ridge = |power: i32| 10f64.powi(-power);
        let (mut path, mut lowest) = (Vec::new(), f64::INFINITY);
        for power in first..=*POWERS.end() {
            let point = fits.validate(ridge(power));
            path.push(point);
            if point.error > margin * lowest {
                break;
            }
            lowest = lowest.min(point.error);
        }
        for power in (*POWERS.start()..first).rev() {
            if Point::best(path.clone()).is_none_or(|best| best.strength != path[0].strength) {
                break;
            }
            path.insert(0, fits.validate(ridge(power)));
        }
        path
    }

    fn fit(&self, design: &Design<'_>, prior: &Prior, strength: Strength) -> Option<Weights> {
        let mut fits = Fits::new(design, prior, &[])?;
        let (weights, intercepts) = fits.solve(strength.ridge?);
        let mut fit = fits.system.weights(&weights);
        linalg::shift_runs(&mut fit.intercepts, &intercepts, 1.0);
        Some(Weights { converged: fits.solutions.iter().flatten().all(|solution| solution.converged), ..fit })
    }

    fn parameters(&self) -> (bool, bool) {
        (true, false)
    }

    fn tuning_equations(&self, problem: &Problem) -> usize {
        // A fit costs up to the cube of its rows.
        (1500.0 / (problem.outputs() as f64).cbrt()) as usize
    }

    fn numbers_held(&self, problem: &Problem, size: usize) -> f64 {
        let (equations, at_once) = (problem.targets.nrows(), problem.outputs().min(LARGE_AT_ONCE) as f64);
        let (is_formed, is_exact) = (forms_gram(equations, size), size >= equations);
        let side = if is_formed { equations } else { size } as f64;
        // A factorisation touches only its lower triangle.
        let squares = 0.5 * at_once + f64::from(is_formed);
        squares * side * side + if is_exact { 0.0 } else { size as f64 * (size + equations) as f64 }
    }
}
