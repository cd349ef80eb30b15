//! Seeded mutations of model files and of wire frames, through the same checks as the fuzzer's.

#[path = "../../fuzz/harness/mod.rs"]
pub mod harness;

use std::sync::LazyLock;

use harness::parsers;
use kernlet::ModelFile;
use kernlet::random::seeded;
use kernlet_core::format::HEADER_BYTES;
use kernlet_firmware::frame;
use kernlet_firmware::protocol::Request;
use kernlet_tests::{handmade, repository};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::kinds::every_kind;

/// Trained models of every kind, and every mixture of stages. They are small, so that a change often hits a size.
static MODELS: LazyLock<Vec<ModelFile>> = LazyLock::new(|| {
    let mut random = seeded(1);
    let shaped =
        (0..200).map(|kind| handmade::of_shape(&handmade::random_shape(kind, &mut random), &mut random).0);
    let trained = every_kind().into_iter().map(|(_, file, _)| file);
    shaped.filter(|file| file.bytes().len() < 3000).chain(trained).collect()
});

/// One to three changes, most of them within the first `focus` bytes.
fn mutate(bytes: &mut Vec<u8>, focus: usize, random: &mut impl Rng) {
    const SIZES: [u32; 10] = [0, 1, 2, 8, 127, 128, 1 << 16, 1 << 29, 1 << 31, u32::MAX];
    const NUMBERS: [f32; 7] = [0.0, -1.0, 1e-40, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN];
    for _ in 0..*[1, 1, 2, 3].choose(random).unwrap() {
        let reach = if random.random_ratio(3, 4) { focus.min(bytes.len()) } else { bytes.len() };
        let at = random.random_range(0..reach.max(1));
        let Some(&old) = bytes.get(at) else { return };
        let word = at & !3..(at | 3).min(bytes.len() - 1) + 1;
        match random.random_range(0..16) {
            0..4 => bytes[at] ^= 1 << random.random_range(0..8),
            4..6 => bytes[at] = random.random(),
            6..9 => bytes[at] = old.wrapping_add(*[1, 255].choose(random).unwrap()),
            9 => drop(bytes.splice(at..=at, postcard::to_stdvec(SIZES.choose(random).unwrap()).unwrap())),
            10 | 11 => drop(bytes.splice(word, NUMBERS.choose(random).unwrap().to_le_bytes())),
            12 => drop(bytes.splice(word, SIZES.choose(random).unwrap().to_le_bytes())),
            13 => bytes.insert(at, random.random()),
            14 => drop(bytes.remove(at)),
            _ => bytes.truncate(at),
        }
    }
}

fn mutate_models(count: usize) {
    let (mut random, mut answered) = (seeded(2), 0);
    for file in MODELS.iter().cycle().take(count) {
        let (header, mut body) = (&file.bytes()[..HEADER_BYTES], file.bytes()[HEADER_BYTES..].to_vec());
        let description = body.windows(5).position(|bytes| bytes == b"notes").unwrap();
        mutate(&mut body, description + 8, &mut random);
        answered += usize::from(parsers::model(&[header, &body].concat()) > 0);
    }
    println!("{answered} of {count} mutants of {} models opened and answered", MODELS.len());
    assert!((count / 10..count * 9 / 10).contains(&answered));
}

/// A request of each kind, in an order in which the board carries out all that suit the model.
fn conversation(file: &ModelFile) -> Vec<Vec<u8>> {
    let opened = file.open();
    let (model, task, inputs) =
        (opened.id(), opened.test_task(0), bytemuck::cast_slice(opened.test_inputs()));
    let position = opened.positions().map(|positions| positions[0]);
    let mut requests = vec![
        Request::Status,
        Request::Predict { model, task, position, inputs },
        Request::Begin { model },
        Request::Push { model, index: 0, inputs },
        Request::Push { model, index: 1, inputs },
        Request::Finish { model, items: 2, task, position },
    ];
    if let Some(positions) = opened.background().and(opened.positions()) {
        requests.push(Request::BeginScan { model, inputs });
        requests.extend((0..).zip(positions).map(|(index, &position)| Request::Sample {
            model,
            index,
            position,
            value: 1.0,
        }));
        requests.push(Request::FinishScan { model, samples: positions.len() as u32 });
    }
    requests.push(Request::BeginUpload { length: file.bytes().len() as u32 });
    requests.extend(
        (0..)
            .step_by(700)
            .zip(file.bytes().chunks(700))
            .map(|(offset, bytes)| Request::Upload { offset, bytes }),
    );
    requests.extend([Request::Commit { model }, Request::SelfTest, Request::Restart]);
    requests.iter().map(|request| postcard::to_stdvec(request).unwrap()).collect()
}

fn mutate_frames(count: usize) {
    let (mut random, mut mutated, mut steps, mut served) = (seeded(3), 0, 0, 0);
    let mut scripts =
        MODELS.iter().map(|file| (file, conversation(file))).collect::<Vec<_>>().into_iter().cycle();
    while mutated < count {
        let (file, requests) = scripts.next().unwrap();
        let mut input = file.bytes().to_vec();
        for request in requests {
            // Under a repaired CRC, or with the frame itself damaged. Some stay whole, so that the board gets on.
            let (is_framed, is_mutated, mut buffer) =
                (random.random_ratio(3, 4), random.random_ratio(2, 3), [0; 1024]);
            let mut bytes = match is_framed {
                true => request,
                false => {
                    frame::encode(1, &postcard::from_bytes::<Request<'_>>(&request).unwrap(), &mut buffer)
                        .unwrap()
                        .to_vec()
                }
            };
            if is_mutated {
                mutate(&mut bytes, 16, &mut random);
            }
            input.extend(parsers::step(&bytes, is_framed));
            (steps, mutated) = (steps + 1, mutated + usize::from(is_mutated));
        }
        served += parsers::wire(&input);
    }
    println!("{mutated} of {steps} frames were mutated, and {served} were carried out");
    assert!((steps / 10..steps / 2).contains(&served));
}

#[test]
fn mutated_models_are_refused_or_give_finite_answers() {
    mutate_models(30_000);
}

#[test]
fn after_any_mutated_frame_the_board_answers_the_next_good_request() {
    mutate_frames(30_000);
}

#[test]
#[ignore = "slow"]
fn a_million_mutated_models_and_a_million_mutated_frames() {
    mutate_models(1_000_000);
    mutate_frames(1_000_000);
}

/// Each seed is also checked to be what its target takes.
#[test]
#[ignore = "writes the fuzzer's corpus"]
fn seed_the_fuzzer() {
    for (index, file) in MODELS.iter().enumerate() {
        let steps = conversation(file).into_iter().flat_map(|request| parsers::step(&request, true));
        let script = [file.bytes().to_vec(), steps.collect()].concat();
        assert!(parsers::model(file.bytes()) > 0 && parsers::wire(&script) > 5);
        for (target, seed) in [("model", file.bytes()), ("wire", &script)] {
            let folder = repository("tests/fuzz/corpus").join(target);
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join(index.to_string()), seed).unwrap();
        }
    }
}
