//! Budgets, learned centres, 16 bits and spectra, through training.

use std::assert_matches;

use kernlet::device::Cost;
use kernlet::samples::field;
use kernlet::{
    BOARDS, Centres, Dataset, Family, Matrix, ModelFile, Precision, Preparation, Progress, Roles, Settings,
};
use kernlet_tests::synthetic::{csv, dataset, normals, waves, with_gaps};
use kernlet_tests::{fit, outputs, plain_gaussian, real, repository, split, test_error, unassessed};

use crate::command::Folder;
use crate::kinds::{as_classes, with_tasks};

fn cycles(model: &ModelFile) -> u64 {
    Cost::of(&model.open(), BOARDS[0]).cycles
}

/// A function of two mixtures of a dozen inputs.
fn ridges(rows: usize, outputs: usize, seed: u64) -> Dataset {
    let x = normals(rows, 12, seed);
    let z = &x * normals(12, 2, 77) * 0.3;
    let y =
        Matrix::from_fn(rows, outputs, |row, j| (z[(row, 0)] + j as f64).sin() * (1.0 + z[(row, 1)].tanh()));
    dataset(x, y + normals(rows, outputs, !seed) * 0.05)
}

#[test]
fn learned_centres_beat_as_many_from_k_means_on_every_kind_of_task() {
    let make = |rows, seed| {
        let plain = ridges(rows, 3, seed);
        [
            ("regression", plain.clone()),
            ("missing cells", with_gaps(&plain, 0.3, seed)),
            ("classes", as_classes(&plain)),
            ("tasks", with_tasks(plain, 3)),
            ("field", field::samples(rows, 2, 0.9, 0.01, seed).unwrap()),
        ]
    };
    for ((name, training), (_, test)) in make(300, 1).into_iter().zip(make(600, 2)) {
        let kernel = Some(if name == "field" { Family::Helmholtz } else { Family::Gaussian });
        let [learned, plain] = [false, true].map(|plain| {
            fit(&training, &Settings { kernel, plain, centres: Centres::Count(8), ..unassessed() })
        });
        let errors = [&learned, &plain].map(|model| test_error(model, &training, &test));
        assert!(learned.notes().unwrap().learned && errors[0] < 0.9 * errors[1], "{name}: {errors:?}");
        assert_eq!(learned.open().shape().centres, 8);
    }
}

#[test]
fn a_budget_is_kept_and_a_larger_one_does_better() {
    let (training, test) = (waves(500, 6, 3, 0.02, 1), waves(1000, 6, 3, 0.02, 2));
    let mut last = f64::INFINITY;
    for (max_flash, max_cycles) in [(None, Some(1500)), (Some(2500), None), (Some(8192), Some(9000))] {
        let model = fit(
            &training,
            &Settings { max_flash, max_cycles, assess: max_cycles.is_none(), ..Settings::default() },
        );
        assert!(
            model.bytes().len() <= max_flash.unwrap_or(usize::MAX)
                && cycles(&model) <= max_cycles.unwrap_or(u64::MAX)
        );
        let error = test_error(&model, &training, &test);
        assert!(error < 0.95 * last, "{error} after {last}");
        last = error;
    }
}

#[test]
fn an_impossible_budget_names_one_that_then_works() {
    let folder = Folder::new();
    let penguins = std::fs::read(repository("examples/penguins.csv")).unwrap();
    folder
        .write("t.csv", csv(&waves(60, 5, 12, 0.1, 1)))
        .write("p.csv", penguins)
        .write("f.csv", folder.run("sample field --rows 60"));
    let kinds = [
        "t.csv",
        "t.csv --kernel gaussian",
        "t.csv --board microbit",
        "t.csv --centres 20 --kernel polynomial",
        "p.csv --task task",
        "f.csv --field",
    ];
    for (kind, budget) in
        kinds.into_iter().flat_map(|kind| [(kind, "--max-cycles 50"), (kind, "--max-flash 0.1K")])
    {
        let train = format!("train {kind} --outputs y_* -o m.kern");
        let (_, message) = folder.ends(&format!("{train} {budget}"), 1);
        let smallest = message.split('`').nth(1).unwrap_or_else(|| panic!("{message}"));
        let [bytes, cycles] =
            [1, 3].map(|word| smallest.split(' ').nth(word).unwrap().parse::<u64>().unwrap());
        let report = folder.json(&format!("{train} {smallest}"));
        assert!(
            report["flash_bytes"].as_u64() <= Some(bytes) && report["cycles"].as_u64() <= Some(cycles),
            "{kind}"
        );
        let less = if budget.contains("cycles") {
            format!("--max-cycles {}", cycles - 1)
        } else {
            format!("--max-flash {}", bytes - 1)
        };
        folder.refuses(&format!("{train} {less}"), &["smallest possible"]);
    }
}

#[test]
fn the_default_is_the_cheapest_within_a_hundredth_and_its_curve_leads_to_the_others() {
    let (training, test) = (ridges(900, 2, 1), ridges(2000, 2, 2));
    let trained = kernlet::train(&training, &unassessed(), Progress::SILENT).unwrap();
    let (curve, exact) = (&trained.tradeoffs, fit(&training, &plain_gaussian(Centres::All)));
    let chosen = curve.iter().find(|point| point.chosen).unwrap();
    let most = 1.01 * curve.iter().map(|point| point.error).fold(f64::MAX, f64::min);
    assert!(
        chosen.error <= most
            && curve
                .iter()
                .all(|point| point.error > most || 1.2 * point.cycles as f64 > chosen.cycles as f64)
    );
    assert!(10 * cycles(&trained.model) < cycles(&exact));
    assert!(test_error(&trained.model, &training, &test) < test_error(&exact, &training, &test));
    let cheapest =
        Settings { max_cycles: Some(curve[0].cycles), max_flash: Some(curve[0].flash_bytes), ..unassessed() };
    assert!(cycles(&fit(&training, &cheapest)) < cycles(&trained.model));
}

#[test]
fn a_rank_that_costs_nothing_is_dropped() {
    let two = ridges(400, 2, 1);
    let data = dataset(two.inputs().values.clone(), &two.outputs().values * normals(2, 20, 5));
    assert_eq!(fit(&data, &unassessed()).open().shape().values, 2);
}

#[test]
fn sixteen_bits_halve_the_flash_and_keep_the_accuracy() {
    // Nearly linear, so that the kernel is wide and its weights cancel.
    let gentle = |rows, seed| {
        let x = normals(rows, 9, seed);
        dataset(x.clone(), (&x * normals(9, 4, 3) * 0.15).map(f64::sin) + normals(rows, 4, !seed) * 0.03)
    };
    let cases = [
        (gentle(600, 1), gentle(600, 2), plain_gaussian(Centres::Count(200))),
        (gentle(100, 1), gentle(600, 2), Settings { kernel: Some(Family::Linear), ..unassessed() }),
        (ridges(400, 3, 1), ridges(600, 3, 2), Settings { centres: Centres::Count(16), ..unassessed() }),
        (with_tasks(gentle(200, 1), 3), with_tasks(gentle(600, 2), 3), plain_gaussian(Centres::All)),
    ];
    for (index, (training, test, settings)) in cases.into_iter().enumerate() {
        let [single, half] = [Precision::Bits32, Precision::Bits16]
            .map(|precision| fit(&training, &Settings { precision: Some(precision), ..settings.clone() }));
        let errors = [&single, &half].map(|model| test_error(model, &training, &test));
        assert!(half.open().shape().half && errors[1] < 1.03 * errors[0], "case {index}: {errors:?}");
        assert!(index > 0 || 100 * half.bytes().len() < 62 * single.bytes().len());
    }
}

#[test]
fn a_budget_takes_sixteen_bits_only_where_they_help() {
    let settings = |max_cycles| Settings { max_cycles: Some(max_cycles), ..plain_gaussian(Centres::Auto) };
    let noisy = waves(400, 10, 2, 0.1, 1);
    assert!(fit(&noisy, &settings(6000)).open().shape().half);
    assert!(!fit(&noisy, &settings(600_000)).open().shape().half);
    let x = normals(400, 1, 1).map(f64::tanh);
    assert!(!fit(&dataset(x.clone(), x.map(|x| (3.0 * x).sin())), &settings(3000)).open().shape().half);
}

#[test]
fn a_spectrum_is_normalised_where_that_helps_and_then_ignores_gain_and_offset() {
    let roles = Roles { outputs: vec!["y_*".into()], ..Roles::default() };
    let (data, _) = Dataset::read(&repository("examples/tecator.csv"), &roles, Default::default()).unwrap();
    let (training, test) = split(&data, |row| row % 5 == 4);
    let [model, plain] =
        [unassessed(), plain_gaussian(Centres::All)].map(|settings| fit(&training, &settings));
    assert_matches!(model.notes().unwrap().preparation, Preparation::Spectrum { normalised: true, .. });
    assert!(test_error(&model, &training, &test) < 0.6 * test_error(&plain, &training, &test));
    let brighter = dataset(test.inputs().values.map(|x| 1.5 * x + 0.25), test.outputs().values.clone());
    let moved = (outputs(&model, &brighter) - outputs(&model, &test)).amax();
    assert!(moved < 0.2, "{moved}");
    // Unrelated inputs are no curve, however many.
    assert_eq!(
        fit(&waves(60, 30, 1, 0.1, 1), &unassessed()).notes().unwrap().preparation,
        Preparation::Standard
    );
}

#[test]
fn the_real_tables_keep_their_accuracy_at_a_small_part_of_the_cycles() {
    if !real::available("budgets on the real tables") {
        return;
    }
    for ((name, exact), max_flash, max_cycles) in
        [(real::TABLES[0], 3400, 3000), (real::TABLES[1], 19_000, 30_000)]
    {
        let (training, test) = split(&real::read(name, Roles::default()), |row| row % 5 == 4);
        let model = fit(
            &training,
            &Settings { max_flash: Some(max_flash), max_cycles: Some(max_cycles), ..unassessed() },
        );
        let error = test_error(&model, &training, &test);
        assert!(error < 1.03 * exact, "{name}: {error}");
    }
}
