//! Timing the `kernlet` program, start-up included, in a folder of its own.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::large::peak_gib;

pub struct Run {
    pub seconds: f64,
    /// The most memory that it held, or 0 where the system does not tell.
    pub mib: f64,
}

/// `line` is split at its spaces. Standard output goes to `out.csv`.
pub fn kernlet(folder: &Path, line: &str) -> Result<Run> {
    let program = std::env::current_exe()?.with_file_name(format!("kernlet{}", std::env::consts::EXE_SUFFIX));
    let (messages, mut command) = (folder.join("messages.txt"), Command::new(program));
    command.current_dir(folder).args(line.split_whitespace());
    command.stdout(File::create(folder.join("out.csv"))?).stderr(File::create(&messages)?);
    let (start, mut mib) = (Instant::now(), 0.0);
    let mut child = command.spawn()?;
    while child.try_wait()?.is_none() {
        mib = peak_gib(child.id()).map_or(mib, |gib| 1024.0 * gib);
        std::thread::sleep((start.elapsed() / 100).min(Duration::from_millis(20)));
    }
    ensure!(child.wait()?.success(), "kernlet {line}\n{}", fs::read_to_string(messages)?);
    Ok(Run { seconds: start.elapsed().as_secs_f64(), mib })
}
