//! Reading a table as people save it, a row at a time.

mod columns;
mod error;
mod layout;
mod lines;
mod number;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use csv::StringRecord;

pub use columns::Wanted;
pub(crate) use columns::same_name;
pub use error::TableError;
pub(crate) use error::quoted;
pub use number::Decimal;

use crate::{Error, Result, limits};

/// The rows that are read ahead, to see how the table writes numbers.
const PREVIEW_ROWS: usize = 1000;

/// What a file leaves open. Left out, each is read off the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    /// The byte between cells.
    pub separator: Option<u8>,
    /// The decimal mark. Giving it also allows the other mark between thousands.
    pub decimal: Option<Decimal>,
}

/// An open CSV or TSV file, positioned after its header.
pub struct Table {
    path: PathBuf,
    bytes: u64,
    header: Vec<String>,
    reader: csv::Reader<Box<dyn Read + Send>>,
    preview: VecDeque<StringRecord>,
    record: StringRecord,
    numbers: number::Style,
}

impl Table {
    /// Opens a table whose header is the row that names the `wanted` columns.
    pub fn open(path: &Path, wanted: &[Wanted<'_>], dialect: Dialect) -> Result<Self> {
        let file = File::open(path).map_err(Error::file(path))?;
        let bytes = file.metadata().map_or(0, |metadata| metadata.len());
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        let mut text = lines::lines(decoded);
        let mut start = Vec::new();
        text.by_ref().take(limits::LINE_BYTES as u64).read_to_end(&mut start).map_err(Error::file(path))?;
        let fail = |problem| Error::Table { path: path.to_owned(), problem };
        let layout = layout::find(&start, wanted, dialect.separator).map_err(fail)?;

        let mut table = Self {
            path: path.to_owned(),
            bytes,
            header: Vec::new(),
            reader: layout::reader(layout.separator, Box::new(io::Cursor::new(start).chain(text))),
            preview: VecDeque::new(),
            record: StringRecord::new(),
            numbers: number::Style::default(),
        };
        for _ in 0..=layout.title_rows {
            table.read()?;
        }
        table.header = table.record.iter().map(|name| name.trim().to_owned()).collect();
        while table.header.pop_if(|name| name.is_empty()).is_some() {}
        if table.header.len() > limits::COLUMNS {
            return Err(fail(TableError::TooManyColumns(table.header.len())));
        }
        while table.preview.len() < PREVIEW_ROWS
            && table.reader.position().byte() < 4 * limits::LINE_BYTES as u64
            && table.read()?
        {
            table.preview.push_back(table.record.clone());
        }
        let used: Vec<_> =
            (0..table.header.len()).filter(|&column| !table.header[column].is_empty()).collect();
        let cells = used.into_iter().flat_map(|column| table.preview(column));
        table.numbers = number::Style::of(cells, dialect.decimal, layout.separator);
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

    /// Whether a column's first rows hold words, and no number.
    pub fn holds_words(&self, column: usize) -> bool {
        let mut cells = self.preview(column).filter(|cell| !number::is_missing(cell)).peekable();
        cells.peek().is_some() && cells.all(|cell| cell.starts_with(char::is_alphabetic))
    }

    /// Moves to the next row that is not empty, and returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        match self.preview.pop_front() {
            Some(record) => self.record = record,
            None if self.read()? => {}
            None => return Ok(false),
        }
        let (expected, found) = (self.header.len(), self.record.len());
        if found < expected || (expected..found).any(|column| !self.record[column].trim().is_empty()) {
            return Err(self.error(TableError::Ragged { line: self.line(), expected, found }));
        }
        Ok(true)
    }

    /// The line of the current row.
    pub fn line(&self) -> u64 {
        self.record.position().map_or(0, |after| after.line() - 1)
    }

    /// Roughly how much of the file is behind the current row, from 0 to 1.
    pub fn share_read(&self) -> f64 {
        (self.record.position().map_or(0, csv::Position::byte) as f64 / self.bytes.max(1) as f64).min(1.0)
    }

    /// The current row's text in a column, unless the cell is empty.
    pub fn text(&self, column: usize) -> Option<&str> {
        Some(self.record[column].trim()).filter(|text| !text.is_empty())
    }

    /// The current row's number in a column, unless the cell is empty or says that it is missing.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        let text = self.record[column].trim();
        self.numbers.parse(text).map_err(|problem| self.cell_error(column, problem))
    }

    /// An error about a cell of the current row.
    pub fn cell_error(&self, column: usize, problem: impl ToString) -> Error {
        let (line, column) = (self.line(), self.header[column].clone());
        self.error(TableError::Cell { line, column, problem: problem.to_string() })
    }

    /// An error about this table.
    pub fn error(&self, problem: TableError) -> Error {
        Error::Table { path: self.path.clone(), problem }
    }

    fn preview(&self, column: usize) -> impl Iterator<Item = &str> {
        self.preview.iter().filter_map(move |record| record.get(column)).map(str::trim)
    }

    fn read(&mut self) -> Result<bool> {
        loop {
            let more = self.reader.read_record(&mut self.record);
            // A record's own position lies before the empty lines that were skipped to reach it.
            let after = self.reader.position().clone();
            let more = more.map_err(|error| match error.kind() {
                csv::ErrorKind::Utf8 { .. } => self.error(TableError::Encoding { line: after.line() - 1 }),
                _ => self.error(TableError::Unreadable(error.to_string())),
            })?;
            self.record.set_position(Some(after));
            if !more || !layout::is_blank(self.record.as_byte_record()) {
                return Ok(more);
            }
        }
    }
}
