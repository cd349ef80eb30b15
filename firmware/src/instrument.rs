//! The board's behaviour: find the model, then answer requests.

use embedded_io::{Read, Write};

use crate::board::Board;
use crate::frame::{self, Gatherer};
use crate::predictor::Predictor;
use crate::protocol::{Refusal, Request, Response, VERSION};
use crate::slot;

/// A board's state, in memory that the caller owns.
pub struct Instrument<'a> {
    board: &'a Board,
    predictor: Result<Predictor<'a>, Refusal>,
    gatherer: Gatherer,
    /// Holds a request, and then its response.
    frame: &'a mut [u8],
}

impl<'a> Instrument<'a> {
    /// Takes the newest model in `slots` that passes its checksum and its test vectors.
    ///
    /// `frame` and `working` have the sizes that `board` gives.
    pub fn start(
        board: &'a Board,
        slots: [&'a [u8]; 2],
        frame: &'a mut [u8],
        working: &'a mut [f32],
    ) -> Self {
        let predictor = kernlet_core::update::newest(slots, working, |model| slot::check_fit(model, board))
            .map(|active| Predictor::new(active.model, working));
        Self { board, predictor, gatherer: Gatherer::default(), frame }
    }

    /// Announces the board's status, then answers requests until the port ends or fails.
    pub fn serve<Port: Read + Write>(&mut self, port: &mut Port) -> Result<(), Port::Error> {
        port.write_all(
            frame::encode(0, &status(self.board, &self.predictor), self.frame).unwrap_or_default(),
        )?;
        let mut byte = [0];
        while port.read(&mut byte)? > 0 {
            if let Some(response) = self.receive(byte[0]) {
                port.write_all(response)?;
            }
        }
        Ok(())
    }

    /// Takes one byte from the wire, and returns the bytes to send if it completes a request.
    pub fn receive(&mut self, byte: u8) -> Option<&[u8]> {
        let (envelope, message) = self.gatherer.push(byte, self.frame)?;
        let response = match postcard::take_from_bytes(message) {
            _ if envelope.version != VERSION => Response::Refused(Refusal::UnknownRequest),
            Ok((Request::Status, [])) => status(self.board, &self.predictor),
            Ok((request, [])) => {
                let predictor = self.predictor.as_mut().map_err(|refusal| refusal.clone());
                predictor.and_then(|predictor| predictor.answer(request)).unwrap_or_else(Response::Refused)
            }
            _ => Response::Refused(Refusal::UnknownRequest),
        };
        frame::encode(envelope.sequence, &response, self.frame)
    }
}

fn status<'a>(board: &'a Board, predictor: &Result<Predictor<'_>, Refusal>) -> Response<'a> {
    Response::Status {
        board: board.name,
        model: predictor.as_ref().map(Predictor::id).map_err(Refusal::clone),
    }
}
