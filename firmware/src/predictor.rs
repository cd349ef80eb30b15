//! The requests that a model answers: a row's prediction, and a bag's.

use kernlet_core::{Model, Prediction, Query, Responsibility};

use crate::protocol::{Refusal, Request, Response};

/// A model, with its working memory.
pub(crate) struct Predictor<'a> {
    model: Model<'a>,
    inputs: &'a mut [f32],
    /// Also holds the open bag.
    scratch: &'a mut [f32],
    /// If a bag is open, what its last item was answered with.
    last_item: Option<Responsibility>,
}

impl<'a> Predictor<'a> {
    pub fn new(model: Model<'a>, working: &'a mut [f32]) -> Self {
        let (inputs, scratch) = working.split_at_mut_checked(model.inputs().len()).unwrap_or_default();
        Self { model, inputs, scratch, last_item: None }
    }

    pub fn id(&self) -> u32 {
        self.model.id()
    }

    pub fn answer(&mut self, request: Request<'_>) -> Result<Response<'_>, Refusal> {
        let Self { model, inputs: row, scratch, last_item } = self;
        match request {
            Request::Predict { model: id, .. } | Request::Begin { model: id } if id != model.id() => {
                Err(Refusal::OtherModel { active: model.id() })
            }
            Request::Predict { task, position, inputs, .. } => {
                let query = Query::new(aligned(inputs, row)?).task(task).at(position);
                Ok(response(marked(|| model.predict(query, scratch))?, None))
            }
            Request::Begin { .. } => {
                model.begin(scratch)?;
                *last_item = Some(Responsibility::default());
                Ok(Response::Begun)
            }
            Request::Push { index, inputs } => {
                let (last, mut bag) = (last_item.as_mut().ok_or(Refusal::NoBag)?, model.resume(scratch)?);
                if index == bag.items() {
                    let item = aligned(inputs, row)?;
                    *last = marked(|| bag.push(item))?;
                } else if index.checked_add(1) != Some(bag.items()) {
                    return Err(Refusal::OutOfStep { items: bag.items() });
                }
                Ok(Response::Pushed(*last))
            }
            Request::Finish { items, task, position } => {
                let bag = last_item.ok_or(Refusal::NoBag).and_then(|_| Ok(model.resume(scratch)?))?;
                if items != bag.items() {
                    return Err(Refusal::OutOfStep { items: bag.items() });
                }
                let pooled = marked(|| bag.finish(task, position))?;
                Ok(response(pooled.prediction, Some(pooled.count)))
            }
            Request::Status => Err(Refusal::UnknownRequest),
        }
    }
}

/// The inputs lie anywhere in the frame, and a Cortex-M0 faults on an unaligned word.
fn aligned<'r>(bytes: &[u8], row: &'r mut [f32]) -> Result<&'r [f32], Refusal> {
    let (words, []) = bytes.as_chunks() else { return Err(Refusal::UnknownRequest) };
    if words.len() != row.len() {
        return Err(kernlet_core::Error::InputCount {
            expected: row.len() as u32,
            found: words.len() as u32,
        }
        .into());
    }
    for (input, word) in row.iter_mut().zip(words) {
        *input = f32::from_le_bytes(*word);
    }
    Ok(row)
}

fn response(prediction: Prediction<'_>, count: Option<f32>) -> Response<'_> {
    let Prediction { values, margins, class, unfamiliar, .. } = prediction;
    let [values, margins] = [values, margins].map(bytemuck::cast_slice);
    Response::Prediction { values, margins, class, unfamiliar, count }
}

#[inline(always)]
fn marked<T>(work: impl FnOnce() -> T) -> T {
    bench_mark();
    let result = work();
    bench_mark();
    result
}

/// `kernlet inspect --measure` counts what the emulator runs between two calls of this function.
#[inline(never)]
fn bench_mark() {
    core::hint::black_box(());
}
