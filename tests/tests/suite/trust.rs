//! Intervals, and the flag for unfamiliar inputs.

use kernlet::random::{normal, seeded};
use kernlet::{Centres, Dataset, Family, Labels, Matrix, ModelFile, Precision, Progress, Queries, Settings};
use kernlet_tests::synthetic::{dataset, normals, waves};
use kernlet_tests::{coverage, fit, mean, plain_gaussian, share_unfamiliar};

fn assessed() -> Settings {
    Settings { assess: true, ..plain_gaussian(Centres::Count(40)) }
}

#[test]
fn intervals_cover_what_was_asked_whatever_the_noise() {
    let table = |rows, seed| {
        let clean = waves(rows, 2, 3, 0.0, seed);
        let noise =
            normals(rows, 3, !seed).map_with_location(|_, j, e| [0.1 * e, 0.1 * e.powi(3), e.signum()][j]);
        dataset(clean.inputs().values.clone(), &clean.outputs().values + noise)
    };
    for asked in [0.7, 0.9, 0.97] {
        let models = (1..=3).map(|seed| fit(&table(400, seed), &Settings { coverage: asked, ..assessed() }));
        let found = mean(models.map(|model| coverage(&model, &table(2000, 9))));
        assert!((found - asked).abs() < 0.025, "{found} for {asked}");
    }
}

#[test]
fn with_groups_intervals_cover_new_groups() {
    // Each subject has an offset, which its own rows give away. One subject has half the rows, and little noise.
    let table = |seed| {
        let (subject, mut random) = (|row: usize| (row / 10).saturating_sub(39), seeded(seed));
        let own = normals(41, 2, seed + 100);
        let x = Matrix::from_fn(
            800,
            2,
            |row, j| if j == 0 { normal(&mut random) } else { own[(subject(row), 0)] },
        );
        let y = Matrix::from_fn(800, 1, |row, _| {
            x[(row, 0)] + if subject(row) > 0 { own[(subject(row), 1)] } else { 0.0 }
        });
        dataset(x, y)
            .with_groups(Labels::new("subject", (0..800).map(|row| subject(row).to_string())))
            .unwrap()
    };
    let others: Vec<_> = (400..800).collect();
    let found = mean((1..=6).map(|seed| {
        let model = fit(&table(seed), &Settings { kernel: Some(Family::Linear), ..Settings::default() });
        mean((50..55).map(|new| coverage(&model, &table(new).rows(&others))))
    }));
    assert!(found > 0.87, "{found}");
}

/// Height, weight, waist, age and a switch that is never thrown.
fn adults(rows: usize, seed: u64) -> Dataset {
    let e = normals(rows, 4, seed);
    let x = Matrix::from_fn(rows, 5, |row, input| {
        let (height, build) = (172.0 + 9.0 * e[(row, 0)], e[(row, 1)]);
        let weight = (23.5 + 2.0 * build) * (height / 100.0).powi(2);
        [height, weight, 0.48 * height + 5.0 * build + 2.0 * e[(row, 2)], 45.0 + 12.0 * e[(row, 3)], 1.0]
            [input]
    });
    dataset(x.clone(), x.columns(1, 1).map(f64::sqrt) + normals(rows, 1, !seed) * 0.1)
}

fn is_unfamiliar(model: &ModelFile, row: [f32; 5]) -> bool {
    kernlet::predict(&model.open(), &Queries::new(row.into())).unwrap().unfamiliar()[0]
}

#[test]
fn a_child_and_an_impossible_adult_are_unfamiliar_and_few_others() {
    for precision in [Precision::Bits32, Precision::Bits16] {
        let model = fit(&adults(500, 1), &Settings { precision: Some(precision), ..assessed() });
        assert!(share_unfamiliar(&model, &adults(4000, 2)) < 0.02);
        assert!(
            !is_unfamiliar(&model, [195.0, 90.0, 94.0, 40.0, 1.0])
                && !is_unfamiliar(&model, [150.0, 50.0, 70.0, 40.0, 1.0])
        );
        for row in [
            [110.0, 19.0, 52.0, 5.0, 1.0],
            [195.0, 45.0, 80.0, 40.0, 1.0],
            [172.0, 70.0, 83.0, 40.0, 0.0],
            [172.0, 70.0, 83.0, 1e9, 1.0],
        ] {
            assert!(is_unfamiliar(&model, row), "{row:?}");
        }
    }
}

#[test]
fn the_outlying_tenth_has_its_own_error() {
    let trained = kernlet::train(&waves(300, 3, 2, 0.02, 1), &assessed(), Progress::SILENT).unwrap();
    let (assessment, held_out) =
        (trained.assessment.unwrap(), trained.model.notes().unwrap().held_out.unwrap());
    assert_eq!([assessment.evaluation.rows, assessment.outlying.rows], [300, 30]);
    assert!(held_out.outlying.unwrap() > 1.5 * held_out.error, "{held_out:?}");
}
