//! Table 1 and Figure 2 of the paper on bags: more and more irrelevant components, and the wrong number of
//! clusters.

use anyhow::Result;
use kernlet::samples::components::{BAGS, ITEMS};
use kernlet::{Columns, Dataset, Family, Matrix, Select, Settings};
use kernlet_tests::bags::{DRAWS, TRAINING_BAGS, Trial, recipe};
use kernlet_tests::{fit, mean, outputs, unassessed};
use plotters::prelude::SeriesLabelPosition;
use rayon::prelude::*;

use kernlet_tests::plot;

pub fn run() -> Result<()> {
    println!("\nTable 1: test RMSE, the mean of {DRAWS} draws\n");
    println!("| k | MSV | MTE | oracle | global | bag mean | best possible |\n|{}", "---|".repeat(7));
    for components in 2..=10 {
        let draws: Vec<_> =
            (0..DRAWS).into_par_iter().map(|seed| errors(components, seed)).collect::<Result<_>>()?;
        let cells: Vec<_> =
            (0..6).map(|method| format!("{:.1}", mean(draws.iter().map(|errors| errors[method])))).collect();
        println!("| {components} | {} |", cells.join(" | "));
    }
    wrong_counts()
}

fn errors(components: usize, seed: u64) -> Result<[f64; 6]> {
    let trial = Trial::new(components, seed);
    let by = |select| trial.error(&recipe(components, select));
    let of_cluster =
        |cluster| trial.error(&Settings { cluster: Some(cluster), ..recipe(components, Select::Mte) });
    Ok([
        by(Select::Msv),
        by(Select::Mte),
        (1..=components).map(of_cluster).fold(f64::INFINITY, f64::min),
        global(&trial, components)?,
        trial.error(&recipe(1, Select::Mte)),
        trial.error_of(|bag| trial.draw.best_possible(bag)),
    ])
}

/// One line through all the items, each with its bag's label. A bag gets the mean of its items' predictions.
fn global(trial: &Trial, components: usize) -> Result<f64> {
    let (size, draw) = (ITEMS * components, &trial.draw);
    let column = |name, values| Columns::numbered(name, Matrix::from_vec(BAGS * size, 1, values));
    let (labels, items) = draw.rows().map(|(bag, x)| (draw.labels[bag], x)).unzip();
    let all = Dataset::new(column("x", items), column("y", labels))?;
    let training = all.rows(&(0..TRAINING_BAGS * size).collect::<Vec<_>>());
    let predicted =
        outputs(&fit(&training, &Settings { kernel: Some(Family::Linear), ..unassessed() }), &all);
    Ok(trial.error_of(|bag| predicted.rows(bag * size, size).mean()))
}

fn wrong_counts() -> Result<()> {
    const DRAWS: u64 = 20;
    println!("\nFigure 2: test RMSE with MTE by the number of clusters, the mean of {DRAWS} draws\n");
    let counts: String = (2..=10).map(|clusters| format!(" {clusters} |")).collect();
    println!("| components |{counts}\n|{}", "---|".repeat(10));
    let curve = |components: usize| {
        let point = |clusters: usize| {
            let error = |seed| Trial::new(components, seed).error(&recipe(clusters, Select::Mte));
            (clusters as f64, mean((0..DRAWS).into_par_iter().map(error).collect::<Vec<_>>()))
        };
        let points: Vec<_> = (2..=10).map(point).collect();
        let cells: String = points.iter().map(|(_, error)| format!(" {error:.1} |")).collect();
        println!("| {components} |{cells}");
        (format!("{components} components"), points)
    };
    let curves: Vec<_> = (4..=7).map(curve).collect();
    plot::figure("bags-clusters", (1, 1), (560, 380), |panels| {
        let labels = ["Simulated bags, selection by MTE", "clusters", "test RMSE"];
        plot::curves(&panels[0], labels, 30.0, &curves, Some(SeriesLabelPosition::UpperRight))
    })
}
