//! Gives the linker the chosen board's memory map, and tells the trainer where these sources are.

use std::{env, fs, path::Path};

#[allow(dead_code)]
#[path = "src/board.rs"]
mod board;

fn main() {
    let variable = |name| env::var(name).expect("set by cargo");
    println!("cargo::rerun-if-changed=src/board.rs");
    println!("cargo::metadata=dir={}", variable("CARGO_MANIFEST_DIR"));

    let features = variable("CARGO_CFG_FEATURE");
    let Some(board) = features.split(',').find_map(board::Board::named) else { return };
    let memory = format!(
        "MEMORY {{\n  FLASH : ORIGIN = {:#x}, LENGTH = {}\n  RAM : ORIGIN = {:#x}, LENGTH = {}\n}}\n",
        board.firmware.start, board.firmware.bytes, board.ram.start, board.ram.bytes
    );
    let out = variable("OUT_DIR");
    fs::write(Path::new(&out).join("memory.x"), memory).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
}
