//! Training from end to end: tune, fit, export, and measure the error on rows that had no part in any of that.

mod plan;
mod settings;
mod sizing;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;

pub(crate) use plan::Plan;
pub use settings::{Centres, Settings};
pub(crate) use sizing::Basis;

use crate::export::Export;
use crate::filters::Strength;
use crate::model::{HeldOut, Notes};
use crate::solve::{Design, Fit, Problem, Scaling};
use crate::tuning::{self, Recipe};
use crate::validation::{Evaluation, Units, complement};
use crate::{Dataset, Error, Matrix, ModelFile, Predictions, Progress, Queries, Result, linalg};

/// A model, and what was learned about it on the way.
#[derive(Clone, Debug)]
pub struct Trained {
    /// Fitted to all the rows. Its [`notes`](ModelFile::notes) say what was chosen.
    pub model: ModelFile,
    /// Unless [`Settings::assess`] was off.
    pub assessment: Option<Assessment>,
    /// Empty unless [`Settings::path`] was set.
    pub path: Vec<PathPoint>,
}

/// The errors of models that were tuned, fitted and exported like the final one, each without the rows it is tested on.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The rows that were held out.
    pub rows: Vec<usize>,
    /// The core's predictions for them.
    pub predictions: Predictions,
    /// Their errors, beside those of predicting the training rows' mean.
    pub evaluation: Evaluation,
}

/// One point of a regularisation path.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PathPoint {
    /// For a filter that has one.
    pub lambda: Option<f64>,
    /// For a filter that has them.
    pub iterations: Option<u32>,
    /// The validation error, in standard deviations of the outputs.
    pub error: f64,
}

/// Tables up to this size train one fold on each thread. Larger ones give every thread to each fold.
const SIDE_BY_SIDE_ROWS: usize = 1500;

/// Trains a model.
///
/// ```
/// use kernlet::{Columns, Dataset, Matrix, Progress, Queries, Settings};
///
/// let x = Matrix::from_fn(60, 1, |row, _| (row as f64 * 0.618).fract() * 6.0);
/// let y = x.map(f64::sin);
/// let data = Dataset::new(Columns::numbered("x", x), Columns::numbered("y", y))?;
/// let trained = kernlet::train(&data, &Settings::default(), Progress::SILENT)?;
///
/// let answers = kernlet::predict(&trained.model.open(), &Queries::new(vec![1.0]))?;
/// assert!((answers.values()[0] - 1f32.sin()).abs() < 1e-3);
/// # Ok::<(), kernlet::Error>(())
/// ```
pub fn train(data: &Dataset, settings: &Settings, progress: Progress<'_>) -> Result<Trained> {
    let plan = Plan::new(data, settings)?;
    let scaling = Scaling::of(data, plan.scale);
    let mut problem = scaling.problem(data, Vec::new(), plan.is_helmholtz());
    let units = Units::of(data, &problem.points)?;
    problem.units.clone_from(&units.tuning);
    for &family in &plan.families {
        Basis::choose(&plan, family, settings.degree.unwrap_or(3), &problem).check(&plan, &problem)?;
    }

    let folds = if settings.assess {
        settings.validation.outer_folds(&units.reporting, settings.seed)
    } else {
        Vec::new()
    };
    // A table long enough for one fold is long enough for that fold's choices to suit all of it.
    let tunes_again = folds.len() != 1;
    let share = folds.len() as f64 / (folds.len() as f64 + if tunes_again { 1.0 } else { 0.25 });
    let tune_whole = |progress| tunes_again.then(|| tuning::tune(&problem, &plan, progress)).transpose();
    let (tested, recipe) = if data.len() <= SIDE_BY_SIDE_ROWS && folds.len() > 1 {
        let done = AtomicUsize::new(0);
        let test = |fold: &Vec<usize>| {
            progress.report(
                "validating",
                share * done.fetch_add(1, Ordering::Relaxed) as f64 / folds.len() as f64,
            );
            test_fold(data, &plan, &units, fold, Progress::SILENT)
        };
        rayon::join(
            || folds.par_iter().map(test).collect::<Result<Vec<_>>>(),
            || tune_whole(Progress::SILENT),
        )
    } else {
        let part = |index: usize| {
            progress.part(
                share * index as f64 / folds.len() as f64,
                share * (index + 1) as f64 / folds.len() as f64,
            )
        };
        let tested =
            folds.iter().enumerate().map(|(index, fold)| test_fold(data, &plan, &units, fold, part(index)));
        (Ok(tested.collect::<Result<Vec<_>>>()?), tune_whole(progress.part(share, 0.8 + 0.2 * share)))
    };
    let tested = tested?;
    let recipe = recipe?.unwrap_or_else(|| tested[0].recipe.clone());

    progress.report("fitting", if tunes_again { 0.8 + 0.2 * share } else { share });
    let assessment = assess(data, &folds, tested);
    let held_out =
        assessment.as_ref().map(|assessment| HeldOut::new(&assessment.evaluation, units.held_out_by));
    let model = fit_and_export(data, &plan, &scaling, &problem, &recipe, held_out)?;
    if settings.centres == Centres::Auto {
        crate::device::check_fit(&model.open(), settings.board)?;
    }
    let (points, rows) =
        if settings.path { tuning::path(&problem, &plan, &recipe) } else { Default::default() };
    let mut path: Vec<_> = points
        .iter()
        .map(|point| PathPoint {
            lambda: point.strength.ridge.map(|ridge| ridge / rows as f64),
            iterations: point.strength.steps,
            error: point.error,
        })
        .collect();
    path.sort_by(|a, b| {
        a.iterations.cmp(&b.iterations).then(b.lambda.unwrap_or(0.0).total_cmp(&a.lambda.unwrap_or(0.0)))
    });
    Ok(Trained { model, assessment, path })
}

struct Tested {
    recipe: Recipe,
    predictions: Predictions,
    /// Each output's mean over the training rows.
    means: Vec<f64>,
}

/// Does all of training without the rows of `fold`, and predicts them with the exported model.
fn test_fold(
    data: &Dataset,
    plan: &Plan<'_>,
    units: &Units,
    fold: &[usize],
    progress: Progress<'_>,
) -> Result<Tested> {
    let rows = complement(fold, data.len());
    let training = data.rows(&rows);
    let scaling = Scaling::of(&training, plan.scale);
    let problem =
        scaling.problem(&training, rows.iter().map(|&row| units.tuning[row]).collect(), plan.is_helmholtz());
    let recipe = tuning::tune(&problem, plan, progress.part(0.0, 0.75))?;
    progress.report("validating", 0.75);
    let model = fit_and_export(&training, plan, &scaling, &problem, &recipe, None)?;
    let predictions =
        crate::predict(&model.open(), &Queries::of(&data.rows(fold))).map_err(|error| match error {
            Error::Row { row, .. } => Error::Data(format!(
                "row {} lies so far from the others that a model of them overflows on it",
                fold[row] + 1
            )),
            other => other,
        })?;
    let means = linalg::columns(&training.outputs().values)
        .map(|values| linalg::mean(values.iter().copied()))
        .collect();
    Ok(Tested { recipe, predictions, means })
}

fn assess(data: &Dataset, folds: &[Vec<usize>], tested: Vec<Tested>) -> Option<Assessment> {
    let rows = folds.concat();
    let means: Vec<_> =
        folds.iter().zip(&tested).flat_map(|(fold, tested)| tested.means.repeat(fold.len())).collect();
    let predictions = tested.into_iter().map(|tested| tested.predictions).reduce(Predictions::followed_by)?;
    let means = Matrix::from_row_slice(rows.len(), means.len() / rows.len(), &means);
    let evaluation = Evaluation::against(data.rows(&rows).outputs(), &predictions, &means);
    Some(Assessment { rows, predictions, evaluation })
}

/// Tuning has allowed for `f32` by an estimate. This measures it, and regularises more if the estimate fell short.
fn fit_and_export(
    data: &Dataset,
    plan: &Plan<'_>,
    scaling: &Scaling,
    problem: &Problem,
    recipe: &Recipe,
    held_out: Option<HeldOut>,
) -> Result<ModelFile> {
    const ATTEMPTS: usize = 12;
    let (method, fixed) = (plan.settings.filter.method, plan.fixed());
    let carried = method.carry(recipe.strength, problem.len() as f64 / recipe.rows as f64);
    let mut strength = Strength { steps: fixed.steps.or(carried.steps), ..carried };
    let centres = recipe.kernel.basis(plan, problem).place(plan, problem);
    let failure = || {
        Error::Data(format!(
            "the {} filter gave no usable fit; try a larger `--lambda` or fewer `--iterations`",
            plan.settings.filter.name()
        ))
    };
    let design = Design::new(problem, &recipe.kernel, centres.as_ref()).ok_or_else(failure)?;
    for _ in 0..ATTEMPTS {
        let can_stiffen = fixed.ridge.is_none() && strength.ridge.is_some();
        if let Some(weights) = method.fit(&design, &recipe.prior, strength) {
            let fit = Fit {
                kernel: recipe.kernel.clone(),
                prior: recipe.prior.clone(),
                centres: design.centres().clone(),
                weights,
            };
            let notes =
                Notes::new(plan.settings.filter, &fit, strength, scaling, problem.len(), held_out.clone());
            let export = Export {
                data,
                scaling,
                fit: &fit,
                positions: plan.settings.positions.as_deref(),
                notes: &notes,
            };
            match export.model(&problem.points, recipe.error) {
                Some((model, rounding)) if rounding <= recipe.error + 1e-6 || !can_stiffen => {
                    return Ok(model);
                }
                _ => {}
            }
        }
        if !can_stiffen {
            break;
        }
        strength.ridge = strength.ridge.map(|ridge| 4.0 * ridge);
    }
    Err(failure())
}
