//! Numbers and names as people read them.

use crate::{Model, Tradeoff};

/// Three significant digits, or the whole number if that has more.
pub fn figure(value: impl Into<f64>) -> String {
    let value = value.into();
    match value.abs() {
        0.0 => "0".into(),
        size if size.is_nan() => "–".into(),
        size @ 1e-3..1e6 => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// With commas between thousands.
pub fn count(value: usize) -> String {
    indicatif::HumanCount(value as u64).to_string()
}

/// A count and its noun.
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

/// In bytes, or in KiB.
pub fn size(bytes: usize) -> String {
    if bytes < 10_000 {
        format!("{} bytes", count(bytes))
    } else {
        format!("{:.1} KiB", bytes as f64 / 1024.0)
    }
}

/// Users' text, with no control characters for a terminal to obey.
pub fn shown(name: &str) -> String {
    name.replace(char::is_control, " ")
}

/// A share, to a tenth of a percent.
pub fn percent(share: impl Into<f64>) -> String {
    let share = share.into();
    if share.is_nan() { figure(share) } else { format!("{:.1}%", 100.0 * share) }
}

/// A share that was asked for, with no needless decimal.
pub fn coverage(share: f32) -> String {
    percent(share).replace(".0%", "%")
}

/// Users' text, with its middle left out if it has more than `most` characters.
pub(super) fn shortened(name: &str, most: usize) -> String {
    let letters: Vec<_> = shown(name).chars().collect();
    if letters.len() <= most {
        return String::from_iter(letters);
    }
    letters[..most / 2].iter().chain(&['…']).chain(&letters[letters.len() - (most - 1) / 2..]).collect()
}

/// An error above this share of that of predicting the mean shows no skill.
pub const NO_SKILL: f64 = 0.98;

/// What kind of model a point of the curve of accuracy against cost is.
pub fn model(point: &Tradeoff) -> String {
    let centres = plural(point.centres, if point.learned { "learned centre" } else { "centre" });
    (if point.centres == 0 { "linear".into() } else { centres })
        + if point.precision == 16 { ", 16-bit" } else { "" }
}

/// So many evenly spaced points of that curve, and the chosen one.
pub fn few(curve: &[Tradeoff], most: usize) -> impl Iterator<Item = &Tradeoff> {
    let is_spaced = move |index| (0..most).any(|step| step * (curve.len() - 1) / (most - 1).max(1) == index);
    curve
        .iter()
        .enumerate()
        .filter(move |&(index, point)| point.chosen || is_spaced(index))
        .map(|(_, point)| point)
}

/// For each input that is a category, its name and its first few categories with their indices.
pub fn categories(model: &Model<'_>) -> Vec<String> {
    const MOST: usize = 8;
    let describe = |(input, name): (usize, &str)| {
        let all = model.categories(input);
        let more = (all.len() > MOST).then(|| format!("and {} more", all.len() - MOST));
        let first =
            all.take(MOST).enumerate().map(|(index, name)| format!("{index} {}", shortened(name, 30)));
        let listed: Vec<_> = first.chain(more).collect();
        (!listed.is_empty()).then(|| format!("{} is {}", shown(name), listed.join(", ")))
    };
    model.inputs().enumerate().filter_map(describe).collect()
}
