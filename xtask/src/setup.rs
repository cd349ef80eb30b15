//! Installing what is missing, after saying what that is.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, path};

use anyhow::{Result, bail};

use crate::board::BOARDS;
use crate::shell::{read, run, works};

const QEMU: &str = "qemu-system-arm";
const CMSIS_DSP: &str = "cmsisdsp-1.10.3";
/// Downloads and Python environments go here.
const TOOLS: &str = "target/tools";

/// QEMU, and Rust's targets for the boards. For `cargo xtask test`, also what the tests of C need.
pub fn emulator() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|job| job == "test") {
        c_tests(arguments.iter().any(|argument| argument.ends_with("-ignored")))?;
    }
    let (has_qemu, targets) = (works(QEMU, &["--version"]), missing(&boards_targets())?);
    announce((!has_qemu).then_some(QEMU).into_iter().chain(targets.iter().copied()));
    if !has_qemu {
        system_packages(&[QEMU], "qemu")?;
    }
    add_targets(&targets)
}

/// Rust's targets for the boards.
pub fn targets() -> Result<()> {
    ensure_targets(&boards_targets())
}

/// The C and C++ compilers, and for the `slow` tests the target with the soft float ABI.
fn c_tests(slow: bool) -> Result<()> {
    if !works("g++", &["--version"]) {
        announce(["g++"].into_iter());
        system_packages(&["g++"], "gcc")?;
    }
    arm_gcc()?;
    ensure_targets(if slow { &["thumbv7em-none-eabi"] } else { &[] })
}

fn arm_gcc() -> Result<()> {
    let has_newlib = read(Command::new("arm-none-eabi-gcc").arg("-print-file-name=libm.a"))
        .is_ok_and(|file| Path::new(file.trim()).is_absolute());
    if !has_newlib {
        let packages = ["gcc-arm-none-eabi", "libnewlib-arm-none-eabi"];
        announce(packages.into_iter());
        system_packages(&packages, "gcc-arm-embedded")?;
    }
    Ok(())
}

/// Arm's C compiler and CMSIS-DSP's sources. Returns where those are.
pub fn c_peers() -> Result<PathBuf> {
    arm_gcc()?;
    let sources = path::absolute(TOOLS)?.join(CMSIS_DSP);
    if !sources.exists() {
        let pip = python("peers")?.join("pip");
        eprintln!("Downloading CMSIS-DSP's sources, from Arm's Python package, into {TOOLS}");
        run(Command::new(pip).args([
            "download",
            "--quiet",
            "--no-deps",
            "--no-binary",
            "cmsisdsp",
            &CMSIS_DSP.replace('-', "=="),
            "--dest",
            TOOLS,
        ]))?;
        run(Command::new("tar").current_dir(TOOLS).args(["xf", &format!("{CMSIS_DSP}.tar.gz")]))?;
    }
    Ok(sources)
}

/// A Python environment with the packages of `tests/peers/NAME.txt`. Returns its folder of programs.
pub fn python(name: &str) -> Result<PathBuf> {
    let (folder, requirements) = (path::absolute(TOOLS)?.join(name), format!("tests/peers/{name}.txt"));
    let (programs, installed) =
        (folder.join(if cfg!(windows) { "Scripts" } else { "bin" }), folder.join("installed.txt"));
    let wanted = fs::read_to_string(&requirements)?;
    if fs::read_to_string(&installed).ok().as_ref() != Some(&wanted) {
        if !works("python3", &["-c", "import ensurepip"]) {
            announce(["python3-venv"].into_iter());
            system_packages(&["python3-venv"], "python")?;
        }
        eprintln!(
            "Installing into {TOOLS}/{name}: {}",
            wanted.split_whitespace().collect::<Vec<_>>().join(", ")
        );
        run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        run(Command::new(programs.join("pip")).args(["install", "--quiet", "--requirement", &requirements]))?;
        fs::write(installed, wanted)?;
    }
    Ok(programs)
}

fn announce<'a>(names: impl Iterator<Item = &'a str>) {
    let names: Vec<_> = names.collect();
    if !names.is_empty() {
        eprintln!("About to install: {}", names.join(", "));
    }
}

fn system_packages(debian: &[&str], homebrew: &str) -> Result<()> {
    if works("apt-get", &["--version"]) {
        let is_root = read(Command::new("id").arg("-u"))?.trim() == "0";
        let apt = || {
            let mut command = Command::new(if is_root { "env" } else { "sudo" });
            command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
            command
        };
        run(apt().arg("update"))?;
        run(apt().args(["install", "--yes", "--no-install-recommends"]).args(debian))
    } else if works("brew", &["--version"]) {
        run(Command::new("brew").args(["install", homebrew]))
    } else {
        bail!(
            "install what Debian calls {} with your package manager, and run this again",
            debian.join(" and ")
        )
    }
}

fn boards_targets() -> Vec<&'static str> {
    BOARDS.iter().map(|board| board.target).collect()
}

fn ensure_targets(targets: &[&str]) -> Result<()> {
    let targets = missing(targets)?;
    announce(targets.iter().copied());
    add_targets(&targets)
}

fn missing<'a>(targets: &[&'a str]) -> Result<Vec<&'a str>> {
    let mut missing = Vec::new();
    for &target in targets {
        let folder = read(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))?;
        let mut libraries = fs::read_dir(folder.trim()).into_iter().flatten().flatten();
        if !libraries.any(|library| library.file_name().to_string_lossy().starts_with("libcore-")) {
            missing.push(target);
        }
    }
    Ok(missing)
}

fn add_targets(targets: &[&str]) -> Result<()> {
    for target in targets {
        works("rustup", &["target", "add", target]);
        if !missing(&[target])?.is_empty() {
            eprintln!("rustup could not add {target}, so its standard library is built from source");
            run(Command::new("bash").args(["xtask/build-target.sh", target]))?;
        }
    }
    Ok(())
}
