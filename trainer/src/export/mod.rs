//! From a fit in `f64` and standard units to a model file in 32 or 16 bits and the user's units.

mod arrange;
mod float;
mod guard;
mod half;
mod pool;
mod room;
mod words;
mod writer;

use std::sync::OnceLock;

use kernlet_core::arithmetic::fixed::GROUP;
use kernlet_core::format::tag;
use rand::RngExt;

use crate::background::Subtraction;
use crate::bags::Pooling;
use crate::kernels::{Family, Points};
use crate::model::Notes;
use crate::solve::{Scaling, standardise};
use crate::{Dataset, Evaluation, Matrix, ModelFile, Queries, linalg, random};
pub(crate) use arrange::Arranged;
use guard::Guard;
pub(crate) use room::Room;
use writer::{Writer, tiles};

const TEST_VECTORS: usize = 2;
/// The rows on which the exported model is compared with the fit.
const PROBES: usize = 256;
/// With fewer axes, the Gaussian as a dot product saves no cycles.
const DOT_INPUTS: usize = 3;
/// Rounding of this share of the validation error adds a thousandth to it.
const HARMLESS: f64 = 0.045;

/// Turns any number of fits to one table into model files.
pub(crate) struct Export<'a> {
    data: &'a Dataset,
    scaling: &'a Scaling,
    /// Each row's unit of validation.
    units: &'a [usize],
    seed: u64,
    guard: OnceLock<Guard>,
}

/// What only a model that is kept has.
pub(crate) struct Trimmings<'a> {
    /// Where the outputs lie along a curve, and how many a point is interpolated from.
    pub curve: Option<(&'a [f64], usize)>,
    /// If that curve is a background, how a residual is read. The interval is in the notes.
    pub subtraction: Option<&'a Subtraction>,
    /// The half widths of the intervals, or nothing.
    pub margins: &'a [f64],
    /// If the rows are exemplars, what made them and out of which bags.
    pub pool: Option<Pool<'a>>,
    /// The directions that the guard watches.
    pub checks: usize,
    pub notes: &'a Notes,
}

/// The front of a model of bags.
#[derive(Clone, Copy)]
pub(crate) struct Pool<'a> {
    pub pooling: &'a Pooling,
    pub bags: &'a Dataset,
    /// A bag with fewer relevant items lacks the relevant component.
    pub fewest: f64,
}

/// A model, with two RMS figures on a sample of its rows, in standard units.
pub(crate) struct Exported {
    pub model: ModelFile,
    /// How far rounding has moved its outputs from the fit's.
    pub rounding: f64,
    /// How far they are from the data.
    pub misfit: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Distance,
    Dot,
    Half,
}

/// Project, expand and mix.
struct Body {
    stages: Writer,
    half: bool,
    outputs: usize,
}

impl<'a> Export<'a> {
    pub fn new(data: &'a Dataset, scaling: &'a Scaling, units: &'a [usize], seed: u64) -> Self {
        Self { data, scaling, units, seed, guard: OnceLock::new() }
    }

    /// A model that is good for validating a fit, and lacks all else. The fit is one of the scaled inputs.
    pub fn draft(&self, fit: &Arranged, half: bool) -> Option<ModelFile> {
        self.bare(&self.body(fit, if half { Form::Half } else { Form::Distance })?)
    }

    /// The model, given the fit's validation `error`. Nothing if its numbers cannot hold it at all.
    pub fn model(
        &self,
        fit: &Arranged,
        half: bool,
        trimmings: &Trimmings<'_>,
        error: f64,
    ) -> Option<Exported> {
        let sample = self
            .data
            .rows(&(0..self.data.len()).step_by(self.data.len().div_ceil(PROBES)).collect::<Vec<_>>());
        let queries = Queries::of(&sample);
        let exact = fit.outputs_at(&Points { x: self.scaled(&sample), tasks: queries.tasks.clone() });
        let measured = |form| {
            let body = self.body(fit, form)?;
            let predictions = crate::predict(&self.bare(&body)?.open(), &queries).ok()?;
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
            Some((body, rounding, misfit))
        };
        let may_dot = !half && fit.kernel.family == Family::Gaussian && fit.centres.ncols() >= DOT_INPUTS;
        let dot = may_dot.then(|| measured(Form::Dot)).flatten().filter(|dot| dot.1 <= HARMLESS * error);
        let (body, rounding, misfit) =
            dot.or_else(|| measured(if half { Form::Half } else { Form::Distance }))?;
        Some(Exported { model: self.trimmed(&body, trimmings, &queries)?, rounding, misfit })
    }

    fn scaled(&self, rows: &Dataset) -> Matrix {
        standardise(self.scaling.seen(rows), &self.scaling.inputs)
    }

    fn guard(&self) -> &Guard {
        self.guard.get_or_init(|| Guard::new(&self.scaling.seen(self.data), self.units, self.seed))
    }

    fn body(&self, fit: &Arranged, form: Form) -> Option<Body> {
        let mut stages = Writer::default();
        let [mut mixes, mut intercepts] = if form == Form::Half {
            let (slopes, starts) = self.guard().steps(&self.scaling.inputs);
            half::write(&mut stages, fit, &half::Inputs { slopes, starts, rows: self.likely_rows(fit) })?
        } else {
            float::write(&mut stages, fit, &self.scaling.inputs, form == Form::Dot);
            [fit.mixes.clone(), fit.intercepts.clone()]
        };
        let axes = &self.scaling.outputs;
        for (mix, intercepts) in mixes.iter_mut().zip(&mut intercepts) {
            // A field's parts follow its outputs, and have their scale but no share of the mean.
            for (j, axis) in axes.iter().cycle().take(mix.ncols()).enumerate() {
                mix.column_mut(j).scale_mut(axis.spread);
                intercepts[j] = intercepts[j] * axis.spread + if j < axes.len() { axis.mean } else { 0.0 };
            }
        }
        let blocks = mixes.iter().zip(&intercepts);
        if fit.mixes_by_scale() {
            let pairs = blocks
                .flat_map(|(mix, intercepts)| (0..mix.ncols()).flat_map(|j| [mix[(j, j)], intercepts[j]]));
            stages.stage(tag::MIX_SCALE, &(), pairs);
        } else {
            let rows =
                blocks.flat_map(|(mix, intercepts)| tiles(&[&intercepts.transpose(), &mix.transpose()]));
            stages.stage(tag::MIX_MATRIX, &(), rows);
        }
        Some(Body { stages, half: form == Form::Half, outputs: mixes[0].ncols() })
    }

    /// Training rows, and places near them: several for each weight that a 16-bit model has to refit.
    fn likely_rows(&self, fit: &Arranged) -> Matrix {
        const REACH: f64 = 0.3;
        const FEWEST: usize = 600;
        let count = (2 * (fit.centres.nrows() + self.scaling.inputs.len())).max(2000);
        let rows = self.scaled(&self.data.rows(&random::sample(self.data.len(), count, self.seed)));
        let (known, mut random) = (rows.nrows(), random::seeded(self.seed));
        let count = (2 * known.max(fit.centres.nrows() + rows.ncols())).max(FEWEST);
        let moves: Vec<_> =
            (0..count).map(|_| (random.random_range(0..known), random.random_range(-REACH..REACH))).collect();
        Matrix::from_fn(count, rows.ncols(), |row, input| {
            let (own, (other, share)) = (rows[(row % known, input)], moves[row]);
            if row < known { own } else { own + share * (rows[(other, input)] - own) }
        })
    }

    /// The stages up to the mix.
    fn front(&self, body: &Body, pool: Option<Pool<'_>>, checks: usize) -> Writer {
        let (data, mut writer) = (self.data, Writer::default());
        let given = pool.map_or(data, |pool| pool.bags).given_inputs();
        writer.stage(tag::INPUTS, &given.iter().map(|input| &input.name).collect::<Vec<_>>(), []);
        writer.stage(tag::OUTPUTS, &output_names(data, body.outputs > data.outputs().names.len()), []);
        if let Some(tasks) = data.tasks() {
            let names = [tasks.column()].into_iter().chain(tasks.names().iter().map(String::as_str));
            writer.stage(tag::TASKS, &names.collect::<Vec<_>>(), []);
        }
        if data.has_categories() {
            let names: Vec<_> = given.iter().flat_map(|input| &input.categories).collect();
            let mut counts: Vec<_> = given.iter().map(|input| input.categories.len() as i32).collect();
            counts.resize(counts.len().next_multiple_of(GROUP), 0);
            writer.words(tag::CATEGORIES, &names, counts);
        }
        if let Some((pool, bags)) = pool.and_then(|pool| Some((pool, pool.bags.bags()?))) {
            pool::write(&mut writer, pool.pooling, bags.column(), pool.fewest);
        }
        if self.scaling.preparation.normalises() {
            writer.stage(tag::NORMALISE, &(), []);
        }
        if checks > 0 {
            self.guard().write(&mut writer, checks);
        }
        writer.append(&body.stages);
        if let Some(column) = data.class_column() {
            writer.raw(tag::CLASS, column.into(), []);
        }
        writer
    }

    fn bare(&self, body: &Body) -> Option<ModelFile> {
        let mut writer = self.front(body, None, if body.half { GROUP } else { 0 });
        writer.stage(tag::TESTS, &1u32, vec![0.0; self.data.given_inputs().len() + body.outputs]);
        writer.raw(tag::NOTES, Vec::new(), []);
        writer.finish()
    }

    /// Writes the file twice: the first, with zeros, computes the test vectors' outputs for the second.
    fn trimmed(&self, body: &Body, trimmings: &Trimmings<'_>, sample: &Queries) -> Option<ModelFile> {
        let mut stages = self.front(body, trimmings.pool, trimmings.checks);
        if let Some((positions, points)) = trimmings.curve {
            stages.stage(tag::CURVE, &points, positions.iter().copied());
        }
        if let Some(subtraction) = trimmings.subtraction {
            let margin = trimmings.notes.background.as_ref().and_then(|notes| notes.margin).map(f64::from);
            let numbers = subtraction.numbers().into_iter().chain(margin);
            stages.stage(tag::BACKGROUND, &usize::from(margin.is_some()), numbers);
        }
        if !trimmings.margins.is_empty() {
            stages.stage(tag::MARGINS, &trimmings.margins.len(), trimmings.margins.iter().copied());
        }
        let (rows, inputs) = match trimmings.pool {
            Some(Pool { bags, .. }) => (bags.bags()?.items().next()?, bags.inputs().names.len()),
            None => (&sample.inputs[..], self.data.given_inputs().len()),
        };
        let row = |vector: usize| &rows[vector * (rows.len() / inputs) / TEST_VECTORS * inputs..][..inputs];
        let finish = |outputs: &[f32]| {
            let vectors = outputs
                .chunks(body.outputs)
                .enumerate()
                .flat_map(|(vector, own)| row(vector).iter().chain(own));
            let mut writer = stages.clone();
            writer.stage(tag::TESTS, &TEST_VECTORS, vectors.map(|&number| number.into()));
            writer.raw(tag::NOTES, trimmings.notes.to_json(), []);
            writer.finish()
        };
        let (draft, mut outputs) = (finish(&vec![0.0; TEST_VECTORS * body.outputs])?, Vec::new());
        let model = draft.open();
        let keep = |_, found: &[f32], _: &[f32]| {
            outputs.extend_from_slice(found);
            Ok(())
        };
        model.run_tests(&mut vec![0.0; model.scratch_words()], keep).ok()?;
        finish(&outputs)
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
