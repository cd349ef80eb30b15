//! Putting a model into a chip's flash, through a debug probe or as an image for a production programmer.
//!
//! A [`Plan`] says which bytes go where, and is checked before any probe is opened.
//!
//! ```no_run
//! use kernlet::flash::{self, Options, Plan, probe_rs::probe::list::Lister};
//! use kernlet::{BOARDS, ModelFile, Progress};
//!
//! let model = ModelFile::load("iron.kern".as_ref())?;
//! let plan = Plan::firmware_and_model(BOARDS[0], &model, Progress::SILENT)?;
//! let probe = flash::open_probe(&Lister::new(), None)?;
//! plan.write(probe, Options::default(), Progress::SILENT)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chip;
mod image;
mod plan;
mod probe;
mod survey;
mod write;

pub use image::Format;
pub use kernlet_firmware::board::Region;
pub use plan::{Part, Plan};
pub use probe::open_probe;
pub use probe_rs;
pub use write::Options;

use crate::device::DeviceError;

/// Why nothing was written, or why the writing failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum FlashError {
    #[error("{0}")]
    UnknownChip(String),
    #[error("the slot {:#x}:{:#x} {problem}", slot.start, slot.bytes)]
    Slot { slot: Region, problem: String },
    #[error("give one slot, or two for a firmware that takes updates")]
    SlotCount,
    #[error(
        "the model needs {needed} bytes of flash, and the slot holds {available}; give a larger slot, or train with `--max-flash {available}`"
    )]
    TooLarge { needed: usize, available: usize },
    #[error("a BIN file would also cover the flash between the two slots; write a .hex or .elf file")]
    Gap,
    #[error(
        "no debug probe was found; plug one in with a cable that carries data, or write a file with `--image`"
    )]
    NoProbe,
    #[error("no probe matches {wanted}; these are plugged in:{found}")]
    NoSuchProbe { wanted: String, found: String },
    #[error("several probes are plugged in; choose one:{0}")]
    SeveralProbes(String),
    #[error(
        "you have no permission to use the probe {0}; install the udev rules from https://probe.rs/docs/getting-started/probe-setup/ and plug it in again"
    )]
    Permission(String),
    #[error("cannot open the probe {probe} ({reason}); close any debugger that is using it")]
    Open { probe: String, reason: String },
    #[error(
        "cannot reach the {chip} through the probe ({reason}); check the board's power, the SWD wires and `--board` or `--chip`, or try `--under-reset`"
    )]
    Attach { chip: String, reason: String },
    #[error(
        "the chip is locked, and only erasing all of it unlocks it; to do that, run `probe-rs erase --chip {0} --allow-erase-all`"
    )]
    Locked(String),
    #[error(
        "this chip is not the {chip}: {difference}. Nothing was erased; name the right one with `--board`, or with `--chip` and `--slot`"
    )]
    WrongChip { chip: String, difference: String },
    #[error("the chip does not hold kernlet's firmware; leave out `--model-only` to write that too")]
    NoFirmware,
    #[error(
        "the flash at {0:#x} holds something that is not kernlet's. Nothing was erased; add `--overwrite` to replace it"
    )]
    Foreign(u32),
    #[error(
        "the flash at {0:#x} is one of two slots for updates; give both with `--slot`, so that the other's model cannot win"
    )]
    OneOfTwo(u32),
    #[error("cannot read the flash at {address:#x} ({reason}); `--overwrite` writes without looking")]
    Read { address: u32, reason: String },
    #[error("the flash does not read back as it was written; check the board's supply, and flash it again")]
    ReadBack,
    #[error("flashing failed ({0}); check the wires and any write protection, and flash the board again")]
    Write(String),
    #[error("the flash was written and read back, but the chip did not reset ({0}); switch it off and on")]
    Reset(String),
}

impl From<FlashError> for crate::Error {
    fn from(error: FlashError) -> Self {
        DeviceError::Flash(error).into()
    }
}

/// probe-rs's outermost message seldom says what happened, so this gives its causes too.
fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(|error| error.to_string().trim_end_matches('.').to_owned()).collect::<Vec<_>>().join(": ")
}
