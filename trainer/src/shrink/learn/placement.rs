//! Where a model's centres lie, and along which axes.

use rand::RngExt;

use crate::kernels::{Points, choose_centres};
use crate::linalg::{self, Matrix};
use crate::random::{self, Random};

/// The kernel compares z = x × `axes` with the centres, at a width of 1.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub axes: Matrix,
    pub centres: Matrix,
}

impl Placement {
    /// Nyström's centres, for a kernel of width 1 along `axes`.
    pub(super) fn start(x: &Matrix, axes: Matrix, count: usize, random: &mut Random) -> Self {
        Self { centres: choose_centres(&Points::new(linalg::product(x, &axes)), count, random).x, axes }
    }

    pub(super) fn widened(&self, width: f64) -> Self {
        Self { axes: &self.axes / width, centres: &self.centres / width }
    }

    /// With `count` centres. New ones go to rows of `x`, most likely those with the largest `misses`.
    pub(super) fn grown(&self, count: usize, x: &Matrix, misses: &[f64], random: &mut Random) -> Self {
        /// Parts two centres that land on copies of one row.
        const NUDGE: f64 = 0.02;
        let had = self.centres.nrows();
        // The smallest of these keys are a sample without replacement.
        let mut keys: Vec<_> =
            misses.iter().enumerate().map(|(row, miss)| (-random.random::<f64>().ln() / miss, row)).collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let rows: Vec<_> = keys.iter().cycle().take(count.saturating_sub(had)).map(|&(_, row)| row).collect();
        let new = x.select_rows(&rows) * &self.axes;
        let centres =
            Matrix::from_fn(count, self.axes.ncols(), |centre, axis| match centre.checked_sub(had) {
                None => self.centres[(centre, axis)],
                Some(row) => new[(row, axis)] + NUDGE * random::normal(random),
            });
        Self { axes: self.axes.clone(), centres }
    }

    /// Along only the `count` directions in which the z of rows `x` varies most.
    pub(super) fn narrowed(&self, count: usize, x: &Matrix) -> Self {
        let z = (count < self.axes.ncols()).then(|| linalg::product(x, &self.axes));
        match z.and_then(|z| linalg::eigen(&linalg::inner(&z, &z))) {
            Some((_, vectors)) => Self {
                axes: &self.axes * vectors.columns(0, count),
                centres: &self.centres * vectors.columns(0, count),
            },
            None => self.clone(),
        }
    }
}
