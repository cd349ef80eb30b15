//! One pass from rows to a model file: standardise, tune, fit, export.

use super::Plan;
use crate::export::{Export, Exported};
use crate::filters::Strength;
use crate::model::{HeldOut, Notes};
use crate::solve::{Design, Fit, Problem, Scaling};
use crate::tuning::{self, Recipe};
use crate::validation::Units;
use crate::{Dataset, Error, ModelFile, Progress, Result, random};

/// Rows in standard units, ready to be tuned on and fitted.
pub(super) struct Trial<'a> {
    data: &'a Dataset,
    plan: &'a Plan<'a>,
    scaling: Scaling,
    pub problem: Problem,
}

/// Everything that validation has chosen.
#[derive(Clone)]
pub(super) struct Choices {
    /// Whether the inputs keep their proportions, instead of each being standardised.
    pub one_scale: bool,
    pub recipe: Recipe,
}

impl<'a> Trial<'a> {
    pub fn new(data: &'a Dataset, plan: &'a Plan<'a>, units: &Units, one_scale: bool) -> Self {
        let scaling = Scaling::of(data, plan.scale, one_scale);
        Self { data, plan, problem: scaling.problem(data, units.clone(), plan.is_helmholtz()), scaling }
    }

    /// Tuning has allowed for `f32` by an estimate. This measures it, and regularises more if the
    /// estimate fell short.
    pub fn fit_and_export(&self, recipe: &Recipe, held_out: Option<HeldOut>) -> Result<ModelFile> {
        const ATTEMPTS: usize = 12;
        let Self { data, plan, scaling, problem } = self;
        let (filter, fixed) = (plan.settings.filter, plan.fixed());
        let carried = filter.method.carry(recipe.strength, problem.len() as f64 / recipe.rows as f64);
        let mut strength = Strength { steps: fixed.steps.or(carried.steps), ..carried };
        let can_stiffen = fixed.ridge.is_none() && strength.ridge.is_some();
        let failure = || {
            Error::Data(format!(
                "the {} filter gave no usable fit; try a larger `--lambda` or fewer `--iterations`",
                filter.name()
            ))
        };
        let centres = recipe.kernel.basis(plan, problem).place(plan, problem);
        let design = Design::new(problem, &recipe.kernel, centres.as_ref()).ok_or_else(failure)?;
        let mut best: Option<Exported> = None;
        for _ in 0..if can_stiffen { ATTEMPTS } else { 1 } {
            let exported = filter.method.fit(&design, &recipe.prior, strength).and_then(|weights| {
                let fit = Fit {
                    kernel: recipe.kernel.clone(),
                    prior: recipe.prior.clone(),
                    centres: design.centres().clone(),
                    weights,
                };
                let notes = Notes::new(filter, &fit, strength, scaling, problem.len(), held_out.clone());
                Export {
                    data,
                    scaling,
                    fit: &fit,
                    positions: plan.settings.positions.as_deref(),
                    notes: &notes,
                }
                .model(&problem.points, recipe.error)
            });
            match (exported, &best) {
                (Some(next), Some(last)) if next.misfit > last.misfit => break,
                (Some(next), _) if next.rounding <= recipe.error => return Ok(next.model),
                (Some(next), _) => best = Some(next),
                (None, _) => {}
            }
            strength.ridge = strength.ridge.map(|ridge| 4.0 * ridge);
        }
        best.map(|best| best.model).ok_or_else(failure)
    }
}

/// Makes every choice that the plan leaves open.
pub(super) fn choose(
    data: &Dataset,
    plan: &Plan<'_>,
    units: &Units,
    progress: Progress<'_>,
) -> Result<Choices> {
    let one_scale = prefers_one_scale(data, plan, units);
    let recipe = tuning::tune(&Trial::new(data, plan, units, one_scale).problem, plan, progress)?;
    Ok(Choices { one_scale, recipe })
}

/// A classifier's inputs are often the coefficients of one transform, where the larger ones say
/// more. If their spreads are near enough to share a unit, a sample of the rows decides.
fn prefers_one_scale(data: &Dataset, plan: &Plan<'_>, units: &Units) -> bool {
    const ROWS: usize = 600;
    const RATIOS: std::ops::Range<f64> = 1.2..10.0;
    const CLEAR_GAIN: f64 = 0.01;
    if data.class_column().is_none() || plan.settings.width.is_some() {
        return false;
    }
    let rows = random::sample(data.len(), ROWS, plan.settings.seed);
    let (sample, units) = (data.rows(&rows), units.rows(&rows));
    let [own, shared] = [false, true].map(|one_scale| Trial::new(&sample, plan, &units, one_scale));
    let spreads = || own.scaling.inputs.iter().map(|axis| axis.spread).filter(|&spread| spread > 0.0);
    let error = |trial: &Trial<'_>| {
        tuning::tune(&trial.problem, plan, Progress::SILENT).map_or(f64::INFINITY, |recipe| recipe.error)
    };
    RATIOS.contains(&(spreads().fold(0.0, f64::max) / spreads().fold(f64::INFINITY, f64::min)))
        && error(&shared) < (1.0 - CLEAR_GAIN) * error(&own)
}
