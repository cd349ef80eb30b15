//! A model's errors on a table that has its outputs.

use std::path::{Path, PathBuf};

use kernlet_core::Model;
use kernlet_core::stages::Kernel;

use super::rows::{Known, QueryReader};
use crate::table::{Dialect, Table, Wanted};
use crate::{Columns, Dataset, Error, Evaluation, Matrix, Predictions, Progress, Queries, Result, Roles};

/// How a table is read for [`evaluate`].
#[derive(Clone, Debug, Default)]
pub struct Reading<'a> {
    /// How the table is written.
    pub dialect: Dialect<'a>,
    /// Leaves out the rows that lack an input.
    pub drop_incomplete: bool,
    /// For a model of bags, a second table that has their outputs.
    pub labels: Option<PathBuf>,
}

/// Rows or bags whose outputs are known, and a model's answers to them.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// What the model was asked.
    pub queries: Queries,
    /// The outputs, with NaN for a missing one. For classes, their codes.
    pub truth: Columns,
    /// What it answered.
    pub predictions: Predictions,
    /// The errors.
    pub evaluation: Evaluation,
}

/// The errors of a model on a table that has its inputs and its outputs. Empty output cells are skipped.
pub fn evaluate(
    model: &Model<'_>,
    path: &Path,
    reading: &Reading<'_>,
    progress: Progress<'_>,
) -> Result<Comparison> {
    // A field's parts are not in the table.
    let measured =
        model.outputs().len() / if model.shape().kernel == Some(Kernel::Helmholtz) { 3 } else { 1 };
    let names: Vec<_> = model.outputs().take(measured).map(String::from).collect();
    let columns = model.class_column().map_or(names.clone(), |column| vec![column.into()]);
    let (queries, values, predictions) = match model.bag_column() {
        Some(bag) => of_bags(model, path, bag, columns, reading)?,
        None if reading.labels.is_some() => return Err(kernlet_core::Error::NoBags.into()),
        None => {
            let (queries, truth, predictions) = of_rows(model, path, &columns, reading, progress)?;
            (queries, Matrix::from_row_slice(truth.len() / measured, measured, &truth), predictions)
        }
    };
    if values.iter().all(|y| y.is_nan()) {
        return Err(Error::Data(format!("{} has no output to compare with", path.display())));
    }
    let truth = Columns { names, values };
    Ok(Comparison { evaluation: Evaluation::new(&truth, &predictions), queries, truth, predictions })
}

/// The queries, the truth of one row after another, and the predictions.
fn of_rows(
    model: &Model<'_>,
    path: &Path,
    outputs: &[String],
    reading: &Reading<'_>,
    progress: Progress<'_>,
) -> Result<(Queries, Vec<f64>, Predictions)> {
    const BATCH: usize = 8192;
    let mut reader =
        QueryReader::open(model, path, reading.dialect)?.drop_incomplete(reading.drop_incomplete);
    let columns = reader.table.select(&outputs.iter().map(|name| Wanted::Name(name)).collect::<Vec<_>>())?;
    let classes = model.class_column().map(|_| Known::new("class", model.outputs()));
    let (mut all, mut truth, mut predictions) = (Queries::default(), Vec::new(), Predictions::default());
    let mut read_truth = |table: &Table| {
        if let Some(classes) = &classes {
            let class = table.label(columns[0]).map(|_| classes.in_cell(table, columns[0])).transpose()?;
            let code = |index| class.map_or(f64::NAN, |class| f64::from(index == class));
            truth.extend((0..model.outputs().len()).map(code));
            return Ok(());
        }
        for &column in &columns {
            truth.push(table.number(column)?.unwrap_or(f64::NAN));
        }
        Ok(())
    };
    while let Some(queries) = reader.batch_with(BATCH, &mut read_truth)? {
        predictions =
            predictions.followed_by(crate::predict(model, &queries).map_err(|error| reader.locate(error))?);
        all.inputs.extend(queries.inputs);
        all.tasks.extend(queries.tasks);
        progress.report("predicting", reader.share_read());
    }
    Ok((all, truth, predictions))
}

fn of_bags(
    model: &Model<'_>,
    path: &Path,
    bag: &str,
    outputs: Vec<String>,
    reading: &Reading<'_>,
) -> Result<(Queries, Matrix, Predictions)> {
    let roles = Roles {
        inputs: model.inputs().map(String::from).collect(),
        outputs,
        bag: Some(bag.into()),
        labels: reading.labels.clone(),
        task: model.task_column().map(String::from),
        classify: model.class_column().is_some(),
        drop_incomplete: reading.drop_incomplete,
        ..Roles::default()
    };
    let (data, _) = Dataset::read(path, &roles, reading.dialect)?;
    let places = |known: Known<'_>, names: &[String]| {
        names.iter().map(|name| known.find(name).map_err(Error::Data)).collect::<Result<Vec<_>>>()
    };
    let (mut queries, mut truth) = (Queries::of(&data), data.outputs().values.clone());
    if let Some(tasks) = data.tasks() {
        let places = places(Known::new("task", model.tasks()), tasks.names())?;
        queries.tasks.iter_mut().for_each(|task| *task = places[*task as usize] as u32);
    }
    if roles.classify {
        let places = places(Known::new("class", model.outputs()), &data.outputs().names)?;
        truth *= Matrix::from_fn(places.len(), model.outputs().len(), |own, class| {
            f64::from(places[own] == class)
        });
    }
    let predictions = crate::predict(model, &queries)?;
    Ok((queries, truth, predictions))
}
