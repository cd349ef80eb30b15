//! A model's place in flash: a header, and then the model.

use embedded_storage::nor_flash::NorFlash;

/// Flash is written this much at a time, which suits every write size that divides it.
pub const BLOCK_BYTES: usize = 32;
/// The size of what precedes the model: one block, so that no word of flash is written twice.
pub const HEADER_BYTES: usize = BLOCK_BYTES;

/// Erased flash is all ones and QEMU's unloaded flash all zeros, so neither has this.
const COMMITTED: [u8; 4] = *b"SLOT";

/// What one write takes. It is aligned for drivers that copy whole words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct Block(pub [u8; BLOCK_BYTES]);

/// The flash reported an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlashFailed;

/// Whole sectors of memory-mapped flash. Offsets count from the slot's start.
///
/// Any [`NorFlash`] that is also `AsRef<[u8]>` is one. Implement it directly where the sizes are
/// known only at run time.
pub trait Slot {
    /// All that the slot holds now.
    fn bytes(&self) -> &[u8];

    /// The size of a sector. Where sectors differ, a size whose multiples all lie between two of them.
    fn sector_bytes(&self) -> u32;

    /// Erases the sector that starts at `offset`.
    fn erase_sector(&mut self, offset: u32) -> Result<(), FlashFailed>;

    /// Writes at a multiple of [`BLOCK_BYTES`], where nothing has been written since the last erase.
    fn write_block(&mut self, offset: u32, block: &Block) -> Result<(), FlashFailed>;
}

impl<F: NorFlash + AsRef<[u8]>> Slot for F {
    fn bytes(&self) -> &[u8] {
        self.as_ref()
    }

    fn sector_bytes(&self) -> u32 {
        F::ERASE_SIZE as u32
    }

    fn erase_sector(&mut self, offset: u32) -> Result<(), FlashFailed> {
        self.erase(offset, offset.saturating_add(self.sector_bytes())).map_err(|_| FlashFailed)
    }

    fn write_block(&mut self, offset: u32, block: &Block) -> Result<(), FlashFailed> {
        const { assert!(BLOCK_BYTES.is_multiple_of(F::WRITE_SIZE), "the write size must divide 32") };
        self.write(offset, &block.0).map_err(|_| FlashFailed)
    }
}

/// The start of a slot that holds a model: the sequence number, its complement, zeros, and the commit word.
///
/// A write or an erase that is cut short moves bits one way only, which the complement shows. So a
/// half-erased slot cannot pass for a newer one.
pub fn header(sequence: u32) -> [u8; HEADER_BYTES] {
    let commit = u32::from_le_bytes(COMMITTED);
    bytemuck::must_cast([sequence, !sequence, 0, 0, 0, 0, 0, commit])
}

/// A slot's sequence number, if its header is whole.
pub fn sequence(slot: &[u8]) -> Option<u32> {
    let sequence = u32::from_le_bytes(*slot.first_chunk()?);
    (*slot.first_chunk()? == header(sequence)).then_some(sequence)
}
