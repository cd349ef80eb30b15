//! The sizes and offsets that Rust has for the header's structs. `tests/c/checks.c` compares them with
//! C's, on each target.

use core::mem::offset_of;

use kernlet_core::update::Block;

use crate::model::{Handle, Info};
use crate::predict::{Answer, Selector};
use crate::streams::{Overload, Stream};
use crate::update::{Flash, Transfer};

/// The room that the header gives each opaque struct. A build whose own does not fit it fails.
const fn room<Own, Opaque>() -> usize {
    assert!(size_of::<Own>() <= size_of::<Opaque>() && align_of::<Own>() <= align_of::<Opaque>());
    size_of::<Opaque>()
}

macro_rules! layout {
    ($($own:ty as $opaque:ty,)* ; $($name:ident { $($field:ident)* })*) => {
        &[$(room::<$own, $opaque>(),)* $(size_of::<$name>(), $(offset_of!($name, $field),)*)*]
    };
}

const LAYOUT: &[usize] = layout! {
    Handle as [usize; 64],
    Stream as [usize; 4],
    Stream as [usize; 4],
    Transfer as [u64; 16],
    Block as [u64; 4],
    ;
    Info {
        file positions file_bytes inputs outputs tasks scratch_words id columns_hash
        classifies takes_bags takes_scans
    }
    Selector { task position }
    Answer { values value_count margins margin_count class_index relevant_count unfamiliar }
    Overload { value margin unfamiliar }
    Flash { slots slot_bytes sector_bytes erase write context }
};

/// One entry of the list, or the largest number beyond its end.
#[unsafe(no_mangle)]
extern "C" fn kernlet_layout(index: usize) -> usize {
    LAYOUT.get(index).copied().unwrap_or(usize::MAX)
}
