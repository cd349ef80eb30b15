//! Which sizes of learned model are tried. The centres double while that gains, each rung starting from the
//! last; then a budget is filled exactly, and fewer axes are tried.

use kernlet_core::Shape;
use kernlet_core::arithmetic::TILE;
use kernlet_core::arithmetic::fixed::GROUP;

use super::Source;
use super::candidates::{Candidates, TOLERANCE};
use super::folds::Folds;
use super::learn::{Learner, Rung, Terms};
use crate::train::Plan;
use crate::{Centres, Progress};

/// With more inputs the linear part alone makes each step slow.
const MOST_INPUTS: usize = 256;
const MOST_AXES: usize = 32;
const MOST_CENTRES: usize = 512;
/// The steps of one rung. One that cannot have the fewest is not begun.
const STEPS: [usize; 2] = [40, 200];
/// The multiplications that one rung may take: a second or two.
const WORK: f64 = 3e10;
/// A rung that lowers the error by less than this share is the last.
const WORTHWHILE: f64 = 0.004;

/// With few units, stopping on them is mostly luck.
pub(super) fn is_worthwhile(plan: &Plan<'_>, folds: &Folds) -> bool {
    const FEWEST_UNITS: usize = 110;
    folds.units >= FEWEST_UNITS || plan.has_budget()
}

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
    candidates: &mut Candidates<'_>,
    progress: Progress<'_>,
) -> Option<()> {
    let points = &folds.training[0].points;
    let axes = Some(points.x.ncols()).filter(|&inputs| inputs <= MOST_INPUTS)?.min(MOST_AXES);
    let (rank, most) = (candidates.room.frame.outputs, MOST_CENTRES.min(points.len() / 3));
    let mut ladder =
        Ladder { plan, learner: Learner::new(terms, folds, plan.settings.seed), candidates, rank, most };
    if ladder.centres(GROUP.min(axes)) == 0 {
        // Tasks can still share all but their offsets.
        ladder.learner.terms.similarity = 1.0;
    }
    let wanted = if let Centres::Count(count) = plan.settings.centres { Some(count) } else { None };
    let top = wanted.unwrap_or_else(|| ladder.centres(axes));
    if wanted.is_some_and(|count| count > most) || (wanted.is_none() && ladder.centres(GROUP.min(axes)) == 0)
    {
        return None;
    }

    let first = wanted.unwrap_or(TILE).min(TILE);
    let mut rungs = vec![ladder.learner.first(first, axes, ladder.steps(first, axes)?)?];
    let (mut is_rising, mut stalls) = (true, 0);
    loop {
        let last = &rungs[rungs.len() - 1];
        if wanted.is_none_or(|count| count == last.centres()) {
            ladder.add(last);
        }
        progress.report("learning centres", last.centres() as f64 / (1.3 * top.max(TILE) as f64));
        let top = wanted.unwrap_or_else(|| ladder.centres(axes));
        let count = top.min(2 * last.centres());
        let Some(mut next) =
            (count > last.centres() && is_rising).then(|| ladder.next(last, count, axes)).flatten()
        else {
            break;
        };
        let lowest = rungs.iter().map(|rung| rung.error).fold(f64::INFINITY, f64::min);
        // Few centres give up the inputs that they can make no use of, and then more cannot find them again.
        if next.error > (1.0 - super::knob("FRESH", 0.02)) * lowest
            && let Some(fresh) = ladder.learner.first(count, axes, ladder.steps(count, axes)?)
            && fresh.error < next.error
        {
            next = fresh;
        }
        stalls = if next.error < (1.0 - WORTHWHILE) * lowest { 0 } else { stalls + 1 };
        is_rising = wanted.is_some() || (stalls as f64) < super::knob("STALLS", 2.0);
        rungs.push(next);
    }
    if wanted.is_some() || ladder.learner.terms.is_field() {
        return None;
    }

    // Fewer axes make room for more centres, or make the same ones cheaper.
    let good = |rung: &&Rung| rung.error <= (1.0 + TOLERANCE) * ladder.candidates.lowest_error();
    let from = if plan.is_frugal() {
        rungs.iter().find(good)?
    } else {
        rungs.iter().min_by(|a, b| a.error.total_cmp(&b.error))?
    };
    let is_cramped = !plan.is_frugal()
        && (ladder.centres(axes) == 0 || (is_rising && ladder.centres(axes) <= from.centres()));
    let (step, mut last) = (if plan.precisions().contains(&true) { GROUP } else { TILE }, None::<Rung>);
    let fewer = |&axes: &usize| Some((axes * 3 / 4 / step * step).max(GROUP)).filter(|&fewer| fewer < axes);
    for axes in std::iter::successors(fewer(&axes), fewer).filter(|_| plan.is_frugal() || is_cramped) {
        let before = last.as_ref().unwrap_or(from);
        let centres =
            if is_cramped { ladder.centres(axes).min(2 * before.centres()) } else { before.centres() };
        if centres < before.centres()
            || (is_cramped && centres == before.centres() && ladder.centres(before.axes()) > 0)
        {
            continue;
        }
        let next = ladder.next(before, centres, axes)?;
        if ladder.add(&next) > (1.0 + TOLERANCE) * ladder.candidates.lowest_error() {
            break;
        }
        last = Some(next);
    }
    Some(())
}

impl Ladder<'_, '_> {
    /// The most centres that fit with so many axes, in any precision.
    fn centres(&self, axes: usize) -> usize {
        let (room, terms) = (&self.candidates.room, &self.learner.terms);
        let plain = room.plain(terms.kernel.family, 1);
        let shape = if terms.is_field() {
            plain
        } else {
            Shape { axes: Some(axes), linear: true, sets: terms.sets(), ..plain }
        };
        let forms = self.plan.forms(shape).flat_map(|shape| [shape, room.at_rank(shape, self.rank)]);
        forms.map(|shape| room.most_centres(shape)).max().unwrap_or(0).min(self.most / TILE * TILE)
    }

    fn steps(&self, centres: usize, axes: usize) -> Option<usize> {
        // Whoever gives a budget asks for the most accurate model, and will wait longer for it.
        let work = super::knob("WORK", 1.0) * WORK * if self.plan.is_frugal() { 1.0 } else { 4.0 };
        let steps = (work / self.learner.work(centres, axes)) as usize;
        (steps >= STEPS[0]).then_some(steps.min(super::knob("STEPS", STEPS[1] as f64) as usize))
    }

    fn next(&self, from: &Rung, centres: usize, axes: usize) -> Option<Rung> {
        self.learner.next(from, centres, axes, self.steps(centres, axes)?)
    }

    fn add(&mut self, rung: &Rung) -> f64 {
        let tried = self.candidates.add(
            Source::Learned(rung.learned(&self.learner.terms)),
            &rung.fits,
            rung.centres(),
        );
        self.rank = tried.rank;
        tried.error
    }
}
