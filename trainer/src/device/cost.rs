//! What a model costs on a board, from its shape alone.

use kernlet_core::arithmetic::TILE;
use kernlet_core::stages::Kernel;
use kernlet_core::{Model, Shape};
use serde::Serialize;

use crate::Board;

/// The most stack that the core uses on a board, with the model's view. The tests measure it.
pub fn stack_bytes(board: &Board) -> usize {
    if board.fpu { 704 } else { 896 }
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

/// Cycles for each kind of work, fitted to counts on the emulator. All but the first three are for a
/// tile of eight.
struct Prices {
    call: f64,
    input: f64,
    output: f64,
    tile: f64,
    difference: f64,
    product: f64,
    exponential: f64,
    multiplication: f64,
    weight: f64,
    field_axis: f64,
}

const WITH_FPU: Prices = Prices {
    call: 330.0,
    input: 15.0,
    output: 20.0,
    tile: 60.0,
    difference: 36.0,
    product: 28.0,
    exponential: 160.0,
    multiplication: 12.0,
    weight: 33.0,
    field_axis: 190.0,
};

const WITHOUT_FPU: Prices = Prices {
    call: 330.0,
    input: 630.0,
    output: 560.0,
    tile: 400.0,
    difference: 3850.0,
    product: 2540.0,
    exponential: 17800.0,
    multiplication: 1230.0,
    weight: 2540.0,
    field_axis: 14000.0,
};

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

/// The most cycles that a prediction takes, or the finishing of a bag.
pub fn worst_cycles(shape: &Shape, board: &Board) -> u64 {
    let price = if board.fpu { WITH_FPU } else { WITHOUT_FPU };
    let [inputs, axes, values, outputs] =
        [shape.inputs, shape.axes.unwrap_or(shape.inputs), shape.values, shape.outputs]
            .map(|count| count as f64);
    let tiles = |count: usize| count.div_ceil(TILE) as f64;
    let tile = match shape.kernel {
        None => 0.0,
        Some(Kernel::Gaussian) => axes * price.difference + price.exponential + values * price.weight,
        Some(Kernel::GaussianDot) => (axes + 0.5) * price.product + price.exponential + values * price.weight,
        Some(Kernel::Polynomial { degree }) => {
            axes * price.product + f64::from(degree - 1) * price.multiplication + values * price.weight
        }
        Some(Kernel::Helmholtz) => inputs * (price.difference + price.field_axis) + price.exponential,
    };
    let linear =
        if shape.linear { tiles(shape.inputs) * (price.tile / 2.0 + values * price.weight) } else { 0.0 };
    let mix = if shape.mixes_by_scale { 0.0 } else { tiles(shape.outputs) * values * price.product };
    let turn = tiles(shape.axes.unwrap_or(0)) * inputs * price.product;
    let body = inputs * price.input + turn + tiles(shape.centres) * (price.tile + tile) + linear;
    let guard = inputs * (0.7 + 0.1 * shape.checks as f64 + f64::from(shape.normalises) * 1.5) * price.input;
    (price.call + guard + body * if shape.half { 0.55 } else { 1.0 } + mix + outputs * price.output) as u64
}

/// The most cycles that an item of a bag takes.
pub fn worst_item_cycles(shape: &Shape, board: &Board) -> Option<u64> {
    let (pool, price) = (shape.pool?, if board.fpu { WITH_FPU } else { WITHOUT_FPU });
    let tile = price.tile + price.exponential + pool.tile_rows() as f64 * price.product;
    Some(
        (price.call + 2.0 * pool.inputs as f64 * price.input + pool.clusters.div_ceil(TILE) as f64 * tile)
            as u64,
    )
}
