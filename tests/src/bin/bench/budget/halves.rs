//! What 16 bits cost in test error, at the same number of centres.

use anyhow::{Context, Result};
use kernlet::{Centres, Family, Precision, Settings};
use kernlet_tests::{geometric_mean, plain_gaussian, unassessed};

use super::Table;
use crate::{Targets, heading};

pub(super) fn run(tables: &[Table], targets: &mut Targets) -> Result<()> {
    heading(
        "table | 24 centres: 32 bits | 16 over 32 | 128 centres: 32 bits | 16 over 32 | 256 with `--plain`: 32 bits | 16 over 32",
    );
    let gaussian =
        |count| Settings { kernel: Some(Family::Gaussian), centres: Centres::Count(count), ..unassessed() };
    let kinds = [gaussian(24), gaussian(128), plain_gaussian(Centres::Count(256))];
    let mut ratios = [const { Vec::new() }; 3];
    for table in tables {
        print!("| {} |", table.name);
        for (kind, ratios) in kinds.iter().zip(&mut ratios) {
            let error = |precision| {
                anyhow::Ok(
                    table
                        .fit(&Settings { precision: Some(precision), ..kind.clone() })?
                        .context("too large")?
                        .error,
                )
            };
            let (single, half) = (error(Precision::Bits32)?, error(Precision::Bits16)?);
            print!(" {single:.4} | {:.3} |", half / single);
            ratios.push(half / single);
        }
        println!();
    }
    let [few, many, plain] = ratios.map(geometric_mean);
    println!("| geometric mean | | {few:.3} | | {many:.3} | | {plain:.3} |");
    targets.expect(few.max(many) <= 1.02, "16 bits within 2% of 32");
    Ok(())
}
