//! Numbers, names and tables as text.

use std::borrow::Cow;

pub use kernlet::report::words::{count, figure, plural, shown, size};

/// A labelled line of a summary.
pub fn line(label: &str, text: impl AsRef<str>) -> String {
    format!("{label:<10}{}\n", text.as_ref())
}

/// Users' text for a CSV cell. A spreadsheet would run text that starts like a formula, unless an
/// apostrophe leads it.
pub fn cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Names on the left, and figures aligned on the right.
pub fn grid(header: Vec<String>, rows: Vec<Vec<String>>) -> String {
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let aligned = |row: &Vec<String>| {
        let figures: String =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}")).collect();
        line("", format!("{:<1$}{figures}", row[0], widths[0]).trim_end())
    };
    rows.iter().map(aligned).collect()
}
