//! What every Cortex-M binary shares: its flash slots, its buffers, its sleep, and its way out of a fault.
#![allow(unsafe_code)]

use core::convert::Infallible;
use core::mem::MaybeUninit;

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::{NVIC, SCB};
use kernlet_core::update::{Block, FlashFailed, Slot};

use crate::board::{Board, Region};
use crate::protocol::{Health, Start};
use crate::{Instrument, Next};

/// A chip's UART, flash and watchdog, all set up.
pub trait Chip {
    /// The board that the program is linked for.
    const BOARD: &'static Board;
    /// The chip's list of interrupts.
    type Interrupt: InterruptNumber;
    /// The one that the UART raises when a byte arrives.
    const INTERRUPT: Self::Interrupt;

    /// The next byte, if one has arrived.
    fn take(&self) -> Option<u8>;

    /// Sends a byte, and waits until it has gone.
    fn send(&self, byte: u8);

    /// Waits for an interrupt, and returns before the watchdog would fire.
    fn sleep(&self);

    /// Starts the watchdog's count again. That must outlast an erase, and the self-tests of two models.
    fn feed(&self);

    /// Whether the watchdog caused the last reset. It is asked once.
    fn watchdog_fired(&self) -> bool;

    /// Erases the sector at `address`. The caller checks the result.
    ///
    /// # Safety
    ///
    /// Nothing may refer to that sector.
    unsafe fn erase(&self, address: u32);

    /// Writes a word of erased flash. The caller checks the result.
    ///
    /// # Safety
    ///
    /// The address is aligned and in flash, and nothing may refer to it.
    unsafe fn program(&self, address: *mut u32, word: u32);
}

/// Runs the instrument.
pub fn run<C: Chip>(chip: &C, frame: &mut [u8], working: &mut [f32]) -> ! {
    let start = match (swap_note(0), chip.watchdog_fired()) {
        (FAULTED, _) => Start::Fault,
        (_, true) => Start::Watchdog,
        _ => Start::Ordinary,
    };
    let health = || Health { start, stack_bytes: stack_used() };
    let mut slots = C::BOARD.slots.map(|region| Mapped { chip, region });
    cortex_m::interrupt::disable();
    // SAFETY: with interrupts disabled no handler runs. A pending one only ends `wfi`.
    unsafe { NVIC::unmask(C::INTERRUPT) };
    while Instrument::start(C::BOARD, &mut slots, frame, working, &health).serve(&mut Port(chip))
        == Ok(Some(Next::Switch))
    {
        chip.feed();
    }
    SCB::sys_reset()
}

/// Resets the chip, which will report a fault: the way out of a panic or an exception.
pub fn fault() -> ! {
    swap_note(FAULTED);
    SCB::sys_reset()
}

const FAULTED: u32 = u32::from_le_bytes(*b"FALT");

/// Exchanges a word of RAM that a reset leaves as it was.
fn swap_note(note: u32) -> u32 {
    #[unsafe(link_section = ".uninit.note")]
    static mut NOTE: MaybeUninit<u32> = MaybeUninit::uninit();
    let place = (&raw mut NOTE).cast::<u32>();
    // SAFETY: there is one thread. RAM always holds some number, which a volatile read takes as it is.
    unsafe {
        let last = place.read_volatile();
        place.write_volatile(note);
        last
    }
}

/// How much of the paint that `cortex-m-rt` puts on the stack has been worn off.
fn stack_used() -> u32 {
    unsafe extern "C" {
        static _stack_start: u32;
        static _stack_end: u32;
    }
    let (mut lowest, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the linker puts the stack's RAM between the two symbols.
    while lowest < top && unsafe { lowest.read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE {
        lowest = lowest.wrapping_add(1);
    }
    (top.addr() - lowest.addr()) as u32
}

/// One of the board's slots. There is one of these for each, so its borrows guard the flash.
struct Mapped<'a, C> {
    chip: &'a C,
    region: Region,
}

impl<C: Chip> Mapped<'_, C> {
    /// That so many `words` hold `expected`, over and over.
    ///
    /// Write protection, wear and an emulator that has no flash controller all show here.
    #[inline(never)]
    fn check(&self, offset: u32, expected: &[u32], words: usize) -> Result<(), FlashFailed> {
        let start = (self.region.start + offset) as *const u32;
        // SAFETY: the callers' offsets are aligned and in the slot.
        let is_right =
            |(word, expected): (usize, &u32)| unsafe { start.add(word).read_volatile() } == *expected;
        (0..words).zip(expected.iter().cycle()).all(is_right).then_some(()).ok_or(FlashFailed)
    }
}

impl<C: Chip> Slot for Mapped<'_, C> {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the linker script made from the same `Board` puts nothing in the slots, they are
        // mapped flash, and writing to one takes `&mut self`.
        unsafe { core::slice::from_raw_parts(self.region.start as *const u8, self.region.bytes) }
    }

    fn sector_bytes(&self) -> u32 {
        C::BOARD.sector_bytes as u32
    }

    fn erase_sector(&mut self, offset: u32) -> Result<(), FlashFailed> {
        self.chip.feed();
        // SAFETY: `Upload` keeps within the slot, which is borrowed mutably.
        unsafe { self.chip.erase(self.region.start + offset) };
        self.check(offset, &[u32::MAX], C::BOARD.sector_bytes / 4)
    }

    fn write_block(&mut self, offset: u32, block: &Block) -> Result<(), FlashFailed> {
        let words: [u32; 8] = bytemuck::cast(block.0);
        for (address, word) in (self.region.start + offset..).step_by(4).zip(words) {
            // SAFETY: as for an erase.
            unsafe { self.chip.program(address as *mut u32, word) };
        }
        self.check(offset, &words, words.len())
    }
}

struct Port<'a, C>(&'a C);

impl<C> embedded_io::ErrorType for Port<'_, C> {
    type Error = Infallible;
}

impl<C: Chip> embedded_io::Read for Port<'_, C> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let Some(first) = buffer.first_mut() else { return Ok(0) };
        loop {
            self.0.feed();
            // Cleared before looking, so that a byte that comes after the look still wakes the chip.
            NVIC::unpend(C::INTERRUPT);
            if let Some(byte) = self.0.take() {
                *first = byte;
                return Ok(1);
            }
            self.0.sleep();
        }
    }
}

impl<C: Chip> embedded_io::Write for Port<'_, C> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.0.feed();
        bytes.iter().for_each(|&byte| self.0.send(byte));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// Defines a binary's entry point, mark and fault handlers, from its board and a function that sets up its [`Chip`].
#[macro_export]
macro_rules! firmware {
    ($board:path, $set_up:path) => {
        #[used]
        #[unsafe(link_section = ".mark")]
        static MARK: [u8; 16] = $crate::board::MARK;

        #[cortex_m_rt::entry]
        fn main() -> ! {
            static mut FRAME: [u8; $crate::frame::capacity($board.message_values)] = [0; _];
            static mut WORKING: [f32; $board.working_words] = [0.0; _];
            $crate::chip::run(&$set_up(), FRAME, WORKING)
        }

        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            $crate::chip::fault()
        }

        #[cortex_m_rt::exception(trampoline = false)]
        unsafe fn HardFault() -> ! {
            $crate::chip::fault()
        }

        #[cortex_m_rt::exception]
        unsafe fn DefaultHandler(_: i16) -> ! {
            $crate::chip::fault()
        }
    };
}
