//! A table's rows as queries for a model, whose columns are found by name.

use std::collections::HashMap;
use std::path::Path;

use kernlet_core::Model;

use crate::table::{Dialect, Table, TableError, Wanted, nearest, quoted, same_name};
use crate::{Error, Queries, Result, limits};

/// Reads a table a batch at a time, so that its length does not matter.
///
/// For a model of bags the whole table is one batch, since a bag's rows may be anywhere in it.
pub struct QueryReader<'a> {
    pub(crate) table: Table,
    drop_incomplete: bool,
    /// Each one's column, and its categories if it has any.
    inputs: Vec<(usize, Option<Known<'a>>)>,
    task: Option<(usize, Known<'a>)>,
    bag: Option<usize>,
    /// The line of each row or item of the last batch.
    lines: Vec<u64>,
    bag_names: Vec<String>,
}

/// A model's tasks or classes, or the categories of one of its inputs.
pub(super) struct Known<'a> {
    kind: &'static str,
    names: Vec<&'a str>,
    exact: HashMap<&'a str, usize>,
}

/// A bag that is being read.
#[derive(Default)]
struct Gathered {
    items: Vec<f32>,
    lines: Vec<u64>,
    task: Option<u32>,
}

const MISSING: &str = "the value is missing";

impl<'a> Known<'a> {
    pub fn new(kind: &'static str, names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.collect();
        Self { kind, exact: names.iter().enumerate().map(|(index, &name)| (name, index)).collect(), names }
    }

    pub fn find(&self, name: &str) -> Result<usize, String> {
        let found = self.exact.get(name).copied().or_else(|| same_name(name, self.names.iter().copied()));
        let hint = || nearest(name, &self.names, "names that it knows");
        found.ok_or_else(|| {
            format!("the model was not trained on a {} {}; {}", self.kind, quoted(name), hint())
        })
    }

    pub fn in_cell(&self, table: &Table, column: usize) -> Result<usize> {
        let name = table.label(column).ok_or_else(|| table.cell_error(column, MISSING))?;
        self.find(name).map_err(|problem| table.cell_error(column, problem))
    }
}

impl<'a> QueryReader<'a> {
    /// Opens a table that has the model's inputs.
    pub fn open(model: &Model<'a>, path: &Path, dialect: Dialect<'_>) -> Result<Self> {
        let names = model.inputs().chain(model.task_column()).chain(model.bag_column());
        let wanted: Vec<_> = names.map(Wanted::Name).collect();
        let table = Table::open(path, &wanted, dialect)?;
        let categories = |input| {
            Some(Known::new("category", model.categories(input))).filter(|known| !known.names.is_empty())
        };
        let columns = table.select(&wanted[..model.inputs().len()])?.into_iter().enumerate();
        let inputs = columns.map(|(input, column)| (column, categories(input))).collect();
        let [task, bag] = [model.task_column(), model.bag_column()]
            .map(|name| name.map(|name| table.column(name)).transpose());
        let (task, bag) = (task?.map(|column| (column, Known::new("task", model.tasks()))), bag?);
        Ok(Self {
            table,
            drop_incomplete: false,
            inputs,
            task,
            bag,
            lines: Vec::new(),
            bag_names: Vec::new(),
        })
    }

    /// Whether to pass over a row that lacks an input, instead of refusing it.
    pub fn drop_incomplete(self, drop_incomplete: bool) -> Self {
        Self { drop_incomplete, ..self }
    }

    /// Up to `rows` more rows, or nothing at the end of the table.
    pub fn next_batch(&mut self, rows: usize) -> Result<Option<Queries>> {
        match self.bag {
            Some(column) => self.all_bags(column),
            None => self.batch_with(rows, |_| Ok(())),
        }
    }

    /// The names of the bags, in the order in which they first appear.
    pub fn bag_names(&self) -> &[String] {
        &self.bag_names
    }

    /// The line of each row of the last batch, or of each item of each bag.
    pub fn lines(&self) -> &[u64] {
        &self.lines
    }

    /// The table itself, at the row that has been reached.
    pub fn into_table(self) -> Table {
        self.table
    }

    /// Gives an error about a row of the last batch its place in the file.
    pub fn locate(&self, error: Error) -> Error {
        match error {
            Error::Row { row, problem } if row < self.lines.len() => {
                self.table.error(TableError::Row { line: self.lines[row], problem: problem.to_string() })
            }
            other => other,
        }
    }

    /// The share of the file that has been read.
    pub fn share_read(&self) -> f64 {
        self.table.share_read()
    }

    pub(crate) fn batch_with(
        &mut self,
        rows: usize,
        mut also: impl FnMut(&Table) -> Result<()>,
    ) -> Result<Option<Queries>> {
        let mut queries = Queries::default();
        self.lines.clear();
        while self.lines.len() < rows && self.advance()? {
            let table = &self.table;
            self.read_inputs(&mut queries.inputs)?;
            if let Some((column, tasks)) = &self.task {
                queries.tasks.push(tasks.in_cell(table, *column)? as u32);
            }
            also(table)?;
            self.lines.push(table.line());
        }
        Ok((!self.lines.is_empty()).then_some(queries))
    }

    fn advance(&mut self) -> Result<bool> {
        while self.table.advance()? {
            let is_missing = |(column, categories): &(usize, Option<_>)| match categories {
                Some(_) => self.table.label(*column).is_none(),
                None => matches!(self.table.number(*column), Ok(None)),
            };
            if !self.drop_incomplete || !self.inputs.iter().any(is_missing) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_inputs(&self, inputs: &mut Vec<f32>) -> Result<()> {
        let table = &self.table;
        for &(column, ref categories) in &self.inputs {
            inputs.push(match categories {
                Some(categories) => categories.in_cell(table, column)? as f32,
                None => table.number(column)?.ok_or_else(|| table.cell_error(column, MISSING))? as f32,
            });
        }
        Ok(())
    }

    fn all_bags(&mut self, column: usize) -> Result<Option<Queries>> {
        let (mut places, mut bags, mut count) = (HashMap::new(), Vec::<Gathered>::new(), 0usize);
        while self.advance()? {
            let table = &self.table;
            let name = table.text(column).ok_or_else(|| table.cell_error(column, MISSING))?;
            let place = places.get(name).copied().unwrap_or(bags.len());
            if place == bags.len() {
                places.insert(name.to_owned(), place);
                self.bag_names.push(name.to_owned());
                bags.push(Gathered::default());
            }
            let bag = &mut bags[place];
            self.read_inputs(&mut bag.items)?;
            bag.lines.push(table.line());
            if let Some((column, tasks)) =
                self.task.as_ref().filter(|(column, _)| table.label(*column).is_some())
            {
                let task = tasks.in_cell(table, *column)? as u32;
                if *bag.task.get_or_insert(task) != task {
                    return Err(table.cell_error(*column, format!("bag {} has two tasks", quoted(name))));
                }
            }
            count += 1;
            if count.is_power_of_two() {
                let bytes = 16.0 * (count * (self.inputs.len() + 4)) as f64;
                limits::check_memory(bytes, "reading the bags", "divide them between several files")?;
            }
        }
        let mut queries = Queries::default();
        for (bag, name) in bags.into_iter().zip(&self.bag_names) {
            if self.task.is_some() && bag.task.is_none() {
                let problem = format!("bag {} has no task", quoted(name));
                return Err(self.table.error(TableError::Row { line: bag.lines[0], problem }));
            }
            queries.inputs.extend(bag.items);
            queries.bags.push(bag.lines.len());
            queries.tasks.extend(bag.task);
            self.lines.extend(bag.lines);
        }
        Ok((count > 0).then_some(queries))
    }
}
