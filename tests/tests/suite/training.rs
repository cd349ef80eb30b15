//! What training must get right on awkward data, with its default settings.

use kernlet::couplings::Independent;
use kernlet::samples::field;
use kernlet::{
    BOARDS, Centres, Dataset, Family, HeldOutBy, Labels, Matrix, ModelFile, Progress, Settings, Validation,
};
use kernlet_tests::synthetic::{dataset, normals, waves, with_gaps};
use kernlet_tests::{coupled, fit, mean, outputs, plain_gaussian, real, split, test_error, unassessed};

use crate::kinds::{as_classes, with_tasks};

fn reported(data: &Dataset, settings: &Settings) -> (f64, HeldOutBy) {
    let held_out = fit(data, settings).notes().unwrap().held_out.unwrap();
    (held_out.error.into(), held_out.by)
}

fn refusal(data: &Dataset, settings: &Settings) -> String {
    kernlet::train(data, settings, Progress::SILENT).unwrap_err().to_string()
}

fn default_error(training: &Dataset, test: &Dataset) -> f64 {
    test_error(&fit(training, &unassessed()), training, test)
}

#[test]
fn the_reported_error_is_that_on_new_rows_under_each_validation() {
    // One small table's own error is too noisy to compare, so this averages over several.
    let (tables, test) =
        ((1..=8).map(|seed| waves(60, 2, 2, 0.3, seed)).collect::<Vec<_>>(), waves(3000, 2, 2, 0.3, 99));
    let truth =
        mean(tables.iter().map(|data| test_error(&fit(data, &plain_gaussian(Centres::Auto)), data, &test)));
    for validation in [Validation::Auto, Validation::Folds(10), Validation::LeaveOneOut] {
        let error = mean(tables.iter().map(|data| {
            reported(data, &Settings { validation, assess: true, ..plain_gaussian(Centres::Auto) }).0
        }));
        assert!((error / truth - 1.0).abs() < 0.12, "{validation:?}: {error} against {truth}");
    }
}

#[test]
fn noise_shows_no_skill_however_its_rows_repeat() {
    let (x, y) = (normals(60, 6, 1), normals(60, 3, 2));
    let repeated = |rows: Vec<usize>, jitter: f64| {
        dataset(x.select_rows(&rows) + normals(240, 6, 3) * jitter, y.select_rows(&rows))
    };
    let (scattered, adjacent) =
        ((0..240).map(|row| row % 60).collect::<Vec<_>>(), (0..240).map(|row| row / 4).collect());
    let subjects = Labels::new("subject", scattered.iter().map(usize::to_string));
    let cases = [
        (dataset(x.clone(), y.clone()), HeldOutBy::Rows),
        (repeated(scattered.clone(), 0.0), HeldOutBy::Rows),
        (repeated(adjacent, 0.02), HeldOutBy::Blocks),
        (repeated(scattered.clone(), 0.02).with_groups(subjects).unwrap(), HeldOutBy::Groups),
    ];
    for (data, expected) in cases {
        let (error, by) = reported(&data, &Settings::default());
        assert!((0.95..1.15).contains(&error) && by == expected, "{error}, by {by:?}");
    }
    // Scattered near copies with no group do leak, which is what the cases above are spared.
    assert!(reported(&repeated(scattered, 0.02), &Settings::default()).0 < 0.5);
}

#[test]
fn a_trajectory_is_tested_in_blocks() {
    // Inputs and output wander slowly, and have nothing to do with each other.
    let wander = |columns, seed| {
        let steps = normals(1240, columns, seed);
        Matrix::from_fn(1200, columns, |row, column| {
            (0..8).map(|back| steps.view((row + back, column), (8, 1)).sum()).sum()
        })
    };
    let (error, by) = reported(&dataset(wander(8, 1), wander(1, 2)), &Settings::default());
    assert!(error > 0.85 && by == HeldOutBy::Blocks, "{error}, by {by:?}");
}

#[test]
fn noise_free_data_and_near_duplicates_survive_f32() {
    let curve = |x: Matrix| dataset(x.clone(), x.map(|x| (2.0 * x).sin() + 0.3 * x));
    let test = curve(Matrix::from_fn(500, 1, |row, _| 0.05 + 2.9 * row as f64 / 500.0));
    let sweep = Matrix::from_fn(120, 1, |row, _| 3.0 * row as f64 / 119.0);
    let pairs = Matrix::from_fn(120, 1, |row, _| 3.0 * (row % 60) as f64 / 59.0 + 1e-6 * (row / 60) as f64);
    for x in [sweep, pairs] {
        let error = default_error(&curve(x), &test);
        assert!(error < 3e-4, "{error}");
    }
    // A λ that f32 cannot bear is the user's to give, but the error reported is the exported model's.
    let data = curve(normals(100, 1, 1).map(f64::tanh));
    let forced =
        Settings { width: Some(30.0), lambda: Some(1e-15), assess: true, ..plain_gaussian(Centres::All) };
    assert!(reported(&data, &forced).0 > 100.0 * reported(&data, &Settings::default()).0);
}

#[test]
fn units_and_offsets_change_nothing() {
    let (data, test) = (waves(120, 2, 2, 0.1, 1), waves(500, 2, 2, 0.1, 2));
    let plain = default_error(&data, &test);
    for (x_scale, x_offset, y_scale) in [(1e-9, 0.0, 1e9), (1e9, 0.0, 1e-9), (0.3, 101_325.0, 1.0)] {
        let changed = |data: &Dataset| {
            let x = data
                .inputs()
                .values
                .map_with_location(|_, column, x| if column == 0 { x * x_scale + x_offset } else { x });
            dataset(x, &data.outputs().values * y_scale)
        };
        assert!((default_error(&changed(&data), &changed(&test)) / plain - 1.0).abs() < 0.02);
    }
    let clock = dataset(
        data.inputs().values.map_with_location(|_, column, x| if column == 1 { 1.7e9 + 10.0 * x } else { x }),
        data.outputs().values.clone(),
    );
    assert!(refusal(&clock, &unassessed()).contains("`x_2`"));
}

#[test]
fn the_search_reaches_very_rough_and_very_smooth_functions() {
    let table = |rows, seed, frequency: f64| {
        let x = normals(rows, 1, seed).map(|x| (x * 1e3).rem_euclid(1.0));
        dataset(x.clone(), x.map(|x| (frequency * x).sin()))
    };
    assert!(default_error(&table(2000, 1, 900.0), &table(500, 2, 900.0)) < 0.02);
    assert!(default_error(&table(50, 1, 0.01), &table(500, 2, 0.01)) < 1e-4);
}

#[test]
fn degenerate_tables_give_a_sensible_model_or_the_cause() {
    let data = waves(40, 2, 2, 0.05, 1);
    let (x, y) = (&data.inputs().values, &data.outputs().values);
    let padded = dataset(x.clone().insert_column(2, 7.0), y.clone().insert_column(0, -2.5));
    let predicted = outputs(&fit(&padded, &Settings::default()), &padded);
    assert!(predicted.column(0).iter().all(|&y| y == -2.5) && (predicted.columns(1, 2) - y).amax() < 0.3);

    let line = dataset(
        Matrix::from_column_slice(3, 1, &[1.0, 2.0, 4.0]),
        Matrix::from_column_slice(3, 1, &[3.0, 5.0, 9.0]),
    );
    assert!((outputs(&fit(&line, &Settings::default()), &line) - &line.outputs().values).amax() < 0.01);
    assert!(refusal(&line.rows(&[0, 1]), &Settings::default()).contains("at least 3 rows"));
    assert!(refusal(&line.rows(&[0, 1, 0, 1]), &Settings::default()).contains("3 distinct rows"));
    assert!(
        refusal(&dataset(Matrix::repeat(40, 2, 1.0), y.clone()), &Settings::default())
            .contains("every input is constant")
    );

    let labels = (0..40).map(|row| {
        if row == 0 {
            "rare"
        } else if x[row] > 0.0 {
            "high"
        } else {
            "low"
        }
    });
    let classes = Dataset::classes(data.inputs().clone(), Labels::new("level", labels)).unwrap();
    assert!(fit(&classes, &Settings::default()).notes().unwrap().held_out.unwrap().accuracy.unwrap() > 0.8);
    let lone_task = data
        .clone()
        .with_tasks(Labels::new("task", (0..40).map(|row| if row == 0 { "lone" } else { "rest" })))
        .unwrap();
    assert!(reported(&lone_task, &Settings::default()).0 < 0.6);
}

#[test]
fn three_hundred_inputs_outputs_or_classes_are_learned() {
    let (hidden, mixing) = (normals(120, 3, 1), normals(3, 300, 2));
    let wide = dataset(&hidden * &mixing + normals(120, 300, 3) * 0.1, &hidden * normals(3, 300, 4));
    let (training, test) = split(&wide, |row| row >= 40);
    assert!(default_error(&training, &test) < 0.05);

    let places = normals(300, 8, 5).select_rows(&(0..900).map(|row| row % 300).collect::<Vec<_>>())
        + normals(900, 8, 6) * 0.03;
    let labels = Labels::new("class", (0..900).map(|row| (row % 300).to_string()));
    let (training, test) =
        split(&Dataset::classes(kernlet::Columns::numbered("x", places), labels).unwrap(), |row| row >= 600);
    assert!(
        real::share_right(&fit(&training, &Settings { centres: Centres::All, ..unassessed() }), &test) > 0.98
    );
}

#[test]
fn a_default_model_fits_its_board_and_more_rows_help_it() {
    let (data, test) = (waves(7000, 6, 4, 0.2, 1), waves(2000, 6, 4, 0.2, 2));
    let settings = Settings { board: BOARDS[1], centres: Centres::Auto, ..plain_gaussian(Centres::Auto) };
    let model = fit(&data, &settings);
    kernlet::device::check_fit(&model.open(), BOARDS[1]).unwrap();
    let few = data.rows(&(0..700).collect::<Vec<_>>());
    assert!(
        model.open().shape().centres > 2000
            && test_error(&model, &data, &test) < 0.95 * default_error(&few, &test)
    );
}

#[test]
fn a_job_past_the_limits_is_refused_before_it_starts() {
    let long = waves(45_000, 2, 20, 0.1, 1);
    assert!(refusal(&long, &plain_gaussian(Centres::All)).contains("the limit is 40000"));
    let dense = Settings { filter: kernlet::Filter::TSVD, ..unassessed() };
    assert!(refusal(&with_gaps(&long, 0.1, 1), &dense).contains("GiB of memory"));
}

#[test]
fn an_empty_cell_costs_that_cell_and_not_its_row() {
    let (data, test) = (waves(200, 3, 6, 0.02, 1), waves(1000, 3, 6, 0.02, 2));
    let gaps = with_gaps(&data, 0.25, 1);
    let whole_rows: Vec<_> =
        (0..200).filter(|&row| gaps.outputs().values.row(row).iter().all(|y| !y.is_nan())).collect();
    let errors = [&data, &gaps, &data.rows(&whole_rows)].map(|training| default_error(training, &test));
    assert!(errors[1] < 1.5 * errors[0] && errors[1] < 0.6 * errors[2], "{errors:?}");
}

#[test]
fn the_default_coupling_shares_what_outputs_or_tasks_have_in_common() {
    // Twelve outputs that are mixtures of two, and ten tasks that are all the same function.
    let related = |rows, seed| {
        let two = waves(rows, 3, 2, 0.0, seed);
        dataset(
            two.inputs().values.clone(),
            &two.outputs().values * normals(2, 12, 9) + normals(rows, 12, seed + 50) * 0.4,
        )
    };
    let tasks = |rows, seed| with_tasks(waves(rows, 2, 1, 0.2, seed), 10);
    for (training, test, share) in
        [(related(80, 1), related(1000, 2), 0.98), (tasks(100, 1), tasks(1000, 2), 0.6)]
    {
        let [alone, together] = [coupled(Independent), None]
            .map(|coupling| fit(&training, &Settings { coupling, ..unassessed() }));
        assert!(
            test_error(&together, &training, &test) < share * test_error(&alone, &training, &test),
            "{:?}",
            together.notes()
        );
    }
}

#[test]
fn classes_are_learned() {
    let (training, test) = split(&as_classes(&waves(1300, 2, 4, 0.0, 1)), |row| row >= 300);
    let accuracy = real::share_right(&fit(&training, &unassessed()), &test);
    assert!(accuracy > 0.88, "{accuracy}");
}

#[test]
fn a_fields_gamma_is_tuned_and_its_kernel_beats_a_scalar_one() {
    for gamma in [0.0, 1.0] {
        let (training, test) =
            (field::samples(50, 2, gamma, 0.02, 1).unwrap(), field::samples(500, 2, gamma, 0.0, 2).unwrap());
        let [matrix, scalar] = [Family::Helmholtz, Family::Gaussian]
            .map(|family| fit(&training, &Settings { kernel: Some(family), ..unassessed() }));
        assert!((f64::from(matrix.notes().unwrap().gamma.unwrap()) - gamma).abs() < 0.1);
        assert!(test_error(&matrix, &training, &test) < 0.7 * test_error(&scalar, &training, &test));
    }
}

#[test]
fn the_same_seed_gives_the_same_file_and_it_reloads_whole() {
    let (data, folder) = (waves(400, 4, 3, 0.1, 1), crate::command::Folder::new());
    let [first, again, other] = [1, 1, 2]
        .map(|seed| fit(&data, &Settings { seed, centres: Centres::Count(40), ..Settings::default() }));
    assert!(first == again && first != other);
    first.save(&folder.path("m.kern")).unwrap();
    assert_eq!(ModelFile::load(&folder.path("m.kern")).unwrap(), first);
}

#[test]
fn progress_is_reported_and_stays_within_the_job() {
    let shares = std::sync::Mutex::new(Vec::new());
    kernlet::train(
        &waves(1600, 2, 1, 0.1, 1),
        &Settings::default(),
        Progress::new(&|_, share| shares.lock().unwrap().push(share)),
    )
    .unwrap();
    let shares = shares.into_inner().unwrap();
    assert!(
        shares.len() > 4
            && shares.iter().all(|share| (0.0..=1.0).contains(share))
            && mean(shares.iter().copied()) > 0.1,
        "{shares:?}"
    );
}

#[test]
fn a_wide_table_gets_the_kind_of_model_that_fits_or_the_reason_that_none_does() {
    let (x, small_board) = (normals(40, 3, 1), Settings { board: BOARDS[1], ..unassessed() });
    let table = |inputs| dataset(&x * normals(3, inputs, 2), &x * normals(3, 150, 3));
    // At full rank the linear model has 45,000 weights.
    let model = fit(&table(300), &small_board);
    kernlet::device::check_fit(&model.open(), BOARDS[1]).unwrap();
    assert!(test_error(&model, &table(300), &table(300)) < 0.01);
    let message = refusal(&table(1100), &small_board);
    assert!(message.contains("no model of this table fits the microbit"), "{message}");
}
