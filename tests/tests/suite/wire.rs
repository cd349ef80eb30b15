//! The link to a board: noise, lost frames, silence, and a serial port.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use kernlet::device::{Client, DeviceError, Emulator, slot_image};
use kernlet::{BOARDS, Centres, ModelFile, Progress, Queries, Shape};
use kernlet_core::PoolShape;
use kernlet_firmware::protocol::{Refusal, Request, Response};
use kernlet_firmware::{Instrument, frame};
use kernlet_tests::{fit, handmade, plain_gaussian, synthetic};
use rand::RngExt;

fn small_model() -> (ModelFile, Queries) {
    let data = synthetic::waves(20, 3, 2, 0.1, 1);
    (fit(&data, &plain_gaussian(Centres::All)), Queries::of(&data))
}

/// A link that passes each frame that the PC writes through `spoil`.
struct Faulty<F>(Emulator, F);

impl<F> Read for Faulty<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<F: FnMut(&[u8]) -> Vec<u8>> Write for Faulty<F> {
    fn write(&mut self, frame: &[u8]) -> io::Result<usize> {
        self.0.write_all(&self.1(frame)).map(|()| frame.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn noise_half_frames_and_oversized_frames_cost_no_answer() {
    let (file, queries) = small_model();
    for board in BOARDS {
        let (mut random, mut frames) = (kernlet::random::seeded(1), 0);
        let spoil = move |frame: &[u8]| {
            frames += 1;
            let before = match frames {
                3 => (0..300).map(|_| random.random()).collect(),
                5 => frame[..frame.len() / 2].to_vec(),
                7 if !board.fpu => vec![7; frame::capacity(board.message_values) + 50],
                // The board answers both, and the second answer is not for the next request.
                9 => frame.to_vec(),
                11 => {
                    return frame
                        .iter()
                        .enumerate()
                        .map(|(index, byte)| if index == 12 { byte ^ 4 } else { *byte })
                        .collect();
                }
                _ => Vec::new(),
            };
            [&before, frame].concat()
        };
        let emulator = Emulator::start(board, &[&slot_image(file.bytes(), 1)], Progress::SILENT).unwrap();
        let mut client = Client::new(Faulty(emulator, spoil), Duration::from_secs(3));
        client.status().unwrap().1.unwrap();
        assert!(
            client
                .predict(&file.open(), &queries)
                .unwrap()
                .same_bits(&kernlet::predict(&file.open(), &queries).unwrap())
        );
    }
}

fn model_of_bags() -> (ModelFile, Queries) {
    let pool = Some(PoolShape { inputs: 3, clusters: 4, full: false });
    let shape = Shape {
        pool,
        inputs: 5,
        checks: 4,
        linear: true,
        values: 1,
        sets: 1,
        outputs: 1,
        ..Shape::default()
    };
    handmade::of_shape(&shape, &mut kernlet::random::seeded(1))
}

#[test]
fn an_item_that_is_sent_twice_is_pooled_once() {
    let (file, queries) = model_of_bags();
    for board in BOARDS {
        let emulator = Emulator::start(board, &[&slot_image(file.bytes(), 1)], Progress::SILENT).unwrap();
        let mut client =
            Client::new(Faulty(emulator, |frame: &[u8]| frame.repeat(2)), Duration::from_secs(3));
        client.status().unwrap().1.unwrap();
        let on_board = client.predict(&file.open(), &queries).unwrap();
        assert!(on_board.same_bits(&kernlet::predict(&file.open(), &queries).unwrap()));
    }
}

#[test]
fn a_bag_that_is_empty_unopened_or_out_of_step_is_refused() {
    let file = model_of_bags().0;
    let (slot, model, mut buffer, mut working) =
        (slot_image(file.bytes(), 1), file.open().id(), vec![0; 512], vec![0.0; 64]);
    let mut instrument = Instrument::start(BOARDS[1], [&slot, &[]], &mut buffer, &mut working);
    let (good, bad) = ([0; 12], [0xff; 12]);
    let finish = |items| Request::Finish { items, task: None, position: None };
    let of_core = |error| Some(Refusal::Model(error));
    for (request, expected) in [
        (Request::Push { index: 0, inputs: &good }, Some(Refusal::NoBag)),
        (finish(0), Some(Refusal::NoBag)),
        (Request::Begin { model }, None),
        (finish(0), of_core(kernlet_core::Error::EmptyBag)),
        (Request::Push { index: 1, inputs: &good }, Some(Refusal::OutOfStep { items: 0 })),
        (Request::Push { index: 0, inputs: &bad }, of_core(kernlet_core::Error::NonFiniteInput { index: 0 })),
        (Request::Push { index: 0, inputs: &good }, None),
        (
            Request::Predict { model, task: None, position: None, inputs: &good },
            of_core(kernlet_core::Error::OnlyBags),
        ),
        (finish(2), Some(Refusal::OutOfStep { items: 1 })),
        (finish(1), None),
        (Request::Push { index: 1, inputs: &good }, None),
        (finish(2), None),
    ] {
        let (mut sent, mut received, mut gatherer, mut reply) =
            ([0; 64], [0; 64], frame::Gatherer::default(), Vec::new());
        for &byte in frame::encode(1, &request, &mut sent).unwrap() {
            reply.extend_from_slice(instrument.receive(byte).unwrap_or_default());
        }
        let message =
            reply.iter().find_map(|&byte| Some(gatherer.push(byte, &mut received)?.1.to_vec())).unwrap();
        let refusal = match postcard::from_bytes(&message).unwrap() {
            Response::Refused(refusal) => Some(refusal),
            _ => None,
        };
        assert_eq!(refusal, expected, "{request:?}");
    }
}

#[test]
fn a_silent_board_times_out_with_a_message() {
    let (file, queries) = small_model();
    let emulator = Emulator::start(BOARDS[0], &[], Progress::SILENT).unwrap();
    let answer = Client::new(Faulty(emulator, |_: &[u8]| Vec::new()), Duration::from_millis(50))
        .predict(&file.open(), &queries);
    assert!(matches!(answer, Err(kernlet::Error::Device(DeviceError::Silent))), "{answer:?}");
}

#[test]
fn a_reset_in_mid_request_loses_only_that_request() {
    let (board, slot) = (BOARDS[1], slot_image(small_model().0.bytes(), 1));
    let (mut buffer, mut working, mut request) = (vec![0; 512], vec![0.0; 64], [0; 64]);
    let request = frame::encode(1, &Request::Status, &mut request).unwrap();
    for cut in 2..request.len() {
        let mut instrument = Instrument::start(board, [&slot, &[]], &mut buffer, &mut working);
        let mut answers =
            |bytes: &[u8]| bytes.iter().filter(|&&byte| instrument.receive(byte).is_some()).count();
        assert_eq!([answers(&request[cut..]), answers(request)], [0, 1]);
    }
}

#[cfg(unix)]
#[test]
fn predict_reaches_a_board_through_a_serial_port() {
    use serialport::{SerialPort, TTYPort};

    let (file, folder) = (small_model().0, crate::command::Folder::new());
    folder
        .write("m.kern", file.bytes())
        .write("data.csv", synthetic::csv(&synthetic::waves(30, 3, 2, 0.1, 2)));
    let (mut near, far) = TTYPort::pair().unwrap();
    let mut predicting = folder.command(&format!("predict m.kern data.csv --on {}", far.name().unwrap()));
    let predicting = std::thread::spawn(move || predicting.output().unwrap());

    let (slot, mut buffer, mut working) = (slot_image(file.bytes(), 1), vec![0; 512], vec![0.0; 64]);
    let (mut instrument, mut byte) =
        (Instrument::start(BOARDS[1], [&slot, &[]], &mut buffer, &mut working), [0]);
    while !predicting.is_finished() {
        match near.read_exact(&mut byte) {
            Ok(()) => near.write_all(instrument.receive(byte[0]).unwrap_or_default()).unwrap(),
            Err(error) => assert_eq!(error.kind(), ErrorKind::TimedOut),
        }
    }
    let output = predicting.join().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), folder.run("predict m.kern data.csv"), "{output:?}");
    folder.refuses("predict m.kern data.csv --on no-such-port", &["serial port no-such-port"]);
}
