//! Reading a cell as a number, with a decimal point or a decimal comma.

use super::quoted;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    /// 1.5
    Point,
    /// 1,5
    Comma,
}

impl Decimal {
    fn mark(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other_mark(self) -> char {
        if self == Self::Point { ',' } else { '.' }
    }
}

/// How one table writes its numbers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Style {
    /// Unknown while every number seen could be read both ways.
    decimal: Option<Decimal>,
    /// Whether the user gave the mark, so that the other one can only separate thousands.
    given: bool,
}

fn is_missing(text: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Here letter case counts: `Na` is sodium.
pub(super) fn is_missing_label(text: &str) -> bool {
    ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"].contains(&text)
}

/// Whether a cell is a number in some way of writing them.
pub(crate) fn could_be_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && text.replace([',', '.', ' ', '\'', '\u{2212}'], "").parse::<f64>().is_ok()
}

impl Style {
    /// A sheet's numbers are written with the mark that is given, or with a point.
    pub fn of_sheet(given: Option<Decimal>) -> Self {
        Self { decimal: given.or(Some(Decimal::Point)), given: given.is_some() }
    }

    /// The mark that most of `cells` show, counting only those that can be read one way.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, given: Option<Decimal>, separator: u8) -> Self {
        let (mut points, mut commas, mut any_comma) = (0, 0, false);
        for cell in cells {
            let is_comma =
                cell.contains(',') && cell.replace(' ', "").replace(',', ".").parse::<f64>().is_ok();
            any_comma |= is_comma;
            commas += usize::from(is_comma && !is_grouped(cell, ','));
            points +=
                usize::from(cell.contains('.') && cell.parse::<f64>().is_ok() && !is_grouped(cell, '.'));
        }
        let decimal = if commas > points {
            Some(Decimal::Comma)
        } else {
            // Spreadsheets separate by semicolons where the comma is the decimal mark.
            (points > 0 || (separator != b';' && !any_comma)).then_some(Decimal::Point)
        };
        Self { decimal: given.or(decimal), given: given.is_some() }
    }

    /// A finite number that `f32` can hold, nothing for a missing one, or what is wrong.
    pub fn parse(self, text: &str) -> Result<Option<f64>, String> {
        let value = match text.parse::<f64>() {
            Ok(value) if self.decimal == Some(Decimal::Point) && !value.is_nan() => value,
            _ if is_missing(text) => return Ok(None),
            _ => self.parse_slowly(text)?,
        };
        if (value as f32).is_finite() {
            Ok(Some(value))
        } else {
            Err(format!("{} is not a finite 32-bit number", quoted(text)))
        }
    }

    fn parse_slowly(self, text: &str) -> Result<f64, String> {
        let decimal =
            self.decimal.unwrap_or(if text.contains(',') { Decimal::Comma } else { Decimal::Point });
        let mut digits = text.replace('\u{2212}', "-");
        let whole = digits.split(decimal.mark()).next().unwrap_or_default();
        let mut marks = [' ', '\''].into_iter().chain(self.given.then_some(decimal.other_mark()));
        if let Some(mark) = marks.find(|&mark| is_grouped(whole, mark)) {
            digits = digits.replacen(mark, "", whole.matches(mark).count());
        }
        let unsettled = self.decimal.is_none() && is_grouped(&digits, decimal.mark());
        match digits.replace(decimal.mark(), ".").parse::<f64>() {
            Ok(value) if !unsettled && !digits.contains(decimal.other_mark()) => Ok(value),
            _ if !self.given
                && digits.replace([',', '.'], "").parse::<f64>().is_ok()
                && digits.contains([',', '.']) =>
            {
                Err(format!(
                    "{} is not clearly a number; if a mark in it separates thousands or decimals, say which with `--decimal point` or `--decimal comma`",
                    quoted(text)
                ))
            }
            _ => Err(format!("{} is not a number", quoted(text))),
        }
    }
}

/// Whether `text` could be a whole number with `mark` between its thousands.
fn is_grouped(text: &str, mark: char) -> bool {
    let mut groups = text.trim_start_matches(['-', '+']).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    text.contains(mark)
        && groups
            .next()
            .is_some_and(|first| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && digits(group))
}
