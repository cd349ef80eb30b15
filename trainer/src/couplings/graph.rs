//! Known neighbours: A = (L + εI)⁻¹, with L the Laplacian of a graph.

use super::given::check_symmetric;
use super::{Coupling, Prior, Related};
use crate::Matrix;

/// The weight of the edge between each pair, 0 where there is none. The diagonal is ignored.
#[derive(Clone, Debug)]
pub struct Graph(pub Matrix);

impl Coupling for Graph {
    fn candidates(&self, _: Related<'_>) -> Vec<Prior> {
        let laplacian = Matrix::from_diagonal(&self.0.column_sum()) - &self.0;
        let count = laplacian.nrows();
        let degree = if laplacian.trace() > 0.0 { laplacian.trace() / count as f64 } else { 1.0 };
        let prior = |epsilon: f64| {
            let inverse =
                (&laplacian / degree + Matrix::identity(count, count) * epsilon).cholesky()?.inverse();
            Prior::new(
                "graph",
                format!("ε {epsilon} of the mean degree"),
                &(&inverse * (count as f64 / inverse.trace())),
            )
        };
        [3.0, 0.3, 0.03, 0.003].into_iter().filter_map(prior).collect()
    }

    fn objection(&self, count: usize) -> Option<String> {
        check_symmetric(&self.0, count)
            .or_else(|| (self.0.min() < 0.0).then(|| "the graph has a negative weight".into()))
    }
}
