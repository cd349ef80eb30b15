//! The `kernlet` command: a thin shell over the library, and the only code that prints.

mod answers;
mod arguments;
mod bar;
mod device;
mod evaluate;
mod export;
mod flash;
mod inspect;
mod predict;
mod relevance;
mod report;
mod sample;
mod subtract;
mod summary;
mod text;
mod train;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Why a command did not finish.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Refused(#[from] kernlet::Error),
    #[error(transparent)]
    Device(#[from] kernlet::device::DeviceError),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    /// Options that contradict each other.
    #[error("{0}")]
    Usage(String),
}

impl From<csv::Error> for Failure {
    fn from(error: csv::Error) -> Self {
        Self::Output(match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }
}

type Outcome = Result<(), Failure>;

/// Train kernel models on a PC, and run them on a microcontroller with the same bits.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(after_help = "Examples:
  kernlet train examples/tecator.csv --outputs 'y_*' -o tecator.kern --report tecator.html
  kernlet predict tecator.kern examples/tecator.csv --on emulator
  kernlet export tecator.kern --c model --target stm32f405")]
enum Command {
    /// Learn a model from a table
    Train(Box<train::Options>),
    /// Write a model's predictions for a table, as CSV
    Predict(predict::Options),
    /// Measure a model's error on a table that has its outputs
    Evaluate(evaluate::Options),
    /// Show what a model is, and what it costs on a board
    Inspect(inspect::Options),
    /// Subtract a subject's background from a scan, and read what is left
    Subtract(subtract::Options),
    /// Write the firmware and a model to a board, or to an image file
    Flash(flash::Options),
    /// Ask a board over its serial link, or send it a new model
    Device(device::Options),
    /// Write a model for use in your own C or Rust firmware
    Export(export::Options),
    /// Write a simulated table to try
    #[command(subcommand, after_help = "Example:\n  kernlet sample field --noise 0.05 > field.csv")]
    Sample(sample::Options),
    /// Write the completions for a shell
    #[command(
        after_help = "Example:\n  kernlet completions bash > ~/.local/share/bash-completion/completions/kernlet"
    )]
    Completions {
        /// The shell to write them for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Train(options) => train::run(&options),
        Command::Predict(options) => predict::run(&options),
        Command::Evaluate(options) => evaluate::run(&options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Subtract(options) => subtract::run(&options),
        Command::Flash(options) => flash::run(&options),
        Command::Device(options) => device::run(&options),
        Command::Export(options) => export::run(&options),
        Command::Sample(options) => sample::run(&options),
        Command::Completions { shell } => completions(shell),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading has seen enough.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            writeln!(io::stderr(), "error: {failure}").ok();
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics where it cannot write, so it gets memory and not the pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "kernlet", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn print_json(value: &serde_json::Value) -> Outcome {
    Ok(writeln!(io::stdout(), "{value:#}")?)
}
