//! A model on the PC: its file, what it records of its training, and predictions for many rows.

mod batch;
mod file;
mod lanes;
mod notes;
mod rows;

pub use batch::{Predictions, Queries, predict};
pub use file::{ModelFile, write_whole};
pub use notes::{HeldOut, Notes};
pub use rows::{QueryReader, evaluate};
