//! The rows on which every size of model is validated, so that their errors compare.

use crate::export::Arranged;
use crate::kernels::Points;
use crate::linalg::{self, Matrix};
use crate::solve::{Axis, Problem, standardise};
use crate::validation::{complement, enough_folds, outlying_tenth};
use crate::{Dataset, ModelFile, Queries, random};

/// So many held-out rows tell two similar models apart to well within 1%.
const ENOUGH_ROWS: usize = 500;
/// The most rows that take part.
const MOST_ROWS: usize = 50_000;
/// The most rows of a fold that are predicted.
const MOST_HELD: usize = 5000;

pub(super) struct Folds {
    pub training: Vec<Problem>,
    pub held: Vec<Held>,
    outputs: Vec<Axis>,
    /// The number of units that are held out.
    pub units: usize,
}

pub(super) struct Held {
    pub points: Points,
    /// In standard units, with a column for each output.
    pub targets: Matrix,
    queries: Queries,
    is_outlying: Vec<bool>,
}

impl Folds {
    pub fn new(data: &Dataset, problem: &Problem, outputs: &[Axis], seed: u64) -> Self {
        let rows = random::sample(problem.len(), MOST_ROWS, seed);
        let units: Vec<_> = rows.iter().map(|&row| problem.units.tuning[row]).collect();
        let is_outlying = outlying_tenth(&problem.points.rows(&rows));
        let (mut training, mut held, mut all) = (Vec::new(), Vec::new(), Vec::new());
        for fold in enough_folds(&units, ENOUGH_ROWS, seed) {
            let among = |places: &[usize]| places.iter().map(|&place| rows[place]).collect::<Vec<_>>();
            training.push(problem.rows(&among(&complement(&fold, rows.len()))));
            let fold: Vec<_> = fold.iter().copied().step_by(fold.len().div_ceil(MOST_HELD)).collect();
            let own = data.rows(&among(&fold));
            held.push(Held {
                points: problem.points.rows(&among(&fold)),
                targets: standardise(own.outputs().values.clone(), outputs),
                queries: Queries::of(&own),
                is_outlying: fold.iter().map(|&place| is_outlying[place]).collect(),
            });
            all.extend(fold.iter().map(|&place| units[place]));
        }
        Self { training, held, outputs: outputs.to_vec(), units: crate::validation::members(&all).len() }
    }

    /// The mean of the outputs' RMS errors in standard units, given each fold's `outputs` for its held-out rows.
    pub fn error(&self, outputs: &[Matrix]) -> f64 {
        self.error_among(outputs, false)
    }

    /// The same, on the tenth of the rows that lie farthest out.
    pub fn outlying_error(&self, outputs: &[Matrix]) -> f64 {
        self.error_among(outputs, true)
    }

    fn error_among(&self, outputs: &[Matrix], only_outlying: bool) -> f64 {
        let each = |output: usize| {
            let cells = self.held.iter().zip(outputs).flat_map(move |(held, outputs)| {
                let rows = (0..outputs.nrows()).filter(move |&row| held.is_outlying[row] || !only_outlying);
                rows.map(move |row| (held.targets[(row, output)], outputs[(row, output)]))
            });
            linalg::rms(
                cells.map(|(truth, found)| if found.is_finite() { truth - found } else { f64::INFINITY }),
            )
        };
        linalg::mean((0..self.outputs.len()).map(each))
    }

    /// The number of rows whose highest output is not that of their class.
    pub fn mistakes(&self, outputs: &[Matrix]) -> usize {
        let rows =
            self.held.iter().zip(outputs).flat_map(|(held, own)| held.targets.row_iter().zip(own.row_iter()));
        let class = |codes: &mut dyn Iterator<Item = &f64>| {
            let scores = codes.zip(&self.outputs).map(|(code, axis)| axis.mean + axis.spread * code);
            scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(class, _)| class)
        };
        rows.filter(|(truth, found)| class(&mut truth.iter()) != class(&mut found.iter())).count()
    }

    /// What the core makes of a fold's held-out rows, in standard units.
    pub fn predicted(&self, fold: usize, model: &ModelFile) -> Option<Matrix> {
        let predictions = crate::predict(&model.open(), &self.held[fold].queries).ok()?;
        let rows: Vec<_> = predictions.rows().collect();
        let values = Matrix::from_fn(rows.len(), self.outputs.len(), |row, output| rows[row][output].into());
        Some(standardise(values, &self.outputs))
    }

    /// What each fold's fit makes of them.
    pub fn fitted(&self, fits: &[Arranged]) -> Vec<Matrix> {
        self.held.iter().zip(fits).map(|(held, fit)| fit.outputs_at(&held.points)).collect()
    }
}
