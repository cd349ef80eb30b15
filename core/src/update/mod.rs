//! Two slots of flash, and safe updates between them.
//!
//! A program runs the [`newest`] model that passes its checks, and an [`Upload`] writes the next
//! into the other slot. That slot's [`header`] is written last, so wherever power is lost, the next
//! start finds the old model or the new.
//!
//! ```
//! use kernlet_core::Model;
//! use kernlet_core::update::{self, Slot, UpdateError, Upload};
//!
//! const COLUMNS_HASH: u32 = 0x1234_5678;
//!
//! fn install(slots: &mut [impl Slot; 2], file: &[u8], scratch: &mut [f32]) -> Result<(), UpdateError> {
//!     let accept = |model: &Model<'_>| model.check_columns(COLUMNS_HASH).map_err(UpdateError::Model);
//!     let [a, b] = slots;
//!     let active = update::newest([a.bytes(), b.bytes()], scratch, accept);
//!     let (idle, other) = if active.is_ok_and(|active| active.slot == 0) { (b, a) } else { (a, b) };
//!     let mut upload = Upload::begin(idle, other.bytes(), file.len())?;
//!     for piece in file.chunks(100) {
//!         upload.write(idle, piece)?;
//!     }
//!     upload.finish(idle, scratch, accept)
//! }
//! ```

mod choose;
mod slot;
mod upload;

pub use choose::{Active, newest};
pub use slot::{BLOCK_BYTES, Block, FlashFailed, HEADER_BYTES, Slot, header, sequence};
pub use upload::Upload;

/// Why there is no model to run, or why an upload did not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum UpdateError {
    #[error(transparent)]
    Model(#[from] crate::Error),
    #[error("neither slot holds a model")]
    Empty,
    #[error("a slot must be a whole number of sectors, and a sector a multiple of 32 bytes")]
    Geometry,
    #[error("the model needs {needed} bytes of flash, and a slot holds {available}")]
    TooLarge { needed: u32, available: u32 },
    #[error("the upload was begun for {expected} bytes, and was given {found}")]
    Length { expected: u32, found: u32 },
    #[error("the flash could not be erased or written")]
    Flash,
    #[error("no upload is under way: begin again")]
    Closed,
}

impl From<FlashFailed> for UpdateError {
    fn from(_: FlashFailed) -> Self {
        Self::Flash
    }
}
