//! Learned centres and axes: from Nyström's fit downhill, until the validation rows stop gaining.

mod descent;
mod features;
mod objective;
mod placement;
mod teach;
mod terms;

use rayon::prelude::*;

use super::Plain;
use super::folds::Folds;
use crate::export::Arranged;
use crate::kernels::Points;
use crate::linalg::{self, Matrix};
use crate::random;
use crate::solve::Problem;
use crate::train::Plan;
use descent::{Descent, Function};
use objective::Objective;
use placement::Placement;
pub(crate) use terms::Terms;

/// The most rows that move the centres. All rows set the final weights.
const MOST_ROWS: usize = 20_000;
/// The steps between two looks at the validation rows.
const STRIDE: usize = 5;
/// A descent ends when it has gained less than this share over the later part of its steps.
const WORTHWHILE: f64 = 0.002;
const LEAST_PATIENCE: usize = 15;

/// A placement that has been validated, and how to finish it on more rows.
#[derive(Clone, Debug)]
pub(crate) struct Learned {
    pub terms: Terms,
    placement: Placement,
    /// Those that it is given on all the rows.
    steps: usize,
    /// The plain model that labels more rows for it, if one does.
    teacher: Option<Plain>,
    /// The folds' fits, if there are several. Each has followed its own luck, and their mean is better than any.
    committee: Vec<Arranged>,
}

impl Learned {
    /// The ridge on the centres' weights.
    pub fn ridge(&self) -> f64 {
        self.terms.ridge * self.placement.centres.nrows() as f64
    }

    /// `restate` turns outputs from the folds' standard units into those of the `problem`.
    pub fn fit(
        &self,
        problem: &Problem,
        plan: &Plan<'_>,
        restate: impl Fn(Matrix) -> Matrix,
    ) -> Option<Arranged> {
        let seed = plan.settings.seed;
        let teacher = self.teacher.as_ref().and_then(|teacher| teacher.fit(problem, plan));
        // The committee and the teacher have an equal say.
        let voices = usize::from(!self.committee.is_empty()) + usize::from(teacher.is_some());
        let label = |points: &Points| {
            let votes = self.committee.iter().map(|fit| fit.outputs_at(points)).reduce(|a, b| a + b);
            let mean = votes.map(|sum| restate(sum / self.committee.len() as f64));
            mean.into_iter().chain(teacher.iter().map(|fit| fit.outputs_at(points))).sum::<Matrix>()
                / voices as f64
        };
        // A step then costs what one did in all the folds.
        let times = self.committee.len().max(2) - 1;
        let taught = (voices > 0).then(|| teach::extended(problem, label, times, seed));
        let problem = taught.as_ref().unwrap_or(problem);
        let axes = self.placement.axes.ncols();
        let sample = Objective::new(&sampled(problem, seed), &self.terms, axes);
        let mut descent = Descent::new(&sample, sample.place(&self.placement))?;
        descent.advance(self.steps);
        if problem.len() <= MOST_ROWS {
            return Some(sample.arranged(&descent.state));
        }
        let whole = Objective::new(problem, &self.terms, axes);
        Some(whole.arranged(&whole.solve(descent.state.placement, false)?))
    }
}

fn sampled(problem: &Problem, seed: u64) -> Problem {
    if problem.len() > MOST_ROWS {
        problem.rows(&random::sample(problem.len(), MOST_ROWS, seed))
    } else {
        problem.clone()
    }
}

/// One size of model, learned in every fold.
pub(super) struct Rung {
    placements: Vec<Placement>,
    pub fits: Vec<Arranged>,
    pub error: f64,
    steps: usize,
    most_steps: usize,
}

impl Rung {
    pub fn centres(&self) -> usize {
        self.placements[0].centres.nrows()
    }

    pub fn axes(&self) -> usize {
        self.placements[0].axes.ncols()
    }
}

pub(super) struct Learner<'a> {
    pub terms: Terms,
    folds: &'a Folds,
    /// Each fold's training rows.
    problems: Vec<Problem>,
    teacher: Option<Plain>,
    seed: u64,
}

impl<'a> Learner<'a> {
    pub fn new(terms: Terms, folds: &'a Folds, seed: u64) -> Self {
        Self {
            terms,
            folds,
            problems: folds.training.iter().map(|own| sampled(own, seed)).collect(),
            teacher: None,
            seed,
        }
    }

    pub fn learned(&self, rung: &Rung) -> Learned {
        let (terms, teacher) = (self.terms.clone(), self.teacher.clone());
        let can_vote = rung.fits.len() > 1 && terms.tasks == 0 && !terms.is_field();
        // With a committee's rows there is little noise left to fit, so it need not stop where the folds did.
        let (committee, steps) = if can_vote {
            (rung.fits.clone(), rung.steps.max(rung.most_steps / 2))
        } else {
            (Vec::new(), rung.steps)
        };
        Learned { terms, placement: rung.placements[0].clone(), steps, teacher, committee }
    }

    /// From here on each fold has more rows, labelled by its own fit of the `teacher`.
    pub fn teach(&mut self, teacher: Plain, teachers: &[Arranged]) {
        self.teacher = Some(teacher);
        self.problems = self
            .problems
            .par_iter()
            .zip(teachers)
            .map(|(own, teacher)| teach::extended(own, |points| teacher.outputs_at(points), 1, self.seed))
            .collect();
    }

    /// The multiplications of one step in every fold, roughly, without a teacher's rows.
    pub fn work(&self, centres: usize, axes: usize) -> f64 {
        let problem = if self.teacher.is_some() { &self.folds.training[0] } else { &self.problems[0] };
        let (equations, outputs, inputs) =
            (problem.targets.nrows(), problem.outputs(), problem.points.x.ncols());
        let (size, missing) =
            (self.terms.size(centres, inputs), problem.targets.iter().filter(|y| y.is_nan()).count());
        let solves = (1 + 8 * self.terms.tasks) * if missing > 0 { outputs } else { 1 };
        let each_row = size * (3 * axes + 3 * outputs + 100);
        let one = (equations + missing) * size * size / 2
            + equations * each_row
            + solves * (size.pow(3) / 3 + 30 * size * size);
        (self.problems.len() * one) as f64
    }

    /// From k-means centres along the inputs' principal axes, at the width that fits best.
    pub fn first(&self, centres: usize, axes: usize, most_steps: usize) -> Option<Rung> {
        const WIDTHS: [f64; 4] = [0.25, 0.5, 1.0, 2.0];
        let start = |problem: &Problem| {
            let (x, inputs) = (&problem.points.x, problem.points.x.ncols());
            let directions = if axes < inputs {
                linalg::eigen(&linalg::inner(x, x))?.1.columns(0, axes).into_owned()
            } else {
                Matrix::identity(inputs, axes)
            };
            let plain = Placement::start(x, directions, centres, &mut random::seeded(self.seed));
            let objective = Objective::new(problem, &self.terms, axes);
            let fitted = |width: &f64| {
                let placement = plain.widened(width * (inputs as f64).sqrt());
                Some((objective.value(&objective.place(&placement))?.0, placement))
            };
            Some(WIDTHS.iter().filter_map(fitted).min_by(|a, b| a.0.total_cmp(&b.0))?.1)
        };
        self.descend(self.problems.par_iter().map(start).collect::<Option<_>>()?, most_steps)
    }

    /// From another rung, with more centres or fewer axes.
    pub fn next(&self, from: &Rung, centres: usize, axes: usize, most_steps: usize) -> Option<Rung> {
        let start = |(problem, placement): (&Problem, &Placement)| {
            let objective = Objective::new(problem, &self.terms, from.axes());
            let (misses, x) = objective.misses(&objective.solve(placement.clone(), true)?);
            Some(placement.grown(centres, &x, &misses, &mut random::seeded(self.seed)).narrowed(axes, &x))
        };
        self.descend(
            self.problems.par_iter().zip(&from.placements).map(start).collect::<Option<_>>()?,
            most_steps,
        )
    }

    /// Every fold takes the same steps, and their pooled error says where to stop.
    fn descend(&self, starts: Vec<Placement>, most_steps: usize) -> Option<Rung> {
        let objective = |problem| Objective::new(problem, &self.terms, starts[0].axes.ncols());
        let objectives: Vec<_> = self.problems.iter().map(objective).collect();
        let begin = |(objective, start)| Descent::new(objective, Objective::place(objective, start));
        let mut descents = objectives.par_iter().zip(&starts).map(begin).collect::<Option<Vec<_>>>()?;
        let (mut best, mut mark) = (None::<Rung>, (0, f64::INFINITY));
        for steps in (0..=most_steps).step_by(STRIDE) {
            let look = |(fold, descent): (usize, &mut Descent<'_, Objective<'_>>)| {
                descent.advance(steps.min(STRIDE));
                let fit = objectives[fold].arranged(&descent.state);
                (fit.outputs_at(&self.folds.held[fold].points), fit)
            };
            let (outputs, fits): (Vec<_>, Vec<_>) = descents.par_iter_mut().enumerate().map(look).unzip();
            let error = self.folds.error(&outputs);
            if best.as_ref().is_none_or(|best| error < best.error) {
                let placements = descents.iter().map(|descent| descent.state.placement.clone()).collect();
                best = Some(Rung { placements, fits, error, steps, most_steps });
            }
            if error < (1.0 - WORTHWHILE) * mark.1 {
                mark = (steps, error);
            } else if steps >= mark.0 + LEAST_PATIENCE.max(most_steps / 7).max(mark.0 / 3) {
                break;
            }
        }
        best.filter(|best| best.error.is_finite())
    }
}
