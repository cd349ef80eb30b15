//! `cargo xtask`: one command for each job, each of which first installs what it lacks.

#[allow(dead_code)]
#[path = "../../firmware/src/board.rs"]
mod board;
mod demo;
mod setup;
mod shell;

use anyhow::{Result, bail};

use board::BOARDS;
use shell::{cargo, run};

const USAGE: &str = "usage: cargo xtask COMMAND
  demo              train on a real table, and run the model on an emulated board
  test [FILTER]     every test, including those on the emulated boards
  lint              rustfmt, clippy for the PC and each board, ruff and mypy
  bench device      cycles against CMSIS-DSP and generated C; `items` for bags, `prices` to refit
  bench budget [PART] what a budget buys on the real tables: exact, networks, halves, trust
  bench train       training and prediction against scikit-learn, himalaya and NumPy
  bench bags [PART] bags: large, components, real; and against scikit-learn: mixture, svr
  bench stream      `kernlet predict` on a million rows, against pandas with scikit-learn
  bench corners     every kind of task through every command, on tiny, usual, long and wide tables
  bench large       100,000 and a million rows
  bench accuracy    errors on the real tables, and what the couplings gain
  papers [PART]     the papers' experiments, with their plots: mid, field, bags, crops";

fn main() -> Result<()> {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let release = |binary: &str| {
        let mut command = cargo(&["run", "--release", "--package", "kernlet-tests", "--bin", binary, "--"]);
        command.args(&arguments[1..]);
        command
    };
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo::run(),
        ["test", ref filter @ ..] => {
            setup::emulator()?;
            run(cargo(&["test", "--workspace"]).args(filter))
        }
        ["lint"] => lint(),
        ["bench", "device", ..] => {
            setup::emulator()?;
            run(release("bench").env("CMSIS_DSP", setup::c_peers()?))
        }
        ["bench", "budget", ..] => {
            setup::emulator()?;
            let python = setup::python("peers")?.join("python");
            run(release("bench").env("CMSIS_DSP", setup::c_peers()?).env("PYTHON", python))
        }
        ["bench", "train" | "bags", ..] => {
            run(release("bench").env("PYTHON", setup::python("peers")?.join("python")))
        }
        ["bench", name @ ("stream" | "corners"), ..] => {
            run(&mut cargo(&["build", "--release", "--package", "kernlet", "--package", "kernlet-tests"]))?;
            let mut bench = release("bench");
            match name {
                "stream" => drop(bench.env("PYTHON", setup::python("peers")?.join("python"))),
                _ => setup::emulator()?,
            }
            run(&mut bench)
        }
        ["bench", "large" | "accuracy", ..] => run(&mut release("bench")),
        ["papers", ..] => run(&mut release("papers")),
        _ => bail!(USAGE),
    }
}

fn lint() -> Result<()> {
    setup::targets()?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    let clippy =
        |arguments: &[&str]| run(cargo(&["clippy"]).args(arguments).args(["--", "--deny", "warnings"]));
    clippy(&["--workspace", "--all-targets"])?;
    let fuzz = "--manifest-path=tests/fuzz/Cargo.toml";
    run(&mut cargo(&["fmt", fuzz, "--check"]))?;
    clippy(&[fuzz, "--no-default-features"])?;
    for board in BOARDS {
        clippy(&["--package", "kernlet-firmware", "--target", board.target, "--features", board.name])?;
        for features in ["chip", "chip,everything,may-panic"] {
            clippy(&["--package", "kernlet-bare", "--target", board.target, "--features", features])?;
        }
    }
    let python = setup::python("lint")?;
    for tool in [&["ruff", "check"][..], &["ruff", "format", "--check"], &["mypy"]] {
        run(std::process::Command::new(python.join(tool[0])).current_dir("tests/peers").args(&tool[1..]))?;
    }
    Ok(())
}
