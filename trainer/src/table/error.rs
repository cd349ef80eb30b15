//! What can be wrong with a table.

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
    #[error("this is not a text table: save it as CSV in UTF-8")]
    NotText,
    #[error("line {line} is not UTF-8: save the table as CSV in UTF-8")]
    Encoding { line: u64 },
    #[error("there is no column `{wanted}`; {hint}")]
    NoColumn { wanted: String, hint: String },
    #[error("two columns are named `{0}`: rename one")]
    SameName(String),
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
