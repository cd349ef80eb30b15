//! The equations Γ C = Y of every fold at once, for the filters that have to refit.

use super::missing::{first_fold, held_out, without_folds};
use super::{Design, Weights};
use crate::couplings::Prior;
use crate::linalg::{self, Matrix};
use crate::random;

/// C has a column for each fold within each output, and is 0 wherever a cell is missing or left out.
pub(crate) struct System<'a> {
    pub design: &'a Design<'a>,
    pub prior: &'a Prior,
    /// The equations that each fold leaves out. With none, there is one fit, to everything.
    pub folds: &'a [Vec<usize>],
    /// 1 for the cells that a fold trains on, and 0 for the rest.
    pub known: Matrix,
    /// Y, centred within each fold.
    pub targets: Matrix,
    /// What that centring took away, a row for each component within each fold.
    intercepts: Matrix,
}

impl<'a> System<'a> {
    pub fn new(design: &'a Design<'a>, prior: &'a Prior, folds: &'a [Vec<usize>]) -> Self {
        let problem = design.problem;
        let mut targets = without_folds(&problem.targets, folds);
        let known = targets.map(|y| f64::from(!y.is_nan()));
        let means: Vec<_> =
            targets.as_slice().chunks(problem.len()).map(|run| linalg::mean(run.iter().copied())).collect();
        let intercepts =
            prior.confine(Matrix::from_vec(means.len() / problem.outputs(), problem.outputs(), means));
        linalg::shift_runs(&mut targets, intercepts.as_slice(), -1.0);
        targets.apply(|y| *y = if y.is_nan() { 0.0 } else { *y });
        Self { design, prior, folds, known, targets, intercepts }
    }

    /// The number of fits that run side by side.
    pub fn copies(&self) -> usize {
        self.folds.len().max(1)
    }

    /// Γ C = K C A. K multiplies only as many columns a fold as A has rank.
    pub fn times(&self, coefficients: &Matrix) -> Matrix {
        if self.prior.is_identity() {
            return self.design.times(coefficients);
        }
        self.to_outputs(self.times_along_directions(&self.to_directions(coefficients.clone())))
    }

    /// The same for C U, where it is K aⱼ along each direction.
    pub fn times_along_directions(&self, directions: &Matrix) -> Matrix {
        let mut product = self.design.times(directions);
        for (columns, value) in
            product.as_mut_slice().chunks_mut(directions.nrows() * self.copies()).zip(&self.prior.values)
        {
            columns.iter_mut().for_each(|x| *x *= value);
        }
        product
    }

    /// Turns each fold's columns onto the directions in which the outputs vary.
    pub fn to_directions(&self, outputs: Matrix) -> Matrix {
        self.each_fold(outputs, |tall| self.prior.within_rank(self.prior.to_directions(tall)))
    }

    /// Turns them back.
    pub fn to_outputs(&self, directions: Matrix) -> Matrix {
        self.each_fold(directions, |tall| self.prior.to_outputs(tall))
    }

    fn each_fold(&self, values: Matrix, turn: impl Fn(Matrix) -> Matrix) -> Matrix {
        let equations = values.nrows();
        linalg::reshape(turn(linalg::reshape(values, equations * self.copies())), equations)
    }

    /// For a field, takes out of ΓC its mean over each fold's known cells, and returns those means.
    ///
    /// An iteration on what is left fits the constant along with the rest. The samples' mean is not
    /// the field's constant, and a kernel whose integral is zero cannot make up the difference.
    pub fn free_constant(&self, product: &mut Matrix) -> Vec<f64> {
        let (problem, mut means) =
            (self.design.problem, vec![0.0; product.len() / self.design.problem.len()]);
        if problem.components() > 1 {
            let runs =
                product.as_slice().chunks(problem.len()).zip(self.known.as_slice().chunks(problem.len()));
            for (mean, (values, known)) in means.iter_mut().zip(runs) {
                *mean = linalg::mean(
                    values.iter().zip(known).filter(|(_, known)| **known > 0.0).map(|(value, _)| *value),
                );
            }
            linalg::shift_runs(product, &means, -1.0);
        }
        means
    }

    /// An upper bound on Γ's eigenvalues: the same for every direction and every fold.
    ///
    /// Power iteration approaches the largest from below, and ends well within the margin.
    pub fn bound(&self) -> f64 {
        const STEPS: usize = 40;
        const MARGIN: f64 = 1.1;
        let mut random = random::seeded(0);
        let mut vector = Matrix::from_fn(self.targets.nrows(), 1, |_, _| 1.0 + random::normal(&mut random));
        for _ in 0..STEPS {
            vector = self.design.times(&(&vector / vector.norm().max(f64::MIN_POSITIVE)));
        }
        (MARGIN * vector.norm() * self.prior.values.iter().copied().fold(0.0, f64::max))
            .max(f64::MIN_POSITIVE.sqrt())
    }

    /// The validation score of `coefficients`, given their product with Γ.
    pub fn score(&self, coefficients: &Matrix, product: &Matrix) -> f64 {
        let mut predictions = product.clone();
        linalg::shift_runs(&mut predictions, self.intercepts.as_slice(), 1.0);
        let residuals = held_out(&self.design.problem.targets, &predictions, self.folds);
        self.design
            .problem
            .score(&residuals, &self.design.rounding(self.weights(coefficients).weights, self.prior))
    }

    /// The first fold's fit.
    pub fn weights(&self, coefficients: &Matrix) -> Weights {
        let weighed = self.prior.weigh(self.prior.to_directions(first_fold(coefficients, self.copies())));
        let solution =
            if self.design.is_exact() { weighed } else { linalg::product(self.design.basis(), &weighed) };
        let intercepts = self.intercepts.rows(0, self.design.problem.components()).into_owned();
        Weights { weights: self.design.weights(solution), intercepts, converged: true }
    }
}
