//! Support vector regression against its optimality conditions.

use kernlet::mixture::svr::{Solution, TOLERANCE, TUBE, solve};
use kernlet::{Centres, Dataset, Family, Filter, Labels, Matrix, Progress, Settings};
use kernlet_tests::synthetic::{normals, waves, with_gaps};
use kernlet_tests::{fit, mean, outputs, test_error, unassessed};

use crate::kinds::with_tasks;
use crate::mathematics::{fixed, scalar_kernel, standardised};

const FAMILIES: [Family; 3] = [Family::Linear, Family::Polynomial, Family::Gaussian];

fn predictions(gram: &Matrix, solution: &Solution) -> Matrix {
    (gram * Matrix::from_column_slice(gram.ncols(), 1, &solution.weights)).add_scalar(solution.intercept)
}

/// Checks feasibility, the Karush-Kuhn-Tucker conditions and the duality gap.
fn assert_optimal(gram: &Matrix, labels: &[f64], cost: f64, solution: &Solution) {
    assert!(solution.converged, "C = {cost}");
    assert!(solution.weights.iter().sum::<f64>().abs() < 1e-10 * cost.max(1.0));
    let (mut primal, mut dual) = (0.0, 0.0);
    for ((&weight, label), fitted) in solution.weights.iter().zip(labels).zip(&predictions(gram, solution)) {
        if label.is_nan() {
            assert_eq!(weight, 0.0);
            continue;
        }
        let (residual, norm) = (label - fitted, 0.5 * weight * (fitted - solution.intercept));
        assert!(weight.abs() <= cost);
        assert!(weight.abs() == cost || residual.abs() < TUBE + 1.01 * TOLERANCE, "{weight}, {residual}");
        assert!(
            weight == 0.0 || residual * weight.signum() > TUBE - 1.01 * TOLERANCE,
            "{weight}, {residual}"
        );
        primal += norm + cost * (residual.abs() - TUBE).max(0.0);
        dual += label * weight - TUBE * weight.abs() - norm;
    }
    let support = solution.weights.iter().filter(|&&weight| weight != 0.0).count() as f64;
    assert!((-1e-9 * primal..TOLERANCE * cost * support).contains(&(primal - dual)), "{primal} and {dual}");
}

#[test]
fn solutions_are_optimal_at_every_cost_from_cold_and_warm_starts() {
    for (seed, (rows, inputs)) in (1..).zip([(3, 1), (12, 20), (60, 1), (60, 5), (250, 3)]) {
        let data = standardised(&with_gaps(&waves(rows, inputs, 2, 0.3, seed), 0.2, seed));
        // Some rows come twice, with different labels.
        let x = data
            .inputs()
            .values
            .select_rows(&(0..rows).map(|row| row % (rows - rows / 10)).collect::<Vec<_>>());
        let labels = &data.outputs().values.as_slice()[..rows];
        for family in FAMILIES {
            let (gram, mut last) = (scalar_kernel(family, &x, &x), None);
            for cost in [1.0, 10.0, 1e2, 1e3, 1e4, 1e5, 0.01] {
                assert_optimal(&gram, labels, cost, &solve(&gram, labels, cost, None));
                let warm = solve(&gram, labels, cost, last.as_ref());
                assert_optimal(&gram, labels, cost, &warm);
                last = Some(warm);
            }
        }
    }
}

#[test]
fn labels_within_the_tube_give_a_constant() {
    let x = normals(20, 2, 1);
    let labels: Vec<_> = (0..20).map(|row| if row == 0 { 3.09 } else { 2.91 }).collect();
    let solution = solve(&scalar_kernel(Family::Gaussian, &x, &x), &labels, 1e3, None);
    assert!(solution.converged && solution.weights == [0.0; 20] && (solution.intercept - 3.0).abs() < 1e-12);
    assert_eq!(solve(&Matrix::identity(1, 1), &[f64::NAN], 1.0, None).intercept, 0.0);
}

#[test]
fn unscaled_inputs_at_the_highest_cost_end_and_say_how() {
    let (x, noise) = (normals(200, 3, 1), normals(200, 1, 2));
    let labels = &x * normals(3, 1, 3) + 0.3 * noise;
    for (scale, converges) in [(1.0, true), (30.0, true), (1e3, false), (1e6, false)] {
        let gram = &x * x.transpose() * (scale * scale);
        let solution = solve(&gram, labels.as_slice(), 1e5, None);
        let error = mean((predictions(&gram, &solution) - &labels).iter().map(|r| r * r)).sqrt();
        assert!(error < 0.35, "{scale}: {error}");
        if converges || solution.converged {
            assert_optimal(&gram, labels.as_slice(), 1e5, &solution);
        }
    }
}

/// The linear and polynomial kernels have few centres here, which span them.
#[test]
fn exported_models_are_the_solutions_for_each_outputs_known_cells() {
    for rows in [40, 300] {
        let (data, new) =
            (standardised(&with_gaps(&waves(rows, 2, 2, 0.2, 1), 0.3, 1)), waves(9, 2, 2, 0.2, 2));
        let x = &data.inputs().values;
        for (family, cost) in [
            (Family::Linear, 1e5),
            (Family::Linear, 0.1),
            (Family::Polynomial, 1e3),
            (Family::Gaussian, 10.0),
        ] {
            let settings = Settings { lambda: Some(1.0 / cost / rows as f64), ..fixed(family, Filter::SVR) };
            let found = outputs(&fit(&data, &settings), &new);
            for (labels, found) in data.outputs().values.column_iter().zip(found.column_iter()) {
                let solution = solve(&scalar_kernel(family, x, x), labels.as_slice(), cost, None);
                let expected = predictions(&scalar_kernel(family, &new.inputs().values, x), &solution);
                assert!((expected - found).amax() < 1e-2, "{family:?}, {rows} rows, C = {cost}");
            }
        }
    }
}

#[test]
fn the_path_has_the_errors_of_really_refitting() {
    const ROWS: usize = 50;
    let groups = Labels::new("group", (0..ROWS).map(|row| (row % 5).to_string()));
    let data = standardised(&waves(ROWS, 3, 1, 0.2, 1)).with_groups(groups).unwrap();
    let (x, y) = (&data.inputs().values, &data.outputs().values);
    let settings = Settings { lambda: None, path: true, ..fixed(Family::Gaussian, Filter::SVR) };
    let (path, gram) = (
        kernlet::train(&data, &settings, Progress::SILENT).unwrap().path,
        scalar_kernel(Family::Gaussian, x, x),
    );
    assert!(path.len() >= 3);
    for point in path {
        let squares = (0..5).flat_map(|group| {
            let labels = y.map_with_location(|row, _, y| if row % 5 == group { f64::NAN } else { y });
            let solution = solve(&gram, labels.as_slice(), 1.0 / (point.lambda.unwrap() * ROWS as f64), None);
            let residuals = y - predictions(&gram, &solution);
            (group..ROWS).step_by(5).map(move |row| residuals[row].powi(2))
        });
        assert!((point.error / mean(squares).sqrt() - 1.0).abs() < 5e-3, "{point:?}");
    }
}

#[test]
fn tuned_models_are_about_as_good_as_tikhonovs() {
    let (plain, test) = (waves(200, 3, 2, 0.2, 1), waves(1000, 3, 2, 0.2, 2));
    let tasks = |data: &Dataset| with_tasks(data.clone(), 3);
    for (data, test, centres) in [
        (&plain, &test, Centres::Auto),
        (&plain, &test, Centres::Count(40)),
        (&tasks(&plain), &tasks(&test), Centres::Auto),
    ] {
        let error =
            |filter| test_error(&fit(data, &Settings { filter, centres, ..unassessed() }), data, test);
        let (found, usual) = (error(Filter::SVR), error(Filter::TIKHONOV));
        assert!(found < 1.15 * usual, "{centres:?}: {found} against {usual}");
    }
}
