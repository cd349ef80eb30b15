//! Drawing the experiments' figures as SVG.

use anyhow::Result;
use kernlet::Matrix;
use plotters::coord::Shift;
use plotters::prelude::*;

pub type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Told apart with any colour vision.
pub const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(110, 110, 110),
];
pub const FONT: &str = "sans-serif";

/// Writes `docs/figures/NAME.svg`, with panels of this size in a grid of rows and columns.
pub fn figure(
    name: &str,
    grid: (usize, usize),
    panel: (u32, u32),
    draw: impl FnOnce(&[Panel<'_>]) -> Result<()>,
) -> Result<()> {
    let path = crate::repository(&format!("docs/figures/{name}.svg"));
    let area = SVGBackend::new(&path, (panel.0 * grid.1 as u32, panel.1 * grid.0 as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    draw(&area.split_evenly(grid))?;
    area.present()?;
    println!("\nDrew docs/figures/{name}.svg");
    Ok(())
}

/// Each named method's error against the number of samples, both on logarithmic axes.
pub fn learning_curves(
    panel: &Panel<'_>,
    title: &str,
    errors: std::ops::Range<f64>,
    curves: &[(&str, Vec<(f64, f64)>)],
    legend: bool,
) -> Result<()> {
    let mut chart = chart(panel, title).build_cartesian_2d((9.0..700.0).log_scale(), errors.log_scale())?;
    let plain = |value: &f64| format!("{}", *value as f32);
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT).label_style((FONT, 14)).x_desc("samples").y_desc("relative RMS error");
    mesh.x_label_formatter(&plain).y_label_formatter(&plain).x_labels(4).y_labels(6).draw()?;
    for ((name, points), colour) in curves.iter().zip(COLOURS) {
        let line = chart.draw_series(LineSeries::new(points.iter().copied(), colour.stroke_width(2)))?;
        line.label(*name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)));
    }
    if legend {
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::LowerLeft)
            .label_font((FONT, 14))
            .background_style(WHITE)
            .draw()?;
    }
    Ok(())
}

/// Each named curve on plain axes, with a legend if it has a place.
pub fn curves(
    panel: &Panel<'_>,
    [title, across, up]: [&str; 3],
    top: f64,
    curves: &[(impl AsRef<str>, Vec<(f64, f64)>)],
    legend: Option<SeriesLabelPosition>,
) -> Result<()> {
    let points = &curves[0].1;
    let mut chart =
        chart(panel, title).build_cartesian_2d(points[0].0..points[points.len() - 1].0, 0.0..top)?;
    let plain = |value: &f64| format!("{}", *value as f32);
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT).label_style((FONT, 14)).x_desc(across).y_desc(up);
    mesh.x_label_formatter(&plain).y_label_formatter(&plain).x_labels(9).y_labels(6).draw()?;
    for ((name, points), colour) in curves.iter().zip(COLOURS) {
        let line = chart.draw_series(LineSeries::new(points.iter().copied(), colour.stroke_width(2)))?;
        line.label(name.as_ref())
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)));
    }
    if let Some(position) = legend {
        chart
            .configure_series_labels()
            .position(position)
            .label_font((FONT, 14))
            .background_style(WHITE)
            .draw()?;
    }
    Ok(())
}

/// A square of pixels, from the bottom row up, each shaded from 0 to 1.
pub fn pixels(panel: &Panel<'_>, title: &str, shades: &[f64]) -> Result<()> {
    let side = shades.len().isqrt() as f64;
    let mut chart = ChartBuilder::on(panel)
        .caption(title, (FONT, 17))
        .margin(10)
        .build_cartesian_2d(0.0..side, 0.0..side)?;
    chart.plotting_area().fill(&RGBColor(240, 232, 205))?;
    let shown = (0..).map(f64::from).zip(shades).filter(|(_, shade)| **shade > 0.01);
    chart.draw_series(shown.map(|(pixel, &shade)| {
        let (east, north) = (pixel % side, (pixel / side).floor());
        Rectangle::new([(east, north), (east + 1.0, north + 1.0)], RGBColor(0, 90, 50).mix(shade).filled())
    }))?;
    Ok(())
}

/// A field as arrows, with dots at the `samples`.
pub fn arrows(
    panel: &Panel<'_>,
    title: &str,
    places: &Matrix,
    field: &Matrix,
    samples: Option<&Matrix>,
) -> Result<()> {
    const LENGTH: f64 = 0.27;
    let mut chart = ChartBuilder::on(panel)
        .caption(title, (FONT, 17))
        .margin(8)
        .build_cartesian_2d(-2.2..2.2, -2.2..2.2)?;
    chart.draw_series(places.row_iter().zip(field.row_iter()).map(|(place, value)| {
        let (u, v) = (LENGTH * value[0], LENGTH * value[1]);
        let at =
            |along: f64, across: f64| (place[0] + along * u - across * v, place[1] + along * v + across * u);
        PathElement::new(
            [at(-0.5, 0.0), at(0.5, 0.0), at(0.15, 0.2), at(0.5, 0.0), at(0.15, -0.2)],
            COLOURS[0],
        )
    }))?;
    chart.draw_series(
        samples
            .iter()
            .flat_map(|samples| samples.row_iter())
            .map(|place| Circle::new((place[0], place[1]), 2, COLOURS[1].filled())),
    )?;
    Ok(())
}

/// For each named method, a box over the middle half of its errors with a line at their median, and a
/// dot for each other error.
pub fn boxes(panel: &Panel<'_>, title: &str, unit: &str, methods: &[(&str, Vec<f64>)]) -> Result<()> {
    let top = 1.05 * methods.iter().flat_map(|(_, errors)| errors).copied().fold(0.0, f64::max);
    let mut chart = chart(panel, title).build_cartesian_2d(-0.5..methods.len() as f64 - 0.5, 0.0..top)?;
    let name = |place: &f64| methods.get(place.round() as usize).map_or("", |method| method.0).to_owned();
    let mut mesh = chart.configure_mesh();
    mesh.disable_x_mesh()
        .light_line_style(TRANSPARENT)
        .label_style((FONT, 14))
        .x_labels(methods.len())
        .x_label_formatter(&name)
        .y_desc(unit)
        .draw()?;
    for ((place, (_, errors)), colour) in (0..).map(f64::from).zip(methods).zip(COLOURS) {
        let [_, low, median, high, _] = Quartiles::new(errors).values().map(f64::from);
        chart.draw_series([low, high].map(|end| {
            Rectangle::new([(place - 0.2, end), (place + 0.2, median)], colour.stroke_width(2))
        }))?;
        let others = errors.iter().filter(|error| !(low..=high).contains(error));
        chart.draw_series(others.map(|&error| Circle::new((place, error), 2, colour.filled())))?;
    }
    Ok(())
}

pub fn chart<'a, 'b>(panel: &'a Panel<'b>, title: &str) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(panel);
    builder.caption(title, (FONT, 17)).margin(10).x_label_area_size(38).y_label_area_size(74);
    builder
}
