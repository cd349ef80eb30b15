//! C's pointers and lengths as slices, after every check that can be made of them.

use core::slice;

use crate::status::Status;

/// An array of the caller's that is not null, is aligned, and does not run off the end of memory.
#[derive(Clone, Copy)]
pub struct Array<T> {
    start: *const T,
    length: usize,
}

impl<T> Array<T> {
    #[inline(always)]
    pub fn new(start: *const T, length: usize) -> Result<Self, Status> {
        let fits = length <= isize::MAX as usize / size_of::<T>()
            && start.addr().checked_add(length * size_of::<T>()).is_some();
        if fits && !start.is_null() && start.is_aligned() {
            Ok(Self { start, length })
        } else {
            Err(Status::Argument)
        }
    }

    #[inline(always)]
    pub fn overlaps<U>(&self, other: &Array<U>) -> bool {
        self.start.addr() < other.end() && other.start.addr() < self.end()
    }

    /// The same array, unless it overlaps `other`.
    #[inline(always)]
    pub fn apart_from<U>(self, other: &Array<U>) -> Result<Self, Status> {
        if self.overlaps(other) { Err(Status::Argument) } else { Ok(self) }
    }

    fn end(&self) -> usize {
        self.start.wrapping_add(self.length).addr()
    }

    /// # Safety
    /// The array must exist, and nothing may write to it during `'a`.
    pub unsafe fn read<'a>(self) -> &'a [T] {
        // SAFETY: `new` and the caller have met its conditions between them.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }

    /// # Safety
    /// The array must be writable, and nothing else may use it during `'a`.
    pub unsafe fn write<'a>(self) -> &'a mut [T] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts_mut(self.start.cast_mut(), self.length) }
    }
}

/// A query's inputs and its scratch. Passing one answer's values straight to the next model is refused
/// here, if both use the same scratch.
///
/// # Safety
/// As for [`Array::read`] and [`Array::write`].
#[inline(always)]
pub unsafe fn inputs_and_scratch<'a>(
    inputs: *const f32,
    count: usize,
    scratch: Array<f32>,
) -> Result<(&'a [f32], &'a mut [f32]), Status> {
    let inputs = Array::new(inputs, count)?.apart_from(&scratch)?;
    // SAFETY: they are apart, and the caller promises the rest.
    Ok(unsafe { (inputs.read(), scratch.write()) })
}
