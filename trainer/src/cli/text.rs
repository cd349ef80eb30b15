//! Numbers, names and tables as text.

use std::borrow::Cow;

/// A labelled line of a summary.
pub fn line(label: &str, text: impl AsRef<str>) -> String {
    format!("{label:<10}{}\n", text.as_ref())
}

/// Three significant digits, or the whole number if that has more.
pub fn figure(value: impl Into<f64>) -> String {
    let value = value.into();
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// With commas between thousands.
pub fn count(value: usize) -> String {
    indicatif::HumanCount(value as u64).to_string()
}

pub fn plural(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 {
            ""
        } else if noun.ends_with('s') {
            "es"
        } else {
            "s"
        }
    )
}

pub fn size(bytes: usize) -> String {
    if bytes < 10_000 {
        format!("{} bytes", count(bytes))
    } else {
        format!("{:.1} KiB", bytes as f64 / 1024.0)
    }
}

/// Users' text, with no control characters for the terminal to obey.
pub fn shown(name: &str) -> String {
    name.replace(char::is_control, " ")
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
