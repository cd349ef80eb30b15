//! Standardised inputs, with the task of each: what a kernel compares.

use std::collections::HashMap;

use crate::linalg::{self, Matrix};

#[derive(Clone, Debug)]
pub(crate) struct Points {
    /// A row for each point.
    pub x: Matrix,
    /// Empty if there are no tasks.
    pub tasks: Vec<u32>,
}

impl Points {
    pub fn new(x: Matrix) -> Self {
        Self { x, tasks: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.x.nrows()
    }

    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select_rows(rows),
            tasks: rows.iter().filter_map(|&row| self.tasks.get(row).copied()).collect(),
        }
    }

    pub fn squared_norms(&self) -> Vec<f64> {
        self.squared_distances(&vec![0.0; self.x.ncols()])
    }

    /// From each point to `place`.
    pub fn squared_distances(&self, place: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.len()];
        for (axis, at) in linalg::columns(&self.x).zip(place) {
            sums.iter_mut().zip(axis).for_each(|(sum, x)| *sum += (x - at) * (x - at));
        }
        sums
    }

    pub fn place(&self, row: usize) -> Vec<f64> {
        self.x.row(row).iter().copied().collect()
    }

    pub fn distance(&self, a: usize, b: usize) -> f64 {
        self.x.row(a).metric_distance(&self.x.row(b))
    }

    /// The typical distance from a point to the nearest other that is not a copy of it.
    pub fn spacing(&self) -> f64 {
        const PROBES: usize = 32;
        let nearest = |row| {
            self.squared_distances(&self.place(row)).into_iter().filter(|&d| d > 0.0).min_by(f64::total_cmp)
        };
        linalg::median((0..self.len()).step_by(self.len().div_ceil(PROBES)).filter_map(nearest).collect())
            .sqrt()
    }

    /// For each point, the first that equals it, and also has the same row of `beside`.
    pub fn first_copies(&self, beside: Option<&Matrix>) -> Vec<usize> {
        // 128 bits of hash stand for a row, and are built a column at a time, as the matrices are stored.
        let mut hashes: Vec<u128> = (0..self.len())
            .map(|row| self.tasks.get(row).map_or(0, |&task| u128::from(task) << 64))
            .collect();
        for column in linalg::columns(&self.x).chain(beside.into_iter().flat_map(linalg::columns)) {
            for (hash, x) in hashes.iter_mut().zip(column) {
                const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
                *hash = (*hash ^ u128::from((x + 0.0).to_bits()))
                    .wrapping_mul(ODD)
                    .rotate_left(61)
                    .wrapping_mul(ODD);
            }
        }
        let mut firsts = HashMap::with_capacity(self.len());
        hashes.into_iter().enumerate().map(|(row, hash)| *firsts.entry(hash).or_insert(row)).collect()
    }

    /// The rows that are not copies of earlier ones.
    pub fn distinct_rows(&self) -> Vec<usize> {
        self.first_copies(None)
            .into_iter()
            .enumerate()
            .filter(|(row, first)| row == first)
            .map(|(row, _)| row)
            .collect()
    }
}
