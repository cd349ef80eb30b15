//! Random small tables under random settings: training gives a working model or an error, and never panics.

use kernlet::couplings::{Common, Learned, Polynomial, Smooth};
use kernlet::device::Cost;
use kernlet::random::{Random, seeded};
use kernlet::{
    Centres, Dataset, Error, Family, Filter, Labels, Precision, Progress, Queries, Settings, Validation,
};
use kernlet_tests::coupled;
use kernlet_tests::synthetic::{dataset, waves, with_gaps};
use rand::RngExt;
use rayon::prelude::*;

fn one_of<T, const N: usize>(random: &mut Random, options: [T; N]) -> T {
    options.into_iter().nth(random.random_range(0..N)).unwrap()
}

fn table(random: &mut Random, seed: u64) -> Dataset {
    let [rows, inputs, outputs] =
        [[3, 4, 6, 11, 25], [1, 2, 2, 3, 9], [1, 2, 2, 3, 7]].map(|sizes| one_of(random, sizes));
    let plain = waves(rows, inputs, outputs, one_of(random, [0.0, 0.3]), seed);
    let mut spoil = |row: usize, column: usize, x: f64, kind: usize| match kind {
        0 => x.signum(),
        1 if column == 0 => 4.0,
        2 if row == 0 => x * 1e6,
        3 if random.random_bool(0.9) => 0.0,
        _ => x,
    };
    let x =
        plain.inputs().values.map_with_location(|row, column, x| spoil(row, column, x, seed as usize % 7));
    let y =
        plain.outputs().values.map_with_location(|row, column, y| spoil(row, column, y, seed as usize % 11));
    let mut labels = |name| Labels::new(name, (0..rows).map(|_| random.random_range(0..4).to_string()));
    let (classes, tasks, groups, plain) = (labels("class"), labels("task"), labels("group"), dataset(x, y));
    let mut data = match random.random_range(0..5) {
        0 => with_gaps(&plain, 0.3, seed),
        1 => Dataset::classes(plain.inputs().clone(), classes).unwrap(),
        _ => plain,
    };
    if random.random_bool(0.2) {
        data = data.with_tasks(tasks).unwrap();
    }
    if random.random_bool(0.2) { data.with_groups(groups).unwrap() } else { data }
}

fn settings(random: &mut Random, data: &Dataset) -> Settings {
    let (inputs, outputs) = (data.inputs().names.len(), data.outputs().names.len());
    let couplings = [
        coupled(Common::default()),
        coupled(Learned::default()),
        coupled(Polynomial::default()),
        coupled(Smooth::default()),
    ];
    Settings {
        kernel: one_of(
            random,
            [None, None, Some(Family::Linear), Some(Family::Polynomial), Some(Family::Gaussian)],
        ),
        field: inputs == outputs && random.random_bool(0.5),
        filter: if random.random_bool(0.7) {
            Filter::TIKHONOV
        } else {
            Filter::ALL[random.random_range(1..Filter::ALL.len())]
        },
        coupling: one_of(random, couplings).filter(|_| random.random_bool(0.3)),
        positions: random
            .random_bool(0.15)
            .then(|| (0..outputs).map(|index| -((index * index) as f64)).collect()),
        centres: one_of(
            random,
            [Centres::Auto, Centres::Auto, Centres::All, Centres::Count(1), Centres::Count(5)],
        ),
        validation: one_of(
            random,
            [Validation::Auto, Validation::Auto, Validation::Folds(3), Validation::LeaveOneOut],
        ),
        path: random.random_bool(0.2),
        max_cycles: one_of(random, [None, None, Some(2500), Some(20_000)]),
        max_flash: one_of(random, [None, None, None, Some(2500)]),
        precision: one_of(random, [None, None, None, Some(Precision::Bits16)]),
        ..Settings::default()
    }
}

#[test]
fn awkward_tables_and_settings_give_a_model_or_an_error() {
    const CASES: u64 = 400;
    let trains = |&seed: &u64| {
        let mut random = seeded(seed);
        let data = table(&mut random, seed);
        let settings = settings(&mut random, &data);
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            kernlet::train(&data, &settings, Progress::SILENT)
        })) {
            Ok(Ok(trained)) => {
                assert!(trained.model.notes().is_some(), "seed {seed}");
                let cost = Cost::of(&trained.model.open(), settings.board);
                assert!(settings.max_cycles.is_none_or(|most| cost.cycles <= most), "seed {seed}: {cost:?}");
                assert!(
                    settings.max_flash.is_none_or(|most| cost.flash_bytes <= most),
                    "seed {seed}: {cost:?}"
                );
                kernlet::predict(&trained.model.open(), &Queries::of(&data))
                    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                true
            }
            Ok(Err(Error::Data(message) | Error::Settings(message))) => {
                assert!(
                    !message.contains("filter") || message.contains("--coupling"),
                    "seed {seed}: {message}"
                );
                false
            }
            Ok(Err(Error::TooLarge(message))) if message.contains("smallest possible") => false,
            other => panic!("seed {seed}: {:?}", other.map(|result| result.err())),
        }
    };
    assert!((0..CASES).into_par_iter().filter(trains).count() as u64 > CASES / 2);
}
