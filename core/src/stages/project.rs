//! Project: from the user's units to the kernel's, u = (x − mean) × scale.

use crate::arithmetic::Number;
use crate::format::{Description, tag};

#[derive(Clone, Debug)]
pub(crate) struct Project<'a> {
    /// A mean and a scale for each input.
    axes: &'a [[f32; 2]],
}

impl<'a> Project<'a> {
    #[cold]
    pub fn open(description: &mut Description<'a>, inputs: usize) -> Option<Self> {
        Some(Self { axes: description.next(tag::PROJECT)?.numbers(inputs, 1)? })
    }

    /// Writes u and returns ‖u‖², which is finite only if every input is.
    // Here and in the mix, a call keeps a chip with few registers within 1 KiB of RAM.
    #[cfg_attr(soft_float, inline(never))]
    #[cfg_attr(not(soft_float), inline(always))]
    pub fn run<N: Number>(&self, inputs: &[N], u: &mut [N], zero: N) -> N {
        let (Some(axes), Some(u)) = (self.axes.get(..inputs.len()), u.get_mut(..inputs.len())) else {
            return zero;
        };
        let mut norm = zero;
        let pairs = axes.as_chunks::<2>().0.iter().zip(inputs.as_chunks::<2>().0);
        for ((axes, inputs), u) in pairs.zip(u.as_chunks_mut::<2>().0) {
            // Step by step for both, so that neither waits for its own last result.
            let ([x, y], [[mean_x, scale_x], [mean_y, scale_y]]) = (*inputs, *axes);
            let (x, y) = (x - x.constant(mean_x), y - y.constant(mean_y));
            let (x, y) = (x * x.constant(scale_x), y * y.constant(scale_y));
            let squares = (x * x, y * y);
            *u = [x, y];
            norm = norm + squares.0 + squares.1;
        }
        if let (1, &[.., [mean, scale]], &[.., x], [.., u]) = (inputs.len() % 2, axes, inputs, u) {
            *u = (x - x.constant(mean)) * x.constant(scale);
            norm = norm + *u * *u;
        }
        norm
    }
}
