//! Train kernel models on a PC, and run them on a microcontroller with the same bits.
//!
//! Data flows one way. A [`table`] becomes a [`Dataset`]; [`train`] tunes, fits and exports a
//! [`ModelFile`]; and [`predict`] or a [`device`] runs it, both through `kernlet-core`.
//!
//! ```
//! use std::sync::Arc;
//!
//! use kernlet::{Progress, Queries, Settings, couplings, samples::mid};
//!
//! let volunteers = mid::volunteers(84, 1)?;
//! let settings = Settings { coupling: Some(Arc::new(couplings::Polynomial::PARABOLA)), ..Settings::default() };
//! let trained = kernlet::train(&volunteers, &settings, Progress::SILENT)?;
//! assert!(trained.assessment.is_some_and(|held_out| held_out.evaluation.error < 0.5));
//!
//! let patient = Queries::new(vec![35.0, 175.0, 72.0, 30.0, 21.0, 84.0]);
//! let background = kernlet::predict(&trained.model.open(), &patient)?;
//! assert_eq!(background.values().len(), mid::POSITIONS.len());
//! # Ok::<(), kernlet::Error>(())
//! ```

pub mod background;
mod bags;
pub mod couplings;
mod data;
pub mod device;
pub mod embed;
mod error;
mod export;
mod filters;
pub mod flash;
mod kernels;
pub mod limits;
mod linalg;
pub mod mixture;
mod model;
mod progress;
pub mod random;
pub mod report;
pub mod samples;
mod search;
mod shrink;
mod solve;
pub mod table;
mod train;
mod tuning;
mod validation;

pub use bags::Select;
pub use data::{Bags, Columns, Dataset, Input, Labels, LeftOut, Roles, Unused};
pub use error::{Error, Result};
pub use filters::Filter;
pub use kernels::Family;
pub use kernlet_core::{Model, Query, Shape};
pub use kernlet_firmware::board::{BOARDS, Board};
pub use linalg::Matrix;
pub use model::{
    BagNotes, ClusterNotes, Comparison, HeldOut, ModelFile, Notes, Predictions, Queries, QueryReader,
    Reading, evaluate, predict, write_whole,
};
pub use progress::{Listener, Progress};
pub use shrink::Tradeoff;
pub use solve::Preparation;
pub use train::{Assessment, Centres, Precision, Settings, Trained, train};
pub use tuning::PathPoint;
pub use validation::{Confusion, Evaluation, HeldOutBy, OutputError, Validation};
