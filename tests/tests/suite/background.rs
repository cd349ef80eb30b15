//! Background subtraction on the PC: the reading, its interval, and what is refused.

use kernlet::background::{Scan, Subtraction, subtract};
use kernlet::couplings::Polynomial;
use kernlet::samples::mid::{self, POSITIONS};
use kernlet::{Columns, Dataset, Family, Labels, ModelFile, Progress, Query, Settings, random};
use kernlet_core::Error;
use kernlet_tests::{coupled, fit, mean};
use rand::seq::SliceRandom;

use crate::command::Folder;
use crate::kinds::liver;

fn settings(subtraction: Subtraction) -> Settings {
    Settings {
        kernel: Some(Family::Linear),
        coupling: coupled(Polynomial::PARABOLA),
        positions: Some(POSITIONS.into()),
        background: Some(subtraction),
        plain: true,
        ..Settings::default()
    }
}

fn trained(subtraction: Subtraction, seed: u64) -> ModelFile {
    fit(&mid::volunteers(mid::VOLUNTEERS, seed).unwrap(), &settings(subtraction))
}

const BODY: [f32; 6] = [35.0, 175.0, 72.0, 30.0, 21.0, 84.0];

/// The model's own background, plus `excess` at each position.
fn exact_scan(file: &ModelFile, positions: &[f64], excess: impl Fn(f64) -> f64) -> Scan {
    let model = file.open();
    let mut scratch = vec![0.0; model.scratch_words()];
    let sample = |&position: &f64| {
        let background =
            model.predict(Query::new(&BODY).at(position as f32), &mut scratch).unwrap().values[0];
        [position as f32, background + excess(position) as f32]
    };
    Scan { inputs: BODY.into(), samples: positions.iter().map(sample).collect() }
}

/// Scans on the trained positions, between them, with half as many samples, uneven, and lingering at one end.
fn schedules() -> [Vec<f64>; 5] {
    let mut random = random::seeded(1);
    let mut lingering: Vec<_> = POSITIONS.into_iter().chain([-7.5; 40]).collect();
    lingering.shuffle(&mut random);
    let between = (0..8).map(|step| 7.0 - 2.0 * f64::from(step)).collect();
    [
        POSITIONS.into(),
        between,
        vec![-7.0, -3.0, 1.0, 5.0, 8.0],
        mid::uneven_positions(&mut random),
        lingering,
    ]
}

#[test]
fn on_the_trained_positions_the_overload_is_the_least_squares_amplitude() {
    let (file, excess) = (trained(liver(), 1), |position: f64| 5.0 + 9.0 * position.sin());
    let found = subtract(&file.open(), &exact_scan(&file, &POSITIONS, excess)).unwrap();
    let profile = kernlet::Matrix::from_row_slice(9, 1, &POSITIONS.map(mid::response));
    let residuals = kernlet::Matrix::from_row_slice(9, 1, &POSITIONS.map(excess));
    let amplitude = profile.svd(true, true).solve(&residuals, 0.0).unwrap()[0];
    assert!((f64::from(found.overload.value) - mid::CALIBRATION * amplitude).abs() < 1e-4);
    assert!(
        found.residuals.iter().zip(&residuals).all(|(&found, truth)| (f64::from(found) - truth).abs() < 1e-4)
    );
    assert_eq!(found.overload.margin, file.notes().unwrap().background.unwrap().margin);
    assert!(!found.overload.unfamiliar);
}

#[test]
fn the_profile_reads_the_same_wherever_the_samples_fall_and_in_either_direction() {
    let volunteers = mid::volunteers(mid::VOLUNTEERS, 1).unwrap();
    let outputs = volunteers.outputs().values.select_columns(&[8, 7, 6, 5, 4, 3, 2, 1, 0]);
    let mirrored = Dataset::new(volunteers.inputs().clone(), Columns::numbered("y", outputs)).unwrap();
    let falling = POSITIONS.map(|position| -position);
    let subtraction = Subtraction::of_profile(falling.map(mid::response).into(), mid::CALIBRATION);
    let backwards = fit(&mirrored, &Settings { positions: Some(falling.into()), ..settings(subtraction) });
    for file in [trained(liver(), 1), backwards] {
        for positions in schedules() {
            let scan = exact_scan(&file, &positions, |position| 40.0 * mid::response(position));
            let value = subtract(&file.open(), &scan).unwrap().overload.value;
            assert!((value - 10.0).abs() < 0.005, "{value} at {positions:?}");
        }
    }
}

#[test]
fn another_reading_is_the_weighted_sum_in_any_unit() {
    for unit in [1e-25, 1.0, 1e25] {
        let weights = [0.0, -0.5, 0.0, 1.0, 0.0, -0.5, 0.0, 0.0, 0.0].map(|weight| weight * unit).into();
        let file = trained(Subtraction { profile: None, weights: Some(weights), calibration: -3.0 }, 1);
        let scan = exact_scan(&file, &[2.0, -2.0, -6.0], |position| position * position);
        let overload = subtract(&file.open(), &scan).unwrap().overload;
        assert!((f64::from(overload.value) / unit - 48.0).abs() < 1e-3 && overload.margin.unwrap() > 0.0);
    }
}

#[test]
fn the_interval_holds_the_true_overload_about_as_often_as_it_says() {
    let schedules = schedules();
    let mut held = schedules.each_ref().map(|_| Vec::new());
    for seed in 0..12 {
        let (file, mut random) = (trained(liver(), seed), random::seeded(100 + seed));
        for patient in mid::patients(100, seed) {
            for (positions, held) in schedules.iter().zip(&mut held) {
                let scan = patient.scan(positions.iter().copied(), &mut random);
                let [low, high] = subtract(&file.open(), &scan).unwrap().overload.interval().unwrap();
                held.push(f64::from((low..=high).contains(&(patient.overload as f32))));
            }
        }
    }
    let [on, between, sparse, uneven, lingering] = held.map(mean);
    println!(
        "on {on:.3}, between {between:.3}, sparse {sparse:.3}, uneven {uneven:.3}, lingering {lingering:.3}"
    );
    assert!([on, between, uneven, lingering].iter().all(|share| (0.87..0.95).contains(share)));
    assert!((0.9..0.99).contains(&sparse));
}

#[test]
fn repeated_scans_of_one_volunteer_count_once() {
    let rows: Vec<_> = (0..60).map(|row| row % 6).collect();
    let groups = Labels::new("person", rows.iter().map(usize::to_string));
    let data = mid::volunteers(60, 1).unwrap().with_groups(groups).unwrap();
    let notes = fit(&data, &settings(liver())).notes().unwrap().background.unwrap();
    assert_eq!(notes.coverage, Some((6.0 / 7.0) as f32));
}

#[test]
fn a_scan_with_a_gap_or_a_stray_sample_is_refused() {
    let file = trained(liver(), 1);
    let (model, whole) = (file.open(), exact_scan(&file, &POSITIONS, |_| 1.0).samples);
    let mut scratch = vec![0.0; model.scratch_words()];
    assert_eq!(model.resume_scan(&mut scratch).unwrap_err(), Error::NoScan);
    assert!(matches!(model.begin_scan(&BODY, &mut scratch[1..]), Err(Error::Scratch { .. })));

    let mut scan = model.begin_scan(&BODY, &mut scratch).unwrap();
    for &[position, value] in whole.iter().filter(|sample| sample[0] != 2.0) {
        scan.push(position, value).unwrap();
    }
    assert_eq!(scan.push(2.0, f32::NAN), Err(Error::NonFiniteSample));
    assert_eq!((scan.samples(), scan.finish()), (8, Err(Error::ScanGap { index: 5 })));
    model.resume_scan(&mut scratch).unwrap().push(whole[5][0], whole[5][1]).unwrap();
    let mut scan = model.resume_scan(&mut scratch).unwrap();
    scan.finish().unwrap();
    for stray in [8.001, f32::NAN] {
        assert_eq!((scan.push(stray, 0.0), scan.finish()), (Err(Error::Position), Err(Error::Position)));
    }

    // Neither a prediction nor a refused subject leaves the last subject's scan open.
    model.predict(Query::new(&BODY), &mut scratch).unwrap();
    assert_eq!(model.resume_scan(&mut scratch).unwrap_err(), Error::NoScan);
    model.begin_scan(&BODY, &mut scratch).unwrap();
    assert_eq!(
        model.begin_scan(&[f32::NAN; 6], &mut scratch).unwrap_err(),
        Error::NonFiniteInput { index: 0 }
    );
    assert_eq!(model.resume_scan(&mut scratch).unwrap_err(), Error::NoScan);

    let child = Scan { inputs: vec![6.0, 115.0, 20.0, 19.0, 13.0, 52.0], samples: whole };
    assert!(subtract(&model, &child).unwrap().overload.unfamiliar);
}

#[test]
fn the_smallest_budget_that_is_named_has_room_for_the_profile() {
    let data = mid::volunteers(30, 1).unwrap();
    let within = |most| {
        kernlet::train(&data, &Settings { max_flash: Some(most), ..settings(liver()) }, Progress::SILENT)
    };
    let advice = within(1).unwrap_err().to_string();
    let most = advice.split("--max-flash ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(within(most).unwrap().model.bytes().len() <= most);
}

#[test]
fn the_commands_read_scans_and_name_what_is_wrong() {
    let folder = Folder::new();
    for table in ["volunteers", "profile", "patients", "scans"] {
        folder.write(table, folder.run(&format!("sample mid {table}")));
    }
    let train = "train volunteers --outputs y_* --kernel linear --coupling parabola --positions -8,-6,-4,-2,0,2,4,6,8";
    let (_, summary) = folder.ends(&format!("{train} --profile profile --calibration 0.25 -o m"), 0);
    assert!(
        summary.contains("0.25 × the profile's amplitude") && folder.run("inspect m").contains("covers 90%")
    );
    let table = folder.run("subtract m patients scans --residuals r");
    assert!(table.starts_with("subject,overload,overload_low,overload_high,unfamiliar\npatient 1,"));
    let lines =
        |name| String::from_utf8(folder.read(name)).unwrap().lines().map(String::from).collect::<Vec<_>>();
    assert_eq!(lines("r").len(), lines("scans").len());
    let report = folder.json("subtract m patients scans");
    for (scan, patient) in report["scans"].as_array().unwrap().iter().zip(mid::patients(10, 0)) {
        assert!((scan["overload"].as_f64().unwrap() - patient.overload).abs() < 3.0, "{scan}");
    }

    folder.write("one", lines("patients")[..2].join("\n"));
    folder.write("bare", "position,value\n-7,1\n-3,1\n1,1\n5,1\n8,1\n");
    assert!(folder.run("subtract m one bare").starts_with("overload,"));
    folder.refuses("subtract m patients bare", &["line 3", "--subject"]);
    folder.refuses("subtract m one scans", &["no subject `patient 2`"]);
    folder.write("gap", "position,value\n-8,1\n-6,1\n").refuses("subtract m one gap", &["near position -4"]);
    folder
        .write("far", "position,value\n0,1\n9,1\n")
        .refuses("subtract m one far", &["line 3", "position 9"]);
    folder.ends("subtract m patients scans --residuals scans", 2);

    folder.run(&format!("{train} --no-assess -o plain"));
    folder.refuses("subtract plain patients scans", &["--profile"]);
    folder
        .write("w", "position,weight\n-2,1\n8,-1\n")
        .run(&format!("{train} --no-assess --reading w -o w.kern"));
    assert!(folder.run("subtract w.kern one bare").starts_with("overload,unfamiliar\n"));
    for (table, option, problem) in [
        ("position,response\n-8,1\n7,1\n", "--profile", "does not reach position 8"),
        ("position,response\n-8,0\n8,0\n", "--profile", "0 at every position"),
        ("position,response\n-8,1\n8,1\n8,2\n", "--profile", "line 4"),
        ("position,response\n-8,1\n8,1\n", "--reading w --profile", "nothing for the profile"),
        ("position,response\n-8,1\n8,1\n", "--calibration 0 --profile", "other than 0"),
        ("position,weight\n1,1\n", "--reading", "not among"),
    ] {
        folder.write("t", table).refuses(&format!("{train} {option} t -o x"), &[problem]);
    }
    folder.ends("train volunteers --outputs y_* --profile profile -o x", 2);
}
