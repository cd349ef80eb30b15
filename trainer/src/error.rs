//! Why a job was refused or failed.

use std::path::{Path, PathBuf};

use crate::device::DeviceError;
use crate::table::TableError;

/// What the library's fallible functions return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and the place, and where it can, what to try.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A table is not as it should be.
    #[error("{}: {problem}", path.display())]
    Table {
        /// The table.
        path: PathBuf,
        /// What is wrong, and on which line.
        problem: TableError,
    },
    /// A file is not a sound model.
    #[error("{}: {problem}", path.display())]
    ModelFile {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        problem: kernlet_core::Error,
    },
    /// A model or a query was refused by the core.
    #[error(transparent)]
    Model(#[from] kernlet_core::Error),
    /// One row of a batch has no answer.
    #[error("row {}: {problem}", row + 1)]
    Row {
        /// The row, counting from 0. Among bags it is the item, or the first item of the bag.
        row: usize,
        /// Why.
        problem: kernlet_core::Error,
    },
    /// No model can be learned from this data.
    #[error("{0}")]
    Data(String),
    /// The settings contradict each other or the data.
    #[error("{0}")]
    Settings(String),
    /// The job is larger than kernlet or this computer can take.
    #[error("{0}")]
    TooLarge(String),
    /// A board or its emulator failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

impl Error {
    /// Names the file that an I/O error is about.
    pub fn file(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |source| Self::File { path: path.to_owned(), source }
    }
}
