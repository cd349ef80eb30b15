//! The time to a tuned exact Gaussian model, and to its predictions, against the usual Python tools.

use anyhow::{Result, ensure};
use kernlet::{Centres, Dataset, Matrix, Queries, Settings};
use kernlet_tests::{fit, geometric_mean, plain_gaussian, synthetic::waves, test_error};

use crate::peer::{self, THREADS, best_time};
use crate::{Targets, heading};

const ROWS: [usize; 3] = [500, 2000, 4000];
const INPUTS: usize = 10;
const OUTPUTS: usize = 4;
/// Each peer, and the ratio that kernlet aims for.
const PEERS: [(&str, f64); 3] = [("numpy", 2.0), ("himalaya", 10.0), ("grid-search", 20.0)];
/// Centres, inputs and outputs of the models that predict.
const MODELS: [[usize; 3]; 3] = [[2000, 20, 8], [500, 4, 1], [1000, 100, 3]];
const PREDICTED_ROWS: usize = 50_000;

/// `only` may name peers, `predict` and numbers of rows, to run just those.
pub fn run(only: &[String], targets: &mut Targets) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build_global()?;
    let (sizes, names): (Vec<_>, Vec<_>) = only.iter().partition(|word| word.parse::<usize>().is_ok());
    let wanted = |name: &str| names.is_empty() || names.iter().any(|only| *only == name);
    let sizes =
        if sizes.is_empty() { ROWS.to_vec() } else { sizes.iter().flat_map(|size| size.parse()).collect() };

    heading("rows | tool | seconds | test error | ratio");
    for rows in sizes.into_iter().filter(|_| PEERS.iter().any(|(peer, _)| wanted(peer))) {
        let (training, test) = (waves(rows, INPUTS, OUTPUTS, 0.2, 1), waves(5000, INPUTS, OUTPUTS, 0.2, 2));
        let (seconds, model) = best_time(|| fit(&training, &plain_gaussian(Centres::All)));
        let error = test_error(&model, &training, &test);
        println!("| {rows} | kernlet | {seconds:.3} | {error:.4} | |");
        let (by_default, model) = best_time(|| fit(&training, &Settings::default()));
        println!(
            "| {rows} | kernlet, every default | {by_default:.3} | {:.4} | |",
            test_error(&model, &training, &test)
        );
        for (peer, aim) in PEERS.into_iter().filter(|(peer, _)| wanted(peer)) {
            let (theirs, their_error) = python(peer, &training, &test)?;
            println!("| {rows} | {peer} | {theirs:.3} | {their_error:.4} | {:.1} |", theirs / seconds);
            targets.expect(
                theirs / seconds >= aim && error <= 1.01 * their_error,
                format!("{aim}× {peer} within 1% at {rows} rows"),
            );
        }
    }

    heading("centres × inputs × outputs | scikit-learn, rows a second | kernlet | ratio");
    let mut ratios = Vec::new();
    for [centres, inputs, outputs] in MODELS.into_iter().filter(|_| wanted("predict")) {
        let (training, test) =
            (waves(centres, inputs, outputs, 0.2, 1), waves(PREDICTED_ROWS, inputs, outputs, 0.2, 2));
        let settings = Settings {
            width: Some((inputs as f64).sqrt()),
            lambda: Some(0.1 / centres as f64),
            ..plain_gaussian(Centres::All)
        };
        let (file, queries) = (fit(&training, &settings), Queries::of(&test));
        let model = file.open();
        let (seconds, predictions) = best_time(|| kernlet::predict(&model, &queries));
        ensure!(predictions?.rows().len() == PREDICTED_ROWS);
        let (theirs, _) = python("predict", &training, &test)?;
        let rate = |seconds: f64| PREDICTED_ROWS as f64 / seconds;
        println!(
            "| {centres} × {inputs} × {outputs} | {:.0} | {:.0} | {:.1} |",
            rate(theirs),
            rate(seconds),
            theirs / seconds
        );
        ratios.push(theirs / seconds);
    }
    if !ratios.is_empty() {
        let mean = geometric_mean(ratios);
        println!("| geometric mean | | | {mean:.1} |");
        targets.expect(mean >= 10.0, "10× scikit-learn in predicting");
    }
    Ok(())
}

/// A peer's seconds and test error.
fn python(tool: &str, training: &Dataset, test: &Dataset) -> Result<(f64, f64)> {
    let [inputs, outputs] = [training.inputs(), training.outputs()].map(|columns| columns.names.len());
    let [training, test] = [training, test].map(|data| {
        let cells = data.inputs().values.iter().chain(&data.outputs().values);
        Matrix::from_iterator(data.len(), inputs + outputs, cells.copied())
    });
    let arguments = [tool.into(), inputs.to_string(), outputs.to_string()];
    let (seconds, result) = peer::python("peers.py", &[("train", &training), ("test", &test)], &arguments)?;
    Ok((seconds, result["error"].as_f64().unwrap_or(f64::NAN)))
}
