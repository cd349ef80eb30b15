//! The installed program's first words. The rest of its tests are in the workspace's `tests`.

use std::process::Command;

#[test]
fn the_program_gives_its_version_and_help_for_each_command() {
    let says = |arguments: &[&str]| {
        String::from_utf8(
            Command::new(env!("CARGO_BIN_EXE_kernlet")).args(arguments).output().unwrap().stdout,
        )
        .unwrap()
    };
    assert_eq!(says(&["--version"]).trim(), concat!("kernlet ", env!("CARGO_PKG_VERSION")));
    for command in ["train", "predict", "evaluate", "inspect", "sample"] {
        assert!(says(&[command, "--help"]).contains(&format!("Usage: kernlet {command}")));
    }
}
