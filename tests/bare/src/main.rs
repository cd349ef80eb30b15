//! Calls all of the core, and nothing else that is large.
//!
//! The panic handler names a function that does not exist, so this links only if the optimiser has
//! removed every path to a panic. Run under QEMU with a model in the first slot, it writes the
//! deepest stack that the core reached, in bytes, as a line of five digits.
#![no_std]
#![no_main]

#[cfg(feature = "everything")]
mod update;

use core::hint::black_box;

use cortex_m_semihosting::{debug, syscall1};
use kernlet_core::{Model, Query};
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
    let works = open(black_box(file), black_box(WORKING));
    #[cfg(feature = "everything")]
    if black_box(false) {
        update::exercise(file, black_box(&mut []));
    }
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
fn open(file: &[u8], working: &mut [f32]) -> bool {
    !cfg!(feature = "no-core")
        && matches!(&Model::open(file), Ok(model) if model.self_test(working).is_ok() && exercise(model, working).is_some())
}

#[inline(never)]
fn exercise(model: &Model<'_>, working: &mut [f32]) -> Option<()> {
    model.check_columns(black_box(model.columns_hash())).ok()?;
    #[cfg(feature = "everything")]
    {
        model
            .inputs()
            .chain(model.outputs())
            .chain(model.tasks())
            .chain(model.categories(black_box(0)))
            .for_each(|name| _ = black_box(name));
        black_box(model.task_column().or(model.class_column()).or(model.bag_column()));
        black_box(model.margins().len() + model.positions().map_or(0, <[f32]>::len));
    }
    black_box(model.id() as usize + model.flash_bytes() + model.notes().len() + model.scratch_words());
    #[cfg(feature = "may-panic")]
    black_box(working[model.shape().centres]);
    let (inputs, scratch) = (model.test_inputs(), working);
    #[cfg(feature = "everything")]
    if model.bag_column().is_some() {
        black_box(model.begin(scratch).ok()?.push(black_box(inputs)).ok()?);
        let bag = model.resume(scratch).ok()?;
        black_box(bag.finish(model.test_task(0), black_box(None)).ok()?.prediction.interval(black_box(0)));
        return Some(());
    }
    #[cfg(feature = "everything")]
    if let (Some(positions), Some(_)) = (model.positions(), model.background()) {
        black_box(model.begin_scan(black_box(inputs), scratch).ok()?.background());
        for &position in positions {
            black_box(model.resume_scan(scratch).ok()?.push(position, black_box(1.0)).ok()?);
        }
        black_box(model.resume_scan(scratch).ok()?.finish().ok()?.interval());
    }
    black_box(model.predict(black_box(Query::new(inputs).task(model.test_task(0))), scratch).ok()?);
    Some(())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn the_core_can_panic() -> !;
    }
    the_core_can_panic()
}
