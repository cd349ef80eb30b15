//! Messages on the wire: postcard, then a CRC-32, in COBS, between zero bytes.

use crc::{CRC_32_ISO_HDLC, Crc, Digest, NoTable};
use kernlet_core::format::checksum;
use postcard::ser_flavors::{Cobs, Flavor, Slice};
use serde::Serialize;

use crate::protocol::{Envelope, VERSION};

/// The size of a buffer for any message with up to `values` numbers.
pub const fn capacity(values: usize) -> usize {
    const OTHER_FIELDS: usize = 96;
    cobs::max_encoding_length(4 * values + OTHER_FIELDS)
}

/// Writes a message's frame into `buffer`, if it fits. The leading zero ends any noise before it.
#[cold]
pub fn encode<'b>(sequence: u16, message: &impl Serialize, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    let (start, rest) = buffer.split_first_mut()?;
    *start = 0;
    let flavour = Sealed { cobs: Cobs::try_new(Slice::new(rest)).ok()?, digest: CRC.digest() };
    let envelope = Envelope { version: VERSION, sequence };
    let length = postcard::serialize_with_flavor(&(envelope, message), flavour).ok()?.len();
    buffer.get(..=length)
}

static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// Ends a message with its CRC. Postcard's own way needs a table and is inlined at each field: 5 KiB of flash.
struct Sealed<'b> {
    cobs: Cobs<Slice<'b>>,
    digest: Digest<'static, u32, NoTable>,
}

impl<'b> Flavor for Sealed<'b> {
    type Output = &'b mut [u8];

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.digest.update(bytes);
        self.cobs.try_extend(bytes)
    }

    fn finalize(mut self) -> postcard::Result<Self::Output> {
        self.try_extend(&self.digest.clone().finalize().to_le_bytes())?;
        self.cobs.finalize()
    }
}

/// Gathers bytes into frames, in a buffer that its owner lends it.
#[derive(Debug, Default)]
pub struct Gatherer {
    /// Counts on past the buffer's end, so that an oversized frame is dropped whole.
    length: usize,
}

impl Gatherer {
    /// Takes one byte. If it ends a sound frame, returns the envelope and the message's postcard.
    pub fn push<'b>(&mut self, byte: u8, buffer: &'b mut [u8]) -> Option<(Envelope, &'b [u8])> {
        if byte != 0 {
            if let Some(place) = buffer.get_mut(self.length) {
                *place = byte;
            }
            self.length = self.length.saturating_add(1);
            return None;
        }
        let frame = buffer.get_mut(..core::mem::take(&mut self.length))?;
        let length = cobs::decode_in_place(frame).ok()?;
        let (contents, expected) = frame.get(..length)?.split_last_chunk()?;
        if checksum(&[contents]) != u32::from_le_bytes(*expected) {
            return None;
        }
        postcard::take_from_bytes(contents).ok()
    }
}
