//! Running the `kernlet` program in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

/// Cargo builds the program for the trainer's own tests, into a folder above this test's.
pub fn program() -> PathBuf {
    let (test, name) = (std::env::current_exe().unwrap(), format!("kernlet{}", std::env::consts::EXE_SUFFIX));
    let mut places = test.ancestors().map(|folder| folder.join(&name));
    places.find(|place| place.is_file()).expect("run the tests with `cargo xtask test`")
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `line` is split at its spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(program());
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    /// Standard output and standard error, of a command that must end with this status.
    #[track_caller]
    pub fn ends(&self, line: &str, expected: i32) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(status.code(), Some(expected), "kernlet {line}\n{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.ends(line, 0).0
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// The command must be refused, with each of these in its message.
    #[track_caller]
    pub fn refuses(&self, line: &str, expected: &[&str]) {
        let (_, message) = self.ends(line, 1);
        assert!(
            expected.iter().all(|part| message.contains(part)),
            "kernlet {line}\n{message}\nlacks one of {expected:?}"
        );
    }
}
