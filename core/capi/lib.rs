//! The C library. `kernlet.h` declares each function, and says what it asks of its pointers.
//!
//! A pointer to one of the header's structs arrives as an optional reference, and one to an array is
//! checked in [`arrays`]. `kernlet export --c` builds this with `panic = "abort"`. Anything else
//! builds it only to check it, and borrows the standard library's panic handler.
#![cfg_attr(panic = "abort", no_std)]
#![allow(unsafe_code, reason = "C's pointers")]

mod arrays;
mod layout;
mod model;
mod predict;
mod status;
mod streams;
mod update;

/// A test checks that the optimiser has removed every path to this.
#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
