//! For a model with positions: whole curves beside their measurements.

use super::Report;
use super::chart::{Axis, BAND, BLUE, Chart, Mark, ORANGE, Point, THIRD};
use super::page::Page;
use super::words::figure;
use crate::linalg;

pub(super) fn write(report: &Report<'_>, page: &mut Page) {
    const MOST_POINTS: usize = 200;
    let (Some(positions), truth) = (report.model.positions(), &report.shown.truth.values) else { return };
    let misses = |(row, predicted): (usize, &'_ [f32])| {
        linalg::rms(truth.row(row).iter().zip(predicted).map(|(truth, &found)| truth - f64::from(found)))
    };
    let rows = report.shown.predictions.rows().enumerate();
    let mut ranked: Vec<_> = rows.map(|row| (misses(row), row)).filter(|(miss, _)| !miss.is_nan()).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let chart = |(place, remark): (usize, &str)| {
        let &(miss, (row, predicted)) = ranked.get(place)?;
        let along = |value: &dyn Fn(usize) -> f64| {
            let places = (0..positions.len()).step_by(positions.len().div_ceil(MOST_POINTS));
            places
                .map(|j| [positions[j].into(), value(j)])
                .filter(|point| !point[1].is_nan())
                .collect::<Vec<Point>>()
        };
        let margin = |j: usize| report.model.margins().get(j).copied().unwrap_or(0.0);
        let [low, middle, high] =
            [-1.0, 0.0, 1.0].map(|side| along(&|j| (predicted[j] + side * margin(j)).into()));
        let (measured, band) =
            (along(&|j| truth[(row, j)]), low.into_iter().rev().chain(high).collect::<Vec<_>>());
        let x = Axis::around("position", band.iter().map(|point| point[0]));
        let y = Axis::around("", band.iter().chain(&measured).map(|point| point[1]));
        let radius = if measured.len() > 30 { 1.5 } else { 3.0 };
        let dots = measured.into_iter().map(|point| Mark::Dot(point, radius, ORANGE));
        let marks =
            [Mark::Area(band, BAND)].into_iter().chain(dots).chain([Mark::Line(middle, BLUE)]).collect();
        Some((Chart::new(THIRD, x, y, marks).svg(), format!("The {remark}: RMS error {}", figure(miss))))
    };
    page.section("Curves");
    page.paragraph(format!(
        "Three of the {}. Orange dots are the measurements, and the blue line joins the predictions{}.",
        report.rows(),
        if report.model.margins().is_empty() { "" } else { ", within their intervals" }
    ));
    let places = [(0, "best"), (ranked.len() / 2, "median"), (ranked.len().saturating_sub(1), "worst")];
    page.figures(3, places.into_iter().filter_map(chart));
}
