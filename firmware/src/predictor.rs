//! The requests that a model answers: a row's prediction, a bag's, and a scan's overload.

use kernlet_core::{Error, Model, Prediction, Query, Responsibility};

use crate::protocol::{Refusal, Request, Response};

/// A model, and what it is in the middle of.
pub(crate) struct Predictor<'a> {
    model: Model<'a>,
    open: Open,
}

/// What the working memory holds from one request to the next, with what its last addition was answered with.
enum Open {
    Nothing,
    Bag(Responsibility),
    Scan(f32),
}

impl<'a> Predictor<'a> {
    pub fn new(model: Model<'a>) -> Self {
        Self { model, open: Open::Nothing }
    }

    pub fn id(&self) -> u32 {
        self.model.id()
    }

    /// Gives up the working memory.
    pub fn close(&mut self) {
        self.open = Open::Nothing;
    }

    #[inline(never)]
    pub fn answer<'w>(
        &'w mut self,
        request: Request<'_>,
        working: &'w mut [f32],
    ) -> Result<Response<'w>, Refusal> {
        let Self { model, open } = self;
        let (row, scratch) = working.split_at_mut_checked(model.inputs().len()).unwrap_or_default();
        match request {
            Request::Predict { model: id, .. }
            | Request::Begin { model: id }
            | Request::Push { model: id, .. }
            | Request::Finish { model: id, .. }
            | Request::BeginScan { model: id, .. }
            | Request::Sample { model: id, .. }
            | Request::FinishScan { model: id, .. }
                if id != model.id() =>
            {
                Err(Refusal::OtherModel { found: model.id() })
            }
            Request::Predict { task, position, inputs, .. } => {
                let query = Query::new(aligned(inputs, row)?).task(task).at(position);
                Ok(response(marked(|| model.predict(query, scratch))?, None))
            }
            Request::Begin { .. } => {
                model.begin(scratch)?;
                *open = Open::Bag(Responsibility::default());
                Ok(Response::Done)
            }
            Request::Push { index, inputs, .. } => {
                let Open::Bag(last) = open else { return Err(Refusal::NoBag) };
                let mut bag = model.resume(scratch)?;
                if is_next(index, bag.items())? {
                    let item = aligned(inputs, row)?;
                    *last = marked(|| bag.push(item))?;
                }
                Ok(Response::Pushed(*last))
            }
            Request::Finish { items, task, position, .. } => {
                let Open::Bag(_) = open else { return Err(Refusal::NoBag) };
                let bag = model.resume(scratch)?;
                check_count(items, bag.items())?;
                let pooled = marked(|| bag.finish(task, position))?;
                Ok(response(pooled.prediction, Some(pooled.count)))
            }
            Request::BeginScan { inputs, .. } => {
                // If this fails, what follows must not add to the last subject's scan.
                *open = Open::Nothing;
                let inputs = aligned(inputs, row)?;
                marked(|| model.begin_scan(inputs, scratch))?;
                *open = Open::Scan(0.0);
                Ok(Response::Done)
            }
            Request::Sample { index, position, value, .. } => {
                let Open::Scan(last) = open else { return Err(Error::NoScan.into()) };
                let mut scan = model.resume_scan(scratch)?;
                if is_next(index, scan.samples())? {
                    *last = marked(|| scan.push(position, value))?;
                }
                Ok(Response::Residual(*last))
            }
            Request::FinishScan { samples, .. } => {
                let Open::Scan(_) = open else { return Err(Error::NoScan.into()) };
                let scan = model.resume_scan(scratch)?;
                check_count(samples, scan.samples())?;
                Ok(Response::Overload(marked(|| scan.finish())?))
            }
            _ => Err(Refusal::UnknownRequest),
        }
    }
}

fn check_count(expected: u32, count: u32) -> Result<(), Refusal> {
    if expected == count { Ok(()) } else { Err(Refusal::OutOfStep { count }) }
}

/// Whether `index` is the next of `count`, rather than the last sent again.
fn is_next(index: u32, count: u32) -> Result<bool, Refusal> {
    if count.checked_sub(1) == Some(index) { Ok(false) } else { check_count(index, count).map(|()| true) }
}

/// The inputs lie anywhere in the frame, and a Cortex-M0 faults on an unaligned word.
fn aligned<'r>(bytes: &[u8], row: &'r mut [f32]) -> Result<&'r [f32], Refusal> {
    let (words, []) = bytes.as_chunks() else { return Err(Refusal::UnknownRequest) };
    if words.len() != row.len() {
        return Err(Error::InputCount { expected: row.len() as u32, found: words.len() as u32 }.into());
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
