//! What a board's slot has room for, known before there is a model.

use kernlet_core::arithmetic::TILE;

use super::{DOT_INPUTS, TEST_VECTORS, output_names};
use crate::{Board, Dataset};

/// It holds for any coupling. One of low rank would leave room for more.
pub(crate) struct Room {
    /// The most centres.
    pub centres: usize,
    /// Whether a linear model fits.
    pub linear: bool,
}

pub(crate) fn room(data: &Dataset, helmholtz: bool, board: &Board) -> Room {
    /// The header, the tags, the sizes and the notes.
    const DESCRIPTION_BYTES: usize = 1024;
    let (inputs, outputs) = (data.inputs().names.len(), output_names(data, helmholtz));
    let tasks = data.tasks().map(|tasks| tasks.names()).unwrap_or_default();
    let columns = data.class_column().into_iter().chain(data.tasks().map(|tasks| tasks.column()));
    let names: usize = [&data.inputs().names, &outputs, tasks]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .chain(columns)
        .map(|name| name.len() + 2)
        .sum();
    let (weights, sets) = (data.outputs().names.len(), tasks.len().max(1));
    let mix = sets * if helmholtz { 10 * outputs.len().next_multiple_of(TILE) } else { 2 * weights };
    let fixed = DESCRIPTION_BYTES
        + names
        + 4 * ((2 + TEST_VECTORS) * inputs + (1 + TEST_VECTORS) * outputs.len() + mix);
    let centre_bytes = 4 * (usize::from(inputs >= DOT_INPUTS && !helmholtz) + inputs + weights * sets);
    let free = kernlet_firmware::slot::capacity(board).saturating_sub(fixed);
    Room {
        centres: free / centre_bytes / TILE * TILE,
        linear: 4 * inputs.next_multiple_of(TILE) * weights * sets <= free,
    }
}
