//! `kernlet export`.

use crate::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: &Options) -> Outcome {
    Err(Failure::Usage("not built yet".into()))
}
