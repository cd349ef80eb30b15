//! Which sizes of learned model are tried. The centres double while that gains, each rung starting from the
//! last. Then fewer axes are tried, which make the same centres cheaper or make room for more.

use kernlet_core::Shape;
use kernlet_core::arithmetic::TILE;
use kernlet_core::arithmetic::fixed::GROUP;

use super::candidates::{Candidates, TOLERANCE};
use super::folds::Folds;
use super::learn::{Learner, Rung, Terms};
use super::{Plain, Source};
use crate::train::Plan;
use crate::{Centres, Progress};

/// With more inputs the linear part alone makes each step slow.
const MOST_INPUTS: usize = 256;
const MOST_AXES: usize = 32;
const MOST_CENTRES: usize = 512;
/// With fewer units, stopping on them is mostly luck, and with fewer rows so are the axes. Only a budget that is
/// too small for the exact model is worth that.
const FEWEST_UNITS: usize = 110;
const ROWS_AN_INPUT: usize = 2;
/// The most steps of a rung, and the most multiplications: a second or two.
const USUAL_EFFORT: (usize, f64) = (200, 2.5e10);
/// Whoever gives a budget asks for the most accurate model, and will wait longer for it.
const BUDGET_EFFORT: (usize, f64) = (400, 1e11);
/// A rung that cannot have so many steps is not begun.
const FEWEST_STEPS: usize = 40;
/// A rung that lowers the error by less than the first share is tried afresh. Two in a row that lower it by
/// less than the second are the last.
const GAINS: [f64; 2] = [0.02, 0.004];
/// A budget climbs again under a ridge that is so much weaker, if learning has left less than this share of the
/// error.
const RIDGE_STEP: f64 = 10.0;
const OVERSTATED_NOISE: f64 = 0.95;
/// The most that a teacher takes off the error, and the most rows on which it is needed.
const TEACHING_GAIN: f64 = 0.06;
const MOST_TAUGHT: usize = 6000;

struct Ladder<'a, 'b> {
    plan: &'a Plan<'a>,
    learner: Learner<'a>,
    candidates: &'a mut Candidates<'b>,
    /// The lowest that cost nothing, on the last rung.
    rank: usize,
    /// The most centres that the rows can support.
    most: usize,
}

pub(super) fn climb(
    plan: &Plan<'_>,
    folds: &Folds,
    terms: Terms,
    teacher: &dyn Fn() -> Option<Plain>,
    candidates: &mut Candidates<'_>,
    progress: Progress<'_>,
) {
    let points = &folds.training[0].points;
    let is_roomy = plan.settings.centres == Centres::Auto && (plan.is_frugal() || plan.capacity >= plan.rows);
    let is_scant = folds.units < FEWEST_UNITS || points.len() < ROWS_AN_INPUT * points.x.ncols();
    if points.x.ncols() > MOST_INPUTS || (is_roomy && is_scant) {
        return;
    }
    let (rank, most) = (candidates.room.frame.outputs, MOST_CENTRES.min(points.len() / 3));
    let learner = Learner::new(terms, folds, plan.settings.seed);
    let (mut ladder, axes) =
        (Ladder { plan, learner, candidates, rank, most }, points.x.ncols().min(MOST_AXES));
    if ladder.centres(GROUP.min(axes)) == 0 {
        // Tasks can still share all but their offsets.
        ladder.learner.terms.similarity = 1.0;
    }
    match plan.settings.centres {
        Centres::Count(count) if count <= most => drop(ladder.grow(axes, Some(count), progress)),
        Centres::Auto => {
            let (plain, first) = (ladder.candidates.lowest_error(), ladder.learner.terms.clone());
            let is_cheap = ladder.explore(axes, folds, teacher, progress);
            let mut again = Vec::new();
            // The ridge took all of the plain model's error for noise. Much of it may be that model's own limits.
            if is_cheap && ladder.candidates.lowest_error() < OVERSTATED_NOISE * plain {
                again.push(Terms { ridge: first.ridge / RIDGE_STEP, ..first.clone() });
            }
            // A very small budget may do better to spend the linear part's share on centres.
            if ladder.centres(axes) <= 4 * TILE && !first.is_field() {
                again.push(Terms { linear_ridge: None, ..first });
            }
            for terms in again.into_iter().filter(|_| plan.has_budget()) {
                ladder.learner = Learner::new(terms, folds, plan.settings.seed);
                ladder.explore(axes, folds, teacher, Progress::SILENT);
            }
        }
        _ => {}
    }
}

/// The index of the rung with the lowest error.
fn best_of(rungs: &[Rung]) -> Option<usize> {
    (0..rungs.len()).min_by(|&a, &b| rungs[a].error.total_cmp(&rungs[b].error))
}

impl Ladder<'_, '_> {
    /// Tells whether the best rung was cheap enough to take all the steps that it wanted.
    fn explore(
        &mut self,
        axes: usize,
        folds: &Folds,
        teacher: &dyn Fn() -> Option<Plain>,
        progress: Progress<'_>,
    ) -> bool {
        if self.centres(GROUP.min(axes)) == 0 {
            return false;
        }
        let mut rungs = self.grow(axes, None, progress);
        if !self.learner.terms.is_field() {
            self.teach(&mut rungs, folds, teacher);
            self.narrow(&rungs);
        }
        best_of(&rungs).is_some_and(|best| self.is_cheap(rungs[best].centres(), axes))
    }

    /// Up to the `wanted` number of centres, or else as far as they fit and gain.
    fn grow(&mut self, axes: usize, wanted: Option<usize>, progress: Progress<'_>) -> Vec<Rung> {
        let (mut rungs, mut stalls) = (Vec::<Rung>::new(), 0);
        let mut next = self.fresh(wanted.unwrap_or(TILE).min(TILE), axes);
        while let Some(rung) = next {
            if wanted.is_none_or(|count| count == rung.centres()) {
                self.add(&rung);
            }
            let lowest = rungs.iter().map(|rung| rung.error).fold(f64::INFINITY, f64::min);
            stalls = if rung.error < (1.0 - GAINS[1]) * lowest || wanted.is_some() { 0 } else { stalls + 1 };
            let top = wanted.unwrap_or_else(|| self.centres(axes));
            progress.report("learning centres", 0.8 * rung.centres() as f64 / top.max(rung.centres()) as f64);
            let count = top.min(2 * rung.centres());
            next = (count > rung.centres() && stalls < 2).then(|| self.next(&rung, count, axes)).flatten();

            // Few centres give up the inputs that they can make no use of, and more cannot find them again.
            let is_cheap = self.is_cheap(count, axes);
            if let Some(grown) = next
                .as_ref()
                .filter(|grown| is_cheap && grown.error > (1.0 - GAINS[0]) * lowest.min(rung.error))
                && let Some(fresh) = self
                    .fresh(count, axes)
                    .filter(|fresh| fresh.centres() == count && fresh.error < grown.error)
            {
                next = Some(fresh);
            }
            rungs.push(rung);
        }
        rungs
    }

    /// Learns the rungs that could be chosen again, with a teacher's rows, if their centres are many enough to
    /// fit the noise. Even a teacher that is a little worse helps, since its errors are other ones.
    fn teach(
        &mut self,
        rungs: &mut [Rung],
        folds: &Folds,
        teacher: &dyn Fn() -> Option<Plain>,
    ) -> Option<()> {
        let (rows, most) = (folds.training[0].len(), (1.0 + TEACHING_GAIN) * self.candidates.lowest_error());
        let best = best_of(rungs)?;
        let is_promising = |&index: &usize| {
            let rung = &rungs[index];
            2 * rung.centres() * rung.axes() >= rows
                && rung.error <= most
                && (index == best || self.plan.is_frugal())
        };
        let first = (0..=best).find(is_promising).filter(|_| self.plan.tasks == 0 && rows <= MOST_TAUGHT)?;
        let teacher = teacher()?;
        let is_able =
            |fits: &Vec<_>| folds.error(&folds.fitted(fits)) < (1.0 + TEACHING_GAIN) * rungs[best].error;
        let fits = teacher.fit_folds(folds, self.plan).filter(is_able)?;
        self.learner.teach(teacher, &fits);
        for index in first..=best {
            rungs[index] =
                self.next(&rungs[index.saturating_sub(1)], rungs[index].centres(), rungs[index].axes())?;
            self.add(&rungs[index]);
        }
        Some(())
    }

    /// Takes axes away from the rung that would be chosen, until that costs accuracy.
    fn narrow(&mut self, rungs: &[Rung]) -> Option<()> {
        let is_frugal = self.plan.is_frugal();
        let from = if is_frugal {
            rungs.iter().find(|rung| rung.error <= (1.0 + TOLERANCE) * self.candidates.lowest_error())
        } else {
            // Only if it was the budget that stopped the climb.
            Some(&rungs[best_of(rungs)?]).filter(|best| self.centres(best.axes()) <= 2 * best.centres())
        }?;
        let (step, mut last) =
            (if self.plan.precisions().contains(&true) { GROUP } else { TILE }, None::<Rung>);
        let fewer =
            |&axes: &usize| Some((axes * 7 / 8 / step * step).max(GROUP)).filter(|&fewer| fewer < axes);
        for axes in std::iter::successors(fewer(&from.axes()), fewer) {
            let before = last.as_ref().unwrap_or(from);
            let centres =
                if is_frugal { before.centres() } else { self.centres(axes).min(4 * before.centres()) };
            if !is_frugal && centres <= self.centres(before.axes()) {
                continue;
            }
            let next = self.next(before, centres, axes)?;
            if self.add(&next) > (1.0 + TOLERANCE) * self.candidates.lowest_error() {
                break;
            }
            last = Some(next);
        }
        Some(())
    }

    /// The most centres that fit with so many axes, in any precision.
    fn centres(&self, axes: usize) -> usize {
        let (room, terms) = (&self.candidates.room, &self.learner.terms);
        let plain = room.plain(terms.kernel.family, 1);
        let learned =
            Shape { axes: Some(axes), linear: terms.linear_ridge.is_some(), sets: terms.sets(), ..plain };
        let forms = self.plan.forms(if terms.is_field() { plain } else { learned });
        let counts = forms
            .flat_map(|shape| [shape, room.at_rank(shape, self.rank)])
            .map(|shape| room.most_centres(shape));
        counts.max().unwrap_or(0).min(self.most / TILE * TILE)
    }

    fn effort(&self) -> (usize, f64) {
        if self.plan.has_budget() { BUDGET_EFFORT } else { USUAL_EFFORT }
    }

    fn steps(&self, centres: usize, axes: usize) -> Option<usize> {
        let (most, work) = self.effort();
        Some(most.min((work / self.learner.work(centres, axes)) as usize))
            .filter(|&steps| steps >= FEWEST_STEPS)
    }

    fn is_cheap(&self, centres: usize, axes: usize) -> bool {
        self.steps(centres, axes) == Some(self.effort().0)
    }

    fn fresh(&self, centres: usize, axes: usize) -> Option<Rung> {
        self.learner.first(centres, axes, self.steps(centres, axes)?)
    }

    fn next(&self, from: &Rung, centres: usize, axes: usize) -> Option<Rung> {
        self.learner.next(from, centres, axes, self.steps(centres, axes)?)
    }

    fn add(&mut self, rung: &Rung) -> f64 {
        let source = Source::Learned(self.learner.learned(rung));
        let tried = self.candidates.add(source, &rung.fits, rung.centres());
        self.rank = tried.rank;
        tried.error
    }
}
