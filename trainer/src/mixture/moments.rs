//! Each cluster's responsibility-weighted sums of 1, z and z zᵀ.
//!
//! They are taken in the cluster's own whitened coordinates z, where its items have a mean near 0 and a
//! covariance near I. So nothing cancels, however narrow, flat or far from the origin the cluster is.

use pulp::Simd;

use super::Covariance;
use super::densities::{Densities, Density};
use super::tile::{Summary, Tile};
use super::wide::{VECTORS, Wide};

/// Products are summed in squares of this side, which fit sixteen registers.
const BLOCK: usize = 3;

pub(super) struct Moments {
    pub log_likelihood: f64,
    pub clusters: Vec<Sums>,
}

/// Σ r u uᵀ for u = (1, z): its lower triangle by rows, or just its first column and its diagonal.
#[derive(Clone)]
pub(super) struct Sums {
    covariance: Covariance,
    values: Vec<f64>,
}

impl Sums {
    fn place(&self, row: usize, column: usize) -> usize {
        match self.covariance {
            Covariance::Diagonal => 2 * row + usize::from(column > 0),
            Covariance::Full => row * (row + 1) / 2 + column,
        }
    }

    /// The sum of the responsibilities.
    pub fn count(&self) -> f64 {
        self.values[0]
    }

    pub fn mean(&self, input: usize) -> f64 {
        self.values[self.place(input + 1, 0)] / self.count()
    }

    pub fn covariance(&self, a: usize, b: usize) -> f64 {
        self.values[self.place(a.max(b) + 1, a.min(b) + 1)] / self.count() - self.mean(a) * self.mean(b)
    }

    #[inline(always)]
    fn add_diagonal<S: Simd>(&mut self, density: &Density, cluster: usize, tile: &mut Tile<S>) {
        let zero = Wide::splat(tile.simd, 0.0);
        self.values[0] += tile.weigh(cluster, 0.0);
        for (input, axis) in density.axes().enumerate() {
            let (mut first, mut second) = (zero, zero);
            for (&weight, x) in tile.weights.iter().zip(tile.items.chunks_exact(tile.inputs)) {
                let z = axis.whiten(x[input]);
                let weighed = weight * z;
                (first, second) = (first + weighed, weighed.mul_add(z, second));
            }
            let place = self.place(input + 1, 0);
            self.values[place] += first.sum();
            self.values[place + 1] += second.sum();
        }
    }

    #[inline(always)]
    fn add_full<S: Simd>(&mut self, density: &Density, cluster: usize, tile: &mut Tile<S>) {
        let (simd, inputs, side) = (tile.simd, tile.inputs, (tile.inputs + 1).next_multiple_of(BLOCK));
        tile.weigh(cluster, 0.0);
        // √r u for each group, padded to whole blocks.
        let scaled = &mut tile.spare;
        scaled.resize(tile.weights.len() * side, Wide::splat(simd, 0.0));
        for ((u, x), weight) in
            scaled.chunks_exact_mut(side).zip(tile.items.chunks_exact(inputs)).zip(&tile.weights)
        {
            let root = weight.sqrt();
            u[0] = root;
            density.whiten(
                x,
                &mut tile.scratch,
                #[inline(always)]
                |input, z| u[input + 1] = root * z,
            );
        }
        for top in (0..side).step_by(BLOCK) {
            for left in (0..=top).step_by(BLOCK) {
                let mut block = [[simd.splat_f32s(0.0); BLOCK]; BLOCK];
                for u in scaled.chunks_exact(side) {
                    let (rows, columns) = (&u[top..][..BLOCK], &u[left..][..BLOCK]);
                    for vector in 0..VECTORS {
                        for (sums, row) in block.iter_mut().zip(rows) {
                            for (sum, column) in sums.iter_mut().zip(columns) {
                                *sum = simd.mul_add_e_f32s(row.1[vector], column.1[vector], *sum);
                            }
                        }
                    }
                }
                for (row, sums) in (top..).zip(block) {
                    for (column, sum) in (left..).zip(sums) {
                        if column <= row && row <= inputs {
                            let place = self.place(row, column);
                            self.values[place] += f64::from(simd.reduce_sum_f32s(sum));
                        }
                    }
                }
            }
        }
    }
}

impl Summary for Moments {
    fn empty(densities: &Densities) -> Self {
        let mut sums = Sums { covariance: densities.covariance, values: Vec::new() };
        sums.values = vec![0.0; sums.place(densities.inputs + 1, 0)];
        Self { log_likelihood: 0.0, clusters: vec![sums; densities.clusters.len()] }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, densities: &Densities, tile: &mut Tile<S>) {
        self.log_likelihood += tile.log_likelihood;
        for (cluster, (sums, density)) in self.clusters.iter_mut().zip(&densities.clusters).enumerate() {
            match densities.covariance {
                Covariance::Diagonal => sums.add_diagonal(density, cluster, tile),
                Covariance::Full => sums.add_full(density, cluster, tile),
            }
        }
    }

    fn merge(mut self, later: Self) -> Self {
        self.log_likelihood += later.log_likelihood;
        for (sums, later) in self.clusters.iter_mut().zip(later.clusters) {
            sums.values.iter_mut().zip(later.values).for_each(|(sum, later)| *sum += later);
        }
        self
    }
}
