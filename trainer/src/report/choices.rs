//! What training chose, what each choice means, and why it was made.

use super::Report;
use super::page::{Cell, Page};
use super::words::{count, coverage, figure, percent, plural, size};
use crate::{Centres, Family, HeldOutBy, Notes, Preparation, Select, Settings, Validation};

const GIVEN: &str = "The settings gave it.";

/// What was chosen, what that means, and why, which only the settings can tell.
type Choice = (String, String, Option<String>);

pub(super) fn write(report: &Report<'_>, page: &mut Page) {
    let Some(notes) = &report.notes else { return };
    let settings = report.training.map(|(settings, _)| settings);
    let choices = [
        ("Pooling", pooling(notes, settings)),
        ("Inputs", inputs(notes)),
        ("Categories", categories(report)),
        ("Kernel", Some(kernel(notes, settings))),
        ("Regularisation", Some(filter(notes, settings))),
        ("Coupling", coupling(report, notes, settings)),
        ("Size", Some(extent(report, notes, settings))),
        ("Overload", overload(notes)),
        ("Validation", validation(report, notes)),
    ];
    page.section("What was chosen, and why");
    let row = |(topic, choice): (&str, Option<Choice>)| {
        let (chosen, meaning, reason) = choice?;
        let text = format!("{meaning} {}", reason.unwrap_or_default());
        Some(vec![Cell::Heading(topic.into()), Cell::Chosen(chosen), Cell::Text(text)])
    };
    page.table(&[], choices.into_iter().filter_map(row));
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn pooling(notes: &Notes, settings: Option<&Settings>) -> Option<Choice> {
    let bags = notes.bags.as_ref()?;
    let (chosen, meaning) = match bags.clusters.len() {
        1 => ("the mean of the items".into(), "Every item of a bag counts alike."),
        clusters => (
            format!("cluster {} of {clusters}", bags.cluster),
            "The items fall into clusters. A bag is summed up by the mean of its items, each weighted by how surely it belongs to this one.",
        ),
    };
    let reason = settings.map(|settings| match bags.select {
        _ if settings.cluster.is_some() || settings.clusters == Some(1) => GIVEN,
        Select::Validation => "It did best in validation.",
        Select::Mte => "It gave the least training error.",
        Select::Msv => "It needed the fewest support vectors.",
    });
    Some((chosen, meaning.into(), reason.map(String::from)))
}

fn inputs(notes: &Notes) -> Option<Choice> {
    let reason = Some("This beat standardising each input in validation.".into());
    let (chosen, meaning, reason) = match notes.preparation {
        _ if notes.gamma.is_some() => return None,
        Preparation::Standard => (
            "standardised".into(),
            "Each input is scaled by its own spread, inside the model, so the board takes raw units.",
            None,
        ),
        Preparation::OneScale => ("one scale for all".into(), "The inputs keep their proportions.", reason),
        Preparation::Spectrum { normalised, derivative } => {
            let derivative = ["first", "second"]
                .get(derivative.wrapping_sub(1))
                .map(|order| format!("{order} derivative"));
            let chosen =
                joined([Some("a spectrum".into()), normalised.then(|| "normalised".into()), derivative]);
            (
                chosen,
                "Neighbouring inputs follow each other, so they are taken as one curve and reduced to its principal components.",
                reason,
            )
        }
    };
    Some((chosen, meaning.into(), reason))
}

fn categories(report: &Report<'_>) -> Option<Choice> {
    let listed = super::words::categories(&report.model);
    let meaning = format!("The board takes a category as its index: {}.", listed.join("; "));
    (!listed.is_empty()).then(|| (format!("{} of text", plural(listed.len(), "input")), meaning, None))
}

fn kernel(notes: &Notes, settings: Option<&Settings>) -> Choice {
    let (name, meaning) = match notes.kernel {
        Family::Linear => ("linear", "The answer is a weighted sum of the inputs."),
        Family::Polynomial => ("polynomial", "The answer is a polynomial in the inputs."),
        Family::Gaussian if notes.learned => {
            ("Gaussian", "The answer is a sum of smooth bumps, whose places and shape were learned.")
        }
        Family::Gaussian => (
            "Gaussian",
            "The answer is a sum of smooth bumps, whose width is in standard deviations of the inputs.",
        ),
        Family::Helmholtz => (
            "Helmholtz",
            "The field is the sum of a divergence-free part, with the share γ, and a curl-free part.",
        ),
    };
    let chosen = joined([
        Some(name.into()),
        notes.degree.map(|degree| format!("degree {degree}")),
        notes.width.map(|width| format!("width {}", figure(width))),
        notes.gamma.map(|gamma| format!("γ {gamma}")),
    ]);
    let reason = settings.map(|settings| match (settings.kernel.is_some() || settings.field, notes.width) {
        (true, Some(_)) if settings.width.is_none() => "The settings gave the kernel, and validation its width.",
        (true, _) => GIVEN,
        (false, _) => "Validation compared the kernels that the settings allow, and keeps the simpler where two are close.",
    });
    (chosen, meaning.into(), reason.map(String::from))
}

fn filter(notes: &Notes, settings: Option<&Settings>) -> Choice {
    let chosen = joined([
        Some(notes.filter.clone()),
        notes.lambda.map(|lambda| format!("λ {}", figure(lambda))),
        notes.iterations.map(|steps| plural(steps as usize, "iteration")),
    ]);
    let meaning = match notes.lambda {
        Some(_) => "A larger λ gives a smoother fit, and a smaller one follows the noise.",
        None => "Fewer iterations give a smoother fit, and more follow the noise.",
    };
    let reason = settings.map(|settings| match settings.lambda.is_some() || settings.iterations.is_some() {
        true => GIVEN,
        false => "Validation set it, allowing for the board's rounding.",
    });
    (chosen, meaning.into(), reason.map(String::from))
}

fn coupling(report: &Report<'_>, notes: &Notes, settings: Option<&Settings>) -> Option<Choice> {
    let (things, _) = super::coupling::related(report)?;
    let meaning = match notes.coupling.as_str() {
        "independent" => format!("The {things} borrow nothing from each other."),
        "common" => format!("The {things} share a common part, and each adds its own."),
        "learned" => format!("The {things} are mixtures of a few patterns that were found in the data."),
        "parabola" | "polynomial" => format!("The {things} lie on a polynomial."),
        "smooth" => format!("Neighbouring {things} are alike."),
        _ => format!("The {things} are related by a matrix that was supplied."),
    };
    let reason = settings.map(|settings| match (&settings.coupling, notes.coupling.as_str()) {
        (Some(_), _) => GIVEN,
        (None, "independent") => {
            "That is the default, which stays unless another coupling is tried and does clearly better."
        }
        (None, _) => "It did best in validation.",
    });
    Some((
        joined([Some(notes.coupling.clone()), notes.coupling_detail.clone()]),
        meaning,
        reason.map(String::from),
    ))
}

fn extent(report: &Report<'_>, notes: &Notes, settings: Option<&Settings>) -> Choice {
    let shape = report.model.shape();
    let chosen = joined([
        Some(match shape.centres {
            0 => "no centres".into(),
            centres => plural(centres, if notes.learned { "learned centre" } else { "centre" }),
        }),
        shape.axes.map(|axes| format!("{axes} {}", if axes == 1 { "axis" } else { "axes" })),
        (shape.linear && shape.centres > 0).then(|| "a linear part".into()),
        (shape.values < shape.outputs && notes.gamma.is_none()).then(|| format!("rank {}", shape.values)),
        Some(if shape.half { "16-bit" } else { "32-bit" }.into()),
    ]);
    let meaning = match shape.centres {
        0 => "A linear model stores only its weights.",
        _ => "A centre is a stored point that each query is compared with, so centres cost flash and cycles.",
    };
    let reason = settings.and_then(|settings| match (budget(settings).as_str(), settings.centres) {
        (_, Centres::Count(_) | Centres::All) => Some(GIVEN.into()),
        ("", _) if settings.plain => {
            (shape.centres > 0).then(|| "It has as many as the rows give and the board holds.".into())
        }
        ("", _) if report.training?.1.tradeoffs.is_empty() => None,
        ("", _) => Some("It is the cheapest model within 1% of the best validation error.".into()),
        (budget, _) => Some(format!("It is the most accurate model within {budget}.")),
    });
    (chosen, meaning.into(), reason)
}

fn budget(settings: &Settings) -> String {
    let flash = settings.max_flash.map(|bytes| format!("{} of flash", size(bytes)));
    let cycles = settings.max_cycles.map(|cycles| format!("{} cycles", count(cycles as usize)));
    [flash, cycles].into_iter().flatten().collect::<Vec<_>>().join(" and ")
}

fn overload(notes: &Notes) -> Option<Choice> {
    let own = notes.background.as_ref()?;
    let reading = if own.own_weights { "the weighted sum of" } else { "the profile's amplitude in" };
    let mut meaning =
        "The curve is a background. What is left of a scan without it, the residual, gives the overload."
            .to_owned();
    if let (Some(rmse), Some(margin), Some(share)) = (own.rmse, own.margin, own.coverage) {
        let (rmse, margin, share) = (figure(rmse), figure(margin), coverage(share));
        meaning += &format!(" On held-out subjects its RMS error was {rmse}, and ±{margin} covers {share}.");
    }
    Some((format!("{} × {reading} the residual", own.calibration), meaning, None))
}

fn validation(report: &Report<'_>, notes: &Notes) -> Option<Choice> {
    let (held_out, noun) = (notes.held_out.as_ref()?, report.noun());
    let (how, why) = match held_out.by {
        HeldOutBy::Rows => ("", ""),
        HeldOutBy::Groups => (", in whole groups", ""),
        HeldOutBy::Blocks => {
            (", in whole blocks", "Neighbouring rows are near copies, so they stay together. ")
        }
    };
    let result = |share: f32| if held_out.accuracy.is_some() { percent(share) } else { figure(share) };
    let mut meaning = format!(
        "{why}Tuning, fitting and export were repeated without them, and the board's code predicted them: {}{} {}",
        if held_out.accuracy.is_some() { "" } else { "the error was " },
        result(held_out.accuracy.unwrap_or(held_out.error)),
        if held_out.accuracy.is_some() { "were right" } else { "of the mean's" },
    );
    meaning.extend(held_out.outlying.map(|own| format!(", and {} on the most outlying tenth", result(own))));
    Some((format!("{} held out{how}", plural(held_out.rows, noun)), meaning + ".", None))
}

/// The settings in force that the choices above do not show, defaults included.
pub(super) fn settings(settings: &Settings) -> String {
    let validation = match settings.validation {
        Validation::Auto => "automatic".into(),
        Validation::Folds(folds) => format!("{folds} folds"),
        Validation::LeaveOneOut => "leave-one-out".into(),
    };
    joined([
        Some(format!("board {}", settings.board.name)),
        Some(budget(settings)).filter(|budget| !budget.is_empty()).map(|budget| format!("budget {budget}")),
        Some(format!("filter {}", settings.filter.name())),
        settings.plain.then(|| "plain".into()),
        Some(format!("validation {validation}")),
        settings.assess.then(|| format!("coverage {}", settings.coverage)),
        Some(format!("seed {}", settings.seed)),
    ])
}
