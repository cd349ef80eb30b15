//! Large products and factorisations: faer's routines over nalgebra's storage.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::{cholesky::llt, evd, matmul, triangular_inverse, triangular_solve};
use faer::{Accum, MatMut, MatRef, Par};

/// The trainer's matrix, stored by columns.
pub type Matrix = nalgebra::DMatrix<f64>;

/// Threads pay from about this many multiplications, and only when the caller is not one of several already.
pub(crate) fn worth_threads(work: usize) -> bool {
    work > 4_000_000 && rayon::current_thread_index().is_none()
}

fn threads(work: usize) -> Par {
    if worth_threads(work) { Par::rayon(0) } else { Par::Seq }
}

/// Unlike nalgebra's, this leaves the pages untouched until they are used.
pub(crate) fn zeros(rows: usize, columns: usize) -> Matrix {
    Matrix::from_vec(rows, columns, vec![0.0; rows * columns])
}

pub(crate) fn view(matrix: &Matrix) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

fn view_mut(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

/// The same numbers in columns of another length.
pub(crate) fn reshape(matrix: Matrix, rows: usize) -> Matrix {
    let columns = matrix.len() / rows;
    matrix.reshape_generic(nalgebra::Dyn(rows), nalgebra::Dyn(columns))
}

pub(crate) fn columns(matrix: &Matrix) -> std::slice::Chunks<'_, f64> {
    matrix.as_slice().chunks(matrix.nrows().max(1))
}

pub(crate) fn columns_mut(matrix: &mut Matrix) -> std::slice::ChunksMut<'_, f64> {
    let rows = matrix.nrows().max(1);
    matrix.as_mut_slice().chunks_mut(rows)
}

pub(crate) fn multiply(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Matrix {
    let mut result = zeros(left.nrows(), right.ncols());
    let threads = threads(result.len() * left.ncols());
    matmul::matmul(view_mut(&mut result), Accum::Replace, left, right, 1.0, threads);
    result
}

/// A B.
pub(crate) fn product(a: &Matrix, b: &Matrix) -> Matrix {
    multiply(view(a), view(b))
}

/// Aᵀ B.
pub(crate) fn inner(a: &Matrix, b: &Matrix) -> Matrix {
    multiply(view(a).transpose(), view(b))
}

/// A Bᵀ.
pub(crate) fn outer(a: &Matrix, b: &Matrix) -> Matrix {
    multiply(view(a), view(b).transpose())
}

/// Adds `factor` A Aᵀ to the lower triangle of `sum`.
pub(crate) fn add_outer_lower(sum: &mut Matrix, a: &Matrix, factor: f64) {
    add_lower(sum, view(a), factor);
}

/// The same, with Aᵀ A.
pub(crate) fn add_inner_lower(sum: &mut Matrix, a: &Matrix, factor: f64) {
    add_lower(sum, view(a).transpose(), factor);
}

fn add_lower(sum: &mut Matrix, a: MatRef<'_, f64>, factor: f64) {
    let (full, threads) = (BlockStructure::Rectangular, threads(sum.len() * a.ncols()));
    let lower = BlockStructure::TriangularLower;
    matmul::triangular::matmul(
        view_mut(sum),
        lower,
        Accum::Add,
        a,
        full,
        a.transpose(),
        full,
        factor,
        threads,
    );
}

/// The lower triangular L of a positive definite matrix L Lᵀ.
#[derive(Clone)]
pub(crate) struct Cholesky(Matrix);

impl Cholesky {
    /// Factors `matrix` + `shift` I from its lower triangle, unless that is not positive definite.
    pub fn new(mut matrix: Matrix, shift: f64) -> Option<Self> {
        let size = matrix.nrows();
        (0..size).for_each(|i| matrix[(i, i)] += shift);
        let threads = threads(size.pow(3) / 6);
        let mut memory =
            MemBuffer::new(llt::factor::cholesky_in_place_scratch::<f64>(size, threads, Default::default()));
        let stack = MemStack::new(&mut memory);
        llt::factor::cholesky_in_place(
            view_mut(&mut matrix),
            Default::default(),
            threads,
            stack,
            Default::default(),
        )
        .ok()?;
        Some(Self(matrix))
    }

    /// L, in the lower triangle.
    pub fn lower(&self) -> &Matrix {
        &self.0
    }

    /// The factor of D L Lᵀ D, with this diagonal of D.
    pub fn with_rows_scaled(&self, factor: impl Fn(usize) -> f64) -> Self {
        Self(self.0.map_with_location(|row, _, entry| entry * factor(row)))
    }

    /// L⁻¹ B.
    pub fn forward(&self, mut b: Matrix) -> Matrix {
        let threads = threads(b.len() * b.nrows() / 2);
        triangular_solve::solve_lower_triangular_in_place(view(&self.0), view_mut(&mut b), threads);
        b
    }

    /// L⁻ᵀ B.
    pub fn backward(&self, mut b: Matrix) -> Matrix {
        let threads = threads(b.len() * b.nrows() / 2);
        triangular_solve::solve_upper_triangular_in_place(
            view(&self.0).transpose(),
            view_mut(&mut b),
            threads,
        );
        b
    }

    /// (L Lᵀ)⁻¹ B.
    pub fn solve(&self, b: Matrix) -> Matrix {
        self.backward(self.forward(b))
    }

    /// L⁻¹.
    pub fn inverse(&self) -> Matrix {
        let size = self.0.nrows();
        let mut inverse = zeros(size, size);
        triangular_inverse::invert_lower_triangular(
            view_mut(&mut inverse),
            view(&self.0),
            threads(size.pow(3) / 6),
        );
        inverse
    }
}

/// The eigenvalues of a symmetric matrix from its lower triangle, largest first, and their vectors as
/// columns.
pub(crate) fn eigen(matrix: &Matrix) -> Option<(Vec<f64>, Matrix)> {
    if !matrix.iter().all(|x| x.is_finite()) {
        return None;
    }
    let size = matrix.nrows();
    let (mut values, mut vectors) = (faer::diag::Diag::<f64>::zeros(size), zeros(size, size));
    let threads = threads(size.pow(3) / 20);
    let scratch = evd::self_adjoint_evd_scratch::<f64>(
        size,
        evd::ComputeEigenvectors::Yes,
        threads,
        Default::default(),
    );
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    evd::self_adjoint_evd(
        view(matrix),
        values.as_mut(),
        Some(view_mut(&mut vectors)),
        threads,
        stack,
        Default::default(),
    )
    .ok()?;
    (0..size / 2).for_each(|j| vectors.swap_columns(j, size - 1 - j));
    Some((values.column_vector().iter().rev().copied().collect(), vectors))
}

/// Up to `most` directions along which centred `rows` vary, as columns, and the variance along each.
pub(crate) fn principal_axes(rows: &Matrix, most: usize) -> Option<(Vec<f64>, Matrix)> {
    let is_wide = rows.ncols() > rows.nrows();
    let (mut values, vectors) = eigen(&if is_wide { outer(rows, rows) } else { inner(rows, rows) })?;
    values.truncate(most.min(values.partition_point(|&value| value > 1e-12 * values[0])));
    let mut axes = vectors.resize_horizontally(values.len(), 0.0);
    if is_wide {
        axes = inner(rows, &axes).map_with_location(|_, axis, x| x / values[axis].sqrt());
    }
    values.iter_mut().for_each(|value| *value /= rows.nrows() as f64);
    (!values.is_empty()).then_some((values, axes))
}

/// The matrices side by side.
pub(crate) fn beside(parts: &[&Matrix]) -> Matrix {
    let columns = parts.iter().map(|part| part.ncols()).sum();
    Matrix::from_vec(
        parts[0].nrows(),
        columns,
        parts.iter().map(|part| part.as_slice()).collect::<Vec<_>>().concat(),
    )
}

/// Takes each column's mean out of it, and returns those means.
pub(crate) fn centre(matrix: &mut Matrix) -> Matrix {
    let means = run_means(matrix, matrix.nrows());
    shift_runs(matrix, &means, -1.0);
    Matrix::from_vec(1, means.len(), means)
}

/// The mean of the values that are present, or 0 if none is.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().filter(|x| !x.is_nan()).fold((0.0, 0usize), |(sum, n), x| (sum + x, n + 1));
    sum / count.max(1) as f64
}

/// The root mean square of the values that are present.
pub(crate) fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|x| x * x)).sqrt()
}

/// The median, or 0 of nothing.
pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// The mean of each run of `length` numbers.
pub(crate) fn run_means(matrix: &Matrix, length: usize) -> Vec<f64> {
    let runs = MatRef::from_column_major_slice(matrix.as_slice(), length, matrix.len() / length);
    runs.col_iter().map(|run| run.sum() / length as f64).collect()
}

/// Adds `factor` times its own amount to each run of numbers.
pub(crate) fn shift_runs(matrix: &mut Matrix, amounts: &[f64], factor: f64) {
    let length = matrix.len() / amounts.len();
    for (run, amount) in matrix.as_mut_slice().chunks_mut(length).zip(amounts) {
        run.iter_mut().for_each(|x| *x += factor * amount);
    }
}
