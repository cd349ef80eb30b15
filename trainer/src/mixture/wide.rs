//! Four of the processor's widest vectors as one number, so that no operation waits for the one before.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops::{Add, Mul, Sub};

use pulp::Simd;

pub(super) const VECTORS: usize = 4;

/// The vectors, with the proof that this processor has their instructions. None straddles a cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Wide<S: Simd>(pub S, pub [S::f32s; VECTORS]);

/// Evaluates an expression for each vector. A closure would not be compiled for the wider instructions.
macro_rules! each {
    ($simd:expr, $index:ident => $vector:expr) => {{
        let mut result = Wide::splat($simd, 0.0);
        for $index in 0..VECTORS {
            result.1[$index] = $vector;
        }
        result
    }};
}

macro_rules! lanewise {
    ($($operator:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $operator for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self.0, i => self.0.$instruction(self.1[i], other.1[i]))
            }
        }
    )*};
}
lanewise!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s);

impl<S: Simd> Wide<S> {
    pub const LANES: usize = VECTORS * S::F32_LANES;

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, [simd.splat_f32s(value); VECTORS])
    }

    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self::splat(self.0, value)
    }

    #[inline(always)]
    pub fn lanes(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.1)
    }

    /// `self` × `factor` + `term`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        each!(self.0, i => self.0.mul_add_e_f32s(self.1[i], factor.1[i], term.1[i]))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        each!(self.0, i => self.0.max_f32s(self.1[i], other.1[i]))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(self.0, i => self.0.sqrt_f32s(self.1[i]))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let Self(simd, [a, b, c, d]) = self;
        simd.reduce_sum_f32s(simd.add_f32s(simd.add_f32s(a, b), simd.add_f32s(c, d))).into()
    }

    #[inline(always)]
    pub fn largest(self) -> f32 {
        let Self(simd, [a, b, c, d]) = self;
        simd.reduce_max_f32s(simd.max_f32s(simd.max_f32s(a, b), simd.max_f32s(c, d)))
    }

    /// eˣ for x up to 0, to within (2 + |x|) × 1e-7 relative.
    ///
    /// Below −30 it gives 0: products of smaller values would be subnormal numbers, which are slow.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const LOWEST: f32 = -30.0;
        // Adding this rounds to a whole number, and leaves that power's exponent field in the low bits.
        const ROUND: f32 = 1.5 * (1 << 23) as f32 + 127.0;
        const TAYLOR: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
        let (simd, lowest) = (self.0, self.constant(LOWEST));
        let x = self.max(lowest);
        let whole = x.mul_add(x.constant(LOG2_E), x.constant(ROUND));
        let rest = (whole - x.constant(ROUND)).mul_add(x.constant(-LN_2), x);
        let mut series = x.constant(TAYLOR[0]);
        for &term in &TAYLOR[1..] {
            series = series.mul_add(rest, x.constant(term));
        }
        series
            * each!(simd, i => {
                let field = simd.transmute_u32s_f32s(whole.1[i]);
                let bits = simd.wrapping_dyn_shl_u32s(field, simd.splat_u32s(23));
                let counts = simd.greater_than_f32s(self.1[i], lowest.1[i]);
                simd.select_f32s(counts, simd.transmute_f32s_u32s(bits), simd.splat_f32s(0.0))
            })
    }
}
