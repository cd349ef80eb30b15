//! Every kind of task through every command, on tiny, usual, long and wide tables.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use kernlet_tests::synthetic::{csv, dataset, normals, waves, with_gaps};

use crate::program::kernlet;
use crate::{Targets, heading};

const ROWS: [usize; 3] = [100, 1000, 10_000];
/// The rows that go to the emulated board, whose serial port is slow.
const BOARD_ROWS: usize = 20;
const ITEMS: usize = 10;

/// A name, a table of so many rows, and the options that train on it.
type Kind = (&'static str, fn(usize) -> String, &'static str);

const KINDS: [Kind; 11] = [
    ("regression", |rows| usual(rows), "--outputs y_*"),
    ("budget", |rows| usual(rows), "--outputs y_* --max-cycles 10000"),
    ("curve", |rows| usual(rows), "--outputs y_* --positions 1,2,3,4"),
    ("gaps", |rows| csv(&with_gaps(&waves(rows, 7, 4, 0.2, 3), 0.3, 4)), "--outputs y_*"),
    ("tasks", |rows| beside(&usual(rows), |row, _| format!("t{}", row % 6)), "--outputs y_* --task extra"),
    (
        "classes",
        |rows| beside(&usual(rows), |_, y| format!("c{}", y.round().clamp(-1.0, 1.0))),
        "--inputs x_* --outputs extra",
    ),
    ("field", |rows| csv(&waves(rows, 2, 2, 0.2, 3)), "--outputs y_* --field"),
    ("bags", bags, "--outputs y_* --bag extra"),
    ("spectra", spectra, "--outputs y_*"),
    ("inputs", |rows| csv(&waves(rows, 2000, 3, 0.2, 3)), "--outputs y_*"),
    ("outputs", |rows| csv(&waves(rows, 7, 500, 0.2, 3)), "--outputs y_*"),
];

fn usual(rows: usize) -> String {
    csv(&waves(rows, 7, 4, 0.2, 3))
}

/// With a column `extra`, made from each row's index and last number.
fn beside(table: &str, cell: fn(usize, f64) -> String) -> String {
    let (mut lines, mut text) = (table.lines(), String::new());
    text.extend([lines.next().unwrap_or_default(), ",extra\n"]);
    for (row, line) in lines.enumerate() {
        let last = line.rsplit(',').next().and_then(|last| last.parse().ok()).unwrap_or_default();
        writeln!(text, "{line},{}", cell(row, last)).expect("a string takes any text");
    }
    text
}

/// A bag for each row. Half its items lie near the row, and the rest far off.
fn bags(rows: usize) -> String {
    let data =
        waves(rows, 4, 1, 0.2, 3).rows(&(0..rows * ITEMS).map(|item| item / ITEMS).collect::<Vec<_>>());
    let items = normals(rows * ITEMS, 4, 5).map_with_location(|item, input, noise| {
        if item % 2 == 0 { data.inputs().values[(item, input)] + 0.2 * noise } else { 8.0 + noise }
    });
    beside(&csv(&dataset(items, data.outputs().values.clone())), |item, _| format!("b{}", item / ITEMS))
}

/// Seven overlapping bands over 100 channels.
fn spectra(rows: usize) -> String {
    let data = waves(rows, 7, 3, 0.2, 3);
    let bands =
        kernlet::Matrix::from_fn(7, 100, |band, at| (-(at as f64 / 14.0 - band as f64).powi(2)).exp());
    csv(&dataset(&data.inputs().values * bands + normals(rows, 100, 5) * 0.01, data.outputs().values.clone()))
}

/// `only` may name kinds and numbers of rows.
pub fn run(only: &[String], targets: &mut Targets) -> Result<()> {
    let (sizes, names): (Vec<_>, Vec<_>) = only.iter().partition(|word| word.parse::<usize>().is_ok());
    let sizes =
        if sizes.is_empty() { ROWS.to_vec() } else { sizes.iter().flat_map(|size| size.parse()).collect() };
    let commands = [
        "predict model.kern table.csv",
        "evaluate model.kern table.csv --report report.html",
        "predict model.kern few.csv --on emulator",
        "flash model.kern --image board.hex",
        "export model.kern --c exported",
    ];
    heading("table | rows | train | its MiB | predict | report | emulator | image | export");
    for (name, table, options) in KINDS {
        for &rows in sizes.iter().filter(|_| names.is_empty() || names.iter().any(|only| *only == name)) {
            let (folder, table) = (tempfile::tempdir()?, table(rows));
            let folder = folder.path();
            fs::write(
                folder.join("few.csv"),
                table.lines().take(1 + BOARD_ROWS).collect::<Vec<_>>().join("\n"),
            )?;
            fs::write(folder.join("table.csv"), table)?;
            let trained = kernlet(folder, &format!("train table.csv {options} -o model.kern"))?;
            print!("| {name} | {rows} | {:.2} | {:.0} |", trained.seconds, trained.mib);
            for command in commands {
                // The first use of a board builds its firmware.
                let [first, second] = [(); 2].map(|()| kernlet(folder, command));
                print!(" {:.2} |", first?.seconds.min(second?.seconds));
            }
            println!();
            let is_tiny = name == "regression" && rows <= ROWS[0];
            targets.expect(!is_tiny || trained.seconds < 0.3, "100 rows in 0.3 s");
        }
    }
    Ok(())
}
