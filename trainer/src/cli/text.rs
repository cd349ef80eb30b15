//! Models and errors in words, for people.

use std::borrow::Cow;

use kernlet::device::{Cost, check_fit};
use kernlet::{Board, Confusion, Evaluation, HeldOut, HeldOutBy, Model, Notes};

/// A longer list shows only its ends.
const MOST_LINES: usize = 16;

/// A labelled line of a summary.
pub fn line(label: &str, text: impl AsRef<str>) -> String {
    format!("{label:<10}{}\n", text.as_ref())
}

/// Three significant digits, or the whole number if that has more.
pub fn figure(value: impl Into<f64>) -> String {
    let value = value.into();
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// With commas between thousands.
pub fn count(value: usize) -> String {
    indicatif::HumanCount(value as u64).to_string()
}

pub fn plural(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 {
            ""
        } else if noun.ends_with('s') {
            "es"
        } else {
            "s"
        }
    )
}

fn size(bytes: usize) -> String {
    if bytes < 10_000 {
        format!("{} bytes", count(bytes))
    } else {
        format!("{:.1} KiB", bytes as f64 / 1024.0)
    }
}

/// Users' text, with no control characters for the terminal to obey.
pub fn shown(name: &str) -> String {
    name.replace(char::is_control, " ")
}

/// Users' text for a CSV cell. A spreadsheet would run text that starts like a formula, unless an
/// apostrophe leads it.
pub fn cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// What training chose.
pub fn choices(model: &Model<'_>, notes: &Notes) -> String {
    let list = |parts: &[Option<String>]| parts.iter().flatten().cloned().collect::<Vec<_>>().join(", ");
    let named = |name: &str, value: Option<f32>| value.map(|value| format!("{name} {}", figure(value)));
    let kernel = [
        Some(format!("{:?}", notes.kernel).to_lowercase()),
        notes.degree.map(|degree| format!("degree {degree}")),
        named("width", notes.width),
        notes.gamma.map(|gamma| format!("γ {gamma}")),
        (model.centres() > 0).then(|| plural(model.centres(), "centre")),
    ];
    let filter = [
        Some(notes.filter.clone()),
        named("λ", notes.lambda),
        notes.iterations.map(|steps| plural(steps as usize, "iteration")),
    ];
    let mut text = line("kernel", list(&kernel)) + &line("filter", shown(&list(&filter)));
    if let Some(constant) = &notes.constant {
        let constant: Vec<_> = constant.iter().map(|&value| figure(value)).collect();
        text += &line("constant", format!("({}), in the field and in neither part", constant.join(", ")));
    } else if model.outputs().len() > 1 || model.task_count() > 1 {
        let tasks =
            (model.task_count() > 0).then(|| format!("between {}", plural(model.task_count(), "task")));
        text += &line(
            "coupling",
            shown(&list(&[Some(notes.coupling.clone()), notes.coupling_detail.clone(), tasks])),
        );
    }
    text
}

/// The one figure that says how good a model is.
pub fn verdict(error: f64, accuracy: Option<f64>) -> String {
    const NO_SKILL: f64 = 0.98;
    match accuracy {
        Some(accuracy) => line("accuracy", format!("{:.1}%", 100.0 * accuracy)),
        None if error.is_nan() => line("error", "cannot be set beside the mean's, since no output varies"),
        None => line(
            "error",
            format!(
                "{} of the error of predicting the mean{}",
                figure(error),
                if error > NO_SKILL { ": no skill" } else { "" }
            ),
        ),
    }
}

pub fn held_out(held_out: &HeldOut) -> String {
    let how = match held_out.by {
        HeldOutBy::Rows => "",
        HeldOutBy::Groups => ", in whole groups",
        HeldOutBy::Blocks => ", in whole blocks since neighbouring rows are near copies",
    };
    line("held out", format!("{} that took no part in any choice{how}", plural(held_out.rows, "row")))
        + &verdict(held_out.error.into(), held_out.accuracy.map(f64::from))
}

/// Each output's error, or a classifier's confusion matrix.
pub fn details(evaluation: &Evaluation) -> String {
    if let Some(confusion) = &evaluation.confusion {
        return line(
            "",
            format!("naming the commonest class gives {:.1}%", 100.0 * confusion.accuracy_of_commonest),
        ) + &confusion_matrix(confusion);
    }
    let mut rows: Vec<_> = evaluation
        .outputs
        .iter()
        .map(|output| vec![shown(&output.name), figure(output.rmse), figure(output.rmse_of_mean)])
        .collect();
    if rows.len() > MOST_LINES {
        let hidden = MOST_LINES / 2..rows.len() - MOST_LINES / 2;
        rows.splice(hidden.clone(), [vec![format!("({} more in --json)", hidden.len())]]);
    }
    grid(["output", "RMS error", "of the mean"].map(String::from).into(), rows)
}

fn confusion_matrix(confusion: &Confusion) -> String {
    if confusion.classes.len() > 2 * MOST_LINES {
        return line("", "the confusion matrix is in --json");
    }
    let names = confusion.classes.iter().map(|name| shown(name));
    let rows = names
        .clone()
        .zip(&confusion.counts)
        .map(|(name, counts)| [name].into_iter().chain(counts.iter().map(usize::to_string)).collect());
    grid(["true \\ predicted".into()].into_iter().chain(names).collect(), rows.collect())
}

/// Names on the left, and figures aligned on the right.
fn grid(header: Vec<String>, rows: Vec<Vec<String>>) -> String {
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let aligned = |row: &Vec<String>| {
        let figures: String =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}")).collect();
        line("", format!("{:<1$}{figures}", row[0], widths[0]).trim_end())
    };
    rows.iter().map(aligned).collect()
}

/// What a model needs of a board. `how` says where the cycles come from.
pub fn cost(model: &Model<'_>, board: &'static Board, cost: Cost, how: &str) -> String {
    let needs = format!(
        "{} of flash, {} of RAM, {} cycles ({how})",
        size(cost.flash_bytes),
        size(cost.ram_bytes),
        count(cost.cycles as usize)
    );
    line(board.name, needs)
        + &check_fit(model, board).err().map_or(String::new(), |problem| line("note", problem.to_string()))
}
