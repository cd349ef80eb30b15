//! The arithmetic that every stage is made of. Its order of operations is part of the format.
//!
//! Every function here is inlined by force: on a PC it must land inside a caller that has vector
//! instructions enabled, and on a Cortex-M4 its values must stay in registers.

pub(crate) mod dual;
mod exp2;
pub mod fixed;
mod number;
pub(crate) mod sweep;
mod tile;

pub use exp2::{EXP2_CLAMP, exp2};
pub use number::{Number, ROUND};
pub(crate) use tile::Tile;
pub use tile::{Row, TILE};

/// Whether each floating-point operation is a call. That changes what is fastest, and never the bits.
pub(crate) const SOFT_FLOAT: bool = cfg!(soft_float);
