//! `kernlet flash`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::ModelFile;
use kernlet::flash::probe_rs::probe::{DebugProbeSelector, list::Lister};
use kernlet::flash::{self, Format, Part, Plan, Region};
use serde_json::json;

use crate::arguments::{BoardOption, bytes, check_destination};
use crate::text::{self, line};
use crate::{Failure, Outcome, bar};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernlet flash iron.kern --board microbit
  kernlet flash iron.kern --image factory.hex
  kernlet flash iron.kern --chip nRF52840_xxAA --slot 0xe0000:64K")]
pub struct Options {
    /// A model file
    model: PathBuf,
    #[command(flatten)]
    board: BoardOption,
    /// Leave the firmware as it is
    #[arg(long)]
    model_only: bool,
    /// Write only the model, into your own firmware on this chip, by its name in probe-rs
    #[arg(long, value_name = "NAME", requires = "slot", conflicts_with = "board")]
    chip: Option<String>,
    /// The whole sectors that your firmware keeps for the model. Give two if it takes updates
    #[arg(long, value_name = "ADDRESS:SIZE", requires = "chip", conflicts_with = "board", value_parser = slot)]
    slot: Vec<Region>,
    /// Write an .elf, .hex or .bin file for a production programmer, and use no probe
    #[arg(long, value_name = "FILE", conflicts_with_all = ["probe", "overwrite", "dry_run", "under_reset"])]
    image: Option<PathBuf>,
    /// The probe to use, if there are several
    #[arg(long, value_name = "VID:PID[:SERIAL]")]
    probe: Option<DebugProbeSelector>,
    /// Erase contents that are not kernlet's
    #[arg(long)]
    overwrite: bool,
    /// Make every check on the chip, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Hold the reset pin while connecting, for a chip whose firmware turns the debug port off
    #[arg(long)]
    under_reset: bool,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

fn slot(text: &str) -> Result<Region, &'static str> {
    let number = |text| u32::try_from(bytes(text).ok()?).ok();
    let region = text.split_once(':').and_then(|(start, bytes)| {
        Some(Region { start: number(start)?, bytes: number(bytes).filter(|&bytes| bytes > 0)? as usize })
    });
    region.ok_or("give an address and a size, such as 0x08060000:128K")
}

pub fn run(options: &Options) -> Outcome {
    let &Options { overwrite, dry_run, under_reset, .. } = options;
    let mut image = None;
    if let Some(path) = &options.image {
        let unknown =
            || Failure::Usage(format!("{}: an image's name must end in .elf, .hex or .bin", path.display()));
        image = Some((path, Format::of(path).ok_or_else(unknown)?));
        check_destination(path, [Some(&options.model)])?;
    }
    let (file, board) = (ModelFile::load(&options.model)?, options.board.board);
    let plan = bar::with_bar(|progress| {
        let plan = match &options.chip {
            Some(chip) => Plan::for_chip(chip, &options.slot, &file)?,
            None if options.model_only => Plan::model_only(board, &file)?,
            None => Plan::firmware_and_model(board, &file, progress)?,
        };
        if let Some((path, format)) = image {
            kernlet::write_whole(path, &plan.image(format)?)?;
        } else {
            let probe = flash::open_probe(&Lister::new(), options.probe.as_ref())?;
            plan.write(probe, flash::Options { overwrite, dry_run, under_reset }, progress)?;
        }
        Ok::<_, kernlet::Error>(plan)
    })?;

    let id = file.open().id();
    if options.json {
        let part =
            |part: &Part| json!({ "name": part.name, "address": part.address, "bytes": part.bytes.len() });
        return crate::print_json(&json!({
            "chip": plan.chip(),
            "id": id,
            "parts": plan.parts().iter().map(part).collect::<Vec<_>>(),
            "image": image.map(|(path, _)| path.to_string_lossy()),
            "verified": image.is_none() && !dry_run,
        }));
    }
    let mut summary = line("chip", plan.chip());
    for Part { name, address, bytes } in plan.parts() {
        let remark = match *name {
            "model" => format!(", id {id:#010x}"),
            "retired" => ", so that no older model in the second slot wins".into(),
            _ => String::new(),
        };
        summary += &line(name, format!("{} at {address:#010x}{remark}", text::size(bytes.len())));
    }
    summary += &match image {
        Some((path, Format::Bin)) => line(
            "wrote",
            format!("{}, to be programmed at {:#010x}", path.display(), plan.parts()[0].address),
        ),
        Some((path, _)) => line("wrote", path.to_string_lossy()),
        None if dry_run => line("dry run", "every check passed, and nothing was written"),
        None => line("flashed", "it reads back as written, and the chip has been reset"),
    };
    Ok(write!(io::stderr(), "{summary}")?)
}
