//! Project: from the user's units to the kernel's, z = (x − mean) × scale.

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

    /// Writes z and returns ‖z‖², which is finite only if every input is.
    #[inline(always)]
    pub fn run<N: Number>(&self, inputs: &[N], z: &mut [N], zero: N) -> N {
        let (axes, last_axis) = self.axes.as_chunks::<2>();
        let (inputs, last_input) = inputs.as_chunks::<2>();
        let (z, last_z) = z.as_chunks_mut::<2>();
        let mut norm = zero;
        for ((axes, inputs), z) in axes.iter().zip(inputs).zip(z) {
            *z = [scaled(inputs[0], axes[0]), scaled(inputs[1], axes[1])];
            norm = norm + z[0] * z[0] + z[1] * z[1];
        }
        if let ([axis], [input], [z]) = (last_axis, last_input, last_z) {
            *z = scaled(*input, *axis);
            norm = norm + *z * *z;
        }
        norm
    }
}

#[inline(always)]
fn scaled<N: Number>(x: N, [mean, scale]: [f32; 2]) -> N {
    (x - x.constant(mean)) * x.constant(scale)
}
