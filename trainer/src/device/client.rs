//! The PC's side of the wire protocol, the same for a serial port and for the emulator.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use kernlet_core::Model;
use kernlet_firmware::frame::{self, Gatherer};
use kernlet_firmware::protocol::{BAUD, Refusal, Request, Response, VERSION};

use super::DeviceError;
use crate::{BOARDS, Error, Predictions, Queries, Result};

/// A byte stream to a board. A read that has waited about [`Client::POLL`] for nothing fails with `TimedOut`.
pub trait Link: Read + Write {}

impl<T: Read + Write> Link for T {}

/// A conversation with a board: one request, then its response.
pub struct Client {
    link: Box<dyn Link + Send>,
    /// How long a sound board may take over one request.
    patience: Duration,
    sequence: u16,
    gatherer: Gatherer,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
}

/// Noise or a reset can cost a frame, and asking again is harmless.
const ATTEMPTS: u32 = 3;

impl Client {
    /// How long a link's read waits.
    pub const POLL: Duration = Duration::from_millis(100);

    /// Talks over `link`, waiting up to `patience` for each response.
    pub fn new(link: impl Link + Send + 'static, patience: Duration) -> Self {
        let buffer =
            vec![0; frame::capacity(BOARDS.iter().map(|board| board.message_values).max().unwrap_or(0))];
        Self {
            link: Box::new(link),
            patience,
            sequence: 0,
            gatherer: Gatherer::default(),
            incoming: buffer.clone(),
            outgoing: buffer,
        }
    }

    /// Talks to a board on a serial port, such as `/dev/ttyACM0` or `COM3`.
    pub fn serial(port: &str) -> Result<Self, DeviceError> {
        let link = serialport::new(port, BAUD).timeout(Self::POLL).open();
        // A micro:bit takes about a second over the largest model that it holds.
        Ok(Self::new(
            link.map_err(|error| DeviceError::Port { port: port.into(), reason: error.to_string() })?,
            Duration::from_secs(2),
        ))
    }

    /// The board's name, and the id of its model or why it has none.
    ///
    /// A board that is still starting does not hear the question, but announces the same when it is ready.
    pub fn status(&mut self) -> Result<(String, Result<u32, Refusal>), DeviceError> {
        self.ask(&Request::Status, 0, |response| match response {
            Response::Status { board, model } => Some((board.to_owned(), model)),
            _ => None,
        })
    }

    /// Has the board predict every row. It answers only if it holds this very `model`.
    pub fn predict(&mut self, model: &Model<'_>, queries: &Queries) -> Result<Predictions> {
        let mut predictions = Predictions::default();
        for row in 0..queries.rows(model)? {
            let query = queries.query(row, model.inputs().len());
            let request = Request::Predict {
                model: model.id(),
                task: query.task,
                position: query.position,
                inputs: bytemuck::cast_slice(query.inputs),
            };
            let expected = if query.position.is_some() { 1 } else { model.outputs().len() };
            let answer = self.ask(&request, 4 * expected, |response| match response {
                Response::Prediction { values, class }
                    if values.len() == 4 * expected
                        && class.is_none_or(|class| (class as usize) < expected) =>
                {
                    Some((
                        values.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect::<Vec<_>>(),
                        class,
                    ))
                }
                _ => None,
            });
            match answer {
                Ok((values, class)) => predictions.push(&values, class),
                Err(DeviceError::Refused(Refusal::Model(problem))) => {
                    return Err(Error::Row { row, problem });
                }
                Err(other) => return Err(other.into()),
            }
        }
        Ok(predictions)
    }

    /// `read` makes the answer out of the response, whose numbers take `reply_bytes`.
    fn ask<T>(
        &mut self,
        request: &Request<'_>,
        reply_bytes: usize,
        read: impl Fn(Response<'_>) -> Option<T>,
    ) -> Result<T, DeviceError> {
        // 0 is the board's own, for its announcement.
        self.sequence = self.sequence.checked_add(1).unwrap_or(1);
        let frame = frame::encode(self.sequence, request, &mut self.outgoing)
            .ok_or(io::Error::other("the request is too long for any board"))?;
        let on_the_wire = Duration::from_secs(10) * (frame.len() + reply_bytes) as u32 / BAUD;
        let mut received = [0; 256];
        for _ in 0..ATTEMPTS {
            self.link.write_all(frame)?;
            let deadline = Instant::now() + self.patience + on_the_wire;
            while Instant::now() < deadline {
                let count = match self.link.read(&mut received) {
                    Ok(0) => return Err(io::Error::from(ErrorKind::UnexpectedEof).into()),
                    Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                        continue;
                    }
                    count => count?,
                };
                for &byte in &received[..count] {
                    let Some((envelope, message)) = self.gatherer.push(byte, &mut self.incoming) else {
                        continue;
                    };
                    if envelope.version != VERSION {
                        return Err(DeviceError::Version(envelope.version));
                    } else if envelope.sequence == self.sequence
                        || (envelope.sequence == 0 && *request == Request::Status)
                    {
                        return match postcard::from_bytes(message) {
                            Ok(Response::Refused(refusal)) => Err(DeviceError::Refused(refusal)),
                            response => response.ok().and_then(read).ok_or(DeviceError::Confused),
                        };
                    }
                }
            }
        }
        Err(DeviceError::Silent)
    }
}
