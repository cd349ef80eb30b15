//! Runs a kernlet model, with the same bits on a PC and on a microcontroller.
//!
//! A model is a file that is used in place. Opening validates it once; after that only a wrong
//! input can fail. Nothing here allocates or panics, and the caller owns all memory.
//!
//! ```no_run
//! use kernlet_core::{Error, Model, Query};
//!
//! fn fat_content(file: &[u8], spectrum: &[f32]) -> Result<f32, Error> {
//!     let mut scratch = [0.0; 128];
//!     let model = Model::open(file)?;
//!     model.self_test(&mut scratch)?;
//!     Ok(model.predict(Query::new(spectrum), &mut scratch)?.values[0])
//! }
//! ```
#![no_std]

#[cfg(target_endian = "big")]
compile_error!("model files are little-endian and are read in place");

pub mod arithmetic;
mod background;
mod bag;
mod error;
pub mod format;
mod model;
mod predict;
mod self_test;
mod shape;
pub mod stages;
pub mod update;

pub use background::{Background, Overload, Scan};
pub use bag::{Bag, MAX_ITEMS, Pooled};
pub use error::Error;
pub use format::{Aligned, Names};
pub use model::Model;
pub use predict::{Prediction, Prepared, Query};
pub use shape::{CodedShape, PoolShape, Shape};
pub use stages::Responsibility;
