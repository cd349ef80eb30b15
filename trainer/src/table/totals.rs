//! Rows that sum up other rows, known by the word that they begin with.

use csv::StringRecord;

/// What to do with a row that begins with `Total`, `Average` or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Totals {
    /// Leave it out
    Skip,
    /// Read it as any other row
    Keep,
}

/// Where a word marks a row of totals.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marks {
    Anywhere,
    /// Elsewhere it may well be a grade or a setting.
    AtTheFoot,
}

const ANYWHERE: &[&str] = &["total", "totals", "subtotal", "sum", "summe", "gesamt", "totale", "totaal"];
const AT_THE_FOOT: &[&str] = &[
    "average",
    "avg",
    "mean",
    "median",
    "min",
    "max",
    "count",
    "sd",
    "std",
    "stdev",
    "std dev",
    "mittelwert",
];

/// The first cell that is not empty.
pub(super) fn opening(record: &StringRecord) -> &str {
    record.iter().map(str::trim_ascii).find(|cell| !cell.is_empty()).unwrap_or_default()
}

pub(super) fn marks(opening: &str) -> Option<Marks> {
    let word = opening.trim_end_matches(':');
    if !word.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let is_among = |word: &str, words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    // A spreadsheet writes `Grand Total`, and `North Total` under a group.
    if is_among(word.rsplit(' ').next()?, ANYWHERE) {
        Some(Marks::Anywhere)
    } else {
        is_among(word, AT_THE_FOOT).then_some(Marks::AtTheFoot)
    }
}
