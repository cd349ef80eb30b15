//! Building C against the exported library, and running it on the PC or on an emulated chip.

use std::process::Command;

use kernlet::embed::Library;
use kernlet::{Board, Progress};
use kernlet_firmware::board::{MICROBIT, STM32F405};
use kernlet_tests::repository;

use crate::command::Folder;

pub struct Toolchain {
    pub target: &'static str,
    pub board: Option<&'static Board>,
    processor: &'static str,
}

pub const HOST: Toolchain = Toolchain { target: "host", board: None, processor: "" };
pub const HARD_FLOAT: Toolchain = Toolchain {
    target: "thumbv7em-none-eabihf",
    board: Some(&STM32F405),
    processor: "-mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard",
};
pub const SOFT_FLOAT: Toolchain = Toolchain {
    target: "thumbv7em-none-eabi",
    board: Some(&STM32F405),
    processor: "-mthumb -mcpu=cortex-m4 -mfloat-abi=soft",
};
pub const CORTEX_M0: Toolchain =
    Toolchain { target: "thumbv6m-none-eabi", board: Some(&MICROBIT), processor: "-mthumb -mcpu=cortex-m0" };

/// A file of `tests/c`.
pub fn source(name: &str) -> String {
    repository("tests/c").join(name).display().to_string()
}

/// Standard output and standard error.
#[track_caller]
pub fn succeeds(command: &mut Command) -> (String, String) {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; use `cargo xtask test`"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "{command:?}\n{stdout}\n{stderr}");
    (stdout, stderr)
}

impl Toolchain {
    /// A new folder with the library and its header.
    pub fn folder(&self) -> Folder {
        let (folder, library) =
            (Folder::new(), Library { target: self.target.parse().unwrap(), features: None });
        let archive = library.build(Progress::SILENT).unwrap_or_else(|error| panic!("{error}"));
        folder.write("libkernlet.a", std::fs::read(archive).unwrap()).write("kernlet.h", Library::header());
        folder
    }

    fn tool(&self, name: &str, folder: &Folder) -> Command {
        let mut tool = Command::new(format!("{}{name}", self.board.map_or("", |_| "arm-none-eabi-")));
        tool.current_dir(folder.path("."));
        tool
    }

    fn compiler(&self, name: &str, folder: &Folder) -> Command {
        let mut compiler = self.tool(name, folder);
        compiler
            .args(self.processor.split_whitespace())
            .args("-O2 -Wall -Wextra -Wpedantic -Werror -I.".split(' '));
        compiler
    }

    /// The library comes before newlib and libgcc, where any symbol of theirs that it had would win.
    pub fn build(&self, folder: &Folder, sources: &[String]) {
        let mut gcc = self.compiler("gcc", folder);
        if self.board.is_some() {
            gcc.args([
                "--specs=rdimon.specs",
                "-nostartfiles",
                &source("start.c"),
                "-T",
                &source("board.ld"),
            ]);
        }
        succeeds(
            gcc.args(sources).args("-std=c99 libkernlet.a -lm -Wl,--fatal-warnings -o program".split(' ')),
        );
    }

    /// On the PC it is linked too, which shows that the names are not mangled.
    pub fn compile_as_cpp(&self, folder: &Folder, sources: &[String]) {
        let linking = if self.board.is_some() { &["-c"][..] } else { &["-x", "none", "libkernlet.a"] };
        succeeds(self.compiler("g++", folder).args(["-std=c++11", "-x", "c++"]).args(sources).args(linking));
    }

    /// What was last built.
    pub fn program(&self, folder: &Folder) -> Command {
        let Some(board) = self.board else { return Command::new(folder.path("program")) };
        let mut qemu = kernlet::device::qemu(board, &folder.path("program"));
        qemu.arg("-semihosting");
        qemu
    }

    /// Builds a program, and gives what it prints.
    pub fn run(&self, folder: &Folder, sources: &[String]) -> String {
        self.build(folder, sources);
        succeeds(&mut self.program(folder)).0
    }

    /// The library's, each with `nm`'s letter for its kind.
    pub fn symbols(&self, folder: &Folder) -> Vec<(char, String)> {
        let (list, _) = succeeds(self.tool("nm", folder).args(["--portability", "libkernlet.a"]));
        let lines = list.lines().filter_map(|line| line.split_once(' '));
        lines.map(|(name, rest)| (rest.chars().next().unwrap(), name.into())).collect()
    }
}
