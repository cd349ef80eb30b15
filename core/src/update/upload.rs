//! Writing a new model into the idle slot, a piece at a time.

use super::choose::checked;
use super::{BLOCK_BYTES, Block, HEADER_BYTES, Slot, UpdateError, header, sequence};
use crate::Model;

/// How far an upload has come. Every call must be given the same slot.
///
/// It is plain numbers, and borrows nothing. The default, all zeros, is an upload that is closed.
#[derive(Clone, Debug, Default)]
pub struct Upload {
    /// The bytes since the last whole block.
    pending: Block,
    sequence: u32,
    /// Of the model.
    length: u32,
    received: u32,
    /// Where the erased sectors end, or 0 if the upload is closed.
    erased: u32,
}

impl Upload {
    /// Empties `idle` for a model of `length` bytes, which will be newer than the one in `other`.
    ///
    /// Only the first sector is erased now. Each of the rest is erased when the model reaches it.
    pub fn begin(idle: &mut impl Slot, other: &[u8], length: usize) -> Result<Self, UpdateError> {
        let (bytes, sector) = (idle.bytes().len(), idle.sector_bytes() as usize);
        let is_whole = bytes.checked_rem(sector) == Some(0) && sector.is_multiple_of(BLOCK_BYTES);
        let available = bytes.checked_sub(HEADER_BYTES).filter(|_| is_whole && u32::try_from(bytes).is_ok());
        let available = available.ok_or(UpdateError::Geometry)? as u32;
        let length = u32::try_from(length).unwrap_or(u32::MAX);
        if length > available {
            return Err(UpdateError::TooLarge { needed: length, available });
        }
        idle.erase_sector(0)?;
        let sequence = sequence(other).unwrap_or(0).wrapping_add(1);
        Ok(Self { sequence, length, erased: sector as u32, ..Self::default() })
    }

    /// The number of bytes so far, unless the upload is closed.
    pub fn received(&self) -> Option<u32> {
        (self.erased > 0).then_some(self.received)
    }

    /// Adds the next bytes of the model, however many. A failure of the flash closes the upload.
    pub fn write(&mut self, idle: &mut impl Slot, bytes: &[u8]) -> Result<(), UpdateError> {
        let received = self.received().ok_or(UpdateError::Closed)?;
        let found = received.saturating_add(u32::try_from(bytes.len()).unwrap_or(u32::MAX));
        if found > self.length {
            return Err(UpdateError::Length { expected: self.length, found });
        }
        for &byte in bytes {
            let place = self.received as usize % BLOCK_BYTES;
            let offset = self.received - place as u32 + HEADER_BYTES as u32;
            self.pending.0[place] = byte;
            self.received += 1;
            if place == BLOCK_BYTES - 1 || self.received == self.length {
                self.pending.0.iter_mut().skip(place + 1).for_each(|padding| *padding = 0xff);
                // Closed until the block is in: one that failed cannot be written again.
                let mut erased = core::mem::take(&mut self.erased);
                if offset == erased {
                    idle.erase_sector(offset)?;
                    erased += idle.sector_bytes();
                }
                idle.write_block(offset, &self.pending)?;
                self.erased = erased;
            }
        }
        Ok(())
    }

    /// Checks the model as it stands in flash, as [`newest`](super::newest) will, and commits it.
    ///
    /// Unless bytes are still missing, this closes the upload.
    pub fn finish<E: From<UpdateError>>(
        &mut self,
        idle: &mut impl Slot,
        scratch: &mut [f32],
        mut accept: impl FnMut(&Model<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let received = self.received().ok_or(UpdateError::Closed)?;
        if received != self.length {
            return Err(UpdateError::Length { expected: self.length, found: received }.into());
        }
        self.erased = 0;
        let file = idle.bytes().get(HEADER_BYTES..).and_then(|rest| rest.get(..received as usize));
        checked(file.ok_or(UpdateError::Geometry)?, scratch, &mut accept)?;
        idle.write_block(0, &Block(header(self.sequence))).map_err(UpdateError::from)?;
        if sequence(idle.bytes()) == Some(self.sequence) { Ok(()) } else { Err(UpdateError::Flash.into()) }
    }
}
