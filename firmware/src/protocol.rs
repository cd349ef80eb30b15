//! The messages between a PC and a board, as specified in `docs/protocol.md`.
//!
//! Postcard sends a variant's position, so a new one goes at the end.

use kernlet_core::Responsibility;
use kernlet_core::update::UpdateError;
use serde::{Deserialize, Serialize};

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

/// From the PC.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Asks for [`Response::Status`].
    Status,
    /// Asks for [`Response::Prediction`].
    Predict {
        /// The [`id`](kernlet_core::Model::id) of the model that is to answer.
        model: u32,
        /// See [`Query::task`](kernlet_core::Query::task).
        task: Option<u32>,
        /// See [`Query::position`](kernlet_core::Query::position).
        position: Option<f32>,
        /// Little-endian `f32`s.
        inputs: &'a [u8],
    },
    /// Starts an empty bag, and asks for [`Response::Begun`].
    Begin {
        /// As for `Predict`.
        model: u32,
    },
    /// Adds an item to the bag, and asks for [`Response::Pushed`].
    Push {
        /// The number of items before it. The board pools an item once, however often it is sent.
        index: u32,
        /// Little-endian `f32`s.
        inputs: &'a [u8],
    },
    /// Asks for the bag's [`Response::Prediction`]. The bag stays open.
    Finish {
        /// The number of items that it must have.
        items: u32,
        /// As for `Predict`.
        task: Option<u32>,
        /// As for `Predict`.
        position: Option<f32>,
    },
}

/// From the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response<'a> {
    /// Also sent once, unasked, when the board has started.
    Status {
        /// The board's name.
        board: &'a str,
        /// The id of the model that passed its checks, or why there is none.
        model: Result<u32, Refusal>,
    },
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
    /// The request cannot be served.
    Refused(Refusal),
    /// The bag is empty.
    Begun,
    /// The item is in the bag.
    Pushed(Responsibility),
}

/// Why a board gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Refusal {
    #[error("the firmware does not know this request: it is from another version of kernlet")]
    UnknownRequest,
    #[error("the board holds no model")]
    NoModel,
    #[error("the board holds another model (id {active:#010x})")]
    OtherModel { active: u32 },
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
    #[error("the board's bag has {items} items, which is not what the request expects")]
    OutOfStep { items: u32 },
    #[error(transparent)]
    Update(UpdateError),
}

impl From<UpdateError> for Refusal {
    fn from(error: UpdateError) -> Self {
        match error {
            UpdateError::Model(error) => Self::Model(error),
            UpdateError::Empty => Self::NoModel,
            UpdateError::TooLarge { needed, available } => Self::Flash { needed, available },
            other => Self::Update(other),
        }
    }
}
