//! `kernlet evaluate`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::ModelFile;

use crate::arguments::TableOptions;
use crate::{Outcome, bar, text};

#[derive(clap::Args)]
pub struct Options {
    /// A model file
    model: PathBuf,
    /// A table with the model's inputs and outputs
    data: PathBuf,
    /// Leave out the rows that lack an input
    #[arg(long)]
    drop_incomplete: bool,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableOptions,
}

pub fn run(options: &Options) -> Outcome {
    let file = ModelFile::load(&options.model)?;
    let evaluation = bar::with_bar(|progress| {
        kernlet::evaluate(
            &file.open(),
            &options.data,
            options.table.dialect(),
            options.drop_incomplete,
            progress,
        )
    })?;
    if options.json {
        return crate::print_json(&serde_json::json!(evaluation));
    }
    let verdict =
        text::verdict(evaluation.error, evaluation.confusion.as_ref().map(|confusion| confusion.accuracy));
    Ok(write!(
        io::stdout(),
        "{}{verdict}{}",
        text::line("data", text::plural(evaluation.rows, "row")),
        text::details(&evaluation)
    )?)
}
