//! Building a board's firmware.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::embed::cache;
use crate::{Board, Error, Progress, Result};

/// `cargo`, set up to build for `board` whatever the caller's own build settings are.
pub fn cross_cargo(board: &Board) -> Command {
    cache::cargo(board.target, board.rustflags)
}

/// The firmware's ELF file. The first call builds it, in the user's cache folder or in `$KERNLET_CACHE`.
pub fn firmware(board: &Board, progress: Progress<'_>) -> Result<PathBuf> {
    cache::cached(&format!("{}.elf", board.name), |workshop| {
        progress.report("building the firmware, once", 0.0);
        let what = ["--package", "kernlet-firmware", "--features", board.name];
        let built = workshop.build(board.target, board.rustflags, &what)?.join(board.name);
        fs::read(&built).map_err(Error::file(&built))
    })
}
