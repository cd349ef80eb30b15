//! A classifier's confusion matrix, and its commonest mistakes.

use super::Report;
use super::accuracy::by_task;
use super::chart::{Axis, Chart, Shades};
use super::page::{Cell, Page};
use super::words::{count, percent, shortened};
use crate::{Confusion, Matrix};

/// With more classes the counts do not fit across a page.
const MOST_COUNTED: usize = 14;
const MOST_MISTAKES: usize = 12;

pub(super) fn write(report: &Report<'_>, confusion: &Confusion, page: &mut Page) {
    let Confusion { accuracy, accuracy_of_commonest, classes, counts } = confusion;
    let totals: Vec<usize> = counts.iter().map(|counts| counts.iter().sum()).collect();
    let share = |truth: usize, found: usize| counts[truth][found] as f64 / totals[truth] as f64;
    page.section("Predictions against the truth");
    page.paragraph(format!(
        "Of the {}, {} got their true class. Always naming the commonest class would give {}. In this confusion matrix, a row is a true class and a column is what the model named.",
        report.rows(),
        percent(*accuracy),
        percent(*accuracy_of_commonest)
    ));
    if classes.len() <= MOST_COUNTED {
        let names: Vec<_> = classes.iter().map(|name| shortened(name, 30)).collect();
        let header: Vec<_> =
            ["true \\ named"].into_iter().chain(names.iter().map(String::as_str)).chain(["right"]).collect();
        let line = |truth: usize| {
            let cell = |found: usize| Cell::Shaded(count(counts[truth][found]), share(truth, found).sqrt());
            let cells =
                [Cell::Heading(classes[truth].clone())].into_iter().chain((0..classes.len()).map(cell));
            cells.chain([Cell::Figure(percent(share(truth, truth)))]).collect()
        };
        page.table(&header, (0..classes.len()).map(line));
    } else {
        let shares = Matrix::from_fn(classes.len(), classes.len(), share);
        let key = (Axis::between("share of the true class", 0.0, 1.0), Shades::BLUE);
        page.figures(1, [(Chart::matrix([640, 500], classes, &shares, key).svg(), String::new())]);
        let cells = (0..classes.len()).flat_map(|truth| (0..classes.len()).map(move |found| (truth, found)));
        let mut mistakes: Vec<_> =
            cells.filter(|&(truth, found)| truth != found && counts[truth][found] > 0).collect();
        mistakes.sort_by_key(|&(truth, found)| std::cmp::Reverse(counts[truth][found]));
        let line = |(truth, found): (usize, usize)| {
            let names = [truth, found].map(|class| Cell::Text(classes[class].clone()));
            names
                .into_iter()
                .chain([count(counts[truth][found]), percent(share(truth, found))].map(Cell::Figure))
                .collect()
        };
        let header = ["commonest mistakes: true", "named", "times", "of the true class"];
        page.table(&header, mistakes.into_iter().take(MOST_MISTAKES).map(line));
    }
    by_task(report, page, "share of wrong classes", |tasks| {
        let mut sums = vec![(0.0, 0.0); report.model.task_count()];
        for (row, (&task, &found)) in
            tasks.iter().zip(report.shown.predictions.classes().unwrap_or_default()).enumerate()
        {
            let (code, (wrong, rows)) =
                (report.shown.truth.values[(row, found as usize)], &mut sums[task as usize]);
            if !code.is_nan() {
                (*wrong, *rows) = (*wrong + 1.0 - code, *rows + 1.0);
            }
        }
        sums.into_iter().map(|(wrong, rows)| wrong / rows).collect()
    });
}
