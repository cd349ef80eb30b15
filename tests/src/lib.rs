//! What the tests, the benchmarks and the papers' experiments share.

pub mod bags;
pub mod handmade;
pub mod plot;
pub mod real;
pub mod synthetic;

use std::path::PathBuf;
use std::sync::Arc;

use kernlet::couplings::{Coupling, Independent};
use kernlet::{Centres, Dataset, Family, Matrix, ModelFile, Progress, Queries, Settings};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The default settings, without the repeated training that measures the error.
pub fn unassessed() -> Settings {
    Settings { assess: false, ..Settings::default() }
}

/// What the peers fit: a Gaussian kernel, with the outputs independent.
pub fn plain_gaussian(centres: Centres) -> Settings {
    Settings {
        kernel: Some(Family::Gaussian),
        coupling: coupled(Independent),
        centres,
        plain: true,
        ..unassessed()
    }
}

/// A value for [`Settings::coupling`].
pub fn coupled(coupling: impl Coupling + 'static) -> Option<Arc<dyn Coupling>> {
    Some(Arc::new(coupling))
}

/// Trains, and panics if that fails.
pub fn fit(data: &Dataset, settings: &Settings) -> ModelFile {
    kernlet::train(data, settings, Progress::SILENT)
        .unwrap_or_else(|error| panic!("{error}\n{settings:?}"))
        .model
}

/// A model's outputs for a dataset's rows.
pub fn outputs(model: &ModelFile, data: &Dataset) -> Matrix {
    let predictions = kernlet::predict(&model.open(), &Queries::of(data)).expect("the rows suit the model");
    Matrix::from_row_iterator(
        data.len(),
        predictions.values().len() / data.len(),
        predictions.values().iter().map(|&y| f64::from(y)),
    )
}

/// The mean of some numbers.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Their geometric mean.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(f64::ln)).exp()
}

/// The test RMS error over the training standard deviation, averaged over the outputs. Missing cells
/// are skipped.
pub fn test_error(model: &ModelFile, training: &Dataset, test: &Dataset) -> f64 {
    let present = |values: Vec<f64>| mean(values.into_iter().filter(|x| !x.is_nan()));
    let predicted = outputs(model, test);
    mean(test.outputs().values.column_iter().enumerate().map(|(j, truth)| {
        let seen = training.outputs().values.column(j);
        let centre = present(seen.iter().copied().collect());
        let variance = present(seen.iter().map(|y| (y - centre).powi(2)).collect());
        (present((truth - predicted.column(j)).iter().map(|r| r * r).collect()) / variance).sqrt()
    }))
}

/// The rows for which `is_test` is false, and those for which it is true.
pub fn split(data: &Dataset, is_test: impl Fn(usize) -> bool) -> (Dataset, Dataset) {
    let (test, training): (Vec<_>, Vec<_>) = (0..data.len()).partition(|&row| is_test(row));
    (data.rows(&training), data.rows(&test))
}

/// The share of a dataset's output cells that lie within the model's intervals.
pub fn coverage(model: &ModelFile, test: &Dataset) -> f64 {
    let (misses, margins) = (outputs(model, test) - &test.outputs().values, model.open().margins().to_vec());
    misses.map_with_location(|_, output, miss| f64::from(miss.abs() <= margins[output].into())).mean()
}

/// The share of a dataset's rows that the model flags.
pub fn share_unfamiliar(model: &ModelFile, rows: &Dataset) -> f64 {
    let predictions = kernlet::predict(&model.open(), &Queries::of(rows)).expect("the rows suit the model");
    mean(predictions.unfamiliar().iter().map(|&flag| f64::from(flag)))
}
