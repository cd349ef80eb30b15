//! Default training on long tables: time, memory and error as the rows grow.

use std::time::Instant;

use anyhow::Result;
use kernlet::Settings;
use kernlet_tests::{fit, synthetic::waves, test_error};

use crate::{Targets, heading};

pub fn run(targets: &mut Targets) -> Result<()> {
    let test = waves(20_000, 20, 8, 0.3, 2);
    heading("rows × 20 inputs × 8 outputs | seconds | peak memory, GiB | centres | test error");
    let [small, medium, large] = [10_000, 100_000, 1_000_000].map(|rows| {
        let (training, start) = (waves(rows, 20, 8, 0.3, 1), Instant::now());
        let model = fit(&training, &Settings::default());
        let (seconds, memory, error) = (
            start.elapsed().as_secs_f64(),
            peak_gib(std::process::id()).unwrap_or(f64::NAN),
            test_error(&model, &training, &test),
        );
        println!("| {rows} | {seconds:.1} | {memory:.2} | {} | {error:.4} |", model.open().shape().centres);
        (seconds, memory, error)
    });
    targets.expect(
        medium.0 < 60.0 && (medium.1 < 2.0 || medium.1.is_nan()),
        "100,000 rows in a minute and 2 GiB",
    );
    targets.expect(medium.2 < small.2, "a lower error from more rows");
    targets.expect(large.0 < 11.0 * medium.0, "time in proportion to the rows");
    Ok(())
}

/// Of a process so far, where Linux tells.
pub fn peak_gib(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: f64 = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?
        .trim()
        .strip_suffix(" kB")?
        .parse()
        .ok()?;
    Some(kib / f64::from(1 << 20))
}
