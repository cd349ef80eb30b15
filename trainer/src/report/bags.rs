//! For a model of bags: the clusters, and a map of which items count.

use super::chart::{Axis, BLUE, Chart, Mark, WHOLE};
use super::importance::Importance;
use super::page::{Cell, Figure, Page};
use super::words::{figure, percent, shortened};
use super::{Report, map};
use crate::{ClusterNotes, random};

const MOST_CLUSTERS: usize = 16;
const MOST_INPUTS: usize = 4;
const MOST_DOTS: usize = 1000;

pub(super) fn write(report: &Report<'_>, importance: &Importance, page: &mut Page) {
    let Some(notes) = report.notes.as_ref().and_then(|notes| notes.bags.as_ref()) else { return };
    let names: Vec<_> = report.model.inputs().collect();
    let inputs: Vec<_> = importance.ranked_inputs().take(MOST_INPUTS).collect();
    page.section("Which items matter");
    if notes.clusters.len() < 2 {
        return page
            .paragraph("All alike: the model has one cluster, and so takes the mean of a bag's items.");
    }
    page.paragraph(
        "An item's relevance is its weight in the mean that stands for its bag. A cluster's error is that of a model of its items alone, in standard deviations of the outputs.",
    );
    let placed = report
        .map
        .clone()
        .map(|svg| (svg, "The relevance map. Items that share a cell are averaged.".into()));
    page.figures(1, placed.or_else(|| by_inputs(report, &names, &inputs)));

    let centre: Vec<_> =
        inputs.iter().map(|&input| format!("centre: {}", shortened(names[input], 24))).collect();
    let header: Vec<_> =
        ["cluster", "share of items", "error"].into_iter().chain(centre.iter().map(String::as_str)).collect();
    let line = |(cluster, number): (&ClusterNotes, usize)| {
        let name = if number == notes.cluster {
            Cell::Heading(format!("{number}, relevant"))
        } else {
            Cell::Text(number.to_string())
        };
        let centre =
            inputs.iter().map(|&input| cluster.centre.get(input).map_or(String::new(), |&x| figure(x)));
        let figures = [percent(cluster.share), figure(cluster.error)].into_iter().chain(centre);
        [name].into_iter().chain(figures.map(Cell::Figure)).collect()
    };
    let listed = notes
        .clusters
        .iter()
        .zip(1..)
        .filter(|&(_, number)| number <= MOST_CLUSTERS || number == notes.cluster);
    page.table(&header, listed.map(line));
}

/// With no coordinates, items are placed by the inputs that matter most.
fn by_inputs(report: &Report<'_>, names: &[&str], inputs: &[usize]) -> Option<Figure> {
    let shades = map::shades(&report.shown.queries.bags, report.shown.predictions.relevance());
    let items: Vec<_> = report.items().collect();
    if let &[x, y, ..] = inputs {
        let spots: Vec<_> =
            items.iter().zip(shades).map(|(item, shade)| ([item[x].into(), item[y].into()], shade)).collect();
        let caption =
            "The relevance map, over the two inputs that matter most. Items that share a cell are averaged.";
        return Some((map::draw(&spots, [names[x], names[y]], map::CELLS_IN_A_REPORT / 2), caption.into()));
    }
    let &input = inputs.first()?;
    let sample = random::sample(items.len(), MOST_DOTS, 0).into_iter();
    let dots: Vec<_> = sample.map(|item| [items[item][input], shades[item]].map(f64::from)).collect();
    let x = Axis::around(names[input], dots.iter().map(|dot| dot[0]));
    let marks = dots.into_iter().map(|dot| Mark::Dot(dot, 1.75, BLUE)).collect();
    let caption = "Each item's relevance, over the highest in its bag.";
    Some((Chart::new(WHOLE, x, Axis::around("relevance", [0.0, 1.0]), marks).svg(), caption.into()))
}
