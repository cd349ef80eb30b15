//! Tikhonov's fit as a linear map R from targets to residuals, which gives every held-out residual
//! without refitting: for a set S of equations left out, it is (R_SS)⁻¹ (R y)_S.

use super::normal::with_intercept;
use super::{Design, Normal, Weights};
use crate::couplings::Prior;
use crate::linalg::{self, Cholesky, Matrix};

/// (M + μI)⁻¹ = Tᵀ D T, with D diagonal.
///
/// With F the projection onto the intercepts, an exact design has R = μ TᵀDT − κF, where κ takes
/// out what [`Normal`] lifted. Nyström's has R = I − BᵀDB − F, with B = TΦ.
pub(crate) struct Smoother {
    transform: Matrix,
    /// B. An exact design's is T.
    features: Option<Matrix>,
    inverse: Inverse,
    lift: f64,
    means: Matrix,
}

enum Inverse {
    /// T = L⁻¹ and D = I, for this μ alone.
    Cholesky { ridge: f64 },
    /// T holds the eigenvectors, and D = 1 / (σ + μ).
    Eigen { values: Vec<f64> },
}

/// R for each direction of a coupling, at one μ.
pub(crate) struct Residual<'a> {
    smoother: &'a Smoother,
    prior: &'a Prior,
    /// D, with a column for each direction.
    inverse: Matrix,
    /// The diagonal between Bᵀ and B, likewise.
    gains: Matrix,
    /// κ for each direction.
    centring: Vec<f64>,
}

impl Smoother {
    /// For independent outputs at one μ, in a tenth of the time.
    pub fn for_ridge(normal: Normal, ridge: f64) -> Option<Self> {
        let Normal { matrix, lift, features, means, .. } = normal;
        let factor = Cholesky::new(matrix, ridge)?;
        let features = features.map(|features| factor.forward(features));
        Some(Self {
            transform: factor.inverse(),
            features,
            inverse: Inverse::Cholesky { ridge },
            lift,
            means,
        })
    }

    pub(super) fn for_any_ridge(normal: Normal) -> Option<Self> {
        let (values, vectors) = linalg::eigen(&normal.matrix)?;
        let features = normal.features.map(|features| linalg::inner(&vectors, &features));
        let inverse = Inverse::Eigen { values: values.into_iter().map(|value| value.max(0.0)).collect() };
        Some(Self {
            transform: vectors.transpose(),
            features,
            inverse,
            lift: normal.lift,
            means: normal.means,
        })
    }

    /// The size of M: a much larger μ fits nothing.
    pub fn scale(&self) -> f64 {
        match &self.inverse {
            Inverse::Cholesky { ridge } => *ridge,
            Inverse::Eigen { values } => values[0].max(f64::MIN_POSITIVE.sqrt()),
        }
    }

    pub fn at<'a>(&'a self, prior: &'a Prior, ridge: f64) -> Residual<'a> {
        // Written with aⱼ on top, so that a direction with aⱼ = 0 needs no special case.
        let denominators =
            Matrix::from_fn(self.transform.nrows(), prior.values.len(), |k, j| match &self.inverse {
                Inverse::Cholesky { .. } => 1.0,
                Inverse::Eigen { values } => prior.values[j] * values[k] + ridge,
            });
        let inverse = denominators.map_with_location(|_, j, denominator| prior.values[j] / denominator);
        let gains = if self.features.is_some() {
            -&inverse
        } else {
            denominators.map(|denominator| ridge / denominator)
        };
        let centring = prior.values.iter().map(|&a| {
            if a == 0.0 && prior.confines_intercept { 0.0 } else { ridge / (a * self.lift + ridge) }
        });
        Residual { smoother: self, prior, inverse, gains, centring: centring.collect() }
    }

    fn basis(&self) -> &Matrix {
        self.features.as_ref().unwrap_or(&self.transform)
    }

    /// The number of rows: the equations of one component.
    fn rows(&self) -> usize {
        self.basis().ncols() / self.means.ncols()
    }

    /// The multiple of I in R.
    fn identity(&self) -> f64 {
        f64::from(self.features.is_some())
    }
}

impl Residual<'_> {
    /// R Y in the outputs' own axes. Several Y may stand side by side, as the columns within each output.
    pub fn apply(&self, outputs: Matrix) -> Matrix {
        let (equations, tall) = (outputs.nrows(), outputs.len() / self.centring.len());
        let directions = linalg::reshape(self.prior.to_directions(linalg::reshape(outputs, tall)), equations);
        linalg::reshape(
            self.prior.to_outputs(linalg::reshape(self.along_directions(directions), tall)),
            equations,
        )
    }

    fn along_directions(&self, directions: Matrix) -> Matrix {
        let (basis, copies) = (self.smoother.basis(), directions.ncols() / self.centring.len());
        let mut projected = linalg::product(basis, &directions);
        for (index, mut column) in projected.column_iter_mut().enumerate() {
            column.component_mul_assign(&self.gains.column(index / copies));
        }
        let mut residuals = linalg::inner(basis, &projected);
        let mut means = linalg::run_means(&directions, self.smoother.rows());
        let each = means.len() / self.centring.len();
        means.iter_mut().enumerate().for_each(|(index, mean)| *mean *= self.centring[index / each]);
        linalg::shift_runs(&mut residuals, &means, -1.0);
        if self.smoother.features.is_some() { residuals + directions } else { residuals }
    }

    /// R's diagonal, with a column for each direction.
    fn diagonals(&self) -> Matrix {
        const BLOCK: usize = 64;
        let (basis, runs) = (self.smoother.basis(), self.prior.runs().collect::<Vec<_>>());
        let gains = self.gains.select_columns(runs.iter().map(|run| &run.start));
        let mut diagonals = linalg::zeros(basis.ncols(), self.centring.len());
        for (block, numbers) in basis.as_slice().chunks(BLOCK * basis.nrows()).enumerate() {
            let squares = Matrix::from_vec(
                basis.nrows(),
                numbers.len() / basis.nrows(),
                numbers.iter().map(|b| b * b).collect(),
            );
            for (sums, run) in linalg::inner(&squares, &gains).column_iter().zip(&runs) {
                let column = sums.add_scalar(
                    self.smoother.identity() - self.centring[run.start] / self.smoother.rows() as f64,
                );
                run.clone()
                    .for_each(|j| diagonals.view_mut((block * BLOCK, j), column.shape()).copy_from(&column));
            }
        }
        diagonals
    }

    /// R's diagonal in the outputs' own axes.
    pub fn output_diagonals(&self) -> Matrix {
        let count = self.centring.len();
        let squares = self.prior.to_directions(Matrix::identity(count, count)).map(|u| u * u);
        linalg::outer(&self.diagonals(), &squares)
    }

    /// The residual of each of `sets` when it is left out of the fit to complete `targets`.
    pub fn held_out(&self, targets: &Matrix, sets: &[Vec<usize>]) -> Option<Matrix> {
        let mut residuals = self.along_directions(self.prior.to_directions(targets.clone()));
        if sets.iter().any(|set| set.len() == 1) {
            let diagonals = self.diagonals();
            for set in sets.iter().filter(|set| set.len() == 1) {
                for (residual, &diagonal) in residuals.row_mut(set[0]).iter_mut().zip(&diagonals.row(set[0]))
                {
                    *residual /= Some(diagonal).filter(|&diagonal| diagonal > 0.0)?;
                }
            }
        }
        for set in sets.iter().filter(|set| set.len() > 1) {
            let basis = self.smoother.basis().select_columns(set);
            for run in self.prior.runs() {
                let block = Cholesky::new(self.block(set, &basis, run.start), self.smoother.identity())?;
                let solved = block.solve(residuals.columns_range(run.clone()).select_rows(set));
                set.iter().zip(solved.row_iter()).for_each(|(&equation, row)| {
                    residuals.view_range_mut(equation, run.clone()).copy_from(&row)
                });
            }
        }
        Some(self.prior.to_outputs(residuals))
    }

    /// R_SS for one direction, less its multiple of I.
    fn block(&self, set: &[usize], basis: &Matrix, direction: usize) -> Matrix {
        let mut weighed = basis.clone();
        weighed
            .column_iter_mut()
            .for_each(|mut column| column.component_mul_assign(&self.gains.column(direction)));
        let (rows, centring) = (self.smoother.rows(), self.centring[direction] / self.smoother.rows() as f64);
        let mut block = linalg::inner(basis, &weighed);
        for (column, &j) in linalg::columns_mut(&mut block).zip(set) {
            let component = j / rows * rows..(j / rows + 1) * rows;
            column
                .iter_mut()
                .zip(set)
                .filter(|(_, i)| component.contains(i))
                .for_each(|(r, _)| *r -= centring);
        }
        block
    }

    /// The fit to complete `targets`.
    pub fn weights(&self, design: &Design<'_>, targets: &Matrix) -> Weights {
        let mut centred = targets.clone();
        linalg::shift_runs(&mut centred, &linalg::run_means(targets, self.smoother.rows()), -1.0);
        let directions = self.prior.within_rank(self.prior.to_directions(centred));
        let projected = linalg::product(self.smoother.basis(), &directions)
            .component_mul(&self.inverse.columns(0, self.prior.rank()));
        with_intercept(
            design,
            self.prior,
            &self.smoother.means,
            targets,
            linalg::inner(&self.smoother.transform, &projected),
        )
    }
}
