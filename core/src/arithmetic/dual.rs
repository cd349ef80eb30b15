//! The Cortex-M4's dual multiply-accumulate, and its twin for every other processor.

use super::fixed::Quad;

/// `sum` plus the product of the low halves and the product of the high halves, all signed. It wraps.
#[cfg(dsp)]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn multiply_add(a: i32, b: i32, sum: i32) -> i32 {
    let result;
    // SAFETY: `build.rs` sets `dsp` only for a target that has SMLAD. It touches registers and the
    // sticky overflow flag, which the compiler does not expect to be kept.
    unsafe {
        core::arch::asm!(
            "smlad {result}, {a}, {b}, {sum}",
            a = in(reg) a, b = in(reg) b, sum = in(reg) sum, result = lateout(reg) result,
            options(pure, nomem, nostack),
        );
    }
    result
}

#[cfg(not(dsp))]
#[inline(always)]
pub(crate) fn multiply_add(a: i32, b: i32, sum: i32) -> i32 {
    sum.wrapping_add(i32::from(a as i16) * i32::from(b as i16)).wrapping_add((a >> 16) * (b >> 16))
}

/// Adds to each of four sums the dot product of `vector` with that sum's weights, of which `rows` has a
/// row for each pair.
///
/// The compiler's loop takes 18 cycles a pair, since it runs out of registers and splits the run of loads.
/// This takes 11, at four pairs a turn.
#[cfg(dsp)]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn dots(sums: Quad, rows: &[Quad], vector: &[i32]) -> Quad {
    // Not the assembler's `.rept`: the compiler takes the size of the code from its number of lines.
    macro_rules! step {
        () => {
            "ldr {pair}, [{vector}], #4
            ldr {w}, [{rows}], #4
            ldr {x}, [{rows}], #4
            ldr {y}, [{rows}], #4
            ldr {z}, [{rows}], #4
            smlad {a}, {w}, {pair}, {a}
            smlad {b}, {x}, {pair}, {b}
            smlad {c}, {y}, {pair}, {c}
            smlad {d}, {z}, {pair}, {d}"
        };
    }
    let [mut a, mut b, mut c, mut d] = sums;
    if vector.is_empty() || rows.len() < vector.len() {
        return sums;
    }
    let pairs = vector.as_ptr_range();
    // SAFETY: a step is nine instructions of 4 bytes, and reads a pair and a row. The jump skips as many
    // steps of the first turn as leaves a whole number of turns, so the loop ends exactly at the end of
    // `vector`, and `rows` is at least as long. `pc` reads as the address after the `nop`.
    unsafe {
        core::arch::asm!(
            "sub {pair}, {vector}, {end}",
            "and {pair}, {pair}, #12",
            "add {pair}, {pair}, {pair}, lsl #3",
            "add pc, {pair}",
            "nop",
            "2:",
            step!(), step!(), step!(), step!(),
            "cmp {vector}, {end}",
            "bne 2b",
            a = inout(reg) a, b = inout(reg) b, c = inout(reg) c, d = inout(reg) d,
            rows = inout(reg) rows.as_ptr() => _, vector = inout(reg) pairs.start => _, end = in(reg) pairs.end,
            pair = out(reg) _, w = out(reg) _, x = out(reg) _, y = out(reg) _, z = out(reg) _,
            options(readonly, nostack),
        );
    }
    [a, b, c, d]
}

#[cfg(not(dsp))]
#[inline(always)]
pub(crate) fn dots(mut sums: Quad, rows: &[Quad], vector: &[i32]) -> Quad {
    for (&[a, b, c, d], &pair) in rows.iter().zip(vector) {
        sums = [
            multiply_add(a, pair, sums[0]),
            multiply_add(b, pair, sums[1]),
            multiply_add(c, pair, sums[2]),
            multiply_add(d, pair, sums[3]),
        ];
    }
    sums
}

/// Adds to each total the dot product of `values` with that total's row, shifted right by up to 31.
///
/// The compiler's loop takes 26 cycles a total, and this 16.
#[cfg(dsp)]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn weigh([a, b, c, d]: Quad, rows: &[Quad], shift: u32, totals: &mut [i32]) {
    macro_rules! step {
        () => {
            "ldr {w}, [{rows}], #4
            ldr {x}, [{rows}], #4
            ldr {y}, [{rows}], #4
            ldr {z}, [{rows}], #4
            smuad {w}, {w}, {a}
            smlad {w}, {x}, {b}, {w}
            smlad {w}, {y}, {c}, {w}
            smlad {w}, {z}, {d}, {w}
            ldr {x}, [{totals}]
            asr {w}, {w}, {shift}
            add {x}, {x}, {w}
            str {x}, [{totals}], #4"
        };
    }
    if totals.is_empty() || rows.len() < totals.len() {
        return;
    }
    let totals = totals.as_mut_ptr_range();
    // SAFETY: a step reads a row and updates a total. An odd number of totals enters at the second step,
    // so the loop ends exactly at the end of `totals`, and `rows` is at least as long.
    unsafe {
        core::arch::asm!(
            "sub {w}, {end}, {totals}",
            "tst {w}, #4",
            "bne 3f",
            "2:", step!(),
            "3:", step!(),
            "cmp {totals}, {end}",
            "bne 2b",
            a = in(reg) a, b = in(reg) b, c = in(reg) c, d = in(reg) d, shift = in(reg) shift,
            rows = inout(reg) rows.as_ptr() => _, totals = inout(reg) totals.start => _, end = in(reg) totals.end,
            w = out(reg) _, x = out(reg) _, y = out(reg) _, z = out(reg) _,
            options(nostack),
        );
    }
}

#[cfg(not(dsp))]
#[inline(always)]
pub(crate) fn weigh(values: Quad, rows: &[Quad], shift: u32, totals: &mut [i32]) {
    for (total, &[a, b, c, d]) in totals.iter_mut().zip(rows) {
        let sum = multiply_add(b, values[1], multiply_add(a, values[0], 0));
        *total =
            total.wrapping_add(multiply_add(d, values[3], multiply_add(c, values[2], sum)) >> (shift % 32));
    }
}
