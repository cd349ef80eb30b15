//! The link to a board: noise, lost frames, silence, and a serial port.

use std::assert_matches;
use std::io::{self, Read, Write};
use std::time::Duration;

use kernlet::device::{Client, DeviceError, Emulator, slot_image};
use kernlet::{BOARDS, Board, Centres, ModelFile, Progress, Queries, Shape};
use kernlet_core::PoolShape;
use kernlet_firmware::frame;
use kernlet_firmware::protocol::{Refusal, Request};
use kernlet_tests::{fit, handmade, plain_gaussian, synthetic};
use rand::RngExt;

use crate::mutations::harness::flash::Flash;
use crate::mutations::harness::{ask, send, with_board};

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

fn slots_with(file: &ModelFile) -> [Flash<4, 1024>; 2] {
    [&slot_image(file.bytes(), 1)[..], &[]].map(|contents| Flash::holding(contents, 8192))
}

/// Each request must get its refusal, or none.
fn play<'a>(file: &ModelFile, steps: impl IntoIterator<Item = (Request<'a>, Option<Refusal>)>) {
    with_board(BOARDS[1], &mut slots_with(file), |board| {
        for (request, expected) in steps {
            assert_eq!(ask(board, request).err(), expected, "{request:?}");
        }
    });
}

#[test]
fn a_bag_that_is_empty_unopened_or_out_of_step_is_refused() {
    let file = model_of_bags().0;
    let model = file.open().id();
    let (good, bad) = ([0; 12], [0xff; 12]);
    let finish = |items| Request::Finish { model, items, task: None, position: None };
    let of_core = |error| Some(Refusal::Model(error));
    let steps = [
        (Request::Push { model, index: 0, inputs: &good }, Some(Refusal::NoBag)),
        (finish(0), Some(Refusal::NoBag)),
        (Request::Begin { model }, None),
        (finish(0), of_core(kernlet_core::Error::EmptyBag)),
        (Request::Push { model, index: 1, inputs: &good }, Some(Refusal::OutOfStep { count: 0 })),
        (
            Request::Push { model, index: 0, inputs: &bad },
            of_core(kernlet_core::Error::NonFiniteInput { index: 0 }),
        ),
        (Request::Push { model, index: 0, inputs: &good }, None),
        (
            Request::Predict { model, task: None, position: None, inputs: &good },
            of_core(kernlet_core::Error::OnlyBags),
        ),
        (finish(2), Some(Refusal::OutOfStep { count: 1 })),
        (finish(1), None),
        (Request::Push { model, index: 1, inputs: &good }, None),
        (finish(2), None),
        (
            Request::Finish { model: !model, items: 2, task: None, position: None },
            Some(Refusal::OtherModel { found: model }),
        ),
        (Request::SelfTest, None),
        (finish(2), Some(Refusal::NoBag)),
    ];
    play(&file, steps);
}

#[test]
fn a_scan_that_is_unopened_or_out_of_step_is_refused_and_a_repeated_sample_counts_once() {
    use kernlet_core::Error::{InputCount, NoScan, Position, ScanGap};

    let curve = Shape {
        inputs: 1,
        linear: true,
        values: 1,
        sets: 1,
        outputs: 3,
        curve_points: 2,
        ..Shape::default()
    };
    let file = handmade::of_shape(&Shape { subtracts: true, ..curve }, &mut kernlet::random::seeded(1)).0;
    let model = file.open().id();
    let begin = Request::BeginScan { model, inputs: &[0; 4] };
    let sample = |index, position| Request::Sample { model, index, position, value: 1.0 };
    let finish = |samples| Request::FinishScan { model, samples };
    let steps = [
        (sample(0, 0.0), Some(NoScan.into())),
        (begin, None),
        (sample(1, 0.0), Some(Refusal::OutOfStep { count: 0 })),
        (sample(0, 0.0), None),
        (sample(0, 0.0), None),
        (finish(2), Some(Refusal::OutOfStep { count: 1 })),
        (finish(1), Some(ScanGap { index: 1 }.into())),
        (sample(1, 1.5), None),
        (finish(2), None),
        (Request::FinishScan { model: !model, samples: 2 }, Some(Refusal::OtherModel { found: model })),
        (sample(2, 9.0), Some(Position.into())),
        (finish(2), Some(Position.into())),
        (Request::BeginScan { model, inputs: &[] }, Some(InputCount { expected: 1, found: 0 }.into())),
        (finish(2), Some(NoScan.into())),
        (begin, None),
        (Request::Predict { model, task: None, position: None, inputs: &[0; 4] }, None),
        (sample(0, 0.0), Some(NoScan.into())),
    ];
    play(&file, steps);
}

#[test]
fn a_silent_board_times_out_with_a_message() {
    let (file, queries) = small_model();
    let emulator = Emulator::start(BOARDS[0], &[], Progress::SILENT).unwrap();
    let answer = Client::new(Faulty(emulator, |_: &[u8]| Vec::new()), Duration::from_millis(50))
        .predict(&file.open(), &queries);
    assert_matches!(answer, Err(kernlet::Error::Device(DeviceError::Silent)));
}

#[test]
fn a_reset_in_mid_request_loses_only_that_request() {
    let (mut slots, mut request) = (slots_with(&small_model().0), [0; 64]);
    let request = frame::encode(1, &Request::Status, &mut request).unwrap();
    for cut in 2..request.len() {
        with_board(BOARDS[1], &mut slots, |board| {
            assert!(send(board, &request[cut..]).is_none() && send(board, request).is_some());
        });
    }
}

/// The client would hide a lost request by sending it again, so its frames are counted.
fn ask_in_a_row(board: &'static Board, requests: usize) {
    let (file, mut random) = (crate::updates::model(8, 1).0, kernlet::random::seeded(1));
    let queries = Queries::new((0..3 * requests).map(|_| random.random_range(-2.0..2.0)).collect());
    let (sent, frames) = std::sync::mpsc::channel();
    let count = move |frame: &[u8]| sent.send(()).map(|()| frame.to_vec()).unwrap();
    let emulator = Emulator::start(board, &[&slot_image(file.bytes(), 1)], Progress::SILENT).unwrap();
    let mut client = Client::new(Faulty(emulator, count), Duration::from_secs(20));
    client.status().unwrap().1.unwrap();
    frames.try_iter().for_each(drop);
    let on_board = client.predict(&file.open(), &queries).unwrap();
    assert!(on_board.same_bits(&kernlet::predict(&file.open(), &queries).unwrap()));
    assert_eq!(frames.try_iter().count(), requests);
}

#[test]
fn two_thousand_requests_in_a_row_are_neither_lost_nor_wrong() {
    ask_in_a_row(BOARDS[0], 2000);
}

#[test]
#[ignore = "slow"]
fn a_hundred_thousand_requests_in_a_row_are_neither_lost_nor_wrong() {
    ask_in_a_row(BOARDS[0], 100_000);
}

#[cfg(unix)]
#[test]
fn the_commands_reach_a_board_through_a_pseudo_terminal() {
    use std::io::BufRead;
    use std::process::{Child, Stdio};

    struct Running(Child);

    impl Drop for Running {
        fn drop(&mut self) {
            self.0.kill().and_then(|()| self.0.wait()).ok();
        }
    }

    let (file, folder) = (small_model().0, crate::command::Folder::new());
    folder
        .write("m.kern", file.bytes())
        .write("other.kern", crate::updates::model(8, 1).0.bytes())
        .write("data.csv", synthetic::csv(&synthetic::waves(30, 3, 2, 0.1, 2)));
    let mut board = Running(
        folder.command("device emulate").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(),
    );
    let port = io::BufReader::new(board.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let predict = format!("predict m.kern data.csv --on {port}");

    assert!(folder.json(&format!("device status --on {port}"))["model"].is_null());
    folder.refuses(&predict, &["no model"]);
    folder.run(&format!("device upload other.kern --on {port}"));
    folder.refuses(&predict, &["another model"]);
    let (summary, note) = folder.ends(&format!("device upload m.kern --on {port}"), 0);
    assert!(summary.contains("self-test passed") && note.contains("columns"), "{summary}{note}");
    let status = folder.json(&format!("device restart --on {port}"));
    assert!(
        status["model"]["id"] == file.open().id()
            && status["model"]["slot"] == "B"
            && status["self_test"] == true
    );
    assert_eq!(folder.run(&predict), folder.run("predict m.kern data.csv"));
    folder.refuses("predict m.kern data.csv --on no-such-port", &["serial port no-such-port"]);
}
