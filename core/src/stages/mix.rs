//! Mix: from the values h to the outputs, in the user's units.

use super::expand::take;
use crate::arithmetic::sweep::{self, Product};
use crate::arithmetic::{Number, Row, TILE, Tile};
use crate::format::{Description, tag};

/// Each variant holds what it describes once for each task.
#[derive(Clone, Debug)]
pub(crate) enum Mix<'a> {
    /// A value for each output, with its scale and intercept.
    Scale(&'a [[f32; 2]]),
    /// For each eight outputs, a row of intercepts and then a row for each value.
    Matrix(&'a [Row]),
}

impl<'a> Mix<'a> {
    #[cold]
    pub fn open(
        description: &mut Description<'a>,
        values: usize,
        outputs: usize,
        tasks: usize,
    ) -> Option<Self> {
        match description.next(tag::MIX_SCALE) {
            Some(stage) => stage.numbers(tasks, outputs).filter(|_| values == outputs).map(Self::Scale),
            None => description
                .next(tag::MIX_MATRIX)?
                .numbers(outputs.div_ceil(TILE).checked_mul(tasks)?, values + 1)
                .map(Self::Matrix),
        }
    }

    /// Writes the outputs to `y`, whose length is a whole number of tiles.
    #[inline(always)]
    pub fn run<N: Number>(&self, h: &[N], task: usize, y: &mut [N]) {
        match *self {
            Self::Scale(outputs) => {
                let outputs = outputs.get(task * h.len()..).unwrap_or_default();
                for ((y, &h), &[scale, intercept]) in y.iter_mut().zip(h).zip(outputs) {
                    *y = h * h.constant(scale) + h.constant(intercept);
                }
            }
            Self::Matrix(rows) => {
                let mut rest = rows.get(task * (y.len() / TILE) * (h.len() + 1)..).unwrap_or_default();
                for y in y.as_chunks_mut::<TILE>().0 {
                    if let (Some([intercepts]), Some(rows)) = (take(&mut rest, 1), take(&mut rest, h.len())) {
                        *y = sweep::few_coordinates::<Product, N>(Tile::of(intercepts, y[0]), rows, h).0;
                    }
                }
            }
        }
    }
}
