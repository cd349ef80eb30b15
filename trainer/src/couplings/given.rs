//! The user's own matrix, and reading one from a file.

use std::path::Path;

use super::{Coupling, Prior, Related};
use crate::table::{Dialect, Table, Wanted, same_name};
use crate::{Error, Matrix, Result, linalg};

/// Any positive semi-definite matrix. It relates the standardised outputs, as a correlation matrix would.
#[derive(Clone, Debug)]
pub struct Given(pub Matrix);

/// What rounding a matrix to a few digits can do to it, relative to its size.
const ROUNDING: f64 = 1e-3;

impl Coupling for Given {
    fn candidates(&self, _: Related<'_>) -> Vec<Prior> {
        Prior::new("given", String::new(), &self.0).into_iter().collect()
    }

    fn objection(&self, count: usize) -> Option<String> {
        check_symmetric(&self.0, count).or_else(|| match linalg::eigen(&self.0) {
            Some((values, _)) if values[0] > 0.0 && values[count - 1] >= -ROUNDING * values[0] => None,
            _ => Some("the coupling matrix is not positive semi-definite; for a graph's weights, use `--coupling graph`".into()),
        })
    }
}

pub(super) fn check_symmetric(matrix: &Matrix, count: usize) -> Option<String> {
    if matrix.shape() != (count, count) {
        return Some(format!(
            "the coupling matrix is {} × {}, and must be {count} × {count}",
            matrix.nrows(),
            matrix.ncols()
        ));
    }
    let limit = ROUNDING * matrix.amax();
    let cell = (matrix - matrix.transpose())
        .iter()
        .position(|difference| difference.is_nan() || difference.abs() > limit)?;
    Some(format!(
        "the coupling matrix is not symmetric in row {}, column {}",
        cell % count + 1,
        cell / count + 1
    ))
}

/// Reads a square table with a column for each of `names`, and puts it in their order.
///
/// Its rows are in the order of its columns, unless a first column names them.
pub fn read_matrix(path: &Path, names: &[String], dialect: Dialect) -> Result<Matrix> {
    let wanted: Vec<_> = names.iter().map(|name| Wanted::Name(name)).collect();
    let mut table = Table::open(path, &wanted, dialect)?;
    let columns = table.select(&wanted)?;
    let mut in_file_order: Vec<_> = (0..names.len()).collect();
    in_file_order.sort_by_key(|&index| columns[index]);
    let mut matrix = Matrix::from_element(names.len(), names.len(), f64::NAN);
    let mut rows = 0;
    while table.advance()? {
        let row = match table.text(0).filter(|_| !columns.contains(&0)) {
            Some(name) => same_name(name, names.iter().map(String::as_str)),
            None => in_file_order.get(rows).copied(),
        };
        let row = row.ok_or_else(|| table.cell_error(0, "this row is for none of the outputs or tasks"))?;
        for (index, &column) in columns.iter().enumerate() {
            matrix[(row, index)] =
                table.number(column)?.ok_or_else(|| table.cell_error(column, "the value is missing"))?;
        }
        rows += 1;
    }
    match (0..names.len()).find(|&row| matrix[(row, 0)].is_nan()) {
        Some(row) => Err(Error::Settings(format!("{} has no row for `{}`", path.display(), names[row]))),
        None => Ok(matrix),
    }
}
