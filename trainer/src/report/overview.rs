//! The top of the page: what the model does, its main figures, and what to beware of.

use super::Report;
use super::page::Page;
use super::words::{NO_SKILL, count, figure, percent, plural, shortened, size};
use crate::device::{Cost, check_fit};

/// A few names in a sentence, or else their number.
fn named<'a>(names: impl Iterator<Item = &'a str>, noun: &str) -> String {
    match &names.map(|name| shortened(name, 40)).collect::<Vec<_>>()[..] {
        [one] => one.clone(),
        [first @ .., last] if first.len() < 4 => format!("{} and {last}", first.join(", ")),
        many => plural(many.len(), noun),
    }
}

pub(super) fn write(report: &Report<'_>, page: &mut Page) {
    let Report { model, notes, shown, board, .. } = report;
    let (evaluation, noun) = (&shown.evaluation, report.noun());
    let answer = match model.class_column() {
        Some(column) => format!("{column}, one of {},", plural(model.outputs().len(), "class")),
        None => named(shown.truth.names.iter().map(String::as_str), "output"),
    };
    let mut text = format!("This model predicts {answer} from {}", named(model.inputs(), "input"));
    text.extend(model.bag_column().map(|column| format!(" of the items in each {column}")));
    text.extend(
        model.task_column().map(|column| format!(", for each of {} values of {column}", model.task_count())),
    );
    text.extend(notes.as_ref().map(|notes| format!(". It was fitted to {}", plural(notes.rows, noun))));
    let is_assessed = report.training.map(|(_, trained)| trained.assessment.is_some());
    text += &match is_assessed {
        Some(true) => {
            format!(
                ". Its errors are those of {}, each predicted by a model that was tuned and fitted without it.",
                report.rows()
            )
        }
        Some(false) => ".".into(),
        None => format!(". Here it is tested on {}.", report.rows()),
    };
    page.paragraph(text);

    let mut tiles = match (&evaluation.confusion, &evaluation.outputs[..]) {
        (Some(confusion), _) => vec![(percent(confusion.accuracy), format!("of {noun}s classed correctly"))],
        (None, [one]) => vec![(figure(one.rmse), "RMS error".into())],
        (None, _) => Vec::new(),
    };
    if evaluation.confusion.is_none() && !evaluation.error.is_nan() {
        tiles.push((figure(evaluation.error), "of the error of predicting the mean".into()));
    }
    let cost = Cost::of(model, board);
    tiles.push((size(cost.flash_bytes), "of flash, without the code".into()));
    tiles.push((size(cost.ram_bytes), "of RAM, with the stack".into()));
    let to_finish = cost
        .item_cycles
        .map_or(String::new(), |_| format!(" an item, and {} to finish,", count(cost.cycles as usize)));
    let cycles = count(cost.item_cycles.unwrap_or(cost.cycles) as usize);
    tiles.push((cycles, format!("cycles{to_finish} at worst on the {} (estimated)", board.name)));
    page.tiles(tiles);

    if is_assessed == Some(false) {
        page.warning(format!(
            "No {noun}s were held out. The errors on this page are those of the training {noun}s, and flatter the model."
        ));
    }
    let has_skill = |confusion: &crate::Confusion| confusion.accuracy > confusion.accuracy_of_commonest;
    if !evaluation
        .confusion
        .as_ref()
        .map_or(evaluation.error.is_nan() || evaluation.error <= NO_SKILL, has_skill)
    {
        page.warning("The model shows no skill: always giving the same answer would do as well.");
    }
    let unfamiliar = shown.predictions.unfamiliar().iter().filter(|&&flag| flag).count();
    if 10 * unfamiliar > evaluation.rows && report.training.is_none() {
        page.warning(format!(
            "The model flags {} as unlike its training data. Neither their values nor their intervals can be trusted.",
            plural(unfamiliar, noun)
        ));
    }
    if notes.as_ref().is_some_and(|notes| notes.unconverged) {
        page.warning("The solver stopped before it converged.");
    }
    if let Err(problem) = check_fit(model, board) {
        page.warning(format!("As it stands, {problem}."));
    }
}
