//! Support vector regression with a free intercept: f = K β + b minimises ½ βᵀKβ + C Σ max(0, |y − f| − ε).
//!
//! The dual is to minimise ½ βᵀKβ − yᵀβ + ε Σ |β|, with Σ β = 0 and each |β| ≤ C. Moving two weights at
//! a time solves most such problems soonest, but takes steps in proportion to C when K is near singular.
//! An interior-point method then takes over, whose few dozen factorisations do not depend on C.

mod gram;
mod interior;
mod method;
mod pairs;

pub(super) use method::SupportVectors;

use crate::linalg::Matrix;
use gram::Gram;

/// ε: errors up to this size cost nothing.
pub const TUBE: f64 = 0.1;
/// How far a solution may violate the optimality conditions, in the labels' units. It is libsvm's default.
pub const TOLERANCE: f64 = 1e-3;

/// The function K `weights` + `intercept`.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// β, which is exactly 0 for a row that is not a support vector.
    pub weights: Vec<f64>,
    /// b.
    pub intercept: f64,
    /// If not, the work ran out, and this is the best that was found. It may have no zero weight.
    pub converged: bool,
}

/// Fits `labels` at the cost C, given the whole of their symmetric kernel matrix.
///
/// A row whose label is NaN takes no part, so one matrix serves every fold. `start` may be a solution for
/// the same rows at another cost.
///
/// # Panics
///
/// If `gram` does not have a row and a column for each label.
pub fn solve(gram: &Matrix, labels: &[f64], cost: f64, start: Option<&Solution>) -> Solution {
    assert_eq!(gram.shape(), (labels.len(), labels.len()), "a row and a column for each label");
    Dual::new(Gram::Whole(gram), labels, cost).solve(start)
}

struct Dual<'a> {
    gram: Gram<'a>,
    labels: &'a [f64],
    /// Those that have a label.
    rows: Vec<usize>,
    cost: f64,
}

impl<'a> Dual<'a> {
    fn new(gram: Gram<'a>, labels: &'a [f64], cost: f64) -> Self {
        Self { gram, labels, rows: (0..labels.len()).filter(|&row| !labels[row].is_nan()).collect(), cost }
    }

    fn solve(&self, start: Option<&Solution>) -> Solution {
        let constant = self.solution(vec![0.0; self.labels.len()], false);
        if self.rows.iter().all(|&row| (self.labels[row] - constant.intercept).abs() <= TUBE) {
            return Solution { converged: true, ..constant };
        }
        let mut found = vec![constant];
        let by_pairs = |gram, weights| {
            let (weights, converged) = pairs::descend(self, gram, weights);
            self.solution(weights, converged)
        };
        if let Gram::Whole(gram) = self.gram {
            let warm = start.and_then(|start| self.feasible(&start.weights));
            let solution = by_pairs(gram, warm.unwrap_or_else(|| found[0].weights.clone()));
            if solution.converged {
                return solution;
            }
            found.push(solution);
        }
        let (inside, converged) = interior::minimise(self);
        let solution = match self.gram {
            Gram::Whole(gram) => by_pairs(gram, self.snapped(&inside)),
            Gram::Features(_) => self.solution(inside.clone(), converged),
        };
        if solution.converged {
            return solution;
        }
        found.extend([solution, self.solution(inside, false)]);
        let objectives: Vec<_> = found.iter().map(|solution| self.primal(solution)).collect();
        let best = (0..found.len())
            .fold(0, |best, next| if objectives[next] < objectives[best] { next } else { best });
        found.swap_remove(best)
    }

    /// y − K β, which is NaN where the label is.
    fn residuals(&self, weights: &[f64]) -> Vec<f64> {
        self.labels.iter().zip(self.gram.times(weights)).map(|(label, fitted)| label - fitted).collect()
    }

    /// Adds the intercept that suits `weights` best: the median of the residuals ± ε.
    fn solution(&self, weights: Vec<f64>, converged: bool) -> Solution {
        let residuals = self.residuals(&weights);
        let mut edges: Vec<_> =
            self.rows.iter().flat_map(|&row| [residuals[row] - TUBE, residuals[row] + TUBE]).collect();
        let mut ranked = |rank| *edges.select_nth_unstable_by(rank, f64::total_cmp).1;
        let count = self.rows.len();
        let intercept = if count == 0 { 0.0 } else { 0.5 * (ranked(count - 1) + ranked(count)) };
        Solution { weights, intercept, converged }
    }

    fn primal(&self, Solution { weights, intercept, .. }: &Solution) -> f64 {
        let residuals = self.residuals(weights);
        let term = |&row: &usize| {
            0.5 * weights[row] * (self.labels[row] - residuals[row])
                + self.cost * ((residuals[row] - intercept).abs() - TUBE).max(0.0)
        };
        self.rows.iter().map(term).sum()
    }

    /// `weights`, shrunk to within the cost, unless they belong to other rows.
    fn feasible(&self, weights: &[f64]) -> Option<Vec<f64>> {
        let suits = weights.len() == self.labels.len()
            && weights.iter().zip(self.labels).all(|(&weight, label)| weight == 0.0 || !label.is_nan());
        let largest = weights.iter().fold(self.cost, |largest, weight| weight.abs().max(largest));
        let shrink = |weight: &f64| if largest > self.cost { weight / largest * self.cost } else { *weight };
        suits.then(|| weights.iter().map(shrink).collect())
    }

    /// One proximal gradient step, which puts the weights that are near 0 or ±C exactly there. Bisection
    /// finds the intercept at which they sum to 0.
    fn snapped(&self, weights: &[f64]) -> Vec<f64> {
        const HALVINGS: usize = 80;
        let (residuals, curvature) = (self.residuals(weights), self.gram.scale());
        let at = |row: usize, intercept: f64| {
            let free = weights[row] + (residuals[row] - intercept) / curvature;
            (free - free.clamp(-TUBE / curvature, TUBE / curvature)).clamp(-self.cost, self.cost)
        };
        let reach = self
            .rows
            .iter()
            .map(|&row| (curvature * weights[row] + residuals[row]).abs())
            .fold(0.0, f64::max);
        let (mut low, mut high) = (-reach, reach);
        for _ in 0..HALVINGS {
            let middle = 0.5 * (low + high);
            let sum: f64 = self.rows.iter().map(|&row| at(row, middle)).sum();
            *(if sum > 0.0 { &mut low } else { &mut high }) = middle;
        }
        self.scattered(self.rows.iter().map(|&row| at(row, high)))
    }

    /// From a number for each row that has a label, to one for every row.
    fn scattered(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut all = vec![0.0; self.labels.len()];
        self.rows.iter().zip(values).for_each(|(&row, value)| all[row] = value);
        all
    }
}
