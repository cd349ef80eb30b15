//! `kernlet predict` from file to file on a million rows, beside pandas with scikit-learn.

use std::fs;

use anyhow::{Result, ensure};
use kernlet::Dataset;
use kernlet_tests::synthetic::{csv, dataset, waves};

use crate::program::kernlet;
use crate::{Targets, heading, peer};

const ROWS: usize = 1_000_000;
/// Centres, inputs and outputs.
const MODELS: [[usize; 3]; 3] = [[64, 4, 1], [256, 20, 8], [1000, 10, 3]];

/// With the five decimals that an instrument might log.
fn logged(data: &Dataset) -> String {
    let [x, y] = [data.inputs(), data.outputs()].map(|own| own.values.map(|x| (x * 1e5).round() / 1e5));
    csv(&dataset(x, y))
}

pub fn run(targets: &mut Targets) -> Result<()> {
    heading(
        "centres × inputs × outputs | pandas and scikit-learn, seconds | kernlet | ratio | kernlet's MiB",
    );
    for [centres, inputs, outputs] in MODELS {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        fs::write(folder.join("train.csv"), logged(&waves(centres, inputs, outputs, 0.2, 1)))?;
        fs::write(folder.join("new.csv"), logged(&waves(ROWS, inputs, outputs, 0.2, 2)))?;
        let (width, lambda) = ((inputs as f64).sqrt(), 0.1 / centres as f64);
        let fit = format!("--kernel gaussian --width {width} --lambda {lambda} --coupling independent");
        kernlet(folder, &format!("train train.csv --outputs y_* {fit} --centres all -o model.kern"))?;
        let own = kernlet(folder, "predict model.kern new.csv")?;
        let arguments = [folder.display().to_string(), width.to_string(), lambda.to_string()];
        let (theirs, result) = peer::python("stream.py", &[], &arguments)?;
        ensure!(result["difference"].as_f64().is_some_and(|gap| gap < 1e-3), "the models differ: {result}");
        let ratio = theirs / own.seconds;
        println!(
            "| {centres} × {inputs} × {outputs} | {theirs:.2} | {:.2} | {ratio:.1} | {:.0} |",
            own.seconds, own.mib
        );
        targets.expect(ratio >= 5.0 && own.mib < 100.0, format!("5× in 100 MiB with {inputs} inputs"));
    }
    Ok(())
}
