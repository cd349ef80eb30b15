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
    let help = says(&["--help"]);
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"train") && commands.contains(&"completions"));
    for command in commands {
        let help = says(&[command, "--help"]);
        assert!(help.contains(&format!("Usage: kernlet {command}")) && help.contains("\nExample"), "{help}");
    }
}
