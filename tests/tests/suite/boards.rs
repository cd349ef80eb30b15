//! The real firmware on both emulated boards, against the PC.

use std::assert_matches;

use kernlet::background::{Subtracted, subtract};
use kernlet::device::{self, Cost, DeviceError, Emulator, slot_image};
use kernlet::mixture::Covariance;
use kernlet::random::{normal, seeded};
use kernlet::samples::mid;
use kernlet::{
    BOARDS, Centres, Dataset, Error, Labels, Matrix, ModelFile, Precision, Progress, Queries, Query,
    Settings, Shape,
};
use kernlet_core::PoolShape;
use kernlet_core::stages::Kernel;
use kernlet_firmware::board::STACK_BYTES;
use kernlet_firmware::protocol::Refusal;
use kernlet_tests::handmade::{self, Stage};
use kernlet_tests::synthetic::{dataset, normals, waves};
use kernlet_tests::{fit, plain_gaussian, unassessed};
use rand::RngExt;

use crate::kinds::{every_kind, liver};

/// Compares the vector code, the scalar code and every board that the model fits. Returns how many that is.
#[track_caller]
pub fn assert_same_bits(name: &str, file: &ModelFile, queries: &Queries) -> usize {
    let model = file.open();
    let (batch, mut scratch) = (kernlet::predict(&model, queries).unwrap(), vec![0.0; model.scratch_words()]);
    let rows = if queries.bags.is_empty() { &queries.inputs[..] } else { &[] };
    for (row, (inputs, values)) in rows.chunks(model.inputs().len()).zip(batch.rows()).enumerate() {
        let query =
            Query::new(inputs).task(queries.tasks.get(row).copied()).at(queries.positions.get(row).copied());
        let kernlet_core::Prediction { values: alone, unfamiliar, .. } =
            model.predict(query, &mut scratch).unwrap();
        assert_eq!(unfamiliar, batch.unfamiliar()[row], "{name}, row {row}");
        assert!(
            alone.iter().map(|y| y.to_bits()).eq(values.iter().map(|y| y.to_bits())),
            "{name}, row {row}: {alone:?} and {values:?}"
        );
    }
    let boards: Vec<_> =
        BOARDS.into_iter().filter(|board| device::check_fit(&model, board).is_ok()).collect();
    for board in &boards {
        let mut client = Emulator::connect(board, file, Progress::SILENT).unwrap();
        assert!(client.predict(&model, queries).unwrap().same_bits(&batch), "{name} on the {}", board.name);
        assert!(client.report().unwrap().health.stack_bytes as usize <= STACK_BYTES, "{name}");
    }
    boards.len()
}

/// No query takes more cycles than are stated, and with an FPU the slowest is within a tenth of them.
#[track_caller]
fn assert_stated_cost(name: &str, file: &ModelFile, queries: &Queries) -> [Vec<f64>; 2] {
    BOARDS.map(|board| {
        let mut ratios = Vec::new();
        let cost = Cost::of(&file.open(), board);
        let each_bag = |&items: &usize| [vec![cost.item_cycles.unwrap(); items], vec![cost.cycles]].concat();
        let stated = queries.bags.iter().flat_map(each_bag).chain(std::iter::repeat(cost.cycles));
        for (count, stated) in
            device::measure_each(board, file, queries, Progress::SILENT).unwrap().iter().zip(stated)
        {
            assert!(
                count.cycles <= stated && (!board.fpu || stated as f64 <= 1.1 * count.cycles as f64),
                "{name} on the {}: {stated} cycles stated, {} counted",
                board.name,
                count.cycles
            );
            ratios.push(stated as f64 / count.cycles as f64);
        }
        ratios
    })
}

#[test]
fn every_kind_of_model_gives_the_same_bits_everywhere_at_the_stated_cost() {
    for (name, file, mut queries) in every_kind() {
        assert_eq!(assert_same_bits(&name, &file, &queries), 2);
        let rows = queries.bags.first().copied().unwrap_or(1);
        queries.inputs.truncate(rows * file.open().inputs().len());
        queries.bags.truncate(1);
        queries.tasks.truncate(1);
        queries.positions.drain(..queries.positions.len().saturating_sub(1));
        assert_stated_cost(&name, &file, &queries);
    }
}

/// The prices were fitted on other seeds.
#[test]
fn every_mixture_of_stages_gives_the_same_bits_everywhere_at_the_stated_cost() {
    let mut ratios = Vec::new();
    for seed in 0..40 {
        let mut random = seeded(seed);
        let shape = handmade::random_shape(seed as usize, &mut random);
        let (name, (file, queries)) = (format!("{shape:?}"), handmade::of_shape(&shape, &mut random));
        assert_eq!(file.open().shape(), shape);
        assert_eq!(assert_same_bits(&name, &file, &queries), 2);
        ratios.push(assert_stated_cost(&name, &file, &queries));
    }
    for (index, board) in BOARDS.iter().enumerate() {
        let own = || ratios.iter().flat_map(|both| both[index].iter().copied());
        let (least, most) = (own().fold(f64::MAX, f64::min), own().fold(0.0, f64::max));
        println!("{}: stated over counted is from {least:.3} to {most:.3}", board.name);
    }
}

/// The trainer searches for the most centres that fit, and budgets before it knows the Gaussian's form.
#[test]
fn stated_cycles_grow_with_the_centres_and_cover_the_dot_product_form() {
    for (seed, board) in (0..2000).flat_map(|seed| BOARDS.map(|board| (seed, board))) {
        let shape = handmade::random_shape(seed as usize, &mut seeded(seed));
        let cycles = |kernel, centres| device::worst_cycles(&Shape { kernel, centres, ..shape }, board);
        assert!((0..40).map(|centres| cycles(shape.kernel, centres)).is_sorted());
        let [distance, dot] = [Kernel::Gaussian, Kernel::GaussianDot].map(|kernel| cycles(Some(kernel), 64));
        assert!(shape.axes.unwrap_or(shape.inputs) < 3 || distance >= dot, "{shape:?}");
    }
}

#[test]
fn trained_small_models_give_the_same_bits_everywhere() {
    let data = waves(300, 9, 3, 0.1, 1);
    // Curves whose height and baseline vary far more than the peak that matters.
    let traits = normals(120, 3, 1);
    let spectra = Matrix::from_fn(120, 40, |row, point| {
        let (x, peak) = (point as f64 / 10.0, 1.0 + 0.2 * traits[(row, 0)]);
        (0.5 * traits[(row, 1)]).exp() * (x.sin() + peak * (-(x - 2.0).powi(2)).exp()) + traits[(row, 2)]
    });
    let spectra = dataset(spectra, traits.columns(0, 1).into_owned());
    for precision in [Precision::Bits32, Precision::Bits16].map(Some) {
        let learned = Settings { precision, max_cycles: Some(5000), ..Settings::default() };
        for (name, data, settings) in [
            ("plain", &data, Settings { precision, ..plain_gaussian(Centres::Count(21)) }),
            ("learned", &data, learned),
            ("spectra", &spectra, Settings { precision, ..unassessed() }),
        ] {
            let (file, mut queries) =
                (fit(data, &settings), Queries::of(&data.rows(&(0..24).collect::<Vec<_>>())));
            queries.inputs.iter_mut().step_by(97).for_each(|x| *x += 30.0);
            let shape = file.open().shape();
            assert_eq!(shape.half, precision == Some(Precision::Bits16));
            assert_eq!(shape.normalises, name == "spectra");
            assert!(kernlet::predict(&file.open(), &queries).unwrap().unfamiliar().contains(&true));
            assert_eq!(assert_same_bits(&format!("{name}, {shape:?}"), &file, &queries), 2);
        }
    }
}

#[test]
fn a_16_bit_input_far_outside_its_range_is_read_as_the_end_of_it() {
    let data = waves(200, 3, 2, 0.1, 1);
    let linear = Settings { kernel: Some(kernlet::Family::Linear), ..unassessed() };
    for settings in
        [linear, plain_gaussian(Centres::Count(24)), Settings { max_cycles: Some(3000), ..unassessed() }]
    {
        let file = fit(&data, &Settings { precision: Some(Precision::Bits16), ..settings });
        for signs in [[1.0, 1.0, 1.0], [-1.0, 1.0, -1.0], [0.0, -1.0, 0.0]] {
            let sizes = [20.0, 33.0, 1e3, 4e3, 1e5, 1e9, 1e30];
            let queries =
                Queries::new(sizes.iter().flat_map(|size| signs.map(|sign: f32| sign * size)).collect());
            let answers = kernlet::predict(&file.open(), &queries).unwrap();
            assert!(
                answers.rows().all(|row| row == &answers.values()[..2] && row.iter().all(|y| y.abs() < 20.0))
            );
            assert!(answers.unfamiliar().iter().all(|&flag| flag));
            assert_eq!(assert_same_bits("far inputs", &file, &queries), 2);
        }
    }
}

/// Each bag has items around two places, and its label is how far the first kind is moved.
pub fn two_kinds_of_item(bags: usize) -> Dataset {
    const ITEMS: usize = 12;
    let (noise, labels) = (normals(bags * ITEMS, 3, 1), normals(bags, 1, 2));
    let x = noise.map_with_location(|row, _, noise| {
        0.3 * noise + if row % 2 == 0 { 0.3 * labels[row / ITEMS] } else { 8.0 }
    });
    let y = Matrix::from_fn(bags * ITEMS, 1, |row, _| labels[row / ITEMS]);
    dataset(x, y)
        .into_bags(&Labels::new("bag", (0..bags * ITEMS).map(|row| (row / ITEMS).to_string())))
        .unwrap()
}

#[test]
fn trained_bags_give_the_same_bits_everywhere_and_one_without_the_relevant_items_is_unfamiliar() {
    let data = two_kinds_of_item(30);
    for (clusters, covariance) in
        [(1, Covariance::Diagonal), (2, Covariance::Diagonal), (2, Covariance::Full), (9, Covariance::Full)]
    {
        let settings = Settings {
            clusters: Some(clusters),
            covariance: Some(covariance),
            cluster: Some(1),
            ..unassessed()
        };
        let (file, mut queries) = (fit(&data, &settings), Queries::of(&data.rows(&[0, 1, 2])));
        // A bag of each kind of item alone.
        queries.inputs.extend([[0.1; 6], [8.0; 6]].concat());
        queries.bags.extend([2, 2]);
        assert_eq!(assert_same_bits(&format!("{clusters} {covariance:?}"), &file, &queries), 2);
        let answers = kernlet::predict(&file.open(), &queries).unwrap();
        if clusters == 2 {
            let lacking = (3..5).find(|&bag| answers.counts()[bag] < 1e-3).unwrap();
            assert!(answers.unfamiliar()[lacking] && answers.unfamiliar()[..3].contains(&false));
        }
    }
}

/// Its outputs are the exemplar, so nothing hides an error in the sums.
#[test]
fn a_million_items_are_pooled_accurately_in_the_same_scratch() {
    const ITEMS: usize = 1_000_000;
    let pool = PoolShape { inputs: 2, clusters: 2, full: false };
    let shape = Shape {
        pool: Some(pool),
        inputs: 2,
        linear: true,
        values: 2,
        sets: 1,
        outputs: 2,
        mixes_by_scale: true,
        ..Shape::default()
    };
    let mut stages = handmade::stages_of(&shape, &mut seeded(1));
    let clusters = Matrix::from_fn(8, 5, |cluster, column| match cluster {
        0 => [-1.0, 1.0, 0.75, 1.0, 0.5][column],
        1 => [-2.0, -4.0, 0.75, 0.0, 1.0][column],
        _ => [-1e4, 0.0, 0.0, 0.0, 0.0][column],
    });
    for stage in &mut stages {
        stage.numbers = match &*stage.tag {
            "project" => [0.0, 1.0].repeat(2),
            "pool-diagonal" => handmade::tiled(&clusters),
            "linear" => handmade::tiled(&Matrix::identity(2, 2)),
            "mix-scale" => [1.0, 0.0].repeat(2),
            _ => continue,
        };
    }
    let (file, mut random) = (handmade::finish(stages, &[0.0; 2], 2), seeded(2));
    let mut items: Vec<[f32; 2]> =
        (0..ITEMS).map(|_| [random.random_range(-30.0..3.0), random.random_range(1.0..3.0)]).collect();
    let log = |cluster: usize, item: &[f32; 2]| {
        let square = |input: usize| {
            ((clusters[(cluster, 1 + 2 * input)] - f64::from(item[input]))
                * clusters[(cluster, 2 + 2 * input)])
                .powi(2)
        };
        clusters[(cluster, 0)] - square(0) - square(1)
    };
    let sum = |value: &dyn Fn(&[f32; 2]) -> f32| -> f64 {
        items.iter().map(|item| f64::from(value(item)) / (1.0 + (log(1, item) - log(0, item)).exp2())).sum()
    };
    let count = sum(&|_| 1.0);
    let expected = [sum(&|item| item[0]) / count, sum(&|item| item[1]) / count, count];

    let model = file.open();
    let mut scratch = vec![0.0; model.scratch_words()];
    assert!(scratch.len() < 32);
    assert_eq!(
        model.begin(&mut scratch).unwrap().finish(None, None).err(),
        Some(kernlet_core::Error::EmptyBag)
    );
    // The second time the weights rise throughout, so the sums are scaled down again and again.
    for _ in 0..2 {
        let mut bag = model.begin(&mut scratch).unwrap();
        for item in &items {
            bag.push(item).unwrap();
        }
        assert_eq!(bag.push(&[0.0, f32::NAN]), Err(kernlet_core::Error::NonFiniteInput { index: 1 }));
        let pooled = bag.finish(None, None).unwrap();
        for (&found, expected) in pooled.prediction.values.iter().chain([&pooled.count]).zip(expected) {
            assert!((f64::from(found) / expected - 1.0).abs() < 3e-6, "{found} for {expected}");
        }
        items.sort_by(|a, b| a[0].total_cmp(&b[0]));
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
    assert!(refusal.contains(&file.bytes().len().to_string()) && refusal.contains("393184"), "{refusal}");
}

#[test]
fn a_boards_overload_has_the_bits_of_the_pc_and_follows_the_last_sample_within_5000_cycles() {
    let (kernel, positions) = (Some(kernlet::Family::Linear), Some(mid::POSITIONS.into()));
    let settings =
        Settings { kernel, positions, background: Some(liver()), plain: true, ..Settings::default() };
    let (file, mut random) = (fit(&mid::volunteers(mid::VOLUNTEERS, 1).unwrap(), &settings), seeded(1));
    let scan = |patient: &mid::Person| patient.scan(mid::uneven_positions(&mut random), &mut random);
    let mut scans: Vec<_> = mid::patients(12, 2).iter().map(scan).collect();
    scans[1].inputs[2] *= 4.0;
    let bits = |Subtracted { residuals, overload }| {
        let numbers = residuals.into_iter().chain([overload.value, overload.margin.unwrap()]);
        (numbers.map(f32::to_bits).collect::<Vec<_>>(), overload.unfamiliar)
    };
    assert!(subtract(&file.open(), &scans[1]).unwrap().overload.unfamiliar);
    scans[2].samples.truncate(2);
    scans[3].samples[4][0] = 99.0;
    for board in BOARDS {
        let mut client = Emulator::connect(board, &file, Progress::SILENT).unwrap();
        for (index, scan) in scans.iter().enumerate() {
            let [on_board, on_pc] = [client.subtract(&file.open(), scan), subtract(&file.open(), scan)]
                .map(|answer| answer.map(bits).map_err(|error| error.to_string()));
            assert_eq!(on_pc.is_err(), matches!(index, 2 | 3));
            assert_eq!(on_board, on_pc, "scan {index} on the {}", board.name);
        }
    }
    let counts = device::measure_scan(BOARDS[0], &file, &scans[0], Progress::SILENT).unwrap();
    let [begin, .., sample, overload] = counts[..] else { panic!("{counts:?}") };
    println!(
        "cycles: {} to begin, {} for the last sample, {} for the overload",
        begin.cycles, sample.cycles, overload.cycles
    );
    assert!((200..5000).contains(&(sample.cycles + overload.cycles)));
}

#[test]
fn the_firmware_stays_within_its_flash_and_its_stack() {
    let mut random = seeded(1);
    let models =
        (0..200).map(|kind| handmade::of_shape(&handmade::random_shape(kind, &mut random), &mut random));
    // The first with each deep path, among the small ones.
    let path = |shape: Shape| {
        (shape.half, shape.pool.map(|pool| pool.full), shape.kernel == Some(Kernel::Helmholtz))
    };
    let mut seen = std::collections::HashSet::new();
    let models: Vec<_> = models
        .filter(|(file, _)| file.bytes().len() < 2000 && seen.insert(path(file.open().shape())))
        .collect();
    for board in BOARDS {
        let stack = |(file, queries): &(ModelFile, Queries)| {
            let mut client = Emulator::connect(board, file, Progress::SILENT).unwrap();
            client.predict(&file.open(), queries).unwrap();
            client.self_test().unwrap();
            assert_eq!(client.upload(file, Progress::SILENT).is_ok(), board.name == "microbit");
            client.report().unwrap().health.stack_bytes as usize
        };
        let deepest = models.iter().map(stack).max().unwrap();
        let plan = kernlet::flash::Plan::firmware_and_model(board, &models[0].0, Progress::SILENT).unwrap();
        let flash = plan.parts()[0].bytes.len();
        println!(
            "{}: {flash} bytes of flash; deepest stack {deepest}, over {} models",
            board.name,
            models.len()
        );
        assert!((flash <= 48 * 1024 || !board.fpu) && (1000..=STACK_BYTES).contains(&deepest));
    }
}

#[test]
fn a_board_takes_the_newest_slot_that_passes_its_checks() {
    let [old, new] = [1, 2].map(|seed| fit(&waves(20, 2, 1, 0.1, seed), &plain_gaussian(Centres::All)));
    let mut flipped = new.bytes().to_vec();
    flipped[200] ^= 1;
    let mut stages = handmade::decode(new.bytes());
    stages.iter_mut().find(|stage| stage.tag.starts_with("gaussian")).unwrap().numbers[16] *= 1.001;
    let (miscomputed, uncommitted) = (handmade::encode(&stages), [&[255; 32], new.bytes()].concat());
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
        assert_matches!(
            client.predict(&other.open(), &good),
            Err(Error::Device(DeviceError::Refused(Refusal::OtherModel { .. })))
        );
        assert!(
            client
                .predict(&held.open(), &good)
                .unwrap()
                .same_bits(&kernlet::predict(&held.open(), &good).unwrap())
        );
    }
}
