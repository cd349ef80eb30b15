//! Predictions against the truth, with their intervals, and the errors of each output and each task.

use plotters::style::RGBAColor;

use super::Report;
use super::chart::{Axis, BAND, BLUE, Chart, GREY, HALF, Mark, ORANGE, Point, THIRD, WHOLE};
use super::page::{Cell, Figure, Page};
use super::words::{self, count, figure, percent, shortened};
use crate::{OutputError, linalg, random};

/// In one chart, and in one table.
const MOST_DOTS: usize = 600;
const MOST_LINES: usize = 24;
const MOST_CHARTS: usize = 6;

/// One output.
struct Output<'a> {
    error: &'a OutputError,
    margin: Option<f64>,
    report: &'a Report<'a>,
    index: usize,
}

impl Output<'_> {
    /// Each row's truth and prediction. The truth may be NaN.
    fn pairs(&self) -> impl Iterator<Item = Point> {
        let shown = &self.report.shown;
        let truth = linalg::columns(&shown.truth.values).nth(self.index).unwrap_or_default();
        truth.iter().zip(shown.predictions.rows()).map(|(&truth, row)| [truth, row[self.index].into()])
    }

    fn known(&self) -> impl Iterator<Item = Point> {
        self.pairs().filter(|pair| !pair[0].is_nan())
    }

    fn ratio(&self) -> f64 {
        self.error.rmse / self.error.rmse_of_mean
    }

    fn is_outside(&self, [truth, predicted]: Point) -> bool {
        self.margin.is_some_and(|margin| (truth - predicted).abs() > margin)
    }

    /// A sample, and the largest misses, which a sample would lose.
    fn drawn(&self) -> Vec<Point> {
        const WORST: usize = 10;
        let mut pairs: Vec<_> = self.known().collect();
        pairs.sort_by(|a, b| (a[0] - a[1]).abs().total_cmp(&(b[0] - b[1]).abs()));
        let rest = pairs.len().saturating_sub(WORST);
        let places = random::sample(rest, MOST_DOTS - WORST, 0).into_iter().chain(rest..pairs.len());
        places.map(|place| pairs[place]).collect()
    }

    fn dots(&self, pairs: &[Point], place: impl Fn(Point) -> Point) -> impl Iterator<Item = Mark> {
        let (radius, opacity) = if pairs.len() > 150 { (2.0, 0.55) } else { (2.75, 0.75) };
        pairs.iter().map(move |&pair| {
            let RGBAColor(red, green, blue, _) = if self.is_outside(pair) { ORANGE } else { BLUE };
            Mark::Dot(place(pair), radius, RGBAColor(red, green, blue, opacity))
        })
    }

    fn against_truth(&self, size: [i32; 2], remark: &str) -> Figure {
        let pairs = self.drawn();
        let [x, y] = ["true", "predicted"].map(|title| Axis::around(title, pairs.concat()));
        let (low, high, reach) = (x.low, x.high, self.margin.unwrap_or(0.0).min(x.high - x.low));
        let band = [
            [low, low],
            [low + reach, low],
            [high, high - reach],
            [high, high],
            [high - reach, high],
            [low, low + reach],
        ];
        let mut marks = vec![Mark::Area(band.into(), BAND), Mark::Line(vec![[low, low], [high, high]], GREY)];
        marks.extend(self.dots(&pairs, |pair| pair));
        let caption =
            format!("{}{remark}: RMS error {}", shortened(&self.error.name, 60), figure(self.error.rmse));
        (Chart::new(size, x, y, marks).svg(), caption)
    }

    fn residuals(&self) -> Figure {
        let (pairs, reach) = (self.drawn(), self.margin.unwrap_or(0.0));
        let place = |[truth, predicted]: Point| [predicted, truth - predicted];
        let x = Axis::around("predicted", pairs.iter().map(|pair| pair[1]));
        let y =
            Axis::around("true − predicted", pairs.iter().map(|&pair| place(pair)[1]).chain([reach, -reach]));
        let band = [[x.low, -reach], [x.high, -reach], [x.high, reach], [x.low, reach]];
        let mut marks =
            vec![Mark::Area(band.into(), BAND), Mark::Line(vec![[x.low, 0.0], [x.high, 0.0]], GREY)];
        marks.extend(self.dots(&pairs, place));
        (
            Chart::new(HALF, x, y, marks).svg(),
            "The misses. A trend or a funnel is something that the model lacks.".into(),
        )
    }

    fn line(&self) -> Vec<Cell> {
        let OutputError { name, rmse, rmse_of_mean } = self.error;
        let largest =
            self.known().map(|[truth, predicted]| (truth - predicted).abs()).fold(f64::NAN, f64::max);
        let within = || linalg::mean(self.known().map(|pair| f64::from(!self.is_outside(pair))));
        let interval =
            self.margin.into_iter().flat_map(|margin| [format!("±{}", figure(margin)), percent(within())]);
        let figures = [*rmse, *rmse_of_mean, self.ratio(), largest].map(figure).into_iter().chain(interval);
        [Cell::Text(name.clone())].into_iter().chain(figures.map(Cell::Figure)).collect()
    }
}

pub(super) fn write(report: &Report<'_>, page: &mut Page) {
    let (errors, margins) = (&report.shown.evaluation.outputs, report.model.margins());
    let output = |(index, error)| Output {
        error,
        margin: margins.get(index).map(|&margin: &f32| margin.into()),
        report,
        index,
    };
    let outputs: Vec<_> = errors.iter().enumerate().map(output).collect();
    let mut ranked: Vec<_> = outputs.iter().filter(|output| output.ratio().is_finite()).collect();
    ranked.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));

    page.section("Predictions against the truth");
    page.paragraph(introduction(report));
    match &outputs[..] {
        [one] => page.figures(2, [one.against_truth(HALF, ""), one.residuals()]),
        [_, _] | [_, _, _, _] => page.figures(2, outputs.iter().map(|output| output.against_truth(HALF, ""))),
        few if few.len() <= MOST_CHARTS => {
            page.figures(3, few.iter().map(|output| output.against_truth(THIRD, "")))
        }
        _ => {
            let places =
                [(ranked.len().wrapping_sub(1), " (best)"), (ranked.len() / 2, " (median)"), (0, " (worst)")];
            page.figures(
                3,
                places
                    .into_iter()
                    .filter_map(|(place, remark)| Some(ranked.get(place)?.against_truth(THIRD, remark))),
            );
        }
    }
    let listed = if outputs.len() > MOST_LINES {
        page.figures(1, [along_outputs(&outputs)]);
        page.paragraph(format!(
            "These are the {} worst of {} outputs.",
            MOST_LINES / 2,
            count(outputs.len())
        ));
        ranked.into_iter().take(MOST_LINES / 2).collect()
    } else {
        Vec::from_iter(&outputs)
    };
    let header =
        ["output", "RMS error", "that of the mean", "ratio", "largest miss", "interval", "within it"];
    page.table(&header, listed.into_iter().map(Output::line));
    by_task(report, page, "error, as a share of that of predicting the mean over all tasks", |tasks| {
        let mut squares = vec![(0.0, 0.0); report.model.task_count()];
        for output in outputs.iter().filter(|output| output.ratio().is_finite()) {
            for ([truth, predicted], &task) in output.pairs().zip(tasks).filter(|(pair, _)| !pair[0].is_nan())
            {
                let (sum, cells) = &mut squares[task as usize];
                (*sum, *cells) =
                    (*sum + ((truth - predicted) / output.error.rmse_of_mean).powi(2), *cells + 1.0);
            }
        }
        squares.into_iter().map(|(sum, cells)| f64::sqrt(sum / cells)).collect()
    });
}

fn introduction(report: &Report<'_>) -> String {
    let mut text =
        format!("Each dot is one of the {}, and a perfect prediction lies on the grey line.", report.rows());
    if let Some(coverage) = report.notes.as_ref().and_then(|notes| notes.held_out.as_ref()?.coverage) {
        let (share, source) =
            (words::coverage(coverage), if report.training.is_some() { "these" } else { "held-out" });
        text += &format!(
            " The band is the model's interval, set on {source} {}s to cover {share} of new values. Orange dots fall outside it.",
            report.noun()
        );
    }
    if report.shown.evaluation.rows > MOST_DOTS {
        text += &format!(
            " A chart shows a sample of {MOST_DOTS}, with the largest misses. The figures count all."
        );
    }
    text
}

fn along_outputs(outputs: &[Output<'_>]) -> Figure {
    let names: Vec<_> = outputs.iter().map(|output| &output.error.name).collect();
    let ratios: Vec<_> = outputs.iter().map(Output::ratio).collect();
    (
        Chart::columns(WHOLE, &names, &ratios, "ratio").svg(),
        "Each output's error, as a share of that of predicting its mean.".into(),
    )
}

/// For a model with tasks. `errors` gives each task's, from each row's task.
pub(super) fn by_task(
    report: &Report<'_>,
    page: &mut Page,
    meaning: &str,
    errors: impl Fn(&[u32]) -> Vec<f64>,
) {
    let (Some(column), tasks) = (report.model.task_column(), &report.shown.queries.tasks) else { return };
    let mut rows = vec![0; report.model.task_count()];
    tasks.iter().for_each(|&task| rows[task as usize] += 1);
    let mut lines: Vec<_> =
        report.model.tasks().zip(rows).zip(errors(tasks)).filter(|(_, error)| !error.is_nan()).collect();
    lines.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (worst, most) = (lines.first().map_or(1.0, |line| line.1), MOST_LINES / 2);
    let which = if lines.len() > most {
        format!(": the {most} worst of {}", count(lines.len()))
    } else {
        String::new()
    };
    page.paragraph(format!("Each task's {meaning}{which}."));
    let line = |((name, rows), error): ((&str, usize), f64)| {
        vec![
            Cell::Text(name.into()),
            Cell::Figure(count(rows)),
            Cell::Figure(figure(error)),
            Cell::Bar(error / worst),
        ]
    };
    page.table(
        &[column, &format!("{}s", report.noun()), "error", ""],
        lines.into_iter().take(most).map(line),
    );
}
