//! Noticing that neighbouring rows are near copies, as along a trajectory or in repeated scans.

use rand::RngExt;

use crate::kernels::Points;
use crate::{linalg, random};

/// Neighbours are near copies if they are this much closer than two rows taken at random.
const NEAR: f64 = 0.4;
/// Rows have drifted apart at this much of that distance. Neighbours that start closer, and soon drift,
/// count too.
const APART: f64 = 0.7;
/// Most of a block should be out of reach of the next, so it is this many times the drifting apart.
const BLOCK_LAGS: usize = 8;
/// With fewer blocks, holding one out would be extrapolation more than a test.
const FEWEST_BLOCKS: usize = 25;
/// A gap this small beside the usual ones separates two scans of one sample.
const REPEAT: f64 = 0.25;
const PROBES: usize = 1000;

/// For each row, the first row of its stretch of the table.
pub(super) struct Neighbours {
    /// Stretches that are all one sample, with a jump before and after.
    pub repeats: Vec<usize>,
    /// Stretches long enough to have little in common.
    pub blocks: Vec<usize>,
}

impl Neighbours {
    /// Nothing, if the order of the rows says little about their inputs.
    pub fn of(points: &Points) -> Option<Self> {
        let rows = points.len();
        let longest = rows / FEWEST_BLOCKS.min(rows / 4).max(1);
        if rows < 20 {
            return None;
        }
        let mut random = random::seeded(0);
        let unrelated = linalg::median(
            (0..PROBES)
                .map(|_| points.distance(random.random_range(0..rows), random.random_range(0..rows)))
                .collect(),
        );
        let at_lag = |lag: usize| {
            linalg::median(
                (lag..rows)
                    .step_by(rows.div_ceil(PROBES) | 1)
                    .map(|row| points.distance(row - lag, row))
                    .collect(),
            )
        };
        // A table sorted by a category has close neighbours too, but they stay as close for many rows.
        if at_lag(1) >= (NEAR * unrelated).max(APART * at_lag(longest).min(unrelated)) {
            return None;
        }
        let mut lag = 1;
        while BLOCK_LAGS * lag < longest && at_lag(lag) < APART * unrelated {
            lag += lag.div_ceil(2);
        }
        let length = (BLOCK_LAGS * lag).min(longest);

        let gaps: Vec<_> = (0..rows).map(|row| points.distance(row.saturating_sub(1), row)).collect();
        let mut blocks = Vec::with_capacity(rows);
        while blocks.len() < rows {
            // A block ends at the widest gap near its length, which is between two samples if there are any.
            let start = blocks.len();
            let ends =
                (start + length - length / 2..=start + length + length / 2).filter(|_| start + length < rows);
            let width = |end: usize| {
                gaps.get(end)
                    .map_or(0.0, |gap| gap / (1.0 + end.abs_diff(start + length) as f64 / length as f64))
            };
            blocks
                .resize(ends.max_by(|&a, &b| width(a).total_cmp(&width(b))).unwrap_or(rows).min(rows), start);
        }
        let tiny = REPEAT * linalg::rms(gaps.iter().copied());
        let mut repeats: Vec<_> = (0..rows).collect();
        for row in (1..rows).filter(|&row| gaps[row] < tiny && blocks[row] != row) {
            repeats[row] = repeats[row - 1];
        }
        Some(Self { repeats, blocks })
    }
}
