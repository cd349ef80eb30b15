//! What training tried: the regularisation path, and accuracy against cycles and flash.

use super::Report;
use super::chart::{Axis, BLUE, Chart, GREY, HALF, Mark, ORANGE, Point, WHOLE, ends};
use super::page::{Cell, Page};
use super::words::{count, few, figure, model};
use crate::{Notes, PathPoint, Tradeoff};

const ERROR: &str = "validation error";

pub(super) fn write(report: &Report<'_>, page: &mut Page) {
    let (Some((_, trained)), Some(notes)) = (report.training, &report.notes) else {
        page.section("Regularisation and cost");
        return page.paragraph(
            "The regularisation path and the curve of accuracy against cost come from training, and are in the report of kernlet train.",
        );
    };
    path(&trained.path, notes, page);
    tradeoffs(&trained.tradeoffs, report.board.name, page);
}

fn path(path: &[PathPoint], notes: &Notes, page: &mut Page) {
    /// Where a fit diverges, its error would flatten the rest of the chart.
    const HIGHEST: f64 = 3.0;
    let strength = |lambda: Option<f64>, steps: Option<u32>| lambda.or(steps.map(f64::from));
    let place = |point: &PathPoint| Some([strength(point.lambda, point.iterations)?, point.error]);
    let ceiling = HIGHEST.max(2.0 * ends(path.iter().map(|point| point.error))[0]);
    // A filter with both has a line for each number of iterations.
    let line_of = |point: &PathPoint| point.lambda.and(point.iterations);
    let mut path: Vec<_> =
        path.iter().filter(|point| point.error <= ceiling && place(point).is_some()).collect();
    path.sort_by_key(|point| line_of(point));
    let points: Vec<Point> = path.iter().copied().filter_map(place).collect();
    let Some(first) = path.first() else { return };

    let chosen = strength(notes.lambda.map(f64::from), notes.iterations).filter(|_| !notes.learned);
    let x = Axis::of_sizes(
        if first.lambda.is_some() { "λ" } else { "iterations" },
        points.iter().map(|point| point[0]).chain(chosen),
    );
    let y = Axis::of_sizes(ERROR, points.iter().map(|point| point[1]));
    let line = |line: &[&PathPoint]| {
        let is_chosen = line_of(line[0]).is_none_or(|steps| Some(steps) == notes.iterations);
        Mark::Line(line.iter().copied().filter_map(place).collect(), if is_chosen { BLUE } else { GREY })
    };
    let mut marks: Vec<_> = path.chunk_by(|a, b| line_of(a) == line_of(b)).map(line).collect();
    marks.extend(points.iter().filter(|_| points.len() < 100).map(|&point| Mark::Dot(point, 2.0, BLUE)));
    marks.extend(chosen.map(|chosen| Mark::Line(vec![[chosen, y.low], [chosen, y.high]], ORANGE)));
    page.section("The regularisation path");
    page.paragraph(format!(
        "The validation error, in standard deviations of the outputs, between a fit that is too stiff and one that follows the noise. {}",
        if notes.learned {
            "This is the path of the plain kernel model that the learned centres started from."
        } else {
            "The orange line is the model's. It can lie off the lowest point, since the path is traced on a sample of a long table and the model allows for its size and its rounding."
        }
    ));
    page.figures(1, [(Chart::new(WHOLE, x, y, marks).svg(), String::new())]);
}

fn tradeoffs(curve: &[Tradeoff], board: &str, page: &mut Page) {
    const MOST_LINES: usize = 8;
    page.section("Accuracy against cost");
    if curve.len() < 2 {
        return page.paragraph(
            "There is no curve: either the settings fixed the model's size, or no other model was cheaper or more accurate.",
        );
    }
    page.paragraph(format!(
        "Each dot is a model that was fitted, exported and validated, and the orange one was chosen. The costs are upper bounds on the {board}: give one as --max-cycles or --max-flash to get the most accurate model within it. These errors took part in the choice, so they are optimistic."
    ));
    let chart = |title: &str, cost: fn(&Tradeoff) -> f64| {
        let (x, y) = (
            Axis::of_sizes(title, curve.iter().map(cost)),
            Axis::of_sizes(ERROR, curve.iter().map(|point| point.error)),
        );
        let mut points: Vec<_> = curve.iter().map(|point| [cost(point), point.error]).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        // The best error within each cost.
        let best = points.into_iter().scan(f64::INFINITY, |best, [cost, error]| {
            let before = std::mem::replace(best, error.min(*best));
            Some([[cost, if before.is_finite() { before } else { error }], [cost, *best]])
        });
        let dot = |point: &Tradeoff| {
            let (radius, colour) = if point.chosen { (5.5, ORANGE) } else { (3.25, BLUE) };
            Mark::Dot([cost(point), point.error], radius, colour)
        };
        let marks =
            [Mark::Line(best.flatten().collect(), GREY)].into_iter().chain(curve.iter().map(dot)).collect();
        (Chart::new([HALF[0], 260], x, y, marks).svg(), String::new())
    };
    page.figures(
        2,
        [
            chart("cycles", |point| point.cycles as f64),
            chart("bytes of flash", |point| point.flash_bytes as f64),
        ],
    );
    let line = |point: &Tradeoff| {
        let name =
            if point.chosen { Cell::Heading(model(point) + " (chosen)") } else { Cell::Text(model(point)) };
        let figures = [count(point.cycles as usize), count(point.flash_bytes), figure(point.error)];
        [name].into_iter().chain(figures.map(Cell::Figure)).collect()
    };
    page.table(&["model", "cycles", "bytes of flash", ERROR], few(curve, MOST_LINES).map(line));
}
