//! Predictions for many rows at once: the core's own code, across vector lanes and threads.

use kernlet_core::{Model, Prediction, Query};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::lanes::Lanes;
use crate::{Dataset, Error, Result};

/// Many queries for one model.
#[derive(Clone, Debug, Default)]
pub struct Queries {
    /// One row after another, each in the order of the model's inputs.
    pub inputs: Vec<f32>,
    /// For a model with tasks, each row's.
    pub tasks: Vec<u32>,
    /// To read a curve at one place, each row's position.
    pub positions: Vec<f32>,
}

impl Queries {
    /// Rows of inputs, one after another.
    pub fn new(inputs: Vec<f32>) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// A dataset's rows, for a model that has its columns and tasks.
    pub fn of(data: &Dataset) -> Self {
        let inputs = data.inputs().values.transpose().iter().map(|&x| x as f32).collect();
        Self {
            tasks: data.tasks().map(|tasks| tasks.indices().to_vec()).unwrap_or_default(),
            ..Self::new(inputs)
        }
    }

    /// The number of rows, if the lengths agree with each other and with the model.
    pub fn rows(&self, model: &Model<'_>) -> Result<usize> {
        let (inputs, rows) = (model.inputs().len(), self.inputs.len() / model.inputs().len());
        if rows * inputs != self.inputs.len()
            || [self.tasks.len(), self.positions.len()].iter().any(|&length| length != 0 && length != rows)
        {
            return Err(Error::Settings(format!(
                "the queries are not whole rows of {inputs} inputs, each with a task and a position or all without"
            )));
        }
        Ok(rows)
    }

    /// One row, of a model with this many inputs.
    pub(crate) fn query(&self, row: usize, inputs: usize) -> Query<'_> {
        Query::new(&self.inputs[row * inputs..][..inputs])
            .task(self.tasks.get(row).copied())
            .at(self.positions.get(row).copied())
    }
}

/// A model's answers to [`Queries`], in their order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Predictions {
    values: Vec<f32>,
    width: usize,
    classes: Vec<u32>,
}

impl Predictions {
    /// All the values, one row after another.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Each row's values.
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.width.max(1))
    }

    /// For a classifier, each row's index into the model's outputs.
    pub fn classes(&self) -> Option<&[u32]> {
        (!self.classes.is_empty()).then_some(&self.classes)
    }

    /// Whether every value has the same bits, and every class is the same.
    pub fn same_bits(&self, other: &Self) -> bool {
        bytemuck::cast_slice::<_, u32>(&self.values) == bytemuck::cast_slice::<_, u32>(&other.values)
            && self.classes == other.classes
    }

    pub(crate) fn push(&mut self, values: &[f32], class: Option<u32>) {
        self.width = values.len();
        self.values.extend_from_slice(values);
        self.classes.extend(class);
    }

    pub(crate) fn followed_by(mut self, other: Self) -> Self {
        self.width = self.width.max(other.width);
        self.values.extend(other.values);
        self.classes.extend(other.classes);
        self
    }
}

/// Predicts every row on this computer, with the bits that a board gives.
pub fn predict(model: &Model<'_>, queries: &Queries) -> Result<Predictions> {
    /// About a tenth of a millisecond, in numbers of the model read.
    const WORK_A_JOB: usize = 1 << 22;
    let rows = queries.rows(model)?;
    // A vector's lanes share a task, so a job is long enough to fill some for each.
    let job = (WORK_A_JOB * model.task_count().max(1) / (model.flash_bytes() / 4))
        .clamp(64 * model.task_count().max(1), 1 << 14)
        .next_multiple_of(64);
    let run =
        |first: usize| pulp::Arch::new().dispatch(Job { model, queries, rows: first..rows.min(first + job) });
    if rows <= job {
        return run(0);
    }
    let parts: Vec<_> = (0..rows).into_par_iter().step_by(job).map(run).collect();
    parts.into_iter().try_fold(Predictions::default(), |all, part| Ok(all.followed_by(part?)))
}

struct Job<'a> {
    model: &'a Model<'a>,
    queries: &'a Queries,
    rows: std::ops::Range<usize>,
}

impl WithSimd for Job<'_> {
    type Output = Result<Predictions>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { model, queries, rows } = self;
        let (inputs, outputs) = (model.inputs().len(), model.outputs().len());
        let (mut x, mut scratch) =
            (vec![Lanes::zero(simd); inputs], vec![Lanes::zero(simd); model.scratch_words()]);
        let task = |row: usize| queries.tasks.get(row).copied();
        let mut order: Vec<_> = rows.clone().collect();
        order.sort_by_key(|&row| task(row));

        // Each row's outputs and then its probe, as the first half of a prediction leaves them.
        let mut raw = vec![0.0; rows.len() * (outputs + 1)];
        for alike in order.chunk_by(|&a, &b| task(a) == task(b)) {
            for together in alike.chunks(Lanes::<S>::COUNT) {
                for (lane, &row) in together.iter().enumerate() {
                    for (x, &input) in x.iter_mut().zip(&queries.inputs[row * inputs..]) {
                        *x.lane(lane) = input;
                    }
                }
                let (y, mut probe) = model
                    .run(&x, task(together[0]), &mut scratch)
                    .map_err(|problem| Error::Row { row: together[0], problem })?;
                for (lane, &row) in together.iter().enumerate() {
                    for (raw, y) in raw[(row - rows.start) * (outputs + 1)..]
                        .iter_mut()
                        .zip(y.iter_mut().chain([&mut probe]))
                    {
                        *raw = *y.lane(lane);
                    }
                }
            }
        }
        let mut predictions =
            Predictions { values: Vec::with_capacity(rows.len() * outputs), ..Predictions::default() };
        for (row, raw) in rows.zip(raw.chunks_mut(outputs + 1)) {
            let (y, probe) = raw.split_at_mut(outputs);
            let Prediction { values, class, .. } = model
                .finish(queries.query(row, inputs), y, probe[0])
                .map_err(|problem| Error::Row { row, problem })?;
            predictions.push(values, class);
        }
        Ok(predictions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Progress, Settings, samples};

    /// The boards' tests reach only the widest vectors of the computer that runs them.
    #[test]
    fn narrower_vectors_give_the_same_bits() {
        let sets = [
            (samples::mid::volunteers(37, 1).unwrap(), false),
            (samples::field::samples(37, 2, 0.5, 0.1, 1).unwrap(), true),
        ];
        for (data, field) in sets {
            let settings = Settings { field, width: Some(2.0), assess: false, ..Settings::default() };
            let (file, queries) =
                (crate::train(&data, &settings, Progress::SILENT).unwrap().model, Queries::of(&data));
            let model = file.open();
            let (widest, job) = (predict(&model, &queries).unwrap(), || Job {
                model: &model,
                queries: &queries,
                rows: 0..37,
            });
            assert!(Simd::vectorize(pulp::Scalar::new(), job()).unwrap().same_bits(&widest));
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = pulp::x86::V3::try_new() {
                assert!(Simd::vectorize(avx2, job()).unwrap().same_bits(&widest));
            }
        }
    }
}
