//! A table's rows as queries for a model, whose columns are found by name.

use std::collections::HashMap;
use std::path::Path;

use kernlet_core::Model;
use kernlet_core::stages::Kernel;

use crate::table::{Dialect, Table, TableError, Wanted, quoted, same_name};
use crate::{Columns, Error, Evaluation, Matrix, Predictions, Progress, Queries, Result};

/// Reads a table a batch at a time, so that its length does not matter.
pub struct QueryReader<'a> {
    table: Table,
    inputs: Vec<usize>,
    task: Option<(usize, Known<'a>)>,
    drop_incomplete: bool,
    /// The line of each row of the last batch.
    lines: Vec<u64>,
}

/// A model's tasks or classes.
struct Known<'a> {
    kind: &'static str,
    names: Vec<&'a str>,
    exact: HashMap<&'a str, usize>,
}

impl<'a> Known<'a> {
    fn new(kind: &'static str, names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.collect();
        Self { kind, exact: names.iter().enumerate().map(|(index, &name)| (name, index)).collect(), names }
    }

    fn find(&self, table: &Table, column: usize) -> Result<usize> {
        let name = table.text(column).ok_or_else(|| table.cell_error(column, "the value is missing"))?;
        let found = self.exact.get(name).copied().or_else(|| same_name(name, self.names.iter().copied()));
        found.ok_or_else(|| {
            table.cell_error(column, format!("the model was not trained on a {} {}", self.kind, quoted(name)))
        })
    }
}

impl<'a> QueryReader<'a> {
    /// Opens a table that has the model's inputs.
    pub fn open(model: &Model<'a>, path: &Path, dialect: Dialect) -> Result<Self> {
        let wanted: Vec<_> = model.inputs().chain(model.task_column()).map(Wanted::Name).collect();
        let table = Table::open(path, &wanted, dialect)?;
        let inputs = table.select(&wanted[..model.inputs().len()])?;
        let task = model.task_column().map(|name| table.column(name)).transpose()?;
        Ok(Self {
            table,
            inputs,
            task: task.map(|column| (column, Known::new("task", model.tasks()))),
            drop_incomplete: false,
            lines: Vec::new(),
        })
    }

    /// Up to `rows` more rows, or nothing at the end of the table.
    pub fn next_batch(&mut self, rows: usize) -> Result<Option<Queries>> {
        self.batch_with(rows, |_| Ok(()))
    }

    /// Gives an error about a row of the last batch its place in the file.
    pub fn locate(&self, error: Error) -> Error {
        match error {
            Error::Row { row, problem } if row < self.lines.len() => {
                self.table.error(TableError::Row { line: self.lines[row], problem: problem.to_string() })
            }
            other => other,
        }
    }

    /// The share of the file that has been read.
    pub fn share_read(&self) -> f64 {
        self.table.share_read()
    }

    fn batch_with(
        &mut self,
        rows: usize,
        mut also: impl FnMut(&Table) -> Result<()>,
    ) -> Result<Option<Queries>> {
        let mut queries = Queries::default();
        self.lines.clear();
        while self.lines.len() < rows && self.table.advance()? {
            let table = &self.table;
            if self.drop_incomplete
                && self.inputs.iter().any(|&column| matches!(table.number(column), Ok(None)))
            {
                continue;
            }
            let number = |column| {
                table
                    .number(column)?
                    .map(|x| x as f32)
                    .ok_or_else(|| table.cell_error(column, "the value is missing"))
            };
            for &column in &self.inputs {
                queries.inputs.push(number(column)?);
            }
            if let Some((column, tasks)) = &self.task {
                queries.tasks.push(tasks.find(table, *column)? as u32);
            }
            also(table)?;
            self.lines.push(table.line());
        }
        Ok((!self.lines.is_empty()).then_some(queries))
    }
}

/// The errors of a model on a table that has its inputs and its outputs.
///
/// Empty output cells are skipped, and with `drop_incomplete` so are the rows that lack an input.
pub fn evaluate(
    model: &Model<'_>,
    path: &Path,
    dialect: Dialect,
    drop_incomplete: bool,
    progress: Progress<'_>,
) -> Result<Evaluation> {
    const BATCH: usize = 8192;
    let mut reader = QueryReader { drop_incomplete, ..QueryReader::open(model, path, dialect)? };
    // A field's parts are not in the table.
    let measured = model.outputs().len() / if model.kernel() == Some(Kernel::Helmholtz) { 3 } else { 1 };
    let names: Vec<_> = model.outputs().take(measured).collect();
    let wanted: Vec<_> = model
        .class_column()
        .map_or(names.clone(), |column| vec![column])
        .into_iter()
        .map(Wanted::Name)
        .collect();
    let (columns, classes) =
        (reader.table.select(&wanted)?, model.class_column().map(|_| Known::new("class", model.outputs())));

    let (mut truth, mut predictions) = (Vec::new(), Predictions::default());
    let mut read_truth = |table: &Table| {
        match &classes {
            Some(classes) => {
                let class = table.text(columns[0]).map(|_| classes.find(table, columns[0])).transpose()?;
                truth.extend(
                    (0..measured).map(|index| class.map_or(f64::NAN, |class| f64::from(index == class))),
                );
            }
            None => {
                for &column in &columns {
                    truth.push(table.number(column)?.unwrap_or(f64::NAN));
                }
            }
        }
        Ok(())
    };
    while let Some(queries) = reader.batch_with(BATCH, &mut read_truth)? {
        predictions =
            predictions.followed_by(crate::predict(model, &queries).map_err(|error| reader.locate(error))?);
        progress.report("predicting", reader.share_read());
    }
    if truth.iter().all(|y| y.is_nan()) {
        return Err(Error::Data(format!("{} has no output to compare with", path.display())));
    }
    let values = Matrix::from_row_slice(truth.len() / measured, measured, &truth);
    Ok(Evaluation::new(
        &Columns { names: names.into_iter().map(String::from).collect(), values },
        &predictions,
    ))
}
