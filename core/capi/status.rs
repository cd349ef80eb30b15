//! The core's errors as C's numbers.

use core::ffi::c_char;

use kernlet_core::Error;
use kernlet_core::update::UpdateError;

macro_rules! statuses {
    ($($name:ident $text:literal,)*) => {
        /// `kernlet_status`, in the header's order.
        #[derive(Clone, Copy)]
        #[repr(i32)]
        pub enum Status { $($name,)* }

        const TEXTS: &[&core::ffi::CStr] = &[$($text,)*];
    };
}

statuses! {
    Ok c"ok",
    Argument c"argument: a pointer is null or misaligned, or two buffers overlap",
    NotOpen c"not open: the model must be opened first",
    NotBegun c"not begun: the bag, scan or upload was not begun, or has ended",
    Scratch c"scratch: too short for the model",
    NotAModel c"not a model",
    Unsupported c"unsupported: the model's version or one of its stages is not in this library",
    Damaged c"damaged: the model is cut short or altered",
    Misaligned c"misaligned: the model must start at a multiple of 4",
    Columns c"columns: not those that the program was built for",
    SelfTest c"self test: this processor gives other bits than training did",
    Kind c"kind: the model is of another kind than the call needs",
    InputCount c"input count: not the model's",
    Input c"input: not a finite number, or none of its categories",
    Overflow c"overflow: the inputs are too far from the training data",
    Task c"task: the model needs one of its tasks",
    Position c"position: outside the trained ones",
    ItemCount c"item count: the bag is empty, or full",
    ScanGap c"scan gap: the scan misses part of the profile",
    NoModel c"no model: both slots are empty",
    Geometry c"geometry: the slots must be apart and of whole sectors, and a sector of whole blocks",
    TooLarge c"too large: the model does not fit a slot",
    UploadLength c"upload length: not the number of bytes that was announced",
    Flash c"flash: it could not be erased or written",
    Unknown c"unknown: not a status of this library",
}

impl Status {
    /// Runs the body of a function.
    #[inline(always)]
    pub fn of(body: impl FnOnce() -> Result<(), Self>) -> Self {
        body().err().unwrap_or(Self::Ok)
    }
}

impl From<Error> for Status {
    #[cold]
    fn from(error: Error) -> Self {
        match error {
            Error::NotAModel => Self::NotAModel,
            Error::Version { .. } | Error::UnknownStage(_) => Self::Unsupported,
            Error::Length { .. } | Error::Checksum | Error::Malformed => Self::Damaged,
            Error::Misaligned => Self::Misaligned,
            Error::Columns { .. } => Self::Columns,
            Error::SelfTest { .. } => Self::SelfTest,
            Error::Scratch { .. } => Self::Scratch,
            Error::InputCount { .. } => Self::InputCount,
            Error::NonFiniteInput { .. } | Error::NonFiniteSample | Error::Category { .. } => Self::Input,
            Error::Overflow => Self::Overflow,
            Error::Task { .. } => Self::Task,
            Error::Position => Self::Position,
            Error::NoCurve | Error::OnlyBags | Error::NoBags | Error::NoBackground => Self::Kind,
            Error::EmptyBag | Error::FullBag => Self::ItemCount,
            Error::NoScan => Self::NotBegun,
            Error::ScanGap { .. } => Self::ScanGap,
            _ => Self::Unknown,
        }
    }
}

impl From<UpdateError> for Status {
    #[cold]
    fn from(error: UpdateError) -> Self {
        match error {
            UpdateError::Model(error) => error.into(),
            UpdateError::Empty => Self::NoModel,
            UpdateError::Geometry => Self::Geometry,
            UpdateError::TooLarge { .. } => Self::TooLarge,
            UpdateError::Length { .. } => Self::UploadLength,
            UpdateError::Flash => Self::Flash,
            UpdateError::Closed => Self::NotBegun,
            _ => Self::Unknown,
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn kernlet_status_text(status: i32) -> *const c_char {
    TEXTS[(status as usize).min(Status::Unknown as usize)].as_ptr()
}
