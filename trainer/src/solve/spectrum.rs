//! Γ's eigendecomposition in each fold, for the filters that are given as a function of its eigenvalues.

use std::borrow::Cow;

use super::System;
use crate::linalg::{self, Matrix};

#[derive(Clone)]
pub(super) struct Spectrum {
    /// The equations, or the cells, that the vectors range over.
    known: Vec<usize>,
    values: Vec<f64>,
    vectors: Matrix,
}

/// With complete outputs these are spectra of K, and serve every direction of A. With missing cells
/// Γ does not decompose, and they are spectra of Γ over the known cells.
pub(crate) struct Spectra<'a> {
    system: &'a System<'a>,
    folds: Cow<'a, [Spectrum]>,
    decomposed: bool,
}

impl<'a> Spectra<'a> {
    pub fn new(system: &'a System<'a>) -> Option<Self> {
        let decomposed = !system.design.problem.has_missing();
        let each = |spectrum: fn(&System<'_>, usize) -> Option<Spectrum>| {
            (0..system.copies()).map(|fold| spectrum(system, fold)).collect()
        };
        let folds = if decomposed {
            Cow::Borrowed(
                system.design.spectra[usize::from(!system.folds.is_empty())]
                    .get_or_init(|| each(of_kernel))
                    .as_deref()?,
            )
        } else {
            Cow::Owned(each(of_cells)?)
        };
        Some(Self { system, folds, decomposed })
    }

    /// Γ's largest eigenvalue.
    pub fn scale(&self) -> f64 {
        let largest = |values: &[f64]| values.iter().copied().fold(f64::MIN_POSITIVE.sqrt(), f64::max);
        largest(&self.folds[0].values)
            * if self.decomposed { largest(&self.system.prior.values) } else { 1.0 }
    }

    /// C = g(Γ) Y for every fold.
    pub fn filtered(&self, gain: impl Fn(f64) -> f64) -> Matrix {
        let (system, copies) = (self.system, self.system.copies());
        let (equations, outputs) = system.design.problem.targets.shape();
        let mut all = linalg::zeros(equations, outputs * copies);
        for (fold, spectrum) in self.folds.iter().enumerate() {
            let targets = system.targets.columns_with_step(fold, outputs, copies - 1).into_owned();
            let coefficients = if self.decomposed {
                let directions = system.prior.within_rank(system.prior.to_directions(targets));
                system
                    .prior
                    .to_outputs(spectrum.filter(&directions, |value, j| gain(system.prior.values[j] * value)))
            } else {
                linalg::reshape(
                    spectrum.filter(&linalg::reshape(targets, equations * outputs), |value, _| gain(value)),
                    equations,
                )
            };
            all.columns_with_step_mut(fold, outputs, copies - 1).copy_from(&coefficients);
        }
        all
    }
}

impl Spectrum {
    fn filter(&self, targets: &Matrix, gain: impl Fn(f64, usize) -> f64) -> Matrix {
        let along = linalg::inner(&self.vectors, &targets.select_rows(&self.known));
        let filtered = linalg::product(
            &self.vectors,
            &along.map_with_location(|k, j, y| y * gain(self.values[k].max(0.0), j)),
        );
        let mut coefficients = linalg::zeros(targets.nrows(), targets.ncols());
        self.known
            .iter()
            .zip(filtered.row_iter())
            .for_each(|(&place, row)| coefficients.set_row(place, &row));
        coefficients
    }
}

fn of_kernel(system: &System<'_>, fold: usize) -> Option<Spectrum> {
    let known: Vec<_> =
        (0..system.known.nrows()).filter(|&equation| system.known[(equation, fold)] > 0.0).collect();
    let basis = system.design.basis().select_columns(&known);
    if system.design.is_exact() {
        let (values, vectors) = linalg::eigen(&basis.select_rows(&known))?;
        return Some(Spectrum { known, values, vectors });
    }
    // ΦᵀΦ has the eigenvalues of the smaller ΦΦᵀ. Its other eigenvectors predict nothing.
    let (mut values, vectors) = linalg::eigen(&linalg::outer(&basis, &basis))?;
    values.truncate(values.partition_point(|&value| value > 1e-14 * values[0]));
    let scaled = Matrix::from_fn(vectors.nrows(), values.len(), |i, k| vectors[(i, k)] / values[k].sqrt());
    Some(Spectrum { known, values, vectors: linalg::inner(&basis, &scaled) })
}

fn of_cells(system: &System<'_>, fold: usize) -> Option<Spectrum> {
    let (equations, outputs) = system.design.problem.targets.shape();
    let is_known =
        |cell: &usize| system.known[(cell % equations, cell / equations * system.copies() + fold)] > 0.0;
    let known: Vec<_> = (0..equations * outputs).filter(is_known).collect();
    let (gram, coupling) =
        (system.design.times(&Matrix::identity(equations, equations)), system.prior.matrix());
    let entry =
        |a: usize, b: usize| gram[(a % equations, b % equations)] * coupling[(a / equations, b / equations)];
    let (values, vectors) =
        linalg::eigen(&Matrix::from_fn(known.len(), known.len(), |i, j| entry(known[i], known[j])))?;
    Some(Spectrum { known, values, vectors })
}
