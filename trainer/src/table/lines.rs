//! Text in which every line ends with a line feed, so that lines can be counted, and none is too long.

use std::io::{self, Read};

use crate::limits;

/// Fails once a line passes the limit, before it has filled the memory.
pub(super) fn lines(text: impl Read) -> impl Read {
    Lines { text: text.chain(&b"\n"[..]), length: 0, after_return: false }
}

struct Lines<R> {
    text: R,
    /// Of the line so far.
    length: usize,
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
        self.length =
            buffer[..kept].iter().rev().position(|&byte| byte == b'\n').unwrap_or(self.length + kept);
        if self.length >= limits::LINE_BYTES {
            return Err(io::Error::other(format!(
                "a line is longer than the limit of {} bytes",
                limits::LINE_BYTES
            )));
        }
        // No bytes would mean the end.
        if kept == 0 && read > 0 { self.read(buffer) } else { Ok(kept) }
    }
}
