//! `kernlet device`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::device::{Client, DeviceError, Emulator, Refusal, Report, Start};
use kernlet::{BOARDS, Board, ModelFile, Progress};
use serde_json::json;

use crate::arguments::one_of;
use crate::text::{self, line};
use crate::{Failure, Outcome, bar};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernlet device status --on /dev/ttyACM0
  kernlet device upload iron.kern --on emulator")]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the firmware and the active model, and run its self-test
    #[command(after_help = "Example:\n  kernlet device status --on /dev/ttyACM0")]
    Status(Link),
    /// Send a model into the idle slot. The board switches to it once it has passed its checks
    #[command(after_help = "Example:\n  kernlet device upload iron.kern --on /dev/ttyACM0")]
    Upload {
        /// A model file
        model: PathBuf,
        #[command(flatten)]
        link: Link,
    },
    /// Reset the board, and show its status
    #[command(after_help = "Example:\n  kernlet device restart --on /dev/ttyACM0")]
    Restart(Link),
    /// Run an emulated board on a serial port of its own, until Ctrl-C
    #[cfg(unix)]
    #[command(after_help = "Example:\n  kernlet device emulate --board microbit")]
    Emulate(Emulated),
}

#[derive(clap::Args)]
struct Link {
    /// The board's serial port, or `emulator` for an empty board that lasts for this command
    #[arg(long, value_name = "PORT")]
    on: String,
    #[command(flatten)]
    emulated: Emulated,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Emulated {
    /// The board to emulate. Only the micro:bit's emulated flash can be written
    #[arg(long, value_name = "NAME", default_value = "microbit", value_parser = one_of(&BOARDS, |board| board.name))]
    board: &'static Board,
}

pub fn run(options: &Options) -> Outcome {
    let (link, file) = match &options.action {
        Action::Status(link) | Action::Restart(link) => (link, None),
        Action::Upload { model, link } => (link, Some(ModelFile::load(model)?)),
        #[cfg(unix)]
        Action::Emulate(emulated) => return emulate(emulated.board),
    };
    let (before, after, self_test) = bar::with_bar(|progress| {
        let mut client = link.connect(progress)?;
        let before = client.report()?;
        let after = match (&options.action, &file) {
            (_, Some(file)) => client.upload(file, progress).map_err(|error| link.excuse(error))?,
            (Action::Restart(_), _) => client.restart()?,
            _ => before.clone(),
        };
        let self_test = match client.self_test() {
            Err(DeviceError::Refused(refusal)) => Err(refusal),
            other => Ok(other?),
        };
        Ok::<_, Failure>((before, after, self_test))
    })?;
    if let (Ok(old), Ok(new)) = (&before.model, &after.model)
        && old.columns_hash != new.columns_hash
    {
        let note = "its columns are not those of the model before it, so check what sends its inputs";
        write!(io::stderr(), "{}", line("note", note))?;
    }
    show(&after, &self_test, link.json)?;
    match self_test {
        Ok(()) | Err(Refusal::NoModel) => Ok(()),
        Err(refusal) => Err(DeviceError::Refused(refusal).into()),
    }
}

/// The board that `--on` names, once it is ready with a model, or none for `host`.
pub fn connect(on: &str, board: &'static Board, file: &ModelFile) -> Result<Option<Client>, Failure> {
    Ok(match on {
        "host" => None,
        "emulator" => Some(bar::with_bar(|progress| Emulator::connect(board, file, progress))?),
        port => {
            let mut client = Client::serial(port)?;
            client.report()?.model.map_err(DeviceError::Refused)?;
            Some(client)
        }
    })
}

impl Link {
    fn connect(&self, progress: Progress<'_>) -> Result<Client, Failure> {
        Ok(match self.on.as_str() {
            "emulator" => Emulator::start(self.emulated.board, &[], progress)?.client(),
            port => Client::serial(port)?,
        })
    }

    fn excuse(&self, error: DeviceError) -> Failure {
        match error {
            DeviceError::Refused(refusal @ Refusal::FlashFailed) if self.on == "emulator" => {
                kernlet::Error::Settings(format!(
                    "the board refused: {refusal}; QEMU can write only that of `--board microbit`"
                ))
                .into()
            }
            other => other.into(),
        }
    }
}

fn show(report: &Report, self_test: &Result<(), Refusal>, as_json: bool) -> Outcome {
    let Report { firmware, board, model, health } = report;
    let slot = |index: u8| if index == 0 { "A" } else { "B" };
    if as_json {
        return crate::print_json(&json!({
            "board": board,
            "firmware": firmware,
            "model": model.as_ref().ok().map(|model| json!({
                "id": model.id,
                "columns_hash": model.columns_hash,
                "flash_bytes": model.bytes,
                "slot": slot(model.slot),
                "sequence": model.sequence,
                "fell_back": model.fell_back,
            })),
            "self_test": self_test.is_ok(),
            "problem": self_test.as_ref().err().map(Refusal::to_string),
            "start": health.start,
            "stack_bytes": health.stack_bytes,
        }));
    }
    let mut text = line("firmware", text::shown(&format!("kernlet {firmware} on the {board}")));
    match model {
        Ok(model) => {
            text +=
                &line("model", format!("id {:#010x}, columns hash {:#010x}", model.id, model.columns_hash));
            let size = text::size(model.bytes as usize);
            text +=
                &line("slot", format!("{}, sequence number {}, {size}", slot(model.slot), model.sequence));
            if model.fell_back {
                text +=
                    &line("", "the other slot holds a newer model, which failed its checks: upload it again");
            }
            text += &line("self-test", if self_test.is_ok() { "passed" } else { "FAILED" });
        }
        Err(_) => text += &line("model", "none; send one with `kernlet device upload`"),
    }
    let start = match health.start {
        Start::Ordinary => "normally",
        Start::Watchdog => "by the watchdog, after a hang",
        Start::Fault => "after a fault",
    };
    text +=
        &line("started", format!("{start}; {} of stack used since", text::size(health.stack_bytes as usize)));
    Ok(write!(io::stdout(), "{text}")?)
}

#[cfg(unix)]
fn emulate(board: &'static Board) -> Outcome {
    let terminal = bar::with_bar(|progress| Emulator::start(board, &[], progress))?.terminal()?;
    writeln!(io::stdout(), "{}", terminal.port())?;
    writeln!(
        io::stderr(),
        "an empty {} is running: give its port to `--on`, and end it with Ctrl-C",
        board.name
    )?;
    Err(terminal.serve().into())
}
