//! Choosing the slot to run.

use super::{HEADER_BYTES, UpdateError, sequence};
use crate::Model;

/// The model to run, and where it is.
#[derive(Clone, Debug)]
pub struct Active<'a> {
    /// 0 or 1. An upload must go into the other.
    pub slot: usize,
    /// One more than that of the model before it.
    pub sequence: u32,
    /// It has passed its checksum and its test vectors.
    pub model: Model<'a>,
}

/// The newest model that passes its checks, or what is wrong with the newest there is.
///
/// `accept` adds the caller's own conditions, such as [`Model::check_columns`].
pub fn newest<'a, E: From<UpdateError>>(
    slots: [&'a [u8]; 2],
    scratch: &mut [f32],
    mut accept: impl FnMut(&Model<'_>) -> Result<(), E>,
) -> Result<Active<'a>, E> {
    let [a, b] = slots;
    let mut order = [(0, a), (1, b)];
    // The difference is signed, so that the numbers may wrap round.
    if sequence(a).zip(sequence(b)).is_some_and(|(a, b)| b.wrapping_sub(a) as i32 > 0) {
        order = [(1, b), (0, a)];
    }
    let mut first_refusal = None;
    for (slot, bytes) in order {
        let (Some(sequence), Some(file)) = (sequence(bytes), bytes.get(HEADER_BYTES..)) else { continue };
        match checked(file, scratch, &mut accept) {
            Ok(model) => return Ok(Active { slot, sequence, model }),
            Err(refusal) => first_refusal.get_or_insert(refusal),
        };
    }
    Err(first_refusal.unwrap_or_else(|| UpdateError::Empty.into()))
}

/// The same checks decide what is committed and what is run.
#[inline(never)]
pub(super) fn checked<'a, E: From<UpdateError>>(
    file: &'a [u8],
    scratch: &mut [f32],
    accept: &mut dyn FnMut(&Model<'_>) -> Result<(), E>,
) -> Result<Model<'a>, E> {
    let model = Model::open(file).map_err(UpdateError::Model)?;
    accept(&model)?;
    model.self_test(scratch).map_err(UpdateError::Model)?;
    Ok(model)
}
