//! Joining a table of subjects with a table of their samples.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use kernlet_core::Error::{NoBackground, Position, ScanGap};
use kernlet_core::Model;

use super::Scan;
use super::tables::{at_line, number};
use crate::table::{Dialect, Table, TableError, Wanted, quoted};
use crate::{Error, QueryReader, Result};

/// The names of the columns in a table of samples.
#[derive(Clone, Copy, Debug)]
pub struct ScanColumns<'a> {
    /// Whose sample it is, in both tables. If left out it is `subject`, which one subject does not need.
    pub subject: Option<&'a str>,
    /// Where it was taken.
    pub position: &'a str,
    /// What was measured.
    pub value: &'a str,
}

/// The scans in a table, in the order in which they first appear.
#[derive(Debug)]
pub struct Scans {
    /// The column that names the subjects, if there is one.
    pub column: Option<String>,
    /// Each subject's name, which is empty without that column, and scan.
    pub scans: Vec<(String, Scan)>,
    path: PathBuf,
    /// The line of each sample of each scan.
    lines: Vec<Vec<u64>>,
}

impl Scans {
    /// Reads `subjects`, which has the model's inputs, and `samples`. A subject need not have a scan.
    pub fn read(
        model: &Model<'_>,
        subjects: &Path,
        samples: &Path,
        columns: ScanColumns<'_>,
        dialect: Dialect,
    ) -> Result<Self> {
        model.background().ok_or(NoBackground)?;
        let mut table = Table::open(samples, &[columns.position, columns.value].map(Wanted::Name), dialect)?;
        let (position, value) = (table.column(columns.position)?, table.column(columns.value)?);
        let name = columns.subject.unwrap_or("subject");
        let subject = match table.column(name) {
            Err(_) if columns.subject.is_none() => None,
            found => Some(found?),
        };
        let known = read_subjects(model, subjects, subject.map(|_| name), dialect)?;

        let (mut places, mut scans, mut lines) = (HashMap::new(), Vec::new(), Vec::new());
        while table.advance()? {
            let name = name_in(&table, subject)?;
            let Some((name, inputs)) = known.get_key_value(name) else {
                let problem = format!("{} has no subject {}", subjects.display(), quoted(name));
                return Err(at_line(samples, table.line(), problem));
            };
            let place = *places.entry(name).or_insert_with(|| {
                scans.push((name.clone(), Scan { inputs: inputs.clone(), samples: Vec::new() }));
                lines.push(Vec::new());
                scans.len() - 1
            });
            scans[place].1.samples.push([number(&table, position)? as f32, number(&table, value)? as f32]);
            lines[place].push(table.line());
        }
        if scans.is_empty() {
            return Err(table.error(TableError::NoRows));
        }
        let column = subject.map(|column| table.header()[column].clone());
        Ok(Self { column, scans, path: samples.to_owned(), lines })
    }

    /// Gives an error about the scan at `index` its subject and its place in the file.
    pub fn locate(&self, model: &Model<'_>, index: usize, error: Error) -> Error {
        let ((name, scan), positions) = (&self.scans[index], model.positions().unwrap_or_default());
        let (sample, problem) = match (error, positions) {
            (Error::Row { row, problem: Position }, [first, .., last]) => {
                let outside = scan.samples[row][0];
                (row, format!("position {outside} is outside the model's, which run from {first} to {last}"))
            }
            (Error::Model(ScanGap { index }), _) if (index as usize) < positions.len() => {
                let missed = positions[index as usize];
                (0, format!("it misses part of the profile, with no sample near position {missed}"))
            }
            (Error::Row { row, problem }, _) => (row, problem.to_string()),
            (Error::Model(problem), _) => (0, problem.to_string()),
            (other, _) => return other,
        };
        let whose = if name.is_empty() { String::new() } else { format!(" of {}", quoted(name)) };
        at_line(&self.path, self.lines[index][sample], format!("the scan{whose} is refused: {problem}"))
    }
}

fn name_in(table: &Table, column: Option<usize>) -> Result<&str> {
    column.map_or(Ok(""), |column| {
        table.text(column).ok_or_else(|| table.cell_error(column, "the name is missing"))
    })
}

/// Each subject's inputs, by name.
fn read_subjects(
    model: &Model<'_>,
    path: &Path,
    column: Option<&str>,
    dialect: Dialect,
) -> Result<HashMap<String, Vec<f32>>> {
    let (mut reader, mut subjects) = (QueryReader::open(model, path, dialect)?, HashMap::new());
    let (column, mut name) = (column.map(|name| reader.table.column(name)).transpose()?, String::new());
    while let Some(row) = reader.batch_with(1, |table| name_in(table, column).map(|own| name = own.into()))? {
        if subjects.insert(name.clone(), row.inputs).is_some() {
            let problem = match column {
                Some(_) => format!("subject {} has two rows", quoted(&name)),
                None => "there are several subjects: name the column that says whose each sample is, with `--subject`".into(),
            };
            return Err(at_line(path, reader.lines()[0], problem));
        }
    }
    if subjects.is_empty() { Err(reader.table.error(TableError::NoRows)) } else { Ok(subjects) }
}
