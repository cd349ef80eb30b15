//! A quick validation error for one cluster's exemplars: ridge regression, linear and with a few Gaussian
//! centres, by leave-one-out.

use super::charges::Charges;
use crate::couplings::{Common, Coupling, Prior, Related};
use crate::filters::{Point, Strength, Stretch};
use crate::kernels::{Kernel, Points, Shape};
use crate::solve::{Design, Preparation, Scaling};
use crate::train::{Basis, Plan};
use crate::validation::{Splits, Units};
use crate::{Dataset, Family, Filter, Validation, random};

const MOST_BAGS: usize = 1000;
const CENTRES: usize = 40;
/// The Gaussian's width, over the RMS distance of the exemplars from their mean.
const WIDTH: f64 = 1.2;

/// An error in standard deviations of the outputs, and the same with what its model is charged.
#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    pub error: f64,
    pub charged: f64,
}

pub(super) fn screen(exemplars: &Dataset, plan: &Plan<'_>, units: &Units, charges: Charges) -> Score {
    let seed = plan.settings.seed;
    let rows = random::sample(exemplars.len(), MOST_BAGS, seed);
    let sample = exemplars.rows(&rows);
    let problem =
        Scaling::of(&sample, plan.scale, Preparation::Standard).problem(&sample, units.rows(&rows), false);
    let (splits, prior) = (Splits::new(&problem, Validation::Auto, seed), Prior::identity(problem.outputs()));
    let (spread, shape) = ((problem.points.x.ncols() as f64).sqrt(), shape(plan));
    let score = |family: Family, width: f64, centres: Option<Points>, charge: f64| {
        let kernel = Kernel { family, width, degree: 1, shape: shape.clone() };
        let path = Design::new(&problem, &kernel, centres.as_ref()).map(|design| {
            Filter::TIKHONOV.method.path(&design, &prior, &splits, Stretch::Whole(Strength::default()))
        });
        let error = path.and_then(Point::best).map_or(f64::INFINITY, |best| best.error);
        Score { error, charged: charge * error }
    };
    let linear = plan.families.contains(&Family::Linear).then(|| {
        score(
            Family::Linear,
            spread,
            Basis::choose(plan, Family::Linear, 1, &problem).place(plan, &problem),
            1.0,
        )
    });
    let curved = (plan.families != [Family::Linear]).then(|| {
        let centres = (problem.len() > CENTRES)
            .then(|| problem.points.rows(&random::sample(problem.len(), CENTRES, !seed)));
        score(Family::Gaussian, plan.settings.width.unwrap_or(WIDTH * spread), centres, charges.kernel())
    });
    let best = linear.into_iter().chain(curved).min_by(|a, b| a.charged.total_cmp(&b.charged));
    best.expect("a plan has a kernel")
}

/// Tasks are taken to be half alike.
fn shape(plan: &Plan<'_>) -> Shape {
    let related = Related { positions: &plan.positions, signal: None };
    let prior = (plan.tasks > 0).then(|| Common { similarity: Some(0.5) }.candidates(related).pop());
    prior.flatten().map_or(Shape::Plain, Shape::tasks)
}
