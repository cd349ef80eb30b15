//! Mix: from the values h to the outputs, in the user's units.

use crate::arithmetic::sweep;
use crate::arithmetic::{Number, Row, SOFT_FLOAT, TILE, Tile};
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

    /// Writes the outputs to `y`, whose length is a whole number of tiles. Returns `probe` plus 0
    /// times each, which is finite only if all are: with an FPU, that is cheaper than testing them.
    /// Without one the probe is left as it is.
    #[cfg_attr(soft_float, inline(never))]
    #[cfg_attr(not(soft_float), inline(always))]
    pub fn run<N: Number>(&self, h: &[N], task: usize, y: &mut [N], mut probe: N) -> N {
        let zero = probe.constant(0.0);
        match *self {
            Self::Scale(outputs) => {
                let outputs = outputs.get(task * h.len()..).and_then(|outputs| outputs.get(..h.len()));
                let (Some(outputs), Some(y)) = (outputs, y.get_mut(..h.len())) else {
                    return probe;
                };
                // Two at a turn, so that neither waits for its own last step.
                let ((pairs, last_h), (y, last_y)) = (h.as_chunks::<2>(), y.as_chunks_mut::<2>());
                for ((y, h), outputs) in y.iter_mut().zip(pairs).zip(outputs.as_chunks::<2>().0) {
                    *y = [scaled(h[0], outputs[0]), scaled(h[1], outputs[1])];
                    if !SOFT_FLOAT {
                        probe = probe + (y[0] * zero + y[1] * zero);
                    }
                }
                if let ([y], [h], Some(output)) = (last_y, last_h, outputs.get(2 * pairs.len())) {
                    *y = scaled(*h, *output);
                    if !SOFT_FLOAT {
                        probe = probe + *y * zero;
                    }
                }
            }
            Self::Matrix(rows) => {
                let (y, _) = y.as_chunks_mut::<TILE>();
                sweep::affine(rows.get(task * y.len() * (h.len() + 1)..).unwrap_or_default(), h, y);
                for y in y.iter().filter(|_| !SOFT_FLOAT) {
                    probe = (Tile(*y) * Tile::all(zero)).added_to(probe);
                }
            }
        }
        probe
    }
}

#[inline(always)]
fn scaled<N: Number>(h: N, [scale, intercept]: [f32; 2]) -> N {
    h * h.constant(scale) + h.constant(intercept)
}
