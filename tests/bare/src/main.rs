//! Calls all of the core, and nothing else that is large.
//!
//! The panic handler names a function that does not exist, so this links only if the optimiser has
//! removed every path to a panic. Run under QEMU with a model in the first slot, it writes the
//! deepest stack that the core reached, in bytes, as a line of five digits.
#![no_std]
#![no_main]

use core::hint::black_box;

use cortex_m_semihosting::{debug, syscall1};
use kernlet_core::{Error, Model, Query};
use kernlet_firmware::{board, slot};

const BOARD: board::Board = if cfg!(target_abi = "eabihf") { board::STM32F405 } else { board::MICROBIT };
const PAINT: u32 = 0xC0FF_EE55;
const PAINTED_WORDS: usize = 512;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut WORKING: [f32; board::MICROBIT.working_words] = [0.0; _];
    let start = BOARD.slots[0].start as usize + slot::HEADER_BYTES;
    // SAFETY: the slot is mapped flash.
    let file = unsafe { core::slice::from_raw_parts(start as *const u8, slot::capacity(&BOARD)) };
    let top = cortex_m::register::msp::read() as *mut u32;
    let below = |depth: usize| top.wrapping_sub(depth);
    for depth in 1..=PAINTED_WORDS {
        // SAFETY: below the stack pointer is RAM that nothing uses, and no interrupt is enabled.
        unsafe { below(depth).write_volatile(PAINT) };
    }
    let works = exercise(black_box(file), black_box(WORKING)).is_ok();
    let mut depth = PAINTED_WORDS;
    // SAFETY: as above.
    while depth > 0 && unsafe { below(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    let (mut line, mut bytes) = (*b"00000\n\0", 4 * depth);
    for digit in line[..5].iter_mut().rev() {
        *digit += (bytes % 10) as u8;
        bytes /= 10;
    }
    // SAFETY: the line ends with a zero.
    unsafe { syscall1!(WRITE0, line.as_ptr()) };
    loop {
        debug::exit(if works { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

/// Holds the model's view on its own stack, so that the figure includes it.
#[inline(never)]
fn exercise(file: &[u8], working: &mut [f32]) -> Result<(), Error> {
    if cfg!(feature = "no-core") {
        return black_box(Ok(()));
    }
    let pinned = black_box(None);
    let opened = match pinned {
        Some(hash) => Model::open_pinned(file, hash),
        None => Model::open(file),
    };
    let model = black_box(opened.as_ref().map_err(Error::clone)?);
    model.self_test(working)?;
    #[cfg(feature = "everything")]
    {
        model.inputs().chain(model.outputs()).chain(model.tasks()).for_each(|name| _ = black_box(name));
        black_box((model.task_column(), model.class_column()));
    }
    black_box((model.id(), model.columns_hash(), model.flash_bytes(), model.notes()));
    black_box((model.kernel(), model.centres(), model.rank(), model.scratch_words(), model.positions()));
    #[cfg(feature = "may-panic")]
    black_box(working[model.centres()]);
    let (inputs, scratch) = working.split_at_mut_checked(model.inputs().len()).ok_or(Error::Malformed)?;
    black_box(model.predict(black_box(Query::new(inputs)), scratch)?);
    Ok(())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn the_core_can_panic() -> !;
    }
    the_core_can_panic()
}
