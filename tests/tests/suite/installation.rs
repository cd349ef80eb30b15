//! kernlet away from its checkout, and without its tools.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernlet_tests::repository;
use kernlet_tests::synthetic::{csv, waves};

use crate::command::Folder;

const TRAIN: &str = "train table.csv --outputs y_* --kernel linear --no-assess -o model.kern";
const ON_THE_PC: &str = "predict model.kern table.csv";
const FOR_A_BOARD: [&str; 3] = [
    "predict model.kern table.csv --on emulator",
    "flash model.kern --image board.hex",
    "export model.kern --c exported",
];

fn with_a_table() -> Folder {
    let folder = Folder::new();
    folder.write("table.csv", csv(&waves(20, 3, 2, 0.1, 1)));
    folder
}

#[track_caller]
fn succeeds(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn the_pc_needs_no_tool_and_a_board_names_the_one_that_it_lacks() {
    let folder = with_a_table();
    let bare = |line: &str| {
        let mut command = folder.command(line);
        command.env("PATH", "").env("KERNLET_CACHE", folder.path("cache"));
        command
    };
    succeeds(&mut bare(TRAIN));
    assert!(succeeds(&mut bare(ON_THE_PC)).starts_with(b"y_1,y_2"));
    for line in FOR_A_BOARD {
        let output = bare(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains("install it with `"),
            "{line}: {message}"
        );
    }
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Folder::new().run(&format!("completions {shell}"));
        assert!(script.contains("subtract") && script.contains("max-cycles"), "{shell}");
    }
}

/// Cargo with a home that shares only the user's registry, so that what it checks out can be deleted. It does
/// not optimise, which saves most of the time.
fn cargo(work: &Path) -> Command {
    let (home, mut cargo) = (work.join("home"), Command::new("cargo"));
    let usual = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let usual = usual.or_else(|| Some(std::env::home_dir()?.join(".cargo"))).unwrap();
    fs::create_dir_all(&home).unwrap();
    for part in ["registry", "config.toml"].into_iter().filter(|part| usual.join(part).exists()) {
        std::os::unix::fs::symlink(usual.join(part), home.join(part)).ok();
    }
    cargo.env("CARGO_HOME", home).env("CARGO_TARGET_DIR", work.join("target"));
    cargo.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

/// Installs the last commit, from git or from its packages, and deletes every copy of the sources.
fn install(work: &Path, root: &Path, from_packages: bool) {
    let sources = tempfile::tempdir().unwrap();
    let checkout = sources.path().join("checkout");
    succeeds(Command::new("git").arg("clone").arg(repository("")).arg(&checkout));
    let mut install = cargo(work);
    install.current_dir(&sources).args(["install", "--debug", "--root"]).arg(root);
    if from_packages {
        let names = ["kernlet-core", "kernlet-firmware", "kernlet"];
        let version = Folder::new().run("--version").trim().replace("kernlet ", "");
        let packages = names.into_iter().flat_map(|name| ["--package", name]);
        succeeds(cargo(work).current_dir(&checkout).args(["package", "--no-verify"]).args(packages));
        fs::remove_dir_all(&checkout).unwrap();
        for name in names {
            let (unpacked, file) = (sources.path().join(name), format!("{name}-{version}.crate"));
            fs::create_dir(&unpacked).unwrap();
            let mut tar = Command::new("tar");
            tar.current_dir(&unpacked).args(["--strip-components=1", "-xf"]);
            succeeds(tar.arg(work.join("target/package").join(file)));
            if name == "kernlet" {
                install.arg("--path").arg(unpacked);
            } else {
                install.arg("--config").arg(format!("patch.crates-io.{name}.path={unpacked:?}"));
            }
        }
    } else {
        install.args(["--locked", "--git", &format!("file://{}", checkout.display()), "kernlet"]);
    }
    succeeds(&mut install);
    fs::remove_dir_all(work.join("home/git")).ok();
}

#[test]
#[ignore = "slow"]
fn an_installed_program_serves_boards_with_its_sources_gone() {
    let work = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installation");
    for from_packages in [false, true] {
        let folder = with_a_table();
        install(&work, &folder.path("root"), from_packages);
        let kernlet = |line: &str| {
            let mut command = Command::new(folder.path("root/bin/kernlet"));
            command.current_dir(folder.path("")).env("KERNLET_CACHE", folder.path("cache"));
            succeeds(command.args(line.split(' ')))
        };
        kernlet(TRAIN);
        let [on_board, ..] = FOR_A_BOARD.map(kernlet);
        assert_eq!(on_board, kernlet(ON_THE_PC));
        assert!(folder.read("board.hex").starts_with(b":"));
        let mut exported = fs::read_dir(folder.path("exported")).unwrap().flatten();
        assert!(exported.any(|file| file.path().extension().is_some_and(|kind| kind == "a")));
    }
}
