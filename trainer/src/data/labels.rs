//! A column of names: groups, tasks or classes.

use std::collections::HashMap;

use crate::table::folded;
use crate::{Error, Result, limits};

/// A name for each row.
#[derive(Clone, Debug)]
pub struct Labels {
    pub(super) column: String,
    pub(super) names: Vec<String>,
    pub(super) indices: Vec<u32>,
}

impl Labels {
    /// The labels in `column`. Their names are listed in order: numbers by value, then words.
    pub fn new<S: AsRef<str>>(column: &str, labels: impl IntoIterator<Item = S>) -> Self {
        let mut gatherer = Gatherer::new(false);
        labels.into_iter().for_each(|label| gatherer.push(label.as_ref()));
        gatherer.finish(column)
    }

    /// The column's name.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The distinct names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each row's index into [`names`](Self::names).
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    pub(super) fn name(&self, row: usize) -> &str {
        &self.names[self.indices[row] as usize]
    }

    pub(super) fn rows(&self, rows: &[usize]) -> Self {
        let indices = rows.iter().map(|&row| self.indices[row]).collect();
        Self { column: self.column.clone(), names: self.names.clone(), indices }
    }

    pub(super) fn check_rows(&self, rows: usize) -> Result<()> {
        if self.indices.len() == rows {
            return Ok(());
        }
        Err(Error::Data(format!(
            "column `{}` has {} labels for {rows} rows",
            self.column,
            self.indices.len()
        )))
    }

    /// Also checks that there are not too many `kinds`.
    pub(super) fn check(&self, kinds: &str, rows: usize) -> Result<()> {
        let (column, count) = (&self.column, self.names.len());
        if count > limits::OUTPUTS {
            return Err(Error::TooLarge(format!(
                "column `{column}` has {count} {kinds}, and the limit is {}",
                limits::OUTPUTS
            )));
        }
        self.check_rows(rows)
    }
}

/// Collects labels a row at a time, keeping each name once.
#[derive(Default)]
pub(super) struct Gatherer {
    folds: bool,
    /// Each spelling, and each folded one, with its index into `names`.
    seen: HashMap<String, u32>,
    /// As they were first spelled.
    names: Vec<String>,
    indices: Vec<u32>,
}

impl Gatherer {
    /// If it `folds`, `Male` and `male` are one name.
    pub fn new(folds: bool) -> Self {
        Self { folds, ..Self::default() }
    }

    pub fn push(&mut self, label: &str) {
        let index = self.seen.get(label).copied().unwrap_or_else(|| {
            let (key, next) =
                (if self.folds { folded(label) } else { label.into() }, self.names.len() as u32);
            let index = *self.seen.entry(key).or_insert(next);
            self.seen.insert(label.to_owned(), index);
            self.names.extend((index == next).then(|| label.to_owned()));
            index
        });
        self.indices.push(index);
    }

    /// The number of names so far.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn finish(self, column: &str) -> Labels {
        let key = |name: &str| (name.parse().unwrap_or(f64::INFINITY), name.to_lowercase());
        let mut named: Vec<_> =
            self.names.into_iter().zip(0u32..).map(|(name, index)| (key(&name), name, index)).collect();
        named.sort_by(|(a, a_name, _), (b, b_name, _)| {
            a.0.total_cmp(&b.0).then((&a.1, a_name).cmp(&(&b.1, b_name)))
        });
        let mut sorted = vec![0; named.len()];
        named.iter().zip(0..).for_each(|((.., index), place)| sorted[*index as usize] = place);
        Labels {
            column: column.to_owned(),
            names: named.into_iter().map(|(_, name, _)| name).collect(),
            indices: self.indices.iter().map(|&index| sorted[index as usize]).collect(),
        }
    }
}
