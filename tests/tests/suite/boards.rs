//! The real firmware on both emulated boards, against the PC.

use kernlet::device::{self, Cost, DeviceError, Emulator, slot_image};
use kernlet::random::{normal, seeded};
use kernlet::{BOARDS, Centres, Error, ModelFile, Progress, Queries, Query};
use kernlet_firmware::protocol::Refusal;
use kernlet_tests::handmade::{self, Stage};
use kernlet_tests::{fit, plain_gaussian, synthetic::waves};
use rand::RngExt;

use crate::kinds::every_kind;

/// Compares the vector code, the scalar code and every board that the model fits. Returns how many that is.
#[track_caller]
pub fn assert_same_bits(name: &str, file: &ModelFile, queries: &Queries) -> usize {
    let model = file.open();
    let (batch, mut scratch) = (kernlet::predict(&model, queries).unwrap(), vec![0.0; model.scratch_words()]);
    for (row, (inputs, values)) in queries.inputs.chunks(model.inputs().len()).zip(batch.rows()).enumerate() {
        let query =
            Query::new(inputs).task(queries.tasks.get(row).copied()).at(queries.positions.get(row).copied());
        let alone = model.predict(query, &mut scratch).unwrap().values;
        assert!(
            alone.iter().map(|y| y.to_bits()).eq(values.iter().map(|y| y.to_bits())),
            "{name}, row {row}: {alone:?} and {values:?}"
        );
    }
    let boards: Vec<_> =
        BOARDS.into_iter().filter(|board| device::check_fit(&model, board).is_ok()).collect();
    for board in &boards {
        let on_board =
            Emulator::connect(board, file, Progress::SILENT).unwrap().predict(&model, queries).unwrap();
        assert!(on_board.same_bits(&batch), "{name} on the {}", board.name);
    }
    boards.len()
}

#[test]
fn every_kind_of_model_gives_the_same_bits_everywhere_at_the_stated_cost() {
    for (name, file, queries) in every_kind() {
        assert_eq!(assert_same_bits(&name, &file, &queries), 2);
        for board in BOARDS {
            let (counted, stated) = (
                device::measure(board, &file, Progress::SILENT).unwrap().prediction.cycles,
                Cost::of(&file.open(), board).cycles,
            );
            assert!(
                (0.8..1.25).contains(&(stated as f64 / counted as f64)),
                "{name} on the {}: {stated} cycles stated, {counted} counted",
                board.name
            );
        }
    }
}

/// Random numbers reach what training does not: zeros, subnormals, and points far from every centre.
#[test]
fn random_shapes_give_the_same_bits_everywhere() {
    for seed in 0..30 {
        let mut random = seeded(seed);
        let [inputs, values, outputs, centres] = [35, 12, 20, 50].map(|most| random.random_range(1..=most));
        let mut numbers = |count: usize, size: f64| -> Vec<f32> {
            (0..count)
                .map(|_| {
                    (normal(&mut random)
                        * size
                        * [0.0, 1e-40, 1e-4, 1.0, 1.0, 1.0][random.random_range(0..6)])
                        as f32
                })
                .collect()
        };
        let tiles = |count: usize| count.next_multiple_of(8);
        let mut stages = vec![
            Stage::names("inputs", inputs),
            Stage::names("outputs", outputs),
            Stage::new("project", &[], numbers(2 * inputs, 0.5)),
        ];
        if seed % 5 < 2 {
            stages.push(Stage::new("linear", &[values, 1], numbers(tiles(inputs) * values, 1.0)));
        }
        let (sizes, words) = ([centres, values, 1], tiles(centres) * (inputs + values));
        match seed % 5 {
            0 => {}
            1 | 2 => stages.push(Stage::new("gaussian", &sizes, numbers(words, 0.7))),
            3 => stages.push(Stage::new("gaussian-dot", &sizes, numbers(words + tiles(centres), 0.2))),
            _ => stages.push(Stage::new(
                "polynomial",
                &[centres, values, 1, 1 + seed as usize % 4],
                numbers(words, 0.5),
            )),
        }
        stages.push(Stage::new(
            "mix-matrix",
            &[],
            numbers(tiles(outputs) * (values + 1), if seed % 3 == 0 { 1e-36 } else { 1.0 }),
        ));
        let rows = [0.1, 1.0, 1.0, 3.0, 10.0, 1e3].map(|size| numbers(3 * inputs, size)).concat();
        assert_eq!(
            assert_same_bits(
                &format!("seed {seed}"),
                &handmade::finish(stages, &rows[..inputs], outputs),
                &Queries::new(rows)
            ),
            2
        );
    }
}

#[test]
fn seventy_thousand_centres_are_summed_and_are_refused_by_a_board() {
    let tile = [[0.0; 8], [1.0; 8]].concat();
    let stages = vec![
        Stage::names("inputs", 1),
        Stage::names("outputs", 1),
        Stage::new("project", &[], vec![0.0, 1.0]),
        Stage::new("gaussian", &[70_000, 1, 1], tile.repeat(70_000 / 8)),
        Stage::new("mix-scale", &[], vec![1.0, 0.0]),
    ];
    let file = handmade::finish(stages, &[0.0], 1);
    assert_eq!(
        kernlet::predict(&file.open(), &Queries::new(vec![0.0, 1.0])).unwrap().values(),
        [70_000.0, 35_000.0]
    );
    let refusal = Emulator::connect(BOARDS[0], &file, Progress::SILENT).err().unwrap().to_string();
    assert!(refusal.contains(&file.bytes().len().to_string()) && refusal.contains("393208"), "{refusal}");
}

#[test]
fn a_board_takes_the_newest_slot_that_passes_its_checks() {
    let [old, new] = [1, 2].map(|seed| fit(&waves(20, 2, 1, 0.1, seed), &plain_gaussian(Centres::All)));
    let mut flipped = new.bytes().to_vec();
    flipped[200] ^= 1;
    let mut stages = handmade::decode(new.bytes());
    stages[3].numbers[16] *= 1.001;
    let (miscomputed, uncommitted) =
        (handmade::encode(&stages), [&[9, 0, 0, 0, 255, 255, 255, 255], new.bytes()].concat());
    let (old_id, new_id) = (Ok(old.open().id()), Ok(new.open().id()));
    let cases = [
        (vec![], Err(Refusal::NoModel)),
        (vec![vec![255; 64]], Err(Refusal::NoModel)),
        (vec![slot_image(old.bytes(), 1), slot_image(new.bytes(), 2)], new_id.clone()),
        (vec![slot_image(new.bytes(), 3), slot_image(old.bytes(), 2)], new_id),
        (vec![slot_image(old.bytes(), 1), slot_image(&flipped, 2)], old_id.clone()),
        (vec![slot_image(old.bytes(), 1), uncommitted], old_id),
        (vec![slot_image(&flipped, 1)], Err(kernlet_core::Error::Checksum.into())),
        (vec![slot_image(&miscomputed, 1)], Err(kernlet_core::Error::SelfTest { vector: 0 }.into())),
    ];
    for board in BOARDS {
        for (slots, expected) in &cases {
            let slots: Vec<_> = slots.iter().map(Vec::as_slice).collect();
            let status = Emulator::start(board, &slots, Progress::SILENT).unwrap().client().status().unwrap();
            assert_eq!(status, (board.name.to_owned(), expected.clone()));
        }
    }
}

#[test]
fn a_board_refuses_a_bad_query_or_another_model_and_goes_on() {
    let [held, other] = [1, 2].map(|seed| fit(&waves(20, 2, 1, 0.1, seed), &plain_gaussian(Centres::All)));
    for board in BOARDS {
        let mut client = Emulator::connect(board, &held, Progress::SILENT).unwrap();
        let non_finite = kernlet_core::Error::NonFiniteInput { index: 1 };
        for (bad, expected) in [
            (f32::NAN, &non_finite),
            (f32::NEG_INFINITY, &non_finite),
            (1e30, &kernlet_core::Error::Overflow),
        ] {
            let queries = Queries::new(vec![0.0, 0.0, 0.5, bad]);
            for answer in [client.predict(&held.open(), &queries), kernlet::predict(&held.open(), &queries)] {
                assert!(
                    matches!(&answer, Err(Error::Row { row: 1, problem }) if problem == expected),
                    "{answer:?}"
                );
            }
        }
        let good = Queries::new(vec![0.0, 0.5]);
        assert!(matches!(
            client.predict(&other.open(), &good),
            Err(Error::Device(DeviceError::Refused(Refusal::OtherModel { .. })))
        ));
        assert!(
            client
                .predict(&held.open(), &good)
                .unwrap()
                .same_bits(&kernlet::predict(&held.open(), &good).unwrap())
        );
    }
}
