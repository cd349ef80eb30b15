//! Simulated volunteers and patients of the MID biosusceptometer.
//!
//! The instrument measures how a body changes a magnetic field as it slides past a pickup. Here the
//! trunk is an elliptical cylinder of water-like tissue that is diamagnetic, lying under the pickup,
//! and the signal at each position sums its parts with the falling sensitivity of a coil. Iron is
//! paramagnetic, and a patient's liver adds a signal of the other sign in proportion to it.

use rand::RngExt;

use crate::background::Scan;
use crate::random::{self, Random};
use crate::{Columns, Dataset, Matrix, Result};

/// Where the scan samples, in centimetres across the body from its midline.
pub const POSITIONS: [f64; 9] = [-8.0, -6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0, 8.0];
/// The number of volunteers in the study that this imitates.
pub const VOLUNTEERS: usize = 84;
/// The grams of iron that add a signal of 1 above the liver's centre.
pub const CALIBRATION: f64 = 0.25;
/// The names of the body measurements.
pub const INPUTS: [&str; 6] = ["x_age", "x_height", "x_weight", "x_chest_width", "x_chest_depth", "x_waist"];
/// From the top of the trunk to the pickup, and the coil's radius, in centimetres.
const GAP: f64 = 4.0;
const COIL: f64 = 16.0;
/// The noise of one sample, in the signal's arbitrary unit.
const NOISE: f64 = 1.5;
/// The liver is round: its centre across the body and below the skin, and its radius, in centimetres.
const LIVER: [f64; 3] = [-3.0, 7.0, 6.0];
/// The largest overload, in grams.
const MOST_IRON: f64 = 12.0;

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
    let person = Person::healthy(random);
    (person.measurements, POSITIONS.map(|position| person.sample(position, random)))
}

/// Patients with up to 12 g of iron. They are none of the volunteers, even for the same seed.
pub fn patients(count: usize, seed: u64) -> Vec<Person> {
    let mut random = random::seeded(seed);
    random.set_stream(1);
    let patient = |_| Person {
        overload: rounded(random.random_range(0.0..MOST_IRON), 2),
        ..Person::healthy(&mut random)
    };
    (0..count).map(patient).collect()
}

/// Someone to scan.
#[derive(Clone, Debug)]
pub struct Person {
    /// One for each of [`INPUTS`].
    pub measurements: [f64; INPUTS.len()],
    /// The iron in the liver beyond the normal, in grams.
    pub overload: f64,
    /// The trunk's width and depth, before a tape measure rounds them.
    trunk: [f64; 2],
    /// What a tape measure does not see: the tissue itself, and where exactly the person lies.
    tissue: f64,
    offset: f64,
}

impl Person {
    fn healthy(random: &mut Random) -> Self {
        let age = random.random_range(18.0..65.0f64).round();
        let mut about = |mean: f64, spread: f64| mean + spread * random::normal(random);
        let height = about(171.0, 9.0);
        let build = about(22.0 + 0.06 * age, 3.2).max(16.0);
        let weight = build * (height / 100.0).powi(2);
        // The trunk's cross-section grows with the weight that each centimetre of height carries.
        let size = (weight / height / 0.42).sqrt();
        let (width, depth) = (about(30.0 * size.powf(0.8), 1.1), about(21.0 * size.powf(1.3), 1.1));
        let waist = about(1.62 * (width + depth) + 0.1 * (age - 40.0), 2.5);
        let measurements = [age, height, weight, width, depth, waist].map(|value| rounded(value, 1));
        let (tissue, offset) = (about(1.0, 0.006), about(0.0, 0.15));
        Self { measurements, overload: 0.0, trunk: [width, depth], tissue, offset }
    }

    /// A sample at each of `positions`, with fresh noise.
    pub fn scan(&self, positions: impl IntoIterator<Item = f64>, random: &mut Random) -> Scan {
        let sample = |position| [position as f32, self.sample(position, random) as f32];
        Scan {
            inputs: self.measurements.map(|value| value as f32).into(),
            samples: positions.into_iter().map(sample).collect(),
        }
    }

    fn sample(&self, position: f64, random: &mut Random) -> f64 {
        let ([width, depth], position) = (self.trunk, position - self.offset);
        let trunk = -2.0 * self.tissue * ellipse_signal([width, depth], GAP, position);
        let iron = if self.overload == 0.0 { 0.0 } else { self.overload / CALIBRATION * response(position) };
        rounded(trunk + iron + NOISE * random::normal(random), 2)
    }
}

/// The response profile: the liver's signal, as a share of that above its centre.
pub fn response(position: f64) -> f64 {
    let [across, down, radius] = LIVER;
    let signal = |position| ellipse_signal([2.0 * radius; 2], GAP + down - radius, position);
    signal(position - across) / signal(0.0)
}

/// The signal of an elliptical cross-section whose top is `gap` below the pickup.
fn ellipse_signal([width, depth]: [f64; 2], gap: f64, position: f64) -> f64 {
    const SLICES: u32 = 24;
    let middles = || (0..SLICES).map(|slice| (2.0 * f64::from(slice) + 1.0) / f64::from(SLICES) - 1.0);
    let parts = middles()
        .flat_map(|across| middles().map(move |down| (across, down * (1.0 - across * across).sqrt())));
    let sensitivity = |(across, down): (f64, f64)| {
        let squared = (0.5 * width * across - position).powi(2) + (gap + 0.5 * depth * (1.0 + down)).powi(2);
        (1.0 - across * across).sqrt() * (1.0 + squared / (COIL * COIL)).powf(-2.5)
    };
    width * depth * parts.map(sensitivity).sum::<f64>() / f64::from(SLICES * SLICES)
}

fn rounded(value: f64, digits: i32) -> f64 {
    (value * 10f64.powi(digits)).round() / 10f64.powi(digits)
}

/// The positions of a scan whose couch moves unevenly: about two samples a centimetre, from end to end.
pub fn uneven_positions(random: &mut Random) -> Vec<f64> {
    let [first, .., last] = POSITIONS;
    let next = |&position: &f64| {
        (position < last).then(|| rounded(position + random.random_range(0.2..0.8), 2).min(last))
    };
    std::iter::successors(Some(first), next).collect()
}
