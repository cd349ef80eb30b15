//! Between the user's units and standard ones.

use super::{Preparation, Problem};
use crate::Dataset;
use crate::kernels::Points;
use crate::linalg::{self, Matrix};
use crate::validation::Units;

/// How the outputs are standardised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OutputScale {
    /// Each by itself.
    Own,
    /// By one factor, as classes' codes are.
    Shared,
    /// By one factor and one offset, which keeps a polynomial a polynomial.
    Curve,
    /// By one factor, and the inputs too: anything else would destroy a zero divergence or curl.
    Field,
}

/// A column is (value − `mean`) / `spread` in standard units. A constant one has no spread, and becomes 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub mean: f64,
    pub spread: f64,
}

impl Axis {
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        // From the first value, so that the mean of a constant is that constant exactly.
        let first = values.clone().find(|x| !x.is_nan()).unwrap_or_default();
        let mean = first + linalg::mean(values.clone().map(|x| x - first));
        Self { mean, spread: linalg::rms(values.map(|x| x - mean)) }
    }

    /// 1 / `spread`.
    pub fn factor(self) -> f64 {
        if self.spread > 0.0 { self.spread.recip() } else { 0.0 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub preparation: Preparation,
    pub inputs: Vec<Axis>,
    /// For a spectrum, from the scaled inputs to the axes of a problem's points.
    pub map: Option<Matrix>,
    pub outputs: Vec<Axis>,
}

fn share_spread(axes: &mut [Axis]) {
    let spread = Some(linalg::rms(axes.iter().map(|axis| axis.spread))).filter(|&spread| spread > 0.0);
    axes.iter_mut().for_each(|axis| axis.spread = spread.unwrap_or(1.0));
}

fn output_axes(data: &Dataset, scale: OutputScale) -> Vec<Axis> {
    let mut axes: Vec<_> =
        linalg::columns(&data.outputs().values).map(|y| Axis::of(y.iter().copied())).collect();
    if scale != OutputScale::Own {
        share_spread(&mut axes);
    }
    if scale == OutputScale::Curve {
        let mean = linalg::mean(axes.iter().map(|axis| axis.mean));
        axes.iter_mut().for_each(|axis| axis.mean = mean);
    }
    axes
}

impl Scaling {
    pub fn of(data: &Dataset, scale: OutputScale, preparation: Preparation) -> Self {
        let mut scaling =
            Self { preparation, inputs: Vec::new(), map: None, outputs: output_axes(data, scale) };
        let seen = scaling.seen(data);
        scaling.inputs = linalg::columns(&seen).map(|x| Axis::of(x.iter().copied())).collect();
        scaling.inputs.iter_mut().for_each(|axis| axis.mean = f64::from(axis.mean as f32));
        if scale == OutputScale::Field || preparation != Preparation::Standard {
            share_spread(&mut scaling.inputs);
        }
        Self { map: preparation.map(&standardise(seen, &scaling.inputs)), ..scaling }
    }

    /// For more rows of the same table. The inputs' units stay, so that centres and widths carry over.
    pub fn carried(&self, data: &Dataset, scale: OutputScale) -> Self {
        Self { outputs: output_axes(data, scale), ..self.clone() }
    }

    /// Standardised outputs in the table's own units.
    pub fn in_units(&self, outputs: Matrix) -> Matrix {
        outputs.map_with_location(|_, output, y| self.outputs[output].mean + self.outputs[output].spread * y)
    }

    /// The inputs as a board has them: rounded to `f32`, and normalised if they are to be.
    pub fn seen(&self, data: &Dataset) -> Matrix {
        let inputs = &data.inputs().values;
        if !self.preparation.normalises() {
            return inputs.map(|x| f64::from(x as f32));
        }
        let (rows, mut normalised) = (inputs.transpose().cast::<f32>(), vec![0.0; inputs.len()]);
        for (row, place) in rows.as_slice().chunks(inputs.ncols()).zip(normalised.chunks_mut(inputs.ncols()))
        {
            kernlet_core::stages::normalise(row, place);
        }
        Matrix::from_row_iterator(inputs.nrows(), inputs.ncols(), normalised.into_iter().map(f64::from))
    }

    /// From inputs that have been [seen](Self::seen).
    pub fn coordinates(&self, seen: Matrix) -> Matrix {
        let scaled = standardise(seen, &self.inputs);
        self.map.as_ref().map(|map| linalg::product(&scaled, map)).unwrap_or(scaled)
    }

    pub fn points(&self, data: &Dataset) -> Points {
        let tasks = data.tasks().map(|tasks| tasks.indices().to_vec()).unwrap_or_default();
        Points { x: self.coordinates(self.seen(data)), tasks }
    }

    /// With `stacked`, the outputs are the components of one vector.
    pub fn problem(&self, data: &Dataset, units: Units, stacked: bool) -> Problem {
        let targets = standardise(data.outputs().values.clone(), &self.outputs);
        let equations = if stacked { targets.len() } else { data.len() };
        Problem { points: self.points(data), targets: linalg::reshape(targets, equations), units }
    }
}

pub(crate) fn standardise(mut values: Matrix, axes: &[Axis]) -> Matrix {
    for (column, axis) in linalg::columns_mut(&mut values).zip(axes) {
        let factor = axis.factor();
        column.iter_mut().for_each(|x| *x = (*x - axis.mean) * factor);
    }
    values
}
