//! Units: the rows that would give each other away, and so stay on one side of every split.

use serde::{Deserialize, Serialize};

use super::neighbours::Neighbours;
use crate::kernels::Points;
use crate::{Dataset, Error, Result};

/// What was held out at a time, for the reported error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HeldOutBy {
    /// Single rows, each with its duplicates.
    #[default]
    Rows,
    /// The user's groups.
    Groups,
    /// Stretches of the table, because neighbouring rows are near copies.
    Blocks,
}

/// A number for each row, shared by the rows of a unit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Units {
    pub tuning: Vec<usize>,
    /// The same, or coarser.
    pub reporting: Vec<usize>,
    pub held_out_by: HeldOutBy,
}

/// Tuning needs two units, and the reported error a third.
const FEWEST: usize = 3;
/// Units are not merged to below this many: a few settings of a switch are not near copies.
const ENOUGH: usize = 5;
/// Inputs that round alike to this many standard deviations are one setting.
const SAME_SETTING: f64 = 1e-3;

impl Units {
    pub fn rows(&self, rows: &[usize]) -> Self {
        let select = |units: &[usize]| rows.iter().map(|&row| units[row]).collect();
        Self { tuning: select(&self.tuning), reporting: select(&self.reporting), ..*self }
    }

    pub fn of(data: &Dataset, points: &Points) -> Result<Self> {
        let duplicates = points.first_copies(Some(&data.outputs().values));
        let (tuning, reporting, held_out_by) = if let Some(groups) = data.groups() {
            let units = merged(groups.indices().iter().map(|&group| group as usize).collect(), &duplicates);
            (units.clone(), units, HeldOutBy::Groups)
        } else {
            // Replicates at one setting would tell validation nothing about the places between settings.
            let settings =
                Points { x: points.x.map(|x| (x / SAME_SETTING).round()), tasks: points.tasks.clone() };
            let units = merged(duplicates, &settings.first_copies(None));
            match Neighbours::of(points) {
                Some(neighbours) => {
                    let tuning = merged(units, &neighbours.repeats);
                    (tuning.clone(), merged(tuning, &neighbours.blocks), HeldOutBy::Blocks)
                }
                None => (units.clone(), units, HeldOutBy::Rows),
            }
        };
        match count(&tuning) {
            FEWEST.. => Ok(Self { tuning, reporting, held_out_by }),
            found => {
                let kind = data.groups().map_or("distinct rows".into(), |groups| {
                    format!("groups in column `{}`", groups.column())
                });
                Err(Error::Data(format!("training needs at least {FEWEST} {kind}, and there are {found}")))
            }
        }
    }
}

fn count(units: &[usize]) -> usize {
    let mut seen = vec![false; units.iter().max().map_or(0, |last| last + 1)];
    units.iter().filter(|&&unit| !std::mem::replace(&mut seen[unit], true)).count()
}

/// Joins each row's unit with that of the row that `links` names, unless too few units would be left.
fn merged(units: Vec<usize>, links: &[usize]) -> Vec<usize> {
    let mut parents: Vec<_> = (0..units.iter().max().map_or(0, |last| last + 1)).collect();
    let root = |parents: &mut [usize], mut unit: usize| {
        while parents[unit] != unit {
            parents[unit] = parents[parents[unit]];
            unit = parents[unit];
        }
        unit
    };
    for (row, &link) in links.iter().enumerate() {
        let (own, other) = (root(&mut parents, units[row]), root(&mut parents, units[link]));
        parents[own] = other;
    }
    let joined: Vec<_> = units.iter().map(|&unit| root(&mut parents, unit)).collect();
    if count(&joined) >= ENOUGH.min(count(&units)) { joined } else { units }
}
