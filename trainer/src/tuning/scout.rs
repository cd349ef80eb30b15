//! The first look at a kernel: widths from the spacing of the rows to far beyond their spread.

use super::{Level, Recipe};
use crate::couplings::{Prior, Related};
use crate::filters::Stretch;
use crate::kernels::{Family, Kernel, Shape};
use crate::train::Plan;

/// A kernel's best recipe so far, and what is known of the ground around it.
pub(super) struct Contender {
    pub recipe: Recipe,
    /// The shapes to choose among, with similar ones next to each other.
    pub shapes: Vec<Shape>,
    /// The recipe's index in `shapes`.
    pub shape: usize,
    /// d ln μ / d ln w along the valley of good recipes: a wider kernel needs a smaller ridge.
    pub slope: f64,
}

const GAMMAS: [f64; 11] = [0.0, 0.003, 0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97, 0.997, 1.0];
const DEGREES: [u32; 2] = [2, 3];
/// The ratio between neighbouring widths, and the most of them.
const STEP: f64 = 2.0;
const MOST_WIDTHS: usize = 12;
const USUAL_SLOPE: f64 = -2.0;

/// The root mean square distance of standardised inputs from their mean.
pub(super) fn spread(level: &Level<'_>) -> f64 {
    (level.whole.points.x.ncols() as f64).sqrt()
}

pub(super) fn scout(level: &Level<'_>, family: Family, prior: &Prior) -> Contender {
    let settings = level.plan.settings;
    let shapes = shapes(level.plan, family);
    let shape = shapes.len() / 2;
    let widths = match (settings.width, family) {
        (Some(width), _) => vec![width],
        (None, Family::Linear) => vec![spread(level)],
        (None, Family::Polynomial) => vec![3.0 * spread(level), spread(level)],
        (None, _) => {
            let narrowest = (0.4 * level.problem.points.spacing()).min(0.5 * spread(level));
            let halving = std::iter::successors(Some(8.0 * spread(level)), |width| Some(width / STEP));
            halving.take_while(|&width| width >= narrowest).take(MOST_WIDTHS).collect()
        }
    };
    let degrees = match family {
        Family::Polynomial => settings.degree.map_or(DEGREES.to_vec(), |degree| vec![degree]),
        _ => vec![1],
    };
    let kernels = degrees.iter().flat_map(|&degree| widths.iter().map(move |&width| (degree, width)));
    let kernels =
        kernels.map(|(degree, width)| Kernel { family, width, degree, shape: shapes[shape].clone() });
    let mut recipes =
        level.validate(prior, kernels.map(|kernel| (kernel, Stretch::Whole(level.plan.fixed()))).collect());

    let best = (0..recipes.len()).min_by(|&a, &b| recipes[a].error.total_cmp(&recipes[b].error)).unwrap_or(0);
    let [wider, narrower] =
        [best.saturating_sub(1), (best + 1).min(recipes.len() - 1)].map(|index| &recipes[index]);
    let slope = match (wider.strength.ridge, narrower.strength.ridge) {
        (Some(a), Some(b)) if widths.len() > 2 => {
            (a / b).log(wider.kernel.width / narrower.kernel.width).clamp(-8.0, -1.0)
        }
        _ => USUAL_SLOPE,
    };
    Contender { recipe: recipes.swap_remove(best), shapes, shape, slope }
}

fn shapes(plan: &Plan<'_>, family: Family) -> Vec<Shape> {
    if family == Family::Helmholtz {
        return plan
            .settings
            .gamma
            .map_or(GAMMAS.to_vec(), |gamma| vec![gamma])
            .into_iter()
            .map(Shape::Field)
            .collect();
    } else if plan.tasks == 0 {
        return vec![Shape::Plain];
    }
    // A coupling that learns starts from the best of the usual ones.
    let usual = crate::couplings::defaults(false);
    let couplings = if plan.couplings[0].learns() { &usual } else { &plan.couplings };
    let related = Related { positions: &plan.positions, signal: None };
    couplings.iter().flat_map(|coupling| coupling.candidates(related)).map(Shape::tasks).collect()
}
