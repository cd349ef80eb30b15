//! One pass from rows to a model file: standardise, tune, shrink, fit, export.

use kernlet_core::Shape;

use super::plan::CURVE_POINTS;
use super::{Plan, prepare};
use crate::background::{BackgroundNotes, Subtraction};
use crate::bags::{self, Pooling};
use crate::export::{Arranged, Export, Exported, Pool, Trimmings};
use crate::model::{HeldOut, Notes};
use crate::shrink::{self, Blueprint, Source, Tradeoff};
use crate::solve::{Design, Scaling, standardise};
use crate::tuning::{self, PathPoint, Recipe};
use crate::validation::Units;
use crate::{Dataset, Error, Matrix, ModelFile, Progress, Result, kernels};

/// Everything that validation has chosen.
#[derive(Clone)]
pub(super) struct Choices {
    /// For bags. All else is then about their exemplars.
    pooling: Option<Pooling>,
    scaling: Scaling,
    blueprint: Blueprint,
    /// The best plain recipe, which a learned model started from.
    recipe: Recipe,
    pub tradeoffs: Vec<Tradeoff>,
}

/// What was measured on held-out rows, for the model to carry.
#[derive(Default)]
pub(super) struct Calibration {
    pub held_out: Option<HeldOut>,
    pub margins: Vec<f64>,
    pub background: Option<BackgroundNotes>,
}

/// Makes every choice that the plan leaves open.
pub(super) fn choose(
    data: &Dataset,
    plan: &Plan<'_>,
    units: &Units,
    progress: Progress<'_>,
) -> Result<Choices> {
    if data.bags().is_some() {
        let pooling = bags::choose(data, plan, units, progress.part(0.0, 0.7))?;
        let choices =
            choose(&pooling.exemplars(data).0, &plan.behind(&pooling)?, units, progress.part(0.7, 1.0))?;
        return Ok(Choices { pooling: Some(pooling), ..choices });
    }
    let scaling = Scaling::of(data, plan.scale, prepare::choose(data, plan, units));
    let (problem, tuned) =
        (scaling.problem(data, units.clone(), plan.is_helmholtz()), if plan.learns() { 0.3 } else { 0.8 });
    let recipes = tuning::tune(&problem, plan, progress.part(0.0, tuned))?;
    let chosen = shrink::choose(data, &scaling, &problem, plan, &recipes, progress.part(tuned, 1.0));
    let (blueprint, tradeoffs) = chosen.ok_or_else(|| failure(plan))?;
    Ok(Choices { pooling: None, scaling, blueprint, recipe: recipes[0].clone(), tradeoffs })
}

fn failure(plan: &Plan<'_>) -> Error {
    Error::Data(if plan.precisions() == [true] {
        "16 bits cannot hold any fit of this table: its kernel is too narrow; leave out `--precision`".into()
    } else {
        let filter = plan.settings.filter.name();
        format!("the {filter} filter gave no usable fit; try a larger `--lambda` or fewer `--iterations`")
    })
}

impl Choices {
    /// See [`Trained::coupling`](super::Trained::coupling).
    pub fn coupling(&self) -> Option<Matrix> {
        let prior = match &self.blueprint.source {
            Source::Plain(plain) => match &plain.recipe.kernel.shape {
                kernels::Shape::Tasks { prior, .. } => prior,
                _ => &plain.recipe.prior,
            },
            Source::Learned(learned) => {
                let (tasks, alike) = (learned.terms.tasks, learned.terms.similarity);
                return (tasks > 0)
                    .then(|| Matrix::from_fn(tasks, tasks, |i, j| if i == j { 1.0 } else { alike }));
            }
        };
        (!prior.is_identity()).then(|| prior.matrix())
    }

    /// Fits all of `data`, which may have more rows than the choices were made on. Also gives the
    /// regularisation `path`, if asked.
    pub fn model(
        &self,
        data: &Dataset,
        plan: &Plan<'_>,
        units: &Units,
        calibration: &Calibration,
        path: bool,
    ) -> Result<(ModelFile, Vec<PathPoint>)> {
        let Some(pooling) = &self.pooling else {
            return self.regressor(data, None, plan, units, calibration, path);
        };
        let (exemplars, fewest) = pooling.exemplars(data);
        self.regressor(
            &exemplars,
            Some(Pool { pooling, bags: data, fewest }),
            &plan.behind(pooling)?,
            units,
            calibration,
            path,
        )
    }

    fn regressor(
        &self,
        data: &Dataset,
        pool: Option<Pool<'_>>,
        plan: &Plan<'_>,
        units: &Units,
        calibration: &Calibration,
        path: bool,
    ) -> Result<(ModelFile, Vec<PathPoint>)> {
        let (settings, Blueprint { source, layout, half, error }) = (plan.settings, &self.blueprint);
        let scaling = self.scaling.carried(data, plan.scale);
        let problem = scaling.problem(data, units.clone(), plan.is_helmholtz());
        let (export, room) = (
            Export::new(data, &scaling, &units.tuning, settings.seed),
            plan.room.prepared(scaling.preparation),
        );
        let finish = |fit: Arranged, notes: Notes, exact_points: usize| {
            let fit = layout.apply(fit, &problem.points).after(scaling.map.as_ref());
            let notes = notes.completed(
                &fit,
                &scaling,
                calibration.held_out.clone(),
                pool.map(|pool| pool.pooling.notes.clone()),
            );
            let subtraction = settings.background.as_ref();
            let background = calibration.background.clone().or(subtraction.map(Subtraction::notes));
            let notes = Notes { background, ..notes };
            let points = exact_points.max(CURVE_POINTS).min(room.frame.curve_points);
            let trimmings = Trimmings {
                curve: settings.positions.as_deref().map(|positions| (positions, points)),
                subtraction,
                margins: &calibration.margins,
                pool,
                checks: room.with_checks(Shape { half: *half, ..fit.shape(room.frame) }).checks,
                notes: &notes,
            };
            export.model(&fit, *half, &trimmings, *error)
        };
        let (exported, recipe) = match source {
            Source::Plain(plain) => {
                let fit = |design: &Design<'_>| stiffened(&plain.recipe, design, plan, *half, finish);
                (plain.with_design(&problem, plan, fit), &plain.recipe)
            }
            Source::Learned(learned) => {
                let notes = Notes::of_learned(learned, problem.len());
                let restate = |outputs| standardise(self.scaling.in_units(outputs), &scaling.outputs);
                (learned.fit(&problem, plan, restate).and_then(|fit| finish(fit, notes, 0)), &self.recipe)
            }
        };
        let path = if path { tuning::path(&problem, plan, recipe) } else { Vec::new() };
        Ok((exported.ok_or_else(|| failure(plan))?.model, path))
    }
}

/// Tuning has allowed for `f32` by an estimate. This measures it, and regularises more if the estimate fell
/// short. A 16-bit model is regularised as it is refitted.
fn stiffened(
    recipe: &Recipe,
    design: &Design<'_>,
    plan: &Plan<'_>,
    half: bool,
    finish: impl Fn(Arranged, Notes, usize) -> Option<Exported>,
) -> Option<Exported> {
    const ATTEMPTS: usize = 12;
    let (rows, mut strength) = (design.problem.len(), recipe.carried(plan, design.problem));
    let can_stiffen = plan.fixed().ridge.is_none() && strength.ridge.is_some() && !half;
    let (exact_points, mut best) =
        (if recipe.prior.confines_intercept { recipe.prior.rank() } else { 0 }, None::<Exported>);
    for _ in 0..if can_stiffen { ATTEMPTS } else { 1 } {
        let exported = recipe.fit(design, plan, strength).and_then(|fit| {
            finish(
                Arranged::new(&fit),
                Notes::of_fit(plan.settings.filter, &fit, strength, rows),
                exact_points,
            )
        });
        match (exported, &best) {
            (Some(next), Some(last)) if next.misfit > last.misfit => break,
            (Some(next), _) if next.rounding <= recipe.error => return Some(next),
            (Some(next), _) => best = Some(next),
            (None, _) => {}
        }
        strength.ridge = strength.ridge.map(|ridge| 4.0 * ridge);
    }
    best
}
