//! Reading a table as people save it, a row at a time.

mod columns;
mod content;
mod error;
mod layout;
mod lines;
mod number;
mod records;
mod totals;
mod workbook;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use csv::StringRecord;
pub use encoding_rs::Encoding;

pub use columns::Wanted;
pub(crate) use columns::{folded, same_name};
pub(crate) use content::Content;
pub use error::TableError;
pub(crate) use error::{listed, nearest, quoted};
pub use number::Decimal;
pub(crate) use number::could_be_number;
use records::Records;
use totals::Marks;
pub use totals::Totals;

use crate::{Error, Result, limits};

/// The rows that are read ahead, to see how the table writes numbers and what its columns hold.
const PREVIEW_ROWS: usize = 1000;

/// What a file leaves open. Left out, each is read off the file, which is refused if it could mean two things.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect<'a> {
    /// The byte between cells.
    pub separator: Option<u8>,
    /// The decimal mark. Giving it also allows the other mark between thousands.
    pub decimal: Option<Decimal>,
    /// For text that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// The sheets of a workbook that may be read. If empty, any that is not hidden.
    pub sheets: &'a [String],
    /// Passes over the row under the header, unless it has a number.
    pub units_row: bool,
    /// What to do with rows of totals.
    pub totals: Option<Totals>,
}

/// An open CSV or TSV file or a sheet of a workbook, positioned after its header.
pub struct Table {
    path: PathBuf,
    sheet: Option<String>,
    bytes: u64,
    header: Vec<String>,
    records: Records,
    /// Rows that have been read ahead.
    preview: VecDeque<StringRecord>,
    record: StringRecord,
    numbers: number::Style,
    /// The line of a row under the header that has no number.
    units_line: Option<u64>,
    totals: Option<Totals>,
    /// Words such as `Average` that have opened a row with ordinary rows below it.
    ordinary: Vec<String>,
}

impl Table {
    /// Opens a table whose header is the row that names the `wanted` columns.
    pub fn open(path: &Path, wanted: &[Wanted<'_>], dialect: Dialect<'_>) -> Result<Self> {
        let fail = |problem| Error::Table { path: path.to_owned(), problem };
        let mut file = BufReader::new(File::open(path).map_err(Error::file(path))?);
        let (sheet, bytes, text): (_, _, Box<dyn Read + Send>) =
            if workbook::is_workbook(file.fill_buf().map_err(Error::file(path))?) {
                let (name, text) = workbook::read(path, wanted, dialect).map_err(fail)?;
                (Some(name), text.len() as u64, Box::new(io::Cursor::new(text)))
            } else {
                let bytes = file.get_ref().metadata().map_or(0, |metadata| metadata.len());
                let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
                decoder.encoding(dialect.encoding).bom_override(true).strip_bom(true);
                (None, bytes, Box::new(decoder.build(file)))
            };
        let (mut text, mut start) = (lines::lines(text), Vec::new());
        text.by_ref().take(limits::LINE_BYTES as u64).read_to_end(&mut start).map_err(Error::file(path))?;
        let separator = sheet.as_ref().map(|_| workbook::SEPARATOR).or(dialect.separator);
        let layout = layout::find(&start, wanted, separator).map_err(fail)?;

        let mut table = Self {
            path: path.to_owned(),
            sheet,
            bytes,
            header: Vec::new(),
            records: Records::new(layout.separator, Box::new(io::Cursor::new(start).chain(text))),
            preview: VecDeque::new(),
            record: StringRecord::new(),
            numbers: number::Style::default(),
            units_line: None,
            totals: dialect.totals,
            ordinary: Vec::new(),
        };
        table.read_header(layout.title_rows)?;
        while table.preview.len() < PREVIEW_ROWS
            && table.records.bytes_read() < 4 * limits::LINE_BYTES as u64
            && table.read_ahead()?
        {}
        table.pass_units(dialect.units_row);
        let named = (0..table.header.len()).filter(|&column| !table.header[column].is_empty());
        table.numbers = match table.sheet {
            Some(_) => number::Style::of_sheet(dialect.decimal),
            None => {
                number::Style::of(named.flat_map(|c| table.preview(c)), dialect.decimal, layout.separator)
            }
        };
        Ok(table)
    }

    /// The columns' names.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The columns that `wanted` names, in the order asked for, each once.
    pub fn select(&self, wanted: &[Wanted<'_>]) -> Result<Vec<usize>> {
        columns::select(&self.header, wanted).map_err(|problem| self.error(problem))
    }

    /// The one column of this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        Ok(self.select(&[Wanted::Name(name)])?[0])
    }

    /// What a column's first rows hold.
    pub(crate) fn content(&self, column: usize) -> Content {
        Content::of(&self.header[column], &self.preview(column).collect::<Vec<_>>())
    }

    /// Whether nothing follows the header. It can be asked until the first [`advance`](Self::advance).
    pub(crate) fn has_no_rows(&self) -> bool {
        self.preview.is_empty()
    }

    /// Moves to the next row that is not empty, and returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            match self.preview.pop_front() {
                Some(record) => self.record = record,
                None if self.records.read(&mut self.record).map_err(|problem| self.error(problem))? => {}
                None => return Ok(false),
            }
            if !self.is_header_again() && !self.is_skipped_total()? {
                break;
            }
        }
        let expected = self.header.len();
        // A sheet does not store the empty cells at the end of a row.
        while self.sheet.is_some() && self.record.len() < expected {
            self.record.push_field("");
        }
        let found = self.record.len();
        // In text, a stray cell may have pushed the others out of their columns.
        let has_more = || (expected..found).any(|column| !self.record[column].trim().is_empty());
        if found < expected || (self.sheet.is_none() && has_more()) {
            return Err(self.error(TableError::Ragged { line: self.line(), expected, found }));
        }
        Ok(true)
    }

    /// The line of the current row. In a workbook it is the row's number.
    pub fn line(&self) -> u64 {
        records::line(&self.record)
    }

    /// Roughly how much of the file is behind the current row, from 0 to 1.
    pub fn share_read(&self) -> f64 {
        (self.record.position().map_or(0, csv::Position::byte) as f64 / self.bytes.max(1) as f64).min(1.0)
    }

    /// The current row's text in a column, unless the cell is empty.
    pub fn text(&self, column: usize) -> Option<&str> {
        Some(self.record[column].trim()).filter(|text| !text.is_empty())
    }

    /// The current row's group, task, class or category, unless the cell is empty or says that it is missing.
    pub fn label(&self, column: usize) -> Option<&str> {
        self.text(column).filter(|text| !number::is_missing_label(text))
    }

    /// The current row's number in a column, unless the cell is empty or says that it is missing.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        self.numbers.parse(self.record[column].trim()).map_err(|problem| self.cell_error(column, problem))
    }

    /// An error about a cell of the current row.
    pub fn cell_error(&self, column: usize, problem: impl ToString) -> Error {
        let (line, column, mut problem) = (self.line(), self.header[column].clone(), problem.to_string());
        if self.units_line == Some(line) {
            problem += "; if this is a row of units, add `--units-row`";
        }
        self.error(TableError::Cell { line, column, problem })
    }

    /// An error about this table.
    pub fn error(&self, problem: TableError) -> Error {
        let problem = match self.sheet.clone() {
            Some(sheet) => TableError::InSheet { sheet, problem: Box::new(problem) },
            None => problem,
        };
        Error::Table { path: self.path.clone(), problem }
    }

    fn read_header(&mut self, title_rows: usize) -> Result<()> {
        for _ in 0..=title_rows {
            self.records.read(&mut self.record).map_err(|problem| self.error(problem))?;
        }
        self.header = self.record.iter().map(columns::tidied).collect();
        while self.header.pop_if(|name| name.is_empty()).is_some() {}
        if self.header.len() > limits::COLUMNS {
            return Err(self.error(TableError::TooManyColumns(self.header.len())));
        }
        Ok(())
    }

    /// Units in brackets can be nothing else. Bare ones could be a first row of faulty readings.
    fn pass_units(&mut self, expected: bool) {
        let has_number = |record: &StringRecord| record.iter().any(could_be_number);
        let Some(first) = self.preview.front().filter(|first| !has_number(first)) else { return };
        self.units_line = self.preview.iter().any(has_number).then(|| records::line(first));
        if expected || first.iter().all(|cell| columns::without_unit(cell.trim()).0.is_empty()) {
            self.preview.pop_front();
        }
    }

    /// The first rows' cells in a column, without those of totals.
    fn preview(&self, column: usize) -> impl Iterator<Item = &str> {
        let is_total = |record: &StringRecord| {
            self.totals != Some(Totals::Keep)
                && totals::marks(totals::opening(record)) == Some(Marks::Anywhere)
        };
        let rows = self.preview.iter().filter(move |record| !is_total(record));
        rows.map(move |record| record.get(column).unwrap_or_default().trim())
    }

    fn read_ahead(&mut self) -> Result<bool> {
        let mut record = StringRecord::new();
        let more = self.records.read(&mut record).map_err(|problem| self.error(problem))?;
        self.preview.extend(more.then_some(record));
        Ok(more)
    }

    /// As where files were joined. A header of numbers alone could also be a row.
    fn is_header_again(&self) -> bool {
        self.record.len() >= self.header.len()
            && self.header.iter().zip(&self.record).all(|(name, cell)| name == cell.trim_ascii())
            && !self.record.iter().all(could_be_number)
    }

    fn is_skipped_total(&mut self) -> Result<bool> {
        const LONGEST_FOOT: usize = 8;
        let word = totals::opening(&self.record);
        let Some(marks) = totals::marks(word).filter(|_| self.totals != Some(Totals::Keep)) else {
            return Ok(false);
        };
        if self.ordinary.iter().any(|ordinary| ordinary.eq_ignore_ascii_case(word)) {
            return Ok(false);
        }
        let word = word.to_owned();
        if marks == Marks::AtTheFoot {
            while self.preview.len() < LONGEST_FOOT && self.read_ahead()? {}
            let is_other_total = |other| totals::marks(other).is_some() && other != word;
            if self.preview.len() >= LONGEST_FOOT
                || !self.preview.iter().map(totals::opening).all(is_other_total)
            {
                self.ordinary.push(word);
                return Ok(false);
            }
        }
        match self.totals {
            None => Err(self.error(TableError::Total { line: self.line(), word: quoted(&word) })),
            Some(_) => Ok(true),
        }
    }
}
