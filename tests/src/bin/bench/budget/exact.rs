//! The cheapest model within 2% of the exact one's test error, beside that model as generated C.

use anyhow::{Context, Result};
use kernlet::{BOARDS, Centres, Settings};
use kernlet_tests::{fit, plain_gaussian, unassessed};

use super::Table;
use crate::{Targets, c_peers, device, heading};

/// The budgets that are tried in turn, as shares of the exact model's cycles.
const RATIOS: [f64; 16] =
    [1000.0, 700.0, 500.0, 300.0, 200.0, 140.0, 100.0, 70.0, 50.0, 30.0, 20.0, 14.0, 10.0, 5.0, 3.0, 1.5];
/// The ratios of cycles and of flash to reach.
const GOALS: [(&str, [f64; 2]); 2] = [("girth", [300.0, 100.0]), ("sarcos", [30.0, 20.0])];

pub(super) fn run(tables: &[Table], targets: &mut Targets) -> Result<()> {
    heading(
        "table | exact model: error | cycles as C | bytes | kernlet | error | cycles | bytes | fewer cycles | less flash",
    );
    for table in tables {
        let exact = table.fit(&plain_gaussian(Centres::All))?.context("the exact model is too large")?;
        let error = table.reference.unwrap_or(exact.error).min(exact.error);
        // A stiffer fit takes the same cycles, and its answers survive the C compiler's order of sums.
        let width = exact.models[0].notes().and_then(|notes| notes.width).map(f64::from);
        let stiff = Settings { width, lambda: Some(1e-3), ..plain_gaussian(Centres::All) };
        let (numbers, _) = device::take_apart(&fit(&table.splits[0].0, &stiff));
        let cycles = c_peers::measure(BOARDS[0], &numbers)?.generated.cycles as f64;
        let bytes =
            4 * (numbers.centres.len() + numbers.weights.len() + numbers.project.len() + numbers.mix.len());
        let mut found = None;
        for ratio in RATIOS {
            let fitted =
                table.fit(&Settings { max_cycles: Some((cycles / ratio) as u64), ..unassessed() })?;
            found = fitted.filter(|fitted| fitted.error <= 1.02 * error);
            if found.is_some() {
                break;
            }
        }
        print!("| {} | {error:.4} | {cycles} | {bytes} |", table.name);
        let mut ratios = [0.0; 2];
        if let Some(own) = found {
            let (own_cycles, own_bytes) =
                (own.cycles(targets)?, own.models.iter().map(|model| model.bytes().len()).max().unwrap_or(0));
            ratios = [cycles / own_cycles as f64, bytes as f64 / own_bytes as f64];
            println!(
                " {} | {:.4} | {own_cycles} | {own_bytes} | {:.1}× | {:.1}× |",
                own.describe(),
                own.error,
                ratios[0],
                ratios[1]
            );
        } else {
            println!(" none | | | | | |");
        }
        for (_, goals) in GOALS.iter().filter(|(name, _)| *name == table.name) {
            targets.expect(
                ratios[0] >= goals[0] && ratios[1] >= goals[1],
                format!("{goals:?} on {}", table.name),
            );
        }
    }
    Ok(())
}
