//! A prediction for one row.

use core::mem::MaybeUninit;
use core::ptr;

use kernlet_core::{Model, Prediction, Query};

use crate::arrays::{Array, inputs_and_scratch};
use crate::model::Handle;
use crate::status::Status;

/// `kernlet_selector`.
#[repr(C)]
pub struct Selector {
    pub task: u32,
    pub position: f32,
}

impl Selector {
    /// The task and the position. A model that has neither is given the position, which it refuses.
    #[inline(always)]
    pub fn read(selector: Option<&Self>, model: &Model<'_>) -> (Option<u32>, Option<f32>) {
        selector.map_or((None, None), |own| {
            let has_tasks = model.task_count() > 0;
            (
                has_tasks.then_some(own.task),
                (!has_tasks || model.positions().is_some()).then_some(own.position),
            )
        })
    }
}

/// `kernlet_answer`.
#[repr(C)]
pub struct Answer {
    pub values: *const f32,
    pub value_count: usize,
    pub margins: *const f32,
    pub margin_count: usize,
    pub class_index: i32,
    pub relevant_count: f32,
    pub unfamiliar: bool,
}

impl Answer {
    const NONE: Self = Self {
        values: ptr::null(),
        value_count: 0,
        margins: ptr::null(),
        margin_count: 0,
        class_index: -1,
        relevant_count: 0.0,
        unfamiliar: true,
    };

    #[inline(always)]
    pub fn new(prediction: Prediction<'_>, relevant_count: f32) -> Self {
        Self {
            values: prediction.values.as_ptr(),
            value_count: prediction.values.len(),
            margins: prediction.margins.as_ptr(),
            margin_count: prediction.margins.len(),
            class_index: prediction.class.map_or(-1, u32::cast_signed),
            relevant_count,
            unfamiliar: prediction.unfamiliar,
        }
    }

    /// Leaves no earlier answer to be mistaken for this one.
    #[inline(always)]
    pub fn fill(
        answer: Option<&mut MaybeUninit<Self>>,
        predict: impl FnOnce() -> Result<Self, Status>,
    ) -> Status {
        Status::of(|| {
            let answer = answer.ok_or(Status::Argument)?;
            let found = predict().inspect_err(|_| _ = answer.write(Self::NONE))?;
            answer.write(found);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_predict(
    handle: Option<&Handle>,
    inputs: *const f32,
    count: usize,
    selector: Option<&Selector>,
    scratch: *mut f32,
    words: usize,
    answer: Option<&mut MaybeUninit<Answer>>,
) -> Status {
    Answer::fill(answer, || {
        let model = handle.ok_or(Status::Argument)?.model()?;
        // SAFETY: both are this call's, as the header asks.
        let (inputs, scratch) = unsafe { inputs_and_scratch(inputs, count, Array::new(scratch, words)?)? };
        let (task, position) = Selector::read(selector, model);
        Ok(Answer::new(model.predict(Query::new(inputs).task(task).at(position), scratch)?, 0.0))
    })
}
