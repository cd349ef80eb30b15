//! What a column holds, judged from its name and its first rows.

use std::collections::HashSet;

use super::columns::folded;
use super::number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Nothing,
    /// In half of the filled cells at least. A faulty one is an error when it is reached.
    Numbers,
    /// Whole numbers that count the rows, or that are named as identifiers are. It is `certain` if the name
    /// says so and no two are alike.
    Numbering {
        certain: bool,
    },
    /// Text that repeats.
    Words,
    /// Text that differs on nearly every row.
    Names,
    /// Text in fewer than half of the rows.
    Remarks,
    /// Dates or times of day.
    Times,
    /// Such as `12 mm` or `10k`: perhaps numbers, perhaps categories.
    Unclear,
}

/// As the last word of a name.
const IDENTIFYING: &[&str] = &["id", "serial", "sn", "s/n", "#"];
/// These also name measurements: a refractive index, an atomic number.
const NUMBERING: &[&str] =
    &["index", "idx", "row", "line", "no", "nr", "number", "num", "sample", "record", "run"];

impl Content {
    pub fn of(name: &str, cells: &[&str]) -> Self {
        let filled: Vec<_> = cells.iter().copied().filter(|cell| !number::is_missing_label(cell)).collect();
        let count = |test: fn(&str) -> bool| filled.iter().filter(|cell| test(cell)).count();
        let (words, numbers) =
            (count(|cell| cell.starts_with(char::is_alphabetic)), count(number::could_be_number));
        let is_distinct = || {
            let distinct: HashSet<_> = filled.iter().map(|cell| folded(cell)).collect();
            filled.len() > 2 && 5 * distinct.len() >= 4 * filled.len()
        };
        if filled.is_empty() {
            Self::Nothing
        } else if filled.iter().all(|cell| is_time(cell)) {
            Self::Times
        } else if 2 * numbers >= filled.len() {
            numbering(name, &filled)
        } else if 2 * filled.len() < cells.len() {
            Self::Remarks
        } else if 4 * words > filled.len() && is_distinct() {
            Self::Names
        } else if 2 * words > filled.len() {
            Self::Words
        } else {
            Self::Unclear
        }
    }

    /// Whether it is mostly text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Words | Self::Names | Self::Remarks)
    }
}

fn is_time(cell: &str) -> bool {
    let has_date = ['-', '/', '.'].iter().any(|&mark| {
        let parts = cell.split([' ', 'T']).next().unwrap_or_default().split(mark);
        parts.clone().count() == 3
            && parts.clone().all(|part| !part.is_empty())
            && parts.map(str::len).nth(1) != Some(3)
    });
    cell.starts_with(|c: char| c.is_ascii_digit()) && (has_date || cell.contains(':'))
}

fn numbering(name: &str, cells: &[&str]) -> Content {
    /// Fewer whole numbers than this follow each other by chance.
    const FEWEST: usize = 6;
    let Ok(whole) = cells.iter().map(|cell| cell.parse()).collect::<Result<HashSet<u64>, _>>() else {
        return Content::Numbers;
    };
    let span = whole.iter().max().zip(whole.iter().min()).map_or(0, |(high, low)| high - low);
    let is_distinct = whole.len() == cells.len();
    // With a few rows deleted, and perhaps sorted by something else.
    let counts = is_distinct && cells.len() >= FEWEST && span < (cells.len() + cells.len() / 4) as u64;
    let folded = folded(name);
    let last = folded.rsplit(' ').next().unwrap_or_default();
    let identifies = IDENTIFYING.contains(&last) || name.ends_with("ID") || folded.starts_with("serial n");
    if identifies || (counts && (NUMBERING.contains(&last) || folded.starts_with("unnamed"))) {
        Content::Numbering { certain: is_distinct }
    } else if counts || (is_distinct && NUMBERING.contains(&last)) {
        Content::Numbering { certain: false }
    } else {
        Content::Numbers
    }
}
