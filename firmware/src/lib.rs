//! The logic of a board that serves a kernlet model, portable over flash and serial port.
//!
//! An [`Instrument`] finds the model in a flash [`slot`], and answers the requests of the
//! [`protocol`]. Each file in `src/bin` adds one chip's UART, flash and watchdog to it.
#![no_std]

pub mod board;
#[cfg(all(target_os = "none", feature = "chip"))]
pub mod chip;
pub mod frame;
mod instrument;
mod predictor;
pub mod protocol;
pub mod slot;

pub use instrument::{Instrument, Next};
