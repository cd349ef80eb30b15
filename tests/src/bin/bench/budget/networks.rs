//! The test error at three budgets, beside the best scikit-learn MLP of as many cycles.

use std::time::Instant;

use anyhow::{Context, Result};
use kernlet::{Matrix, Settings};
use kernlet_tests::plot::{self, COLOURS, FONT};
use kernlet_tests::real::TABLES;
use kernlet_tests::{fit, unassessed};
use plotters::prelude::*;
use rayon::prelude::*;

use super::Table;
use super::network_c::Network;
use crate::{Targets, heading, peer};

const BUDGETS: [u64; 3] = [2000, 10_000, 50_000];
const KINDS: [(&str, usize); 4] = [("relu", 1), ("relu", 2), ("tanh", 1), ("tanh", 2)];

/// A network that has been counted and fitted.
struct Tried {
    network: Network,
    cycles: u64,
    error: f64,
    seconds: f64,
}

/// For each budget, kernlet's error if it has a model, and the network's.
type Errors = Vec<(Option<f64>, f64)>;

pub(super) fn run(tables: &[Table], targets: &mut Targets) -> Result<()> {
    heading("table | budget | best MLP | its cycles | its error | kernlet | its cycles | its error | ratio");
    let (mut all, mut timing) = (Vec::<Errors>::new(), None);
    for table in tables {
        let (tried, mut errors, mut seconds) = (networks(table)?, Errors::new(), 0.0);
        for (index, budget) in BUDGETS.into_iter().enumerate() {
            // A smaller budget's network fits this one too.
            let within = tried[..(index + 1) * KINDS.len()].iter();
            let best = within.min_by(|a, b| a.error.total_cmp(&b.error)).context("no network")?;
            print!("| {} | {budget} | {} | {} | {:.4} |", table.name, best.network, best.cycles, best.error);
            let own = table.fit(&Settings { max_cycles: Some(budget), ..unassessed() })?;
            match &own {
                Some(own) => println!(
                    " {} | {} | {:.4} | {:.2} |",
                    own.describe(),
                    own.cycles(targets)?,
                    own.error,
                    own.error / best.error
                ),
                None => println!(" none fits | | | |"),
            }
            errors.push((own.map(|own| own.error), best.error));
            seconds += best.seconds;
        }
        if table.name == "sarcos" {
            let start = Instant::now();
            fit(&table.data, &Settings::default());
            timing = Some((start.elapsed().as_secs_f64(), seconds));
        }
        all.push(errors);
    }
    let (wins, cases) = (
        all.iter().flatten().filter(|(own, other)| own.is_some_and(|own| own < *other)).count(),
        BUDGETS.len() * all.len(),
    );
    println!("\nkernlet has the lower error in {wins} cases of {cases}.");
    targets.expect(5 * wins >= 4 * cases, "four cases of five against the networks");
    if let Some((own, other)) = timing {
        println!(
            "Default training on all of sarcos takes {own:.1} s, and one fit of its best network at each budget {other:.1} s."
        );
        targets.expect(own <= other, "the time of training on sarcos");
    }
    if tables.len() == TABLES.len() { draw(tables, &all) } else { Ok(()) }
}

/// Each kind of network at each budget.
fn networks(table: &Table) -> Result<Vec<Tried>> {
    let (x, y) = (&table.data.inputs().values, &table.data.outputs().values);
    let (inputs, outputs) = (x.ncols(), y.ncols());
    let cases: Vec<_> = BUDGETS.into_iter().flat_map(|budget| KINDS.map(|kind| (budget, kind))).collect();
    let size = |&(budget, (activation, depth))| {
        Network { activation, depth, width: 1, inputs, outputs }.widened_to(budget)
    };
    let sized: Vec<_> = cases.par_iter().map(size).collect::<Result<_>>()?;
    let rows = Matrix::from_fn(x.nrows(), inputs + outputs, |row, j| {
        if j < inputs { x[(row, j)] } else { y[(row, j - inputs)] }
    });
    let counts = [inputs, outputs, table.splits.len()].map(|count| count.to_string());
    let arguments: Vec<_> =
        counts.into_iter().chain(sized.iter().map(|(network, _)| network.to_string())).collect();
    let (_, result) = peer::python("network.py", &[("rows", &rows)], &arguments)?;
    let best: Vec<[f64; 2]> = serde_json::from_value(result["best"].clone())?;
    Ok(sized
        .into_iter()
        .zip(best)
        .map(|((network, cycles), [error, seconds])| Tried { network, cycles, error, seconds })
        .collect())
}

fn draw(tables: &[Table], all: &[Errors]) -> Result<()> {
    plot::figure("budgets", (2, 4), (290, 250), |panels| {
        for ((table, errors), panel) in tables.iter().zip(all).zip(panels) {
            let highest =
                errors.iter().flat_map(|&(own, other)| own.into_iter().chain([other])).fold(0.0, f64::max);
            let budgets =
                (1400.0..70_000.0).log_scale().with_key_points(BUDGETS.map(|budget| budget as f64).into());
            let mut chart = plot::chart(panel, table.name).build_cartesian_2d(budgets, 0.0..1.1 * highest)?;
            let plain = |value: &f64| format!("{}", *value as f32);
            let mut mesh = chart.configure_mesh();
            mesh.light_line_style(TRANSPARENT)
                .label_style((FONT, 14))
                .x_desc("budget, cycles")
                .y_desc("test error");
            mesh.x_label_formatter(&plain).y_label_formatter(&plain).y_labels(5).draw()?;
            for (side, colour) in COLOURS.into_iter().take(2).enumerate() {
                let point = |(&(own, other), budget): (&(Option<f64>, f64), u64)| {
                    Some((budget as f64, [own, Some(other)][side]?))
                };
                chart.draw_series(
                    LineSeries::new(
                        errors.iter().zip(BUDGETS).filter_map(point),
                        colour.filled().stroke_width(2),
                    )
                    .point_size(3),
                )?;
            }
        }
        for (line, (name, colour)) in (0..).zip(["kernlet", "best MLP"].into_iter().zip(COLOURS)) {
            let (legend, y) = (&panels[tables.len()], 100 + 28 * line);
            legend.draw(&PathElement::new([(80, y), (110, y)], colour.stroke_width(2)))?;
            legend.draw(&Text::new(name, (118, y - 7), (FONT, 17)))?;
        }
        Ok(())
    })
}
