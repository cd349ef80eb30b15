//! A model on the PC: its file, what it records of its training, and predictions for many rows.

mod bag_notes;
mod batch;
mod evaluate;
mod file;
mod lanes;
mod notes;
mod queries;
mod rows;

pub use bag_notes::{BagNotes, ClusterNotes};
pub use batch::predict;
pub use evaluate::{Comparison, Reading, evaluate};
pub use file::{ModelFile, write_whole};
pub use notes::{HeldOut, Notes};
pub use queries::{Predictions, Queries};
pub use rows::QueryReader;
