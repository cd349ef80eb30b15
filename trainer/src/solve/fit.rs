//! A fitted function in `f64` and standard units, before it is exported.

use crate::couplings::Prior;
use crate::kernels::{Kernel, Points};
use crate::linalg::{self, Matrix};

#[derive(Clone, Debug)]
pub(crate) struct Weights {
    /// A row for each centre (of each component), and a column for each direction of the coupling.
    pub weights: Matrix,
    /// A row for each component, and a column for each output.
    pub intercepts: Matrix,
    /// False if the solver ran out of work before it reached its tolerance.
    pub converged: bool,
}

impl Weights {
    /// The outputs, given the kernel between the centres and some points.
    pub fn outputs(&self, prior: &Prior, gram: &Matrix) -> Matrix {
        let mut outputs = prior.to_outputs(linalg::inner(gram, &self.weights));
        linalg::shift_runs(&mut outputs, self.intercepts.as_slice(), 1.0);
        outputs
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub kernel: Kernel,
    pub prior: Prior,
    pub centres: Points,
    pub weights: Weights,
}

impl Fit {
    /// What the exported model approximates. Only tuning and export use it: every reported figure comes
    /// from the core.
    pub fn outputs(&self, points: &Points) -> Matrix {
        self.weights.outputs(&self.prior, &self.kernel.gram(&self.centres, points))
    }
}
