//! What a model records of how it was made.

use serde::{Deserialize, Serialize};

use super::BagNotes;
use crate::background::BackgroundNotes;
use crate::export::Arranged;
use crate::filters::Strength;
use crate::kernels::{Kernel, Shape};
use crate::shrink::Learned;
use crate::solve::{Fit, Preparation, Scaling};
use crate::validation::{Evaluation, HeldOutBy};
use crate::{Family, Filter};

/// The choices of training. They travel in the model as JSON, without the fields that do not apply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notes {
    /// The kernel.
    pub kernel: Family,
    /// Whether the centres and their axes were learned, rather than taken from the rows or from k-means.
    #[serde(default, skip_serializing_if = "is_default")]
    pub learned: bool,
    /// What was done to the inputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub preparation: Preparation,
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
    /// Whether the solver ran out of work before it reached its tolerance.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconverged: bool,
    /// The rows, or the bags, that were fitted.
    pub rows: usize,
    /// For a model of bags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bags: Option<BagNotes>,
    /// For a model that subtracts a background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<BackgroundNotes>,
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
    /// The same error, or a classifier's accuracy, on the tenth of the rows that lie farthest from the mean.
    /// It is set beside the error of predicting the mean on all rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlying: Option<f32>,
    /// The share of new values that the intervals should cover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f32>,
    /// The number of rows.
    pub rows: usize,
    /// How they were held out.
    pub by: HeldOutBy,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl HeldOut {
    pub(crate) fn new(all: &Evaluation, outlying: &Evaluation, by: HeldOutBy, coverage: Option<f64>) -> Self {
        let accuracy = |rows: &Evaluation| rows.confusion.as_ref().map(|confusion| confusion.accuracy as f32);
        let ratios = outlying.outputs.iter().zip(&all.outputs).map(|(own, all)| own.rmse / all.rmse_of_mean);
        let error = |error: f64| if error.is_nan() { 1.0 } else { error.min(f32::MAX.into()) as f32 };
        let outlying_error = error(crate::linalg::mean(ratios.filter(|ratio| ratio.is_finite())));
        Self {
            error: error(all.error),
            accuracy: accuracy(all),
            outlying: (outlying.rows > 0).then(|| accuracy(outlying).unwrap_or(outlying_error)),
            coverage: coverage.map(|coverage| coverage as f32),
            rows: all.rows,
            by,
        }
    }
}

impl Notes {
    fn new(kernel: &Kernel, filter: Filter, strength: Strength, rows: usize) -> Self {
        Self {
            kernel: kernel.family,
            learned: false,
            preparation: Preparation::Standard,
            degree: (kernel.family == Family::Polynomial).then_some(kernel.degree),
            width: None,
            gamma: if let Shape::Field(gamma) = kernel.shape { Some(gamma as f32) } else { None },
            constant: None,
            coupling: "independent".into(),
            coupling_detail: None,
            filter: filter.name().into(),
            lambda: strength.ridge.map(|ridge| (ridge / rows as f64) as f32),
            iterations: strength.steps,
            unconverged: false,
            rows,
            bags: None,
            background: None,
            held_out: None,
        }
    }

    pub(crate) fn of_fit(filter: Filter, fit: &Fit, strength: Strength, rows: usize) -> Self {
        let prior = if let Shape::Tasks { prior, .. } = &fit.kernel.shape { prior } else { &fit.prior };
        Self {
            coupling: prior.name.into(),
            coupling_detail: Some(prior.detail.clone()).filter(|detail| !detail.is_empty()),
            unconverged: !fit.weights.converged,
            ..Self::new(&fit.kernel, filter, strength, rows)
        }
    }

    pub(crate) fn of_learned(learned: &Learned, rows: usize) -> Self {
        let terms = &learned.terms;
        let plain = Self::new(&terms.kernel, Filter::TIKHONOV, Strength::ridge(learned.ridge()), rows);
        let coupling_detail = (terms.tasks > 0).then(|| format!("similarity {:.2}", terms.similarity));
        let coupling = if terms.tasks > 0 { "common".into() } else { plain.coupling.clone() };
        Self { learned: true, coupling, coupling_detail, ..plain }
    }

    /// Adds what every kind of fit has.
    pub(crate) fn completed(
        self,
        fit: &Arranged,
        scaling: &Scaling,
        held_out: Option<HeldOut>,
        bags: Option<BagNotes>,
    ) -> Self {
        let constant = scaling
            .outputs
            .iter()
            .zip(&fit.intercepts[0])
            .map(|(axis, own)| (axis.mean + axis.spread * own) as f32);
        let has_width = self.kernel != Family::Linear && (!self.learned || self.gamma.is_some());
        Self {
            preparation: scaling.preparation,
            width: has_width.then_some(fit.kernel.width as f32),
            constant: self.gamma.map(|_| constant.collect()),
            bags,
            held_out,
            ..self
        }
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("plain fields always serialise")
    }
}
