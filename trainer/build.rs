//! Embeds the sources of the core and the firmware, so that an installed `kernlet` can build them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let variable = |name| PathBuf::from(env::var_os(name).expect("set by cargo"));
    let (core, firmware) = (variable("DEP_KERNLET_CORE_DIR"), variable("DEP_KERNLET_FIRMWARE_DIR"));
    let mut list = String::from("&[\n");
    for (name, folder, own) in [("core", &core, Some("capi")), ("firmware", &firmware, None)] {
        for part in ["Cargo.toml", "build.rs", "src"].into_iter().chain(own) {
            println!("cargo::rerun-if-changed={}", folder.join(part).display());
            embed(&mut list, &format!("{name}/{part}"), &folder.join(part));
        }
    }
    // A packaged crate has its own lock file, and a checkout the workspace's.
    if let Some(lock) =
        [firmware.join("Cargo.lock"), firmware.join("../Cargo.lock")].iter().find(|lock| lock.exists())
    {
        embed(&mut list, "Cargo.lock", lock);
    }
    fs::write(variable("OUT_DIR").join("sources.rs"), list + "]").expect("OUT_DIR is writable");
}

fn embed(list: &mut String, name: &str, path: &Path) {
    if path.is_file() {
        return writeln!(list, "({name:?}, include_str!({path:?})),").expect("a string takes any text");
    }
    let mut entries: Vec<_> = fs::read_dir(path)
        .expect("the sources are readable")
        .flatten()
        .map(|entry| entry.file_name())
        .collect();
    entries.sort();
    for entry in entries {
        embed(list, &format!("{name}/{}", entry.display()), &path.join(entry));
    }
}
