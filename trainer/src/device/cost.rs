//! What a model costs on a board, from its shape alone.

use kernlet_core::{Model, Shape};
use serde::Serialize;

use super::prices::{self, Work};
use crate::Board;

/// The most stack that the core uses on a board, with the model's view. The tests measure it.
pub fn stack_bytes(board: &Board) -> usize {
    if board.fpu { 1344 } else { 1472 }
}

/// A model's needs.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cost {
    /// The model itself, without the code that runs it.
    pub flash_bytes: usize,
    /// The inputs, the scratch and the stack.
    pub ram_bytes: usize,
    /// The worst case for one prediction, or for finishing a bag.
    pub cycles: u64,
    /// The worst case for one item of a bag.
    pub item_cycles: Option<u64>,
}

impl Cost {
    /// What `model` needs on `board`.
    pub fn of(model: &Model<'_>, board: &Board) -> Self {
        Self {
            flash_bytes: model.flash_bytes(),
            ram_bytes: 4 * (model.inputs().len() + model.scratch_words()) + stack_bytes(board),
            cycles: worst_cycles(&model.shape(), board),
            item_cycles: worst_item_cycles(&model.shape(), board),
        }
    }
}

/// The most cycles that a prediction takes, or the finishing of a bag, whatever the inputs.
///
/// Without an FPU each floating-point operation is priced at its slowest, which is about twice the usual.
pub fn worst_cycles(shape: &Shape, board: &Board) -> u64 {
    total(&prices::prediction(shape), board)
}

/// The same for an item of a bag.
pub fn worst_item_cycles(shape: &Shape, board: &Board) -> Option<u64> {
    Some(total(&prices::item(shape.pool?), board))
}

fn total(work: &[Work], board: &Board) -> u64 {
    /// For mixtures of stages that the prices were not fitted on.
    const SPARE: [f64; 2] = [1.015, 1.05];
    let column = usize::from(!board.fpu);
    let cycles: f64 = work.iter().map(|&(_, count, prices)| count as f64 * f64::from(prices[column])).sum();
    (cycles * SPARE[column]).ceil() as u64
}
