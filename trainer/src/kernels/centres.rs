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
        return Points::new(k_means(&points.rows(&rows), count, random));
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
            places.extend_from_slice(k_means(&points.rows(own), share, random).transpose().as_slice());
            tasks.resize(places.len() / points.x.ncols(), points.tasks[own[0]]);
        }
    }
    Points { x: Matrix::from_row_slice(tasks.len(), points.x.ncols(), &places), tasks }
}

fn k_means(points: &Points, count: usize, random: &mut Random) -> Matrix {
    let mut centres = points.rows(&spread_rows(points, count, random));
    for _ in 0..STEPS {
        let (mut sums, mut members) =
            (linalg::zeros(centres.len(), points.x.ncols()), vec![0.0; centres.len()]);
        for (row, centre) in nearest(points, &centres).into_iter().enumerate() {
            sums.row_mut(centre).zip_apply(&points.x.row(row), |sum, x| *sum += x);
            members[centre] += 1.0;
        }
        for (centre, &members) in members.iter().enumerate().filter(|(_, members)| **members > 0.0) {
            centres.x.set_row(centre, &(sums.row(centre) / members));
        }
    }
    centres.x
}

/// The k-means++ start: each next row is drawn with a chance in proportion to its squared distance from
/// the rest.
fn spread_rows(points: &Points, count: usize, random: &mut Random) -> Vec<usize> {
    let mut chosen = vec![random.random_range(0..points.len())];
    let mut distances = vec![f64::INFINITY; points.len()];
    while let (true, Some(&last)) = (chosen.len() < count, chosen.last()) {
        distances
            .iter_mut()
            .zip(points.squared_distances(&points.place(last)))
            .for_each(|(old, new)| *old = old.min(new));
        let mut left = random.random::<f64>() * distances.iter().sum::<f64>();
        let drawn = distances.iter().position(|&distance| {
            left -= distance;
            left < 0.0
        });
        let Some(row) = drawn else { break };
        chosen.push(row);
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
