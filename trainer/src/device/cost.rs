//! What a model costs on a board, from its shape alone.

use kernlet_core::Model;
use kernlet_core::arithmetic::TILE;
use kernlet_core::stages::Kernel;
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
    /// For one prediction, estimated.
    pub cycles: u64,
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
        let price = if board.fpu { WITH_FPU } else { WITHOUT_FPU };
        let [inputs, values, outputs] =
            [model.inputs().len(), model.rank(), model.outputs().len()].map(|count| count as f64);
        let tiles = |count: usize| count.div_ceil(TILE) as f64;
        let tile = match model.kernel() {
            None => 0.0,
            Some(Kernel::Gaussian) => inputs * price.difference + price.exponential + values * price.weight,
            Some(Kernel::GaussianDot) => {
                (inputs + 0.5) * price.product + price.exponential + values * price.weight
            }
            Some(Kernel::Polynomial { degree }) => {
                inputs * price.product + f64::from(degree - 1) * price.multiplication + values * price.weight
            }
            Some(Kernel::Helmholtz) => inputs * (price.difference + price.field_axis) + price.exponential,
        };
        let linear = if model.has_linear_part() {
            tiles(model.inputs().len()) * (price.tile / 2.0 + values * price.weight)
        } else {
            0.0
        };
        let mix =
            if model.mixes_by_scale() { 0.0 } else { tiles(model.outputs().len()) * values * price.product };
        let cycles = price.call
            + inputs * price.input
            + tiles(model.centres()) * (price.tile + tile)
            + linear
            + mix
            + outputs * price.output;
        Self {
            flash_bytes: model.flash_bytes(),
            ram_bytes: 4 * (model.inputs().len() + model.scratch_words()) + stack_bytes(board),
            cycles: cycles as u64,
        }
    }
}
