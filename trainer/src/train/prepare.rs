//! Choosing how the inputs are prepared, by tuning each way on a sample of the rows.

use kernlet_core::Shape;
use rayon::prelude::*;

use super::{Plan, Settings};
use crate::solve::{Preparation, Scaling};
use crate::validation::Units;
use crate::{Dataset, Family, Progress, random, tuning};

const ROWS: usize = 600;
/// Another way replaces plain standardising only if its error is lower by this share, and by the next over
/// the number of rows.
const CLEAR_GAIN: f64 = 0.01;
const LUCK: f64 = 4.0;
/// Spreads in these proportions may share a unit.
const RATIOS: std::ops::Range<f64> = 1.2..10.0;

pub(super) fn choose(data: &Dataset, plan: &Plan<'_>, units: &Units) -> Preparation {
    // A width is in standard deviations of the inputs.
    if plan.settings.width.is_some() || plan.is_helmholtz() {
        return Preparation::Standard;
    }
    let rows = random::sample(data.len(), ROWS, plan.settings.seed);
    let (sample, units) = (data.rows(&rows), units.rows(&rows));
    let standard = Scaling::of(&sample, plan.scale, Preparation::Standard);
    let mut ways = vec![Preparation::Standard];
    // A classifier's inputs are often the coefficients of one transform, where the larger ones say more.
    let spreads = || standard.inputs.iter().map(|axis| axis.spread).filter(|&spread| spread > 0.0);
    if data.class_column().is_some()
        && RATIOS.contains(&(spreads().fold(0.0, f64::max) / spreads().fold(f64::INFINITY, f64::min)))
    {
        ways.push(Preparation::OneScale);
    }
    if !plan.settings.plain && plan.room.frame.pool.is_none() {
        let axes = |shape: Shape| shape.kernel.map(|_| Preparation::SPECTRUM_AXES);
        let fits = |way: &Preparation| {
            let prepared = |shape: Shape| Shape { normalises: way.normalises(), axes: axes(shape), ..shape };
            plan.smallest().any(|shape| plan.admits(&plan.room, &prepared(shape)))
        };
        ways.extend(Preparation::for_spectra(&standard.points(&sample).x).into_iter().filter(fits));
    }
    if ways.len() == 1 {
        return Preparation::Standard;
    }
    let settings = Settings { plain: true, ..plan.settings.clone() };
    let mut plan = plan.uncoupled(&settings);
    // A polynomial ranks the ways as a Gaussian does, and takes longer than the others together.
    if plan.families.contains(&Family::Gaussian) {
        plan.families.retain(|&family| family != Family::Polynomial);
    }
    let error = |&way: &Preparation| {
        let problem = Scaling::of(&sample, plan.scale, way).problem(&sample, units.clone(), false);
        let error =
            tuning::tune(&problem, &plan, Progress::SILENT).map_or(f64::INFINITY, |recipes| recipes[0].error);
        let luck = if matches!(way, Preparation::Spectrum { .. }) { LUCK / rows.len() as f64 } else { 0.0 };
        error * if way == Preparation::Standard { 1.0 } else { 1.0 + CLEAR_GAIN + luck }
    };
    let errors: Vec<_> = ways.par_iter().map(error).collect();
    ways.into_iter()
        .zip(errors)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(Preparation::Standard, |(way, _)| way)
}
