//! Predictions for many rows at once: the core's own code, across vector lanes and threads.

use std::ops::Range;

use kernlet_core::Model;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::lanes::Lanes;
use crate::{Error, Predictions, Queries, Result};

/// Predicts every row on this computer, with the bits that a board gives.
pub fn predict(model: &Model<'_>, queries: &Queries) -> Result<Predictions> {
    /// About a tenth of a millisecond, in numbers of the model read.
    const WORK_A_JOB: usize = 1 << 22;
    let rows = queries.rows(model)?;
    let (spans, items) = (queries.spans(), queries.inputs.len() / model.inputs().len());
    // A vector's lanes share a task, so a job is long enough to fill some for each.
    let job = (WORK_A_JOB * model.task_count().max(1) / (model.flash_bytes() / 4))
        .clamp(64 * model.task_count().max(1), 1 << 14)
        .next_multiple_of(64);
    let job = (job * rows).div_ceil(items.max(1)).max(1);
    let run = |first: usize| {
        let rows = first..rows.min(first + job);
        if !spans.is_empty() {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || bags(model, queries, &spans, rows),
            )
        } else if model.shape().half {
            one_by_one(model, queries, rows)
        } else {
            pulp::Arch::new().dispatch(Job { model, queries, rows })
        }
    };
    if rows <= job {
        return run(0);
    }
    let parts: Vec<_> = (0..rows).into_par_iter().step_by(job).map(run).collect();
    parts.into_iter().try_fold(Predictions::default(), |all, part| Ok(all.followed_by(part?)))
}

fn at(row: usize) -> impl Fn(kernlet_core::Error) -> Error {
    move |problem| Error::Row { row, problem }
}

/// Here the vectors run across a tile's clusters.
#[inline(always)]
fn bags(
    model: &Model<'_>,
    queries: &Queries,
    spans: &[Range<usize>],
    rows: Range<usize>,
) -> Result<Predictions> {
    let (inputs, mut scratch) = (model.inputs().len(), vec![0.0; model.scratch_words()]);
    let (mut predictions, mut items) = (Predictions::default(), Vec::new());
    for row in rows {
        let (mut bag, query) = (model.begin(&mut scratch)?, queries.query(row, inputs));
        items.clear();
        for item in spans[row].clone() {
            items.push(bag.push(&queries.inputs[item * inputs..][..inputs]).map_err(at(item))?);
        }
        let pooled = bag.finish(query.task, query.position).map_err(at(spans[row].start))?;
        predictions.push(pooled.prediction);
        predictions.push_bag(pooled.count, &items);
    }
    Ok(predictions)
}

fn one_by_one(model: &Model<'_>, queries: &Queries, rows: Range<usize>) -> Result<Predictions> {
    let (mut predictions, mut scratch) = (Predictions::default(), vec![0.0; model.scratch_words()]);
    for row in rows {
        predictions
            .push(model.predict(queries.query(row, model.inputs().len()), &mut scratch).map_err(at(row))?);
    }
    Ok(predictions)
}

/// Rows for a 32-bit model, one in each lane.
struct Job<'a> {
    model: &'a Model<'a>,
    queries: &'a Queries,
    rows: Range<usize>,
}

impl WithSimd for Job<'_> {
    type Output = Result<Predictions>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { model, queries, rows } = self;
        let (inputs, outputs, words) = (model.inputs().len(), model.outputs().len(), model.scratch_words());
        let (mut x, mut scratch) =
            (vec![Lanes::zero(simd); model.shape().inputs], vec![Lanes::zero(simd); words]);
        let (mut own_scratch, mut unfamiliar) = (vec![0.0; words], vec![false; rows.len()]);
        let task = |row: usize| queries.tasks.get(row).copied();
        let mut order: Vec<_> = rows.clone().collect();
        order.sort_by_key(|&row| task(row));

        // Each row's outputs and then its probe, as the second part of a prediction leaves them.
        let mut raw = vec![0.0; rows.len() * (outputs + 1)];
        for alike in order.chunk_by(|&a, &b| task(a) == task(b)) {
            for together in alike.chunks(Lanes::<S>::COUNT) {
                for (lane, &row) in together.iter().enumerate() {
                    let prepared = model
                        .prepare(&queries.inputs[row * inputs..][..inputs], &mut own_scratch)
                        .map_err(at(row))?;
                    unfamiliar[row - rows.start] = prepared.unfamiliar;
                    for (x, &input) in x.iter_mut().zip(prepared.inputs) {
                        *x.lane(lane) = input;
                    }
                }
                let (y, mut probe) =
                    model.run(&x, task(together[0]), &mut scratch).map_err(at(together[0]))?;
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
        let mut predictions = Predictions::default();
        for ((row, raw), unfamiliar) in rows.zip(raw.chunks_mut(outputs + 1)).zip(unfamiliar) {
            let (y, probe) = raw.split_at_mut(outputs);
            predictions
                .push(model.finish(queries.query(row, inputs), y, probe[0], unfamiliar).map_err(at(row))?);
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
