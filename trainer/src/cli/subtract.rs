//! `kernlet subtract`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::ModelFile;
use kernlet::background::{self, Scan, ScanColumns, Scans, Subtracted};
use serde_json::{Value, json};

use crate::arguments::{BoardOption, TableOptions, check_destination};
use crate::{Outcome, bar, device, text};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  kernlet subtract iron.kern patients.csv scans.csv --residuals residuals.csv"
)]
pub struct Options {
    /// A model that was trained with `--profile` or `--reading`
    model: PathBuf,
    /// A table with the model's inputs, and a row for each subject
    subjects: PathBuf,
    /// A table with a row for each sample: its subject, its position and its value
    scans: PathBuf,
    /// Where to run the model: `host`, `emulator`, or the serial port of a board that holds it
    #[arg(long, value_name = "WHERE", default_value = "host")]
    on: String,
    #[command(flatten)]
    board: BoardOption,
    /// The column that names the subject in both tables [default: `subject`, or none for a single subject]
    #[arg(long, value_name = "COL")]
    subject: Option<String>,
    /// The column of the samples' positions
    #[arg(long, value_name = "COL", default_value = "position")]
    position: String,
    /// The column of the samples' values
    #[arg(long, value_name = "COL", default_value = "value")]
    value: String,
    /// Write the residual curves here, as CSV
    #[arg(long, value_name = "FILE")]
    residuals: Option<PathBuf>,
    /// Write JSON, with the residual curves in it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableOptions,
}

pub fn run(options: &Options) -> Outcome {
    let Options { subjects, position, value, .. } = options;
    if let Some(path) = &options.residuals {
        check_destination(path, [&options.model, subjects, &options.scans].map(Some))?;
    }
    let file = ModelFile::load(&options.model)?;
    let (model, columns) =
        (file.open(), ScanColumns { subject: options.subject.as_deref(), position, value });
    let scans = Scans::read(&model, subjects, &options.scans, columns, options.table.dialect())?;

    let (mut board, mut answers) = (device::connect(&options.on, options.board.board, &file)?, Vec::new());
    bar::with_bar(|progress| {
        for (index, (name, scan)) in scans.scans.iter().enumerate() {
            progress.report("subtracting", index as f64 / scans.scans.len() as f64);
            let subtracted = board
                .as_mut()
                .map_or_else(|| background::subtract(&model, scan), |board| board.subtract(&model, scan))
                .map_err(|error| scans.locate(&model, index, error))?;
            answers.push(Answer { name: scans.column.is_some().then_some(name), scan, subtracted });
        }
        Ok::<_, kernlet::Error>(())
    })?;

    let column = scans.column.as_deref();
    if let Some(path) = &options.residuals {
        kernlet::write_whole(path, &residual_table(column, &answers)?)?;
    }
    if options.json {
        return crate::print_json(
            &json!({ "scans": answers.iter().map(Answer::to_json).collect::<Vec<_>>() }),
        );
    }
    Ok(io::stdout().write_all(&overload_table(column, &answers)?)?)
}

struct Answer<'a> {
    name: Option<&'a str>,
    scan: &'a Scan,
    subtracted: Subtracted,
}

impl Answer<'_> {
    fn to_json(&self) -> Value {
        let Subtracted { residuals, overload } = &self.subtracted;
        json!({
            "subject": self.name,
            "overload": overload.value,
            "overload_low": overload.interval().map(|[low, _]| low),
            "overload_high": overload.interval().map(|[_, high]| high),
            "unfamiliar": overload.unfamiliar,
            "positions": self.scan.samples.iter().map(|[position, _]| position).collect::<Vec<_>>(),
            "residuals": residuals,
        })
    }
}

fn overload_table(column: Option<&str>, answers: &[Answer<'_>]) -> csv::Result<Vec<u8>> {
    let has_interval = answers.iter().any(|answer| answer.subtracted.overload.margin.is_some());
    let ends = if has_interval { &["overload_low", "overload_high"][..] } else { &[] };
    let row = |answer: &Answer<'_>| {
        let overload = answer.subtracted.overload;
        let numbers = [overload.value].into_iter().chain(overload.interval().into_iter().flatten());
        cells(answer.name, numbers).chain([u8::from(overload.unfamiliar).to_string()]).collect()
    };
    table(column, &[&["overload"], ends, &["unfamiliar"]].concat(), answers.iter().map(row))
}

fn residual_table(column: Option<&str>, answers: &[Answer<'_>]) -> csv::Result<Vec<u8>> {
    let rows = answers.iter().flat_map(|answer| {
        let samples = answer.scan.samples.iter().zip(&answer.subtracted.residuals);
        samples
            .map(|(&[position, value], &residual)| cells(answer.name, [position, value, residual]).collect())
    });
    table(column, &["position", "value", "residual"], rows)
}

/// The numbers are in the shortest digits that identify each `f32`.
fn cells(name: Option<&str>, numbers: impl IntoIterator<Item = f32>) -> impl Iterator<Item = String> {
    let name = name.map(|name| text::cell(name).into_owned());
    name.into_iter().chain(numbers.into_iter().map(|number| format!("{number:?}")))
}

fn table(
    column: Option<&str>,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells(column, []).chain(header.iter().map(|&name| name.into())))?;
    for row in rows {
        writer.write_record(row)?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}
