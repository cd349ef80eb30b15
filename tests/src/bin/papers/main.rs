//! The experiments of "Multi-Output Learning with Spectral Filters" and of "Multiple-Instance Regression with
//! Structured Data", which `cargo xtask papers` runs.
//!
//! Each prints Markdown tables and draws into `docs/figures`.

mod bags;
mod crops;
mod example;
mod field;
mod interpolation;
mod mid;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("mid") => mid::run(),
        Some("field") => field::run(),
        Some("bags") => example::run().and_then(|()| bags::run()),
        Some("crops") => crops::run(),
        None => {
            [mid::run, field::run, example::run, bags::run, crops::run].into_iter().try_for_each(|run| run())
        }
        Some(other) => bail!("there is no experiment `{other}`: choose `mid`, `field`, `bags` or `crops`"),
    }
}
