//! Error bars from held-out residuals, by split conformal prediction.

use std::collections::HashMap;

use crate::{Matrix, Predictions, linalg};

/// The value that a new one stays within with the chance `share`, given those so far and the group of each.
///
/// Every group counts alike, and so does the new value's own: with too few groups this is the largest.
pub(crate) fn conformal(mut values: Vec<(f64, usize)>, share: f64) -> f64 {
    let mut sizes = HashMap::<usize, f64>::new();
    values.iter().for_each(|&(_, group)| *sizes.entry(group).or_default() += 1.0);
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * (sizes.len() + 1) as f64 - 1e-9;
    let reaches = |(_, group): &&(f64, usize)| {
        left -= sizes[group].recip();
        left <= 0.0
    };
    values.iter().find(reaches).or(values.last()).map_or(0.0, |&(value, _)| value)
}

/// For each output, the half width of an interval with this `coverage`.
pub(crate) fn margins(
    truth: &Matrix,
    predictions: &Predictions,
    groups: &[usize],
    coverage: f64,
) -> Vec<f64> {
    let margin = |(output, truth): (usize, &[f64])| {
        let misses =
            truth.iter().zip(predictions.rows()).map(|(truth, row)| (truth - f64::from(row[output])).abs());
        let observed = misses.zip(groups.iter().copied()).filter(|(miss, _)| !miss.is_nan());
        conformal(observed.collect(), coverage).min(f32::MAX.into())
    };
    linalg::columns(truth).enumerate().map(margin).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_rows_give_the_usual_order_statistic() {
        let rows = |count: usize| (1..=count).rev().map(|row| (row as f64, row)).collect();
        assert_eq!([99, 19, 5].map(|count| conformal(rows(count), 0.9)), [90.0, 18.0, 5.0]);
    }

    #[test]
    fn a_large_group_counts_once() {
        let values = (0..1000).map(|_| (0.0, 0)).chain((1..9).map(|group| (group as f64, group))).collect();
        assert_eq!(conformal(values, 0.5), 4.0);
    }
}
