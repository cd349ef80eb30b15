//! A model for the user's own firmware: C with its static library, or a Rust module.
//!
//! ```no_run
//! use kernlet::embed::{self, Name};
//!
//! let model = kernlet::ModelFile::load("fat.kern".as_ref())?;
//! std::fs::write("src/fat.rs", embed::rust_module(&model))?;
//! for (file, text) in embed::c_sources(&model, &Name::new("fat")) {
//!     std::fs::write(file, text)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod c;
pub(crate) mod cache;
mod library;
mod names;
mod rust;

pub use c::c_sources;
pub use library::{Library, Target, features_of};
pub use names::Name;
pub use rust::rust_module;
