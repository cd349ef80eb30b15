//! The largest jobs that kernlet takes. Past these it refuses at once.

use crate::{Error, Result};

/// Rows of a training table. `predict` streams, and has no such limit.
pub const ROWS: usize = 20_000_000;
/// Columns of a table.
pub const COLUMNS: usize = 20_000;
/// Bytes in one line of a table.
pub const LINE_BYTES: usize = 4 << 20;
/// Bytes in one cell.
pub const CELL_BYTES: usize = 128 << 10;
/// Bytes in a workbook, once it is unpacked.
pub const WORKBOOK_BYTES: usize = 1 << 30;
/// Categories of one input.
pub const CATEGORIES: usize = 256;
/// Outputs, classes or tasks: each makes a square matrix.
pub const OUTPUTS: usize = 5_000;
/// Centres of a model that is trained here. Time grows with their cube.
pub const CENTRES: usize = 40_000;
/// Clusters of a mixture.
pub const CLUSTERS: usize = 256;
/// Bytes in a model file.
pub const MODEL_BYTES: u64 = 1 << 31;

/// Refuses a job that needs more memory than this process can have.
pub(crate) fn check_memory(bytes: f64, job: &str, advice: &str) -> Result<()> {
    const NOT_WORTH_ASKING: f64 = 2e8;
    if bytes < NOT_WORTH_ASKING {
        return Ok(());
    }
    // Reserving touches nothing, and fails under a limit on the address space.
    if free_bytes().is_none_or(|free| bytes < free as f64)
        && std::hint::black_box(&mut Vec::<u8>::new()).try_reserve(bytes as usize).is_ok()
    {
        return Ok(());
    }
    let gib = bytes / f64::from(1 << 30);
    Err(Error::TooLarge(format!(
        "{job} needs about {gib:.1} GiB of memory, which is more than is free: {advice}"
    )))
}

/// On this computer or in this container, if the system tells.
fn free_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let container =
        system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(container)).filter(|&free| free > 0)
}
