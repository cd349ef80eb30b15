//! Timing kernlet and a Python peer alike.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use kernlet::Matrix;

/// For each side.
pub const THREADS: usize = 2;

/// Repeats a short job for three seconds, as `peers.py` does.
pub fn best_time<T>(job: impl Fn() -> T) -> (f64, T) {
    let (first, mut best) = (Instant::now(), f64::INFINITY);
    loop {
        let (start, result) = (Instant::now(), job());
        best = best.min(start.elapsed().as_secs_f64());
        if first.elapsed().as_secs() >= 3 {
            return (best, result);
        }
    }
}

/// Runs a script of `tests/peers` on a folder of `tables`, and returns its seconds and all that it printed.
pub fn python(
    script: &str,
    tables: &[(&str, &Matrix)],
    arguments: &[String],
) -> Result<(f64, serde_json::Value)> {
    let folder = tempfile::tempdir()?;
    for (name, table) in tables {
        let bytes: Vec<_> = table.transpose().iter().flat_map(|value| value.to_ne_bytes()).collect();
        std::fs::write(folder.path().join(format!("{name}.f64")), bytes)?;
    }
    let mut python =
        Command::new(std::env::var_os("PYTHON").context("run this through `cargo xtask bench`")?);
    // These two would hold OpenBLAS to an older processor's code.
    python.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    python.envs(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"].map(|name| (name, THREADS.to_string())));
    python.arg("-B").arg(kernlet_tests::repository("tests/peers").join(script)).arg(folder.path());
    let output = python.args(arguments).output()?;
    ensure!(output.status.success(), "{script} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    let result: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    Ok((result["seconds"].as_f64().context("no time")?, result))
}
