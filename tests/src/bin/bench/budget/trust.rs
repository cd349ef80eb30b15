//! The intervals and the `unfamiliar` flag of default models, pooled over random splits.

use anyhow::Result;
use kernlet::{Dataset, Settings, random};
use kernlet_tests::synthetic::dataset;
use kernlet_tests::{coverage, fit, share_unfamiliar, split};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::Table;
use crate::{Targets, heading};

const SPLITS: u64 = 20;
/// Those whose inputs depend on each other, so that shuffling makes impossible rows.
const CORRELATED: [&str; 3] = ["girth", "sarcos", "tecator"];
/// With fewer rows an interval may cover more than it need.
const ENOUGH_ROWS: usize = 300;

pub(super) fn run(tables: &[Table], targets: &mut Targets) -> Result<()> {
    heading(
        "table | 90% intervals cover | unfamiliar: held-out rows | one input 6σ outside its range | columns shuffled",
    );
    for Table { name, data, .. } in tables {
        let mut shares = [0.0; 4];
        for seed in 0..SPLITS {
            let held = random::sample(data.len(), data.len() / 5, seed);
            let (training, test) = split(data, |row| held.binary_search(&row).is_ok());
            let model = fit(&training, &Settings::default());
            let flagged = [&test, &moved(&training, &test, seed), &shuffled(&test, seed)]
                .map(|rows| share_unfamiliar(&model, rows));
            let found = [coverage(&model, &test)].into_iter().chain(flagged);
            shares.iter_mut().zip(found).for_each(|(share, found)| *share += 100.0 * found / SPLITS as f64);
        }
        let [covered, held_out, outside, impossible] = shares;
        println!("| {name} | {covered:.1}% | {held_out:.1}% | {outside:.1}% | {impossible:.1}% |");
        targets.expect(
            covered >= 87.0 && (covered <= 93.0 || data.len() < ENOUGH_ROWS),
            format!("the coverage on {name}"),
        );
        let catches = outside >= 95.0 && (impossible >= 50.0 || !CORRELATED.contains(name));
        targets.expect(held_out <= 2.0 && catches, format!("the flag on {name}"));
    }
    Ok(())
}

/// Each row has one input, drawn at random, six standard deviations past one end of the training rows.
fn moved(training: &Dataset, test: &Dataset, seed: u64) -> Dataset {
    let (mut random, mut x) = (random::seeded(seed), test.inputs().values.clone());
    for mut row in x.row_iter_mut() {
        let input = random.random_range(0..row.len());
        let seen = training.inputs().values.column(input);
        let reach = 6.0 * seen.variance().sqrt();
        row[input] = if random.random() { seen.max() + reach } else { seen.min() - reach };
    }
    dataset(x, test.outputs().values.clone())
}

fn shuffled(test: &Dataset, seed: u64) -> Dataset {
    let (mut random, mut x) = (random::seeded(seed), test.inputs().values.clone());
    x.as_mut_slice().chunks_mut(test.len()).for_each(|column| column.shuffle(&mut random));
    dataset(x, test.outputs().values.clone())
}
