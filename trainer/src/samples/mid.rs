//! Simulated healthy volunteers of the MID biosusceptometer.
//!
//! The instrument measures how a body changes a magnetic field as it slides past a pickup. Here the
//! trunk is an elliptical cylinder of water-like tissue that is diamagnetic, lying under the pickup,
//! and the signal at each position sums its parts with the falling sensitivity of a coil.

use rand::RngExt;

use crate::random::{self, Random};
use crate::{Columns, Dataset, Matrix, Result};

/// Where the scan samples, in centimetres across the body from its midline.
pub const POSITIONS: [f64; 9] = [-8.0, -6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0, 8.0];
/// The number of volunteers in the study that this imitates.
pub const VOLUNTEERS: usize = 84;

const INPUTS: [&str; 6] = ["x_age", "x_height", "x_weight", "x_chest_width", "x_chest_depth", "x_waist"];
/// From the top of the trunk to the pickup, and the coil's radius, in centimetres.
const GAP: f64 = 4.0;
const COIL: f64 = 16.0;
/// The noise of one sample, in the signal's arbitrary unit.
const NOISE: f64 = 1.5;

/// A table of volunteers: their measurements (years, centimetres, kilograms) and their signal at each
/// of [`POSITIONS`].
pub fn volunteers(count: usize, seed: u64) -> Result<Dataset> {
    let mut random = random::seeded(seed);
    let (inputs, outputs): (Vec<_>, Vec<_>) = (0..count).map(|_| volunteer(&mut random)).unzip();
    let names = (1..=POSITIONS.len()).map(|index| format!("y_{index}")).collect();
    Dataset::new(
        Columns {
            names: INPUTS.map(String::from).into(),
            values: Matrix::from_row_slice(count, INPUTS.len(), inputs.as_flattened()),
        },
        Columns { names, values: Matrix::from_row_slice(count, POSITIONS.len(), outputs.as_flattened()) },
    )
}

fn volunteer(random: &mut Random) -> ([f64; INPUTS.len()], [f64; POSITIONS.len()]) {
    let age = random.random_range(18.0..65.0f64).round();
    let mut about = |mean: f64, spread: f64| mean + spread * random::normal(random);
    let height = about(171.0, 9.0);
    let build = about(22.0 + 0.06 * age, 3.2).max(16.0);
    let weight = build * (height / 100.0).powi(2);
    // The trunk's cross-section grows with the weight that each centimetre of height carries.
    let size = (weight / height / 0.42).sqrt();
    let (width, depth) = (about(30.0 * size.powf(0.8), 1.1), about(21.0 * size.powf(1.3), 1.1));
    let waist = about(1.62 * (width + depth) + 0.1 * (age - 40.0), 2.5);
    // What a tape measure does not see: the tissue itself, and where exactly the person lies.
    let (tissue, offset) = (about(1.0, 0.006), about(0.0, 0.15));
    let signal =
        POSITIONS.map(|position| about(tissue * trunk_signal(width, depth, position - offset), NOISE));
    let rounded = |value: f64, digits: i32| (value * 10f64.powi(digits)).round() / 10f64.powi(digits);
    (
        [age, height, weight, width, depth, waist].map(|value| rounded(value, 1)),
        signal.map(|value| rounded(value, 2)),
    )
}

fn trunk_signal(width: f64, depth: f64, position: f64) -> f64 {
    const SLICES: u32 = 24;
    let middles = || (0..SLICES).map(|slice| (2.0 * f64::from(slice) + 1.0) / f64::from(SLICES) - 1.0);
    let parts = middles()
        .flat_map(|across| middles().map(move |down| (across, down * (1.0 - across * across).sqrt())));
    let sensitivity = |(across, down): (f64, f64)| {
        let squared = (0.5 * width * across - position).powi(2) + (GAP + 0.5 * depth * (1.0 + down)).powi(2);
        (1.0 - across * across).sqrt() * (1.0 + squared / (COIL * COIL)).powf(-2.5)
    };
    -2.0 * width * depth * parts.map(sensitivity).sum::<f64>() / f64::from(SLICES * SLICES)
}
