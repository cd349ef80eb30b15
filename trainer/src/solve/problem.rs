//! A dataset in standard units: what the solvers see.

use crate::kernels::Points;
use crate::linalg::{self, Matrix};
use crate::validation::Units;

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub points: Points,
    /// A row for each equation and a column for each output, NaN where missing.
    ///
    /// A field has one column, in which all the rows' first components come first. Each component
    /// has an intercept of its own.
    pub targets: Matrix,
    pub units: Units,
}

impl Problem {
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// The equations that a row gives.
    pub fn components(&self) -> usize {
        self.targets.nrows() / self.len()
    }

    pub fn outputs(&self) -> usize {
        self.targets.ncols()
    }

    pub fn has_missing(&self) -> bool {
        self.targets.iter().any(|y| y.is_nan())
    }

    /// The equations of these rows, a component at a time.
    pub fn equations(&self, rows: &[usize]) -> Vec<usize> {
        (0..self.components())
            .flat_map(|component| rows.iter().map(move |row| component * self.len() + row))
            .collect()
    }

    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            points: self.points.rows(rows),
            targets: self.targets.select_rows(&self.equations(rows)),
            units: self.units.rows(rows),
        }
    }

    /// What tuning minimises: the mean of the outputs' RMS errors, where `rounding` is the
    /// variance that `f32` adds to each. A fit that has failed scores infinity, and so loses.
    pub fn score(&self, residuals: &Matrix, rounding: &[f64]) -> f64 {
        let outputs = linalg::columns(residuals).zip(linalg::columns(&self.targets)).zip(rounding);
        let errors = outputs.map(|((residuals, targets), rounding)| {
            let observed = residuals.iter().zip(targets).filter(|(_, target)| !target.is_nan());
            let (sum, count) = observed
                .fold((0.0, 0.0f64), |(sum, count), (residual, _)| (sum + residual * residual, count + 1.0));
            (sum / count.max(1.0) + rounding).sqrt()
        });
        Some(errors.sum::<f64>() / self.outputs() as f64)
            .filter(|score| score.is_finite())
            .unwrap_or(f64::INFINITY)
    }
}
