//! Embedding a model in a program at an address where its numbers can be read in place.

/// Bytes that start at a multiple of 4.
#[repr(C, align(4))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// Like `include_bytes!`, with the alignment that [`Model::open`](crate::Model::open) needs.
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        static FILE: &$crate::Aligned<[u8]> = &$crate::Aligned(*include_bytes!($path));
        &FILE.0
    }};
}
