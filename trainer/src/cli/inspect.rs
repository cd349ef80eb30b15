//! `kernlet inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use kernlet::device::{self, Cost};
use kernlet::{Board, ModelFile};
use serde_json::{Value, json};

use crate::arguments::BoardOption;
use crate::text::{self, line};
use crate::{Outcome, bar};

#[derive(clap::Args)]
pub struct Options {
    /// A model file
    model: PathBuf,
    /// Count the cycles of one prediction on the emulated board, instead of estimating them from the
    /// model's shape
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
    let estimate = Cost::of(&model, board);
    let cost = Cost { cycles: count.map_or(estimate.cycles, |count| count.cycles), ..estimate };
    if options.json {
        let mut report = describe(&file, board, cost);
        report["measured"] = json!(options.measure);
        report["instructions"] = json!(count.map(|count| count.instructions));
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
        text += &text::choices(&model, &notes);
        text += &line("fitted", text::plural(notes.rows, "row"));
        text.extend(notes.held_out.as_ref().map(text::held_out));
    }
    let how = count.map_or("estimated".into(), |count| {
        format!("from {} emulated", text::plural(count.instructions as usize, "instruction"))
    });
    Ok(write!(io::stdout(), "{text}{}", text::cost(&model, board, cost, &how))?)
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
    let mut report = json!({
        "id": model.id(),
        "columns_hash": model.columns_hash(),
        "inputs": model.inputs().collect::<Vec<_>>(),
        "outputs": model.outputs().collect::<Vec<_>>(),
        "class_column": model.class_column(),
        "task_column": model.task_column(),
        "tasks": model.tasks().collect::<Vec<_>>(),
        "positions": model.positions(),
        "centres": model.centres(),
        "rank": model.rank(),
        "board": board.name,
        "fits": device::check_fit(&model, board).is_ok(),
        "flash_bytes": cost.flash_bytes,
        "ram_bytes": cost.ram_bytes,
        "cycles": cost.cycles,
    });
    if let Ok(Value::Object(notes)) = serde_json::from_slice(model.notes()) {
        notes.into_iter().for_each(|(key, value)| {
            _ = report.as_object_mut().map(|report| report.entry(key).or_insert(value))
        });
    }
    report
}
