//! From a table to a dataset, given the part that each column plays.

use std::path::{Path, PathBuf};

use super::inputs::{self, Kind};
use super::labels::Gatherer;
use super::{Columns, Dataset, Labels, LeftOut, categories};
use crate::table::{Dialect, Table, TableError, Wanted, could_be_number, listed, quoted};
use crate::{Error, Matrix, Result, limits};

/// Which columns of a table are what. Inputs and outputs are names or globs.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// If empty, every named column that has no other role, but for those that hold no measurement.
    pub inputs: Vec<String>,
    /// Columns that are not inputs.
    pub ignore: Vec<String>,
    /// Inputs whose values are categories, even if they are numbers. Words need not be listed.
    pub categories: Vec<String>,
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
    /// Reads a CSV or TSV file, or a workbook.
    pub fn read(path: &Path, roles: &Roles, dialect: Dialect<'_>) -> Result<(Self, LeftOut)> {
        let (data, left_out) = match (&roles.bag, &roles.labels) {
            (Some(bag), _) => super::read_bags::read(path, bag, roles, dialect)?,
            (None, None) => Self::read_rows(path, roles, dialect)?,
            _ => return Err(Error::Settings("a second table of labels is for bags: add `--bag`".into())),
        };
        if data.is_empty() {
            return Err(Error::Data(format!(
                "{}: every row was left out, for it lacks {}a value in {}",
                path.display(),
                if roles.drop_incomplete { "an input or " } else { "" },
                listed(roles.outputs.iter().map(String::as_str))
            )));
        }
        Ok((data, left_out))
    }

    fn read_rows(path: &Path, roles: &Roles, dialect: Dialect<'_>) -> Result<(Self, LeftOut)> {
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
        let inputs::Inputs { columns: inputs, kinds, unused } = inputs::choose(&table, roles, &taken)?;
        let class = class_column(&table, &outputs, roles)?;

        // Each input's place, if it is a category, and what gathers it.
        let places = (0..inputs.len()).filter(|&place| kinds[place] != Kind::Number);
        let mut texts: Vec<_> = places.map(|place| (place, Gatherer::new(true))).collect();
        let mut labels = [(group, true), (task, true), (class, false)]
            .map(|(column, folds)| column.map(|column| (column, Gatherer::new(folds))));
        let numbers = if class.is_some() { &[][..] } else { &outputs };
        let (mut x, mut y, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        let (mut row_x, mut row_y) = (Vec::new(), Vec::new());
        while table.advance()? {
            row_x.clear();
            for (&column, &kind) in inputs.iter().zip(&kinds) {
                let value = match kind {
                    Kind::Number => table.number(column)?,
                    _ => word(&table, column, kind == Kind::Declared, "--categories")?.map(|_| 0.0),
                };
                row_x.push(value.unwrap_or(f64::NAN));
            }
            read_numbers(&table, numbers, &mut row_y)?;
            let has_output = match class {
                Some(column) => word(&table, column, roles.classify, "--classify")?.is_some(),
                None => row_y.iter().any(|y| !y.is_nan()),
            };
            let missing = inputs.iter().zip(&row_x).find(|(_, x)| x.is_nan()).map(|(&column, _)| column);
            match missing
                .or([group, task].into_iter().flatten().find(|&column| table.label(column).is_none()))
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
                gatherer.push(table.label(*column).unwrap_or_default());
            }
            for (place, gatherer) in &mut texts {
                gatherer.push(table.label(inputs[*place]).unwrap_or_default());
                if gatherer.count() > limits::CATEGORIES {
                    return Err(Error::TooLarge(categories::too_many(&table.header()[inputs[*place]])));
                }
            }
        }
        if x.is_empty() && dropped.is_empty() {
            return Err(table.error(TableError::NoRows));
        }

        let mut categories = vec![Vec::new(); inputs.len()];
        for (place, gatherer) in texts {
            let Labels { names, indices, .. } = gatherer.finish("");
            x.iter_mut()
                .skip(place)
                .step_by(inputs.len())
                .zip(indices)
                .for_each(|(x, index)| *x = index.into());
            categories[place] = names;
        }
        let labels =
            labels.map(|labels| labels.map(|(column, gatherer)| gatherer.finish(&table.header()[column])));
        let columns = |chosen: &[usize], values: Vec<f64>| Columns {
            names: chosen.iter().map(|&column| table.header()[column].clone()).collect(),
            values: Matrix::from_row_slice(values.len() / chosen.len().max(1), chosen.len(), &values),
        };
        let data =
            Self::labelled(columns(&inputs, x), columns(numbers, y), labels)?.with_categories(categories)?;
        Ok((data, LeftOut { lines: dropped, columns: unused }))
    }
}

/// The one output, if it holds classes.
pub(super) fn class_column(table: &Table, outputs: &[usize], roles: &Roles) -> Result<Option<usize>> {
    match *outputs {
        [output] => Ok((roles.classify || table.content(output).is_text()).then_some(output)),
        _ if roles.classify => Err(Error::Settings(format!(
            "classes come from one column, and the outputs are {}",
            outputs.len()
        ))),
        _ => Ok(None),
    }
}

/// A cell of a column of text. Unless the user has `declared` it one with this `flag`, it may as well be a
/// column of numbers with many faults.
pub(super) fn word<'t>(
    table: &'t Table,
    column: usize,
    declared: bool,
    flag: &str,
) -> Result<Option<&'t str>> {
    match table.label(column) {
        Some(text) if !declared && could_be_number(text) => Err(table.cell_error(
            column,
            format!("{} is a number among words; if it is a name like them, add `{flag}`", quoted(text)),
        )),
        label => Ok(label),
    }
}

pub(super) fn read_numbers(table: &Table, columns: &[usize], row: &mut Vec<f64>) -> Result<()> {
    row.clear();
    for &column in columns {
        row.push(table.number(column)?.unwrap_or(f64::NAN));
    }
    Ok(())
}
