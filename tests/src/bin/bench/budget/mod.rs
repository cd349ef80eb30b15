//! What a budget buys on the real tables: against the exact model, against small networks, at 16 bits, and
//! in intervals and warnings.

mod exact;
mod halves;
mod network_c;
mod networks;
mod trust;

use anyhow::{Result, bail};
use kernlet::device::{Cost, measure};
use kernlet::{BOARDS, Dataset, Error, ModelFile, Progress, Roles, Settings, random};
use kernlet_tests::real::{self, TABLES};
use kernlet_tests::{mean, split, test_error};
use rand::seq::SliceRandom;

use crate::Targets;

type Part = fn(&[Table], &mut Targets) -> Result<()>;
const PARTS: [(&str, Part); 4] =
    [("exact", exact::run), ("networks", networks::run), ("halves", halves::run), ("trust", trust::run)];

/// With fewer rows one split is noisy.
const SMALL_ROWS: usize = 1000;

/// The `words` name parts and tables. With none of a kind, all of that kind are taken.
pub fn run(words: &[String], targets: &mut Targets) -> Result<()> {
    let (parts, tables) = (PARTS.map(|(name, _)| name), TABLES.map(|(name, _)| name));
    let is_named = |name: &&str| words.iter().any(|word| word == name);
    if words.len() > parts.into_iter().chain(tables).filter(is_named).count() {
        bail!("give parts among {}, and tables among {}", parts.join(", "), tables.join(", "));
    } else if real::available("the budget benchmark") {
        let wanted = TABLES.into_iter().filter(|(name, _)| is_named(name) || !tables.iter().any(is_named));
        let tables: Vec<_> = wanted.map(|(name, reference)| Table::new(name, reference)).collect();
        for (_, part) in PARTS.iter().filter(|(name, _)| is_named(name) || !parts.iter().any(is_named)) {
            part(&tables, targets)?;
        }
    }
    Ok(())
}

/// Split s tests on the rows whose index modulo 5 is 4 − s. A long table has the first alone. A small one has
/// all five, and is shuffled first: its order may follow the design of an experiment.
struct Table {
    name: &'static str,
    data: Dataset,
    /// Each has the training rows, and then the test rows.
    splits: Vec<(Dataset, Dataset)>,
    /// For a long table, the test error of scikit-learn's tuned kernel ridge.
    reference: Option<f64>,
}

/// A model for each split, and their mean test error.
struct Fitted {
    models: Vec<ModelFile>,
    error: f64,
}

impl Table {
    fn new(name: &'static str, reference: f64) -> Self {
        let mut data = real::read(name, Roles::default());
        let (is_small, mut order) = (data.len() < SMALL_ROWS, (0..data.len()).collect::<Vec<_>>());
        if is_small {
            order.shuffle(&mut random::seeded(0));
            data = data.rows(&order);
        }
        let splits =
            (0..if is_small { 5 } else { 1 }).map(|index| split(&data, |row| row % 5 == 4 - index)).collect();
        Self { name, data, splits, reference: (!is_small).then_some(reference) }
    }

    /// Nothing if the budget is impossible.
    fn fit(&self, settings: &Settings) -> Result<Option<Fitted>> {
        let train = |(training, _): &(Dataset, Dataset)| {
            Ok(kernlet::train(training, settings, Progress::SILENT)?.model)
        };
        let models: Vec<_> = match self.splits.iter().map(train).collect() {
            Err(Error::TooLarge(_)) => return Ok(None),
            other => other?,
        };
        let errors = models
            .iter()
            .zip(&self.splits)
            .map(|(model, (training, test))| test_error(model, training, test));
        Ok(Some(Fitted { error: mean(errors), models }))
    }
}

impl Fitted {
    /// The most that any of them takes on the emulated Cortex-M4, which must bear out the stated worst case.
    fn cycles(&self, targets: &mut Targets) -> Result<u64> {
        let mut most = 0;
        for model in &self.models {
            let counted = measure(BOARDS[0], model, Progress::SILENT)?.prediction.cycles;
            let stated = Cost::of(&model.open(), BOARDS[0]).cycles;
            targets.expect(
                counted <= stated && 10 * stated <= 11 * counted,
                format!("{stated} cycles stated for {counted}"),
            );
            most = most.max(counted);
        }
        Ok(most)
    }

    /// The first split's model, in a few words.
    fn describe(&self) -> String {
        let shape = self.models[0].open().shape();
        let learned = if self.models[0].notes().is_some_and(|notes| notes.learned) { " learned" } else { "" };
        let name =
            if shape.centres == 0 { "linear".into() } else { format!("{}{learned} centres", shape.centres) };
        name + if shape.half { ", 16-bit" } else { "" }
    }
}
