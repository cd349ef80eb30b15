//! Counting instructions and estimating cycles from QEMU's log.
//!
//! QEMU has no pipeline, so each instruction is weighed by its cost on a Cortex-M4 with zero-wait
//! memory. `docs/device.md` lists the costs.

use std::collections::HashMap;

use serde::Serialize;

/// What ran between two calls of a function named `bench_mark`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    /// Exact.
    pub instructions: u64,
    /// An estimate.
    pub cycles: u64,
    /// The same, if each call of a routine that stands in for an FPU had taken its longest.
    #[serde(skip)]
    pub slowest: u64,
}

/// A straight run of instructions, as QEMU translates them.
#[derive(Clone, Copy, Default)]
struct Block {
    count: Count,
    end: u32,
    /// Whether its first and its last instruction are loads. QEMU also ends a block at the end of
    /// a page, and that must not cost a cycle.
    loads: [bool; 2],
}

/// Reads the log a line at a time.
#[derive(Default)]
pub struct Counter {
    blocks: HashMap<u32, Block>,
    /// The start of the block that is being listed.
    listing: Option<u32>,
    after_load: bool,
    /// The register that the last instruction's floating-point result is going to.
    pending: Option<String>,
    /// Where the last block that ran falls through to.
    next: u32,
    ended_with_load: bool,
    in_routine: bool,
    since_mark: Option<Count>,
}

const ACCUMULATES: &[&str] = &["vfma", "vfms", "vfnm", "vmla", "vmls", "vnml"];
const ARITHMETIC: &[&str] = &["vadd", "vsub", "vmul", "vnmul", "vdiv", "vsqrt", "vcvt"];
const LOADS: &[&str] = &["ldr", "vldr"];
const TAKEN_BRANCH: u64 = 2;

fn is_any(name: &str, kinds: &[&str]) -> bool {
    kinds.iter().any(|kind| name.starts_with(kind))
}

impl Counter {
    /// Makes QEMU write the log that this reads, to its standard error.
    pub const QEMU_ARGUMENTS: [&str; 2] = ["-d", "in_asm,exec,nochain"];

    /// Returns a count if this line is a mark that ends one.
    pub fn read(&mut self, line: &str) -> Option<Count> {
        if let Some(trace) = line.strip_prefix("Trace ") {
            return self.ran(trace);
        } else if line.starts_with("IN:") {
            (self.listing, self.after_load, self.pending) = (None, false, None);
        } else if let Some(instruction) = line.strip_prefix("0x") {
            self.list(instruction);
        }
        None
    }

    /// `0: 0x7f3c [00800400/0800186c/00000110/ff000200] symbol`
    fn ran(&mut self, trace: &str) -> Option<Count> {
        let (fields, symbol) = trace.split_once(']')?;
        if symbol.contains("bench_mark") {
            return self.since_mark.replace(Count::default());
        }
        let address = u32::from_str_radix(fields.split('/').nth(1)?, 16).ok()?;
        let block = self.blocks.get(&address)?;
        let routine = longest_call(symbol.trim());
        if let Some(count) = &mut self.since_mark {
            let cycles = match address == self.next {
                true => block.count.cycles - u64::from(self.ended_with_load && block.loads[0]),
                false => block.count.cycles + TAKEN_BRANCH,
            };
            count.instructions += block.count.instructions;
            count.cycles += cycles;
            count.slowest += routine.map_or(cycles, |longest| if self.in_routine { 0 } else { longest });
        }
        self.in_routine = routine.is_some();
        (self.next, self.ended_with_load) = (block.end, block.loads[1]);
        None
    }

    /// `0800186c:  ed90 0a01  vldr     s0, [r0, #4]`
    fn list(&mut self, line: &str) -> Option<()> {
        let (address, rest) = line.split_once(':')?;
        let (address, (encoding, text)) =
            (u32::from_str_radix(address, 16).ok()?, rest.trim_start().split_once("  ")?);
        let (name, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let registers: Vec<_> =
            operands.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let reads_first = is_any(name, &["vstr", "vcmp"]) || is_any(name, ACCUMULATES);
        let waits = registers
            .iter()
            .skip(usize::from(!reads_first))
            .any(|&register| Some(register) == self.pending.as_deref());

        if self.listing.is_none() {
            self.blocks.insert(address, Block::default());
        }
        let block = self.blocks.get_mut(self.listing.get_or_insert(address))?;
        block.count.instructions += 1;
        if block.count.instructions == 1 {
            block.loads[0] = cycles(name, operands.trim(), true) < cycles(name, operands.trim(), false);
        }
        block.loads[1] = is_any(name, LOADS);
        block.count.cycles += cycles(name, operands.trim(), self.after_load) + u64::from(waits);
        block.end = address + if encoding.contains(' ') { 4 } else { 2 };
        self.after_load = is_any(name, LOADS);
        self.pending = registers
            .first()
            .filter(|_| is_any(name, ARITHMETIC) || is_any(name, ACCUMULATES))
            .map(|&register| register.into());
        Some(())
    }
}

/// If `symbol` is one of the compiler's arithmetic routines, the most cycles that a call was seen to take.
fn longest_call(symbol: &str) -> Option<u64> {
    const OPERATIONS: &[&str] = &["__aeabi_fadd", "__aeabi_fsub", "__aeabi_fmul", "__aeabi_fdiv"];
    let is_routine =
        (symbol.starts_with("__") || symbol.contains("compiler_builtins")) && !symbol.contains("mem");
    is_routine.then(|| if is_any(symbol, OPERATIONS) { 344 } else { 125 })
}

fn cycles(name: &str, operands: &str, after_load: bool) -> u64 {
    if let Some((_, list)) = operands.split_once('{') {
        return 1 + list
            .split(',')
            .map(|register| if register.trim().starts_with('d') { 2 } else { 1 })
            .sum::<u64>();
    }
    match () {
        () if is_any(name, &["ldrd", "strd"])
            || (is_any(name, &["vldr", "vstr"]) && operands.starts_with('d')) =>
        {
            3
        }
        () if is_any(name, LOADS) => 2 - u64::from(after_load),
        () if is_any(name, ACCUMULATES) => 3,
        () if is_any(name, &["vdiv", "vsqrt"]) => 14,
        () if is_any(name, &["sdiv", "udiv"]) => 7,
        () => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weighs_a_listing_as_worked_by_hand() {
        let log = "IN: work
0x00000100:  ed90 0a00  vldr     s0, [r0]
0x00000104:  6841       ldr      r1, [r0, #4]
0x00000106:  ee20 0a00  vmul.f32 s0, s0, s0
0x0000010a:  ee00 1a20  vmla.f32 s2, s0, s1
0x0000010e:  ecbd 8b04  vpop     {d8, d9}
0x00000112:  d1f5       bne      #0x100
Trace 0: 0x7f00 [00000000/00000200/00000000/00000000] bench_mark
Trace 0: 0x7f00 [00000000/00000100/00000000/00000000] work
Trace 0: 0x7f00 [00000000/00000100/00000000/00000000] work
Trace 0: 0x7f00 [00000000/00000200/00000000/00000000] bench_mark";
        let mut counter = Counter::default();
        let counts: Vec<_> = log.lines().filter_map(|line| counter.read(line)).collect();
        // Two loads 2 + 1, a product 1, an accumulate 3 + 1 for waiting, four words 5, the branch 1,
        // and 2 to get here.
        assert_eq!(counts, [Count { instructions: 12, cycles: 2 * 16, slowest: 2 * 16 }]);
    }
}
