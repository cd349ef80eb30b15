//! `kernlet evaluate`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::report::Report;
use kernlet::{ModelFile, Reading};

use crate::arguments::{BoardOption, TableOptions, check_destination};
use crate::{Outcome, bar, report, summary, text};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  kernlet evaluate tecator.kern examples/tecator.csv --report tecator.html"
)]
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
    report: report::Options,
    #[command(flatten)]
    board: BoardOption,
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
    if let Some(page) = &options.report.destination {
        check_destination(page, [Some(&options.model), Some(&options.data), options.labels.as_ref()])?;
    }
    options.report.check(model.bag_column().is_some(), &options.data, reading.dialect)?;
    let evaluation = bar::with_bar(|progress| {
        let compared = kernlet::evaluate(&model, &options.data, &reading, progress)?;
        let (evaluation, title) = (compared.evaluation.clone(), report::title(&options.model));
        let page = Report::of_evaluation(&title, &file, options.board.board, compared);
        options.report.write(page, &model, &options.data, &reading).map(|()| evaluation)
    })?;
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
