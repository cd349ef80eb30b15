//! Seeded tables with a known function behind them.

use kernlet::random::{normal, seeded};
use kernlet::{Columns, Dataset, Matrix};
use rand::RngExt;

/// Independent standard normal numbers.
pub fn normals(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = seeded(seed);
    Matrix::from_fn(rows, columns, |_, _| normal(&mut random))
}

/// Columns `x_1`… and `y_1`….
pub fn dataset(x: Matrix, y: Matrix) -> Dataset {
    Dataset::new(Columns::numbered("x_", x), Columns::numbered("y_", y)).expect("finite numbers")
}

/// Each output mixes a dozen waves along random directions, with noise of this standard deviation.
/// The function depends on the numbers of columns alone, and the rows on the seed.
pub fn waves(rows: usize, inputs: usize, outputs: usize, noise: f64, seed: u64) -> Dataset {
    const WAVES: usize = 12;
    let x = normals(rows, inputs, seed).map(|x| f64::from(x as f32));
    let phases = &x * normals(inputs, WAVES, 1001) * (1.2 / (inputs as f64).sqrt());
    let signal = phases.map_with_location(|_, wave, phase| (phase + wave as f64).sin())
        * normals(WAVES, outputs, 1002);
    dataset(x, signal * (2.0 / WAVES as f64).sqrt() + normals(rows, outputs, !seed) * noise)
}

/// The same rows, with about this share of the output cells empty. Every row keeps one.
pub fn with_gaps(data: &Dataset, share: f64, seed: u64) -> Dataset {
    let (mut random, mut outputs) = (seeded(seed), data.outputs().clone());
    let count = outputs.names.len();
    outputs.values = outputs.values.map_with_location(|row, j, y| {
        if random.random_bool(share) && j != row % count { f64::NAN } else { y }
    });
    Dataset::new(data.inputs().clone(), outputs).expect("the same columns")
}

/// A dataset's numbers as CSV.
pub fn csv(data: &Dataset) -> String {
    let (inputs, outputs) = (data.inputs(), data.outputs());
    let mut text = [&inputs.names[..], &outputs.names].concat().join(",") + "\n";
    for (x, y) in inputs.values.row_iter().zip(outputs.values.row_iter()) {
        let cells: Vec<_> = x
            .iter()
            .chain(&y)
            .map(|value| if value.is_nan() { String::new() } else { value.to_string() })
            .collect();
        text += &(cells.join(",") + "\n");
    }
    text
}
