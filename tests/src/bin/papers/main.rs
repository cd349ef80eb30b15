//! The experiments of "Multi-Output Learning with Spectral Filters", which `cargo xtask papers` runs.
//!
//! Each prints Markdown tables and draws into `docs/figures`.

mod field;
mod interpolation;
mod mid;
mod plot;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("mid") => mid::run(),
        Some("field") => field::run(),
        None => mid::run().and_then(|()| field::run()),
        Some(other) => bail!("there is no experiment `{other}`: choose `mid` or `field`"),
    }
}
