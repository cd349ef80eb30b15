//! A workbook's sheet as CSV, with each row on the line of its number, so that one reader serves both.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};

use super::columns::same_name;
use super::error::listed;
use super::{Decimal, Dialect, TableError, Wanted, layout};
use crate::limits;

pub(super) const SEPARATOR: u8 = b'\t';

/// Whether a file opens as a zip archive (xlsx, xlsb, ods) or a compound document (xls) does.
pub(super) fn is_workbook(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0")
}

fn unreadable(error: impl ToString) -> TableError {
    TableError::Workbook(error.to_string())
}

/// The name and the text of the one sheet that has the most of the `wanted` columns.
pub(super) fn read(
    path: &Path,
    wanted: &[Wanted<'_>],
    dialect: Dialect<'_>,
) -> Result<(String, Vec<u8>), TableError> {
    let file = File::open(path).map_err(unreadable)?;
    let unpacked = match zip::ZipArchive::new(&file) {
        // Its own `decompressed_size` gives up on an archive that was written as a stream.
        Ok(mut archive) => (0..archive.len())
            .filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()))
            .fold(0, u64::saturating_add),
        Err(_) => file.metadata().map_err(unreadable)?.len(),
    };
    if unpacked > limits::WORKBOOK_BYTES as u64 {
        return Err(TableError::LargeWorkbook);
    }
    let mut book = calamine::open_workbook_auto(path).map_err(unreadable)?;
    let sheets: Vec<_> =
        book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    let is_asked = |sheet: &&calamine::Sheet| match dialect.sheets {
        [] => sheet.visible == SheetVisible::Visible,
        names => same_name(&sheet.name, names.iter().map(String::as_str)).is_some(),
    };
    let mut candidates = Vec::new();
    for sheet in sheets.iter().filter(is_asked) {
        let start = text(&mut book, &sheet.name, dialect.decimal, layout::MOST_TITLE_ROWS)?;
        let found = layout::find(&start, wanted, Some(SEPARATOR)).ok().map(|layout| layout.found);
        candidates.push((found, sheet.name.as_str()));
    }
    let most = candidates.iter().map(|&(found, _)| found).max();
    candidates.retain(|&(found, _)| Some(found) == most);
    match candidates[..] {
        [] => Err(TableError::NoSheet(listed(sheets.iter().map(|sheet| sheet.name.as_str())))),
        [(Some(1..), _), _, ..] => Err(TableError::Sheets(listed(candidates.iter().map(|&(_, name)| name)))),
        [(_, name), ..] => Ok((name.into(), text(&mut book, name, dialect.decimal, usize::MAX)?)),
    }
}

/// Up to so many `rows` that are not empty.
fn text(
    book: &mut Sheets<BufReader<File>>,
    sheet: &str,
    decimal: Option<Decimal>,
    rows: usize,
) -> Result<Vec<u8>, TableError> {
    let mut text = Text { bytes: Vec::new(), place: (0, 0), rows, decimal };
    if let Sheets::Xlsx(book) = book {
        // A cell at a time: as a rectangle, one stray cell in a far corner would fill the memory.
        let mut cells = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
        while let Some(cell) = cells.next_cell().map_err(unreadable)?
            && text.push(cell.get_position(), &cell.get_value().clone().into())?
        {}
    } else {
        let range = book.worksheet_range(sheet).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        let mut cells = range.used_cells();
        while let Some((row, column, cell)) = cells.next()
            && text.push((top + row as u32, left + column as u32), cell)?
        {}
    }
    Ok(text.bytes)
}

struct Text {
    bytes: Vec<u8>,
    /// The row and the column that the text has reached.
    place: (u32, u32),
    /// How many more may begin.
    rows: usize,
    decimal: Option<Decimal>,
}

impl Text {
    /// Returns false once there are enough rows.
    fn push(&mut self, (row, column): (u32, u32), cell: &Data) -> Result<bool, TableError> {
        if *cell == Data::Empty {
            return Ok(true);
        } else if (row, column) < self.place {
            return Err(unreadable("its cells are out of order"));
        } else if row > self.place.0 {
            self.bytes.extend(std::iter::repeat_n(b'\n', (row - self.place.0) as usize));
            (self.place, self.rows) = ((row, 0), self.rows - 1);
        }
        self.bytes.extend(std::iter::repeat_n(SEPARATOR, (column - self.place.1) as usize));
        self.place.1 = column;
        let bytes = &mut self.bytes;
        let written = match cell {
            Data::Float(number) if self.decimal == Some(Decimal::Comma) => {
                write!(bytes, "{}", number.to_string().replace('.', ","))
            }
            Data::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
                write!(bytes, "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            Data::String(text) => {
                write!(bytes, "\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "))
            }
            other => write!(bytes, "{other}"),
        };
        // Room for the next cell, which a shared string can make far longer than it is in the file.
        if written.is_err() || bytes.len() > limits::WORKBOOK_BYTES || bytes.try_reserve(1 << 21).is_err() {
            return Err(TableError::LargeWorkbook);
        }
        Ok(self.rows > 0)
    }
}
