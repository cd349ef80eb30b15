//! Choosing fewer centres than rows, by k-means.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::Points;
use crate::linalg::{self, Matrix};
use crate::random::Random;

/// Lloyd's steps. Later ones hardly change a model's error.
const STEPS: usize = 6;
/// More rows than this many a centre add time, and nothing else.
const ROWS_A_CENTRE: usize = 8;
const FEWEST_ROWS: usize = 4000;

/// `count` centres, or the distinct points if those are fewer. Tasks share them by their number of rows.
pub(crate) fn choose_centres(points: &Points, count: usize, random: &mut Random) -> Points {
    let mut rows = points.distinct_rows();
    if rows.len() <= count {
        return points.rows(&rows);
    }
    rows.shuffle(random);
    rows.truncate(FEWEST_ROWS.max(ROWS_A_CENTRE * count));
    if points.tasks.is_empty() {
        return Points::new(points.rows(&rows).k_means(count, 1, random));
    }
    rows.sort_by_key(|&row| points.tasks[row]);
    let mut by_task: Vec<_> = rows.chunk_by(|&a, &b| points.tasks[a] == points.tasks[b]).collect();
    by_task.sort_by_key(|rows| rows.len());
    let (mut places, mut tasks, mut rows_left) = (Vec::new(), Vec::new(), rows.len());
    for (done, own) in by_task.iter().enumerate() {
        // The smallest tasks go first, and have a centre each if there are enough to go round.
        let left = count - tasks.len();
        let share = (left * own.len() / rows_left).max(usize::from(left >= by_task.len() - done));
        rows_left -= own.len();
        if share > 0 {
            places.extend_from_slice(points.rows(own).k_means(share, 1, random).transpose().as_slice());
            tasks.resize(places.len() / points.x.ncols(), points.tasks[own[0]]);
        }
    }
    Points { x: Matrix::from_row_slice(tasks.len(), points.x.ncols(), &places), tasks }
}

impl Points {
    /// Up to `count` centres, a row each. Each starts at the best of so many `draws`.
    pub fn k_means(&self, count: usize, draws: usize, random: &mut Random) -> Matrix {
        let mut centres = self.rows(&spread_rows(self, count, draws, random));
        for _ in 0..STEPS {
            let (mut sums, mut members) =
                (linalg::zeros(centres.len(), self.x.ncols()), vec![0.0; centres.len()]);
            for (row, centre) in nearest(self, &centres).into_iter().enumerate() {
                sums.row_mut(centre).zip_apply(&self.x.row(row), |sum, x| *sum += x);
                members[centre] += 1.0;
            }
            for (centre, &members) in members.iter().enumerate().filter(|(_, members)| **members > 0.0) {
                centres.x.set_row(centre, &(sums.row(centre) / members));
            }
        }
        centres.x
    }
}

/// The k-means++ start: each next row is drawn with a chance in proportion to its squared distance from
/// the rest. Of several `draws`, the one that leaves the least sum of those distances is kept.
fn spread_rows(points: &Points, count: usize, draws: usize, random: &mut Random) -> Vec<usize> {
    let with = |row: usize, before: &[f64]| {
        let mut distances = points.squared_distances(&points.place(row));
        distances.iter_mut().zip(before).for_each(|(new, old)| *new = old.min(*new));
        (row, distances.iter().sum::<f64>(), distances)
    };
    let (first, mut total, mut distances) = with(random.random_range(0..points.len()), &[]);
    let mut chosen = vec![first];
    while chosen.len() < count {
        let draw = |_| {
            let mut left = random.random::<f64>() * total;
            distances.iter().position(|&distance| {
                left -= distance;
                left < 0.0
            })
        };
        let drawn = (0..draws).filter_map(draw).map(|row| with(row, &distances));
        let Some(best) = drawn.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        chosen.push(best.0);
        (_, total, distances) = best;
    }
    chosen
}

/// The nearest centre to each point.
fn nearest(points: &Points, centres: &Points) -> Vec<usize> {
    const BLOCK: usize = 64;
    let norms = centres.squared_norms();
    let mut best = vec![(f64::NEG_INFINITY, 0); points.len()];
    for first in (0..centres.len()).step_by(BLOCK) {
        let block = linalg::view(&centres.x).subrows(first, BLOCK.min(centres.len() - first));
        let products = linalg::multiply(linalg::view(&points.x), block.transpose());
        for (centre, products) in (first..).zip(linalg::columns(&products)) {
            for (best, product) in best.iter_mut().zip(products) {
                let nearness = product - 0.5 * norms[centre];
                if nearness > best.0 {
                    *best = (nearness, centre);
                }
            }
        }
    }
    best.into_iter().map(|(_, centre)| centre).collect()
}
