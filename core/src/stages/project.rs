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
    #[inline(always)]
    pub fn run<N: Number>(&self, inputs: &[N], u: &mut [N], zero: N) -> N {
        let (axes, last_axis) = self.axes.as_chunks::<2>();
        let (inputs, last_input) = inputs.as_chunks::<2>();
        let (u, last_u) = u.as_chunks_mut::<2>();
        let mut norm = zero;
        for ((axes, inputs), u) in axes.iter().zip(inputs).zip(u) {
            *u = [scaled(inputs[0], axes[0]), scaled(inputs[1], axes[1])];
            norm = norm + u[0] * u[0] + u[1] * u[1];
        }
        if let ([axis], [input], [u]) = (last_axis, last_input, last_u) {
            *u = scaled(*input, *axis);
            norm = norm + *u * *u;
        }
        norm
    }
}

#[inline(always)]
fn scaled<N: Number>(x: N, [mean, scale]: [f32; 2]) -> N {
    (x - x.constant(mean)) * x.constant(scale)
}
