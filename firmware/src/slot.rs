//! A model's place in flash: a sequence number, a commit word, and then the model.

use kernlet_core::Model;

use crate::board::Board;
use crate::protocol::Refusal;

/// The size of what precedes the model.
pub const HEADER_BYTES: usize = 8;

/// Written last. Erased flash is all ones and QEMU's unloaded flash all zeros, so both are empty.
const COMMITTED: [u8; 4] = *b"SLOT";

/// The start of a slot that holds a model.
pub fn header(sequence: u32) -> [u8; HEADER_BYTES] {
    bytemuck::cast([sequence.to_le_bytes(), COMMITTED])
}

/// The size of the largest model that a board holds.
pub const fn capacity(board: &Board) -> usize {
    board.slots[0].bytes - HEADER_BYTES
}

/// Checks that a board has the flash and the RAM for a model.
pub fn check_fit(model: &Model<'_>, board: &Board) -> Result<(), Refusal> {
    let exceeds =
        |needed: usize, available: usize| (needed > available).then_some((needed as u32, available as u32));
    let (inputs, outputs) = (model.inputs().len(), model.outputs().len() + model.margins().len());
    if let Some((needed, available)) = exceeds(model.flash_bytes(), capacity(board)) {
        Err(Refusal::Flash { needed, available })
    } else if let Some((needed, available)) =
        exceeds(4 * (inputs + model.scratch_words()), 4 * board.working_words)
    {
        Err(Refusal::Ram { needed, available })
    } else if let Some((needed, available)) = exceeds(inputs.max(outputs), board.message_values) {
        Err(Refusal::Message { needed, available })
    } else {
        Ok(())
    }
}

/// The newest model that passes its checks, or what is wrong with the newest there is.
pub(crate) fn newest_model<'a>(
    slots: [&'a [u8]; 2],
    board: &Board,
    scratch: &mut [f32],
) -> Result<Model<'a>, Refusal> {
    let mut committed = slots.map(|slot| {
        let (sequence, rest) = slot.split_first_chunk()?;
        Some((u32::from_le_bytes(*sequence), rest.strip_prefix(&COMMITTED)?))
    });
    if committed[1].map(|(sequence, _)| sequence) > committed[0].map(|(sequence, _)| sequence) {
        committed.reverse();
    }
    let mut first_refusal = None;
    for (_, bytes) in committed.into_iter().flatten() {
        match checked(bytes, board, scratch) {
            Ok(model) => return Ok(model),
            Err(refusal) => first_refusal.get_or_insert(refusal),
        };
    }
    Err(first_refusal.unwrap_or(Refusal::NoModel))
}

fn checked<'a>(bytes: &'a [u8], board: &Board, scratch: &mut [f32]) -> Result<Model<'a>, Refusal> {
    let model = Model::open(bytes)?;
    check_fit(&model, board)?;
    model.self_test(scratch)?;
    Ok(model)
}
