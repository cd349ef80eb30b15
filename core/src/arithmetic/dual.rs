//! The Cortex-M4's dual multiply-accumulate, and its twin for every other processor.

/// `sum` plus the product of the low halves and the product of the high halves, all signed. It wraps.
#[cfg(dsp)]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn multiply_add(a: i32, b: i32, mut sum: i32) -> i32 {
    // SAFETY: `build.rs` sets `dsp` only for a target that has SMLAD. It touches three registers and
    // the sticky overflow flag, which the compiler does not expect to be kept.
    unsafe {
        core::arch::asm!(
            "smlad {sum}, {a}, {b}, {sum}",
            a = in(reg) a, b = in(reg) b, sum = inout(reg) sum,
            options(pure, nomem, nostack),
        );
    }
    sum
}

#[cfg(not(dsp))]
#[inline(always)]
pub(crate) fn multiply_add(a: i32, b: i32, sum: i32) -> i32 {
    sum.wrapping_add(i32::from(a as i16) * i32::from(b as i16)).wrapping_add((a >> 16) * (b >> 16))
}
