//! The kernel matrix in either of its forms, with the products and factorisations that the solvers need.

use faer::MatRef;

use crate::linalg::{self, Cholesky, Matrix};

#[derive(Clone, Copy)]
pub(super) enum Gram<'a> {
    Whole(&'a Matrix),
    /// Φ, where K = ΦᵀΦ has too low a rank to be worth forming.
    Features(&'a Matrix),
}

/// K + diag(d) over some of the rows, ready to solve with.
pub(super) struct Shifted<'a> {
    gram: Gram<'a>,
    rows: &'a [usize],
    shifts: &'a [f64],
    /// Of that matrix, or of I + Φ diag(d)⁻¹ Φᵀ.
    factor: Cholesky,
}

impl<'a> Gram<'a> {
    /// The mean of K's diagonal.
    pub fn scale(self) -> f64 {
        let mean = match self {
            Self::Whole(gram) => gram.trace() / gram.ncols() as f64,
            Self::Features(features) => features.norm_squared() / features.ncols() as f64,
        };
        mean.max(1e-12)
    }

    /// K β.
    pub fn times(self, weights: &[f64]) -> Vec<f64> {
        let (Self::Whole(basis) | Self::Features(basis)) = self;
        if weights.iter().all(|&weight| weight == 0.0) {
            return weights.to_vec();
        }
        let product =
            linalg::multiply(linalg::view(basis), MatRef::from_column_major_slice(weights, weights.len(), 1));
        match self {
            Self::Whole(_) => product.data.into(),
            Self::Features(features) => linalg::inner(features, &product).data.into(),
        }
    }

    /// Fails if rounding has left the matrix short of positive definite.
    pub fn shifted(self, rows: &'a [usize], shifts: &'a [f64]) -> Option<Shifted<'a>> {
        const BLOCK: usize = 1024;
        let factor = match self {
            Self::Whole(gram) => {
                let mut lower = linalg::zeros(rows.len(), rows.len());
                for (j, column) in linalg::columns_mut(&mut lower).enumerate() {
                    let whole = &gram.as_slice()[rows[j] * gram.nrows()..];
                    column[j..].iter_mut().zip(&rows[j..]).for_each(|(k, &row)| *k = whole[row]);
                    column[j] += shifts[j];
                }
                Cholesky::new(lower, 0.0)
            }
            Self::Features(features) => {
                let mut lower = linalg::zeros(features.nrows(), features.nrows());
                for (rows, shifts) in rows.chunks(BLOCK).zip(shifts.chunks(BLOCK)) {
                    let mut block = features.select_columns(rows);
                    for (column, shift) in linalg::columns_mut(&mut block).zip(shifts) {
                        let factor = shift.sqrt().recip();
                        column.iter_mut().for_each(|feature| *feature *= factor);
                    }
                    linalg::add_outer_lower(&mut lower, &block, 1.0);
                }
                Cholesky::new(lower, 1.0)
            }
        };
        Some(Shifted { gram: self, rows, shifts, factor: factor? })
    }
}

impl Shifted<'_> {
    /// (K + D)⁻¹ t. For features that is D⁻¹ (t − Φᵀ (I + Φ D⁻¹ Φᵀ)⁻¹ Φ D⁻¹ t), by Woodbury's identity.
    pub fn solve(&self, right: Vec<f64>) -> Vec<f64> {
        let Gram::Features(features) = self.gram else {
            return self.factor.solve(Matrix::from_vec(right.len(), 1, right)).data.into();
        };
        let entries = || self.rows.iter().zip(&right).zip(self.shifts);
        let mut scaled = linalg::zeros(features.ncols(), 1);
        entries().for_each(|((&row, t), shift)| scaled[row] = t / shift);
        let explained = linalg::inner(features, &self.factor.solve(linalg::product(features, &scaled)));
        entries().map(|((&row, t), shift)| (t - explained[row]) / shift).collect()
    }
}
