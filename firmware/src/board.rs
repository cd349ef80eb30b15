//! Each board's memory map, written once for the linker, the firmware, the flasher and the size check.
//!
//! `build.rs` includes this file, so it uses nothing from the rest of the crate.

/// A stretch of a chip's address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first address.
    pub start: u32,
    /// The size.
    pub bytes: usize,
}

impl Region {
    /// The address after the last.
    pub const fn end(self) -> u32 {
        self.start + self.bytes as u32
    }
}

/// Some bits of a register that tell one chip from another.
#[derive(Debug, PartialEq, Eq)]
pub struct Signature {
    /// What the bits mean.
    pub name: &'static str,
    /// The register's address.
    pub address: u32,
    /// Which bits.
    pub mask: u32,
    /// What they hold, shifted down.
    pub value: u32,
}

/// Tells a flasher that a chip holds this firmware.
pub const MARK: [u8; 16] = *b"kernlet firmware";
/// After the vector table, and within the first sector, so that any other firmware replaces it.
pub const MARK_OFFSET: u32 = 0x300;

/// The RAM that the linker must leave for the stack. The tests measure that it is enough.
pub const STACK_BYTES: usize = 3584;

/// A board that the firmware runs on.
#[derive(Debug, PartialEq, Eq)]
pub struct Board {
    /// Its name on the command line.
    pub name: &'static str,
    /// The Rust target.
    pub target: &'static str,
    /// The compiler's flags. They change the speed and the size, never the bits.
    pub rustflags: &'static [&'static str],
    /// The machine that QEMU emulates it as.
    pub machine: &'static str,
    /// The chip's name in probe-rs.
    pub chip: &'static str,
    /// What a probe must read before it writes.
    pub signatures: &'static [Signature],
    /// Whether the processor has floating-point instructions.
    pub fpu: bool,
    /// The flash that holds the firmware.
    pub firmware: Region,
    /// The flash that holds models, in whole erase sectors.
    pub slots: [Region; 2],
    /// The size of the slots' sectors.
    pub sector_bytes: usize,
    /// The RAM that the firmware is linked for.
    pub ram: Region,
    /// The most inputs, or outputs, that one message carries.
    pub message_values: usize,
    /// The RAM set aside for a query's inputs and the model's scratch, in 32-bit words.
    pub working_words: usize,
}

const KIB: usize = 1024;

/// The core unrolls its loops itself, where that pays.
const NO_UNROLLING: &str = "-Cllvm-args=-unroll-runtime=false";

/// A Cortex-M4F. The firmware has the five small sectors, and a slot three of 128 KiB.
pub const STM32F405: Board = Board {
    name: "stm32f405",
    target: "thumbv7em-none-eabihf",
    // Naming the processor avoids its slow multiply-accumulate. LLVM's scheduler would scatter the
    // loads, which are a cycle cheaper in runs, and its choice of addressing would add a move to each loop.
    rustflags: &[
        "-Ctarget-cpu=cortex-m4",
        "-Cllvm-args=-enable-misched=false",
        "-Cllvm-args=-lsr-preferred-addressing-mode=none",
        NO_UNROLLING,
    ],
    machine: "netduinoplus2",
    chip: "STM32F405RG",
    signatures: &[
        Signature { name: "device id", address: 0xe004_2000, mask: 0xfff, value: 0x413 },
        Signature { name: "flash size in KiB", address: 0x1fff_7a20, mask: 0xffff_0000, value: 1024 },
    ],
    fpu: true,
    firmware: Region { start: 0x0800_0000, bytes: 128 * KIB },
    slots: [Region { start: 0x0802_0000, bytes: 384 * KIB }, Region { start: 0x0808_0000, bytes: 384 * KIB }],
    sector_bytes: 128 * KIB,
    ram: Region { start: 0x2000_0000, bytes: 128 * KIB },
    message_values: 8192,
    working_words: 20 * KIB,
};

/// The first BBC micro:bit: an nRF51822, a Cortex-M0 with pages of 1 KiB.
pub const MICROBIT: Board = Board {
    name: "microbit",
    target: "thumbv6m-none-eabi",
    rustflags: &[NO_UNROLLING],
    machine: "microbit",
    chip: "nRF51822_xxAA",
    signatures: &[
        Signature { name: "page size", address: 0x1000_0010, mask: !0, value: 1024 },
        Signature { name: "number of pages", address: 0x1000_0014, mask: !0, value: 256 },
    ],
    fpu: false,
    firmware: Region { start: 0, bytes: 64 * KIB },
    slots: [Region { start: 0x1_0000, bytes: 96 * KIB }, Region { start: 0x2_8000, bytes: 96 * KIB }],
    sector_bytes: KIB,
    ram: Region { start: 0x2000_0000, bytes: 16 * KIB },
    message_values: 1024,
    working_words: 2 * KIB,
};

/// Every board. The first is the default.
pub const BOARDS: [&Board; 2] = [&STM32F405, &MICROBIT];

impl Board {
    /// The board of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        BOARDS.into_iter().find(|board| board.name == name)
    }
}
