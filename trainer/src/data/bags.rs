//! Bags: many items that share one label.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::labels::Gatherer;
use super::precision::Precision;
use super::{Columns, Dataset, Labels};
use crate::table::{folded, quoted};
use crate::{Error, Matrix, Result};

/// The items of a [`Dataset`] whose rows are bags.
#[derive(Clone, Debug)]
pub struct Bags {
    column: String,
    names: Vec<String>,
    /// One bag after another, shared by every selection of them.
    items: Arc<Vec<f32>>,
    spans: Vec<Range<usize>>,
}

impl Bags {
    /// The name of the column that says which bag an item belongs to.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The bags' names, in the order in which they first appear.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each bag's items, one row after another.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        self.spans.iter().map(|span| &self.items[span.clone()])
    }

    pub(super) fn rows(&self, rows: &[usize]) -> Self {
        Self {
            column: self.column.clone(),
            names: rows.iter().map(|&row| self.names[row].clone()).collect(),
            items: self.items.clone(),
            spans: rows.iter().map(|&row| self.spans[row].clone()).collect(),
        }
    }
}

impl Dataset {
    /// Takes each row as an item of the bag that `bags` names. The result has a row for each bag, and
    /// its [`inputs`](Self::inputs) are the bags' means.
    ///
    /// A bag's outputs may be repeated, or given once and be missing in its other rows.
    pub fn into_bags(self, bags: &Labels) -> Result<Self> {
        bags.check_rows(self.len())?;
        if self.has_categories() {
            return Err(Error::Data("the items of bags have only numbers, and no categories".into()));
        }
        let numbers = if self.class_column.is_some() { Vec::new() } else { self.outputs.names.clone() };
        let [groups, tasks] = [self.groups(), self.tasks()];
        let columns = [groups.map(Labels::column), tasks.map(Labels::column), self.class_column()];
        let mut packer = Packer::new(bags.column(), self.inputs.names.clone(), numbers, columns);
        let (inputs, outputs) = (self.inputs.values.transpose(), self.outputs.values.transpose());
        for row in 0..self.len() {
            let (bag, outputs) = (packer.bag(bags.name(row), row as u64 + 1), outputs.column(row));
            let class = self.class_column.as_ref().map(|_| self.outputs.names[outputs.imax()].as_str());
            let words = [groups.map(|groups| groups.name(row)), tasks.map(|tasks| tasks.name(row)), class];
            packer
                .label(bag, outputs.as_slice(), words)
                .map_err(|conflict| Error::Data(format!("row {}: {conflict}", row + 1)))?;
            packer.push(bag, inputs.column(row).as_slice());
        }
        Ok(packer.finish(false)?.0)
    }
}

/// What is known of one bag so far.
struct Packed {
    name: String,
    line: u64,
    items: Vec<f32>,
    outputs: Vec<f64>,
    words: [Option<String>; 3],
}

/// Collects items and labels in any order. The three words of a bag are its group, its task and its class.
pub(super) struct Packer {
    column: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
    word_columns: [Option<String>; 3],
    precisions: Vec<Precision>,
    places: HashMap<String, usize>,
    bags: Vec<Packed>,
    last: usize,
}

impl Packer {
    pub fn new(column: &str, inputs: Vec<String>, outputs: Vec<String>, words: [Option<&str>; 3]) -> Self {
        Self {
            column: column.to_owned(),
            precisions: vec![Precision::default(); inputs.len()],
            inputs,
            outputs,
            word_columns: words.map(|column| column.map(String::from)),
            places: HashMap::new(),
            bags: Vec::new(),
            last: 0,
        }
    }

    /// The index of the bag of this name. A new one is remembered by its `line`.
    pub fn bag(&mut self, name: &str, line: u64) -> usize {
        if self.bags.get(self.last).is_none_or(|last| last.name != name) {
            self.last = *self.places.entry(name.to_owned()).or_insert(self.bags.len());
        }
        if self.last == self.bags.len() {
            let outputs = vec![f64::NAN; self.outputs.len()];
            self.bags.push(Packed {
                name: name.into(),
                line,
                items: Vec::new(),
                outputs,
                words: [const { None }; 3],
            });
        }
        self.last
    }

    pub fn push(&mut self, bag: usize, item: &[f64]) {
        self.precisions.iter_mut().zip(item).for_each(|(precision, &x)| precision.add(x));
        self.bags[bag].items.extend(item.iter().map(|&x| x as f32));
    }

    /// Takes the outputs that are not NaN and the words that are given, or says how they conflict.
    pub fn label(&mut self, bag: usize, outputs: &[f64], words: [Option<&str>; 3]) -> Result<(), String> {
        let Packed { name, outputs: known, words: known_words, .. } = &mut self.bags[bag];
        let conflict = |column: &str, first: &str, second: &str| {
            let [name, first, second] = [name, first, second].map(quoted);
            Err(format!("bag {name} has two values in column `{column}`: {first} and {second}"))
        };
        for ((known, &output), column) in known.iter_mut().zip(outputs).zip(&self.outputs) {
            if known.is_nan() {
                *known = output;
            } else if !output.is_nan() && output != *known {
                return conflict(column, &known.to_string(), &output.to_string());
            }
        }
        for ((known, word), column) in known_words.iter_mut().zip(words).zip(&self.word_columns) {
            if let (Some(word), Some(column)) = (word, column) {
                let known = known.get_or_insert_with(|| word.to_owned());
                if known != word && folded(known) != folded(word) {
                    return conflict(column, known, word);
                }
            }
        }
        Ok(())
    }

    /// Also gives the first line of each bag that is left out: those with no label, and with
    /// `drop_incomplete` those that lack items, a group or a task.
    pub fn finish(self, drop_incomplete: bool) -> Result<(Dataset, Vec<u64>)> {
        for (precision, name) in self.precisions.iter().zip(&self.inputs) {
            precision.check(name)?;
        }
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for bag in self.bags {
            let has_label = bag.words[2].is_some() || bag.outputs.iter().any(|y| !y.is_nan());
            let lacks =
                |index: usize| self.word_columns[index].as_ref().filter(|_| bag.words[index].is_none());
            let lack = lacks(0).or(lacks(1)).map(|column| format!("value in column `{column}`"));
            match bag.items.is_empty().then(|| "items".into()).or(lack) {
                Some(lack) if has_label && !drop_incomplete => {
                    return Err(Error::Data(format!(
                        "bag {} has a label and no {lack}; `--drop-incomplete` leaves such bags out",
                        quoted(&bag.name)
                    )));
                }
                None if has_label => kept.push(bag),
                _ => dropped.push(bag.line),
            }
        }

        let width = self.inputs.len();
        let mut means = Matrix::zeros(width, kept.len());
        for (mut mean, bag) in means.column_iter_mut().zip(&kept) {
            for item in bag.items.chunks(width) {
                mean.iter_mut().zip(item).for_each(|(sum, &x)| *sum += f64::from(x));
            }
            mean /= (bag.items.len() / width) as f64;
        }
        let values = Matrix::from_fn(kept.len(), self.outputs.len(), |bag, output| kept[bag].outputs[output]);
        let words = [0, 1, 2].map(|index| {
            let mut gatherer = Gatherer::new(index < 2);
            kept.iter().for_each(|bag| gatherer.push(bag.words[index].as_deref().unwrap_or_default()));
            self.word_columns[index].as_ref().map(|column| gatherer.finish(column))
        });
        let inputs = Columns { names: self.inputs, values: means.transpose() };
        let dataset = Dataset::labelled(inputs, Columns { names: self.outputs, values }, words)?;

        let mut items = Vec::with_capacity(kept.iter().map(|bag| bag.items.len()).sum());
        let (names, spans) = kept
            .into_iter()
            .map(|bag| {
                items.extend_from_slice(&bag.items);
                (bag.name, items.len() - bag.items.len()..items.len())
            })
            .unzip();
        let bags = Bags { column: self.column, names, items: Arc::new(items), spans };
        Ok((Dataset { bags: Some(bags), ..dataset }, dropped))
    }
}
