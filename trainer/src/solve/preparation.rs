//! What may be done to the inputs before a kernel sees them, beyond standardising each.

use serde::{Deserialize, Serialize};

use crate::linalg::{self, Matrix};

/// How a model prepares its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preparation {
    /// Each is standardised by itself.
    #[default]
    Standard,
    /// They keep their proportions.
    OneScale,
    /// They are one curve, which is reduced to its principal components.
    Spectrum {
        /// Whether each row is first brought to mean 0 and standard deviation 1.
        normalised: bool,
        /// The order of the smoothed derivative that is taken, or 0.
        derivative: usize,
    },
}

const SAMPLED_ROWS: usize = 400;

impl Preparation {
    /// The most axes that a spectrum is reduced to.
    pub(crate) const SPECTRUM_AXES: usize = 24;

    /// The ways to prepare standardised inputs `x` as a spectrum. There are none unless each input
    /// follows its neighbour closely.
    pub(crate) fn for_spectra(x: &Matrix) -> Vec<Self> {
        const FEWEST_POINTS: usize = 16;
        const CORRELATION: f64 = 0.9;
        let with_next = |point: usize| x.column(point - 1).dot(&x.column(point)) / x.nrows() as f64;
        if x.ncols() < FEWEST_POINTS || linalg::median((1..x.ncols()).map(with_next).collect()) < CORRELATION
        {
            return Vec::new();
        }
        let orders = |normalised| (0..=2).map(move |derivative| Self::Spectrum { normalised, derivative });
        orders(false).chain(orders(true)).collect()
    }

    pub(crate) fn normalises(self) -> bool {
        matches!(self, Self::Spectrum { normalised: true, .. })
    }

    /// For a spectrum, the matrix from centred inputs `x` to axes whose mean variance is 1.
    pub(crate) fn map(self, x: &Matrix) -> Option<Matrix> {
        let Self::Spectrum { derivative, .. } = self else { return None };
        let sample = x.rows_with_step(0, x.nrows().min(SAMPLED_ROWS), (x.nrows() / SAMPLED_ROWS).max(1) - 1);
        let window = smoothed_derivative(derivative, x.ncols());
        let places = x.ncols() + 1 - window.len();
        let mut derived = linalg::zeros(sample.nrows(), places);
        window
            .iter()
            .enumerate()
            .for_each(|(offset, &weight)| derived += sample.columns(offset, places) * weight);
        let (variances, axes) = linalg::principal_axes(&derived, Self::SPECTRUM_AXES)?;
        let mut map = linalg::zeros(x.ncols(), axes.ncols());
        for (offset, weight) in window.iter().enumerate() {
            map.rows_mut(offset, places).zip_apply(&axes, |entry, axis| *entry += weight * axis);
        }
        Some(map / linalg::mean(variances).sqrt())
    }
}

/// Savitzky and Golay's weights, up to a factor: a parabola is fitted to an eighth of the `points`.
fn smoothed_derivative(order: usize, points: usize) -> Vec<f64> {
    let reach = (points / 16).max(2) as i32;
    let mean_square = f64::from(reach * (reach + 1)) / 3.0;
    match order {
        0 => vec![1.0],
        1 => (-reach..=reach).map(f64::from).collect(),
        _ => (-reach..=reach).map(|offset| f64::from(offset * offset) - mean_square).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_windows_are_proportional_to_the_published_ones() {
        assert_eq!(smoothed_derivative(1, 16), [-2.0, -1.0, 0.0, 1.0, 2.0]);
        assert_eq!(smoothed_derivative(2, 48), [5.0, 0.0, -3.0, -4.0, -3.0, 0.0, 5.0]);
    }
}
