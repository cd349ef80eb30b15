//! A level of the search: a random sample of the rows, with its splits, on which recipes are validated.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::Recipe;
use crate::couplings::Prior;
use crate::filters::{Method, Point, Strength, Stretch};
use crate::kernels::{Family, Kernel, Points};
use crate::random;
use crate::solve::{Design, Problem};
use crate::train::{Basis, Plan};
use crate::validation::Splits;

/// Up to this size, an eigendecomposition and a whole path are cheap enough for every candidate.
pub(super) const SCOUT_SIZE: usize = 200;
/// Up to this many equations, they are cheap enough for a few.
pub(super) const PATH_EQUATIONS: usize = 1500;
const GROWTH: usize = 3;

/// The centres that each kernel has on the whole problem. Placing them is slow, so levels share them.
type Placed = Mutex<Vec<((Family, u32), Basis, Option<Arc<Points>>)>>;

pub(crate) struct Level<'a> {
    pub whole: &'a Problem,
    pub plan: &'a Plan<'a>,
    pub problem: Problem,
    pub splits: Splits,
    placed: Arc<Placed>,
}

/// The number of rows at each level, the smallest first.
pub(crate) fn ladder(problem: &Problem, plan: &Plan<'_>, bases: &[Basis], prior: &Prior) -> Vec<usize> {
    const MOST_EQUATIONS: usize = 50_000;
    let (method, components) = (plan.settings.filter.method, problem.components());
    let exact =
        method.tuning_equations(problem).min(if prior.is_identity() { usize::MAX } else { PATH_EQUATIONS });
    let equations = |basis: &Basis| {
        let size = basis.count().map_or(usize::MAX, |count| count * components);
        if size > exact / 2 {
            return exact;
        }
        // As much work as the exact level. A long table earns more, since its last fit takes long anyway.
        let equal_work = if method.has_cheap_points() {
            (exact as f64).powi(3) / 4.0 / (size as f64).powi(2)
        } else {
            (exact * exact / size / 2) as f64
        };
        let earned = if method.has_cheap_points() && !problem.has_missing() {
            (problem.targets.nrows() / 8).min(8 * size)
        } else {
            0
        };
        (equal_work as usize).max(earned).clamp(exact, MOST_EQUATIONS)
    };
    let mut sizes = vec![problem.len().min(bases.iter().map(equations).min().unwrap_or(exact) / components)];
    while sizes[0] * components > SCOUT_SIZE + SCOUT_SIZE / 4 {
        sizes.insert(0, (sizes[0] / GROWTH).max(SCOUT_SIZE * 2 / 3 / components));
    }
    sizes
}

impl<'a> Level<'a> {
    pub fn new(whole: &'a Problem, plan: &'a Plan<'a>, rows: usize) -> Self {
        Self::sharing(whole, plan, rows, Arc::default())
    }

    /// A level of another size. Its sample holds every smaller one.
    pub fn resized(&self, rows: usize) -> Self {
        Self::sharing(self.whole, self.plan, rows, self.placed.clone())
    }

    fn sharing(whole: &'a Problem, plan: &'a Plan<'a>, rows: usize, placed: Arc<Placed>) -> Self {
        let problem = whole.rows(&random::sample(whole.len(), rows, plan.settings.seed));
        let splits = Splits::new(&problem, plan.settings.validation, plan.settings.seed);
        Self { whole, plan, problem, splits, placed }
    }

    /// The centres that the final fit will have, or nothing if this level is too small for them to matter.
    pub fn centres(&self, kernel: &Kernel) -> Option<Arc<Points>> {
        let key = (kernel.family, kernel.degree);
        let lock = || self.placed.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let known = lock()
            .iter()
            .rev()
            .find(|(found, ..)| *found == key)
            .map(|(_, basis, centres)| (*basis, centres.clone()));
        let (basis, mut centres) =
            known.clone().unwrap_or_else(|| (kernel.basis(self.plan, self.whole), None));
        let is_whole = self.problem.len() == self.whole.len() && self.problem.len() <= PATH_EQUATIONS;
        let matter = basis.count().is_some_and(|count| 2 * count <= self.problem.len() || is_whole);
        if known.is_none() || (matter && centres.is_none()) {
            centres = matter.then(|| basis.place(self.plan, self.whole).map(Arc::new)).flatten();
            lock().push((key, basis, centres.clone()));
        }
        centres.filter(|_| matter)
    }

    /// The side of the matrix that a candidate with this kernel has to factor.
    pub fn size(&self, kernel: &Kernel) -> usize {
        self.centres(kernel).map_or(self.problem.len(), |centres| centres.len()) * self.problem.components()
    }

    pub fn with_design<T>(&self, kernel: &Kernel, use_it: impl FnOnce(&Design<'_>) -> T) -> Option<T> {
        Design::new(&self.problem, kernel, self.centres(kernel).as_deref()).as_ref().map(use_it)
    }

    /// The best point of a `stretch` of a filter's path, on a design of this level.
    pub fn best(&self, method: &dyn Method, design: &Design<'_>, prior: &Prior, stretch: Stretch) -> Recipe {
        let best = Point::best(method.path(design, prior, &self.splits, stretch));
        let recipe = self.failure(design.kernel, prior);
        best.map_or(recipe.clone(), |best| Recipe { strength: best.strength, error: best.error, ..recipe })
    }

    /// Validates each kernel over its stretch of the path, side by side where that is the faster way to
    /// use the threads.
    pub fn validate(&self, prior: &Prior, candidates: Vec<(Kernel, Stretch)>) -> Vec<Recipe> {
        let one = |(kernel, stretch): &(Kernel, Stretch)| {
            let best = self.with_design(kernel, |design| {
                self.best(self.plan.settings.filter.method, design, prior, *stretch)
            });
            best.unwrap_or_else(|| self.failure(kernel, prior))
        };
        let largest = candidates.iter().map(|(kernel, _)| self.size(kernel)).max().unwrap_or(0);
        if candidates.len() > 1
            && (largest <= PATH_EQUATIONS || rayon::current_num_threads() <= candidates.len())
        {
            candidates.par_iter().map(one).collect()
        } else {
            candidates.iter().map(one).collect()
        }
    }

    fn failure(&self, kernel: &Kernel, prior: &Prior) -> Recipe {
        Recipe {
            kernel: kernel.clone(),
            prior: prior.clone(),
            strength: Strength::default(),
            error: f64::INFINITY,
            rows: self.problem.len(),
        }
    }
}
