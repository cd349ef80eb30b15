//! From a table to a dataset, given the part that each column plays.

use std::path::{Path, PathBuf};

use super::labels::Gatherer;
use super::{Columns, Dataset};
use crate::table::{Dialect, Table, TableError, Wanted};
use crate::{Error, Matrix, Result, limits};

/// Which columns of a table are what. Inputs and outputs are names or globs.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// If empty, every named column that has no other role.
    pub inputs: Vec<String>,
    /// What is to be predicted.
    pub outputs: Vec<String>,
    /// Rows to keep on one side of a split.
    pub group: Option<String>,
    /// The task that a row belongs to.
    pub task: Option<String>,
    /// The bag that a row is an item of.
    pub bag: Option<String>,
    /// A second table, with the bags' outputs and perhaps their groups and tasks.
    pub labels: Option<PathBuf>,
    /// Takes the output as classes even if they are numbers.
    pub classify: bool,
    /// Leaves out a row that lacks an input, instead of refusing the table.
    pub drop_incomplete: bool,
}

pub(super) const MISSING: &str = "the value is missing; `--drop-incomplete` leaves such rows out";

impl Dataset {
    /// Reads a CSV or TSV file. Also returns the lines of the rows left out: those with no output
    /// at all, and under [`Roles::drop_incomplete`] those that lack an input. A bag with no label
    /// is left out too, and named by its first line.
    pub fn read(path: &Path, roles: &Roles, dialect: Dialect) -> Result<(Self, Vec<u64>)> {
        if let Some(bag) = &roles.bag {
            return super::read_bags::read(path, bag, roles, dialect);
        } else if roles.labels.is_some() {
            return Err(Error::Settings("a second table of labels is for bags: add `--bag`".into()));
        }
        let label_names = [&roles.group, &roles.task].map(Option::as_deref);
        let (wanted_inputs, wanted_outputs) =
            (Wanted::patterns(&roles.inputs), Wanted::patterns(&roles.outputs));
        let wanted = [
            wanted_inputs.clone(),
            wanted_outputs.clone(),
            label_names.iter().flatten().map(|name| Wanted::Name(name)).collect(),
        ];
        let mut table = Table::open(path, &wanted.concat(), dialect)?;

        let outputs = table.select(&wanted_outputs)?;
        let [group, task] = label_names.map(|name| name.map(|name| table.column(name)).transpose());
        let (group, task) = (group?, task?);
        let taken: Vec<_> = outputs.iter().copied().chain(group).chain(task).collect();
        let inputs = choose_inputs(&table, &wanted_inputs, &taken)?;
        let class = class_column(&table, &outputs, roles)?;

        let mut labels =
            [group, task, class].map(|column| column.map(|column| (column, Gatherer::default())));
        let numbers = if class.is_some() { &[][..] } else { &outputs };
        let (mut x, mut y, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        let (mut row_x, mut row_y) = (Vec::new(), Vec::new());
        while table.advance()? {
            read_numbers(&table, &inputs, &mut row_x)?;
            read_numbers(&table, numbers, &mut row_y)?;
            let has_output =
                class.map_or(row_y.iter().any(|y| !y.is_nan()), |column| table.text(column).is_some());
            let missing = inputs.iter().zip(&row_x).find(|(_, x)| x.is_nan()).map(|(&column, _)| column);
            match missing.or([group, task].into_iter().flatten().find(|&column| table.text(column).is_none()))
            {
                Some(column) if has_output && !roles.drop_incomplete => {
                    return Err(table.cell_error(column, MISSING));
                }
                None if has_output => {}
                _ => {
                    dropped.push(table.line());
                    continue;
                }
            }
            if x.len() == limits::ROWS * inputs.len() {
                return Err(table.error(TableError::TooManyRows));
            } else if x.len() + row_x.len() > x.capacity() {
                limits::check_memory(
                    32.0 * (x.len() + y.len()) as f64,
                    "reading the table",
                    "train on fewer rows",
                )?;
            }
            x.extend_from_slice(&row_x);
            y.extend_from_slice(&row_y);
            for (column, gatherer) in labels.iter_mut().flatten() {
                gatherer.push(table.text(*column).unwrap_or_default());
            }
        }
        if x.is_empty() && dropped.is_empty() {
            return Err(table.error(TableError::NoRows));
        }

        let labels =
            labels.map(|labels| labels.map(|(column, gatherer)| gatherer.finish(&table.header()[column])));
        let columns = |chosen: &[usize], values: Vec<f64>| Columns {
            names: chosen.iter().map(|&column| table.header()[column].clone()).collect(),
            values: Matrix::from_row_slice(values.len() / chosen.len().max(1), chosen.len(), &values),
        };
        Ok((Self::labelled(columns(&inputs, x), columns(numbers, y), labels)?, dropped))
    }
}

/// The one output, if it holds classes.
pub(super) fn class_column(table: &Table, outputs: &[usize], roles: &Roles) -> Result<Option<usize>> {
    match *outputs {
        [output] => Ok((roles.classify || table.holds_words(output)).then_some(output)),
        _ if roles.classify => Err(Error::Settings(format!(
            "classes come from one column, and the outputs are {}",
            outputs.len()
        ))),
        _ => Ok(None),
    }
}

/// A glob passes over the columns that have another role. Naming one outright is a mistake.
pub(super) fn choose_inputs(table: &Table, wanted: &[Wanted<'_>], taken: &[usize]) -> Result<Vec<usize>> {
    for &one in wanted {
        if let [column] = table.select(&[one])?[..]
            && taken.contains(&column)
        {
            return Err(Error::Settings(format!(
                "column `{}` cannot be an input and have another role too",
                table.header()[column]
            )));
        }
    }
    let mut inputs = table.select(if wanted.is_empty() { &[Wanted::Pattern("*")] } else { wanted })?;
    inputs.retain(|column| !taken.contains(column));
    if let Some(&column) = inputs.iter().find(|&&column| table.holds_words(column)) {
        let name = &table.header()[column];
        return Err(Error::Settings(format!(
            "column `{name}` holds words, and inputs are numbers: leave it out with `--inputs`, or make it the `--group` or the `--task`"
        )));
    } else if inputs.is_empty() {
        return Err(Error::Settings("no column is left to be an input".into()));
    }
    Ok(inputs)
}

pub(super) fn read_numbers(table: &Table, columns: &[usize], row: &mut Vec<f64>) -> Result<()> {
    row.clear();
    for &column in columns {
        row.push(table.number(column)?.unwrap_or(f64::NAN));
    }
    Ok(())
}
