//! Inputs that are text. A query gives a category's index, and the fit sees it as the core expands it.

use kernlet_core::stages::indicators;

use super::{Columns, Dataset};
use crate::{Error, Matrix, Result, limits};

/// An input as a query gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// Its column.
    pub name: String,
    /// In the order of their indices. Empty for a plain number.
    pub categories: Vec<String>,
}

impl Dataset {
    /// Takes some inputs as indices into lists of names. There is a list for each input, and that of a plain
    /// number is empty.
    ///
    /// [`inputs`](Self::inputs) then has a column of 0 and 1 for each category but an input's first.
    pub fn with_categories(self, categories: Vec<Vec<String>>) -> Result<Self> {
        let Columns { names, values } = &self.inputs;
        if categories.iter().all(Vec::is_empty) {
            return Ok(self);
        } else if self.bags.is_some() || self.has_categories() || categories.len() != names.len() {
            return Err(Error::Data(
                "categories are given once, with a list for each input, and bags cannot have them".into(),
            ));
        }
        // Each new column's name, its input, and its category.
        let mut columns = Vec::new();
        for (input, (name, categories)) in names.iter().zip(&categories).enumerate() {
            let is_index = |x: &f64| x.fract() == 0.0 && (0.0..categories.len() as f64).contains(x);
            if categories.is_empty() {
                columns.push((name.clone(), input, None));
                continue;
            } else if categories.len() > limits::CATEGORIES {
                return Err(Error::TooLarge(too_many(name)));
            } else if let Some(row) = values.column(input).iter().position(|x| !is_index(x)) {
                return Err(Error::Data(format!(
                    "row {}, column `{name}`: this is no category's index",
                    row + 1
                )));
            }
            let column = |own: usize| {
                (format!("{name}={}", categories[own.min(categories.len() - 1)]), input, Some(own))
            };
            columns.extend((1..=indicators(categories.len())).map(column));
        }
        if columns.len() > limits::COLUMNS {
            let (count, limit) = (columns.len(), limits::COLUMNS);
            return Err(Error::TooLarge(format!(
                "the categories make {count} inputs, and the limit is {limit}"
            )));
        }
        limits::check_memory(
            32.0 * (self.len() * columns.len()) as f64,
            "coding the categories",
            "use fewer",
        )?;
        let expanded = Matrix::from_fn(self.len(), columns.len(), |row, column| match columns[column] {
            (_, input, Some(own)) => f64::from(values[(row, input)] == own as f64),
            (_, input, None) => values[(row, input)],
        });
        let given =
            names.iter().zip(categories).map(|(name, categories)| Input { name: name.clone(), categories });
        let inputs =
            Columns { names: columns.into_iter().map(|(name, ..)| name).collect(), values: expanded };
        Ok(Self { given: given.collect(), inputs, ..self })
    }

    /// The inputs as a query gives them, where a category is one index.
    pub fn given_inputs(&self) -> &[Input] {
        &self.given
    }

    pub(crate) fn has_categories(&self) -> bool {
        self.given.iter().any(|input| !input.categories.is_empty())
    }

    /// The [given inputs](Self::given_inputs) of one row after another.
    pub(crate) fn given_values(&self) -> Vec<f32> {
        let (mut values, mut columns) =
            (vec![0.0; self.len() * self.given.len()], self.inputs.values.column_iter());
        for (place, Input { categories, .. }) in self.given.iter().enumerate() {
            for (own, column) in (1..=indicators(categories.len())).zip(&mut columns) {
                for (value, &x) in values.iter_mut().skip(place).step_by(self.given.len()).zip(&column) {
                    *value = if own == 1 { x as f32 } else { *value + own as f32 * x as f32 };
                }
            }
        }
        values
    }
}

pub(super) fn too_many(name: &str) -> String {
    format!(
        "column `{name}` has more categories than the limit of {}: leave it out with `--ignore`, or make it the `--task`",
        limits::CATEGORIES
    )
}
