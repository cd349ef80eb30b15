//! Training from end to end: tune, fit, export, and measure the error on rows that had no part in any
//! of that.

mod assessment;
mod budget;
mod plan;
mod prepare;
mod settings;
mod sizing;
mod trial;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub use assessment::Assessment;
pub(crate) use plan::Plan;
pub use settings::{Centres, Precision, Settings};
pub(crate) use sizing::Basis;
use trial::{Calibration, Choices};

use crate::solve::{Preparation, Scaling};
use crate::tuning::PathPoint;
use crate::validation::{Units, complement, outlying_tenth};
use crate::{Dataset, Error, Matrix, ModelFile, Predictions, Progress, Queries, Result, Tradeoff, linalg};

/// A model, and what was learned about it on the way.
#[derive(Clone, Debug)]
pub struct Trained {
    /// Fitted to all the rows. Its [`notes`](ModelFile::notes) say what was chosen.
    pub model: ModelFile,
    /// Unless [`Settings::assess`] was off.
    pub assessment: Option<Assessment>,
    /// The curve of accuracy against cost, from the cheapest model. Empty if the settings left no choice.
    pub tradeoffs: Vec<Tradeoff>,
    /// Empty unless [`Settings::path`] was set.
    pub path: Vec<PathPoint>,
    /// The matrix A between the outputs, or between the tasks, unless they are independent.
    pub coupling: Option<Matrix>,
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
    let mut plan = Plan::new(data, settings)?;
    let whole = Scaling::of(data, plan.scale, Preparation::Standard).problem(
        data,
        Units::default(),
        plan.is_helmholtz(),
    );
    let (units, is_outlying) = (Units::of(data, &whole.points)?, outlying_tenth(&whole.points));
    for &family in &plan.families {
        Basis::choose(&plan, family, settings.degree.unwrap_or(3), &whole).check(&plan, &whole)?;
    }
    drop(whole);

    let folds = if settings.assess {
        settings.validation.outer_folds(&units.reporting, settings.seed)
    } else {
        Vec::new()
    };
    if settings.cluster.is_some() && folds.len() > 1 {
        plan.anchor = Some(crate::bags::choose(data, &plan, &units, Progress::SILENT)?.into());
    }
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
    let choices = choices?.unwrap_or_else(|| tested[0].choices.clone());

    progress.report("fitting", 1.0 - 0.25 * each);
    let assessment = assess(data, &folds, tested, &is_outlying);
    let calibration =
        assessment.as_ref().map(|assessment| assessment.calibration(data, &units, settings)).transpose()?;
    let (model, path) =
        choices.model(data, &plan, &units, &calibration.unwrap_or_default(), settings.path)?;
    if settings.centres == Centres::Auto {
        kernlet_firmware::slot::check_fit(&model.open(), settings.board).map_err(|refusal| {
            let advice = "use fewer columns or a larger board, or give `--centres` to train it regardless";
            Error::TooLarge(format!(
                "no model of this table fits the {}: {refusal}; {advice}",
                settings.board.name
            ))
        })?;
    }
    Ok(Trained { model, assessment, coupling: choices.coupling(), tradeoffs: choices.tradeoffs, path })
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
    let (model, _) = choices.model(&training, plan, &units, &Calibration::default(), false)?;
    let predictions =
        crate::predict(&model.open(), &Queries::of(&data.rows(fold))).map_err(|error| match error {
            Error::Row { .. } if data.bags().is_some() => {
                Error::Data("an item lies so far from the others that a model of them overflows on it".into())
            }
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

fn assess(
    data: &Dataset,
    folds: &[Vec<usize>],
    tested: Vec<Tested>,
    is_outlying: &[bool],
) -> Option<Assessment> {
    let rows = folds.concat();
    let means: Vec<_> =
        folds.iter().zip(&tested).flat_map(|(fold, tested)| tested.means.repeat(fold.len())).collect();
    let predictions = tested.into_iter().map(|tested| tested.predictions).reduce(Predictions::followed_by)?;
    let means = Matrix::from_row_slice(rows.len(), means.len() / rows.len(), &means);
    Some(Assessment::new(data, rows, predictions, &means, is_outlying))
}
