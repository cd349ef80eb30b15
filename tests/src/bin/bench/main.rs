//! The benchmarks, which `cargo xtask bench` runs. Each prints Markdown tables, and fails if it misses
//! its target.

mod accuracy;
mod bag_training;
mod bags;
mod budget;
mod c_peers;
mod corners;
mod device;
mod large;
mod peer;
mod program;
mod stream;
mod train;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut targets = Targets::default();
    match arguments.first().map(String::as_str) {
        Some("device") => device::run(&mut targets)?,
        Some("train") => train::run(&arguments[1..], &mut targets)?,
        Some("bags") => bags::run(&arguments[1..], &mut targets)?,
        Some("budget") => budget::run(&arguments[1..], &mut targets)?,
        Some("corners") => corners::run(&arguments[1..], &mut targets)?,
        Some("stream") => stream::run(&mut targets)?,
        Some("large") => large::run(&mut targets)?,
        Some("accuracy") => accuracy::run(&mut targets),
        _ => bail!("run this through `cargo xtask bench`"),
    }
    if targets.missed.is_empty() { Ok(()) } else { bail!("missed: {}", targets.missed.join("; ")) }
}

#[derive(Default)]
struct Targets {
    missed: Vec<String>,
}

impl Targets {
    fn expect(&mut self, met: bool, target: impl Into<String>) {
        self.missed.extend((!met).then(|| target.into()));
    }
}

/// The first two lines of a table.
fn heading(columns: &str) {
    println!("\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}
