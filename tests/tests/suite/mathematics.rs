//! Exported models against the formulas, worked by brute force on the full block matrix in `f64`.

use kernlet::couplings::{Common, Given, Independent, Polynomial, Smooth};
use kernlet::samples::field;
use kernlet::{Centres, Dataset, Family, Filter, Labels, Matrix, ModelFile, Progress, Queries, Settings};
use kernlet_tests::synthetic::{dataset, normals, waves, with_gaps};
use kernlet_tests::{coupled, fit, mean, outputs, unassessed};

use crate::kinds::with_tasks;

const ROWS: usize = 30;
const WIDTH: f64 = 1.7;
const LAMBDA: f64 = 0.004;
const STEPS: u32 = 10;

/// Those that have a formula.
fn spectral_filters() -> Vec<Filter> {
    Filter::ALL.iter().copied().filter(|&filter| filter != Filter::SVR).collect()
}

/// Rows whose inputs and known outputs are already standardised, so that the formulas need no scaling.
pub fn standardised(data: &Dataset) -> Dataset {
    let standard = |mut values: Matrix| {
        for mut column in values.column_iter_mut() {
            let known: Vec<_> = column.iter().copied().filter(|x| !x.is_nan()).collect();
            let centre = mean(known.iter().copied());
            let spread = mean(known.iter().map(|x| (x - centre).powi(2))).sqrt();
            column.apply(|x| *x = (*x - centre) / spread);
        }
        values
    };
    dataset(standard(data.inputs().values.clone()), standard(data.outputs().values.clone()))
}

pub fn scalar_kernel(family: Family, a: &Matrix, b: &Matrix) -> Matrix {
    Matrix::from_fn(a.nrows(), b.nrows(), |i, j| match family {
        Family::Linear => a.row(i).dot(&b.row(j)) / a.ncols() as f64,
        Family::Polynomial => (1.0 + a.row(i).dot(&b.row(j)) / WIDTH.powi(2)).powi(3),
        _ => (-0.5 * (a.row(i) - b.row(j)).norm_squared() / WIDTH.powi(2)).exp(),
    })
}

pub fn fixed(family: Family, filter: Filter) -> Settings {
    Settings {
        kernel: Some(family),
        width: (family != Family::Linear).then_some(WIDTH),
        degree: (family == Family::Polynomial).then_some(3),
        filter,
        lambda: (![Filter::LANDWEBER, Filter::NU].contains(&filter)).then_some(LAMBDA),
        iterations: (![Filter::TIKHONOV, Filter::TSVD, Filter::SVR].contains(&filter)).then_some(STEPS),
        ..unassessed()
    }
}

/// Γ over the training cells and from the new cells to those, both an output at a time.
struct Blocks {
    gram: Matrix,
    cross: Matrix,
    /// The intercepts' basis, with a row for each output.
    intercepts: Matrix,
    /// Whether an iteration fits the intercepts too, as it does for a field.
    is_field: bool,
}

impl Blocks {
    fn decomposable(family: Family, coupling: &Matrix, x: &Matrix, new: &Matrix) -> Self {
        let [gram, cross] = [x, new].map(|points| coupling.kronecker(&scalar_kernel(family, points, x)));
        Self {
            gram,
            cross,
            intercepts: Matrix::identity(coupling.nrows(), coupling.nrows()),
            is_field: false,
        }
    }

    /// The predictions of `filter` from the known cells of `y`, with μ = `ridge`.
    fn predict(&self, filter: Filter, y: &Matrix, ridge: f64) -> Matrix {
        let known: Vec<_> = (0..y.len()).filter(|&cell| !y[cell].is_nan()).collect();
        let (count, new_rows) = (known.len(), self.cross.nrows() / y.ncols());
        let gram = self.gram.select_rows(&known).select_columns(&known);
        let targets = Matrix::from_fn(count, 1, |cell, _| y[known[cell]]);
        let basis = self.intercepts.kronecker(&Matrix::repeat(y.nrows(), 1, 1.0)).select_rows(&known);
        let inverse = (&gram + Matrix::identity(count, count) * ridge).try_inverse().unwrap();

        // Tikhonov fits the intercepts with the rest. The others centre the outputs first.
        let metric =
            if filter == Filter::TIKHONOV { inverse.clone() } else { Matrix::identity(count, count) };
        let offsets = (basis.transpose() * &metric * &basis).try_inverse().unwrap()
            * basis.transpose()
            * metric
            * &targets;
        let targets = targets - &basis * &offsets;
        let is_free = self.is_field && [Filter::LANDWEBER, Filter::NU].contains(&filter);
        let drift = basis.clone().pseudo_inverse(1e-9).unwrap() * &gram * f64::from(is_free);
        let bound = 1.1 * self.gram.symmetric_eigenvalues().max();
        let (mut c, mut before) = (Matrix::zeros(count, 1), Matrix::zeros(count, 1));
        for t in (1..=STEPS).map(f64::from) {
            let gradient = (&targets - &gram * &c + &basis * &drift * &c) / bound;
            let next = match filter.name() {
                "tikhonov" => &inverse * &targets,
                "iterated-tikhonov" => &inverse * (&targets + &c * ridge),
                "tsvd" => gram.clone().pseudo_inverse(ridge).unwrap() * &targets,
                "landweber" => &c + gradient,
                _ => {
                    let momentum = (t - 1.0) * (2.0 * t - 3.0) * (2.0 * t + 1.0)
                        / ((t + 1.0) * (2.0 * t + 3.0) * (2.0 * t - 1.0));
                    &c + (&c - &before) * momentum
                        + gradient * (4.0 * (2.0 * t + 1.0) * t / ((t + 1.0) * (2.0 * t + 3.0)))
                }
            };
            before = std::mem::replace(&mut c, next);
        }
        let cells = self.cross.select_columns(&known) * &c
            + (&self.intercepts * (offsets - drift * &c)).kronecker(&Matrix::repeat(new_rows, 1, 1.0));
        Matrix::from_column_slice(new_rows, y.ncols(), cells.as_slice())
    }

    #[track_caller]
    fn assert_matches(&self, data: &Dataset, new: &Dataset, settings: &Settings) {
        let expected = self.predict(settings.filter, &data.outputs().values, LAMBDA * data.len() as f64);
        let found = outputs(&fit(data, settings), new).columns(0, expected.ncols()).into_owned();
        // The bound on Γ is estimated, which the iterations feel. A field's largest eigenvalues lie
        // close together.
        let tolerance = if settings.lambda.is_some() {
            1e-4
        } else if self.is_field {
            1e-2
        } else {
            3e-3
        };
        assert!(
            expected.amax() > 0.05 && (&found - &expected).amax() < tolerance * expected.amax(),
            "{settings:?}\n{found}{expected}"
        );
    }
}

fn common(size: usize, omega: f64) -> Matrix {
    Matrix::from_fn(size, size, |i, j| if i == j { 1.0 } else { omega })
}

#[test]
fn every_filter_kernel_and_coupling_gives_the_block_solution() {
    let (complete, new) = (waves(ROWS, 3, 4, 0.2, 1), waves(7, 3, 4, 0.2, 2));
    let factor = normals(4, 2, 5);
    let low_rank = &factor * factor.transpose();
    let couplings = [
        (coupled(Independent), Matrix::identity(4, 4)),
        (coupled(Common { similarity: Some(0.7) }), common(4, 0.7)),
        (coupled(Given(low_rank.clone())), low_rank),
    ];
    for data in [standardised(&complete), standardised(&with_gaps(&complete, 0.3, 1))] {
        for family in [Family::Linear, Family::Polynomial, Family::Gaussian] {
            for (coupling, matrix) in &couplings {
                let blocks =
                    Blocks::decomposable(family, matrix, &data.inputs().values, &new.inputs().values);
                for filter in spectral_filters() {
                    blocks.assert_matches(
                        &data,
                        &new,
                        &Settings { coupling: coupling.clone(), ..fixed(family, filter) },
                    );
                }
            }
        }
    }
}

#[test]
fn curves_give_the_block_solution_with_the_intercept_in_the_range_of_a() {
    let (positions, new) = ([10.0, 12.0, 13.0, 17.0, 20.0], waves(7, 3, 5, 0.2, 2));
    let t = positions.map(|position| (position - 15.0) / 5.0);
    let data = standardised(&waves(ROWS, 3, 5, 0.2, 1));
    let data = dataset(
        data.inputs().values.clone(),
        data.outputs().values.map_with_location(|_, j, y| y + [0.3, -0.2, 0.5, 0.1, 0.0][j]),
    );
    let powers = Matrix::from_fn(5, 3, |i, power| f64::powi(t[i], power as i32));
    let blocks = |matrix: &Matrix| {
        Blocks::decomposable(Family::Gaussian, matrix, &data.inputs().values, &new.inputs().values)
    };
    let parabola = Blocks { intercepts: powers.clone(), ..blocks(&(&powers * powers.transpose())) };
    let smooth = blocks(&Matrix::from_fn(5, 5, |i, j| (-0.5 * f64::powi((t[i] - t[j]) / 0.6, 2)).exp()));
    for filter in spectral_filters() {
        let along = |coupling| Settings {
            coupling,
            positions: Some(positions.into()),
            ..fixed(Family::Gaussian, filter)
        };
        parabola.assert_matches(&data, &new, &along(coupled(Polynomial::PARABOLA)));
        smooth.assert_matches(&data, &new, &along(coupled(Smooth { length: Some(0.3) })));
    }

    let settings = Settings {
        coupling: coupled(Polynomial::PARABOLA),
        positions: Some(positions.into()),
        ..fixed(Family::Gaussian, Filter::TIKHONOV)
    };
    let model = fit(&data, &settings);
    assert_eq!(model.open().shape().values, 3);
    let coefficients = powers.pseudo_inverse(1e-9).unwrap() * outputs(&model, &new).transpose();
    for position in [10.0, 10.4, 13.0, 15.5, 19.9, 20.0] {
        let found =
            kernlet::predict(&model.open(), &Queries { positions: vec![position; 7], ..Queries::of(&new) })
                .unwrap();
        let t = (f64::from(position) - 15.0) / 5.0;
        for (found, c) in found.values().iter().zip(coefficients.column_iter()) {
            assert!((f64::from(*found) - (c[0] + c[1] * t + c[2] * t * t)).abs() < 1e-5, "at {position}");
        }
    }
}

#[test]
fn tasks_give_the_solution_of_the_kernel_over_pairs() {
    let (data, new) =
        (with_tasks(standardised(&waves(ROWS, 3, 2, 0.2, 1)), 4), with_tasks(waves(9, 3, 2, 0.2, 2), 4));
    for (family, omega) in
        [(Family::Gaussian, 0.6), (Family::Gaussian, 1.0), (Family::Linear, 0.6), (Family::Linear, 1.0)]
    {
        let pairs = |points: &Dataset| {
            let kernel = scalar_kernel(family, &points.inputs().values, &data.inputs().values);
            Matrix::identity(2, 2).kronecker(
                &kernel.map_with_location(|i, j, k| if i % 4 == j % 4 { k + 1.0 } else { k * omega }),
            )
        };
        let blocks = Blocks {
            gram: pairs(&data),
            cross: pairs(&new),
            intercepts: Matrix::identity(2, 2),
            is_field: false,
        };
        for filter in spectral_filters() {
            blocks.assert_matches(
                &data,
                &new,
                &Settings { coupling: coupled(Common { similarity: Some(omega) }), ..fixed(family, filter) },
            );
        }
    }
}

#[test]
fn fields_give_the_solution_of_the_matrix_kernel() {
    for axes in [2, 3] {
        let (data, new, gamma) =
            (standardised(&waves(ROWS, axes, axes, 0.2, 1)), waves(7, axes, axes, 0.2, 2), 0.8);
        let helmholtz = |points: &Dataset| {
            let (a, b) = (&points.inputs().values, &data.inputs().values);
            Matrix::from_fn(a.len(), b.len(), |row, column| {
                let (r, u, v) =
                    ((a.row(row % a.nrows()) - b.row(column % ROWS)) / WIDTH, row / a.nrows(), column / ROWS);
                let (outer, identity) = (r[u] * r[v], f64::from(u == v));
                let divergence_free = outer + (axes as f64 - 1.0 - r.norm_squared()) * identity;
                (-0.5 * r.norm_squared()).exp()
                    * (gamma * divergence_free + (1.0 - gamma) * (identity - outer))
            })
        };
        let blocks = Blocks {
            gram: helmholtz(&data),
            cross: helmholtz(&new),
            intercepts: Matrix::identity(axes, axes),
            is_field: true,
        };
        for filter in spectral_filters() {
            blocks.assert_matches(
                &data,
                &new,
                &Settings { gamma: Some(gamma), ..fixed(Family::Helmholtz, filter) },
            );
        }
    }
}

#[test]
fn a_fields_parts_have_no_divergence_and_no_curl() {
    const STEP: f64 = 0.01;
    for axes in [2, 3] {
        // Axes of unequal spread, which standardising each would distort.
        let places = normals(150, axes, 1).map_with_location(|_, axis, x| x * [1.3, 0.5, 0.8][axis]);
        let data = field::measured_at(places, 0.4, 0.01, 1).unwrap();
        let (model, at) = (
            fit(&data, &Settings { field: true, gamma: Some(0.4), ..unassessed() }),
            normals(20, axes, 2) * 0.4,
        );
        let moved = |axis, step: f64| {
            outputs(
                &model,
                &dataset(at.map_with_location(|_, j, x| if j == axis { x + step } else { x }), at.clone()),
            )
        };
        let slopes: Vec<_> =
            (0..axes).map(|axis| (moved(axis, STEP) - moved(axis, -STEP)) / (2.0 * STEP)).collect();
        let divergence = |part: usize| {
            (0..axes)
                .map(|u| slopes[u].column(part * axes + u).into_owned())
                .reduce(|a, b| a + b)
                .unwrap()
                .amax()
        };
        let curl = |part: usize| {
            let about = |u: usize, v: usize| {
                (slopes[u].column(part * axes + v) - slopes[v].column(part * axes + u)).amax()
            };
            (0..axes).map(|u| about(u, (u + 1) % axes)).fold(0.0, f64::max)
        };
        assert!(
            divergence(1) < 2e-3 * curl(1) && curl(2) < 2e-3 * divergence(2),
            "{:?}",
            [divergence(1), curl(1), divergence(2), curl(2)]
        );

        let (all, constant) = (moved(0, 0.0), model.notes().unwrap().constant.unwrap());
        let rest = all.columns(0, axes) - all.columns(axes, axes) - all.columns(2 * axes, axes);
        assert!(rest.map_with_location(|_, axis, value| value - f64::from(constant[axis])).amax() < 1e-4);
    }
}

/// The centres come out of the model file, and the normal equations are solved as they stand.
#[test]
fn a_few_centres_give_nystroms_solution() {
    let (data, new) = (standardised(&waves(200, 2, 2, 0.2, 1)), waves(7, 2, 2, 0.2, 2));
    let model: ModelFile = fit(
        &data,
        &Settings {
            centres: Centres::Count(11),
            coupling: coupled(Independent),
            ..fixed(Family::Gaussian, Filter::TIKHONOV)
        },
    );
    let stages = kernlet_tests::handmade::decode(model.bytes());
    let stage = |tag: &str| stages.iter().find(|stage| stage.tag == tag).unwrap();
    let centres = stage("gaussian").untiled(11).columns(0, 2) / f64::from(stage("project").numbers[1]);
    let basis = |points: &Dataset| {
        scalar_kernel(Family::Gaussian, &points.inputs().values, &centres).insert_column(11, 1.0)
    };
    let penalty = scalar_kernel(Family::Gaussian, &centres, &centres).resize(12, 12, 0.0) * (LAMBDA * 200.0);
    let weights = (basis(&data).transpose() * basis(&data) + penalty).try_inverse().unwrap()
        * basis(&data).transpose()
        * &data.outputs().values;
    assert!((outputs(&model, &new) - basis(&new) * weights).amax() < 1e-4);
}

/// With five groups, every kind of validation leaves out the same sets: by the shortcut, by conjugate
/// gradients or by masks.
#[test]
fn every_path_has_the_errors_of_really_refitting() {
    let complete = waves(ROWS, 3, 3, 0.2, 1);
    let cases = [
        (&complete, ROWS, vec![Filter::TIKHONOV]),
        (&complete, 5, spectral_filters()),
        (&with_gaps(&complete, 0.2, 1), 5, spectral_filters()),
    ];
    for (data, groups, filters) in cases {
        let data = standardised(data)
            .with_groups(Labels::new("group", (0..ROWS).map(|row| (row % groups).to_string())))
            .unwrap();
        let (x, y) = (&data.inputs().values, &data.outputs().values);
        for (family, &filter) in [Family::Gaussian, Family::Linear]
            .into_iter()
            .flat_map(|family| filters.iter().map(move |filter| (family, filter)))
        {
            let settings = Settings {
                coupling: coupled(Common { similarity: Some(0.5) }),
                path: true,
                ..fixed(family, filter)
            };
            let path = kernlet::train(&data, &settings, Progress::SILENT).unwrap().path;
            let suits = |point: &&kernlet::PathPoint| {
                point.iterations.is_none_or(|t| t == STEPS) && point.lambda.is_none_or(|lambda| lambda < 0.3)
            };
            let point = path.iter().find(suits).unwrap_or_else(|| panic!("{filter:?}: {path:?}"));

            let (blocks, mut residuals) = (Blocks::decomposable(family, &common(3, 0.5), x, x), y.clone());
            for group in 0..groups {
                let without =
                    y.map_with_location(|row, _, y| if row % groups == group { f64::NAN } else { y });
                let predicted = blocks.predict(filter, &without, point.lambda.unwrap_or(1.0) * ROWS as f64);
                residuals -=
                    predicted.map_with_location(|row, _, y| if row % groups == group { y } else { 0.0 });
            }
            let expected = mean(
                residuals
                    .column_iter()
                    .map(|column| mean(column.iter().filter(|r| !r.is_nan()).map(|r| r * r)).sqrt()),
            );
            let tolerance = if data.outputs().values.iter().any(|y| y.is_nan()) || point.lambda.is_none() {
                3e-3
            } else {
                1e-6
            };
            assert!(
                (point.error / expected - 1.0).abs() < tolerance,
                "{family:?}, {filter:?}, {groups} groups: {point:?} against {expected}"
            );
        }
    }
}
