//! What a placement makes of a block of rows, and how a loss pulls on it through them.

use super::Placement;
use crate::kernels::{Kernel, Points, Shape};
use crate::linalg::{self, Matrix};

/// A block's z, and its features F: a row for each equation, and a column for each weight.
///
/// The centres' columns come first, then the inputs' unless it is a field, and then the constants'.
pub(super) struct Features {
    z: Matrix,
    pub values: Matrix,
}

impl Features {
    pub fn new(kernel: &Kernel, placement: &Placement, x: &Matrix) -> Self {
        let (z, rows) = (Points::new(linalg::product(x, &placement.axes)), x.nrows());
        let gram = kernel.gram(&z, &Points::new(placement.centres.clone()));
        let constants = Matrix::from_fn(gram.nrows(), gram.nrows() / rows, |equation, own| {
            f64::from(equation / rows == own)
        });
        let parts: &[_] = if constants.ncols() > 1 { &[&gram, &constants] } else { &[&gram, x, &constants] };
        Self { z: z.x, values: linalg::beside(parts) }
    }

    /// The gradient of −Σ (`errors` ⊙ F `weights`) by the placement, for the block's rows `x`.
    pub fn pull(
        &self,
        kernel: &Kernel,
        placement: &Placement,
        x: &Matrix,
        errors: &Matrix,
        weights: &Matrix,
    ) -> Placement {
        let (z, centres) = (&self.z, &placement.centres);
        if let Shape::Field(gamma) = kernel.shape {
            let (on_z, centres) = pull_field(gamma, z, centres, errors.as_slice(), weights.as_slice());
            // One scale for all axes keeps each part free of divergence or of curl.
            let axes = Matrix::identity(z.ncols(), z.ncols()) * (x.dot(&on_z) / z.ncols() as f64);
            return Placement { axes, centres };
        }
        // With G = (E Wᵀ) ⊙ Φ, row i is pulled by Σⱼ Gᵢⱼ (zᵢ − cⱼ), and centre j by the opposite.
        let own = linalg::view(weights).subrows(0, centres.nrows());
        let mut strengths = linalg::multiply(linalg::view(errors), own.transpose());
        strengths.as_mut_slice().iter_mut().zip(self.values.as_slice()).for_each(|(g, value)| *g *= value);
        let along = |own: &Matrix, sums: Matrix| {
            let total = sums.column(own.ncols());
            own.map_with_location(|row, axis, own| total[row] * own - sums[(row, axis)])
        };
        let with_ones = |matrix: &Matrix| matrix.clone().insert_column(matrix.ncols(), 1.0);
        Placement {
            axes: linalg::inner(x, &along(z, linalg::product(&strengths, &with_ones(centres)))),
            centres: along(centres, linalg::inner(&strengths, &with_ones(z))),
        }
    }
}

/// With r = z − c, a pair adds S = φ (a (r·e)(r·w) + (b − γ‖r‖²) e·w), for a = 2γ − 1 and b = γ (p − 2) + 1.
fn pull_field(gamma: f64, z: &Matrix, centres: &Matrix, errors: &[f64], weights: &[f64]) -> (Matrix, Matrix) {
    use nalgebra::Vector3;
    let ((rows, axes), count) = (z.shape(), centres.nrows());
    let vector = |numbers: &[f64], index: usize, stride: usize| {
        Vector3::from_fn(|axis, _| if axis < axes { numbers[axis * stride + index] } else { 0.0 })
    };
    let (a, b) = (2.0 * gamma - 1.0, gamma * (axes as f64 - 2.0) + 1.0);
    let (mut on_z, mut on_centres) = (linalg::zeros(rows, axes), linalg::zeros(count, axes));
    for centre in 0..count {
        let (c, w) = (vector(centres.as_slice(), centre, count), vector(weights, centre, count));
        for row in 0..rows {
            let (r, e) = (vector(z.as_slice(), row, rows) - c, vector(errors, row, rows));
            let (squared, re, rw, ew) = (r.norm_squared(), r.dot(&e), r.dot(&w), e.dot(&w));
            let pull = (r * (a * re * rw + (b + gamma * (2.0 - squared)) * ew) - (e * rw + w * re) * a)
                * (-0.5 * squared).exp();
            for axis in 0..axes {
                on_z[(row, axis)] += pull[axis];
                on_centres[(centre, axis)] -= pull[axis];
            }
        }
    }
    (on_z, on_centres)
}
