//! The two-slot update, over the caller's flash driver.

use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;

use kernlet_core::update::{self, Block, FlashFailed, HEADER_BYTES, Slot, Upload};

use crate::arrays::Array;
use crate::model::{Handle, suits};
use crate::status::Status;

type Erase = unsafe extern "C" fn(*mut c_void, usize) -> c_int;
type Write = unsafe extern "C" fn(*mut c_void, usize, &Block) -> c_int;

/// `kernlet_flash`.
#[repr(C)]
pub struct Flash {
    pub slots: [*const u8; 2],
    pub slot_bytes: usize,
    pub sector_bytes: usize,
    pub erase: Option<Erase>,
    pub write: Option<Write>,
    pub context: *mut c_void,
}

impl Flash {
    fn slots(&self) -> Result<[Array<u8>; 2], Status> {
        let [a, b] = self.slots.map(|start| Array::new(start, self.slot_bytes));
        let [a, b] = [a?, b?];
        if a.overlaps(&b) { Err(Status::Geometry) } else { Ok([a, b]) }
    }
}

/// The slot that an upload writes to.
struct Idle {
    slot: Array<u8>,
    sector_bytes: u32,
    erase: Erase,
    write: Write,
    context: *mut c_void,
}

impl Idle {
    fn address(&self, offset: u32) -> usize {
        self.bytes().as_ptr().expose_provenance() + offset as usize
    }
}

impl Slot for Idle {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the slot is mapped, and changes only through `&mut self`.
        unsafe { self.slot.read() }
    }

    fn sector_bytes(&self) -> u32 {
        self.sector_bytes
    }

    fn erase_sector(&mut self, offset: u32) -> Result<(), FlashFailed> {
        // SAFETY: it is the caller's function, with the caller's context.
        if unsafe { (self.erase)(self.context, self.address(offset)) } == 0 {
            Ok(())
        } else {
            Err(FlashFailed)
        }
    }

    fn write_block(&mut self, offset: u32, block: &Block) -> Result<(), FlashFailed> {
        // SAFETY: as above.
        if unsafe { (self.write)(self.context, self.address(offset), block) } == 0 {
            Ok(())
        } else {
            Err(FlashFailed)
        }
    }
}

/// Neither zeroed memory nor, most likely, memory that was never set has this.
const BEGUN: u32 = u32::from_le_bytes(*b"load");

/// What lies in a `kernlet_upload`.
#[repr(C)]
pub struct Transfer {
    mark: u32,
    state: MaybeUninit<(Upload, Idle)>,
}

impl Transfer {
    fn resume(transfer: Option<&mut Self>) -> Result<&mut (Upload, Idle), Status> {
        let transfer = transfer.ok_or(Status::Argument)?;
        // SAFETY: only `kernlet_upload_begin` sets the mark, together with the state.
        if transfer.mark == BEGUN {
            Ok(unsafe { transfer.state.assume_init_mut() })
        } else {
            Err(Status::NotBegun)
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_open_newest(
    handle: Option<&mut Handle>,
    flash: Option<&Flash>,
    columns_hash: u32,
    scratch: *mut f32,
    words: usize,
) -> Status {
    Handle::fill(handle, || {
        let ([a, b], scratch) = (flash.ok_or(Status::Argument)?.slots()?, Array::new(scratch, words)?);
        let scratch = scratch.apart_from(&a)?.apart_from(&b)?;
        // SAFETY: the slots are mapped, an upload spares the one that the model keeps borrowed, and the
        // scratch is this call's.
        let ([a, b], scratch) = unsafe { ([a.read(), b.read()], scratch.write()) };
        let active = update::newest([a, b], scratch, suits(columns_hash, words))?;
        Ok((active.model, if active.slot == 0 { a } else { b }.as_ptr().wrapping_add(HEADER_BYTES)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_upload_begin(
    transfer: Option<&mut Transfer>,
    flash: Option<&Flash>,
    running: Option<&Handle>,
    bytes: usize,
) -> Status {
    Status::of(|| {
        let transfer = transfer.ok_or(Status::Argument)?;
        transfer.mark = 0;
        let (flash, running) = flash.zip(running).ok_or(Status::Argument)?;
        let ([a, b], (erase, write)) =
            (flash.slots()?, flash.erase.zip(flash.write).ok_or(Status::Argument)?);
        let runs_from_a =
            running.file().is_some_and(|file| Array::new(file, 1).is_ok_and(|file| file.overlaps(&a)));
        let (slot, other) = if runs_from_a { (b, a) } else { (a, b) };
        let sector_bytes = flash.sector_bytes.try_into().map_err(|_| Status::Geometry)?;
        let mut idle = Idle { slot, sector_bytes, erase, write, context: flash.context };
        // SAFETY: the other slot is mapped, and this does not write to it.
        let upload = Upload::begin(&mut idle, unsafe { other.read() }, bytes)?;
        *transfer = Transfer { mark: BEGUN, state: MaybeUninit::new((upload, idle)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_upload_write(
    transfer: Option<&mut Transfer>,
    piece: *const u8,
    bytes: usize,
) -> Status {
    Status::of(|| {
        let (upload, idle) = Transfer::resume(transfer)?;
        // SAFETY: the piece is this call's, and lies outside the slot that changes.
        let piece = unsafe { Array::new(piece, bytes)?.apart_from(&idle.slot)?.read() };
        Ok(upload.write(idle, piece)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_upload_finish(
    transfer: Option<&mut Transfer>,
    columns_hash: u32,
    scratch: *mut f32,
    words: usize,
) -> Status {
    Status::of(|| {
        let (upload, idle) = Transfer::resume(transfer)?;
        // SAFETY: the scratch is this call's, and lies outside the slot that is read.
        let scratch = unsafe { Array::new(scratch, words)?.apart_from(&idle.slot)?.write() };
        upload.finish(idle, scratch, suits(columns_hash, words))
    })
}
