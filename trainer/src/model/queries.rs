//! Many queries for one model, and its answers.

use std::ops::Range;

use kernlet_core::{Model, Prediction, Query, Responsibility};

use crate::{Dataset, Error, Result};

/// Many queries for one model. For a model of bags, a query is a bag.
#[derive(Clone, Debug, Default)]
pub struct Queries {
    /// One row or item after another, each in the order of the model's inputs.
    pub inputs: Vec<f32>,
    /// For a model of bags, the number of items in each.
    pub bags: Vec<usize>,
    /// For a model with tasks, each query's.
    pub tasks: Vec<u32>,
    /// To read a curve at one place, each query's position.
    pub positions: Vec<f32>,
}

impl Queries {
    /// Rows of inputs, one after another.
    pub fn new(inputs: Vec<f32>) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// A dataset's rows or bags, for a model that has its columns and tasks.
    pub fn of(data: &Dataset) -> Self {
        let tasks = data.tasks().map(|tasks| tasks.indices().to_vec()).unwrap_or_default();
        let Some(bags) = data.bags() else {
            return Self { tasks, ..Self::new(data.given_values()) };
        };
        let sizes = bags.items().map(|items| items.len() / data.inputs().names.len()).collect();
        Self { tasks, bags: sizes, ..Self::new(bags.items().collect::<Vec<_>>().concat()) }
    }

    /// The number of queries, if the lengths agree with each other and with the model.
    pub fn rows(&self, model: &Model<'_>) -> Result<usize> {
        let (inputs, items) = (model.inputs().len(), self.inputs.len() / model.inputs().len());
        match (model.bag_column().is_some(), self.bags.is_empty()) {
            (true, true) if items > 0 => return Err(kernlet_core::Error::OnlyBags.into()),
            (false, false) => return Err(kernlet_core::Error::NoBags.into()),
            _ => {}
        }
        let (rows, counted) =
            if self.bags.is_empty() { (items, items) } else { (self.bags.len(), self.bags.iter().sum()) };
        if counted * inputs != self.inputs.len()
            || [self.tasks.len(), self.positions.len()].iter().any(|&length| length != 0 && length != rows)
        {
            return Err(Error::Settings(format!(
                "the queries are not whole rows of {inputs} inputs, each with a task and a position or all without"
            )));
        }
        Ok(rows)
    }

    /// One row, of a model with this many inputs. For a bag, only its task and position mean anything.
    pub(crate) fn query(&self, row: usize, inputs: usize) -> Query<'_> {
        Query::new(self.inputs.get(row * inputs..(row + 1) * inputs).unwrap_or_default())
            .task(self.tasks.get(row).copied())
            .at(self.positions.get(row).copied())
    }

    /// The numbers of each bag's items.
    pub(crate) fn spans(&self) -> Vec<Range<usize>> {
        let span = |end: &mut usize, size: &usize| Some(std::mem::replace(end, *end + size)..*end);
        self.bags.iter().scan(0, span).collect()
    }
}

/// A model's answers to [`Queries`], in their order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Predictions {
    values: Vec<f32>,
    margins: Vec<f32>,
    classes: Vec<u32>,
    unfamiliar: Vec<bool>,
    counts: Vec<f32>,
    relevance: Vec<f32>,
}

impl Predictions {
    /// All the values, one row after another.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Each row's values.
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks((self.values.len() / self.unfamiliar.len().max(1)).max(1))
    }

    /// How far the intervals of a row's first values reach on both sides. See [`Prediction::margins`].
    pub fn margins(&self, row: usize) -> &[f32] {
        let width = self.margins.len() / self.unfamiliar.len().max(1);
        &self.margins[row * width..][..width]
    }

    /// For a classifier, each row's index into the model's outputs.
    pub fn classes(&self) -> Option<&[u32]> {
        (!self.classes.is_empty()).then_some(&self.classes)
    }

    /// For each row, whether it is unlike the training data.
    pub fn unfamiliar(&self) -> &[bool] {
        &self.unfamiliar
    }

    /// For each bag, the effective count of its relevant items.
    pub fn counts(&self) -> &[f32] {
        &self.counts
    }

    /// For each item of each bag, its weight in the bag's exemplar. A bag's sum to 1.
    pub fn relevance(&self) -> &[f32] {
        &self.relevance
    }

    /// Whether every number has the same bits, and every class and flag is the same.
    pub fn same_bits(&self, other: &Self) -> bool {
        let bits = |all: &Self| {
            [&all.values, &all.margins, &all.counts, &all.relevance]
                .map(|numbers| bytemuck::pod_collect_to_vec::<_, u32>(numbers))
        };
        bits(self) == bits(other) && self.classes == other.classes && self.unfamiliar == other.unfamiliar
    }

    pub(crate) fn push(&mut self, prediction: Prediction<'_>) {
        self.push_parts([prediction.values, prediction.margins], prediction.class, prediction.unfamiliar);
    }

    pub(crate) fn push_parts(
        &mut self,
        [values, margins]: [&[f32]; 2],
        class: Option<u32>,
        unfamiliar: bool,
    ) {
        self.values.extend_from_slice(values);
        self.margins.extend_from_slice(margins);
        self.classes.extend(class);
        self.unfamiliar.push(unfamiliar);
    }

    /// Adds what only a bag has.
    pub(crate) fn push_bag(&mut self, count: f32, items: &[Responsibility]) {
        let highest = items.iter().map(|item| item.exponent).fold(f32::MIN, f32::max);
        let weights: Vec<_> =
            items.iter().map(|item| item.factor * (item.exponent - highest).exp2()).collect();
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        self.relevance.extend(weights.into_iter().map(|weight| (f64::from(weight) / total) as f32));
        self.counts.push(count);
    }

    pub(crate) fn followed_by(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        self.margins.extend(other.margins);
        self.classes.extend(other.classes);
        self.unfamiliar.extend(other.unfamiliar);
        self.counts.extend(other.counts);
        self.relevance.extend(other.relevance);
        self
    }
}
