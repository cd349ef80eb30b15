//! Which inputs matter: how far the model's answers move when one is shuffled among the rows.

use std::ops::Range;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Report;
use super::chart::{Chart, WHOLE};
use super::page::{Cell, Page};
use super::words::{figure, shortened};
use crate::{Queries, Result, linalg, random};

/// With more inputs, neighbours are shuffled together.
const MOST_BANDS: usize = 128;
const MOST_LINES: usize = 12;

pub(super) struct Importance {
    /// In the order of the inputs, and then the task.
    effects: Vec<Effect>,
    is_spectrum: bool,
}

struct Effect {
    name: String,
    /// Empty for the task.
    inputs: Range<usize>,
    size: f64,
}

impl Importance {
    fn ranked(&self) -> Vec<&Effect> {
        let mut ranked: Vec<_> = self.effects.iter().collect();
        ranked.sort_by(|a, b| b.size.total_cmp(&a.size));
        ranked
    }

    /// From the one that matters most.
    pub fn ranked_inputs(&self) -> impl Iterator<Item = usize> {
        self.ranked().into_iter().filter_map(|effect| effect.inputs.clone().next())
    }
}

/// Up to so many of the rows or bags that are shown, with a bounded number of items.
pub(super) fn sample(report: &Report<'_>, most: usize) -> Queries {
    const MOST_ITEMS: usize = 20_000;
    let (all, items, mut sample) =
        (&report.shown.queries, report.items().collect::<Vec<_>>(), Queries::default());
    let (rows, spans) = (random::sample(report.shown.evaluation.rows, most, 0), all.spans());
    for &row in &rows {
        let span = spans.get(row).cloned().unwrap_or(row..row + 1);
        let kept = span.clone().step_by(span.len().div_ceil(MOST_ITEMS / rows.len()));
        sample.bags.extend((!spans.is_empty()).then(|| kept.len()));
        sample.inputs.extend(kept.flat_map(|item| items[item]));
        sample.tasks.extend(all.tasks.get(row));
    }
    sample
}

pub(super) fn measure(report: &Report<'_>) -> Result<Importance> {
    /// In bytes of the model, read once for each row and band.
    const WORK: usize = 1 << 31;
    let (model, names) = (&report.model, report.model.inputs().collect::<Vec<_>>());
    let each = names.len().div_ceil(MOST_BANDS);
    let rows = (WORK / (model.flash_bytes() * names.len().div_ceil(each))).clamp(50, 1000);
    let queries = sample(report, rows);
    let before = crate::predict(model, &queries)?;
    let spreads: Vec<_> = report.shown.evaluation.outputs.iter().map(|output| output.rmse_of_mean).collect();
    let shuffled = |count: usize| {
        let mut order: Vec<_> = (0..count).collect();
        order.shuffle(&mut random::seeded(0));
        order.into_iter().enumerate()
    };
    let effect = |(name, inputs): (String, Range<usize>)| {
        let mut moved = queries.clone();
        for (row, other) in shuffled(queries.inputs.len() / names.len()) {
            inputs
                .clone()
                .for_each(|j| moved.inputs[row * names.len() + j] = queries.inputs[other * names.len() + j]);
        }
        if inputs.is_empty() {
            shuffled(queries.tasks.len()).for_each(|(row, other)| moved.tasks[row] = queries.tasks[other]);
        }
        // A mixture of rows can be so strange that the model overflows on it.
        let size = crate::predict(model, &moved).map_or(f64::INFINITY, |after| {
            let changes = before.rows().zip(after.rows()).flat_map(|(before, after)| {
                before
                    .iter()
                    .zip(after)
                    .zip(&spreads)
                    .map(|((&a, &b), spread)| (f64::from(a) - f64::from(b)) / spread)
            });
            linalg::rms(changes.filter(|change| change.is_finite()))
        });
        Effect { name, inputs, size }
    };
    let band = |first: usize| match names[first..names.len().min(first + each)] {
        [a, .., b] => {
            (format!("{} to {}", shortened(a, 40), shortened(b, 40)), first..names.len().min(first + each))
        }
        _ => (names[first].to_owned(), first..first + 1),
    };
    let task = model.task_column().map(|column| (format!("{column} (the task)"), 0..0));
    let bands: Vec<_> = (0..names.len()).step_by(each).map(band).chain(task).collect();
    let is_spectrum =
        matches!(report.notes, Some(crate::Notes { preparation: crate::Preparation::Spectrum { .. }, .. }));
    Ok(Importance { effects: bands.into_par_iter().map(effect).collect(), is_spectrum })
}

pub(super) fn write(importance: &Importance, page: &mut Page) {
    let (effects, ranked) = (&importance.effects, importance.ranked());
    page.section("Which inputs matter");
    page.paragraph(format!(
        "Each input in turn was shuffled among the rows. Its effect is how far the model's answers then moved, in standard deviations of the outputs. This shows what the model relies on, not what is a cause. {}",
        if importance.is_spectrum {
            "Shuffling one point of a spectrum makes a spike that no real one has, so compare the effects only with each other."
        } else {
            "Inputs that follow each other closely can share an effect, or inflate it."
        }
    ));
    if effects.len() > MOST_LINES {
        let (names, sizes): (Vec<_>, Vec<_>) = effects
            .iter()
            .map(|effect| (effect.name.split(" to ").next().unwrap_or_default(), effect.size))
            .unzip();
        let caption = "All the inputs, in their order. The table has those with the largest effects.";
        page.figures(1, [(Chart::columns(WHOLE, &names, &sizes, "effect").svg(), caption.into())]);
    }
    let largest =
        effects.iter().map(|effect| effect.size).filter(|size| size.is_finite()).fold(0.0, f64::max);
    let line = |effect: &&Effect| {
        vec![
            Cell::Text(effect.name.clone()),
            Cell::Figure(figure(effect.size)),
            Cell::Bar(effect.size / largest),
        ]
    };
    page.table(&["input", "effect", ""], ranked.iter().take(MOST_LINES).map(line));
}
