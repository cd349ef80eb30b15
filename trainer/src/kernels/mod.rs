//! Kernels: how alike two standardised inputs are, as a matrix over many.

mod centres;
mod points;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use centres::choose_centres;
pub(crate) use points::Points;

use crate::couplings::Prior;
use crate::linalg::{self, Matrix};

/// The kinds of kernel. With w the width and r = (x − x′) / w:
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// x·x′ / w², with w² the number of inputs
    Linear,
    /// (1 + x·x′ / w²) to a degree
    Polynomial,
    /// exp(−‖r‖² / 2)
    Gaussian,
    /// For vector fields: γ times the divergence-free kernel, and 1 − γ times the curl-free one
    Helmholtz,
}

/// What a kernel has beyond its family and width.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Plain,
    /// The divergence-free share, γ.
    Field(f64),
    /// The kernel is multiplied by `matrix[task, task′]`, and each task gets an offset of its own.
    Tasks {
        prior: Arc<Prior>,
        matrix: Arc<Matrix>,
    },
}

impl Shape {
    pub fn tasks(prior: Prior) -> Self {
        let prior = prior.normalised();
        Self::Tasks { matrix: Arc::new(prior.matrix()), prior: Arc::new(prior) }
    }
}

/// The prior variance of a task's offset, that of a standardised output. Unlike a free intercept, it
/// leaves a task with one row or none well defined.
pub(crate) const TASK_OFFSET: f64 = 1.0;

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub family: Family,
    /// In standard deviations of the inputs.
    pub width: f64,
    /// Of a polynomial kernel.
    pub degree: u32,
    pub shape: Shape,
}

impl Kernel {
    /// The kernel between each of `a` and each of `b`. A field's has a block for each pair of axes.
    pub fn gram(&self, a: &Points, b: &Points) -> Matrix {
        let mut gram = linalg::outer(&a.x, &b.x);
        let (scale, threads) = (self.width.powi(-2), linalg::worth_threads(50 * gram.len()));
        let (norms_a, norms_b) = (a.squared_norms(), b.squared_norms());
        let finish = |(j, column): (usize, &mut [f64])| {
            match self.family {
                Family::Linear => column.iter_mut().for_each(|k| *k *= scale),
                Family::Polynomial => {
                    column.iter_mut().for_each(|k| *k = (1.0 + *k * scale).powi(self.degree as i32))
                }
                Family::Gaussian | Family::Helmholtz => {
                    column
                        .iter_mut()
                        .zip(&norms_a)
                        .for_each(|(k, norm)| *k = (*k - 0.5 * (norm + norms_b[j])) * scale);
                    exponentials(column);
                }
            }
            if let Shape::Tasks { matrix, .. } = &self.shape {
                let (own, likeness) = (b.tasks[j], matrix.column(b.tasks[j] as usize));
                for (k, &task) in column.iter_mut().zip(&a.tasks) {
                    *k = *k * likeness[task as usize] + if task == own { TASK_OFFSET } else { 0.0 };
                }
            }
        };
        if threads {
            gram.as_mut_slice().par_chunks_mut(a.len()).enumerate().for_each(finish);
        } else {
            linalg::columns_mut(&mut gram).enumerate().for_each(finish);
        }
        if let Shape::Field(gamma) = self.shape { self.field_blocks(&gram, gamma, a, b) } else { gram }
    }

    /// φ ((2γ − 1) rrᵀ + (γ (p − 1 − ‖r‖²) + 1 − γ) I), from the Gaussian's values φ.
    fn field_blocks(&self, gaussian: &Matrix, gamma: f64, a: &Points, b: &Points) -> Matrix {
        let (n, m, p) = (a.len(), b.len(), a.x.ncols());
        let mut blocks = linalg::zeros(n * p, m * p);
        let (mut r, mut diagonal) = (linalg::zeros(n, p), vec![0.0; n]);
        for (j, phi) in linalg::columns(gaussian).enumerate() {
            diagonal.fill(gamma * (p - 1) as f64 + 1.0 - gamma);
            for (axis, (r, x)) in linalg::columns_mut(&mut r).zip(linalg::columns(&a.x)).enumerate() {
                for ((r, x), diagonal) in r.iter_mut().zip(x).zip(&mut diagonal) {
                    *r = (x - b.x[(j, axis)]) / self.width;
                    *diagonal -= gamma * *r * *r;
                }
            }
            for (v, r_v) in linalg::columns(&r).enumerate() {
                let column = &mut blocks.as_mut_slice()[(v * m + j) * n * p..][..n * p];
                for (u, (block, r_u)) in column.chunks_mut(n).zip(linalg::columns(&r)).enumerate() {
                    let same = f64::from(u == v);
                    for (i, k) in block.iter_mut().enumerate() {
                        *k = phi[i] * ((2.0 * gamma - 1.0) * r_u[i] * r_v[i] + same * diagonal[i]);
                    }
                }
            }
        }
        blocks
    }
}

/// Replaces each x by eˣ, to within 3e-16 relative, for x up to 0. The standard library's is not
/// vectorised, and would take longer than the factorisation that follows.
///
/// Below −100 it gives e⁻¹⁰⁰: smaller values would lead the factorisations into subnormal numbers.
fn exponentials(values: &mut [f64]) {
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    // ln 2 in two parts, the first short enough to multiply exactly.
    const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for value in values {
                let x = if *value < -100.0 { -100.0 } else { *value };
                let whole = x * std::f64::consts::LOG2_E + ROUND;
                let rest = x - (whole - ROUND) * LN_2[0] - (whole - ROUND) * LN_2[1];
                let power = TAYLOR.iter().rfold(0.0, |sum, term| sum * rest + term);
                *value = f64::from_bits(power.to_bits().wrapping_add(whole.to_bits() << 52));
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exponentials_match_the_standard_library() {
        let exponents: Vec<_> = (0..100_000).map(|step| -f64::from(step) * 1e-3).collect();
        let mut values = exponents.clone();
        exponentials(&mut values);
        assert!(values.iter().zip(exponents).all(|(value, x)| (value / x.exp() - 1.0).abs() < 5e-16));
    }

    /// The figures were computed apart from this code, with a factor 1/σ² that kernlet leaves to λ.
    #[test]
    fn the_field_kernels_match_worked_values() {
        let point = |x: [f64; 2]| Points::new(Matrix::from_row_slice(1, 2, &x));
        let worked = [
            (1.0, [0.963958, -0.240990, -0.240990, 1.104535]),
            (0.0, [1.104535, 0.240990, 0.240990, 0.963958]),
        ];
        for (gamma, expected) in worked {
            let kernel =
                Kernel { family: Family::Helmholtz, width: 0.8, degree: 1, shape: Shape::Field(gamma) };
            let block = kernel.gram(&point([0.5, 0.1]), &point([0.2, 0.5])) / 0.64;
            assert!((block - Matrix::from_row_slice(2, 2, &expected)).amax() < 1e-6);
        }
    }
}
