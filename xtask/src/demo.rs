//! The demo: the README's commands, on a spectrometer's calibration table.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::board::BOARDS;
use crate::setup;
use crate::shell::{self, cargo, read};

const TABLE: &str = "examples/tecator.csv";
const MODEL: &str = "target/tecator.kern";

pub fn run() -> Result<()> {
    setup::emulator()?;
    let messages = read(&mut cargo(&[
        "build",
        "--release",
        "--package",
        "kernlet",
        "--message-format",
        "json-render-diagnostics",
    ]))?;
    let executable = |line: &str| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.to_owned())
    };
    let program = messages.lines().rev().find_map(executable).context("cargo built no program")?;
    let kernlet = |arguments: &[&str]| {
        let quoted: Vec<_> = arguments
            .iter()
            .map(|word| if word.contains('*') { format!("'{word}'") } else { word.to_string() })
            .collect();
        println!("\n$ kernlet {}", quoted.join(" "));
        let mut command = Command::new(&program);
        command.args(arguments);
        command
    };

    std::fs::create_dir_all("target")?;
    println!(
        "\nFat, water and protein in meat, from 100 near-infrared absorbances (Tecator; see examples/README.md)."
    );
    shell::run(&mut kernlet(&["train", TABLE, "--outputs", "y_*", "-o", MODEL]))?;
    let on_host = read(&mut kernlet(&["predict", MODEL, TABLE]))?;
    on_host.lines().take(4).chain(["…"]).for_each(|line| println!("{line}"));
    let on_board = read(&mut kernlet(&["predict", MODEL, TABLE, "--on", "emulator"]))?;
    ensure!(on_board == on_host, "the emulated board and the PC disagree");
    println!(
        "The emulated {} and the PC agree, bit for bit, on all {} rows.",
        BOARDS[0].name,
        on_host.lines().count() - 1
    );
    shell::run(&mut kernlet(&["inspect", MODEL, "--measure"]))?;
    println!("\nTo have the `kernlet` command: cargo install --locked --path trainer");
    Ok(())
}
