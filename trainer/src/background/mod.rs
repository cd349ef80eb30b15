//! Background subtraction: reading what a scan holds beyond the curve that a model expects of its subject.
//!
//! ```
//! use kernlet::background::{Subtraction, subtract};
//! use kernlet::{Family, Progress, Settings, samples::mid};
//!
//! let settings = Settings {
//!     kernel: Some(Family::Linear),
//!     positions: Some(mid::POSITIONS.into()),
//!     background: Some(Subtraction::of_profile(mid::POSITIONS.map(mid::response).into(), mid::CALIBRATION)),
//!     ..Settings::default()
//! };
//! let trained = kernlet::train(&mid::volunteers(84, 1)?, &settings, Progress::SILENT)?;
//!
//! let patient = &mid::patients(1, 2)[0];
//! let scan = patient.scan(mid::POSITIONS, &mut kernlet::random::seeded(3));
//! let overload = subtract(&trained.model.open(), &scan)?.overload;
//! assert!((f64::from(overload.value) - patient.overload).abs() < 3.0);
//! # Ok::<(), kernlet::Error>(())
//! ```

mod scans;
mod subtraction;
mod tables;

use kernlet_core::Model;
pub use kernlet_core::Overload;
pub use scans::{ScanColumns, Scans};
pub use subtraction::{BackgroundNotes, Subtraction};
pub use tables::{read_profile, read_weights};

use crate::{Error, Result};

/// One subject, and what the instrument measured.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// In the order of the model's inputs.
    pub inputs: Vec<f32>,
    /// Each sample's position and value, in the order in which they were taken.
    pub samples: Vec<[f32; 2]>,
}

/// A scan without its background.
#[derive(Clone, Debug, PartialEq)]
pub struct Subtracted {
    /// One for each sample.
    pub residuals: Vec<f32>,
    /// The reading of them all.
    pub overload: Overload,
}

/// Runs a scan through the core, as a board does. A refused sample is an [`Error::Row`].
pub fn subtract(model: &Model<'_>, scan: &Scan) -> Result<Subtracted> {
    let mut scratch = vec![0.0; model.scratch_words()];
    let mut open = model.begin_scan(&scan.inputs, &mut scratch)?;
    let push = |(row, &[position, value]): (usize, &[f32; 2])| {
        open.push(position, value).map_err(|problem| Error::Row { row, problem })
    };
    let residuals = scan.samples.iter().enumerate().map(push).collect::<Result<_>>()?;
    Ok(Subtracted { residuals, overload: open.finish()? })
}
