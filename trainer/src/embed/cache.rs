//! Building the core and the firmware from the sources that this program carries, once.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::device::DeviceError;
use crate::{Error, Result};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// A packaged firmware crate names its core by version, which the patch points at the one beside it.
const WORKSPACE: &str = r#"[workspace]
resolver = "3"
members = ["core", "firmware"]

[profile.release]
lto = true
codegen-units = 1
panic = "abort"

[patch.crates-io]
kernlet-core = { path = "core" }
"#;

/// One of the files that are carried.
pub(super) fn source(name: &str) -> &'static str {
    SOURCES.iter().find(|(own, _)| *own == name).expect("the build script embeds it").1
}

/// `cargo build`, set up for `target` whatever the caller's own build settings are.
pub(crate) fn cargo(target: &str, rustflags: &[&str]) -> Command {
    let mut cargo = Command::new("cargo");
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PROFILE_") || name == "CARGO_INCREMENTAL")
        {
            cargo.env_remove(name);
        }
    }
    cargo
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"))
        .args(["build", "--quiet", "--target", target]);
    cargo
}

/// The unpacked sources, which no other process builds meanwhile.
pub(crate) struct Workshop<'a> {
    pub sources: &'a Path,
    build: PathBuf,
}

impl Workshop<'_> {
    /// Builds for release, and gives the folder of what was built.
    pub fn build(&self, target: &str, rustflags: &[&str], what: &[&str]) -> Result<PathBuf, DeviceError> {
        let mut cargo = cargo(target, rustflags);
        match self.run(cargo.arg("--release").args(what).arg("--target-dir").arg(&self.build)) {
            Err(DeviceError::Build(messages)) if messages.contains("can't find crate for `core`") => {
                Err(DeviceError::Build(format!(
                    "Rust lacks the target {target}; install it with `rustup target add {target}`"
                )))
            }
            other => other.map(|_| self.build.join(target).join("release")),
        }
    }

    /// Runs one of Rust's tools among the sources, and gives its output.
    pub fn run(&self, tool: &mut Command) -> Result<String, DeviceError> {
        let output = tool.current_dir(self.sources).output().map_err(|error| DeviceError::Missing {
            tool: tool.get_program().display().to_string(),
            reason: error.to_string(),
            install: "rustup default stable".into(),
        })?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(DeviceError::Build(text(&output.stderr)))
        }
    }
}

/// The file `name` in the user's cache folder, or in `$KERNLET_CACHE`. The first call has it made.
pub(crate) fn cached(name: &str, make: impl FnOnce(&Workshop<'_>) -> Result<Vec<u8>>) -> Result<PathBuf> {
    let cache =
        env::var_os("KERNLET_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("kernlet")));
    let cache = cache
        .ok_or_else(|| Error::Settings("there is no cache folder to build in: set KERNLET_CACHE".into()))?;
    let cache = std::path::absolute(&cache).map_err(Error::file(&cache))?;
    let mut hasher = DefaultHasher::new();
    (SOURCES, WORKSPACE).hash(&mut hasher);
    let sources = &cache.join(format!("firmware-{:016x}", hasher.finish()));
    let file = sources.join(name);
    if file.exists() {
        return Ok(file);
    }

    let _lock = lock(&cache).map_err(Error::file(&cache))?;
    if !file.exists() {
        unpack(sources).map_err(Error::file(sources))?;
        crate::write_whole(&file, &make(&Workshop { sources, build: cache.join("target") })?)?;
    }
    Ok(file)
}

/// Other processes may want the same file at the same time.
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
