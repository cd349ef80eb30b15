//! A slot of NOR flash in memory, which panics at anything that a chip with ECC would not allow.

use std::ops::Range;

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// With words of `WRITE` bytes and sectors of `ERASE`.
#[derive(Clone)]
pub struct Flash<const WRITE: usize, const ERASE: usize> {
    words: Vec<u32>,
    /// For each word of the flash, whether it has been erased and not written since.
    is_fresh: Vec<bool>,
    /// Each erase and write: where, and what it left there.
    pub log: Vec<(Range<usize>, Vec<u8>)>,
    /// The place in the log at which the flash stops working.
    pub fails_at: Option<usize>,
}

impl<const WRITE: usize, const ERASE: usize> Flash<WRITE, ERASE> {
    /// `contents`, and then ones. Even those must be erased before a write: they may be an erase that was cut short.
    pub fn holding(contents: &[u8], bytes: usize) -> Self {
        let mut flash = Self {
            words: vec![!0; bytes / 4],
            is_fresh: vec![false; bytes / WRITE],
            log: Vec::new(),
            fails_at: None,
        };
        flash.bytes_mut()[..contents.len()].copy_from_slice(contents);
        flash
    }

    /// For changes that no program makes.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.words)
    }

    fn change(&mut self, offset: u32, bytes: Vec<u8>, is_erase: bool) -> Result<(), NorFlashErrorKind> {
        let range = offset as usize..offset as usize + bytes.len();
        let fresh = &mut self.is_fresh[range.start / WRITE..range.end / WRITE];
        assert!(is_erase || !fresh.contains(&false), "{range:?} is written without an erase");
        let fails = self.fails_at.take_if(|place| *place == self.log.len()).is_some();
        fresh.fill(is_erase && !fails);
        if fails {
            return Err(NorFlashErrorKind::Other);
        }
        self.bytes_mut()[range.clone()].copy_from_slice(&bytes);
        self.log.push((range, bytes));
        Ok(())
    }
}

impl<const WRITE: usize, const ERASE: usize> AsRef<[u8]> for Flash<WRITE, ERASE> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }
}

impl<const WRITE: usize, const ERASE: usize> ErrorType for Flash<WRITE, ERASE> {
    type Error = NorFlashErrorKind;
}

impl<const WRITE: usize, const ERASE: usize> ReadNorFlash for Flash<WRITE, ERASE> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.copy_from_slice(&self.as_ref()[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.as_ref().len()
    }
}

impl<const WRITE: usize, const ERASE: usize> NorFlash for Flash<WRITE, ERASE> {
    const WRITE_SIZE: usize = WRITE;
    const ERASE_SIZE: usize = ERASE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to).unwrap();
        self.change(from, vec![0xff; (to - from) as usize], true)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len()).unwrap();
        self.change(offset, bytes.to_vec(), false)
    }
}
