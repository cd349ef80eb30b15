//! The training loss as a function of the placement alone: at each, the weights are solved for exactly.
//!
//! Since those weights are optimal, the gradient need not follow how they change (variable projection).

use rayon::prelude::*;

use super::descent::{Function, Vector};
use super::features::Features;
use super::{Placement, Terms};
use crate::export::Arranged;
use crate::linalg::{self, Matrix};
use crate::solve::Problem;
use crate::validation::members;

/// The rows of a block: few enough for its features to stay in the cache.
const BLOCK_ROWS: usize = 256;
/// The blocks whose sums are held at once.
const BLOCKS_AT_ONCE: usize = 64;
/// A step of the axes moves every row, and one of a centre only those near it. This evens them out.
const LEVERAGE: f64 = 0.15;

pub(super) struct Objective<'a> {
    terms: &'a Terms,
    blocks: Vec<Block>,
    /// The outputs, gathered by which of their cells are missing.
    patterns: Vec<Vec<usize>>,
    /// For each output, Σ y² and the number of cells.
    totals: Vec<[f64; 2]>,
    /// The inputs, and the axes.
    shape: (usize, usize),
}

/// Rows of one task.
struct Block {
    task: usize,
    x: Matrix,
    /// 0 where missing.
    targets: Matrix,
    /// For each pattern, the equations that it lacks.
    missing: Vec<Vec<usize>>,
}

/// A placement with its best weights.
pub(super) struct Solved {
    pub placement: Placement,
    /// For each task, a row for each feature and a column for each output.
    weights: Vec<Matrix>,
    /// Each output's penalised sum of squares.
    squares: Vec<f64>,
    features: Vec<Features>,
}

impl<'a> Objective<'a> {
    pub fn new(problem: &Problem, terms: &'a Terms, axes: usize) -> Self {
        let gaps = problem.targets.map(|y| f64::from(y.is_nan()));
        let patterns = members(&crate::kernels::Points::new(gaps.transpose()).first_copies(None));
        let task = |row: usize| problem.points.tasks.get(row).map_or(0, |&task| task as usize);
        let block = |rows: &[usize]| {
            let targets = problem.targets.select_rows(&problem.equations(rows));
            let lacking = |outputs: &Vec<usize>| {
                (0..targets.nrows()).filter(|&row| targets[(row, outputs[0])].is_nan()).collect()
            };
            Block {
                task: task(rows[0]),
                x: problem.points.x.select_rows(rows),
                missing: patterns.iter().map(lacking).collect(),
                targets: targets.map(|y| if y.is_nan() { 0.0 } else { y }),
            }
        };
        let by_task = members(&(0..problem.len()).map(task).collect::<Vec<_>>());
        let even = |rows: &Vec<usize>| rows.len().div_ceil(rows.len().div_ceil(BLOCK_ROWS));
        let blocks = by_task.iter().flat_map(|rows| rows.chunks(even(rows))).map(block).collect();
        let total = |targets: &[f64]| {
            targets
                .iter()
                .filter(|y| !y.is_nan())
                .fold([0.0; 2], |[squares, count], y| [squares + y * y, count + 1.0])
        };
        let totals = linalg::columns(&problem.targets).map(total).collect();
        Self { terms, blocks, patterns, totals, shape: (problem.points.x.ncols(), axes) }
    }

    /// Without `keep`, the memory does not grow with the rows, and there can be no gradient.
    pub fn solve(&self, placement: Placement, keep: bool) -> Option<Solved> {
        let (tasks, mut features) = (self.terms.tasks.max(1), Vec::new());
        let size = self.terms.size(placement.centres.nrows(), self.shape.0);
        let mut grams = vec![vec![linalg::zeros(size, size); tasks]; self.patterns.len()];
        let mut rights = vec![linalg::zeros(size, self.totals.len()); tasks];
        for blocks in self.blocks.chunks(BLOCKS_AT_ONCE) {
            let sums: Vec<_> = blocks.par_iter().map(|block| block.sums(self.terms, &placement)).collect();
            for (block, (own, own_grams, right)) in blocks.iter().zip(sums) {
                grams.iter_mut().zip(own_grams).for_each(|(grams, own)| grams[block.task] += own);
                rights[block.task] += right;
                features.extend(keep.then_some(own));
            }
        }
        let mut weights = rights.clone();
        for (outputs, grams) in self.patterns.iter().zip(grams) {
            let own = rights.iter().map(|right| right.select_columns(outputs)).collect();
            for (weights, solved) in
                weights.iter_mut().zip(self.terms.solve(grams, own, placement.centres.nrows())?)
            {
                outputs
                    .iter()
                    .zip(solved.column_iter())
                    .for_each(|(&output, own)| weights.set_column(output, &own));
            }
        }
        let squares = |(output, [total, _]): (usize, &[f64; 2])| {
            let explained =
                rights.iter().zip(&weights).map(|(right, own)| right.column(output).dot(&own.column(output)));
            (total - explained.sum::<f64>()).max(1e-14 * total).max(f64::MIN_POSITIVE)
        };
        let squares = self.totals.iter().enumerate().map(squares).collect();
        Some(Solved { placement, weights, squares, features })
    }

    pub fn arranged(&self, solved: &Solved) -> Arranged {
        self.terms.arranged(&solved.placement, &solved.weights)
    }

    /// Each row's sum of squared residuals, and those rows.
    pub fn misses(&self, solved: &Solved) -> (Vec<f64>, Matrix) {
        let (mut misses, mut rows) = (Vec::new(), Vec::new());
        for (block, features) in self.blocks.iter().zip(&solved.features) {
            let residuals = linalg::reshape(self.residuals(block, features, solved), block.x.nrows());
            misses.extend(residuals.row_iter().map(|row| row.norm_squared()));
            rows.extend_from_slice(block.x.transpose().as_slice());
        }
        (misses, Matrix::from_row_slice(rows.len() / self.shape.0, self.shape.0, &rows))
    }

    fn residuals(&self, block: &Block, features: &Features, solved: &Solved) -> Matrix {
        let mut residuals = &block.targets - linalg::product(&features.values, &solved.weights[block.task]);
        for (outputs, missing) in self.patterns.iter().zip(&block.missing) {
            outputs.iter().for_each(|&output| missing.iter().for_each(|&row| residuals[(row, output)] = 0.0));
        }
        residuals
    }

    pub fn place(&self, placement: &Placement) -> Vector {
        self.joined(placement, LEVERAGE.recip())
    }

    fn joined(&self, Placement { axes, centres }: &Placement, factor: f64) -> Vector {
        Vector::from_iterator(
            axes.len() + centres.len(),
            axes.iter().map(|x| x * factor).chain(centres.iter().copied()),
        )
    }
}

impl Block {
    /// The features F, FᵀF over each pattern's cells in its lower triangle, and FᵀY.
    fn sums(&self, terms: &Terms, placement: &Placement) -> (Features, Vec<Matrix>, Matrix) {
        let features = Features::new(&terms.kernel, placement, &self.x);
        let mut gram = linalg::zeros(features.values.ncols(), features.values.ncols());
        linalg::add_inner_lower(&mut gram, &features.values, 1.0);
        let mut grams = vec![gram; self.missing.len()];
        for (gram, missing) in grams.iter_mut().zip(&self.missing).filter(|(_, missing)| !missing.is_empty())
        {
            linalg::add_inner_lower(gram, &features.values.select_rows(missing), -1.0);
        }
        let right = linalg::inner(&features.values, &self.targets);
        (features, grams, right)
    }
}

impl Function for Objective<'_> {
    type State = Solved;

    /// The mean of the outputs' RMS errors, with their penalties.
    fn value(&self, place: &Vector) -> Option<(f64, Solved)> {
        let (inputs, axes) = self.shape;
        let (first, rest) = place.as_slice().split_at(inputs * axes);
        let placement = Placement {
            axes: Matrix::from_column_slice(inputs, axes, first) * LEVERAGE,
            centres: Matrix::from_column_slice(rest.len() / axes, axes, rest),
        };
        let solved = self.solve(placement, true)?;
        let errors = solved
            .squares
            .iter()
            .zip(&self.totals)
            .map(|(squares, [_, count])| (squares / count.max(1.0)).sqrt());
        Some((errors.sum::<f64>() / self.totals.len() as f64, solved)).filter(|(value, _)| value.is_finite())
    }

    fn gradient(&self, solved: &Solved) -> Vector {
        let factor = |(squares, [_, count]): (&f64, &[f64; 2])| {
            (squares * count.max(1.0)).sqrt().recip() / self.totals.len() as f64
        };
        let factors: Vec<_> = solved.squares.iter().zip(&self.totals).map(factor).collect();
        let pull = |(block, features): (&Block, &Features)| {
            let mut errors = self.residuals(block, features, solved);
            errors.column_iter_mut().zip(&factors).for_each(|(mut errors, &factor)| errors *= factor);
            let pull = features.pull(
                &self.terms.kernel,
                &solved.placement,
                &block.x,
                &errors,
                &solved.weights[block.task],
            );
            self.joined(&pull, LEVERAGE)
        };
        self.blocks.par_iter().zip(&solved.features).map(pull).collect::<Vec<_>>().into_iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::{Points, Shape};
    use crate::random;
    use crate::validation::Units;

    #[test]
    fn the_gradient_matches_finite_differences_for_gaps_tasks_and_fields() {
        const ROWS: usize = 300;
        let mut random = random::seeded(1);
        let mut normals = |rows, columns| Matrix::from_fn(rows, columns, |_, _| random::normal(&mut random));
        for (tasks, gamma, inputs) in [(0, None, 4), (3, None, 4), (0, Some(0.8), 2), (0, Some(0.1), 3)] {
            let own_tasks = (0..ROWS as u32).filter_map(|row| row.checked_rem(tasks)).collect();
            let (equations, outputs) = if gamma.is_some() { (ROWS * inputs, 1) } else { (ROWS, 3) };
            let targets = normals(equations, outputs)
                .map_with_location(|row, j, y| if row % 7 == j && j != 1 { f64::NAN } else { y });
            let problem = Problem {
                points: Points { x: normals(ROWS, inputs), tasks: own_tasks },
                targets,
                units: Units::default(),
            };
            let kernel = Terms::kernel(gamma.map_or(Shape::Plain, Shape::Field));
            let terms = Terms {
                kernel,
                ridge: 0.1,
                linear_ridge: Some(0.5),
                tasks: tasks as usize,
                similarity: 0.6,
                offset_ridge: 0.2,
            };
            let axes = if gamma.is_some() { inputs } else { 3 };
            let mut placements =
                [0; 2].map(|_| Placement { axes: normals(inputs, axes) * 0.5, centres: normals(5, axes) });
            if gamma.is_some() {
                placements
                    .iter_mut()
                    .for_each(|placement| placement.axes = Matrix::identity(axes, axes) * 0.7);
            }
            let objective = Objective::new(&problem, &terms, axes);
            let [place, direction] = placements.map(|placement| objective.place(&placement));
            let value = |step: f64| objective.value(&(&place + &direction * step)).unwrap();
            let (slope, difference) =
                (objective.gradient(&value(0.0).1).dot(&direction), (value(1e-5).0 - value(-1e-5).0) / 2e-5);
            assert!((slope / difference - 1.0).abs() < 1e-4, "{tasks} {gamma:?}: {slope} and {difference}");
        }
    }
}
