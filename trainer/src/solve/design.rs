//! A problem with a kernel and its centres, and what has been computed from them so far.

use std::cell::{Cell, OnceCell};

use super::spectrum::Spectrum;
use super::{Normal, Problem, Smoother};
use crate::couplings::Prior;
use crate::kernels::{Family, Kernel, Points};
use crate::linalg::{self, Cholesky, Matrix};

/// Added to the centres' own kernel matrix, relative to its diagonal. It keeps that matrix positive
/// definite, and penalises the very large weights that `f32` could not hold anyway.
const JITTER: f64 = 1e-9;

/// With a centre at every row, the work is on the kernel matrix K. With fewer (Nyström's method),
/// it is on features Φ = L⁻¹ K(centres, rows), where L Lᵀ = K(centres, centres), so that K ≈ ΦᵀΦ.
pub(crate) struct Design<'a> {
    pub problem: &'a Problem,
    pub kernel: &'a Kernel,
    centres: Option<(&'a Points, Cholesky)>,
    /// Of the kernel's values, once some have been computed.
    mean_square: Cell<f64>,
    basis: OnceCell<Matrix>,
    smoother: OnceCell<Option<Smoother>>,
    /// For the whole problem, and for its folds.
    pub(super) spectra: [OnceCell<Option<Vec<Spectrum>>>; 2],
}

impl<'a> Design<'a> {
    pub fn new(problem: &'a Problem, kernel: &'a Kernel, centres: Option<&'a Points>) -> Option<Self> {
        let centres = match centres {
            None => None,
            Some(centres) => {
                let gram = kernel.gram(centres, centres);
                let jitter = JITTER * gram.trace() / gram.nrows() as f64;
                Some((centres, Cholesky::new(gram, jitter.max(f64::MIN_POSITIVE))?))
            }
        };
        let (basis, smoother, spectra) = Default::default();
        Some(Self { problem, kernel, centres, mean_square: Cell::new(1.0), basis, smoother, spectra })
    }

    pub fn is_exact(&self) -> bool {
        self.centres.is_none()
    }

    pub fn centres(&self) -> &'a Points {
        self.centres.as_ref().map_or(&self.problem.points, |(centres, _)| centres)
    }

    /// The side of the matrix that has to be factored.
    pub fn size(&self) -> usize {
        self.centres().len() * self.problem.components()
    }

    /// K or Φ, with a column for each equation of `points`.
    pub(super) fn basis_at(&self, points: &Points) -> Matrix {
        const SAMPLED: usize = 4000;
        let gram = self.kernel.gram(self.centres(), points);
        self.mean_square.set(linalg::mean(gram.iter().step_by((gram.len() / SAMPLED) | 1).map(|k| k * k)));
        match &self.centres {
            Some((_, whitening)) => whitening.forward(gram),
            None => gram,
        }
    }

    /// K or Φ for the whole problem, kept for the next caller.
    pub fn basis(&self) -> &Matrix {
        self.basis.get_or_init(|| self.basis_at(&self.problem.points))
    }

    /// K C.
    pub(super) fn times(&self, coefficients: &Matrix) -> Matrix {
        let product = linalg::product(self.basis(), coefficients);
        if self.is_exact() { product } else { linalg::inner(self.basis(), &product) }
    }

    /// The centres' weights, from a solution that multiplies the basis.
    pub(super) fn weights(&self, solution: Matrix) -> Matrix {
        match &self.centres {
            Some((_, whitening)) => whitening.backward(solution),
            None => solution,
        }
    }

    /// The smoother that serves every λ and every coupling, from one eigendecomposition.
    pub fn smoother(&self) -> Option<&Smoother> {
        self.smoother.get_or_init(|| Smoother::for_any_ridge(Normal::new(self, true))).as_ref()
    }

    pub fn has_smoother(&self) -> bool {
        self.smoother.get().is_some()
    }

    /// The variance that rounding to `f32` will add to each output, for weights along `prior`'s directions.
    ///
    /// Each product of a weight and a kernel value is off by about 1e-7 of itself, independently.
    /// The running sum adds to that with the number of centres, and a narrow kernel with the
    /// rounding of its centres. A linear model is summed up in `f64` before it is rounded.
    pub fn rounding(&self, weights: Matrix, prior: &Prior) -> Vec<f64> {
        let growth = 1.0 + self.centres().len() as f64 / 400.0 + 0.1 / self.kernel.width.powi(2);
        let each =
            if self.kernel.family == Family::Linear { 0.0 } else { 1e-14 * growth * self.mean_square.get() };
        prior.to_outputs(weights).column_iter().map(|weights| each * weights.norm_squared()).collect()
    }
}
