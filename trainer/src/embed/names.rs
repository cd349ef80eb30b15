//! Users' names as identifiers, which are the same in C and in Rust.

use std::collections::{HashMap, HashSet};

use crate::Model;

/// Longer names are cut short.
const LONGEST: usize = 40;

/// Letters and digits in capitals, with one underscore between runs. It may be empty, or start with a digit.
fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_").to_ascii_uppercase();
    joined[..joined.len().min(LONGEST)].trim_end_matches('_').into()
}

/// What an exported model's files and symbols start with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl Name {
    /// The nearest to `text` that C allows, and that the library does not use.
    pub fn new(text: &str) -> Self {
        let name = identifier(text).to_ascii_lowercase();
        let is_free = name.starts_with(char::is_alphabetic) && !name.starts_with("kernlet");
        Self(if is_free { name } else { format!("model_{name}").trim_end_matches('_').into() })
    }

    /// In small letters.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A named index.
pub(super) struct Constant {
    pub identifier: String,
    pub index: usize,
    /// The user's name in quotes, fit for a line comment: what could end or hide the line is escaped.
    pub quoted: String,
}

/// The constants for a model's inputs, outputs, tasks or categories.
pub(super) struct Group {
    /// In small letters.
    pub kind: &'static str,
    pub about: &'static str,
    pub constants: Vec<Constant>,
}

/// The inputs come first. A group with nothing in it is left out.
pub(super) fn groups(model: &Model<'_>) -> Vec<Group> {
    fn listed<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Constant> {
        let constant =
            |(index, name)| Constant { identifier: identifier(name), index, quoted: format!("{name:?}") };
        names.enumerate().map(constant).collect()
    }
    let outputs = match model.class_column() {
        Some(_) => ("class", "Each class's index.", listed(model.outputs())),
        None => ("output", "Each output's place among the values.", listed(model.outputs())),
    };
    let categories = model.inputs().enumerate().flat_map(|(input, column)| {
        let prefixed = move |own: Constant| Constant {
            identifier: format!("{}_{}", identifier(column), own.identifier).trim_matches('_').into(),
            quoted: format!("{column:?} is {}", own.quoted),
            ..own
        };
        listed(model.categories(input)).into_iter().map(prefixed)
    });
    let groups = [
        ("input", "Each input's place in a row.", listed(model.inputs())),
        outputs,
        ("task", "Each task's index.", listed(model.tasks())),
        ("category", "What an input of categories takes for each, as a float.", categories.collect()),
    ];
    let groups = groups.into_iter().filter(|(.., constants)| !constants.is_empty());
    groups.map(|(kind, about, constants)| Group { kind, about, constants: told_apart(constants) }).collect()
}

/// Names that come to the same identifier all gain their place in the list, so that none has the bare one
/// for a program to mistake.
fn told_apart(mut constants: Vec<Constant>) -> Vec<Constant> {
    let mut counts = HashMap::from([(String::new(), 1)]);
    constants.iter().for_each(|constant| *counts.entry(constant.identifier.clone()).or_default() += 1);
    let mut taken: HashSet<_> = counts.keys().cloned().collect();
    for (place, Constant { identifier, .. }) in constants.iter_mut().enumerate() {
        let mut is_taken = counts[identifier] > 1;
        while is_taken {
            *identifier = format!("{identifier}_{place}").trim_start_matches('_').into();
            is_taken = !taken.insert(identifier.clone());
        }
    }
    constants
}

/// The counts that a program sizes its arrays by.
pub(super) fn sizes(model: &Model<'_>) -> [(&'static str, &'static str, usize); 3] {
    [
        ("INPUTS", "The length of a row, or of a bag's item.", model.inputs().len()),
        ("OUTPUTS", "The number of values in an answer.", model.outputs().len()),
        (
            "SCRATCH_WORDS",
            "The length of the scratch. A retrained model may need more.",
            model.scratch_words(),
        ),
    ]
}
