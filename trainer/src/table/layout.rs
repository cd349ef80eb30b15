//! Finding the separator and the header. The user has named columns, so neither is a guess: they
//! are the ones under which those names appear.

use std::cell::Cell;
use std::cmp::Reverse;
use std::io::Read;

use super::records::mended;
use super::{TableError, Wanted};
use crate::limits;

const SEPARATORS: &[u8] = b",;\t|";
pub(super) const MOST_TITLE_ROWS: usize = 100;

pub(super) struct Layout {
    pub separator: u8,
    /// The rows above the header that are not blank.
    pub title_rows: usize,
    /// How many of the wanted columns the header has.
    pub found: usize,
}

pub(super) fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(text)
}

pub(super) fn is_blank(record: &csv::ByteRecord) -> bool {
    width(record) == 0
}

/// Up to the last cell that is not empty.
fn width(record: &csv::ByteRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim_ascii().is_empty()).count()
}

/// Takes the first row that has the most of the wanted columns, given the `start` of the file.
pub(super) fn find(start: &[u8], wanted: &[Wanted<'_>], separator: Option<u8>) -> Result<Layout, TableError> {
    if start.contains(&0) {
        return Err(TableError::NotText);
    }
    // Once a row has all that is asked of a header, no later one can beat it under any separator.
    let last_row = &Cell::new(MOST_TITLE_ROWS);
    let candidates =
        separator.as_ref().map_or(SEPARATORS, std::slice::from_ref).iter().flat_map(|&separator| {
            let records =
                reader(separator, start).into_byte_records().flatten().filter(|record| !is_blank(record));
            let records: Vec<_> = records.take(MOST_TITLE_ROWS).collect();
            let widest = records.iter().map(width).max();
            records.into_iter().enumerate().map_while(move |(title_rows, record)| {
                if title_rows > last_row.get() {
                    return None;
                }
                let cells: Vec<_> = record
                    .iter()
                    .take(limits::COLUMNS)
                    .map(|cell| mended(&String::from_utf8_lossy(cell)))
                    .collect();
                let names: Vec<_> =
                    cells.iter().map(|cell| cell.trim()).filter(|name| !name.is_empty()).collect();
                // A glob can match a whole line that the wrong separator has left in one piece, or a
                // word of a title.
                let rank = (
                    Wanted::found(wanted, &names),
                    names.len() > 1,
                    Some(width(&record)) == widest,
                    Reverse(title_rows),
                    names.len(),
                );
                if rank.0 == wanted.len() && rank.1 && rank.2 {
                    last_row.set(title_rows);
                }
                Some((rank, Layout { separator, title_rows, found: rank.0 }))
            })
        });
    let best = candidates.min_by_key(|(rank, _)| Reverse(*rank));
    best.map(|(_, layout)| layout).ok_or(TableError::Empty)
}
