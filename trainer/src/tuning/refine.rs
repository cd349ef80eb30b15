//! Improving a kernel's recipe on one level, along one direction at a time.

use super::level::SCOUT_SIZE;
use super::scout::{Contender, spread};
use super::{Level, Recipe};
use crate::filters::{Strength, Stretch};
use crate::kernels::{Family, Kernel};
use crate::search::{self, Scored};

/// The ratios between neighbouring candidates.
const WIDTH_STEP: f64 = 1.5;
const RIDGE_STEP: f64 = 3.0;
/// Another round follows one that has lowered the error by this share.
const PROMISING: f64 = 0.01;
const MOST_ROUNDS: usize = 5;
const LARGE: usize = 2048;

struct Search<'a> {
    level: &'a Level<'a>,
    /// Whether μ is searched like the rest, a point at a time, instead of a whole path for each kernel.
    by_points: bool,
}

pub(super) fn refine(level: &Level<'_>, contender: &mut Contender) {
    let (settings, recipe) = (level.plan.settings, &contender.recipe);
    let by_points = settings.filter.method.has_cheap_points()
        && settings.lambda.is_none()
        && recipe.strength.ridge.is_some()
        && recipe.prior.is_identity()
        && level.size(&recipe.kernel) > SCOUT_SIZE + SCOUT_SIZE / 4;
    let search = Search { level, by_points };
    let has_width = settings.width.is_none() && recipe.kernel.family != Family::Linear;
    let mut best =
        if recipe.rows == level.problem.len() { recipe.clone() } else { search.restart(recipe, has_width) };
    // Where learned centres will compete, a large plain fit is seldom chosen, and gets only its width set.
    let is_hurried = level.plan.learns() && level.size(&recipe.kernel) > LARGE;
    for _ in 0..if is_hurried { 1 } else { MOST_ROUNDS } {
        let before = best.error;
        if by_points && !is_hurried {
            best = search.along_ridge(best);
        }
        if contender.shapes.len() > 1 {
            best = search.along_shapes(best, contender);
        }
        if has_width {
            best = search.along_width(best, contender.slope);
        }
        let directions =
            usize::from(by_points) + usize::from(contender.shapes.len() > 1) + usize::from(has_width);
        if directions < 2 || best.error >= (1.0 - PROMISING) * before {
            break;
        }
    }
    contender.recipe = best;
}

impl Search<'_> {
    /// Validates the last level's best here. More rows can also show detail that was invisible
    /// before, so a kernel as narrow as their spacing gets a try beside it.
    fn restart(&self, last: &Recipe, has_width: bool) -> Recipe {
        const NARROW_RIDGE: f64 = 0.1;
        let mut candidates = vec![self.candidate(last, last.kernel.clone(), 1.0)];
        if has_width && last.kernel.family != Family::Polynomial {
            let narrow = 2.0 * self.level.problem.points.spacing();
            if narrow > 0.0 && WIDTH_STEP.powi(3) * narrow < last.kernel.width {
                let factor = last.strength.ridge.map_or(1.0, |ridge| NARROW_RIDGE / ridge);
                candidates.push(self.candidate(
                    last,
                    Kernel { width: narrow, ..last.kernel.clone() },
                    factor,
                ));
            }
        }
        let best =
            search::lowest(self.level.validate(&last.prior, candidates)).unwrap_or_else(|| last.clone());
        if best.error.is_finite() {
            best
        } else {
            Recipe { error: best.error, rows: best.rows, ..last.clone() }
        }
    }

    fn along_ridge(&self, from: Recipe) -> Recipe {
        let ridge = from.strength.ridge.unwrap_or(1.0) / self.level.problem.len() as f64;
        let within = (1e-13 / ridge).log(RIDGE_STEP)..=(1e3 / ridge).log(RIDGE_STEP);
        search::descend(from.clone(), within, true, |places| {
            self.validate(&from, places, |place| (from.kernel.clone(), RIDGE_STEP.powf(place)))
        })
    }

    fn along_width(&self, from: Recipe, slope: f64) -> Recipe {
        let relative = from.kernel.width / spread(self.level);
        let within = (1e-4 / relative).log(WIDTH_STEP)..=(1e2 / relative).log(WIDTH_STEP);
        let kernel = |place: f64| {
            let factor = WIDTH_STEP.powf(place);
            (Kernel { width: from.kernel.width * factor, ..from.kernel.clone() }, factor.powf(slope))
        };
        search::descend(from.clone(), within, true, |places| self.validate(&from, places, kernel))
    }

    fn along_shapes(&self, from: Recipe, contender: &mut Contender) -> Recipe {
        let start = contender.shape as f64;
        let index = |place: f64| (start + place) as usize;
        let kernel =
            |place| (Kernel { shape: contender.shapes[index(place)].clone(), ..from.kernel.clone() }, 1.0);
        let within = -start..=(contender.shapes.len() - 1) as f64 - start;
        let best = search::descend(Indexed(contender.shape, from.clone()), within, false, |places| {
            places
                .iter()
                .zip(self.validate(&from, places, kernel))
                .map(|(&place, recipe)| Indexed(index(place), recipe))
                .collect()
        });
        contender.shape = best.0;
        best.1
    }

    /// `at` gives the kernel at a place, and the factor on μ that should suit it.
    fn validate(&self, from: &Recipe, places: &[f64], at: impl Fn(f64) -> (Kernel, f64)) -> Vec<Recipe> {
        let candidates = places
            .iter()
            .map(|&place| at(place))
            .map(|(kernel, factor)| self.candidate(from, kernel, factor));
        self.level.validate(&from.prior, candidates.collect())
    }

    fn candidate(&self, from: &Recipe, kernel: Kernel, ridge_factor: f64) -> (Kernel, Stretch) {
        let fixed = self.level.plan.fixed();
        let stretch = match from.strength.ridge.map(|ridge| ridge * ridge_factor) {
            Some(ridge) if self.by_points => Stretch::Whole(Strength::ridge(ridge)),
            // Groups and missing cells make each point dear, and the last best is a good place to start.
            Some(ridge) if fixed == Strength::default() && kernel.family != Family::Linear => {
                Stretch::Near(ridge)
            }
            _ => Stretch::Whole(fixed),
        };
        (kernel, stretch)
    }
}

struct Indexed(usize, Recipe);

impl Scored for Indexed {
    fn error(&self) -> f64 {
        self.1.error
    }
}
