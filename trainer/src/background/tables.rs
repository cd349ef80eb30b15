//! Reading a response profile, or a reading's weights, from a table.

use std::path::Path;

use crate::table::{Dialect, Table, TableError, Wanted};
use crate::{Error, Result};

/// The columns `position` and `response`, interpolated linearly at `positions`, which they must span.
pub fn read_profile(path: &Path, positions: &[f64], dialect: Dialect) -> Result<Vec<f64>> {
    let points = points(path, "response", dialect)?;
    let at = |&position: &f64| {
        let position = position as f32;
        let next = points.partition_point(|point| point.position < position);
        match (next.checked_sub(1).map(|last| &points[last]), points.get(next)) {
            (_, Some(on)) if on.position == position => Ok(on.value),
            (Some(from), Some(to)) => {
                let along = f64::from(position - from.position) / f64::from(to.position - from.position);
                Ok(from.value + along * (to.value - from.value))
            }
            _ => Err(Error::Settings(format!(
                "{}: the profile does not reach position {position}; if there is no response there, add a row with 0",
                path.display()
            ))),
        }
    };
    positions.iter().map(at).collect()
}

/// The columns `position` and `weight`. Each row is for one of `positions`, and the others count for nothing.
pub fn read_weights(path: &Path, positions: &[f64], dialect: Dialect) -> Result<Vec<f64>> {
    let mut weights = vec![0.0; positions.len()];
    for Point { position, value, line } in points(path, "weight", dialect)? {
        let Some(index) = positions.iter().position(|&trained| trained as f32 == position) else {
            return Err(at_line(path, line, format!("position {position} is not among `--positions`")));
        };
        weights[index] = value;
    }
    Ok(weights)
}

struct Point {
    position: f32,
    value: f64,
    line: u64,
}

/// In the order of their positions.
fn points(path: &Path, name: &str, dialect: Dialect) -> Result<Vec<Point>> {
    let mut table = Table::open(path, &["position", name].map(Wanted::Name), dialect)?;
    let (position, value, mut points) = (table.column("position")?, table.column(name)?, Vec::new());
    while table.advance()? {
        let (position, value) = (number(&table, position)? as f32, number(&table, value)?);
        points.push(Point { position, value, line: table.line() });
    }
    points.sort_by(|a, b| a.position.total_cmp(&b.position));
    match points.array_windows().find(|[a, b]| a.position == b.position) {
        Some([_, twin]) => Err(at_line(path, twin.line, format!("position {} has two rows", twin.position))),
        _ if points.is_empty() => Err(table.error(TableError::NoRows)),
        _ => Ok(points),
    }
}

/// The current row's number, in a cell that may not be empty.
pub(super) fn number(table: &Table, column: usize) -> Result<f64> {
    table.number(column)?.ok_or_else(|| table.cell_error(column, "the value is missing"))
}

pub(super) fn at_line(path: &Path, line: u64, problem: String) -> Error {
    Error::Table { path: path.to_owned(), problem: TableError::Row { line, problem } }
}
