//! `kernlet evaluate`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::{ModelFile, Reading};

use crate::arguments::TableOptions;
use crate::{Outcome, bar, summary, text};

#[derive(clap::Args)]
pub struct Options {
    /// A model file
    model: PathBuf,
    /// A table with the model's inputs and outputs
    data: PathBuf,
    /// For a model of bags, a second table with their outputs
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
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
    let reading = Reading {
        dialect: options.table.dialect(),
        drop_incomplete: options.drop_incomplete,
        labels: options.labels.clone(),
    };
    let model = file.open();
    let evaluation = bar::with_bar(|progress| kernlet::evaluate(&model, &options.data, &reading, progress))?;
    if options.json {
        return crate::print_json(&serde_json::json!(evaluation));
    }
    let verdict =
        summary::verdict(evaluation.error, evaluation.confusion.as_ref().map(|confusion| confusion.accuracy));
    Ok(write!(
        io::stdout(),
        "{}{verdict}{}",
        text::line("data", summary::rows(&model, evaluation.rows)),
        summary::details(&evaluation, &[])
    )?)
}
