//! The first 16 bytes of a model: magic, version, length and checksum.

use crate::Error;

/// The format version that this crate reads, and the trainer writes.
pub const VERSION: u32 = 1;
/// The size of the header.
pub const HEADER_BYTES: usize = 16;
/// The CRC-32 of zlib and Ethernet. A static, so that flash holds its table once.
pub static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

const MAGIC: [u8; 4] = *b"KERN";

/// Every sixteenth entry of [`CRC`]'s table.
static NIBBLES: [u32; 16] = {
    let (crc, mut nibbles, mut index) = (crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC), [0; 16], 0);
    while index < 16 {
        nibbles[index] = crc.table()[0][16 * index];
        index += 1;
    }
    nibbles
};

/// The [`CRC`] of several parts, one after another.
#[inline(never)]
pub fn checksum(parts: &[&[u8]]) -> u32 {
    if cfg!(target_os = "none") {
        // Half a byte at a time, which saves a kilobyte of table.
        let step = |crc: u32| crc >> 4 ^ NIBBLES[crc as usize % 16];
        return !parts.iter().copied().flatten().fold(!0, |crc, &byte| step(step(crc ^ u32::from(byte))));
    }
    let mut digest = CRC.digest();
    parts.iter().for_each(|part| digest.update(part));
    digest.finalize()
}

/// What a model's header says of the rest.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The size of the whole model, header included.
    pub length: u32,
    /// The CRC-32 of all that follows the header.
    pub checksum: u32,
}

impl Header {
    /// The header of a model that continues with `body`.
    pub fn of(body: &[u8]) -> Self {
        Self { length: (HEADER_BYTES + body.len()) as u32, checksum: checksum(&[body]) }
    }

    /// The header as it stands in a file.
    pub fn to_bytes(self) -> [u8; HEADER_BYTES] {
        bytemuck::cast([MAGIC, VERSION.to_le_bytes(), self.length.to_le_bytes(), self.checksum.to_le_bytes()])
    }

    /// Checks the header against `bytes`, which may run on past the model, and returns the body.
    #[cold]
    #[inline(never)]
    pub(crate) fn verify(bytes: &[u8]) -> Result<(Self, &[u8]), Error> {
        if bytes.first_chunk() != Some(&MAGIC) {
            return Err(Error::NotAModel);
        }
        let found = bytes.len() as u32;
        let ([_, version, length, checksum, ..], _) = bytes.as_chunks() else {
            return Err(Error::Length { expected: HEADER_BYTES as u32, found });
        };
        let [version, length, checksum] = [*version, *length, *checksum].map(u32::from_le_bytes);
        if version != VERSION {
            return Err(Error::Version { found: version, supported: VERSION });
        }
        let body =
            bytes.get(HEADER_BYTES..length as usize).ok_or(Error::Length { expected: length, found })?;
        if self::checksum(&[body]) != checksum {
            return Err(Error::Checksum);
        }
        if !bytes.as_ptr().cast::<f32>().is_aligned() {
            return Err(Error::Misaligned);
        }
        Ok((Self { length, checksum }, body))
    }
}
