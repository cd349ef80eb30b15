//! A vector field as arrows: the measurements, the model, and its two parts.

use kernlet_core::stages::Kernel;
use plotters::style::RGBAColor;

use super::Report;
use super::chart::{Axis, BLUE, Chart, GREY, Mark, ORANGE, Point, ends};
use super::page::Page;
use super::words::figure;
use crate::{Queries, Result, linalg, random};

/// Arrows along the longer side, and among the measurements.
const ACROSS: usize = 16;
const MOST_MEASURED: usize = 300;

fn arrow([x, y]: Point, [u, v]: Point, colour: RGBAColor) -> Mark {
    let (tail, tip) = ([x - u / 2.0, y - v / 2.0], [x + u / 2.0, y + v / 2.0]);
    let barb = |side: f64| [tip[0] - 0.3 * u + side * v, tip[1] - 0.3 * v - side * u];
    Mark::Line(vec![tail, tip, barb(0.16), barb(-0.16), tip], colour)
}

pub(super) fn write(report: &Report<'_>, page: &mut Page) -> Result<()> {
    let (model, truth) = (&report.model, &report.shown.truth.values);
    let names: Vec<_> = model.inputs().collect();
    if model.shape().kernel != Some(Kernel::Helmholtz) || names.len() < 2 {
        return Ok(());
    }
    let places: Vec<_> = report.items().collect();
    let along = |axis: usize| places.iter().map(move |place| f64::from(place[axis]));
    let bounds = [0, 1].map(|axis| ends(along(axis)));
    let step = bounds.iter().map(|[low, high]| (high - low) / (ACROSS - 1) as f64).fold(1e-30, f64::max);
    let [xs, ys] = bounds.map(|[low, high]| {
        (0..=((high - low) / step + 0.5) as usize).map(move |index| low + step * index as f64)
    });
    let grid: Vec<Point> = xs.flat_map(|x| ys.clone().map(move |y| [x, y])).collect();
    let depth = (names.len() > 2).then(|| linalg::median(along(2).collect()));
    let inputs = grid.iter().flat_map(|place| place.iter().chain(&depth)).map(|&x| x as f32);
    let answers = crate::predict(model, &Queries::new(inputs.collect()))?;

    let mut rows: Vec<_> = (0..places.len()).filter(|&row| !truth.row(row).sum().is_nan()).collect();
    if let Some(depth) = depth {
        let distance = |&row: &usize| (f64::from(places[row][2]) - depth).abs();
        rows.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        rows.truncate(rows.len().div_ceil(4));
    }
    let sizes = rows.iter().map(|&row| truth[(row, 0)].hypot(truth[(row, 1)]));
    let scale = 0.8 * step / linalg::rms(sizes).max(1e-30);
    let chart = |marks, caption: &str| {
        let [x, y] = [0, 1]
            .map(|axis| Axis::between(names[axis], bounds[axis][0] - step, bounds[axis][1] + 1.5 * step));
        (Chart { is_to_scale: true, ..Chart::new([438, 400], x, y, marks) }.svg(), caption.to_owned())
    };
    let measured =
        random::sample(rows.len(), MOST_MEASURED, 0).into_iter().map(|place| rows[place]).map(|row| {
            arrow(
                [0, 1].map(|axis| places[row][axis].into()),
                [0, 1].map(|axis| scale * truth[(row, axis)]),
                ORANGE,
            )
        });
    let part = |(part, caption): (usize, &str)| {
        let arrows = grid.iter().zip(answers.rows()).zip(answers.unfamiliar()).map(
            |((&place, values), &unfamiliar)| {
                let vector = [0, 1].map(|axis| scale * f64::from(values[part * names.len() + axis]));
                arrow(place, vector, if unfamiliar { GREY } else { BLUE })
            },
        );
        chart(arrows.collect(), caption)
    };

    let mut text =
        "All arrows are to one scale. Grey ones lie where the model flags its inputs as unfamiliar."
            .to_owned();
    text.extend(depth.map(|depth| {
        let plane = format!("{} = {}", names[2], figure(depth));
        format!(" The charts show two components in the plane {plane}, and the quarter of the measurements nearest to it.")
    }));
    if let Some(constant) = report.notes.as_ref().and_then(|notes| notes.constant.as_ref()) {
        let constant: Vec<_> = constant.iter().map(|&value| figure(value)).collect();
        text += &format!(
            " The field also has the constant ({}), which belongs to neither part.",
            constant.join(", ")
        );
    }
    page.section("The field and its parts");
    page.paragraph(text);
    let parts = [
        "The model's field",
        "Its divergence-free part: the eddies",
        "Its curl-free part: the sources and sinks",
    ];
    page.figures(
        2,
        [chart(measured.collect(), "The measurements")]
            .into_iter()
            .chain(parts.into_iter().enumerate().map(part)),
    );
    Ok(())
}
