//! A text's rows that are not blank, within the limits, each with its line.

use std::io::Read;

use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::lines::Rationed;
use super::{TableError, layout};
use crate::limits;

pub(super) struct Records(csv::Reader<Rationed>);

/// The line on which a record ends.
pub(super) fn line(record: &StringRecord) -> u64 {
    record.position().map_or(0, |after| after.line() - 1)
}

/// What looks the same becomes the same: spaces that do not break, marks of no width, and composed accents.
pub(super) fn mended(cell: &str) -> String {
    if cell.is_ascii() {
        return cell.into();
    }
    let visible = cell.nfc().filter(|c| !matches!(c, '\u{200b}' | '\u{feff}'));
    visible.map(|c| if matches!(c, '\u{a0}' | '\u{202f}') { ' ' } else { c }).collect()
}

impl Records {
    pub fn new(separator: u8, text: Box<dyn Read + Send>) -> Self {
        Self(layout::reader(separator, Rationed { text: text.take(0), ended: false }))
    }

    pub fn bytes_read(&self) -> u64 {
        self.0.position().byte()
    }

    /// Returns false at the end.
    pub fn read(&mut self, record: &mut StringRecord) -> Result<bool, TableError> {
        loop {
            let first_line = self.0.position().line();
            self.0.get_mut().text.set_limit(limits::LINE_BYTES as u64);
            let more = self.0.read_record(record);
            // A record's own position lies before the empty lines that were skipped to reach it.
            let after = self.0.position().clone();
            let Rationed { text, ended } = self.0.get_ref();
            if *ended && text.limit() == 0 {
                return Err(TableError::LongRow { line: first_line });
            }
            let more = more.map_err(|error| match error.kind() {
                csv::ErrorKind::Utf8 { .. } => TableError::Encoding { line: after.line() - 1 },
                _ => TableError::Unreadable(error.to_string()),
            })?;
            if more && *ended {
                let swallowed = record.iter().next_back().unwrap_or_default().matches('\n').count();
                return Err(TableError::OpenQuote { line: after.line() - swallowed as u64 });
            } else if record.as_slice().len() > limits::CELL_BYTES
                && let Some(column) = record.iter().position(|cell| cell.len() > limits::CELL_BYTES)
            {
                return Err(TableError::LongCell { line: after.line() - 1, column: column + 1 });
            } else if !record.as_slice().is_ascii() {
                *record = record.iter().map(mended).collect();
            }
            record.set_position(Some(after));
            if !more || !layout::is_blank(record.as_byte_record()) {
                return Ok(more);
            }
        }
    }
}
