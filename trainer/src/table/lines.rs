//! Text in which every line ends with a line feed, so that lines can be counted, and no row is too long.

use std::io::{self, Read};

pub(super) fn lines(text: impl Read) -> impl Read {
    Lines { text: text.chain(&b"\n"[..]), after_return: false }
}

struct Lines<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let mut kept = read;
        if self.after_return || buffer[..read].contains(&b'\r') {
            kept = 0;
            for index in 0..read {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
        }
        // No bytes would mean the end.
        if kept == 0 && read > 0 { self.read(buffer) } else { Ok(kept) }
    }
}

/// Text that ends early when its limit runs out, before one row has filled the memory.
pub(super) struct Rationed {
    pub text: io::Take<Box<dyn Read + Send>>,
    /// A sound row ends at its line feed, before the text does.
    pub ended: bool,
}

impl Read for Rationed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.text.read(buffer).inspect(|&read| self.ended = read == 0)
    }
}
