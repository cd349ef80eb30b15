//! Which of a table's columns are inputs, and which of those are categories.

use serde::Serialize;

use super::Roles;
use crate::table::{Content, Table, TableError, Wanted, quoted};
use crate::{Error, Result};

/// What reading a table has left out.
#[derive(Clone, Debug, Default)]
pub struct LeftOut {
    /// The lines of the rows with no output at all, and under [`Roles::drop_incomplete`] of those that lack
    /// an input. A bag with no label is named by its first line.
    pub lines: Vec<u64>,
    /// Where [`Roles::inputs`] is empty, the columns that hold no measurement.
    pub columns: Vec<Unused>,
}

/// A column that was not taken as an input.
#[derive(Clone, Debug, Serialize)]
pub struct Unused {
    /// The column.
    pub name: String,
    /// What it is, such as "an identifier".
    pub reason: &'static str,
}

#[derive(Default)]
pub(super) struct Inputs {
    pub columns: Vec<usize>,
    /// For each, how it is read.
    pub kinds: Vec<Kind>,
    pub unused: Vec<Unused>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Number,
    /// Text by the look of it, so a number among it is a mistake.
    Text,
    /// Text because the user says so.
    Declared,
}

/// A glob passes over the columns that are `taken` by another role. Naming one outright is a mistake.
pub(super) fn choose(table: &Table, roles: &Roles, taken: &[usize]) -> Result<Inputs> {
    if table.has_no_rows() {
        return Err(table.error(TableError::NoRows));
    }
    let (wanted, refuse) = (Wanted::patterns(&roles.inputs), |message| Err(Error::Settings(message)));
    for &one in &wanted {
        if let [column] = table.select(&[one])?[..]
            && taken.contains(&column)
        {
            let name = &table.header()[column];
            return refuse(format!("column `{name}` cannot be an input and have another role too"));
        }
    }
    let is_listed = !wanted.is_empty();
    let [ignored, declared] =
        [&roles.ignore, &roles.categories].map(|names| table.select(&Wanted::patterns(names)));
    let (ignored, declared) = (ignored?, declared?);
    let mut columns = table.select(if is_listed { &wanted } else { &[Wanted::Pattern("*")] })?;
    columns.retain(|column| !taken.contains(column) && !ignored.contains(column));
    if let Some(&other) = declared.iter().find(|column| !columns.contains(column)) {
        return refuse(format!(
            "`--categories` names column `{}`, which is not an input",
            table.header()[other]
        ));
    }

    let (mut inputs, mut doubtful) = (Inputs::default(), None);
    for column in columns {
        let (name, content) = (&table.header()[column], table.content(column));
        let reason = match content {
            Content::Nothing => Some("empty"),
            Content::Numbering { certain: true } => Some("a row counter or an identifier"),
            Content::Names => Some("an identifier, whose text differs on nearly every row"),
            Content::Remarks => Some("mostly empty"),
            Content::Times => Some("a date or a time"),
            _ => None,
        };
        let either = "leave it out with `--ignore`, or take each value as a category with `--categories`";
        let kind = match (content, reason) {
            _ if declared.contains(&column) => Kind::Declared,
            (_, Some(reason)) if !is_listed => {
                inputs.unused.push(Unused { name: name.clone(), reason });
                continue;
            }
            (Content::Names | Content::Times, Some(reason)) => {
                return refuse(format!("column {} is {reason}: {}", quoted(name), either));
            }
            (Content::Unclear, _) => {
                return refuse(format!(
                    "column {} holds neither plain numbers nor words: {}",
                    quoted(name),
                    either
                ));
            }
            (Content::Words | Content::Remarks, _) => Kind::Text,
            _ => Kind::Number,
        };
        if kind != Kind::Number && roles.bag.is_some() {
            return refuse(format!(
                "column {} holds text, and the items of bags have only numbers: leave it out with `--ignore`, or make it the `--group` or the `--task`",
                quoted(name)
            ));
        } else if kind == Kind::Number && !is_listed && matches!(content, Content::Numbering { .. }) {
            doubtful.get_or_insert(name);
        }
        inputs.columns.push(column);
        inputs.kinds.push(kind);
    }
    match (doubtful, inputs.columns.len(), inputs.unused.first()) {
        (_, 0, None) => refuse("no column is left to be an input".into()),
        (_, 0, Some(Unused { name, reason })) => refuse(format!(
            "no column is left to be an input, since {} is {reason}: to learn from it all the same, list it in `--inputs`",
            quoted(name)
        )),
        // The only input is surely meant.
        (Some(name), 2.., _) => refuse(format!(
            "column {} may be a row counter or an identifier, and not a measurement: leave it out with `--ignore`, or keep it by listing the `--inputs`",
            quoted(name)
        )),
        _ => Ok(inputs),
    }
}
