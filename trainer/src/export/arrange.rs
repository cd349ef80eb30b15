//! Dividing a fit's linear maps between the centres' weights and the mix, whichever way is smaller.

use std::f64::consts::LN_2;

use crate::couplings::Prior;
use crate::kernels::{Points, Shape, TASK_OFFSET};
use crate::linalg::{self, Matrix};
use crate::solve::{Fit, Scaling};

/// Outputs = (kernel values × weights) × mix + intercepts, with a mix and intercepts for each task.
pub(super) struct Arranged {
    /// Distinct, in standard units.
    pub centres: Matrix,
    /// A row for each centre. Each task has its own set of columns, or all share one.
    pub weights: Matrix,
    /// A row for each value, and a column for each output, in the user's units.
    pub mixes: Vec<Matrix>,
    /// One row each.
    pub intercepts: Vec<Matrix>,
}

impl Arranged {
    pub fn new(fit: &Fit, scaling: &Scaling) -> Self {
        let (weights, mut mixes, mut intercepts) = match &fit.kernel.shape {
            Shape::Plain => plain(fit),
            Shape::Field(gamma) => field(fit, *gamma),
            Shape::Tasks { prior, matrix } => tasks(fit, prior, matrix),
        };
        for (mix, intercepts) in mixes.iter_mut().zip(&mut intercepts) {
            // A field's parts follow its outputs, and have their scale but no share of the mean.
            for (j, axis) in scaling.outputs.iter().cycle().take(mix.ncols()).enumerate() {
                mix.column_mut(j).scale_mut(axis.spread);
                intercepts[j] =
                    intercepts[j] * axis.spread + if j < scaling.outputs.len() { axis.mean } else { 0.0 };
            }
        }
        let (centres, weights) = merge_copies(&fit.centres.x, weights);
        Self { centres, weights, mixes, intercepts }
    }

    pub fn values(&self) -> usize {
        self.mixes[0].nrows()
    }

    pub fn sets(&self) -> usize {
        (self.weights.ncols() / self.values()).max(1)
    }

    pub fn mixes_by_scale(&self) -> bool {
        let is_diagonal =
            |mix: &Matrix| mix.iter().enumerate().all(|(cell, &x)| x == 0.0 || cell % (mix.nrows() + 1) == 0);
        self.mixes.iter().all(|mix| mix.is_square() && is_diagonal(mix))
    }
}

type Maps = (Matrix, Vec<Matrix>, Vec<Matrix>);

/// A coupling of low rank keeps its directions, so that a centre has that many weights. Otherwise they
/// are multiplied in.
fn plain(fit: &Fit) -> Maps {
    let (rank, outputs) = (fit.prior.rank(), fit.weights.intercepts.ncols());
    let (weights, centres) = (fit.weights.weights.clone(), fit.centres.len().max(fit.centres.x.ncols()));
    let (weights, mix) = if centres * (outputs - rank) > rank * outputs {
        (weights, fit.prior.to_outputs(Matrix::identity(rank, rank)))
    } else {
        (fit.prior.to_outputs(weights), Matrix::identity(outputs, outputs))
    };
    (weights, vec![mix], vec![fit.weights.intercepts.clone()])
}

/// The core gives three sums for each axis: a = Σ kw, b = Σ k(δ·w)δ and c = Σ k(−q)w. With r² = 2 ln 2
/// · δ², the divergence-free part is (p − 1) a + 2 ln 2 (b + c), and the curl-free part a − 2 ln 2 · b.
fn field(fit: &Fit, gamma: f64) -> Maps {
    let axes = fit.centres.x.ncols();
    let divergence_free = [(axes - 1) as f64, 2.0 * LN_2, 2.0 * LN_2].map(|factor| gamma * factor);
    let curl_free = [1.0, -2.0 * LN_2, 0.0].map(|factor| (1.0 - gamma) * factor);
    let mix = Matrix::from_fn(3 * axes, 3 * axes, |value, output| {
        let parts = [divergence_free[value % 3], curl_free[value % 3]];
        if value / 3 == output % axes {
            [parts[0] + parts[1], parts[0], parts[1]][output / axes]
        } else {
            0.0
        }
    });
    let intercepts = fit.weights.intercepts.transpose().resize_horizontally(3 * axes, 0.0);
    (linalg::reshape(fit.weights.weights.clone(), fit.centres.len()), vec![mix], vec![intercepts])
}

/// With a coupling of low rank the tasks share their weights and differ in the mix. Otherwise each has
/// its own.
fn tasks(fit: &Fit, prior: &Prior, matrix: &Matrix) -> Maps {
    let (own, weights) = (&fit.centres.tasks, &fit.weights.weights);
    let (count, outputs) = (matrix.nrows(), weights.ncols());
    let spread = |factors: &Matrix| {
        Matrix::from_fn(own.len(), factors.ncols() * outputs, |c, k| {
            factors[(own[c] as usize, k / outputs)] * weights[(c, k % outputs)]
        })
    };
    let mut intercepts = vec![fit.weights.intercepts.clone(); count];
    own.iter()
        .zip(weights.row_iter())
        .for_each(|(&task, weights)| intercepts[task as usize] += weights * TASK_OFFSET);
    let identity = Matrix::identity(outputs, outputs);
    if 2 * prior.rank() > count || prior.rank() * outputs * count > own.len() * (count - prior.rank()) {
        return (spread(matrix), vec![identity; count], intercepts);
    }
    let directions = prior.to_directions(Matrix::identity(count, count));
    let mixes = (0..count)
        .map(|task| directions.view((task, 0), (1, prior.rank())).transpose().kronecker(&identity))
        .collect();
    (spread(&prior.weigh(directions)), mixes, intercepts)
}

fn merge_copies(centres: &Matrix, mut weights: Matrix) -> (Matrix, Matrix) {
    let mut kept = Vec::new();
    for (centre, first) in Points::new(centres.clone()).first_copies(None).into_iter().enumerate() {
        if centre == first {
            kept.push(centre);
        } else {
            weights.column_iter_mut().for_each(|mut column| column[first] += column[centre]);
        }
    }
    (centres.select_rows(&kept), weights.select_rows(&kept))
}
