//! One small trained model of every kind.

use kernlet::background::Subtraction;
use kernlet::couplings::{Common, Given, Graph, Learned, Polynomial, Smooth};
use kernlet::samples::{field, mid};
use kernlet::{Centres, Dataset, Family, Filter, Labels, Matrix, ModelFile, Queries, Settings};
use kernlet_tests::synthetic::{waves, with_gaps};
use kernlet_tests::{coupled, fit, plain_gaussian, unassessed};

pub fn with_tasks(data: Dataset, count: usize) -> Dataset {
    let tasks = Labels::new("task", (0..data.len()).map(|row| (row % count).to_string()));
    data.with_tasks(tasks).unwrap()
}

/// The class of each row is its largest output.
pub fn as_classes(data: &Dataset) -> Dataset {
    let labels = data.outputs().values.row_iter().map(|row| format!("class {}", row.transpose().imax()));
    Dataset::classes(data.inputs().clone(), Labels::new("kind", labels)).unwrap()
}

/// Reads the simulated patients' iron, in grams.
pub fn liver() -> Subtraction {
    Subtraction::of_profile(mid::POSITIONS.map(mid::response).into(), mid::CALIBRATION)
}

/// Each with its name and some queries.
pub fn every_kind() -> Vec<(String, ModelFile, Queries)> {
    let (plain, curves) = (waves(60, 5, 3, 0.1, 1), mid::volunteers(40, 1).unwrap());
    let gaussian = || plain_gaussian(Centres::Auto);
    let kernel = |family| Settings { kernel: Some(family), ..unassessed() };
    let along = |coupling| Settings { coupling, positions: Some(mid::POSITIONS.into()), ..gaussian() };
    let chain = Matrix::from_fn(3, 3, |i, j| f64::from(i.abs_diff(j) == 1));
    let mut kinds = vec![
        ("linear", waves(60, 19, 3, 0.1, 1), kernel(Family::Linear)),
        ("polynomial", plain.clone(), kernel(Family::Polynomial)),
        ("narrow", waves(60, 1, 1, 0.0, 1), gaussian()),
        ("Nyström", plain.clone(), plain_gaussian(Centres::Count(13))),
        ("common", plain.clone(), Settings { coupling: coupled(Common::default()), ..gaussian() }),
        ("graph", plain.clone(), Settings { coupling: coupled(Graph(chain.clone())), ..gaussian() }),
        (
            "given",
            plain.clone(),
            Settings { coupling: coupled(Given(chain * 0.5 + Matrix::identity(3, 3))), ..gaussian() },
        ),
        ("learned", curves.clone(), Settings { coupling: coupled(Learned { rank: Some(2) }), ..gaussian() }),
        ("parabola", curves.clone(), along(coupled(Polynomial::PARABOLA))),
        ("background", curves.clone(), Settings { background: Some(liver()), ..along(None) }),
        ("smooth", curves, along(coupled(Smooth::default()))),
        ("missing cells", with_gaps(&plain, 0.3, 1), gaussian()),
        ("tasks", with_tasks(plain.clone(), 4), gaussian()),
        ("linear tasks", with_tasks(plain.clone(), 4), kernel(Family::Linear)),
        (
            "pooled tasks",
            with_tasks(plain.clone(), 4),
            Settings { coupling: coupled(Common { similarity: Some(1.0) }), ..gaussian() },
        ),
        (
            "learned tasks",
            with_tasks(plain.clone(), 6),
            Settings { coupling: coupled(Learned { rank: Some(2) }), ..gaussian() },
        ),
        (
            "learned centres",
            waves(200, 11, 3, 0.02, 1),
            Settings { centres: Centres::Count(13), ..kernel(Family::Gaussian) },
        ),
        ("classes", as_classes(&plain), unassessed()),
        ("field", field::samples(40, 2, 0.3, 0.0, 1).unwrap(), kernel(Family::Helmholtz)),
        ("field in space", field::samples(30, 3, 0.6, 0.0, 1).unwrap(), kernel(Family::Helmholtz)),
    ];
    kinds.extend(
        Filter::ALL.iter().map(|&filter| (filter.name(), plain.clone(), Settings { filter, ..gaussian() })),
    );
    let train = |(name, data, settings): (&str, Dataset, Settings)| {
        let mut queries = Queries::of(&data.rows(&(0..20).collect::<Vec<_>>()));
        queries.inputs.iter_mut().for_each(|x| *x *= 1.03);
        if settings.positions.is_some() {
            queries.positions = (0..20).map(|step| -8.0 + 0.83 * step as f32).collect();
        }
        (name.to_owned(), fit(&data, &settings), queries)
    };
    kinds.into_iter().map(train).collect()
}
