//! More rows for a learned model, labelled by a larger one or by a committee. They keep many centres from fitting the noise.

use rand::RngExt;

use crate::kernels::Points;
use crate::linalg::{self, Matrix};
use crate::random;
use crate::solve::Problem;
use crate::validation::Units;

/// A new row lies between one of the table's and one of its so many nearest neighbours.
const NEIGHBOURS: usize = 8;
const BLOCK: usize = 256;

/// The rows of a `problem` without tasks, and then so many `times` as many new ones, with a `teacher`'s outputs.
pub(super) fn extended(
    problem: &Problem,
    teacher: impl Fn(&Points) -> Matrix,
    times: usize,
    seed: u64,
) -> Problem {
    let (x, norms, mut random) = (&problem.points.x, problem.points.squared_norms(), random::seeded(seed));
    let (mut places, mut targets) =
        (x.transpose().as_slice().to_vec(), problem.targets.transpose().as_slice().to_vec());
    for (time, first) in
        (0..times).flat_map(|time| (0..x.nrows()).step_by(BLOCK).map(move |first| (time, first)))
    {
        let mut new = Points::new(x.rows(first, BLOCK.min(x.nrows() - first)).into_owned());
        let products = linalg::outer(x, &new.x);
        for (mut row, products) in new.x.row_iter_mut().zip(linalg::columns(&products)) {
            let mut distances: Vec<(f64, usize)> =
                norms.iter().zip(products).map(|(norm, product)| norm - 2.0 * product).zip(0..).collect();
            let rank = random.random_range(1..=NEIGHBOURS).min(x.nrows() - 1);
            let (_, &mut (_, other), _) = distances.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0));
            // The first keeps to the line between them, as tied inputs do. The later ones fill the box around it.
            let along: f64 = random.random();
            row.zip_apply(&x.row(other), |own, other| {
                *own += (other - *own) * if time == 0 { along } else { random.random() }
            });
        }
        targets.extend(teacher(&new).transpose().iter());
        places.extend(new.x.transpose().iter());
    }
    let points = Points::new(Matrix::from_row_slice((1 + times) * x.nrows(), x.ncols(), &places));
    Problem {
        targets: Matrix::from_row_slice(points.len(), problem.outputs(), &targets),
        points,
        units: Units::default(),
    }
}
