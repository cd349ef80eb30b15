//! The stages of a 16-bit model. The axes and the centres are rounded first, and the weights are then
//! fitted again, to the values of the model as it was.

use std::f64::consts::LOG2_E;

use kernlet_core::arithmetic::TILE;
use kernlet_core::arithmetic::fixed::{EXPONENT_BITS, GROUP};
use kernlet_core::format::tag;

use super::Arranged;
use super::words::{LARGEST, headroom, pair, quads, rounded};
use super::writer::Writer;
use crate::kernels::{Kernel, Points};
use crate::linalg::{self, Cholesky, Matrix};

/// No z and no centre is longer, so that a squared distance fits 33 bits.
const LONGEST: f64 = 46_000.0;
/// At this distance, in units where the kernel is 2^(−distance²), its 16-bit value is 0.
const OUT_OF_SIGHT: f64 = 4.0;
/// Rounding in a metric moves a weight by more than a half, so each try leaves it more room.
const SPARES: [f64; 4] = [0.97, 0.85, 0.6, 0.25];
/// The kernel is narrowed by this factor at a time, unless the model's values are met this closely.
const NARROWER: f64 = 0.7;
const MOST_NARROWINGS: i32 = 8;
const CLOSE: f64 = 3e-4;

/// The inputs as 16-bit numbers v: in standard units they are `slopes` × v + `starts`.
pub(super) struct Inputs {
    pub slopes: Vec<f64>,
    pub starts: Vec<f64>,
    /// Rows in standard units, like those that the model will be asked about.
    pub rows: Matrix,
}

/// The whole numbers that lead from v to the kernel's values.
struct Space {
    /// A column of gains, or a matrix of weights.
    weights: Matrix,
    /// A matrix's offsets, its shift, and the limit on z.
    turn: Option<(Vec<f64>, u32, u32)>,
    centres: Matrix,
    distance_bits: u32,
    /// The whole-number z that a unit of distance comes to.
    unit: f64,
}

/// Whole-number weights, and what turns each value of h back into the fit's.
struct Weights {
    /// The centres' rows, and then the inputs'.
    whole: Matrix,
    sum_bits: u32,
    linear_bits: u32,
    scales: Vec<f64>,
    constants: Matrix,
    /// The squared error that is expected of them.
    loss: f64,
}

/// Writes project and expand, and gives the mixes and intercepts that have to follow. Nothing if 16 bits
/// cannot hold the model.
pub(super) fn write(writer: &mut Writer, model: &Arranged, inputs: &Inputs) -> Option<[Vec<Matrix>; 2]> {
    let v = inputs.rows.map_with_location(|_, input, u| {
        let slope = inputs.slopes[input];
        if slope > 0.0 { ((u - inputs.starts[input]) / slope).clamp(-LARGEST, LARGEST) } else { 0.0 }
    });
    let (targets, linear) = (model.values_at(&inputs.rows), model.linear.is_some().then(|| &v / LARGEST));
    let at_width = |width: f64| {
        let space =
            if model.centres.nrows() > 0 { Some(Space::new(model, width, inputs, &v)?) } else { None };
        let kernel_values = space.as_ref().map(|space| space.kernel_values(&model.kernel, &v));
        let features = linalg::beside(&[&kernel_values, &linear].into_iter().flatten().collect::<Vec<_>>());
        Some((space, Weights::refit(features, targets.clone(), model.centres.nrows())?))
    };
    // A wide kernel's weights cancel in digits that 16 bits lack. A narrower one can give the same function.
    let (mut space, mut weights) = at_width(model.kernel.width)?;
    for width in (1..=MOST_NARROWINGS).map(|step| model.kernel.width * NARROWER.powi(step)) {
        let is_close = weights.loss < CLOSE.powi(2) * targets.len() as f64 || space.is_none();
        match (!is_close).then(|| at_width(width)).flatten() {
            Some(next) if next.1.loss < weights.loss => (space, weights) = next,
            _ => break,
        }
    }

    let (centres, values, sets) = (model.centres.nrows(), model.values(), model.sets());
    if model.linear.is_some() {
        let own =
            |set| quads(&[], &weights.whole.view((centres, set * values), (v.ncols(), values)).into_owned());
        writer.words(tag::LINEAR_16, &(values, sets, weights.linear_bits), (0..sets).flat_map(own).collect());
    }
    if let Some(space) = space {
        space.write(writer);
        let settings = (centres, values, sets, space.distance_bits, weights.sum_bits);
        writer.words(tag::GAUSSIAN_16, &settings, space.tiles(&weights.whole.rows(0, centres).into_owned()));
    }
    let follow = |(task, (mix, intercepts)): (usize, (&Matrix, &Matrix))| {
        let first = task % sets * values;
        let scaled = mix.map_with_location(|value, _, entry| entry / weights.scales[first + value]);
        (scaled, intercepts + weights.constants.columns(first, values) * mix)
    };
    let (mixes, intercepts) = model.mixes.iter().zip(&model.intercepts).enumerate().map(follow).unzip();
    Some([mixes, intercepts])
}

impl Space {
    fn new(model: &Arranged, width: f64, inputs: &Inputs, v: &Matrix) -> Option<Self> {
        let stretch = (LOG2_E / 2.0).sqrt() / width;
        let centres = &model.centres * stretch;
        let (slopes, starts) =
            (&inputs.slopes, Matrix::from_row_slice(1, v.ncols(), &inputs.starts) * stretch);
        let Some(axes) = &model.axes else {
            // z = v × gain / 2¹⁶, so it is at most half the gain.
            let gains = Matrix::from_fn(slopes.len(), 1, |input, _| 2.0 * LARGEST * stretch * slopes[input]);
            let (unit, distance_bits) =
                unit(((LARGEST - 1.0) / gains.amax()).min(2.0 * LONGEST / gains.norm()))?;
            let whole = (&gains * unit).map(f64::floor);
            let centres = centres.map_with_location(|_, input, c| {
                let place = if gains[input] > 0.0 { (c - starts[input]) / gains[input] } else { 0.0 };
                (place.clamp(-0.5, 0.5) * whole[input]).round()
            });
            return Some(Self { weights: whole, turn: None, centres, distance_bits, unit });
        };

        let weights = axes.map_with_location(|input, _, entry| entry * stretch * slopes[input]);
        let (starts, reach) = (starts * axes, centres.amax() + OUT_OF_SIGHT);
        let limit = (LARGEST - 1.0).min(LONGEST / (axes.ncols() as f64).sqrt()).floor();
        let each = linalg::columns(&weights).zip(&starts).map(|(weights, &start)| headroom(weights, start));
        let room = each.fold(f64::MAX, f64::min);
        let mut centred = v.clone();
        let mean = linalg::centre(&mut centred);
        let covariance = linalg::inner(&centred, &centred);
        let metric = Cholesky::new(covariance.clone(), 1e-7 * covariance.trace() + 1.0)?;
        SPARES.iter().find_map(|spare| {
            let (unit, distance_bits) = unit((limit / reach).min(spare * room))?;
            let bits = (spare * room / unit).log2().floor().min(30.0);
            let exact = &weights * unit * bits.exp2();
            let whole = rounded(exact.clone(), &metric);
            let offsets = (&starts * unit).add_scalar(0.5) * bits.exp2() + &mean * (exact - &whole);
            let offsets: Vec<_> = offsets.iter().map(|offset| offset.round()).collect();
            let is_safe =
                linalg::columns(&whole).zip(&offsets).all(|(whole, &offset)| headroom(whole, offset) >= 1.0);
            let (turn, centres) =
                (Some((offsets, bits as u32, limit as u32)), (&centres * unit).map(f64::round));
            is_safe.then_some(Self { weights: whole, turn, centres, distance_bits, unit })
        })
    }

    /// As the core has them on average: each of its shifts drops a half.
    fn kernel_values(&self, kernel: &Kernel, v: &Matrix) -> Matrix {
        let z = match &self.turn {
            None => v.map_with_location(|_, input, v| v * self.weights[input] / (2.0 * LARGEST) - 0.5),
            Some((offsets, bits, _)) => linalg::product(v, &self.weights)
                .map_with_location(|_, axis, sum| (sum + offsets[axis]) / f64::from(*bits).exp2() - 0.5),
        };
        let kernel = Kernel { width: self.unit * (LOG2_E / 2.0).sqrt(), ..kernel.clone() };
        kernel.gram(&Points::new(z), &Points::new(self.centres.clone()))
    }

    fn write(&self, writer: &mut Writer) {
        if let Some((offsets, bits, limit)) = &self.turn {
            return writer.words(
                tag::AXES_16,
                &(offsets.len(), bits, limit),
                quads(&[offsets], &self.weights),
            );
        }
        let gains =
            self.weights.clone().resize_vertically(self.weights.len().next_multiple_of(2 * GROUP), 0.0);
        writer.words(
            tag::PROJECT_16,
            &(),
            gains.as_slice().chunks(2).map(|two| pair(two[0], two[1])).collect(),
        );
    }

    fn tiles(&self, weights: &Matrix) -> Vec<i32> {
        let padded =
            |matrix: &Matrix| matrix.clone().resize_vertically(matrix.nrows().next_multiple_of(TILE), 0.0);
        let (centres, weights, mut words) = (padded(&self.centres), padded(weights), Vec::new());
        for first in (0..centres.nrows()).step_by(TILE) {
            let own = centres.rows(first, TILE).transpose();
            let offsets: Vec<_> =
                own.column_iter().map(|centre| -(centre.norm_squared() / 2.0).ceil()).collect();
            words.extend(quads(&[&offsets], &own));
            for column in linalg::columns(&weights) {
                words.extend(column[first..first + TILE].chunks(2).map(|two| pair(two[0], two[1])));
            }
        }
        words
    }
}

/// The largest unit, up to `most`, that a shift turns into the exponential's, and that shift.
fn unit(most: f64) -> Option<(f64, u32)> {
    let bits = ((2.0 * most.log2()).floor() - f64::from(EXPONENT_BITS + 1)).min(14.0);
    (bits >= 1.0).then(|| (((bits + f64::from(EXPONENT_BITS + 1)) / 2.0).exp2(), bits as u32))
}

impl Weights {
    /// Large weights fit better and round worse, so several ridges are tried. The features run from −1 to 1,
    /// and the first of them are the values of so many `centres`.
    fn refit(mut features: Matrix, mut targets: Matrix, centres: usize) -> Option<Self> {
        /// The variance that the core's rounding adds to a feature.
        const NOISE: f64 = 0.2 / (LARGEST * LARGEST);
        const STEP: f64 = 6.0;
        let (means, target_means) = (linalg::centre(&mut features), linalg::centre(&mut targets));
        let (gram, right) = (linalg::inner(&features, &features), linalg::inner(&features, &targets));
        let (noise, mut best) = (NOISE * features.nrows() as f64, None::<Self>);
        for ridge in (0..8).map(|step| noise * STEP.powi(step)) {
            let Some(metric) = Cholesky::new(gram.clone(), ridge) else { continue };
            let exact = metric.solve(right.clone());
            let Some(mut next) =
                SPARES.iter().find_map(|&spare| Self::round(&exact, &metric, centres, spare))
            else {
                continue;
            };
            let real = next.real(centres);
            next.loss =
                (linalg::product(&features, &real) - &targets).norm_squared() + noise * real.norm_squared();
            next.constants = &target_means - &means * real;
            if best.as_ref().is_some_and(|best| best.loss <= next.loss) {
                break;
            }
            best = Some(next);
        }
        best
    }

    fn round(exact: &Matrix, metric: &Cholesky, centres: usize, spare: f64) -> Option<Self> {
        let rooms = |column: &[f64]| {
            let (kernel, linear) = column.split_at(centres);
            [
                kernel.chunks(TILE).map(|tile| headroom(tile, 0.0)).fold(f64::INFINITY, f64::min),
                headroom(linear, 0.0),
            ]
        };
        let each: Vec<_> = linalg::columns(exact).map(rooms).collect();
        // All values share the two shifts, and each part of a sum gets half of the 32 bits' range.
        let ratios =
            each.iter().map(|[kernel, linear]| (linear / kernel).log2()).filter(|ratio| ratio.is_finite());
        let lead = linalg::mean(ratios).round().clamp(-12.0, 12.0) as i32;
        let sum_bits = (centres.div_ceil(TILE).next_power_of_two().ilog2() as i32 + 1).max(1 - lead);
        let (factor, linear_bits) = (f64::from(lead).exp2(), sum_bits + lead);
        let scales: Vec<_> =
            each.iter().map(|[kernel, linear]| spare * kernel.min(linear / factor).min(1e12)).collect();

        // The metric is in the real weights' units, and the linear ones are rounded in steps of another size.
        let own_factor = |row: usize| if row < centres { 1.0 } else { factor };
        let scaled = exact.map_with_location(|row, value, weight| weight * scales[value] * own_factor(row));
        let whole = rounded(scaled, &metric.with_rows_scaled(|row| own_factor(row).recip()));
        linalg::columns(&whole).flat_map(rooms).all(|room| room >= 1.0).then(|| Self {
            scales: scales.iter().map(|scale| scale * LARGEST / f64::from(sum_bits).exp2()).collect(),
            whole: whole.clone(),
            sum_bits: sum_bits as u32,
            linear_bits: linear_bits as u32,
            constants: Matrix::default(),
            loss: 0.0,
        })
    }

    /// The weights that the whole numbers stand for.
    fn real(&self, centres: usize) -> Matrix {
        self.whole.map_with_location(|row, value, whole| {
            let bits = if row < centres { self.sum_bits } else { self.linear_bits };
            whole * LARGEST / f64::from(bits).exp2() / self.scales[value]
        })
    }
}
