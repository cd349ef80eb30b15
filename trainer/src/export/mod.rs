//! From a fit in `f64` and standard units to a model file in `f32` and the user's.

mod arrange;
mod room;
mod writer;

use std::f64::consts::LOG2_E;

use kernlet_core::format::tag;
use kernlet_core::{Query, stages::MAX_CURVE_POINTS};

use crate::kernels::{Family, Points};
use crate::model::Notes;
use crate::solve::{Fit, Scaling};
use crate::{Dataset, Evaluation, Matrix, ModelFile, Queries, linalg};
use arrange::Arranged;
pub(crate) use room::room;
use writer::{Writer, tiles};

const TEST_VECTORS: usize = 2;
/// The rows on which the exported model is compared with the fit.
const PROBES: usize = 256;
/// With fewer inputs, the Gaussian as a dot product saves no cycles.
const DOT_INPUTS: usize = 3;
/// Rounding of this share of the validation error adds a thousandth to it.
const HARMLESS: f64 = 0.045;
/// Points of a cubic: enough for a smooth curve, and few enough not to ring.
const CURVE_POINTS: usize = 4;

pub(crate) struct Export<'a> {
    /// The rows that were fitted.
    pub data: &'a Dataset,
    pub scaling: &'a Scaling,
    pub fit: &'a Fit,
    pub positions: Option<&'a [f64]>,
    pub notes: &'a Notes,
}

/// A model, with two RMS figures on a sample of its rows, in standard units.
pub(crate) struct Exported {
    pub model: ModelFile,
    /// How far rounding has moved its outputs from the fit's.
    pub rounding: f64,
    /// How far they are from the data.
    pub misfit: f64,
}

impl Export<'_> {
    /// The model, given the fit's validation `error`. Nothing if `f32` cannot hold it at all.
    pub fn model(&self, points: &Points, error: f64) -> Option<Exported> {
        let rows: Vec<_> = (0..points.len()).step_by(points.len().div_ceil(PROBES)).collect();
        let exact = linalg::reshape(self.fit.outputs(&points.rows(&rows)), rows.len());
        let sample = self.data.rows(&rows);
        let queries = Queries::of(&sample);
        let arranged = Arranged::new(self.fit, self.scaling);
        let measured = |dot| {
            let model = self.write(&arranged, &queries, dot)?;
            let predictions = crate::predict(&model.open(), &queries).ok()?;
            let outputs = self.scaling.outputs.iter().zip(linalg::columns(&exact)).enumerate();
            let rounding = linalg::mean(outputs.map(|(output, (axis, exact))| {
                // The last rounding of each output is not the fit's doing.
                let moved = |(row, exact): (&[f32], &f64)| {
                    f64::from(row[output] - (axis.mean + axis.spread * exact) as f32)
                };
                let floor = f64::from(f32::EPSILON) * axis.mean.abs();
                (linalg::rms(predictions.rows().zip(exact).map(moved)) - floor).max(0.0) * axis.factor()
            }));
            let errors = Evaluation::new(sample.outputs(), &predictions).outputs;
            let misfit = linalg::mean(
                errors.iter().zip(&self.scaling.outputs).map(|(error, axis)| error.rmse * axis.factor()),
            );
            Some(Exported { model, rounding, misfit })
        };
        if self.fit.kernel.family == Family::Gaussian
            && points.x.ncols() >= DOT_INPUTS
            && let Some(dot) = measured(true).filter(|dot| dot.rounding <= HARMLESS * error)
        {
            return Some(dot);
        }
        measured(false)
    }

    /// Writes the file twice: the first, with zeros, computes the test vectors' outputs for the second.
    fn write(&self, arranged: &Arranged, queries: &Queries, dot: bool) -> Option<ModelFile> {
        let stages = self.stages(arranged, dot);
        let (inputs, outputs) = (self.scaling.inputs.len(), arranged.mixes[0].ncols());
        let finish = |vectors: Vec<f32>| {
            let mut writer = stages.clone();
            writer.stage(tag::TESTS, &TEST_VECTORS, vectors.into_iter().map(f64::from));
            writer.raw(tag::NOTES, self.notes.to_json(), []);
            writer.finish()
        };
        let draft = finish(vec![0.0; TEST_VECTORS * (inputs + outputs)])?;
        let (model, mut vectors) = (draft.open(), Vec::new());
        let mut scratch = vec![0.0; model.scratch_words()];
        let rows = queries.inputs.len() / inputs;
        for vector in 0..TEST_VECTORS {
            let inputs = &queries.inputs[vector * rows / TEST_VECTORS * inputs..][..inputs];
            let query = Query::new(inputs).task(model.test_task(vector as u32));
            vectors.extend(inputs.iter().chain(model.predict(query, &mut scratch).ok()?.values));
        }
        finish(vectors)
    }

    fn stages(&self, arranged: &Arranged, dot: bool) -> Writer {
        let (data, kernel, mut writer) = (self.data, &self.fit.kernel, Writer::default());
        writer.stage(tag::INPUTS, &data.inputs().names, []);
        writer.stage(tag::OUTPUTS, &output_names(data, kernel.family == Family::Helmholtz), []);
        if let Some(tasks) = data.tasks() {
            writer.stage(
                tag::TASKS,
                &[tasks.column()]
                    .into_iter()
                    .chain(tasks.names().iter().map(String::as_str))
                    .collect::<Vec<_>>(),
                [],
            );
        }

        // The width goes into z, and for an exponential so does the change of base.
        let stretch = if matches!(kernel.family, Family::Gaussian | Family::Helmholtz) {
            (LOG2_E / 2.0).sqrt()
        } else {
            1.0
        } / kernel.width;
        writer.stage(
            tag::PROJECT,
            &(),
            self.scaling.inputs.iter().flat_map(|axis| [axis.mean, axis.factor() * stretch]),
        );
        let (centres, weights) = (&arranged.centres * stretch, &arranged.weights);
        let sizes = (centres.nrows(), arranged.values(), arranged.sets());
        match kernel.family {
            Family::Linear => {
                let slopes = linalg::inner(&centres, weights);
                let each_set = (0..sizes.2)
                    .flat_map(|set| tiles(&[&slopes.columns(set * sizes.1, sizes.1).into_owned()]));
                writer.stage(tag::LINEAR, &(sizes.1, sizes.2), each_set);
            }
            Family::Polynomial => {
                writer.stage(tag::POLYNOMIAL, &(sizes, kernel.degree), tiles(&[&centres, weights]))
            }
            Family::Gaussian if dot => {
                let offsets = Matrix::from_fn(centres.nrows(), 1, |centre, _| {
                    -centres.row(centre).map(|c| f64::from(c as f32)).norm_squared()
                });
                writer.stage(tag::GAUSSIAN_DOT, &sizes, tiles(&[&offsets, &(&centres * 2.0), weights]));
            }
            Family::Gaussian => writer.stage(tag::GAUSSIAN, &sizes, tiles(&[&centres, weights])),
            Family::Helmholtz => writer.stage(tag::HELMHOLTZ, &sizes.0, tiles(&[&centres, weights])),
        }

        let blocks = arranged.mixes.iter().zip(&arranged.intercepts);
        if arranged.mixes_by_scale() {
            let pairs = blocks
                .flat_map(|(mix, intercepts)| (0..mix.ncols()).flat_map(|j| [mix[(j, j)], intercepts[j]]));
            writer.stage(tag::MIX_SCALE, &(), pairs);
        } else {
            writer.stage(
                tag::MIX_MATRIX,
                &(),
                blocks.flat_map(|(mix, intercepts)| tiles(&[&intercepts.transpose(), &mix.transpose()])),
            );
        }
        if let Some(column) = data.class_column() {
            writer.raw(tag::CLASS, column.into(), []);
        } else if let Some(positions) = self.positions {
            let exact = if self.fit.prior.confines_intercept { self.fit.prior.rank() } else { 0 };
            writer.stage(
                tag::CURVE,
                &exact.clamp(CURVE_POINTS, MAX_CURVE_POINTS).min(positions.len()),
                positions.iter().copied(),
            );
        }
        writer
    }
}

/// A field's model also gives each of its two parts.
fn output_names(data: &Dataset, helmholtz: bool) -> Vec<String> {
    let endings = &["", "_divergence_free", "_curl_free"][..if helmholtz { 3 } else { 1 }];
    endings
        .iter()
        .flat_map(|ending| data.outputs().names.iter().map(move |name| format!("{name}{ending}")))
        .collect()
}
