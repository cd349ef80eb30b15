//! Calls all of the core's updates. This is linked and never run.

use core::hint::black_box;

use kernlet_core::update::{self, Block, FlashFailed, Slot, UpdateError, Upload};

/// A slot of which the optimiser can assume nothing.
struct Unknown;

impl Slot for Unknown {
    fn bytes(&self) -> &[u8] {
        black_box(&[])
    }

    fn sector_bytes(&self) -> u32 {
        black_box(0)
    }

    fn erase_sector(&mut self, offset: u32) -> Result<(), FlashFailed> {
        black_box((offset, Ok(()))).1
    }

    fn write_block(&mut self, offset: u32, block: &Block) -> Result<(), FlashFailed> {
        black_box((offset, block, Ok(()))).2
    }
}

#[inline(never)]
pub fn exercise(file: &[u8], scratch: &mut [f32]) {
    let accept = |_: &kernlet_core::Model<'_>| black_box(Ok::<_, UpdateError>(()));
    black_box(&update::newest(black_box([file; 2]), scratch, accept));
    if let Ok(upload) = &mut Upload::begin(&mut Unknown, black_box(file), black_box(0)) {
        black_box(&black_box(&mut *upload).write(&mut Unknown, black_box(file)));
        black_box(&black_box(upload).finish(&mut Unknown, scratch, accept));
    }
}
