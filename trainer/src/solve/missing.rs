//! Tikhonov's fit when cells are missing, by way of the fit to complete outputs.
//!
//! Filling the unknown cells with the values that the fit itself predicts for them gives exactly
//! the fit to the known cells. Those values solve R_UU y_U = −R_UK y_K, which is positive definite
//! and close to its diagonal, so conjugate gradients need few steps whatever λ is. A fold is
//! validated by treating its cells as unknown too, and all folds share each matrix product.

use super::{Problem, Residual};
use crate::linalg::{self, Matrix};

/// The targets with their unknown cells filled in. Within each output there is a column for each fold.
pub(crate) struct Filled<'a> {
    problem: &'a Problem,
    folds: &'a [Vec<usize>],
    values: Matrix,
    /// 1 for an unknown cell, and 0 for a known one.
    unknown: Matrix,
}

impl<'a> Filled<'a> {
    /// Starts each unknown cell at its output's mean. With no `folds`, only missing cells are unknown.
    pub fn new(problem: &'a Problem, folds: &'a [Vec<usize>]) -> Self {
        let mut values = without_folds(&problem.targets, folds);
        let unknown = values.map(|y| f64::from(y.is_nan()));
        for run in values.as_mut_slice().chunks_mut(problem.len()) {
            let mean = linalg::mean(run.iter().copied());
            run.iter_mut().filter(|y| y.is_nan()).for_each(|y| *y = mean);
        }
        Self { problem, folds, values, unknown }
    }

    /// Moves the unknown cells from where they are to the predictions of `residual`'s fit.
    pub fn solve(&mut self, residual: &Residual<'_>) {
        // Validation needs its predictions only to well within their own error.
        let (most_steps, share_of_error) = if self.folds.is_empty() { (2000, 0.0) } else { (100, 2e-3) };
        let copies = self.copies();
        let diagonals = residual.output_diagonals();
        let conditioner = self
            .unknown
            .map_with_location(|i, column, unknown| unknown / diagonals[(i, column / copies)].max(1e-14));
        let cells = self.unknown.sum().max(1.0);
        let mut left = -residual.apply(self.values.clone()).component_mul(&self.unknown);
        let (mut direction, mut previous) = (linalg::zeros(left.nrows(), left.ncols()), vec![0.0; copies]);
        for _ in 0..most_steps {
            let mut correction = left.component_mul(&conditioner);
            let tolerance = share_of_error * linalg::rms(self.held_out().iter().copied()) + 1e-9;
            let size = (correction.norm_squared() / cells).sqrt();
            if size <= tolerance || !size.is_finite() {
                return;
            }
            let current = fold_dots(&left, &correction, copies);
            add_ratios(&mut correction, &direction, &current, &previous, 1.0);
            (direction, previous) = (correction, current);
            let image = residual.apply(direction.clone()).component_mul(&self.unknown);
            let curvature = fold_dots(&direction, &image, copies);
            add_ratios(&mut self.values, &direction, &previous, &curvature, 1.0);
            add_ratios(&mut left, &image, &previous, &curvature, -1.0);
        }
    }

    /// Each cell's residual in the fold that left it out.
    pub fn held_out(&self) -> Matrix {
        held_out(&self.problem.targets, &self.values, self.folds)
    }

    /// The filled targets of the first fold, or of the whole problem if there are no folds.
    pub fn targets(&self) -> Matrix {
        first_fold(&self.values, self.copies())
    }

    fn copies(&self) -> usize {
        self.folds.len().max(1)
    }
}

/// A copy of each column of `targets` for each fold, with NaN in that fold's own equations.
pub(super) fn without_folds(targets: &Matrix, folds: &[Vec<usize>]) -> Matrix {
    let copies = folds.len().max(1);
    let mut values =
        Matrix::from_fn(targets.nrows(), targets.ncols() * copies, |i, column| targets[(i, column / copies)]);
    for (column, fold) in linalg::columns_mut(&mut values).zip(folds.iter().cycle()) {
        fold.iter().for_each(|&equation| column[equation] = f64::NAN);
    }
    values
}

/// `targets` less the `predictions` of the fold that left each out.
pub(super) fn held_out(targets: &Matrix, predictions: &Matrix, folds: &[Vec<usize>]) -> Matrix {
    let mut residuals = targets.clone();
    for (output, residuals) in linalg::columns_mut(&mut residuals).enumerate() {
        for (predictions, fold) in linalg::columns(predictions).skip(output * folds.len()).zip(folds) {
            fold.iter().for_each(|&equation| residuals[equation] -= predictions[equation]);
        }
    }
    residuals
}

pub(super) fn first_fold(values: &Matrix, copies: usize) -> Matrix {
    values.columns_with_step(0, values.ncols() / copies, copies - 1).into_owned()
}

fn fold_dots(a: &Matrix, b: &Matrix, copies: usize) -> Vec<f64> {
    let mut dots = vec![0.0; copies];
    a.column_iter()
        .zip(b.column_iter())
        .enumerate()
        .for_each(|(column, (a, b))| dots[column % copies] += a.dot(&b));
    dots
}

/// Adds `sign` × `above` / `below` times `term`, fold by fold. A fold that has converged gets nothing.
fn add_ratios(sum: &mut Matrix, term: &Matrix, above: &[f64], below: &[f64], sign: f64) {
    let factors =
        above.iter().zip(below).map(|(above, &below)| if below > 0.0 { sign * above / below } else { 0.0 });
    for ((mut sum, term), factor) in sum.column_iter_mut().zip(term.column_iter()).zip(factors.cycle()) {
        sum.axpy(factor, &term, 1.0);
    }
}
