//! Training from end to end: tune, fit, export, and measure the error on rows that had no part in any
//! of that.

mod plan;
mod settings;
mod sizing;
mod trial;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub(crate) use plan::Plan;
pub use settings::{Centres, Settings};
pub(crate) use sizing::Basis;
use trial::{Choices, Trial};

use crate::model::HeldOut;
use crate::tuning::{self, PathPoint};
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

/// The errors of models that were tuned, fitted and exported like the final one, each without the rows
/// it is tested on.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The rows that were held out.
    pub rows: Vec<usize>,
    /// The core's predictions for them.
    pub predictions: Predictions,
    /// Their errors, beside those of predicting the training rows' mean.
    pub evaluation: Evaluation,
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
    let whole = Trial::new(data, &plan, &Units::default(), false);
    let units = Units::of(data, &whole.problem.points)?;
    for &family in &plan.families {
        Basis::choose(&plan, family, settings.degree.unwrap_or(3), &whole.problem)
            .check(&plan, &whole.problem)?;
    }
    drop(whole);

    let folds = if settings.assess {
        settings.validation.outer_folds(&units.reporting, settings.seed)
    } else {
        Vec::new()
    };
    // A table long enough for one fold is long enough for that fold's choices to suit all of it.
    let chooses_again = folds.len() != 1;
    let choose = |progress| chooses_again.then(|| trial::choose(data, &plan, &units, progress)).transpose();
    let each = 1.0 / (folds.len() as f64 + if chooses_again { 1.0 } else { 0.25 });
    let part = |index: usize, length: f64| progress.part(each * index as f64, each * (index as f64 + length));
    let (tested, choices) = if data.len() <= SIDE_BY_SIDE_ROWS && folds.len() > 1 {
        let started = AtomicUsize::new(0);
        let test = |fold: &Vec<usize>| {
            progress.report("validating", each * started.fetch_add(1, Ordering::Relaxed) as f64);
            test_fold(data, &plan, &units, fold, Progress::SILENT)
        };
        rayon::join(|| folds.par_iter().map(test).collect::<Result<Vec<_>>>(), || choose(Progress::SILENT))
    } else {
        let tested = folds
            .iter()
            .enumerate()
            .map(|(index, fold)| test_fold(data, &plan, &units, fold, part(index, 1.0)));
        (Ok(tested.collect::<Result<Vec<_>>>()?), choose(part(folds.len(), 0.75)))
    };
    let tested = tested?;
    let Choices { one_scale, recipe } = choices?.unwrap_or_else(|| tested[0].choices.clone());

    progress.report("fitting", 1.0 - 0.25 * each);
    let assessment = assess(data, &folds, tested);
    let held_out =
        assessment.as_ref().map(|assessment| HeldOut::new(&assessment.evaluation, units.held_out_by));
    let whole = Trial::new(data, &plan, &units, one_scale);
    let model = whole.fit_and_export(&recipe, held_out)?;
    if settings.centres == Centres::Auto {
        kernlet_firmware::slot::check_fit(&model.open(), settings.board).map_err(|refusal| {
            let advice = "use fewer columns or a larger board, or give `--centres` to train it regardless";
            Error::TooLarge(format!(
                "no model of this table fits the {}: {refusal}; {advice}",
                settings.board.name
            ))
        })?;
    }
    let path = if settings.path { tuning::path(&whole.problem, &plan, &recipe) } else { Vec::new() };
    Ok(Trained { model, assessment, path })
}

struct Tested {
    choices: Choices,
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
    let (training, units) = (data.rows(&rows), units.rows(&rows));
    let choices = trial::choose(&training, plan, &units, progress.part(0.0, 0.75))?;
    progress.report("validating", 0.75);
    let model =
        Trial::new(&training, plan, &units, choices.one_scale).fit_and_export(&choices.recipe, None)?;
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
    Ok(Tested { choices, predictions, means })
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
