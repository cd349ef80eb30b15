//! The firmware's logic in this process, over a fake flash. The fuzzer and the seeded tests share it.

pub mod flash;
pub mod parsers;

use kernlet_core::update::Slot;
use kernlet_firmware::board::Board;
use kernlet_firmware::protocol::{Health, Installed, Refusal, Request, Response};
use kernlet_firmware::{Instrument, frame};

/// Starts a board on these slots, and switches it off when `work` is done.
pub fn with_board<S: Slot, T>(
    board: &Board,
    slots: &mut [S; 2],
    work: impl FnOnce(&mut Instrument<'_, S>) -> T,
) -> T {
    let (mut frame, mut working) =
        (vec![0; frame::capacity(board.message_values)], vec![0.0; board.working_words]);
    work(&mut Instrument::start(board, slots, &mut frame, &mut working, &Health::default))
}

/// The postcard of the last response to these bytes.
pub fn send(board: &mut Instrument<'_, impl Slot>, bytes: &[u8]) -> Option<Vec<u8>> {
    let reply = bytes.iter().filter_map(|&byte| Some(board.receive(byte)?.to_vec())).last()?;
    let (mut gatherer, mut buffer) = (frame::Gatherer::default(), vec![0; reply.len()]);
    let message = reply.iter().find_map(|&byte| Some(gatherer.push(byte, &mut buffer)?.1.to_vec()));
    Some(message.expect("a board sends only sound frames"))
}

/// The postcard of the response to a sound request, unless that is a refusal.
pub fn ask(board: &mut Instrument<'_, impl Slot>, request: Request<'_>) -> Result<Vec<u8>, Refusal> {
    let mut buffer = [0; 2048];
    let message = send(board, frame::encode(1, &request, &mut buffer).unwrap()).expect("a response");
    match postcard::from_bytes(&message).unwrap() {
        Response::Refused(refusal) => Err(refusal),
        _ => Ok(message),
    }
}

/// The model that a board says it runs.
pub fn installed(board: &mut Instrument<'_, impl Slot>) -> Result<Installed, Refusal> {
    match postcard::from_bytes(&ask(board, Request::Status)?).unwrap() {
        Response::Status { model, .. } => model,
        other => panic!("{other:?} is no status"),
    }
}
