//! What a model records of how it was made.

use serde::{Deserialize, Serialize};

use crate::filters::Strength;
use crate::kernels::Shape;
use crate::solve::{Fit, Scaling};
use crate::validation::{Evaluation, HeldOutBy};
use crate::{Family, Filter};

/// The choices of training. They travel in the model as JSON, without the fields that do not apply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notes {
    /// The kernel.
    pub kernel: Family,
    /// A polynomial kernel's degree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degree: Option<u32>,
    /// The kernel's width, in standard deviations of the inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<f32>,
    /// A field's divergence-free share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gamma: Option<f32>,
    /// A field's constant, which belongs to neither part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant: Option<Vec<f32>>,
    /// The coupling between the outputs, or between the tasks.
    pub coupling: String,
    /// Which of that coupling's candidates it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coupling_detail: Option<String>,
    /// The filter.
    pub filter: String,
    /// The filter's λ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lambda: Option<f32>,
    /// The filter's number of steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u32>,
    /// The rows that were fitted.
    pub rows: usize,
    /// The error on rows that took no part in any choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOut>,
}

/// The gist of an [`Assessment`](crate::Assessment).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldOut {
    /// See [`Evaluation::error`].
    pub error: f32,
    /// A classifier's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f32>,
    /// The number of rows.
    pub rows: usize,
    /// How they were held out.
    pub by: HeldOutBy,
}

impl HeldOut {
    pub(crate) fn new(evaluation: &Evaluation, by: HeldOutBy) -> Self {
        let accuracy = evaluation.confusion.as_ref().map(|confusion| confusion.accuracy as f32);
        Self {
            error: if evaluation.error.is_nan() { 1.0 } else { evaluation.error.min(f32::MAX.into()) as f32 },
            accuracy,
            rows: evaluation.rows,
            by,
        }
    }
}

impl Notes {
    pub(crate) fn new(
        filter: Filter,
        fit: &Fit,
        strength: Strength,
        scaling: &Scaling,
        rows: usize,
        held_out: Option<HeldOut>,
    ) -> Self {
        let kernel = &fit.kernel;
        let prior = if let Shape::Tasks { prior, .. } = &kernel.shape { prior } else { &fit.prior };
        let gamma = if let Shape::Field(gamma) = kernel.shape { Some(gamma as f32) } else { None };
        let constant = scaling
            .outputs
            .iter()
            .zip(&fit.weights.intercepts)
            .map(|(axis, intercept)| (axis.mean + axis.spread * intercept) as f32);
        Self {
            kernel: kernel.family,
            degree: (kernel.family == Family::Polynomial).then_some(kernel.degree),
            width: (kernel.family != Family::Linear).then_some(kernel.width as f32),
            gamma,
            constant: gamma.map(|_| constant.collect()),
            coupling: prior.name.into(),
            coupling_detail: Some(prior.detail.clone()).filter(|detail| !detail.is_empty()),
            filter: filter.name().into(),
            lambda: strength.ridge.map(|ridge| (ridge / rows as f64) as f32),
            iterations: strength.steps,
            rows,
            held_out,
        }
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("plain fields always serialise")
    }
}
