//! Whether a model suits a board's slots and its RAM.

use kernlet_core::Model;
pub use kernlet_core::update::HEADER_BYTES;

use crate::board::Board;
use crate::protocol::Refusal;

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
