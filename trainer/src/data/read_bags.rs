//! From a table of items, and perhaps a second of labels, to a dataset of bags.

use std::path::Path;

use super::bags::Packer;
use super::read::{class_column, read_numbers, word};
use super::{Dataset, LeftOut, Roles, inputs};
use crate::table::{Dialect, Table, TableError, Wanted};
use crate::{Result, limits};

/// A table, and where it has what labels a bag.
struct Source {
    table: Table,
    bag: usize,
    outputs: Vec<usize>,
    /// The group, the task and the class.
    words: [Option<usize>; 3],
    classify: bool,
}

impl Source {
    fn open(
        path: &Path,
        bag: &str,
        roles: &Roles,
        has: [&[String]; 2],
        dialect: Dialect<'_>,
    ) -> Result<Self> {
        let [inputs, outputs] = has.map(Wanted::patterns);
        let table = Table::open(path, &[inputs, outputs.clone(), vec![Wanted::Name(bag)]].concat(), dialect)?;
        let (bag, mut outputs) = (table.column(bag)?, table.select(&outputs)?);
        outputs.retain(|&column| column != bag);
        let class = if outputs.is_empty() { None } else { class_column(&table, &outputs, roles)? };
        outputs.retain(|_| class.is_none());
        let [group, task] = [&roles.group, &roles.task].map(|name| table.column(name.as_ref()?).ok());
        Ok(Self { table, bag, outputs, words: [group, task, class], classify: roles.classify })
    }

    fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.table.header()[column].clone()).collect()
    }

    /// Notes the current row's labels, and gives its bag.
    fn label(&self, packer: &mut Packer, row: &mut Vec<f64>) -> Result<usize> {
        let table = &self.table;
        let name =
            table.text(self.bag).ok_or_else(|| table.cell_error(self.bag, "the bag's name is missing"))?;
        let bag = packer.bag(name, table.line());
        read_numbers(table, &self.outputs, row)?;
        if let [.., Some(class)] = self.words {
            word(table, class, self.classify, "--classify")?;
        }
        let conflict = |problem| table.error(TableError::Row { line: table.line(), problem });
        packer.label(bag, row, self.words.map(|column| table.label(column?))).map_err(conflict)?;
        Ok(bag)
    }
}

pub(super) fn read(
    path: &Path,
    bag: &str,
    roles: &Roles,
    dialect: Dialect<'_>,
) -> Result<(Dataset, LeftOut)> {
    let open_labels = |path| Source::open(path, bag, roles, [&[], &roles.outputs], dialect);
    let mut second = roles.labels.as_deref().map(open_labels).transpose()?;
    let own_outputs = if second.is_some() { &[][..] } else { &roles.outputs };
    let mut items = Source::open(path, bag, roles, [&roles.inputs, own_outputs], dialect)?;
    let labels = second.as_ref().unwrap_or(&items);
    for (index, name) in [&roles.group, &roles.task].into_iter().enumerate() {
        if let (Some(name), None) = (name, labels.words[index]) {
            items.table.column(name)?;
        }
    }

    // An output is no input, even where a second table gives the labels.
    let outputs = Wanted::patterns(&roles.outputs).into_iter().flat_map(|one| items.table.select(&[one]));
    let taken: Vec<_> =
        outputs.flatten().chain(items.words.into_iter().flatten()).chain([items.bag]).collect();
    let inputs::Inputs { columns: inputs, unused, .. } = inputs::choose(&items.table, roles, &taken)?;
    let word_column = |index: usize| {
        [labels, &items]
            .into_iter()
            .find_map(|source| Some(source.table.header()[source.words[index]?].as_str()))
    };
    let column = &items.table.header()[items.bag];
    let mut packer =
        Packer::new(column, items.names(&inputs), labels.names(&labels.outputs), [0, 1, 2].map(word_column));

    let (mut row, mut dropped, mut count) = (Vec::new(), Vec::new(), 0usize);
    while items.table.advance()? {
        let bag = items.label(&mut packer, &mut row)?;
        read_numbers(&items.table, &inputs, &mut row)?;
        match row.iter().position(|x| x.is_nan()) {
            None => packer.push(bag, &row),
            Some(_) if roles.drop_incomplete => dropped.push(items.table.line()),
            Some(input) => return Err(items.table.cell_error(inputs[input], super::read::MISSING)),
        }
        count += 1;
        if count > limits::ROWS {
            return Err(items.table.error(TableError::TooManyRows));
        } else if count.is_power_of_two() {
            limits::check_memory(
                16.0 * (count * inputs.len()) as f64,
                "reading the table",
                "train on fewer items",
            )?;
        }
    }
    if count == 0 {
        return Err(items.table.error(TableError::NoRows));
    }
    while let Some(labels) = &mut second
        && labels.table.advance()?
    {
        labels.label(&mut packer, &mut row)?;
    }
    let (dataset, unlabelled) = packer.finish(roles.drop_incomplete)?;
    dropped.extend(unlabelled);
    Ok((dataset, LeftOut { lines: dropped, columns: unused }))
}
