//! Whole trainings on bags: the default's accuracy, and the time and memory of a large table.

use std::time::Instant;

use anyhow::{Context, Result};
use kernlet::samples::crops::{INTERVAL, Region};
use kernlet::{Dataset, Progress, Roles, Select, Settings};
use kernlet_tests::bags::{DRAWS, Trial, recipe};
use kernlet_tests::{fit, mean, real, split, test_error, unassessed};
use rayon::prelude::*;

use crate::{Targets, heading};

/// The paper's recipe and the default, on the generator of its Table 1.
pub fn components(targets: &mut Targets) -> Result<()> {
    /// The recipe's error in another implementation, on other draws: 7.8, 8.0 and 7.8 at k = 2, 5 and 10.
    const REFERENCE: f64 = 7.87;
    heading("components | the paper's recipe, test RMSE | the default | ratio");
    let row = |components: usize| {
        let errors = |seed| {
            let trial = Trial::new(components, seed);
            [recipe(components, Select::Mte), unassessed()].map(|settings| trial.error(&settings))
        };
        let errors: Vec<_> = (0..DRAWS).into_par_iter().map(errors).collect();
        let [recipe, default] = [0, 1].map(|method| mean(errors.iter().map(|errors| errors[method])));
        println!("| {components} | {recipe:.2} | {default:.2} | {:.2} |", default / recipe);
        targets.expect(
            (recipe / REFERENCE - 1.0).abs() <= 0.15,
            format!("the reference's error (k = {components})"),
        );
        [recipe, default]
    };
    let rows: Vec<_> = (2..=10).map(row).collect();
    let [recipe, default] = [0, 1].map(|method| mean(rows.iter().map(|errors| errors[method])));
    println!("| mean | {recipe:.2} | {default:.2} | {:.2} |", default / recipe);
    targets.expect(default <= 1.1 * recipe, "the default within 10% of the paper's recipe");
    Ok(())
}

/// Each table with the best error of the mean label, ridge and kernel ridge on the bags' means, and whether
/// any of those finds a signal.
const TABLES: [(&str, f64, bool); 4] = [
    ("soybean", 0.429, true),
    ("storms", 0.391, true),
    ("thrombin", 1.012, false),
    ("parkinsons", 1.030, false),
];

/// Five folds: the bags, or the subjects, in order of appearance.
pub fn real_bags(targets: &mut Targets) -> Result<()> {
    /// Above this, `train` says that there is no skill.
    const NO_SKILL: f64 = 0.98;
    if !real::available("the real bags") {
        return Ok(());
    }
    heading(
        "table | best baseline | the default | ratio | clusters in each fold | on all the bags: reported error | seconds",
    );
    for (name, baseline, has_signal) in TABLES {
        let group = (name == "parkinsons").then(|| "group".into());
        let data = real::read(name, Roles { bag: Some("bag".into()), group, ..Roles::default() });
        let unit = |bag: usize| data.groups().map_or(bag, |groups| groups.indices()[bag] as usize);
        let fold = |fold: usize| {
            let (training, test) = split(&data, |bag| unit(bag) % 5 == fold);
            let model = fit(&training, &unassessed());
            (
                test_error(&model, &training, &test),
                model.open().shape().pool.map_or(0, |pool| pool.clusters).to_string(),
            )
        };
        let (errors, clusters): (Vec<_>, Vec<_>) = (0..5).into_par_iter().map(fold).unzip();
        let (error, start) = (mean(errors), Instant::now());
        let assessment = kernlet::train(&data, &Settings::default(), Progress::SILENT)?.assessment;
        let reported = assessment.context("it was asked for")?.evaluation.error;
        println!(
            "| {name} | {baseline:.3} | {error:.3} | {:.2} | {} | {reported:.3} | {:.1} |",
            error / baseline,
            clusters.join(", "),
            start.elapsed().as_secs_f64()
        );
        targets.expect(
            error <= baseline * if has_signal { 1.03 } else { 1.1 },
            format!("the baseline on {name}"),
        );
        targets.expect(has_signal || reported > NO_SKILL, format!("no skill reported on {name}"));
    }
    Ok(())
}

/// As many counties as the paper trains on, each with as many pixels as its whole county.
pub fn large(targets: &mut Targets) -> Result<()> {
    const BAGS: u32 = 66;
    let region = Region { side: 265, last_day: 20 * INTERVAL, seed: 0 };
    let mut file = tempfile::NamedTempFile::new()?;
    region.write((0..BAGS).map(|bag| (1 + bag % 17, 2001 + bag / 17)), &mut file)?;

    let start = Instant::now();
    let (inputs, outputs) = (vec!["ndvi_*".into()], vec!["yield_wheat".into()]);
    let roles = Roles { inputs, outputs, bag: Some("bag".into()), ..Roles::default() };
    let (data, _) = Dataset::read(file.path(), &roles, Default::default())?;
    let reading = start.elapsed().as_secs_f64();
    let trained =
        kernlet::train(&data, &Settings { clusters: Some(30), ..Settings::default() }, Progress::SILENT)?;
    let (seconds, memory) =
        (start.elapsed().as_secs_f64(), crate::large::peak_gib(std::process::id()).unwrap_or(f64::NAN));
    heading(
        "bags × items × inputs | CSV, MiB | seconds to read | in all | peak memory, GiB | reported error",
    );
    println!(
        "| {BAGS} × {} × {} | {} | {reading:.1} | {seconds:.1} | {memory:.2} | {:.3} |",
        region.side.pow(2),
        region.days().count(),
        file.as_file().metadata()?.len() >> 20,
        trained.assessment.context("it was asked for")?.evaluation.error
    );
    targets.expect(
        seconds < 120.0 && (memory < 2.0 || memory.is_nan()),
        "66 whole counties in two minutes and 2 GiB",
    );
    Ok(())
}
