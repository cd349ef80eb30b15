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
    let (flash, ram, mark) = (board.firmware, board.ram, board.firmware.start + board::MARK_OFFSET);
    let memory = format!(
        "MEMORY {{
  FLASH : ORIGIN = {:#x}, LENGTH = {}
  RAM : ORIGIN = {:#x}, LENGTH = {}
}}
SECTIONS {{ .mark {mark:#x} : {{ KEEP(*(.mark)) }} > FLASH }} INSERT AFTER .vector_table;
_stext = {mark:#x} + {};
ASSERT(ORIGIN(RAM) + LENGTH(RAM) - __euninit >= {}, \"the buffers leave too little RAM for the stack\");
",
        flash.start,
        flash.bytes,
        ram.start,
        ram.bytes,
        board::MARK.len(),
        board::STACK_BYTES
    );
    let out = variable("OUT_DIR");
    fs::write(Path::new(&out).join("memory.x"), memory).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
}
