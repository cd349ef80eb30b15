//! One matrix A, held as its eigendecomposition.

use crate::linalg::{self, Matrix};

/// Eigenvalues below this share of the largest count as 0, and those this close count as equal.
const NEGLIGIBLE: f64 = 1e-9;

/// A = U diag(a) Uᵀ. A problem with this coupling is one scalar problem along each column of U.
#[derive(Clone, Debug)]
pub struct Prior {
    /// The coupling's name on the command line.
    pub name: &'static str,
    /// Which of its candidates this is, in words.
    pub detail: String,
    /// a, with the zeros last.
    pub(crate) values: Vec<f64>,
    /// U, or nothing for the identity.
    vectors: Option<Matrix>,
    /// Whether the intercept too must lie in the range of A, as for a curve of a given degree.
    pub(crate) confines_intercept: bool,
}

impl Prior {
    /// A = I.
    pub fn identity(count: usize) -> Self {
        Self {
            name: "independent",
            detail: String::new(),
            values: vec![1.0; count],
            vectors: None,
            confines_intercept: false,
        }
    }

    /// From a symmetric, positive semi-definite matrix.
    pub fn new(name: &'static str, detail: String, matrix: &Matrix) -> Option<Self> {
        let (mut values, vectors) = linalg::eigen(matrix)?;
        for j in 1..values.len() {
            if values[j] < NEGLIGIBLE * values[0] {
                values[j] = 0.0;
            } else if values[j] > (1.0 - NEGLIGIBLE) * values[j - 1] {
                values[j] = values[j - 1];
            }
        }
        (values[0] > 0.0).then(|| Self::from_directions(name, detail, values, vectors))
    }

    /// From orthonormal `vectors`, and `values` whose zeros come last.
    pub(super) fn from_directions(
        name: &'static str,
        detail: String,
        values: Vec<f64>,
        vectors: Matrix,
    ) -> Self {
        Self { name, detail, values, vectors: Some(vectors), confines_intercept: false }
    }

    /// The number of directions in which the outputs vary.
    pub fn rank(&self) -> usize {
        self.values.iter().take_while(|&&value| value > 0.0).count()
    }

    /// A itself.
    pub fn matrix(&self) -> Matrix {
        self.to_outputs(
            self.weigh(self.to_directions(Matrix::identity(self.values.len(), self.values.len()))),
        )
    }

    /// The same, scaled so that A's diagonal is 1 on average.
    pub(crate) fn normalised(mut self) -> Self {
        let mean = linalg::mean(self.values.iter().copied());
        self.values.iter_mut().for_each(|value| *value /= mean);
        self
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.vectors.is_none()
    }

    /// Y U.
    pub(crate) fn to_directions(&self, outputs: Matrix) -> Matrix {
        self.vectors.as_ref().map(|vectors| linalg::product(&outputs, vectors)).unwrap_or(outputs)
    }

    /// Ỹ Uᵀ, where Ỹ may lack its last columns.
    pub(crate) fn to_outputs(&self, directions: Matrix) -> Matrix {
        let Some(vectors) = &self.vectors else { return directions };
        linalg::multiply(
            linalg::view(&directions),
            linalg::view(vectors).subcols(0, directions.ncols()).transpose(),
        )
    }

    /// Ỹ diag(a), without the columns that this makes 0.
    pub(crate) fn weigh(&self, directions: Matrix) -> Matrix {
        let mut weighed = self.within_rank(directions);
        weighed.column_iter_mut().zip(&self.values).for_each(|(mut column, &value)| column *= value);
        weighed
    }

    /// The columns of Ỹ along which the outputs vary.
    pub(crate) fn within_rank(&self, directions: Matrix) -> Matrix {
        directions.resize_horizontally(self.rank(), 0.0)
    }

    /// The nearest intercepts that this coupling allows, a row for each.
    pub(crate) fn confine(&self, intercepts: Matrix) -> Matrix {
        if self.confines_intercept {
            self.to_outputs(self.within_rank(self.to_directions(intercepts)))
        } else {
            intercepts
        }
    }

    /// The runs of directions that share an eigenvalue, and so a solver.
    pub(crate) fn runs(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.values.chunk_by(|a, b| a == b).scan(0, |start, run| {
            *start += run.len();
            Some(*start - run.len()..*start)
        })
    }
}
