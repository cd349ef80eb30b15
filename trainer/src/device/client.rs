//! The PC's side of the wire protocol, the same for a serial port and for the emulator.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use kernlet_core::{Model, Query};
use kernlet_firmware::frame::{self, Gatherer};
use kernlet_firmware::protocol::{BAUD, Refusal, Request, Response, VERSION};

use super::DeviceError;
use crate::background::{Scan, Subtracted};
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

/// Gives the core's refusal of a query its row.
fn at(row: usize) -> impl Fn(DeviceError) -> Error {
    move |error| match error {
        DeviceError::Refused(Refusal::Model(problem)) => Error::Row { row, problem },
        other => other.into(),
    }
}

fn on_the_wire(bytes: usize) -> Duration {
    Duration::from_secs(10) * bytes as u32 / BAUD
}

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
        let open = || {
            let link = serialport::new(port, BAUD).timeout(Self::POLL).open()?;
            // What waits there is a response to some earlier program.
            link.clear(serialport::ClearBuffer::Input).map(|()| link)
        };
        let link =
            open().map_err(|error| DeviceError::Port { port: port.into(), reason: error.to_string() })?;
        // A micro:bit takes about a second over the largest model that it holds.
        Ok(Self::new(link, Duration::from_secs(2)))
    }

    /// Has the board predict every row or bag. It answers only if it holds this very `model`.
    pub fn predict(&mut self, model: &Model<'_>, queries: &Queries) -> Result<Predictions> {
        let (inputs, spans, mut predictions) =
            (model.inputs().len(), queries.spans(), Predictions::default());
        for row in 0..queries.rows(model)? {
            let Query { inputs: x, task, position, .. } = queries.query(row, inputs);
            let values = if position.is_some() { 1 } else { model.outputs().len() };
            let expected = [values, model.margins().len().min(values)];
            let Some(span) = spans.get(row) else {
                let request =
                    Request::Predict { model: model.id(), task, position, inputs: bytemuck::cast_slice(x) };
                self.answer(&request, expected, &mut predictions).map_err(at(row))?;
                continue;
            };
            self.order(&Request::Begin { model: model.id() }, Duration::ZERO)?;
            let mut items = Vec::new();
            for (index, item) in (0..).zip(span.clone()) {
                let inputs = bytemuck::cast_slice(&queries.inputs[item * inputs..][..inputs]);
                let pushed = self.ask(
                    &Request::Push { model: model.id(), index, inputs },
                    Duration::ZERO,
                    |response| match response {
                        Response::Pushed(responsibility) => Some(responsibility),
                        _ => None,
                    },
                );
                items.push(pushed.map_err(at(item))?);
            }
            let request = Request::Finish { model: model.id(), items: items.len() as u32, task, position };
            let count = self.answer(&request, expected, &mut predictions).map_err(at(span.start))?;
            predictions.push_bag(count.ok_or(DeviceError::Confused)?, &items);
        }
        Ok(predictions)
    }

    /// Has the board do what [`subtract`](crate::background::subtract) does, a sample at a time.
    pub fn subtract(&mut self, model: &Model<'_>, scan: &Scan) -> Result<Subtracted> {
        let whole = |error| match error {
            DeviceError::Refused(Refusal::Model(problem)) => Error::Model(problem),
            other => other.into(),
        };
        let (model, inputs, mut residuals) = (model.id(), bytemuck::cast_slice(&scan.inputs), Vec::new());
        self.order(&Request::BeginScan { model, inputs }, Duration::ZERO).map_err(whole)?;
        for (index, &[position, value]) in (0..).zip(&scan.samples) {
            let residual =
                self.ask(&Request::Sample { model, index, position, value }, Duration::ZERO, |response| {
                    match response {
                        Response::Residual(residual) => Some(residual),
                        _ => None,
                    }
                });
            residuals.push(residual.map_err(at(index as usize))?);
        }
        let request = Request::FinishScan { model, samples: residuals.len() as u32 };
        let overload = self.ask(&request, Duration::ZERO, |response| match response {
            Response::Overload(overload) => Some(overload),
            _ => None,
        });
        Ok(Subtracted { residuals, overload: overload.map_err(whole)? })
    }

    /// Adds a prediction with the `expected` numbers of values and margins, and gives a bag's count.
    fn answer(
        &mut self,
        request: &Request<'_>,
        expected: [usize; 2],
        predictions: &mut Predictions,
    ) -> Result<Option<f32>, DeviceError> {
        self.ask(request, on_the_wire(4 * (expected[0] + expected[1])), |response| {
            let Response::Prediction { values, margins, class, unfamiliar, count } = response else {
                return None;
            };
            if [values.len(), margins.len()] != expected.map(|count| 4 * count)
                || class.is_some_and(|class| class as usize >= expected[0])
            {
                return None;
            }
            let [values, margins] = [values, margins].map(bytemuck::pod_collect_to_vec);
            predictions.push_parts([&values, &margins], class, unfamiliar);
            Some(count)
        })
    }

    /// Makes a request whose response says only that it was done.
    pub(super) fn order(&mut self, request: &Request<'_>, longer: Duration) -> Result<(), DeviceError> {
        self.ask(request, longer, |response| (response == Response::Done).then_some(()))
    }

    /// `read` makes the answer out of the response, which may take `longer` than most.
    pub(super) fn ask<T>(
        &mut self,
        request: &Request<'_>,
        longer: Duration,
        read: impl FnOnce(Response<'_>) -> Option<T>,
    ) -> Result<T, DeviceError> {
        // 0 is the board's own, for its announcement.
        self.sequence = self.sequence.checked_add(1).unwrap_or(1);
        let frame = frame::encode(self.sequence, request, &mut self.outgoing)
            .ok_or(io::Error::other("the request is too long for any board"))?;
        let mut received = [0; 256];
        for _ in 0..ATTEMPTS {
            self.link.write_all(frame)?;
            let deadline = Instant::now() + self.patience + on_the_wire(frame.len()) + longer;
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
