//! Opening a model into the caller's memory, and describing it.

use core::mem::MaybeUninit;
use core::ptr;

use kernlet_core::Model;

use crate::arrays::Array;
use crate::status::Status;

/// Neither zeroed memory nor, most likely, memory that was never set has this.
const OPEN: u32 = u32::from_le_bytes(*b"open");
const ANY_COLUMNS: u32 = 0;

/// What lies in a `kernlet_model`.
#[repr(C)]
pub struct Handle {
    mark: u32,
    file: *const u8,
    model: MaybeUninit<Model<'static>>,
}

impl Handle {
    /// Leaves the handle closed unless `open` gives a model, and the address of its file.
    #[inline(always)]
    pub fn fill(
        handle: Option<&mut Self>,
        open: impl FnOnce() -> Result<(Model<'static>, *const u8), Status>,
    ) -> Status {
        Status::of(|| {
            let handle = handle.ok_or(Status::Argument)?;
            handle.mark = 0;
            let (model, file) = open()?;
            *handle = Self { mark: OPEN, file, model: MaybeUninit::new(model) };
            Ok(())
        })
    }

    #[inline(always)]
    pub fn model(&self) -> Result<&Model<'static>, Status> {
        // SAFETY: only `fill` sets the mark, together with the model.
        if self.mark == OPEN { Ok(unsafe { self.model.assume_init_ref() }) } else { Err(Status::NotOpen) }
    }

    /// Where the model's file starts, if it is open.
    pub fn file(&self) -> Option<*const u8> {
        self.model().ok().map(|_| self.file)
    }
}

/// Whether a program with these columns and this much scratch can use a model.
pub fn suits(columns_hash: u32, words: usize) -> impl Fn(&Model<'_>) -> Result<(), Status> {
    move |model| {
        if columns_hash != ANY_COLUMNS {
            model.check_columns(columns_hash)?;
        }
        if model.scratch_words() <= words { Ok(()) } else { Err(Status::Scratch) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_open(
    handle: Option<&mut Handle>,
    file: *const u8,
    bytes: usize,
    columns_hash: u32,
    scratch: *mut f32,
    words: usize,
) -> Status {
    Handle::fill(handle, || {
        let scratch = Array::new(scratch, words)?;
        let bytes = Array::new(file, bytes)?.apart_from(&scratch)?;
        // SAFETY: the header asks that the bytes outlive the handle, and the scratch is this call's.
        let (bytes, scratch) = unsafe { (bytes.read(), scratch.write()) };
        let model = Model::open(bytes)?;
        suits(columns_hash, words)(&model)?;
        model.self_test(scratch)?;
        Ok((model, file))
    })
}

/// `kernlet_info`.
#[repr(C)]
pub struct Info {
    pub file: *const u8,
    pub positions: *const f32,
    pub file_bytes: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub tasks: usize,
    pub scratch_words: usize,
    pub id: u32,
    pub columns_hash: u32,
    pub classifies: bool,
    pub takes_bags: bool,
    pub takes_scans: bool,
}

#[unsafe(no_mangle)]
extern "C" fn kernlet_describe(handle: Option<&Handle>, info: Option<&mut MaybeUninit<Info>>) -> Status {
    Status::of(|| {
        let (handle, info) = handle.zip(info).ok_or(Status::Argument)?;
        let model = handle.model()?;
        let shape = model.shape();
        info.write(Info {
            file: handle.file,
            positions: model.positions().map_or(ptr::null(), <[f32]>::as_ptr),
            file_bytes: model.flash_bytes(),
            inputs: model.inputs().len(),
            outputs: model.outputs().len(),
            tasks: model.task_count(),
            scratch_words: model.scratch_words(),
            id: model.id(),
            columns_hash: model.columns_hash(),
            classifies: shape.classifies,
            takes_bags: shape.pool.is_some(),
            takes_scans: shape.subtracts,
        });
        Ok(())
    })
}
