//! The messages between a PC and a board, as specified in `docs/protocol.md`.
//!
//! Postcard sends a variant's position, so a new one goes at the end.

use kernlet_core::update::UpdateError;
use kernlet_core::{Overload, Responsibility};
use serde::{Deserialize, Deserializer, Serialize};

/// The version of these messages.
pub const VERSION: u8 = 1;
/// The UART's speed, with 8 data bits, no parity and one stop bit.
pub const BAUD: u32 = 115_200;

/// What precedes every message, in every version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    /// The sender's [`VERSION`].
    pub version: u8,
    /// Chosen by the PC and repeated by the board, so that a late reply is not taken for another.
    pub sequence: u16,
}

/// From the PC. The response is [`Response::Done`] unless another is named.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Asks for [`Response::Status`].
    Status,
    /// Has the board check its model's checksum and test vectors again. This closes a bag or a scan.
    SelfTest,
    /// Has the board reset itself, once it has responded.
    Restart,
    /// Empties the idle slot.
    BeginUpload {
        /// The size of the model that is to come.
        #[serde(deserialize_with = "number")]
        length: u32,
    },
    /// The next piece of the model. The board writes a piece once, however often it is sent.
    Upload {
        /// The number of bytes before it.
        #[serde(deserialize_with = "number")]
        offset: u32,
        /// As many as a message holds.
        bytes: &'a [u8],
    },
    /// Has the board check the uploaded model, and switch to it.
    Commit {
        /// The id that it must have.
        #[serde(deserialize_with = "number")]
        model: u32,
    },
    /// Asks for [`Response::Prediction`].
    Predict {
        /// The [`id`](kernlet_core::Model::id) of the model that is to answer.
        #[serde(deserialize_with = "number")]
        model: u32,
        /// See [`Query::task`](kernlet_core::Query::task).
        task: Option<u32>,
        /// See [`Query::position`](kernlet_core::Query::position).
        position: Option<f32>,
        /// Little-endian `f32`s.
        inputs: &'a [u8],
    },
    /// Starts an empty bag.
    Begin {
        /// As for `Predict`.
        #[serde(deserialize_with = "number")]
        model: u32,
    },
    /// Adds an item to the bag, and asks for [`Response::Pushed`].
    Push {
        /// As for `Predict`.
        #[serde(deserialize_with = "number")]
        model: u32,
        /// The number of items before it. The board pools an item once, however often it is sent.
        #[serde(deserialize_with = "number")]
        index: u32,
        /// Little-endian `f32`s.
        inputs: &'a [u8],
    },
    /// Asks for the bag's [`Response::Prediction`]. The bag stays open.
    Finish {
        /// As for `Predict`.
        #[serde(deserialize_with = "number")]
        model: u32,
        /// The number of items that it must have.
        #[serde(deserialize_with = "number")]
        items: u32,
        /// As for `Predict`.
        task: Option<u32>,
        /// As for `Predict`.
        position: Option<f32>,
    },
    /// Predicts a subject's background, and starts an empty scan.
    BeginScan {
        /// As for `Predict`.
        #[serde(deserialize_with = "number")]
        model: u32,
        /// Little-endian `f32`s.
        inputs: &'a [u8],
    },
    /// Adds a sample to the scan, and asks for [`Response::Residual`].
    Sample {
        /// As for `Predict`.
        #[serde(deserialize_with = "number")]
        model: u32,
        /// The number of samples before it. The board counts a sample once, however often it is sent.
        #[serde(deserialize_with = "number")]
        index: u32,
        /// Where it was taken.
        position: f32,
        /// What was measured.
        value: f32,
    },
    /// Asks for the scan's [`Response::Overload`]. The scan stays open.
    FinishScan {
        /// As for `Predict`.
        #[serde(deserialize_with = "number")]
        model: u32,
        /// The number of samples that it must have.
        #[serde(deserialize_with = "number")]
        samples: u32,
    },
}

/// Called and not inlined, which saves 1.5 KiB of flash.
#[inline(never)]
fn number<'a, D: Deserializer<'a>>(from: D) -> Result<u32, D::Error> {
    u32::deserialize(from)
}

/// From the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response<'a> {
    /// Also sent once, unasked, when the board has started or switched models.
    Status {
        /// The firmware's version.
        firmware: &'a str,
        /// The board's name.
        board: &'a str,
        /// The model that passed its checks, or why there is none.
        model: Result<Installed, Refusal>,
        /// How the firmware is faring.
        health: Health,
    },
    /// The request cannot be served.
    Refused(Refusal),
    /// The request has been carried out.
    Done,
    /// The model's answer.
    Prediction {
        /// Little-endian `f32`s.
        values: &'a [u8],
        /// See [`Prediction::margins`](kernlet_core::Prediction::margins). Little-endian `f32`s.
        margins: &'a [u8],
        /// A classifier's choice.
        class: Option<u32>,
        /// See [`Prediction::unfamiliar`](kernlet_core::Prediction::unfamiliar).
        unfamiliar: bool,
        /// For a bag, the effective count of relevant items.
        count: Option<f32>,
    },
    /// The item is in the bag.
    Pushed(Responsibility),
    /// The sample, less its background.
    Residual(f32),
    /// The reading of the scan.
    Overload(Overload),
}

/// The model that a board runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    /// See [`Model::id`](kernlet_core::Model::id).
    pub id: u32,
    /// See [`Model::columns_hash`](kernlet_core::Model::columns_hash).
    pub columns_hash: u32,
    /// Its size.
    pub bytes: u32,
    /// 0 for slot A, or 1 for B.
    pub slot: u8,
    /// 1 after a probe has written it, and one more with each upload.
    pub sequence: u32,
    /// Whether the other slot holds a newer model, which failed its checks.
    pub fell_back: bool,
}

/// How the firmware is faring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    /// Why it last started.
    pub start: Start,
    /// The most stack that it has used since.
    pub stack_bytes: u32,
}

/// Why a board last started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// Power, the reset pin, a probe or a request.
    #[default]
    Ordinary,
    /// The firmware had hung.
    Watchdog,
    /// The processor had faulted, or the firmware had panicked.
    Fault,
}

/// Why a board gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Refusal {
    #[error("the firmware does not know this request: it is from another version of kernlet")]
    UnknownRequest,
    #[error("the board holds no model")]
    NoModel,
    #[error("the board holds another model (id {found:#010x})")]
    OtherModel { found: u32 },
    #[error("the model needs {needed} bytes of flash, and a slot holds {available}")]
    Flash { needed: u32, available: u32 },
    #[error("the model needs {needed} bytes of working RAM, and the firmware has {available}")]
    Ram { needed: u32, available: u32 },
    #[error("the model has {needed} inputs, or outputs and margins, and a message carries {available}")]
    Message { needed: u32, available: u32 },
    #[error(transparent)]
    Model(#[from] kernlet_core::Error),
    #[error("no bag has been begun: the board may have been reset")]
    NoBag,
    #[error("the request is out of step with the board, whose count stands at {count}")]
    OutOfStep { count: u32 },
    #[error("no upload has been begun: the board may have been reset, so upload the model again")]
    NoUpload,
    #[error("its flash could not be erased or written")]
    FlashFailed,
}

impl From<UpdateError> for Refusal {
    fn from(error: UpdateError) -> Self {
        match error {
            UpdateError::Model(error) => Self::Model(error),
            UpdateError::Empty => Self::NoModel,
            UpdateError::TooLarge { needed, available } => Self::Flash { needed, available },
            UpdateError::Length { expected, found } => {
                Self::Model(kernlet_core::Error::Length { expected, found })
            }
            UpdateError::Closed => Self::NoUpload,
            _ => Self::FlashFailed,
        }
    }
}
