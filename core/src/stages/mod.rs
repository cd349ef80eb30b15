//! The stages of a prediction: inputs ─project→ z ─expand→ h ─mix→ outputs ─read→ answer.

mod expand;
mod helmholtz;
mod mix;
mod project;
mod read;

pub(crate) use expand::Expand;
pub use expand::{Kernel, MAX_DEGREE};
pub(crate) use mix::Mix;
pub(crate) use project::Project;
pub use read::MAX_CURVE_POINTS;
pub(crate) use read::Read;
