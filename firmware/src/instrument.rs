//! The board's behaviour: find the model, answer requests, and take a new model.

use embedded_io::{Read, Write};
use kernlet_core::Model;
use kernlet_core::update::{self, HEADER_BYTES, Slot, UpdateError, Upload};

use crate::board::Board;
use crate::frame::{self, Gatherer};
use crate::predictor::Predictor;
use crate::protocol::{Health, Installed, Refusal, Request, Response, VERSION};
use crate::slot;

/// A board's state while it runs one model, in memory that the caller owns.
pub struct Instrument<'a, S> {
    state: State<'a, S>,
    gatherer: Gatherer,
    /// Holds a request, and then its response.
    frame: &'a mut [u8],
}

/// What the owner of an [`Instrument`] must do once the last response has been sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Start a new instrument, which finds the model that was just committed.
    Switch,
    /// Reset the chip.
    Restart,
}

struct State<'a, S> {
    board: &'a Board,
    health: &'a dyn Fn() -> Health,
    active: Result<(Installed, Predictor<'a>), Refusal>,
    /// The slot that is not `idle`. It cannot be written while the model is borrowed from it.
    kept: &'a [u8],
    idle: &'a mut S,
    upload: Upload,
    working: &'a mut [f32],
    next: Option<Next>,
}

impl<'a, S: Slot> Instrument<'a, S> {
    /// Takes the newest model in `slots` that passes its checksum and its test vectors.
    ///
    /// `frame` and `working` have the sizes that `board` gives.
    #[cold]
    #[inline(never)]
    pub fn start(
        board: &'a Board,
        slots: &'a mut [S; 2],
        frame: &'a mut [u8],
        working: &'a mut [f32],
        health: &'a dyn Fn() -> Health,
    ) -> Self {
        let [a, b] = slots;
        let installed = newest([a.bytes(), b.bytes()], board, working);
        let (kept, idle) = if matches!(installed, Ok(Installed { slot: 0, .. })) { (a, b) } else { (b, a) };
        let kept = S::bytes(kept);
        let active = installed.and_then(|installed| {
            Ok((installed, Predictor::new(Model::open(kept.get(HEADER_BYTES..).unwrap_or_default())?)))
        });
        let state =
            State { board, health, active, kept, idle, upload: Upload::default(), working, next: None };
        Self { state, gatherer: Gatherer::default(), frame }
    }

    /// Announces the board's status, then answers requests until there is a [`Next`], or the port ends.
    pub fn serve<Port: Read + Write>(&mut self, port: &mut Port) -> Result<Option<Next>, Port::Error> {
        port.write_all(frame::encode(0, &self.state.status(), self.frame).unwrap_or_default())?;
        let mut byte = [0];
        while self.next().is_none() && port.read(&mut byte)? > 0 {
            if let Some(response) = self.receive(byte[0]) {
                port.write_all(response)?;
            }
        }
        port.flush()?;
        Ok(self.next())
    }

    /// Takes one byte from the wire, and returns the bytes to send if it completes a request.
    pub fn receive(&mut self, byte: u8) -> Option<&[u8]> {
        if self.next().is_some() {
            return None;
        }
        let (envelope, message) = self.gatherer.push(byte, self.frame)?;
        let response = match decode(message) {
            Some(request) if envelope.version == VERSION => self.state.answer(request),
            _ => Err(Refusal::UnknownRequest),
        };
        frame::encode(envelope.sequence, &response.unwrap_or_else(Response::Refused), self.frame)
    }

    /// Once this is something, the instrument answers no more.
    pub fn next(&self) -> Option<Next> {
        self.state.next
    }
}

impl<'a, S: Slot> State<'a, S> {
    #[cold]
    #[inline(never)]
    fn answer(&mut self, request: Request<'_>) -> Result<Response<'_>, Refusal> {
        match request {
            Request::Status => return Ok(self.status()),
            Request::Restart => self.next = Some(Next::Restart),
            Request::SelfTest => {
                self.predictor()?.close();
                newest([self.kept, &[]], self.board, self.working)?;
            }
            Request::BeginUpload { length } => {
                // Closed first: an erase that fails has still spoilt an earlier upload.
                self.upload = Upload::default();
                self.upload = Upload::begin(self.idle, self.kept, length as usize)?;
            }
            Request::Upload { offset, bytes } => {
                let received = self.upload.received().ok_or(UpdateError::Closed)?;
                if offset == received {
                    self.upload.write(self.idle, bytes)?;
                } else if offset.checked_add(bytes.len() as u32) != Some(received) {
                    return Err(Refusal::OutOfStep { count: received });
                }
            }
            Request::Commit { model } => self.commit(model)?,
            _ => {
                let (_, predictor) = self.active.as_mut().map_err(|refusal| refusal.clone())?;
                return predictor.answer(request, self.working);
            }
        }
        Ok(Response::Done)
    }

    #[cold]
    fn commit(&mut self, id: u32) -> Result<(), Refusal> {
        let is_open = self.upload.received().is_some();
        match self.predictor() {
            // The request has come again, because its response was lost.
            Ok(predictor) if !is_open && predictor.id() == id => return Ok(()),
            // The test vectors need the working memory.
            Ok(predictor) => predictor.close(),
            Err(_) => {}
        }
        self.upload.finish(self.idle, self.working, |model| match model.id() {
            found if found == id => slot::check_fit(model, self.board),
            found => Err(Refusal::OtherModel { found }),
        })?;
        self.next = Some(Next::Switch);
        Ok(())
    }

    fn predictor(&mut self) -> Result<&mut Predictor<'a>, Refusal> {
        self.active.as_mut().map(|(_, predictor)| predictor).map_err(|refusal| refusal.clone())
    }

    #[cold]
    #[inline(never)]
    fn status(&self) -> Response<'a> {
        Response::Status {
            firmware: env!("CARGO_PKG_VERSION"),
            board: self.board.name,
            model: self.active.as_ref().map(|(installed, _)| *installed).map_err(Refusal::clone),
            health: (self.health)(),
        }
    }
}

// Here and above, `cold` has the compiler favour size over speed.
#[cold]
#[inline(never)]
fn decode(message: &[u8]) -> Option<Request<'_>> {
    let (request, []) = postcard::take_from_bytes(message).ok()? else { return None };
    Some(request)
}

#[cold]
#[inline(never)]
fn newest(slots: [&[u8]; 2], board: &Board, working: &mut [f32]) -> Result<Installed, Refusal> {
    let active = update::newest(slots, working, |model| slot::check_fit(model, board))?;
    let newer = Some(active.sequence.wrapping_add(1));
    Ok(Installed {
        id: active.model.id(),
        columns_hash: active.model.columns_hash(),
        bytes: active.model.flash_bytes() as u32,
        slot: active.slot as u8,
        sequence: active.sequence,
        fell_back: slots.into_iter().any(|slot| update::sequence(slot) == newer),
    })
}
