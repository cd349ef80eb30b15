//! The models that have been tried, each exported and validated through the core, and the choice among them.

use kernlet_core::Shape;
use rayon::prelude::*;
use serde::Serialize;

use super::folds::Folds;
use super::rank::{self, Spread};
use super::{Blueprint, Layout, Source};
use crate::export::{Arranged, Export, Room};
use crate::solve::{Problem, Scaling};
use crate::train::Plan;

/// With no budget, the cheapest model within this share of the best error is taken.
pub(super) const TOLERANCE: f64 = 0.01;
/// Models are otherwise close if their errors are within this share, or their cycles within the next.
const CLOSE_ERROR: f64 = 0.002;
const CLOSE_CYCLES: f64 = 0.15;
/// A learned model is charged this share of its error, over the number of units that stopped it: it is the
/// best of many looks at them.
const LUCK: f64 = 3.0;

/// A point of the curve of accuracy against cost.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tradeoff {
    /// 0 for a linear model.
    pub centres: usize,
    /// Whether the centres and the axes were learned.
    pub learned: bool,
    /// 32 or 16.
    pub precision: u8,
    /// A `--max-flash` that admits it.
    pub flash_bytes: usize,
    /// A `--max-cycles` that admits it.
    pub cycles: u64,
    /// In validation, in standard deviations of the outputs. Being the lowest of many, it is optimistic.
    pub error: f64,
    /// Whether this is the model that was trained.
    pub chosen: bool,
}

struct Candidate {
    blueprint: Blueprint,
    outlying: f64,
    /// A classifier's, on the validation rows.
    mistakes: usize,
    point: Tradeoff,
}

pub(super) struct Candidates<'a> {
    plan: &'a Plan<'a>,
    folds: &'a Folds,
    export: &'a Export<'a>,
    scaling: &'a Scaling,
    pub room: Room,
    /// What the folds' gaps add to the squared error of a plain model, beyond what they add to a learned one's.
    gaps: f64,
    /// The exact model's error without that.
    floor: f64,
    all: Vec<Candidate>,
}

/// What came of trying a fit.
pub(super) struct Tried {
    /// The lowest rank that costs nothing.
    pub rank: usize,
    /// Of its best form that fits, or infinity.
    pub error: f64,
}

impl<'a> Candidates<'a> {
    pub fn new(plan: &'a Plan<'a>, folds: &'a Folds, export: &'a Export<'a>, scaling: &'a Scaling) -> Self {
        let room = plan.room.prepared(scaling.preparation);
        Self { plan, folds, export, scaling, room, gaps: 0.0, floor: 0.0, all: Vec::new() }
    }

    pub fn lowest_error(&self) -> f64 {
        self.all.iter().map(|candidate| candidate.point.error).fold(f64::INFINITY, f64::min)
    }

    /// Notes what the exact model's `fits` lose to the rows that the folds hold out, given its error where tuning
    /// left out one unit at a time. A model of fixed size gains at most in proportion to the rows, so whatever
    /// the exact one gains beyond that would go unseen.
    pub fn allow_for_gaps(&mut self, fits: &[Arranged], tuned: f64, rows: usize) {
        let scaled = tuned * rows as f64 / self.folds.training[0].len() as f64;
        self.gaps = (self.folds.error(&self.folds.fitted(fits)).powi(2) - scaled.powi(2)).max(0.0);
        self.floor = scaled;
    }

    /// Adds each fold's fit from `source`, in the most accurate forms that fit. On all the rows it will have
    /// so many `centres`.
    pub fn add(&mut self, source: Source, fits: &[Arranged], centres: usize) -> Tried {
        let (room, map) = (&self.room, self.scaling.map.as_ref());
        let own = Shape { centres, ..fits[0].clone().after(map).shape(room.frame) };
        let spread = |(fit, problem): (&Arranged, &Problem)| Spread::new(fit, &problem.points);
        let may_reduce = room.can_reduce() && own.outputs > 1;
        let spreads: Vec<_> =
            fits.par_iter().zip(&self.folds.training).filter(|_| may_reduce).map(spread).collect();
        let is_free = may_reduce && self.plan.settings.coupling.is_none() && !self.plan.settings.plain;
        let free = match is_free {
            // The scores' error hardly shows what a lower rank does to the classes. They sum to 1, so one can go.
            true if own.classifies && own.outputs <= rank::MOST => own.outputs - 1,
            true if !own.classifies => rank::free(self.folds, fits, &spreads),
            _ => own.outputs,
        };

        let flat = Shape {
            sets: if own.mixes_by_scale { own.sets } else { room.frame.sets },
            ..room.at_rank(own, own.outputs)
        };
        let ranked = |rank: usize| (Layout::Rank(rank), room.at_rank(own, rank));
        // How a plain fit is divided depends on its rows, so only a fixed division is sure to meet a budget.
        let is_sure = !self.plan.has_budget() || matches!(source, Source::Learned(_));
        let lossless = [
            is_sure.then_some((Layout::Own, own)),
            Some((Layout::Flat, flat)),
            (free < own.outputs).then(|| ranked(free)),
        ];
        let lossy = (1..free.min(rank::MOST + 1)).rev().filter(|_| may_reduce).map(ranked);
        let (mut forms, mut error) = (Vec::new(), f64::INFINITY);
        for Shape { half, .. } in self.plan.forms(own) {
            let sized = |(layout, shape): (Layout, Shape)| {
                Some((layout, Shape { half, ..shape })).filter(|(_, shape)| self.plan.admits(room, shape))
            };
            let cheapest =
                lossless.into_iter().flatten().filter_map(sized).min_by_key(|(_, shape)| room.cycles(shape));
            forms.extend(cheapest.or_else(|| lossy.clone().find_map(sized)));
            if cheapest.is_some() {
                break;
            }
        }
        for (layout, shape) in forms {
            let predicted = |(fold, fit): (usize, &Arranged)| {
                let fit = match layout {
                    Layout::Rank(rank) => spreads[fold].reduce(fit, rank),
                    other => other.apply(fit.clone(), &self.folds.training[fold].points),
                };
                self.folds.predicted(fold, &self.export.draft(&fit.after(map), shape.half)?)
            };
            let Some(outputs) = fits.par_iter().enumerate().map(predicted).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let (all, outlying) = (self.folds.error(&outputs), self.folds.outlying_error(&outputs));
            let learned = matches!(source, Source::Learned(_));
            let all =
                if learned { all } else { (all * all - self.gaps).max(self.floor.min(all).powi(2)).sqrt() };
            let luck = 1.0 + if learned { LUCK / self.folds.units as f64 } else { 0.0 };
            let charge = luck * if centres > 0 { 1.0 + self.plan.kernel_charge } else { 1.0 };
            let (flash_bytes, cycles, precision) =
                (room.flash_bytes(&shape), room.cycles(&shape), if shape.half { 16 } else { 32 });
            let point = Tradeoff {
                centres,
                learned,
                precision,
                flash_bytes,
                cycles,
                error: all * charge,
                chosen: false,
            };
            let mistakes = if own.classifies { self.folds.mistakes(&outputs) } else { 0 };
            let blueprint = Blueprint { source: source.clone(), layout, half: shape.half, error: all };
            self.all.extend(all.is_finite().then_some(Candidate {
                blueprint,
                outlying: outlying * charge,
                mistakes,
                point,
            }));
            error = error.min(point.error);
        }
        Tried { rank: free, error }
    }

    /// The model to train, and the others that nothing beats in both error and cycles.
    pub fn choose(mut self) -> Option<(Blueprint, Vec<Tradeoff>)> {
        let is_frugal = self.plan.is_frugal();
        let most = self.lowest_error() * (1.0 + if is_frugal { TOLERANCE } else { CLOSE_ERROR });
        self.all.sort_by_key(|candidate| candidate.point.cycles);
        let best = self.all.iter().min_by(|a, b| a.point.error.total_cmp(&b.point.error))?;
        let most_mistakes = best.mistakes as f64 * (1.0 + TOLERANCE);
        let is_good =
            |(_, own): &(usize, &Candidate)| own.point.error <= most && own.mistakes as f64 <= most_mistakes;
        let good = || self.all.iter().enumerate().filter(is_good);
        let dearest = good().next()?.1.point.cycles as f64 * (1.0 + CLOSE_CYCLES);
        let close = good().filter(|(_, candidate)| !is_frugal || candidate.point.cycles as f64 <= dearest);
        let (chosen, _) = close.min_by(|a, b| a.1.outlying.total_cmp(&b.1.outlying))?;
        self.all[chosen].point.chosen = true;
        let (mut curve, mut lowest) = (Vec::new(), f64::INFINITY);
        for point in self.all.iter().map(|candidate| candidate.point) {
            curve.extend((point.error < lowest || point.chosen).then_some(point));
            lowest = lowest.min(point.error);
        }
        Some((self.all.swap_remove(chosen).blueprint, curve))
    }
}
