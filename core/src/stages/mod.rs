//! The stages of a prediction: inputs ─project→ z ─expand→ h ─mix→ outputs.

mod expand;
mod mix;
mod project;

pub(crate) use expand::Expand;
pub use expand::{Kernel, MAX_DEGREE};
pub(crate) use mix::Mix;
pub(crate) use project::Project;
