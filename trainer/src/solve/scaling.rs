//! Between the user's units and standard ones.

use super::Problem;
use crate::kernels::Points;
use crate::linalg::{self, Matrix};
use crate::validation::Units;
use crate::{Dataset, Error, Result};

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
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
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
    pub inputs: Vec<Axis>,
    pub outputs: Vec<Axis>,
}

/// The board sees only this much of an input.
fn rounded(x: f64) -> f64 {
    f64::from(x as f32)
}

impl Scaling {
    /// With `one_scale`, as always for a field, the inputs keep their proportions.
    pub fn of(data: &Dataset, scale: OutputScale, one_scale: bool) -> Self {
        let mut inputs: Vec<_> = linalg::columns(&data.inputs().values)
            .map(|x| Axis::of(x.iter().copied().map(rounded)))
            .collect();
        inputs.iter_mut().for_each(|axis| axis.mean = rounded(axis.mean));
        let mut outputs: Vec<_> =
            linalg::columns(&data.outputs().values).map(|y| Axis::of(y.iter().copied())).collect();
        let share_spread = |axes: &mut [Axis]| {
            let spread =
                Some(linalg::rms(axes.iter().map(|axis| axis.spread))).filter(|&spread| spread > 0.0);
            axes.iter_mut().for_each(|axis| axis.spread = spread.unwrap_or(1.0));
        };
        if scale != OutputScale::Own {
            share_spread(&mut outputs);
        }
        if scale == OutputScale::Field || one_scale {
            share_spread(&mut inputs);
        }
        if scale == OutputScale::Curve {
            let mean = linalg::mean(outputs.iter().map(|axis| axis.mean));
            outputs.iter_mut().for_each(|axis| axis.mean = mean);
        }
        Self { inputs, outputs }
    }

    pub fn points(&self, data: &Dataset) -> Points {
        let tasks = data.tasks().map(|tasks| tasks.indices().to_vec()).unwrap_or_default();
        Points { x: standardise(data.inputs().values.map(rounded), &self.inputs), tasks }
    }

    /// With `stacked`, the outputs are the components of one vector.
    pub fn problem(&self, data: &Dataset, units: Units, stacked: bool) -> Problem {
        let targets = standardise(data.outputs().values.clone(), &self.outputs);
        let equations = if stacked { targets.len() } else { data.len() };
        Problem { points: self.points(data), targets: linalg::reshape(targets, equations), units }
    }

    /// Refuses a column whose variation `f32` would blur, or whose scale it cannot hold.
    pub fn check_precision(data: &Dataset) -> Result<()> {
        const BLUR: f64 = 0.03;
        for columns in [data.inputs(), data.outputs()] {
            for (name, values) in columns.names.iter().zip(linalg::columns(&columns.values)) {
                let Axis { mean, spread } = Axis::of(values.iter().copied());
                // What varies only in the last digits of an f64 is a constant that a program has computed.
                let varies = spread > 1e-14 * mean.abs();
                if varies && linalg::rms(values.iter().map(|&x| x - rounded(x))) > BLUR * spread {
                    return Err(Error::Data(format!(
                        "column `{name}` varies by {spread:.3e} around {mean:.9e}, and a board's 32-bit numbers cannot tell its values apart: subtract an offset from it"
                    )));
                } else if varies && !(1e-30..1e30).contains(&spread) {
                    return Err(Error::Data(format!(
                        "column `{name}` varies by {spread:.3e}, too near the ends of 32-bit numbers: change its unit"
                    )));
                }
            }
        }
        Ok(())
    }
}

fn standardise(mut values: Matrix, axes: &[Axis]) -> Matrix {
    for (column, axis) in linalg::columns_mut(&mut values).zip(axes) {
        let factor = axis.factor();
        column.iter_mut().for_each(|x| *x = (*x - axis.mean) * factor);
    }
    values
}
