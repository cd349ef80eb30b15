//! The linear algebra between a standardised problem and a kernel's weights.
//!
//! A [`Design`] is a problem, a kernel and its centres. Tikhonov's filter solves it through a
//! [`Smoother`], which also validates without refitting. The others run on a [`System`], which
//! holds every fold at once.

mod design;
mod fit;
pub(crate) mod missing;
mod normal;
mod preparation;
mod problem;
mod scaling;
mod smoother;
mod spectrum;
mod system;

pub(crate) use design::Design;
pub(crate) use fit::{Fit, Weights};
pub(crate) use normal::Normal;
pub use preparation::Preparation;
pub(crate) use problem::Problem;
pub(crate) use scaling::{Axis, OutputScale, Scaling, standardise};
pub(crate) use smoother::{Residual, Smoother};
pub(crate) use spectrum::Spectra;
pub(crate) use system::System;
