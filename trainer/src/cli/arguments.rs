//! Options that several commands share.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kernlet::table::{Decimal, Dialect};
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
}

impl TableOptions {
    pub fn dialect(&self) -> Dialect {
        Dialect { separator: self.separator, decimal: self.decimal }
    }
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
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

/// Finds out before the work, not after it, that its result has nowhere to go or would replace one of its `sources`.
pub fn check_destination<'a>(
    destination: &Path,
    sources: impl IntoIterator<Item = Option<&'a PathBuf>>,
) -> Outcome {
    let mut sources = sources.into_iter().flatten().flat_map(|source| source.canonicalize());
    if destination.canonicalize().is_ok_and(|destination| sources.any(|source| source == destination)) {
        return Err(Failure::Usage(format!(
            "{} is an input, and would be overwritten",
            destination.display()
        )));
    }
    let folder =
        destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata().map_err(Error::file(folder))?;
    Ok(())
}
