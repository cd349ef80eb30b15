//! What can be wrong with a table.

use super::columns::{folded, without_unit};
use crate::limits;

/// Lines count from 1, as in an editor.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum TableError {
    #[error("the table is empty")]
    Empty,
    #[error("the table has a header and no rows")]
    NoRows,
    #[error(
        "this is neither a workbook nor a text table; for UTF-16 with no byte-order mark, add `--encoding utf-16le`"
    )]
    NotText,
    #[error(
        "line {line} is not UTF-8: say what it is, such as `--encoding windows-1252` for Excel's plain CSV in western Europe and the Americas"
    )]
    Encoding { line: u64 },
    #[error("the workbook cannot be read: {0}")]
    Workbook(String),
    #[error("several sheets have the columns, {0}: pick one with `--sheet`")]
    Sheets(String),
    #[error("`--sheet` names none of this workbook's sheets, which are {0}")]
    NoSheet(String),
    #[error("sheet {}: {problem}", quoted(sheet))]
    InSheet { sheet: String, problem: Box<TableError> },
    #[error("there is no column `{wanted}`; {hint}")]
    NoColumn { wanted: String, hint: String },
    #[error("two columns are named `{0}`: rename one")]
    SameName(String),
    #[error("`{wanted}` could be any of {names}: give the name in full")]
    SeveralColumns { wanted: String, names: String },
    #[error("line {line} opens a quotation that never ends")]
    OpenQuote { line: u64 },
    #[error(
        "line {line} begins with {word}: add `--totals skip` if it sums up other rows, or else `--totals keep`"
    )]
    Total { line: u64, word: String },
    #[error("line {line} has {found} cells, and the header has {expected}")]
    Ragged { line: u64, expected: usize, found: usize },
    #[error("line {line}, column `{column}`: {problem}")]
    Cell { line: u64, column: String, problem: String },
    #[error("line {line}: {problem}")]
    Row { line: u64, problem: String },
    #[error("the table has {0} columns, and the limit is {limit}", limit = limits::COLUMNS)]
    TooManyColumns(usize),
    #[error("the table has more rows than the limit of {}", limits::ROWS)]
    TooManyRows,
    #[error("line {line} is longer than the limit of {} MiB, or opens a quotation that never ends", limits::LINE_BYTES >> 20)]
    LongRow { line: u64 },
    #[error("line {line}: cell {column} is longer than the limit of {} KiB", limits::CELL_BYTES >> 10)]
    LongCell { line: u64, column: usize },
    #[error("the workbook unpacks to more than the limit of {} GiB, or than the memory: save the sheet as CSV", limits::WORKBOOK_BYTES >> 30)]
    LargeWorkbook,
    #[error("{0}")]
    Unreadable(String),
}

/// Users' text for a message: cut short, and with no control characters for the terminal to obey.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let mut shown: String = text.chars().take(SHOWN).map(|c| if c.is_control() { '�' } else { c }).collect();
    if text.chars().nth(SHOWN).is_some() {
        shown.push('…');
    }
    format!("`{shown}`")
}

/// The first few of `names`, for a message.
pub(crate) fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    const LISTED: usize = 12;
    let shown: Vec<_> = names.by_ref().take(LISTED).map(quoted).collect();
    shown.join(", ") + names.next().map_or("", |_| ", …")
}

/// What to say of a `wanted` name that is not among `names`, which are of this `kind`.
pub(crate) fn nearest(wanted: &str, names: &[&str], kind: &str) -> String {
    let wanted = folded(wanted);
    let likeness = |name: &str| {
        let [whole, bare] =
            [name, without_unit(name).0].map(|name| strsim::jaro_winkler(&wanted, &folded(name)));
        // One slip in a short name leaves little likeness.
        let is_one_slip = wanted.len() > 2 && strsim::osa_distance(&wanted, &folded(name)) == 1;
        whole.max(bare) + f64::from(is_one_slip)
    };
    let short = names.iter().filter(|name| name.len() < 200);
    match short.rev().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((0.85.., name)) => format!("the nearest name is {}", quoted(name)),
        _ => format!("the {kind} are {}", listed(names.iter().copied())),
    }
}
