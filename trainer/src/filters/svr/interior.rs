//! Mehrotra's predictor-corrector method on the dual, with β = α⁺ − α⁻ and each α between 0 and C.
//!
//! Eliminating each row's own unknowns leaves (K + D) Δβ + Δb = t with D diagonal, so an iteration costs
//! one factorisation.

use super::gram::Shifted;
use super::{Dual, TOLERANCE, TUBE};

const MOST_ITERATIONS: usize = 80;
/// The duality gap, relative to the objective, at which it stops, and the largest that counts as converged.
const AIMED_GAP: f64 = 1e-10;
const ACCEPTED_GAP: f64 = 1e-6;
/// A step goes this share of the way to the nearest bound.
const REACH: f64 = 0.995;
/// The least that D may be, relative to K's diagonal. It damps the steps, and does not move the solution.
const DAMPING: f64 = 1e-12;
/// C is held to this over K's diagonal. The terms of K β cancel, and larger ones would leave only rounding.
const LARGEST_TERM: f64 = 1e10;
/// Of α⁺ and α⁻ in β.
const SIGNS: [f64; 2] = [1.0, -1.0];

/// The distance to a bound and that bound's multiplier, or a change in both.
#[derive(Clone, Copy, Default)]
struct Bound {
    slack: f64,
    price: f64,
}

/// For α⁺ and for α⁻, the bounds at 0 and at C.
type Row = [[Bound; 2]; 2];

/// Weights strictly inside their bounds, and whether they are optimal.
pub(super) fn minimise(dual: &Dual<'_>) -> (Vec<f64>, bool) {
    const FIRST_PRICE: f64 = 0.3;
    let cost = dual.cost.min(LARGEST_TERM / dual.gram.scale());
    let first = |slope: f64| Bound { slack: 0.5 * cost, price: slope.max(0.0) + FIRST_PRICE };
    let mut point: Vec<Row> = dual
        .rows
        .iter()
        .map(|&row| slopes(dual.labels[row]).map(|slope| [first(slope), first(-slope)]))
        .collect();
    let (mut intercept, mut damping) = (0.0, DAMPING * dual.gram.scale());
    let mut best = (f64::INFINITY, vec![0.0; dual.labels.len()]);
    for _ in 0..MOST_ITERATIONS {
        let weights = dual.scattered(point.iter().map(|[plus, minus]| plus[0].slack - minus[0].slack));
        let residuals = dual.residuals(&weights);
        let slopes: Vec<_> = dual.rows.iter().map(|&row| slopes(residuals[row] - intercept)).collect();
        let term = |&row: &usize| {
            TUBE * weights[row].abs() - 0.5 * weights[row] * (dual.labels[row] + residuals[row])
        };
        let objective: f64 = dual.rows.iter().map(term).sum();
        let gap: f64 = bounds(&point).map(|bound| bound.slack * bound.price).sum();
        let imbalance = (slopes.as_flattened().iter().zip(point.as_flattened()))
            .map(|(slope, [low, high])| (slope - low.price + high.price).abs())
            .fold(0.0, f64::max);
        let (excess, error) =
            (weights.iter().sum(), (gap / objective.abs()).max(imbalance * ACCEPTED_GAP / TOLERANCE));
        if error < best.0 {
            best = (error, weights);
        }
        if !gap.is_finite() || gap < AIMED_GAP * objective.abs() {
            break;
        }

        let give =
            |[low, high]: [Bound; 2]| (low.price / low.slack + high.price / high.slack + damping).recip();
        let gives: Vec<_> = point.iter().map(|row| row.map(give)).collect();
        let shifts: Vec<_> = gives.iter().map(|[plus, minus]| (plus + minus).recip()).collect();
        let Some(matrix) = dual.gram.shifted(&dual.rows, &shifts) else {
            damping *= 100.0;
            continue;
        };
        let ones = matrix.solve(vec![1.0; point.len()]);
        let newton = Newton { point: &point, slopes, gives, shifts: &shifts, matrix, ones, excess };
        let (predicted, _) = newton.direction(0.0, &vec![Row::default(); point.len()]);
        let length = longest_step(&point, &predicted).min(1.0);
        let left: f64 = bounds(&point)
            .zip(bounds(&predicted))
            .map(|(bound, change)| {
                (bound.slack + length * change.slack) * (bound.price + length * change.price)
            })
            .sum();
        let (changes, lift) =
            newton.direction((left / gap).powi(3) * gap / (4 * point.len()) as f64, &predicted);
        let length = (REACH * longest_step(&point, &changes)).min(1.0);
        for (bound, change) in point.as_flattened_mut().as_flattened_mut().iter_mut().zip(bounds(&changes)) {
            bound.slack += length * change.slack;
            bound.price += length * change.price;
        }
        intercept += length * lift;
    }
    (best.1, best.0 <= ACCEPTED_GAP && cost == dual.cost)
}

/// The objective's slopes along α⁺ and α⁻, for a row with this y − f.
fn slopes(residual: f64) -> [f64; 2] {
    SIGNS.map(|sign| TUBE - sign * residual)
}

fn bounds(rows: &[Row]) -> std::slice::Iter<'_, Bound> {
    rows.as_flattened().as_flattened().iter()
}

/// How far along `changes` everything stays positive.
fn longest_step(point: &[Row], changes: &[Row]) -> f64 {
    let shrinkage =
        |(bound, change): (&Bound, &Bound)| (-change.slack / bound.slack).max(-change.price / bound.price);
    bounds(point).zip(bounds(changes)).map(shrinkage).fold(f64::MIN_POSITIVE, f64::max).recip()
}

/// Newton's equations at one point.
struct Newton<'a> {
    point: &'a [Row],
    slopes: Vec<[f64; 2]>,
    /// How far each α moves for a unit of force: the inverse of its barrier's curvature.
    gives: Vec<[f64; 2]>,
    /// D.
    shifts: &'a [f64],
    matrix: Shifted<'a>,
    /// (K + D)⁻¹ 1.
    ones: Vec<f64>,
    /// Σ β, which rounding has left.
    excess: f64,
}

impl Newton<'_> {
    /// The changes, and the intercept's, that take each slack × price to `aim`, allowing for the product
    /// of the `predicted` changes.
    fn direction(&self, aim: f64, predicted: &[Row]) -> (Vec<Row>, f64) {
        let push = |row: usize, side: usize, end: usize| {
            let change = predicted[row][side][end];
            (aim - change.slack * change.price) / self.point[row][side][end].slack
        };
        let rows = 0..self.point.len();
        let forces: Vec<_> = (rows.clone())
            .map(|row| [0, 1].map(|side| push(row, side, 0) - push(row, side, 1) - self.slopes[row][side]))
            .collect();
        let right = |row: usize| {
            (forces[row][0] * self.gives[row][0] - forces[row][1] * self.gives[row][1]) * self.shifts[row]
        };
        let solved = self.matrix.solve(rows.clone().map(right).collect());
        let lift = (solved.iter().sum::<f64>() + self.excess) / self.ones.iter().sum::<f64>();
        let change = |row: usize| {
            let fitted = right(row) - (solved[row] - lift * self.ones[row]) * self.shifts[row];
            [0, 1].map(|side| {
                let rise = (forces[row][side] - SIGNS[side] * fitted) * self.gives[row][side];
                [(0, rise), (1, -rise)].map(|(end, slack)| {
                    let bound = self.point[row][side][end];
                    Bound { slack, price: push(row, side, end) - bound.price * (1.0 + slack / bound.slack) }
                })
            })
        };
        (rows.map(change).collect(), lift)
    }
}
