//! Building a board's firmware from the sources that this program carries.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::DeviceError;
use crate::{Board, Error, Progress, Result};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// A packaged firmware crate names its core by version, which the patch points at the one beside it.
const WORKSPACE: &str = r#"[workspace]
resolver = "3"
members = ["core", "firmware"]

[profile.release]
lto = true
codegen-units = 1

[patch.crates-io]
kernlet-core = { path = "core" }
"#;

/// `cargo`, set up to build for `board` whatever the caller's own build settings are.
pub fn cross_cargo(board: &Board) -> Command {
    let mut cargo = Command::new("cargo");
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PROFILE_") || name == "CARGO_INCREMENTAL")
        {
            cargo.env_remove(name);
        }
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", board.rustflags.join("\x1f")).args([
        "build",
        "--quiet",
        "--target",
        board.target,
    ]);
    cargo
}

/// The firmware's ELF file. The first call builds it, in the user's cache folder or in `$KERNLET_CACHE`.
pub fn firmware(board: &Board, progress: Progress<'_>) -> Result<PathBuf> {
    let cache =
        env::var_os("KERNLET_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("kernlet")));
    let cache = cache.ok_or_else(|| {
        Error::Settings("there is no cache folder to build the firmware in: set KERNLET_CACHE".into())
    })?;
    let cache = std::path::absolute(&cache).map_err(Error::file(&cache))?;
    let mut hasher = DefaultHasher::new();
    (SOURCES, WORKSPACE).hash(&mut hasher);
    let folder = cache.join(format!("firmware-{:016x}", hasher.finish()));
    let elf = folder.join(format!("{}.elf", board.name));
    if elf.exists() {
        return Ok(elf);
    }

    progress.report("building the firmware, once", 0.0);
    let _lock = lock(&cache).map_err(Error::file(&cache))?;
    if !elf.exists() {
        unpack(&folder).map_err(Error::file(&folder))?;
        let built = build(board, &folder, &cache.join("target"))?;
        crate::write_whole(&elf, &fs::read(&built).map_err(Error::file(&built))?)?;
    }
    Ok(elf)
}

/// Other processes may want the same firmware at the same time.
fn lock(cache: &Path) -> io::Result<File> {
    fs::create_dir_all(cache)?;
    let file = File::create(cache.join("lock"))?;
    file.lock()?;
    Ok(file)
}

fn unpack(folder: &Path) -> io::Result<()> {
    for (name, text) in SOURCES.iter().chain([&("Cargo.toml", WORKSPACE)]) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}

fn build(board: &Board, folder: &Path, target: &Path) -> Result<PathBuf, DeviceError> {
    let mut cargo = cross_cargo(board);
    cargo
        .current_dir(folder)
        .args(["--release", "--package", "kernlet-firmware", "--features", board.name])
        .arg("--target-dir")
        .arg(target);
    let output = cargo.output().map_err(|error| DeviceError::Missing {
        tool: "cargo".into(),
        reason: error.to_string(),
        install: "rustup default stable".into(),
    })?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(target.join(board.target).join("release").join(board.name))
    } else if messages.contains("can't find crate for `core`") {
        Err(DeviceError::Build(format!(
            "Rust lacks the target {0}; install it with `rustup target add {0}`",
            board.target
        )))
    } else {
        Err(DeviceError::Build(messages.into_owned()))
    }
}
