//! What counts as a familiar input: a range for each, and an ellipsoid for all.
//!
//! Both are set by cross-validation, so that few rows from the same source fall outside.

use kernlet_core::arithmetic::fixed::{GROUP, MIDDLE};
use kernlet_core::format::tag;
use kernlet_core::stages::FAMILIAR_RADIUS;

use super::words::{LARGEST, headroom, quads};
use super::writer::Writer;
use crate::linalg::{self, Matrix};
use crate::solve::{Axis, standardise};
use crate::validation::{complement, conformal};
use crate::{Validation, random};

/// The most directions that are watched.
pub(super) const MOST_CHECKS: usize = 16;
/// The most inputs and rows that shape the ellipsoid.
const MOST_INPUTS: usize = 128;
const MOST_ROWS: usize = 4000;
/// The least variance of a direction, for standardised inputs. Rounding alone must not be unfamiliar.
const VARIANCE_FLOOR: f64 = 1e-4;
/// How far a range reaches past the training rows, in standard deviations.
const MARGINS: [f64; 2] = [1.0, 4.0];
/// The shares of held-out rows that should lie within the ranges, and within the ellipsoid.
const WITHIN: [f64; 2] = [0.996, 0.991];
/// What is added to the radius, as a share of it over the number of rows, for the luck of few rows.
const DOUBT: f64 = 15.0;

pub(super) struct Guard {
    /// For each input, the scale and the offset that bring its range onto 16 bits.
    ranges: Vec<[f32; 2]>,
    axes: Vec<Axis>,
    /// From standardised inputs to numbers of variance 1, the most telling first.
    directions: Matrix,
    /// For 4, 8 and more of them.
    radii: Vec<f64>,
}

impl Guard {
    /// For inputs as the board sees them, and each row's unit of validation.
    pub fn new(seen: &Matrix, units: &[usize], seed: u64) -> Self {
        let axes: Vec<_> = linalg::columns(seen).map(|x| Axis::of(x.iter().copied())).collect();
        let rows = random::sample(seen.nrows(), MOST_ROWS, seed);
        let sample = standardise(seen.select_rows(&rows), &axes);
        let varying: Vec<_> = (0..axes.len()).filter(|&input| axes[input].spread > 0.0).collect();
        let watched: Vec<_> =
            varying.iter().copied().step_by(varying.len().div_ceil(MOST_INPUTS).max(1)).collect();

        let (mut beyond, mut distances) = (Vec::new(), vec![Vec::new(); MOST_CHECKS / GROUP]);
        for fold in Validation::Auto.folds(&rows.iter().map(|&row| units[row]).collect::<Vec<_>>(), seed) {
            let (known, held) =
                (sample.select_rows(&complement(&fold, rows.len())), sample.select_rows(&fold));
            let ends: Vec<_> = linalg::columns(&known).map(ends).collect();
            let excess = |(x, [low, high]): (&f64, &[f64; 2])| (low - x).max(x - high);
            beyond.extend(held.row_iter().map(|row| row.iter().zip(&ends).map(excess).fold(0.0, f64::max)));
            let (mean, directions) = directions(known.select_columns(&watched));
            let mut held = held.select_columns(&watched);
            held.row_iter_mut().for_each(|mut row| row -= &mean);
            for along in linalg::product(&held, &directions).row_iter() {
                for (groups, distances) in (1..).zip(&mut distances) {
                    distances.push(along.columns(0, groups * GROUP).norm());
                }
            }
        }
        let quantile = |values: Vec<f64>, share| {
            conformal(values.into_iter().enumerate().map(|(row, value)| (value, row)).collect(), share)
        };
        // With too few rows to place a quantile it is the largest value, which is too small.
        let luck = if WITHIN[1] * (rows.len() + 1) as f64 > rows.len() as f64 { 2.0 } else { 1.0 };
        let margin = (luck * quantile(beyond, WITHIN[0]).max(MARGINS[0])).min(MARGINS[1]);
        let doubt = 1.0 + luck * DOUBT / rows.len() as f64;
        let radii = distances.into_iter().map(|own| doubt * quantile(own, WITHIN[1]).max(1.0)).collect();

        let range = |(values, axis): (&[f64], &Axis)| {
            let [low, high] = ends(values);
            let middle = (low + high) / 2.0;
            let reach = if axis.spread > 0.0 {
                // A few steps of an `f32` at least, or its rounding would matter.
                (high - middle + margin * axis.spread).max(1e-6 * middle.abs())
            } else {
                1e-3 * middle.abs().max(1.0)
            };
            let scale = ((LARGEST - 1.0) / reach) as f32;
            [scale, (f64::from(MIDDLE) - middle * f64::from(scale)) as f32]
        };
        let ranges = linalg::columns(seen).zip(&axes).map(range).collect();
        let (own, mut directions) =
            (directions(sample.select_columns(&watched)).1, linalg::zeros(axes.len(), MOST_CHECKS));
        watched.iter().zip(own.row_iter()).for_each(|(&input, row)| directions.set_row(input, &row));
        Self { ranges, axes, directions, radii }
    }

    /// The line from each input's 16-bit number to its value in the units of `axes`: the slopes, and the
    /// values at 0.
    pub fn steps(&self, axes: &[Axis]) -> (Vec<f64>, Vec<f64>) {
        let line = |(range, axis): (&[f32; 2], &Axis)| {
            let [scale, offset] = range.map(f64::from);
            (axis.factor() / scale, ((f64::from(MIDDLE) - offset) / scale - axis.mean) * axis.factor())
        };
        self.ranges.iter().zip(axes).map(line).unzip()
    }

    /// Writes the stages that watch this many directions.
    pub fn write(&self, writer: &mut Writer, checks: usize) {
        /// Leaves room for the rounding of the weights.
        const SPARE: f64 = 0.98;
        writer.stage(tag::RANGES, &(), self.ranges.as_flattened().iter().map(|&number| number.into()));
        let (slopes, starts) = self.steps(&self.axes);
        let middles = || {
            slopes.iter().zip(&starts).map(|(&slope, start)| if slope > 0.0 { start / slope } else { 0.0 })
        };
        let offset =
            |weights: &[f64]| weights.iter().zip(middles()).map(|(w, middle)| w * middle).sum::<f64>();
        let stretch = f64::from(FAMILIAR_RADIUS) / self.radii[checks / GROUP - 1];
        let mut weights = Matrix::from_fn(slopes.len(), checks, |input, check| {
            stretch * slopes[input] * self.directions[(input, check)]
        });
        let (mut offsets, mut shifts) = (Vec::new(), Vec::new());
        for weights in linalg::columns_mut(&mut weights) {
            let room = SPARE * headroom(weights, offset(weights));
            let shift = room.log2().floor().clamp(0.0, 24.0);
            weights.iter_mut().for_each(|weight| *weight = (*weight * shift.exp2().min(room)).round());
            offsets.push(offset(weights).round());
            shifts.push(shift);
        }
        writer.words(tag::FAMILIAR, &(checks / GROUP), quads(&[&offsets, &shifts], &weights));
    }
}

fn ends(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::MAX, f64::MIN], |[low, high], &x| [low.min(x), high.max(x)])
}

/// The mean of `rows`, and their whitened principal directions: that of most variance, which tells a child
/// from an adult, and then from the least upwards.
fn directions(mut rows: Matrix) -> (Matrix, Matrix) {
    let (inputs, mut directions) = (rows.ncols(), linalg::zeros(rows.ncols(), MOST_CHECKS));
    if rows.is_empty() {
        return (linalg::zeros(1, inputs), directions);
    }
    let mean = linalg::centre(&mut rows);
    if let Some((variances, vectors)) = linalg::eigen(&(linalg::inner(&rows, &rows) / rows.nrows() as f64)) {
        for (place, index) in (0..MOST_CHECKS).zip([0].into_iter().chain((1..inputs).rev())) {
            directions
                .set_column(place, &(vectors.column(index) / variances[index].max(VARIANCE_FLOOR).sqrt()));
        }
    }
    (mean, directions)
}
