//! Sequential minimal optimisation: each step raises one weight and lowers another by as much.
//!
//! The first is the steepest, and the second gains the most beside it (Fan, Chen and Lin, 2005).

use pulp::{Arch, Simd, WithSimd};

use super::{Dual, TOLERANCE, TUBE};
use crate::linalg::Matrix;

/// Stands in for the curvature between two rows that are copies.
const FLATTEST: f64 = 1e-12;

struct Pairs<'a> {
    gram: &'a Matrix,
    diagonal: Vec<f64>,
    cost: f64,
    most_steps: usize,
    weights: Vec<f64>,
    /// y − K β.
    residuals: Vec<f64>,
    /// Added to a residual, the rate at which raising its weight gains. −∞ if it cannot rise.
    rising: Vec<f64>,
    /// Added to a residual, the rate at which lowering its weight loses. ∞ if it cannot fall.
    falling: Vec<f64>,
}

/// Improves feasible `weights` for about half as long as the interior-point method would take, and says
/// whether they are then optimal.
pub(super) fn descend(dual: &Dual<'_>, gram: &Matrix, weights: Vec<f64>) -> (Vec<f64>, bool) {
    let (size, count) = (weights.len(), dual.rows.len());
    let residuals = dual.residuals(&weights);
    if !dual.rows.iter().all(|&row| residuals[row].is_finite()) {
        return (weights, false);
    }
    let mut pairs = Pairs {
        gram,
        diagonal: (0..size).map(|row| gram[(row, row)]).collect(),
        cost: dual.cost,
        most_steps: count * count / 20 + 20 * count + 500,
        weights,
        residuals: dual.scattered(dual.rows.iter().map(|&row| residuals[row])),
        rising: vec![f64::NEG_INFINITY; size],
        falling: vec![f64::INFINITY; size],
    };
    dual.rows.iter().for_each(|&row| pairs.set(row, pairs.weights[row]));
    let converged = Arch::new().dispatch(&mut pairs);
    // Rounding can leave a weight a hair from 0 or ±C, where it would pass for one on the tube's edge.
    let hair = 1e-12 * pairs.weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
    let tidy = |&weight: &f64| match weight.abs() {
        size if size < hair => 0.0,
        size if size > dual.cost - hair => dual.cost.copysign(weight),
        _ => weight,
    };
    (pairs.weights.iter().map(tidy).collect(), converged)
}

impl WithSimd for &mut Pairs<'_> {
    /// Whether the weights are optimal.
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> bool {
        let mut up = self.shift(0, 0, 0.0);
        for _ in 0..self.most_steps {
            let gain = self.residuals[up] + self.rising[up];
            let Some(down) = self.partner(up, gain) else { return true };
            let (raised, lowered) = (self.weights[up], self.weights[down]);
            // The slope changes where a weight passes 0, so a step ends there.
            let ceiling = if raised < 0.0 { 0.0 } else { self.cost };
            let floor = if lowered > 0.0 { 0.0 } else { -self.cost };
            let curvature = curvature(self.diagonal[up], self.diagonal[down], self.gram[(down, up)]);
            let slope = gain - self.residuals[down] - self.falling[down];
            let step = (slope / curvature).min(ceiling - raised).min(lowered - floor);
            self.set(up, if step < ceiling - raised { raised + step } else { ceiling });
            self.set(down, if step < lowered - floor { lowered - step } else { floor });
            up = self.shift(up, down, step);
        }
        false
    }
}

impl<'a> Pairs<'a> {
    #[inline(always)]
    fn set(&mut self, row: usize, weight: f64) {
        let slope = |is_outward: bool| match is_outward {
            true if weight.abs() >= self.cost => f64::INFINITY,
            true => TUBE,
            false => -TUBE,
        };
        (self.rising[row], self.falling[row]) = (-slope(weight >= 0.0), slope(weight <= 0.0));
        self.weights[row] = weight;
    }

    #[inline(always)]
    fn column(&self, row: usize) -> &'a [f64] {
        &self.gram.as_slice()[row * self.weights.len()..][..self.weights.len()]
    }

    /// Updates the residuals for a step, and returns the row that gains the most by rising.
    #[inline(always)]
    fn shift(&mut self, up: usize, down: usize, step: f64) -> usize {
        let (columns, mut best) = (self.column(up).iter().zip(self.column(down)), i64::MIN);
        for (row, ((residual, rising), (up, down))) in
            self.residuals.iter_mut().zip(&self.rising).zip(columns).enumerate()
        {
            *residual -= step * (up - down);
            best = best.max(ranked(*residual + rising, row));
        }
        (best & ROW_BITS) as usize
    }

    /// The best row to lower as `up` rises at the rate `gain`, unless no pair violates the tolerance.
    #[inline(always)]
    fn partner(&self, up: usize, gain: f64) -> Option<usize> {
        let (own, kernels) = (self.diagonal[up], self.diagonal.iter().zip(self.column(up)));
        let (mut best, mut steepest) = (i64::MIN, 0);
        for (row, ((residual, falling), (&other, &between))) in
            self.residuals.iter().zip(&self.falling).zip(kernels).enumerate()
        {
            let slope = gain - (residual + falling);
            let slope = if slope > 0.0 { slope } else { 0.0 };
            steepest = slope.to_bits().max(steepest);
            best = best.max(ranked(slope * slope / curvature(own, other, between), row));
        }
        (f64::from_bits(steepest) > TOLERANCE).then_some((best & ROW_BITS) as usize)
    }
}

#[inline(always)]
fn curvature(first: f64, second: f64, between: f64) -> f64 {
    let curvature = first + second - 2.0 * between;
    if curvature > FLATTEST { curvature } else { FLATTEST }
}

/// A million rows, whose kernel matrix no memory holds. It leaves a score nine digits.
const ROW_BITS: i64 = (1 << 20) - 1;

/// An integer that sorts as `score` does, with `row` in its low bits. The compiler vectorises a maximum
/// of these, which it would not do for a maximum of floats and its place.
#[inline(always)]
fn ranked(score: f64, row: usize) -> i64 {
    let bits = score.to_bits() as i64;
    ((bits ^ ((bits >> 63) & i64::MAX)) & !ROW_BITS) | row as i64
}
