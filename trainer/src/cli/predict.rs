//! `kernlet predict`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use kernlet::{Error, Model, ModelFile, Predictions, Progress, Queries, QueryReader};

use crate::answers::Answers;
use crate::arguments::{BoardOption, TableOptions};
use crate::{Failure, Outcome, bar, device, relevance};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kernlet predict tecator.kern examples/tecator.csv --on emulator")]
pub struct Options {
    /// A model file
    model: PathBuf,
    /// A table with the model's inputs, in any order
    data: PathBuf,
    /// Where to run the model: `host`, `emulator`, or the serial port of a board that holds it
    #[arg(long, value_name = "WHERE", default_value = "host")]
    on: String,
    #[command(flatten)]
    board: BoardOption,
    /// Read the model's curve at these positions, instead of at those it was trained on
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    positions: Vec<f32>,
    #[command(flatten)]
    relevance: relevance::Options,
    #[command(flatten)]
    table: TableOptions,
}

/// The numbers in a batch, on this computer and over a wire.
const HOST_BATCH: usize = 1 << 18;
const BOARD_BATCH: usize = 1 << 9;

/// The bags' names, and the answers at each position. An empty one ends the table.
type Batch = (Vec<String>, Vec<Predictions>);

pub fn run(options: &Options) -> Outcome {
    let file = ModelFile::load(&options.model)?;
    let model = file.open();
    check_positions(&model, &options.positions)?;
    let mut items = options.relevance.open(&model, &options.model, &options.data, options.table.dialect())?;
    let mut reader = QueryReader::open(&model, &options.data, options.table.dialect())?;
    let mut board = device::connect(&options.on, options.board.board, &file)?;

    let rows = (if board.is_some() { BOARD_BATCH } else { HOST_BATCH }
        / (model.inputs().len() + model.outputs().len() + options.positions.len()))
    .max(1);
    let mut ask_all = |progress: Progress<'_>, writer: mpsc::SyncSender<Batch>| {
        while let Some(mut queries) = reader.next_batch(rows)? {
            let mut ask = |queries: &Queries| {
                let answers = board.as_mut().map_or_else(
                    || kernlet::predict(&model, queries),
                    |board| board.predict(&model, queries),
                );
                answers.map_err(|error| reader.locate(error))
            };
            let mut columns = if options.positions.is_empty() { vec![ask(&queries)?] } else { Vec::new() };
            for &position in &options.positions {
                queries.positions = vec![position; queries.rows(&model)?];
                columns.push(ask(&queries)?);
            }
            if let Some(items) = items.take() {
                items.write(&queries.bags, reader.lines(), columns[0].relevance())?;
            }
            if writer.send((reader.bag_names().to_vec(), columns)).is_err() {
                break;
            }
            progress.report("predicting", reader.share_read());
        }
        writer.send(Batch::default()).ok();
        Ok::<_, Failure>(())
    };
    // Writing numbers takes as long as reading them, so it has a thread of its own.
    let mut stream = |progress: Progress<'_>| {
        thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(1);
            let writer = scope.spawn(|| write(&Answers::new(&model), &options.positions, batches));
            let asked = ask_all(progress, sender);
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            asked
        })
    };
    // On a terminal the rows themselves show the progress.
    if io::stdout().is_terminal() { stream(Progress::SILENT) } else { bar::with_bar(stream) }
}

/// The header waits for the first batch, so that a table that is refused at once leaves no output.
fn write(answers: &Answers<'_>, positions: &[f32], batches: mpsc::Receiver<Batch>) -> io::Result<()> {
    let mut text = answers.header(positions);
    for (bags, columns) in batches {
        if !columns.is_empty() {
            answers.write(&mut text, &bags, &columns);
        }
        io::stdout().write_all(text.as_bytes())?;
        text.clear();
    }
    Ok(())
}

fn check_positions(model: &Model<'_>, positions: &[f32]) -> Result<(), Error> {
    let Some([first, .., last]) = model.positions() else {
        return if positions.is_empty() { Ok(()) } else { Err(kernlet_core::Error::NoCurve.into()) };
    };
    match positions.iter().find(|position| !(first.min(*last)..=first.max(*last)).contains(*position)) {
        Some(outside) => Err(Error::Settings(format!(
            "position {outside} is outside the model's, which run from {first} to {last}"
        ))),
        None => Ok(()),
    }
}
