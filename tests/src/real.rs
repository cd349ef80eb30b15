//! The real tables, which the repository does not carry, and what other tools reach on them.
//!
//! `docs/benchmarks.md` says where each table comes from.

use std::io::Write;
use std::path::PathBuf;

use kernlet::table::{Table, Wanted};
use kernlet::{Centres, Dataset, ModelFile, Queries, Roles, Settings};

use crate::{fit, mean, outputs, repository, split, test_error, unassessed};

/// The tables of plain regression, with the test error of a Gaussian kernel ridge tuned by leave-one-out.
pub const TABLES: [(&str, f64); 7] = [
    ("girth", 0.3802),
    ("sarcos", 0.1427),
    ("enb", 0.1053),
    ("jura", 0.5209),
    ("tecator", 0.1944),
    ("slump", 0.4951),
    ("growth", 0.3306),
];

/// The folder of tables: `$KERNLET_DATA`, or `shared/data` beside the repository.
fn folder() -> PathBuf {
    std::env::var_os("KERNLET_DATA").map_or_else(|| repository("../shared/data"), PathBuf::from)
}

/// Whether the tables are here. If not, says that `what` is skipped, past the test harness's capture.
pub fn available(what: &str) -> bool {
    let found = folder().join("girth.csv").exists();
    if !found {
        writeln!(std::io::stderr(), "SKIPPED {what}: the real tables are absent (set KERNLET_DATA)").ok();
    }
    found
}

/// Where a table is.
pub fn path(name: &str) -> PathBuf {
    folder().join(format!("{name}.csv"))
}

/// A table, with `x_*` as its inputs and `y_*` as its outputs.
pub fn read(name: &str, roles: Roles) -> Dataset {
    let roles = Roles { inputs: vec!["x_*".into()], outputs: vec!["y_*".into()], ..roles };
    Dataset::read(&path(name), &roles, Default::default()).expect("a sound table").0
}

/// The exact model's error on every fifth row of one of [`TABLES`].
pub fn exact_error(name: &str) -> f64 {
    let (training, test) = split(&read(name, Roles::default()), |row| row % 5 == 4);
    test_error(&fit(&training, &Settings { centres: Centres::All, ..unassessed() }), &training, &test)
}

/// A figure on another kind of task.
pub struct Figure {
    /// The table, and what is measured.
    pub name: &'static str,
    /// What another tool reaches.
    pub reference: f64,
    /// Whether a higher figure is better.
    pub higher_wins: bool,
    /// One standard error of the figure, where the test set is small.
    pub slack: f64,
    /// Trains with the default settings, and measures.
    pub measure: fn() -> f64,
}

impl Figure {
    /// Whether `found` is as good as the reference.
    pub fn is_met_by(&self, found: f64) -> bool {
        (if self.higher_wins { self.reference - found } else { found - self.reference }) <= self.slack
    }
}

/// The slack is one binomial standard error for vowel's 462 rows, and well under one for dti's 28 subjects.
pub const FIGURES: [Figure; 5] = [
    Figure { name: "school, R²", reference: 0.367, higher_wins: true, slack: 0.0, measure: school },
    Figure {
        name: "vowel, accuracy",
        reference: 0.602,
        higher_wins: true,
        slack: 0.023,
        measure: || accuracy("vowel", Some("group")),
    },
    Figure {
        name: "pendigits, accuracy",
        reference: 0.981,
        higher_wins: true,
        slack: 0.0,
        measure: || accuracy("pendigits", None),
    },
    Figure {
        name: "wind, RMS error over RMS value",
        reference: 0.214,
        higher_wins: false,
        slack: 0.0,
        measure: || wind(false),
    },
    Figure { name: "dti, error", reference: 0.875, higher_wins: false, slack: 0.02, measure: dti },
];

fn school() -> f64 {
    let (training, test) =
        split(&read("school", Roles { task: Some("task".into()), ..Roles::default() }), |row| row % 5 == 4);
    let truth = &test.outputs().values;
    1.0 - (outputs(&fit(&training, &unassessed()), &test) - truth).norm_squared()
        / truth.len() as f64
        / truth.variance()
}

fn accuracy(name: &str, group: Option<&str>) -> f64 {
    let mut table =
        Table::open(&path(name), &[Wanted::Name("split")], Default::default()).expect("a sound table");
    let (column, mut is_test) = (table.column("split").expect("its own split"), Vec::new());
    while table.advance().expect("a sound row") {
        is_test.push(table.text(column) == Some("test"));
    }
    let data = read(name, Roles { classify: true, group: group.map(String::from), ..Roles::default() });
    let (training, test) = split(&data, |row| is_test[row]);
    share_right(&fit(&training, &unassessed()), &test)
}

/// A classifier's accuracy.
pub fn share_right(model: &ModelFile, test: &Dataset) -> f64 {
    let predictions = kernlet::predict(&model.open(), &Queries::of(test)).expect("the rows suit the model");
    mean(
        predictions
            .classes()
            .expect("a classifier")
            .iter()
            .enumerate()
            .map(|(row, &class)| test.outputs().values[(row, class as usize)]),
    )
}

/// Trained on every 13th row, as a plain table or as a field.
pub fn wind(field: bool) -> f64 {
    let (training, test) = split(&read("wind", Roles::default()), |row| row % 13 != 0);
    let truth = &test.outputs().values;
    (outputs(&fit(&training, &Settings { field, ..unassessed() }), &test).columns(0, 2) - truth).norm()
        / truth.norm()
}

fn dti() -> f64 {
    let data = read("dti", Roles { group: Some("group".into()), drop_incomplete: true, ..Roles::default() });
    let (training, test) =
        split(&data, |row| data.groups().is_some_and(|subjects| subjects.indices()[row] % 5 == 4));
    test_error(&fit(&training, &unassessed()), &training, &test)
}
