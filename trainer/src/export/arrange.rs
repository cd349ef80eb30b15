//! A fitted function in the shape of the core's stages, with its linear maps divided between the centres'
//! weights and the mix whichever way is smaller.

use std::f64::consts::LN_2;

use kernlet_core::stages::Kernel as Stage;

use crate::couplings::Prior;
use crate::kernels::{Family, Kernel, Points, Shape, TASK_OFFSET};
use crate::linalg::{self, Matrix};
use crate::solve::Fit;

/// With z = x × `axes`, the values are k(z, centres) × `weights` + x × `linear`, and the outputs are the
/// values × a task's mix + its intercepts. All is in standard units.
#[derive(Clone, Debug)]
pub(crate) struct Arranged {
    /// Its shape is never that of tasks.
    pub kernel: Kernel,
    /// Without them z is x.
    pub axes: Option<Matrix>,
    /// Distinct. A linear model has none.
    pub centres: Matrix,
    /// A row for each centre. Each task has its own set of columns, or all share one.
    pub weights: Matrix,
    /// A row for each input, and the same columns.
    pub linear: Option<Matrix>,
    /// A row for each value, and a column for each output.
    pub mixes: Vec<Matrix>,
    /// One row each.
    pub intercepts: Vec<Matrix>,
}

impl Arranged {
    pub fn new(fit: &Fit) -> Self {
        let mut kernel = fit.kernel.clone();
        let (weights, mixes, intercepts) = match &fit.kernel.shape {
            Shape::Plain => plain(fit),
            Shape::Field(gamma) => field(fit, *gamma),
            Shape::Tasks { prior, matrix } => {
                kernel.shape = Shape::Plain;
                tasks(fit, prior, matrix)
            }
        };
        let (mut centres, mut weights, mut linear) = (fit.centres.x.clone(), weights, None);
        if kernel.family == Family::Linear {
            linear = Some(linalg::inner(&centres, &weights) / kernel.width.powi(2));
            (centres, weights) = (centres.resize_vertically(0, 0.0), weights.resize_vertically(0, 0.0));
        } else {
            (centres, weights) = needed(&centres, weights);
        }
        Self { kernel, axes: None, centres, weights, linear, mixes, intercepts }
    }

    /// The same function of inputs that `map` turns into this one's.
    pub fn after(self, map: Option<&Matrix>) -> Self {
        let Some(map) = map else { return self };
        let axes = self.axes.map_or_else(|| map.clone(), |axes| linalg::product(map, &axes));
        let linear = self.linear.map(|linear| linalg::product(map, &linear));
        Self { axes: (self.centres.nrows() > 0).then_some(axes), linear, ..self }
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

    /// Fills in its part of a model's shape. A Gaussian is taken to be in its dearer form.
    pub fn shape(&self, frame: kernlet_core::Shape) -> kernlet_core::Shape {
        kernlet_core::Shape {
            axes: self.axes.as_ref().map(Matrix::ncols),
            linear: self.linear.is_some(),
            kernel: stage(self.kernel.family, self.kernel.degree),
            centres: self.centres.nrows(),
            values: self.values(),
            sets: self.sets(),
            mixes_by_scale: self.mixes_by_scale(),
            ..frame
        }
    }

    /// Every set's values, for rows `x`. A field's are its components.
    pub fn values_at(&self, x: &Matrix) -> Matrix {
        let mut values = match &self.linear {
            Some(linear) => linalg::product(x, linear),
            None => linalg::zeros(x.nrows(), self.weights.ncols()),
        };
        if self.centres.nrows() > 0 {
            let z = self.axes.as_ref().map_or_else(|| x.clone(), |axes| linalg::product(x, axes));
            let gram = self.kernel.gram(&Points::new(z), &Points::new(self.centres.clone()));
            let weights = linalg::reshape(self.weights.clone(), gram.ncols());
            values += linalg::reshape(linalg::product(&gram, &weights), x.nrows());
        }
        values
    }

    /// What the exported model approximates, without a field's parts. Every reported figure comes from
    /// the core instead.
    pub fn outputs_at(&self, points: &Points) -> Matrix {
        let mut values = self.values_at(&points.x);
        if self.kernel.family == Family::Helmholtz {
            let constant = self.intercepts[0].as_slice()[..values.ncols()].to_vec();
            linalg::shift_runs(&mut values, &constant, 1.0);
            return values;
        } else if points.tasks.is_empty() {
            let mut outputs = linalg::product(&values, &self.mixes[0]);
            linalg::shift_runs(&mut outputs, self.intercepts[0].as_slice(), 1.0);
            return outputs;
        }
        let mut outputs = linalg::zeros(points.len(), self.mixes[0].ncols());
        for (row, task) in points.tasks.iter().map(|&task| task as usize).enumerate() {
            let own = values.view((row, task % self.sets() * self.values()), (1, self.values()));
            outputs.set_row(row, &(own * &self.mixes[task] + &self.intercepts[task]).row(0));
        }
        outputs
    }

    /// With the mixes multiplied into the weights, so that each value is an output.
    pub fn flattened(self) -> Self {
        if self.kernel.family == Family::Helmholtz || self.mixes_by_scale() {
            return self;
        }
        let multiplied = |weights: &Matrix| {
            let own = |task: usize| weights.columns(task % self.sets() * self.values(), self.values());
            let sets: Vec<_> = self.mixes.iter().enumerate().map(|(task, mix)| own(task) * mix).collect();
            linalg::beside(&sets.iter().collect::<Vec<_>>())
        };
        let (weights, linear) = (multiplied(&self.weights), self.linear.as_ref().map(multiplied));
        let outputs = self.mixes[0].ncols();
        Self { weights, linear, mixes: vec![Matrix::identity(outputs, outputs); self.mixes.len()], ..self }
    }
}

/// The core's name for a kernel.
pub(super) fn stage(family: Family, degree: u32) -> Option<Stage> {
    match family {
        Family::Linear => None,
        Family::Polynomial => Some(Stage::Polynomial { degree }),
        Family::Gaussian => Some(Stage::Gaussian),
        Family::Helmholtz => Some(Stage::Helmholtz),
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

/// Merges copies, and drops the centres that have no weight, as most rows have under SVR. One always stays.
fn needed(centres: &Matrix, mut weights: Matrix) -> (Matrix, Matrix) {
    let mut kept = Vec::new();
    for (centre, first) in Points::new(centres.clone()).first_copies(None).into_iter().enumerate() {
        if centre == first {
            kept.push(centre);
        } else {
            weights.column_iter_mut().for_each(|mut column| column[first] += column[centre]);
        }
    }
    kept.retain(|&centre| weights.row(centre).iter().any(|&weight| weight != 0.0));
    kept.extend(kept.is_empty().then_some(0));
    (centres.select_rows(&kept), weights.select_rows(&kept))
}
