//! What 16 bits cost in test error, at the same number of centres.

use anyhow::{Context, Result};
use kernlet::{Centres, Family, Precision, Settings};
use kernlet_tests::{geometric_mean, plain_gaussian, unassessed};

use super::Table;
use crate::{Targets, heading};

pub(super) fn run(tables: &[Table], targets: &mut Targets) -> Result<()> {
    heading(
        "table | 256 centres from k-means: 32 bits | 16 bits | ratio | 24 centres, learned where that wins: 32 bits | 16 bits | ratio",
    );
    let kinds = [
        plain_gaussian(Centres::Count(256)),
        Settings { kernel: Some(Family::Gaussian), centres: Centres::Count(24), ..unassessed() },
    ];
    let mut ratios = [Vec::new(), Vec::new()];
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
            print!(" {single:.4} | {half:.4} | {:.3} |", half / single);
            ratios.push(half / single);
        }
        println!();
    }
    let means = ratios.map(geometric_mean);
    println!("| geometric mean | | | {:.3} | | | {:.3} |", means[0], means[1]);
    targets.expect(means.iter().all(|&mean| mean <= 1.02), "16 bits within 2% of 32");
    Ok(())
}
