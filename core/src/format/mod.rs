//! The model file, as specified in `docs/format.md`: a header, a list of stages, and their numbers.

mod aligned;
mod description;
mod header;
mod names;

pub use aligned::Aligned;
pub(crate) use description::Description;
pub use description::tag;
pub use header::{CRC, HEADER_BYTES, Header, VERSION, checksum};
pub use names::Names;
