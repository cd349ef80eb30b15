//! Real numbers as 16-bit ones, two to a word, scaled so that no sum of them can wrap.

use kernlet_core::arithmetic::fixed::GROUP;

use crate::linalg::{Cholesky, Matrix};

/// The size of the largest 16-bit number.
pub(super) const LARGEST: f64 = 32_768.0;

/// Two whole numbers in one word.
pub(super) fn pair(low: f64, high: f64) -> i32 {
    i32::from(low as i16 as u16) | i32::from(high as i16) << 16
}

/// For each four columns of `weights`: their entry in each of `heads`, and then each two rows as pairs.
/// All are padded with zeros.
pub(super) fn quads(heads: &[&[f64]], weights: &Matrix) -> Vec<i32> {
    let (mut words, at) =
        (Vec::new(), |row: usize, column: usize| weights.get((row, column)).map_or(0.0, |&weight| weight));
    for columns in (0..weights.ncols()).step_by(GROUP).map(|first| first..first + GROUP) {
        for head in heads {
            words.extend(columns.clone().map(|column| head.get(column).map_or(0, |&head| head as i32)));
        }
        for row in (0..weights.nrows()).step_by(2) {
            words.extend(columns.clone().map(|column| pair(at(row, column), at(row + 1, column))));
        }
    }
    words
}

/// The most by which `weights` can be multiplied, so that each fits 16 bits, and their products with
/// any 16-bit numbers, added to `offset` times as much, fit 32.
pub(super) fn headroom(weights: &[f64], offset: f64) -> f64 {
    let (largest, sum) = weights.iter().fold((0.0, 0.0), |(most, sum), w| (w.abs().max(most), sum + w.abs()));
    ((LARGEST - 1.0) / largest).min((2.0 * LARGEST - 1.0) / (sum + offset.abs() / LARGEST))
}

/// Rounds each column so that ‖Lᵀ(rounded − `exact`)‖ is small, with L Lᵀ the `metric` (Babai's
/// method): the numbers still to come make up for what each rounding loses.
pub(super) fn rounded(mut exact: Matrix, metric: &Cholesky) -> Matrix {
    let (lower, size) = (metric.lower(), exact.nrows());
    let mut lost = vec![0.0; size];
    for column in exact.as_mut_slice().chunks_mut(size) {
        for index in (0..size).rev() {
            let below = &lower.as_slice()[index * size..][index..size];
            let owed: f64 = below[1..].iter().zip(&lost[index + 1..]).map(|(l, lost)| l * lost).sum();
            let whole = (column[index] + owed / below[0]).round();
            (lost[index], column[index]) = (column[index] - whole, whole);
        }
    }
    exact
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{linalg, random};

    #[test]
    fn rounding_in_a_metric_loses_far_less_where_the_columns_are_alike() {
        let mut random = random::seeded(1);
        let features =
            Matrix::from_fn(200, 30, |row, _| (row as f64).sin() + 0.01 * random::normal(&mut random));
        let exact = Matrix::from_fn(30, 20, |_, _| 50.0 * random::normal(&mut random));
        let metric = Cholesky::new(linalg::inner(&features, &features), 0.0).unwrap();
        let loss = |whole: Matrix| (&features * (whole - &exact)).norm();
        assert!(loss(rounded(exact.clone(), &metric)) < 0.3 * loss(exact.map(f64::round)));
    }
}
