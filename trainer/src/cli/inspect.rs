//! `kernlet inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::background::Scan;
use kernlet::device::{self, Cost};
use kernlet::{Board, ModelFile};
use serde_json::{Value, json};

use crate::arguments::BoardOption;
use crate::text::{self, line};
use crate::{Outcome, bar, summary};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kernlet inspect tecator.kern --board microbit --measure")]
pub struct Options {
    /// A model file
    model: PathBuf,
    /// Count the cycles of one prediction on the emulated board, instead of stating the worst case
    /// for the model's shape
    #[arg(long)]
    measure: bool,
    #[command(flatten)]
    board: BoardOption,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Outcome {
    let (file, board) = (ModelFile::load(&options.model)?, options.board.board);
    let model = file.open();
    let count = options
        .measure
        .then(|| bar::with_bar(|progress| device::measure(board, &file, progress)))
        .transpose()?;
    let scan = if options.measure { measure_scan(board, &file)? } else { None };
    let worst = Cost::of(&model, board);
    let cost = count.map_or(worst, |count| Cost {
        cycles: count.prediction.cycles,
        item_cycles: count.item.map(|item| item.cycles),
        ..worst
    });
    let instructions =
        count.map(|count| count.prediction.instructions + count.item.map_or(0, |item| item.instructions));
    if options.json {
        let mut report = describe(&file, board, cost);
        report["measured"] = json!(options.measure);
        report["instructions"] = json!(instructions);
        report["worst_cycles"] = json!(worst.cycles);
        report["sample_cycles"] = json!(scan.map(|[sample, _]| sample));
        report["overload_cycles"] = json!(scan.map(|[_, overload]| overload));
        return crate::print_json(&report);
    }

    let mut text =
        line("model", format!("id {:#010x}, columns hash {:#010x}", model.id(), model.columns_hash()));
    text += &names("inputs", model.inputs());
    text += &names(if model.class_column().is_some() { "classes" } else { "outputs" }, model.outputs());
    text += &names("tasks", model.tasks());
    if let Some([first, .., last]) = model.positions() {
        text += &line("positions", format!("{first} to {last}"));
    }
    if let Some(notes) = file.notes() {
        text += &summary::choices(&model, &notes);
        text += &line("fitted", summary::rows(&model, notes.rows));
        text.extend(notes.held_out.as_ref().map(|own| summary::held_out(&model, own)));
    }
    text += &summary::cost(&model, board, cost, instructions);
    if let Some([sample, overload]) = scan.map(|counts| counts.map(|cycles| text::count(cycles as usize))) {
        text += &line("scan", format!("{sample} cycles for a sample, and {overload} for the overload"));
    }
    Ok(write!(io::stdout(), "{text}")?)
}

/// If the model reads scans, the cycles of the slowest sample and of the overload.
fn measure_scan(board: &'static Board, file: &ModelFile) -> kernlet::Result<Option<[u64; 2]>> {
    let model = file.open();
    let Some(positions) = model.background().and(model.positions()) else { return Ok(None) };
    let samples = positions.iter().map(|&position| [position, 1.0]).collect();
    let scan = Scan { inputs: model.test_inputs().into(), samples };
    let counts = bar::with_bar(|progress| device::measure_scan(board, file, &scan, progress))?;
    let [_, samples @ .., overload] = &counts[..] else { return Ok(None) };
    Ok(samples.iter().map(|sample| sample.cycles).max().map(|sample| [sample, overload.cycles]))
}

fn names<'a>(label: &str, names: impl Iterator<Item = &'a str>) -> String {
    const MOST: usize = 10;
    let mut names: Vec<_> = names.map(text::shown).collect();
    let count = names.len();
    if count > MOST {
        names.splice(MOST / 2..count - 2, ["…".into()]);
    }
    if count == 0 { String::new() } else { line(label, format!("{count}: {}", names.join(", "))) }
}

/// Everything about a model, for `--json`.
pub fn describe(file: &ModelFile, board: &'static Board, cost: Cost) -> Value {
    let model = file.open();
    let shape = model.shape();
    let mut report = json!({
        "id": model.id(),
        "columns_hash": model.columns_hash(),
        "inputs": model.inputs().collect::<Vec<_>>(),
        "categories": (0..model.inputs().len()).map(|input| model.categories(input).collect()).collect::<Vec<Vec<_>>>(),
        "outputs": model.outputs().collect::<Vec<_>>(),
        "class_column": model.class_column(),
        "task_column": model.task_column(),
        "tasks": model.tasks().collect::<Vec<_>>(),
        "positions": model.positions(),
        "bag_column": model.bag_column(),
        "centres": shape.centres,
        "axes": shape.axes,
        "rank": shape.values,
        "precision": if shape.half { 16 } else { 32 },
        "margins": model.margins(),
        "board": board.name,
        "fits": device::check_fit(&model, board).is_ok(),
        "flash_bytes": cost.flash_bytes,
        "ram_bytes": cost.ram_bytes,
        "cycles": cost.cycles,
        "item_cycles": cost.item_cycles,
    });
    if let Ok(Value::Object(notes)) = serde_json::from_slice(model.notes()) {
        notes.into_iter().for_each(|(key, value)| {
            _ = report.as_object_mut().map(|report| report.entry(key).or_insert(value))
        });
    }
    report
}
