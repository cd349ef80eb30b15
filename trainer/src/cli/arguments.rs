//! Options that several commands share.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kernlet::table::{Decimal, Dialect, Encoding, Totals};
use kernlet::{BOARDS, Board, Error};

use crate::{Failure, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "How the table is written (read off the file if left out)")]
pub struct TableOptions {
    /// The character between cells, or `tab`
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark. The other one may then separate thousands
    #[arg(long)]
    decimal: Option<Decimal>,
    /// The encoding of text that is not UTF-8, such as `windows-1252` or `shift_jis`
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// The sheet of a workbook. Give it again for a second table
    #[arg(long, value_name = "NAME")]
    sheet: Vec<String>,
    /// The row under the header holds units
    #[arg(long)]
    units_row: bool,
    /// What to do with a row that begins with `Total`, `Average` or the like
    #[arg(long)]
    totals: Option<Totals>,
}

impl TableOptions {
    pub fn dialect(&self) -> Dialect<'_> {
        let &Self { separator, decimal, encoding, units_row, totals, .. } = self;
        Dialect { separator, decimal, encoding, sheets: &self.sheet, units_row, totals }
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("give an encoding's name, such as `windows-1252`, `latin1`, `shift_jis` or `utf-16le`")
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

/// A size or an address, such as 8192, 8K, 1.5MiB or 0x2000.
pub fn bytes(text: &str) -> Result<usize, &'static str> {
    const ADVICE: &str = "give bytes, such as 8192, or KiB, such as 8K";
    let text = text.to_uppercase().replace('_', "");
    if let Some(digits) = text.strip_prefix("0X") {
        return usize::from_str_radix(digits, 16).map_err(|_| ADVICE);
    }
    let text = text.trim_end_matches("IB").trim_end_matches('B');
    let (number, unit) = match text.strip_suffix('K') {
        Some(number) => (number, 1 << 10),
        None => text.strip_suffix('M').map_or((text, 1), |number| (number, 1 << 20)),
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    number.map(|number| (number * f64::from(unit)) as usize).ok_or(ADVICE)
}

#[derive(clap::Args)]
pub struct BoardOption {
    /// The board
    #[arg(long, value_name = "NAME", default_value = BOARDS[0].name, value_parser = one_of(&BOARDS, |board| board.name))]
    pub board: &'static Board,
}

/// Parses the name of one of `all`.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(move |text| {
        all.iter().copied().find(|&one| name(one) == text).ok_or("it is not among the possible values")
    })
}

/// Finds out before the work, not after it, that its result has nowhere to go or would replace one of the
/// command's other files, its `sources`.
pub fn check_destination<'a>(
    destination: &Path,
    sources: impl IntoIterator<Item = Option<&'a PathBuf>>,
) -> Outcome {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    if sources.into_iter().flatten().any(|source| resolved(source) == resolved(destination)) {
        return Err(Failure::Usage(format!(
            "{} is named twice, and would be overwritten",
            destination.display()
        )));
    }
    let folder =
        destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata().map_err(Error::file(folder))?;
    Ok(())
}
