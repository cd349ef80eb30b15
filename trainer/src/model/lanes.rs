//! The core's arithmetic on the processor's widest vectors, with a row in each lane.

use std::ops::{Add, Mul, Sub};

use kernlet_core::arithmetic::{Number, ROUND};
use pulp::Simd;

/// A vector, with the proof that this processor has its instructions.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd>(S, S::f32s);

impl<S: Simd> Lanes<S> {
    pub const COUNT: usize = size_of::<S::f32s>() / size_of::<f32>();

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self(simd, simd.splat_f32s(0.0))
    }

    #[inline(always)]
    pub fn lane(&mut self, lane: usize) -> &mut f32 {
        &mut bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.1))[lane]
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $operator for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    )*};
}
lanewise!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s);

impl<S: Simd> Number for Lanes<S> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self(self.0, self.0.splat_f32s(value))
    }

    #[inline(always)]
    fn with_exponent_field(self) -> Self {
        let Self(simd, value) = self;
        let bits = simd.transmute_u32s_f32s(simd.max_f32s(value, simd.splat_f32s(ROUND)));
        Self(simd, simd.transmute_f32s_u32s(simd.wrapping_dyn_shl_u32s(bits, simd.splat_u32s(23))))
    }
}
