//! Boards: building their firmware, emulating them, talking to them, and what a model costs on them.

mod client;
mod cost;
mod emulator;
mod firmware;
pub mod prices;
#[cfg(unix)]
mod terminal;
pub mod trace;
mod upkeep;

use kernlet_core::Model;

pub use client::{Client, Link};
pub use cost::{Cost, stack_bytes, worst_cycles, worst_item_cycles};
pub use emulator::{Emulator, Measured, QEMU, measure, measure_each, measure_scan, qemu, slot_image};
pub use firmware::{cross_cargo, firmware};
pub use kernlet_firmware::protocol::{Health, Installed, Refusal, Start};
#[cfg(unix)]
pub use terminal::Terminal;
pub use upkeep::Report;

use crate::Board;

/// Why a board or its emulator gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum DeviceError {
    #[error(
        "the model does not fit the {board}: {refusal}; train it with `--board {board}`, or with fewer centres or columns"
    )]
    DoesNotFit { board: &'static str, refusal: Refusal },
    #[error("the board refused: {0}")]
    Refused(Refusal),
    #[error("the board did not answer; check the cable and the port, and that it runs kernlet's firmware")]
    Silent,
    #[error("the board speaks version {0} of the protocol, and this kernlet version {version}", version = kernlet_firmware::protocol::VERSION)]
    Version(u8),
    #[error("the board's answer does not match the request")]
    Confused,
    #[error("cannot open the serial port {port}: {reason}")]
    Port { port: String, reason: String },
    #[error("the link to the board failed: {0}")]
    Link(#[from] std::io::Error),
    #[error("`{tool}` could not be started ({reason}); install it with `{install}`")]
    Missing { tool: String, reason: String, install: String },
    #[error("the firmware did not build:\n{0}")]
    Build(String),
    #[error(transparent)]
    Flash(#[from] crate::flash::FlashError),
}

/// Checks that a board has the flash and the RAM for a model.
pub fn check_fit(model: &Model<'_>, board: &'static Board) -> Result<(), DeviceError> {
    kernlet_firmware::slot::check_fit(model, board)
        .map_err(|refusal| DeviceError::DoesNotFit { board: board.name, refusal })
}
