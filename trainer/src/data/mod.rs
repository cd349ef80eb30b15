//! The rows to learn from, in the user's units.

mod bags;
mod categories;
mod inputs;
mod labels;
mod precision;
mod read;
mod read_bags;

pub use bags::Bags;
pub use categories::Input;
pub use inputs::{LeftOut, Unused};
pub use labels::Labels;
pub use read::Roles;

use crate::{Error, Matrix, Result, limits, linalg};

/// Named columns of numbers, with a row for each example.
#[derive(Clone, Debug)]
pub struct Columns {
    /// One for each column of `values`.
    pub names: Vec<String>,
    /// Among outputs, NaN marks a missing cell.
    pub values: Matrix,
}

impl Columns {
    /// Columns named `prefix1`, `prefix2` and so on.
    pub fn numbered(prefix: &str, values: Matrix) -> Self {
        Self { names: (1..=values.ncols()).map(|index| format!("{prefix}{index}")).collect(), values }
    }

    fn plain(&self) -> Vec<Input> {
        self.names.iter().map(|name| Input { name: name.clone(), categories: Vec::new() }).collect()
    }

    fn rows(&self, rows: &[usize]) -> Self {
        Self { names: self.names.clone(), values: self.values.select_rows(rows) }
    }
}

/// Checked examples: inputs, outputs, and what the rows have in common.
#[derive(Clone, Debug)]
pub struct Dataset {
    given: Vec<Input>,
    inputs: Columns,
    outputs: Columns,
    class_column: Option<String>,
    groups: Option<Labels>,
    tasks: Option<Labels>,
    bags: Option<Bags>,
}

impl Dataset {
    /// Examples for regression. Every input must be finite; an output may be NaN, for missing.
    pub fn new(inputs: Columns, outputs: Columns) -> Result<Self> {
        let refuse = |message: String| Err(Error::Data(message));
        if inputs.values.nrows() != outputs.values.nrows() {
            return refuse(format!(
                "{} rows of inputs have {} rows of outputs",
                inputs.values.nrows(),
                outputs.values.nrows()
            ));
        }
        for (kind, columns, limit) in
            [("input", &inputs, limits::COLUMNS), ("output", &outputs, limits::OUTPUTS)]
        {
            let count = columns.values.ncols();
            if count == 0 || count != columns.names.len() {
                return refuse(format!(
                    "there are {count} {kind} columns, with {} names",
                    columns.names.len()
                ));
            } else if count > limit {
                return Err(Error::TooLarge(format!("there are {count} {kind}s, and the limit is {limit}")));
            }
            let is_sound = |x: &f64| (*x as f32).is_finite() || (kind == "output" && x.is_nan());
            if let Some(cell) = columns.values.iter().position(|x| !is_sound(x)) {
                let (row, name) =
                    (cell % columns.values.nrows() + 1, &columns.names[cell / columns.values.nrows()]);
                return refuse(format!(
                    "row {row}, column `{name}`: the {kind} is not a finite 32-bit number"
                ));
            }
        }
        Ok(Self {
            given: inputs.plain(),
            inputs,
            outputs,
            class_column: None,
            groups: None,
            tasks: None,
            bags: None,
        })
    }

    /// Examples for classification: an output for each class, which is 1 in its rows and 0 elsewhere.
    pub fn classes(inputs: Columns, classes: Labels) -> Result<Self> {
        classes.check("classes", inputs.values.nrows())?;
        let Labels { column, names, indices } = classes;
        limits::check_memory(
            24.0 * (indices.len() * names.len()) as f64,
            "coding the classes",
            "use fewer classes",
        )?;
        let values = Matrix::from_fn(indices.len(), names.len(), |row, class| {
            f64::from(indices[row] as usize == class)
        });
        Ok(Self { class_column: Some(column), ..Self::new(inputs, Columns { names, values })? })
    }

    /// With whichever of groups, tasks and classes there are. Classes take the place of `outputs`.
    fn labelled(inputs: Columns, outputs: Columns, labels: [Option<Labels>; 3]) -> Result<Self> {
        let [groups, tasks, classes] = labels;
        let mut dataset = match classes {
            Some(classes) => Self::classes(inputs, classes)?,
            None => Self::new(inputs, outputs)?,
        };
        if let Some(groups) = groups {
            dataset = dataset.with_groups(groups)?;
        }
        if let Some(tasks) = tasks {
            dataset = dataset.with_tasks(tasks)?;
        }
        Ok(dataset)
    }

    /// Keeps the rows of each group on one side of every split.
    pub fn with_groups(self, groups: Labels) -> Result<Self> {
        groups.check_rows(self.len())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Learns a related function for each task.
    pub fn with_tasks(self, tasks: Labels) -> Result<Self> {
        tasks.check("tasks", self.len())?;
        Ok(Self { tasks: Some(tasks), ..self })
    }

    /// These rows alone, with all the classes and tasks still listed.
    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            given: self.given.clone(),
            inputs: self.inputs.rows(rows),
            outputs: self.outputs.rows(rows),
            class_column: self.class_column.clone(),
            groups: self.groups.as_ref().map(|labels| labels.rows(rows)),
            tasks: self.tasks.as_ref().map(|labels| labels.rows(rows)),
            bags: self.bags.as_ref().map(|bags| bags.rows(rows)),
        }
    }

    /// The same rows with other inputs, and no items.
    pub(crate) fn with_inputs(&self, inputs: Columns) -> Self {
        Self { given: inputs.plain(), inputs, bags: None, ..self.clone() }
    }

    /// Refuses a column that a board's numbers cannot hold. Items were checked as they were gathered.
    pub(crate) fn check_precision(&self) -> Result<()> {
        for columns in self.bags.is_none().then_some(&self.inputs).into_iter().chain([&self.outputs]) {
            for (name, values) in columns.names.iter().zip(linalg::columns(&columns.values)) {
                let mut precision = precision::Precision::default();
                values.iter().filter(|x| !x.is_nan()).for_each(|&x| precision.add(x));
                precision.check(name)?;
            }
        }
        Ok(())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.inputs.values.nrows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The inputs as the fit sees them, with [categories](Self::with_categories) expanded.
    pub fn inputs(&self) -> &Columns {
        &self.inputs
    }

    /// The outputs, or for classification the classes' codes.
    pub fn outputs(&self) -> &Columns {
        &self.outputs
    }

    /// For classification, the name of the column of classes.
    pub fn class_column(&self) -> Option<&str> {
        self.class_column.as_deref()
    }

    /// The rows' groups.
    pub fn groups(&self) -> Option<&Labels> {
        self.groups.as_ref()
    }

    /// The rows' tasks.
    pub fn tasks(&self) -> Option<&Labels> {
        self.tasks.as_ref()
    }

    /// If each row is a bag, their items.
    pub fn bags(&self) -> Option<&Bags> {
        self.bags.as_ref()
    }
}
