//! Keeping rows apart: which may not be split, how they are dealt into folds, and the errors on those
//! held out.

mod intervals;
mod metrics;
mod neighbours;
mod units;

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

pub(crate) use intervals::{conformal, margins};
pub use metrics::{Confusion, Evaluation, OutputError};
pub use units::HeldOutBy;
pub(crate) use units::Units;

use crate::kernels::Points;
use crate::random;
use crate::solve::Problem;

/// How rows are held out, both for tuning and around it for the reported error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Validation {
    /// Tunes by leave-one-out where that needs no refitting, and else by five folds. Reports on
    /// as many fifths or tenths of the rows as make the figure steady.
    #[default]
    Auto,
    /// This many folds, inside this many folds.
    Folds(usize),
    /// One row or group at a time, inside one at a time.
    LeaveOneOut,
}

const USUAL_FOLDS: usize = 5;
/// The held-out rows that put an RMS error within about 4%.
const STEADY_ROWS: usize = 300;

impl Validation {
    /// The number of folds, if there are units enough.
    pub(crate) fn most_folds(self) -> usize {
        match self {
            Self::Auto => USUAL_FOLDS,
            Self::Folds(count) => count,
            Self::LeaveOneOut => usize::MAX,
        }
    }

    /// The rows of each fold, given each row's unit.
    pub(crate) fn folds(self, units: &[usize], seed: u64) -> Vec<Vec<usize>> {
        if self == Self::LeaveOneOut { members(units) } else { deal(units, self.most_folds(), seed) }
    }

    /// The folds on which the reported error is measured.
    ///
    /// A model of fewer rows is worse than the final one, which widens the intervals. So where the default needs
    /// several folds but not all, it takes smaller ones.
    pub(crate) fn outer_folds(self, units: &[usize], seed: u64) -> Vec<Vec<usize>> {
        if self != Self::Auto {
            return self.folds(units, !seed);
        }
        let share = share(units, STEADY_ROWS);
        let count = if share * USUAL_FOLDS as f64 <= 1.0 {
            USUAL_FOLDS
        } else {
            ((USUAL_FOLDS as f64 / share) as usize).clamp(USUAL_FOLDS, 2 * USUAL_FOLDS)
        };
        first(deal(units, count, !seed), share)
    }
}

/// As many fifths of a table as hold this many `rows`.
pub(crate) fn enough_folds(units: &[usize], rows: usize, seed: u64) -> Vec<Vec<usize>> {
    first(deal(units, USUAL_FOLDS, seed), share(units, rows))
}

/// The share of a table that holds this many `rows`, and enough units.
fn share(units: &[usize], rows: usize) -> f64 {
    /// One group's error says little of the next one's, however many rows it has.
    const STEADY_UNITS: usize = 15;
    (rows as f64 / units.len() as f64).max(STEADY_UNITS as f64 / members(units).len() as f64)
}

fn first(mut folds: Vec<Vec<usize>>, share: f64) -> Vec<Vec<usize>> {
    folds.truncate((share * folds.len() as f64).ceil() as usize);
    folds
}

/// The equations of a problem that validation leaves out together.
pub(crate) struct Splits {
    /// For a filter that needs no refitting: the units, and where there are any, the blocks too.
    ///
    /// Beside near copies, leaving out one row rewards a fit that is wild everywhere else. Along a
    /// sweep of one input, leaving out a block rewards one that is too smooth. Each checks the other.
    pub sets: Vec<Vec<Vec<usize>>>,
    /// For one that does.
    pub folds: Vec<Vec<usize>>,
}

impl Splits {
    pub fn new(problem: &Problem, validation: Validation, seed: u64) -> Self {
        let equations =
            |sets: Vec<Vec<usize>>| sets.iter().map(|rows| problem.equations(rows)).collect::<Vec<_>>();
        let units = &problem.units;
        let folds = equations(validation.folds(&units.tuning, seed));
        let sets = |units| {
            equations(if validation == Validation::Auto {
                members(units)
            } else {
                validation.folds(units, seed)
            })
        };
        let blocks = (units.held_out_by == HeldOutBy::Blocks)
            .then(|| sets(&units.reporting))
            .filter(|blocks| blocks.len() > 1);
        Self { sets: [sets(&units.tuning)].into_iter().chain(blocks).collect(), folds }
    }
}

/// The rows of each unit.
pub(crate) fn members(units: &[usize]) -> Vec<Vec<usize>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    units.iter().enumerate().for_each(|(row, unit)| members.entry(unit).or_default().push(row));
    members.into_values().collect()
}

/// Deals whole units in a random order, each to the fold that has the fewest rows so far.
fn deal(units: &[usize], count: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut members = members(units);
    members.shuffle(&mut random::seeded(seed));
    let mut folds = vec![Vec::new(); count.min(members.len())];
    for rows in members {
        folds.iter_mut().min_by_key(|fold| fold.len()).into_iter().for_each(|fold| fold.extend(&rows));
    }
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    folds
}

/// For each row of centred inputs, whether it is among the tenth that lie farthest from the mean.
pub(crate) fn outlying_tenth(points: &Points) -> Vec<bool> {
    let (norms, mut order) = (points.squared_norms(), (0..points.len()).collect::<Vec<_>>());
    order.sort_by(|&a, &b| norms[b].total_cmp(&norms[a]));
    let mut is_outlying = vec![false; points.len()];
    order[..points.len().div_ceil(10)].iter().for_each(|&row| is_outlying[row] = true);
    is_outlying
}

/// The rows below `count` that are not in the sorted `fold`.
pub(crate) fn complement(fold: &[usize], count: usize) -> Vec<usize> {
    (0..count).filter(|row| fold.binary_search(row).is_err()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_holds_out_enough_rows_in_at_most_five_folds() {
        for rows in 3..2000 {
            let folds = Validation::Auto.outer_folds(&(0..rows).collect::<Vec<_>>(), 1);
            assert!(folds.concat().len() >= rows.min(STEADY_ROWS) && folds.len() <= 5, "{rows}");
        }
    }

    #[test]
    fn folds_cover_every_row_once_and_never_split_a_unit() {
        let units: Vec<_> = (0..500).map(|row| row * row % 37).collect();
        for validation in
            [Validation::Auto, Validation::Folds(3), Validation::Folds(1000), Validation::LeaveOneOut]
        {
            let folds = validation.folds(&units, 7);
            let mut rows = folds.concat();
            rows.sort_unstable();
            assert_eq!(rows, (0..500).collect::<Vec<_>>());
            for fold in &folds {
                assert!(!fold.is_empty());
                assert!(
                    complement(fold, 500)
                        .iter()
                        .all(|&outside| fold.iter().all(|&inside| units[inside] != units[outside]))
                );
            }
        }
    }
}
