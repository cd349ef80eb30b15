//! Looking after a board in the field: its report, a new model, and a restart.

use std::time::Duration;

use kernlet_firmware::protocol::{Health, Installed, Refusal, Request, Response};

use super::{Client, DeviceError, check_fit};
use crate::{Board, ModelFile, Progress};

/// The bytes of a model in one request. Every board's messages hold more.
const PIECE: usize = 1024;
/// Besides the usual patience: an erase can take 2 s, and a large model's test vectors longer.
const SLOW: Duration = Duration::from_secs(8);

/// What a board says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The firmware's version.
    pub firmware: String,
    /// The board's name.
    pub board: String,
    /// The model that it runs, or why there is none.
    pub model: Result<Installed, Refusal>,
    /// Why it last started, and its stack.
    pub health: Health,
}

impl Client {
    /// Asks the board about itself.
    ///
    /// A board that is still starting does not hear the question, but announces the same when it is ready.
    pub fn report(&mut self) -> Result<Report, DeviceError> {
        self.ask(&Request::Status, Duration::ZERO, |response| match response {
            Response::Status { firmware, board, model, health } => {
                Some(Report { firmware: firmware.into(), board: board.into(), model, health })
            }
            _ => None,
        })
    }

    /// The board's name, and the id of its model or why it has none.
    pub fn status(&mut self) -> Result<(String, Result<u32, Refusal>), DeviceError> {
        self.report().map(|report| (report.board, report.model.map(|model| model.id)))
    }

    /// Has the board check its model's checksum and test vectors again. A failure is a refusal.
    pub fn self_test(&mut self) -> Result<(), DeviceError> {
        self.order(&Request::SelfTest, SLOW)
    }

    /// Resets the board, and waits until it is back.
    pub fn restart(&mut self) -> Result<Report, DeviceError> {
        self.order(&Request::Restart, Duration::ZERO)?;
        self.report()
    }

    /// Sends a model into the idle slot, and waits until the board has checked it and runs it.
    ///
    /// Wherever this fails or is interrupted, the board has the model that it had, or the new one.
    pub fn upload(&mut self, file: &ModelFile, progress: Progress<'_>) -> Result<Report, DeviceError> {
        let (model, bytes) = (file.open(), file.bytes());
        // The board would refuse too, but only after erasing the model that it can fall back on.
        if let Some(board) = Board::named(&self.report()?.board) {
            check_fit(&model, board)?;
        }
        progress.report("erasing", 0.0);
        self.order(&Request::BeginUpload { length: bytes.len() as u32 }, SLOW)?;
        for (offset, piece) in (0..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            progress.report("uploading", f64::from(offset) / bytes.len() as f64);
            self.order(&Request::Upload { offset, bytes: piece }, SLOW)?;
        }
        progress.report("checking on the board", 1.0);
        self.order(&Request::Commit { model: model.id() }, SLOW)?;
        let report = self.report()?;
        match report.model {
            Ok(Installed { id, .. }) if id == model.id() => Ok(report),
            Ok(Installed { id: found, .. }) => Err(DeviceError::Refused(Refusal::OtherModel { found })),
            Err(refusal) => Err(DeviceError::Refused(refusal)),
        }
    }
}
