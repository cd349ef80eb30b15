//! Tikhonov's equations (M + μI) x = b, with the intercept projected out.

use super::{Design, Weights};
use crate::couplings::Prior;
use crate::linalg::{self, Cholesky, Matrix};

/// The most numbers of Φ that are held at once, when it need not be kept.
const BLOCK_NUMBERS: usize = 1 << 23;

/// With P the projection that centres each component, M is PKP for an exact design and ΦPΦᵀ for Nyström's.
pub(crate) struct Normal {
    /// M, in the lower triangle.
    pub(super) matrix: Matrix,
    /// What an exact M has on the intercept's directions in place of 0. Left at 0, they would
    /// dominate its inverse, and subtracting them again would cancel.
    pub(super) lift: f64,
    /// ΦP, if it was kept.
    pub(super) features: Option<Matrix>,
    /// The mean column of the basis, for each component.
    pub(super) means: Matrix,
    /// b: PY, or ΦPY. Of no use if outputs are missing.
    right: Matrix,
}

impl Normal {
    /// Without `keep_features`, the memory does not grow with the rows of a Nyström design.
    pub fn new(design: &Design<'_>, keep_features: bool) -> Self {
        let (problem, size) = (design.problem, design.size());
        let (rows, components) = (problem.len(), problem.components());
        let mut centred = problem.targets.clone();
        linalg::shift_runs(&mut centred, &linalg::run_means(&problem.targets, rows), -1.0);
        if design.is_exact() {
            return Self::exact(design.basis_at(&problem.points), rows, centred);
        }

        let block = if keep_features { rows } else { (BLOCK_NUMBERS / size / components).max(1) };
        let (mut matrix, mut right) = (linalg::zeros(size, size), linalg::zeros(size, problem.outputs()));
        let (mut origin, mut drift, mut kept) = (None, linalg::zeros(size, components), None);
        for start in (0..rows).step_by(block) {
            let block: Vec<_> = (start..rows.min(start + block)).collect();
            let mut features = design.basis_at(&problem.points.rows(&block));
            // Sums are taken about the first block's mean, so that centring them afterwards does not cancel.
            let means = column_means(&features, components);
            let origin: &Matrix = origin.get_or_insert_with(|| means.clone());
            for (equation, mut column) in features.column_iter_mut().enumerate() {
                column -= origin.column(equation / block.len());
            }
            drift += (means - origin) * (block.len() as f64 / rows as f64);
            linalg::add_outer_lower(&mut matrix, &features, 1.0);
            right += linalg::product(&features, &centred.select_rows(&problem.equations(&block)));
            kept = keep_features.then_some(features);
        }
        linalg::add_outer_lower(&mut matrix, &drift, -(rows as f64));
        Self {
            matrix,
            lift: 0.0,
            features: kept,
            means: origin.map_or(drift.clone(), |origin| origin + drift),
            right,
        }
    }

    fn exact(mut gram: Matrix, rows: usize, right: Matrix) -> Self {
        let (size, components) = (gram.nrows(), gram.nrows() / rows);
        let lift = (gram.trace() / size as f64).max(f64::MIN_POSITIVE.sqrt());
        let means = Matrix::from_vec(components, size, linalg::run_means(&gram, rows)).transpose();
        let corner = Matrix::from_vec(components, components, linalg::run_means(&means, rows));
        for (j, column) in linalg::columns_mut(&mut gram).enumerate() {
            let (own, across) = (j / rows, &means.as_slice()[j / rows * size..][..size]);
            for component in own..components {
                let lifted = if component == own { lift / rows as f64 } else { 0.0 };
                let constant = corner[(component, own)] - means[(j, component)] + lifted;
                let lower = (component * rows).max(j)..(component + 1) * rows;
                column[lower.clone()]
                    .iter_mut()
                    .zip(&across[lower])
                    .for_each(|(k, mean)| *k += constant - mean);
            }
        }
        Self { matrix: gram, lift, features: None, means, right }
    }

    /// Solves for complete outputs: direction j of the coupling has the ridge μ / aⱼ.
    pub fn solve(self, design: &Design<'_>, prior: &Prior, ridge: f64) -> Option<Weights> {
        /// An eigendecomposition costs about as much as this many Cholesky factorisations.
        const EIGEN_COST: usize = 12;
        let Self { mut matrix, means, right, .. } = self;
        let mut solution = prior.within_rank(prior.to_directions(right));
        let runs: Vec<_> = prior.runs().filter(|run| run.start < prior.rank()).collect();
        if runs.len() > EIGEN_COST {
            let (values, vectors) = linalg::eigen(&matrix)?;
            let along = linalg::inner(&vectors, &solution);
            solution = linalg::product(
                &vectors,
                &along.map_with_location(|k, j, b| b / (values[k].max(0.0) + ridge / prior.values[j])),
            );
        } else {
            for run in &runs {
                let matrix =
                    if run.end == prior.rank() { std::mem::take(&mut matrix) } else { matrix.clone() };
                let factor = Cholesky::new(matrix, ridge / prior.values[run.start])?;
                let solved = factor.solve(solution.columns_range(run.clone()).into_owned());
                solution.columns_range_mut(run.clone()).copy_from(&solved);
            }
        }
        Some(with_intercept(design, prior, &means, &design.problem.targets, solution))
    }
}

/// Completes a solution: the intercept makes the mean prediction the mean of `targets`.
pub(super) fn with_intercept(
    design: &Design<'_>,
    prior: &Prior,
    means: &Matrix,
    targets: &Matrix,
    solution: Matrix,
) -> Weights {
    let mean_target =
        Matrix::from_vec(means.ncols(), targets.ncols(), linalg::run_means(targets, design.problem.len()));
    let intercepts = prior.confine(mean_target) - prior.to_outputs(linalg::inner(means, &solution));
    Weights { weights: design.weights(solution), intercepts, converged: true }
}

/// The mean of each component's columns.
fn column_means(features: &Matrix, components: usize) -> Matrix {
    let rows = features.ncols() / components;
    let shares = Matrix::from_fn(features.ncols(), components, |equation, component| {
        f64::from(equation / rows == component) / rows as f64
    });
    linalg::product(features, &shares)
}
