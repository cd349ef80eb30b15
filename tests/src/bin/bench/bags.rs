//! The two solvers behind bags, against scikit-learn's EM and libsvm's SVR.

use anyhow::{Result, ensure};
use kernlet::Matrix;
use kernlet::mixture::{Cluster, Covariance, Mixture, svr};
use kernlet_tests::mean;
use kernlet_tests::synthetic::{normals, waves};
use rayon::prelude::*;

use crate::peer::{THREADS, best_time, python};
use crate::{Targets, bag_training, heading};

type Part = fn(&mut Targets) -> Result<()>;
/// The first measures this process's peak memory.
const PARTS: [(&str, Part); 5] = [
    ("large", bag_training::large),
    ("components", bag_training::components),
    ("real", bag_training::real_bags),
    ("mixture", mixture),
    ("svr", support_vectors),
];

/// `only` may name parts, to run just those.
pub fn run(only: &[String], targets: &mut Targets) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global()?;
    let names = PARTS.map(|(name, _)| name);
    ensure!(only.iter().all(|name| names.contains(&name.as_str())), "the parts are {}", names.join(", "));
    let wanted = |name: &str| only.is_empty() || only.iter().any(|only| only == name);
    PARTS.into_iter().filter(|(name, _)| wanted(name)).try_for_each(|(_, part)| part(targets))
}

/// The peer's seconds, and the numbers to compare.
fn peer(tables: &[(&str, &Matrix)], arguments: &str) -> Result<(f64, Vec<f64>)> {
    let arguments: Vec<_> = arguments.split(' ').map(String::from).collect();
    let (seconds, mut result) = python("bags.py", tables, &arguments)?;
    Ok((seconds, serde_json::from_value(result["values"].take())?))
}

fn standardised(mut values: Matrix) -> Matrix {
    for mut column in values.column_iter_mut() {
        let (centre, spread) = (column.mean(), column.variance().sqrt());
        column.apply(|x| *x = (*x - centre) / spread);
    }
    values
}

fn mixture(targets: &mut Targets) -> Result<()> {
    const ITEMS: usize = 200_000;
    const INPUTS: usize = 20;
    const CLUSTERS: usize = 30;
    const ITERATIONS: usize = 5;
    /// scikit-learn stops at a change of 1e-3.
    const AGREEMENT: f64 = 1e-4;
    let centres = normals(CLUSTERS, INPUTS, 1);
    let noise = normals(ITEMS, INPUTS, 2) * normals(INPUTS, INPUTS, 3) / (INPUTS as f64).sqrt();
    let table = standardised(noise.map_with_location(|item, j, x| x + 0.5 * centres[(item % CLUSTERS, j)]))
        .map(|x| f64::from(x as f32));
    let items: Vec<_> = table.transpose().iter().map(|&x| x as f32).collect();
    let means = table.rows(0, CLUSTERS).into_owned();

    heading("covariances | scikit-learn, ms an iteration | kernlet | ratio | its log-likelihood | kernlet's");
    for (covariance, name, aim) in [(Covariance::Diagonal, "diag", 8.0), (Covariance::Full, "full", 14.0)] {
        let cluster = |row| Cluster {
            share: 1.0 / CLUSTERS as f64,
            mean: means.row(row).iter().copied().collect(),
            whitening: Matrix::identity(INPUTS, INPUTS),
        };
        let start = Mixture { covariance, clusters: (0..CLUSTERS).map(cluster).collect() };
        let mixture = (0..ITERATIONS).fold(start, |mixture, _| mixture.step(&items).0);
        let (seconds, (_, likelihood)) = best_time(|| mixture.step(&items));
        let (theirs, found) =
            peer(&[("items", &table), ("means", &means)], &format!("mixture {INPUTS} {name} {ITERATIONS}"))?;
        let ratio = theirs / seconds;
        println!(
            "| {covariance:?} | {:.1} | {:.1} | {ratio:.1} | {:.7} | {likelihood:.7} |",
            1e3 * theirs,
            1e3 * seconds,
            found[0]
        );
        targets.expect(ratio >= aim, format!("{aim}× scikit-learn's EM ({name})"));
        targets.expect((likelihood - found[0]).abs() < AGREEMENT, format!("its log-likelihood ({name})"));
    }
    Ok(())
}

const FOLDS: usize = 5;

fn support_vectors(targets: &mut Targets) -> Result<()> {
    const AIM: f64 = 3.0;
    /// Each side stops within 1e-3 of optimal on its training rows, and held-out rows magnify that.
    const AGREEMENT: f64 = 1e-2;
    heading(
        "kernel | rows | C | libsvm, seconds | kernlet | ratio | largest difference in a prediction, by C",
    );
    for (kernel, rows, inputs, last_power) in [("rbf", 3000, 10, 5), ("linear", 60, 5, 4)] {
        let data = waves(rows, inputs, 1, 0.2, 1);
        let [x, y] = [data.inputs(), data.outputs()].map(|columns| standardised(columns.values.clone()));
        let costs: Vec<_> = (0..=last_power).map(|power| 10f64.powi(power)).collect();
        let is_linear = kernel == "linear";
        let width = if is_linear { (inputs as f64).sqrt() } else { mean_nearest_distance(&x) };
        let (seconds, (predictions, converged)) =
            best_time(|| grid_search(&gram(&x, width, is_linear), y.as_slice(), &costs));
        let grid: String = costs.iter().map(|cost| format!(" {cost}")).collect();
        let (theirs, found) =
            peer(&[("x", &x), ("y", &y)], &format!("svr {inputs} {kernel} {width} {FOLDS}{grid}"))?;
        let differences = predictions - Matrix::from_vec(rows, costs.len(), found);
        let by_cost: Vec<_> =
            differences.column_iter().map(|column| format!("{:.4}", column.amax())).collect();
        let ratio = theirs / seconds;
        println!(
            "| {kernel} | {rows} | 1 to 1e{last_power} | {theirs:.3} | {seconds:.4} | {ratio:.1} | {} |",
            by_cost.join(", ")
        );
        targets.expect(ratio >= AIM, format!("{AIM}× libsvm ({kernel})"));
        targets
            .expect(converged && differences.amax() < AGREEMENT, format!("libsvm's predictions ({kernel})"));
    }
    Ok(())
}

/// The paper's width.
fn mean_nearest_distance(x: &Matrix) -> f64 {
    let rows = || 0..x.nrows();
    let distance = |a, b| if a == b { f64::INFINITY } else { x.row(a).metric_distance(&x.row(b)) };
    mean(rows().map(|a| rows().map(|b| distance(a, b)).fold(f64::INFINITY, f64::min)))
}

fn gram(x: &Matrix, width: f64, is_linear: bool) -> Matrix {
    let mut gram = x * x.transpose() / width.powi(2);
    if !is_linear {
        let norms = gram.diagonal();
        gram.as_mut_slice().par_chunks_mut(x.nrows()).zip(norms.as_slice()).for_each(|(column, own)| {
            column
                .iter_mut()
                .zip(norms.as_slice())
                .for_each(|(k, norm)| *k = (*k - 0.5 * (own + norm)).exp());
        });
    }
    gram
}

/// Each row's held-out prediction, with a column for each cost, and whether every fit converged.
fn grid_search(gram: &Matrix, labels: &[f64], costs: &[f64]) -> (Matrix, bool) {
    let path = |fold: usize| {
        let mut labels = labels.to_vec();
        labels.iter_mut().skip(fold).step_by(FOLDS).for_each(|label| *label = f64::NAN);
        let mut path = Vec::new();
        costs.iter().for_each(|&cost| path.push(svr::solve(gram, &labels, cost, path.last())));
        path
    };
    let paths: Vec<Vec<svr::Solution>> = (0..FOLDS).into_par_iter().map(path).collect();
    let predictions = Matrix::from_fn(labels.len(), costs.len(), |row, cost| {
        let svr::Solution { weights, intercept, .. } = &paths[row % FOLDS][cost];
        intercept + gram.column(row).as_slice().iter().zip(weights).map(|(k, weight)| k * weight).sum::<f64>()
    });
    (predictions, paths.iter().flatten().all(|solution| solution.converged))
}
