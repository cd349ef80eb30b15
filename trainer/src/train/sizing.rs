//! How many centres a fit gets, and where.

use super::{Centres, Plan};
use crate::kernels::{Family, Kernel, Points, choose_centres};
use crate::solve::Problem;
use crate::{Error, Matrix, Result, limits, random};

/// By default the exact solver takes up to this many equations: a few seconds' work.
const EXACT_EQUATIONS: usize = 6000;
/// Beyond that the default has this many weights an output, or more while the rows are few.
const USUAL_SIZE: usize = 2048;
const LARGEST_SIZE: usize = 4096;
/// The multiplications that a default fit of more than the usual size may take.
const WORK: f64 = 2e11;
/// The numbers that a default fit may hold: 1.2 GiB.
const NUMBERS: f64 = 1.6e8;

/// What stands in for the rows as a fit's centres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The rows themselves.
    Rows,
    /// A point on each axis, for each task. They span the linear kernel exactly.
    Axes(usize),
    /// This many centres from k-means.
    Means(usize),
}

impl Basis {
    /// The basis that `plan` asks for, with this kernel on this problem.
    pub fn choose(plan: &Plan<'_>, family: Family, degree: u32, problem: &Problem) -> Self {
        Self::sized(plan, family, degree, problem, plan.capacity)
    }

    /// The same, where a model that may have any number of centres has room for so many.
    pub fn within(plan: &Plan<'_>, kernel: &Kernel, problem: &Problem, capacity: usize) -> Self {
        Self::sized(plan, kernel.family, kernel.degree, problem, capacity)
    }

    fn sized(plan: &Plan<'_>, family: Family, degree: u32, problem: &Problem, capacity: usize) -> Self {
        let (rows, inputs) = problem.points.x.shape();
        let sets = plan.tasks.max(1);
        let affordable = affordable_centres(plan, problem);
        let wanted = match plan.settings.centres {
            _ if family == Family::Linear => {
                let axes = (inputs + usize::from(plan.tasks > 0)) * sets;
                if axes < rows && (axes <= LARGEST_SIZE || plan.tasks == 0) {
                    return Self::Axes(axes);
                }
                if plan.settings.centres == Centres::All { rows } else { affordable }
            }
            Centres::All => rows,
            Centres::Count(count) => count,
            Centres::Auto if family == Family::Polynomial => {
                // Twice the number of monomials spans them all with room to spare.
                let monomials = (1..=degree as usize)
                    .fold(1usize, |count, power| count.saturating_mul(inputs + power) / power);
                affordable.min(capacity).min(monomials.saturating_mul(2 * sets))
            }
            Centres::Auto => affordable.min(capacity),
        };
        let distinct = problem.points.distinct_rows().len();
        if wanted >= distinct && 2 * distinct > rows {
            Self::Rows
        } else {
            Self::Means(wanted.clamp(1, distinct))
        }
    }

    /// The number of centres, unless there is one for each row.
    pub fn count(self) -> Option<usize> {
        match self {
            Self::Rows => None,
            Self::Axes(count) | Self::Means(count) => Some(count),
        }
    }

    pub fn place(self, plan: &Plan<'_>, problem: &Problem) -> Option<Points> {
        match self {
            Self::Rows => None,
            Self::Means(count) => {
                Some(choose_centres(&problem.points, count, &mut random::seeded(plan.settings.seed)))
            }
            Self::Axes(count) => {
                // With tasks, a last point at the origin carries each one's offset.
                let each = count / plan.tasks.max(1);
                let x = Matrix::from_fn(count, problem.points.x.ncols(), |centre, axis| {
                    f64::from(centre % each == axis)
                });
                Some(Points {
                    x,
                    tasks: (0..count)
                        .filter(|_| plan.tasks > 0)
                        .map(|centre| (centre / each) as u32)
                        .collect(),
                })
            }
        }
    }

    /// Refuses a fit that is past the limits, before any of the work is done.
    pub fn check(self, plan: &Plan<'_>, problem: &Problem) -> Result<()> {
        let centres = self.count().unwrap_or(problem.len());
        if centres > limits::CENTRES {
            return Err(Error::TooLarge(format!(
                "the model would have {centres} centres, and the limit is {}: give `--centres N`",
                limits::CENTRES
            )));
        }
        let numbers = plan.settings.filter.method.numbers_held(problem, centres * problem.components());
        let job = format!(
            "the {} filter on {} rows and {centres} centres",
            plan.settings.filter.name(),
            problem.len()
        );
        limits::check_memory(8.0 * numbers, &job, "give fewer `--centres`, or use the default filter")?;

        // Refitting holds a few copies of the targets for every fold at once.
        const COPIES: f64 = 10.0;
        let (method, folds) = (plan.settings.filter.method, plan.settings.validation.most_folds());
        let equations = method.tuning_equations(problem).min(problem.targets.nrows());
        let refits = !method.has_cheap_points() || problem.has_missing();
        let cells = if refits { equations * folds.min(equations) * problem.outputs() } else { 0 };
        limits::check_memory(
            8.0 * COPIES * cells as f64,
            "validating so many folds at once",
            "give fewer with `--validation`",
        )
    }
}

fn affordable_centres(plan: &Plan<'_>, problem: &Problem) -> usize {
    let equations = problem.targets.nrows();
    let mut size = if equations <= EXACT_EQUATIONS {
        equations
    } else {
        ((WORK / equations as f64).sqrt() as usize).clamp(USUAL_SIZE, LARGEST_SIZE)
    };
    let held = |size| plan.settings.filter.method.numbers_held(problem, size);
    while held(size) > NUMBERS && held(size * 7 / 8) < held(size) && size > 64 {
        size = size * 7 / 8;
    }
    size / problem.components()
}

impl Kernel {
    pub(crate) fn basis(&self, plan: &Plan<'_>, problem: &Problem) -> Basis {
        Basis::choose(plan, self.family, self.degree, problem)
    }
}
