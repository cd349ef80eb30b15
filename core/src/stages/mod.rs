//! The stages of a prediction: items ─pool→ x ─project→ z ─expand→ h ─mix→ outputs ─read→ answer.
//!
//! The guard watches x. A 16-bit model has its own project and expand.

mod categories;
mod expand;
mod guard;
mod half;
mod helmholtz;
mod mix;
mod normalise;
mod pool;
mod project;
mod read;

pub(crate) use categories::Categories;
pub use categories::indicators;
pub(crate) use expand::Expand;
pub use expand::{Kernel, MAX_DEGREE};
pub use guard::FAMILIAR_RADIUS;
pub(crate) use guard::Guard;
pub(crate) use half::Half;
pub(crate) use mix::Mix;
pub use normalise::normalise;
pub use pool::Responsibility;
pub(crate) use pool::{Pool, power_of_two};
pub(crate) use project::Project;
pub use read::MAX_CURVE_POINTS;
pub(crate) use read::Read;

/// Cuts `count` rows off the front.
#[inline(always)]
pub(crate) fn take<'a, Row>(rows: &mut &'a [Row], count: usize) -> Option<&'a [Row]> {
    let (front, rest) = rows.split_at_checked(count)?;
    *rows = rest;
    Some(front)
}
