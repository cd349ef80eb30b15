//! The weights behind learned centres: what holds them back, and how they are solved for.

use super::Placement;
use crate::couplings::Prior;
use crate::export::Arranged;
use crate::kernels::{Family, Kernel, Points, Shape, TASK_OFFSET};
use crate::linalg::{self, Cholesky, Matrix};
use crate::solve::{Fit, Weights};
use crate::tuning::Recipe;

/// Tasks that are more alike than this differ only by an offset.
const SAME: f64 = 0.99;
/// A ridge that holds a weight at 0.
const RIGID: f64 = 1e20;
/// The prior variance of all the centres' weights together. Wide kernels overlap, and their weights cancel.
const TOTAL_VARIANCE: f64 = 800.0;

/// All of a learned model that is settled before its centres move. A ridge penalises the squares of weights.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    /// Of width 1.
    pub kernel: Kernel,
    /// On the centres' weights it is this times their number.
    pub ridge: f64,
    /// Nothing if there is no linear part.
    pub linear_ridge: Option<f64>,
    pub tasks: usize,
    /// The share of a weight's prior variance that all tasks have in common.
    pub similarity: f64,
    pub offset_ridge: f64,
}

impl Terms {
    /// From the best plain recipe, and the best linear one. A ridge is the noise's variance over a weight's.
    pub fn new(best: &Recipe, linear: Option<&Recipe>, rows: usize) -> Self {
        let noise = best.error.powi(2);
        let ridge = (noise / TOTAL_VARIANCE).max(1e-11 * rows as f64);
        let linear_ridge =
            linear.and_then(|linear| Some(linear.strength.ridge? * linear.kernel.width.powi(2)));
        let (shape, tasks, similarity) = match &best.kernel.shape {
            Shape::Tasks { matrix, .. } => {
                let count = matrix.nrows() as f64;
                let similarity = (matrix.sum() - matrix.trace()) / (count * (count - 1.0)).max(1.0);
                (Shape::Plain, matrix.nrows(), similarity.clamp(1.0 - SAME, 1.0))
            }
            other => (other.clone(), 0, 1.0),
        };
        // The linear fit took for noise what the centres explain.
        let quieter = linear.map_or(1.0, |linear| (best.error / linear.error).powi(2).min(1.0));
        let linear_ridge = linear_ridge.map_or(noise, |own| own * quieter).max(1e-11 * rows as f64);
        let offset_ridge = noise.max(ridge) / TASK_OFFSET;
        Self {
            kernel: Self::kernel(shape),
            ridge,
            linear_ridge: Some(linear_ridge),
            tasks,
            similarity,
            offset_ridge,
        }
    }

    pub(super) fn kernel(shape: Shape) -> Kernel {
        let family = if matches!(shape, Shape::Field(_)) { Family::Helmholtz } else { Family::Gaussian };
        Kernel { family, width: 1.0, degree: 1, shape }
    }

    pub fn is_field(&self) -> bool {
        self.kernel.family == Family::Helmholtz
    }

    /// The sets of weights in the model.
    pub fn sets(&self) -> usize {
        if self.similarity > SAME { 1 } else { self.tasks }
    }

    /// The number of features.
    pub(super) fn size(&self, centres: usize, inputs: usize) -> usize {
        if self.is_field() { (centres + 1) * inputs } else { centres + inputs + 1 }
    }

    /// Each task's weights, from the lower triangle of its G = FᵀF and from its b = FᵀY.
    ///
    /// They are shared ones w plus its own (G + D)⁻¹ (b − G w). Taking those out leaves equations for w, to which
    /// the task adds D (G + D)⁻¹ times G and times b.
    pub(super) fn solve(
        &self,
        mut grams: Vec<Matrix>,
        mut rights: Vec<Matrix>,
        centres: usize,
    ) -> Option<Vec<Matrix>> {
        let size = grams[0].nrows();
        let (kernel, constants) =
            if self.is_field() { (size - size / (centres + 1), size / (centres + 1)) } else { (centres, 1) };
        let ridges = |share: f64, offset: f64| {
            Matrix::from_fn(size, 1, |feature, _| match feature {
                _ if feature < kernel => self.ridge * centres as f64 / share,
                _ if feature < size - constants => self.linear_ridge.unwrap_or(RIGID) / share,
                _ => offset,
            })
        };
        let factor = |mut gram: Matrix, ridges: &Matrix| {
            ridges.iter().enumerate().for_each(|(feature, ridge)| gram[(feature, feature)] += ridge);
            Cholesky::new(gram, 0.0)
        };
        let shared = ridges(self.similarity, 1e-9);
        if self.tasks == 0 {
            return Some(vec![factor(grams.pop()?, &shared)?.solve(rights.pop()?)]);
        }
        let own =
            ridges(if self.sets() == 1 { RIGID.recip() } else { 1.0 - self.similarity }, self.offset_ridge);
        let (mut sums, mut parts) = (linalg::zeros(size, size + rights[0].ncols()), Vec::new());
        for (mut gram, right) in grams.into_iter().zip(rights) {
            gram.fill_upper_triangle_with_lower_triangle();
            let both = linalg::beside(&[&gram, &right]);
            let part = factor(gram, &own)?.solve(both);
            sums += part.map_with_location(|feature, _, x| own[feature] * x);
            parts.push(part);
        }
        let shared = factor(sums.columns(0, size).into_owned(), &shared)?
            .solve(sums.columns_range(size..).into_owned());
        Some(
            parts
                .iter()
                .map(|part| &shared + part.columns_range(size..) - part.columns(0, size) * &shared)
                .collect(),
        )
    }

    /// The model of a placement and each task's weights.
    pub(super) fn arranged(&self, Placement { axes, centres }: &Placement, weights: &[Matrix]) -> Arranged {
        let (count, inputs, outputs) = (centres.nrows(), axes.nrows(), weights[0].ncols());
        if self.is_field() {
            let [own, intercepts] = [0..count * inputs, count * inputs..(count + 1) * inputs]
                .map(|rows| weights[0].rows_range(rows).into_owned());
            let (weights, scale) = (Weights { weights: own, intercepts, converged: true }, axes[0]);
            let kernel = Kernel { width: scale.abs().recip(), ..self.kernel.clone() };
            return Arranged::new(&Fit {
                kernel,
                prior: Prior::identity(1),
                centres: Points::new(centres / scale),
                weights,
            });
        }
        let sets = linalg::beside(&weights.iter().take(self.sets()).collect::<Vec<_>>());
        Arranged {
            kernel: self.kernel.clone(),
            axes: Some(axes.clone()),
            centres: centres.clone(),
            weights: sets.rows(0, count).into_owned(),
            linear: self.linear_ridge.map(|_| sets.rows(count, inputs).into_owned()),
            mixes: vec![Matrix::identity(outputs, outputs); weights.len()],
            intercepts: weights.iter().map(|own| own.rows(count + inputs, 1).into_owned()).collect(),
        }
    }
}
