//! The board's behaviour: find the model, then answer requests.

use embedded_io::{Read, Write};
use kernlet_core::{Model, Prediction, Query};

use crate::board::Board;
use crate::frame::{self, Gatherer};
use crate::protocol::{Refusal, Request, Response, VERSION};
use crate::slot;

/// A board's state, in memory that the caller owns.
pub struct Instrument<'a> {
    board: &'a Board,
    model: Result<Model<'a>, Refusal>,
    gatherer: Gatherer,
    /// Holds a request, and then its response.
    frame: &'a mut [u8],
    /// Holds a query's inputs, and after them the model's scratch.
    working: &'a mut [f32],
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
        let model = slot::newest_model(slots, board, working);
        Self { board, model, gatherer: Gatherer::default(), frame, working }
    }

    /// Announces the board's status, then answers requests until the port ends or fails.
    pub fn serve<Port: Read + Write>(&mut self, port: &mut Port) -> Result<(), Port::Error> {
        port.write_all(frame::encode(0, &status(self.board, &self.model), self.frame).unwrap_or_default())?;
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
            Ok((Request::Status, [])) => status(self.board, &self.model),
            Ok((Request::Predict { model, task, position, inputs }, [])) => {
                predict(&self.model, model, (inputs, task, position), self.working)
                    .unwrap_or_else(Response::Refused)
            }
            _ => Response::Refused(Refusal::UnknownRequest),
        };
        frame::encode(envelope.sequence, &response, self.frame)
    }
}

fn status<'a>(board: &'a Board, model: &Result<Model<'_>, Refusal>) -> Response<'a> {
    Response::Status { board: board.name, model: model.as_ref().map(Model::id).map_err(Refusal::clone) }
}

fn predict<'w>(
    model: &Result<Model<'_>, Refusal>,
    id: u32,
    (bytes, task, position): (&[u8], Option<u32>, Option<f32>),
    working: &'w mut [f32],
) -> Result<Response<'w>, Refusal> {
    let model = model.as_ref().map_err(Refusal::clone)?;
    if model.id() != id {
        return Err(Refusal::OtherModel { active: model.id() });
    }
    // The inputs lie anywhere in the frame, and a Cortex-M0 faults on an unaligned word.
    let (words, []) = bytes.as_chunks() else { return Err(Refusal::UnknownRequest) };
    let (inputs, scratch) = working.split_at_mut_checked(words.len()).ok_or(Refusal::UnknownRequest)?;
    for (input, word) in inputs.iter_mut().zip(words) {
        *input = f32::from_le_bytes(*word);
    }
    bench_mark();
    let prediction = model.predict(Query::new(inputs).task(task).at(position), scratch);
    bench_mark();
    let Prediction { values, class, .. } = prediction?;
    Ok(Response::Prediction { values: bytemuck::cast_slice(values), class })
}

/// `kernlet inspect --measure` counts what the emulator runs between two calls of this function.
#[inline(never)]
fn bench_mark() {
    core::hint::black_box(());
}
