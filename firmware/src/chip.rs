//! What every Cortex-M binary shares: its flash slots, its buffers, and sleeping until a byte comes.
#![allow(unsafe_code)]

use core::convert::Infallible;

use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::{NVIC, SCB};

use crate::Instrument;
use crate::board::Board;

/// A chip's UART, set up to raise `INTERRUPT` when a byte arrives.
pub trait Uart {
    /// The chip's list of interrupts.
    type Interrupt: InterruptNumber;
    /// The UART's own.
    const INTERRUPT: Self::Interrupt;

    /// The next byte, if one has arrived.
    fn take(&mut self) -> Option<u8>;

    /// Sends a byte, waiting as needed.
    fn send(&mut self, byte: u8);
}

/// Runs the instrument on `board`, which must be the one that this program was linked for.
pub fn run<U: Uart>(board: &'static Board, uart: U, frame: &mut [u8], working: &mut [f32]) -> ! {
    // SAFETY: the linker script made from the same `Board` puts nothing in the slots, they are
    // mapped flash, and nothing writes to them while the firmware runs.
    let slots =
        board.slots.map(|slot| unsafe { core::slice::from_raw_parts(slot.start as *const u8, slot.bytes) });
    cortex_m::interrupt::disable();
    // SAFETY: with interrupts disabled no handler runs. A pending one only ends `wfi`.
    unsafe { NVIC::unmask(U::INTERRUPT) };
    let Ok(()) = Instrument::start(board, slots, frame, working).serve(&mut Port(uart));
    restart()
}

/// Resets the chip: the way out of a panic.
pub fn restart() -> ! {
    SCB::sys_reset()
}

struct Port<U>(U);

impl<U> embedded_io::ErrorType for Port<U> {
    type Error = Infallible;
}

impl<U: Uart> embedded_io::Read for Port<U> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let Some(first) = buffer.first_mut() else { return Ok(0) };
        loop {
            // Cleared before looking, so that a byte that comes after the look still wakes the chip.
            NVIC::unpend(U::INTERRUPT);
            if let Some(byte) = self.0.take() {
                *first = byte;
                return Ok(1);
            }
            cortex_m::asm::wfi();
        }
    }
}

impl<U: Uart> embedded_io::Write for Port<U> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        bytes.iter().for_each(|&byte| self.0.send(byte));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// Defines a binary's entry point and panic handler, from its board and a function that sets up its UART.
#[macro_export]
macro_rules! firmware {
    ($board:path, $uart:path) => {
        #[cortex_m_rt::entry]
        fn main() -> ! {
            static mut FRAME: [u8; $crate::frame::capacity($board.message_values)] = [0; _];
            static mut WORKING: [f32; $board.working_words] = [0.0; _];
            $crate::chip::run(&$board, $uart(), FRAME, WORKING)
        }

        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            $crate::chip::restart()
        }
    };
}
