//! A vector field whose two parts are known.
//!
//! ψ is a sum of Gaussians, at the origin and one unit along each axis both ways. The field is γ
//! times a divergence-free part, (−∂₂ψ, ∂₁ψ, 0), plus 1 − γ times the curl-free ∇ψ.

use rand::RngExt;

use crate::random;
use crate::{Columns, Dataset, Error, Matrix, Result};

/// The field is sampled from minus this to plus this, along each axis.
pub const EXTENT: f64 = 2.0;
const SQUARED_WIDTH: f64 = 0.9;

/// The divergence-free and the curl-free part at each row of `points`, which has 2 or 3 columns.
pub fn parts(points: &Matrix, gamma: f64) -> (Matrix, Matrix) {
    let (rows, axes) = points.shape();
    let mut gradient = Matrix::zeros(rows, axes);
    for (moved, shift) in [(0, 0.0)].into_iter().chain((0..axes).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]))
    {
        let offsets = points.map_with_location(|_, axis, x| if axis == moved { x - shift } else { x });
        for (mut gradient, offset) in gradient.row_iter_mut().zip(offsets.row_iter()) {
            gradient -= offset * (2.0 / SQUARED_WIDTH * (-offset.norm_squared() / SQUARED_WIDTH).exp());
        }
    }
    let turned =
        Matrix::from_fn(rows, axes, |row, axis| [-gradient[(row, 1)], gradient[(row, 0)], 0.0][axis]);
    (turned * gamma, gradient * (1.0 - gamma))
}

/// The field at `points`, with independent Gaussian noise of this standard deviation.
pub fn measured_at(points: Matrix, gamma: f64, noise: f64, seed: u64) -> Result<Dataset> {
    if !(2..=3).contains(&points.ncols()) {
        return Err(Error::Settings("a field has 2 or 3 dimensions".into()));
    }
    let ((divergence_free, curl_free), mut random) = (parts(&points, gamma), random::seeded(!seed));
    let field = (divergence_free + curl_free).map(|value| value + noise * random::normal(&mut random));
    Dataset::new(Columns::numbered("x_", points), Columns::numbered("y_", field))
}

/// The same, at `count` places drawn at random.
pub fn samples(count: usize, dimensions: usize, gamma: f64, noise: f64, seed: u64) -> Result<Dataset> {
    let mut random = random::seeded(seed);
    measured_at(
        Matrix::from_fn(count, dimensions, |_, _| (random.random_range(-EXTENT..EXTENT) * 1e4).round() / 1e4),
        gamma,
        noise,
        seed,
    )
}
