//! Bags and scans, whose state stays in the caller's scratch from one call to the next.

use core::mem::MaybeUninit;
use core::ptr;

use kernlet_core::Model;

use crate::arrays::{Array, inputs_and_scratch};
use crate::model::Handle;
use crate::predict::{Answer, Selector};
use crate::status::Status;

/// What lies in a `kernlet_bag` or a `kernlet_scan`. With no handle, it has not been begun.
#[repr(C)]
pub struct Stream {
    handle: *const Handle,
    scratch: MaybeUninit<Array<f32>>,
    /// An update may open another model in the same handle.
    id: u32,
}

impl Stream {
    #[inline(always)]
    fn begin(
        stream: Option<&mut Self>,
        handle: Option<&Handle>,
        scratch: Result<Array<f32>, Status>,
        begin: impl FnOnce(&Model<'_>, Array<f32>) -> Result<(), Status>,
    ) -> Status {
        Status::of(|| {
            let stream = stream.ok_or(Status::Argument)?;
            stream.handle = ptr::null();
            let (handle, scratch) = (handle.ok_or(Status::Argument)?, scratch?);
            let model = handle.model()?;
            begin(model, scratch)?;
            *stream = Self { handle, scratch: MaybeUninit::new(scratch), id: model.id() };
            Ok(())
        })
    }

    /// # Safety
    /// The stream must be zeros or have been given to `begin`, whose handle must still exist.
    #[inline(always)]
    unsafe fn resume(stream: Option<&Self>) -> Result<(&Model<'static>, Array<f32>), Status> {
        let stream = stream.ok_or(Status::Argument)?;
        // SAFETY: the caller's promise.
        let model = unsafe { stream.handle.as_ref() }.ok_or(Status::NotBegun)?.model()?;
        // SAFETY: `begin` sets the scratch together with the handle.
        if model.id() == stream.id {
            Ok((model, unsafe { stream.scratch.assume_init() }))
        } else {
            Err(Status::NotBegun)
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_bag_begin(
    bag: Option<&mut Stream>,
    handle: Option<&Handle>,
    scratch: *mut f32,
    words: usize,
) -> Status {
    Stream::begin(bag, handle, Array::new(scratch, words), |model, scratch| {
        // SAFETY: the header lends the scratch to the bag.
        model.begin(unsafe { scratch.write() })?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_bag_push(bag: Option<&Stream>, item: *const f32, count: usize) -> Status {
    Status::of(|| {
        // SAFETY: the header lends the model and the scratch to the bag, and the item to this call.
        let (model, (item, scratch)) = unsafe {
            let (model, scratch) = Stream::resume(bag)?;
            (model, inputs_and_scratch(item, count, scratch)?)
        };
        model.resume(scratch)?.push(item)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_bag_finish(
    bag: Option<&Stream>,
    selector: Option<&Selector>,
    answer: Option<&mut MaybeUninit<Answer>>,
) -> Status {
    Answer::fill(answer, || {
        // SAFETY: the header lends the model and the scratch to the bag.
        let (model, scratch) =
            unsafe { Stream::resume(bag).map(|(model, scratch)| (model, scratch.write()))? };
        let (task, position) = Selector::read(selector, model);
        let pooled = model.resume(scratch)?.finish(task, position)?;
        Ok(Answer::new(pooled.prediction, pooled.count))
    })
}

/// `kernlet_overload`.
#[repr(C)]
pub struct Overload {
    pub value: f32,
    pub margin: f32,
    pub unfamiliar: bool,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_scan_begin(
    scan: Option<&mut Stream>,
    handle: Option<&Handle>,
    inputs: *const f32,
    count: usize,
    scratch: *mut f32,
    words: usize,
) -> Status {
    Stream::begin(scan, handle, Array::new(scratch, words), |model, scratch| {
        // SAFETY: the header lends the scratch to the scan, and the inputs to this call.
        let (inputs, scratch) = unsafe { inputs_and_scratch(inputs, count, scratch)? };
        model.begin_scan(inputs, scratch)?;
        Ok(())
    })
}

/// # Safety
/// As for [`Stream::resume`], and nothing else may use its scratch meanwhile.
#[inline(always)]
unsafe fn resume_scan(scan: Option<&Stream>) -> Result<kernlet_core::Scan<'_>, Status> {
    // SAFETY: the caller's promise.
    let (model, scratch) = unsafe { Stream::resume(scan).map(|(model, scratch)| (model, scratch.write()))? };
    Ok(model.resume_scan(scratch)?)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_scan_push(
    scan: Option<&Stream>,
    position: f32,
    value: f32,
    residual: Option<&mut MaybeUninit<f32>>,
) -> Status {
    // SAFETY: the header lends the model and the scratch to the scan.
    let found = unsafe { resume_scan(scan) }.and_then(|mut scan| Ok(scan.push(position, value)?));
    if let Some(residual) = residual {
        residual.write(found.unwrap_or(f32::NAN));
    }
    Status::of(|| found.map(drop))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kernlet_scan_finish(
    scan: Option<&Stream>,
    overload: Option<&mut MaybeUninit<Overload>>,
) -> Status {
    Status::of(|| {
        let none = Overload { value: f32::NAN, margin: f32::NAN, unfamiliar: true };
        let overload = overload.ok_or(Status::Argument)?.write(none);
        // SAFETY: as above.
        let kernlet_core::Overload { value, margin, unfamiliar } = unsafe { resume_scan(scan) }?.finish()?;
        *overload = Overload { value, margin: margin.unwrap_or(f32::NAN), unfamiliar };
        Ok(())
    })
}
