//! Figure 1 of the paper on bags: five bags of numbers, fitted as items, as means, and by clusters.

use anyhow::Result;
use kernlet::Matrix;
use kernlet::mixture::{Covariance, Mixture};
use kernlet::samples::components::Draw;
use kernlet_tests::mean;
use plotters::prelude::*;

use kernlet_tests::plot::{self, COLOURS, FONT, Panel};

/// Items or exemplars, each beside its bag's label.
type Points = Vec<(f64, f64)>;

pub fn run() -> Result<()> {
    let draw = Draw::new(5, 2, 1);
    let items: Points = draw.rows().map(|(bag, x)| (x, draw.labels[bag])).collect();
    let column = Matrix::from_iterator(items.len(), 1, items.iter().map(|item| item.0));
    let (centre, spread) = (column.mean(), column.variance().sqrt());
    let standardised =
        |items: &[f64]| items.iter().map(|x| ((x - centre) / spread) as f32).collect::<Vec<_>>();
    let mut mixture = Mixture::fit(&standardised(column.as_slice()), 1, 2, Covariance::Diagonal, 3, 0);
    mixture.clusters.sort_by(|a, b| a.mean[0].total_cmp(&b.mean[0]));

    let bags = || draw.items.iter().zip(draw.labels.iter().copied());
    let means: Points = bags().map(|(items, label)| (mean(items.iter().copied()), label)).collect();
    let [first, second] = [0, 1].map(|cluster| {
        let exemplar = |items| centre + spread * mixture.exemplars(&standardised(items))[cluster].mean[0];
        bags().map(|(items, label)| (exemplar(items), label)).collect::<Points>()
    });
    let is_first =
        |item: &&(f64, f64)| mixture.exemplars(&standardised(&[item.0]))[0].log_count > 0.5f64.ln();
    let (near, far): (Points, Points) = items.iter().partition(is_first);

    println!("\nFigure 1\n\n| one line through | training RMSE |\n|---|---|");
    let fitted = [
        ("all items", &items),
        ("the bags' means", &means),
        ("cluster 1's exemplars", &first),
        ("cluster 2's exemplars", &second),
    ];
    for (name, points) in fitted {
        let line = line(points);
        println!("| {name} | {:.1} |", mean(points.iter().map(|&(x, y)| (line(x) - y).powi(2))).sqrt());
    }
    let grey = COLOURS[4];
    plot::figure("bags-example", (1, 3), (360, 320), |panels| {
        panel(&panels[0], "(a) every item", &items, &[(&items, &items, grey)])?;
        panel(&panels[1], "(b) each bag's mean", &items, &[(&items, &means, grey)])?;
        panel(
            &panels[2],
            "(c) an exemplar a cluster",
            &items,
            &[(&near, &first, COLOURS[0]), (&far, &second, COLOURS[1])],
        )
    })
}

/// By least squares.
fn line(points: &Points) -> impl Fn(f64) -> f64 + use<> {
    let (across, up) = (mean(points.iter().map(|point| point.0)), mean(points.iter().map(|point| point.1)));
    let slope = mean(points.iter().map(|(x, y)| (x - across) * (y - up)))
        / mean(points.iter().map(|(x, _)| (x - across).powi(2)));
    move |x| up + slope * (x - across)
}

/// Each layer has items as dots, and exemplars as crosses with a line through them.
fn panel(
    panel: &Panel<'_>,
    title: &str,
    all: &Points,
    layers: &[(&Points, &Points, RGBColor)],
) -> Result<()> {
    let range = |values: Vec<f64>| {
        let values = Matrix::from_vec(values.len(), 1, values);
        let margin = 0.1 * (values.max() - values.min());
        values.min() - margin..values.max() + margin
    };
    let (across, up) = all.iter().copied().unzip();
    let (across, up) = (range(across), range(up));
    let mut chart = plot::chart(panel, title).build_cartesian_2d(across.clone(), up.clone())?;
    let whole = |value: &f64| format!("{value:.0}");
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh().label_style((FONT, 14)).x_desc("item").y_desc("label");
    mesh.x_label_formatter(&whole).y_label_formatter(&whole).x_labels(6).y_labels(6).draw()?;
    for &(items, exemplars, colour) in layers {
        chart.draw_series(items.iter().map(|&item| Circle::new(item, 2, colour.mix(0.6).filled())))?;
        let crosses = exemplars.iter().filter(|_| exemplars.len() < all.len());
        chart.draw_series(crosses.map(|&exemplar| Cross::new(exemplar, 5, BLACK.stroke_width(2))))?;
        let (line, span) = (line(exemplars), range(items.iter().map(|item| item.0).collect()));
        let places = (0..=200).map(|step| span.start + (span.end - span.start) * f64::from(step) / 200.0);
        let inside: Points = places.map(|x| (x, line(x))).filter(|(_, y)| up.contains(y)).collect();
        let ends = [inside.first(), inside.last()].into_iter().flatten().copied();
        chart.draw_series(LineSeries::new(ends, colour.stroke_width(2)))?;
    }
    Ok(())
}
