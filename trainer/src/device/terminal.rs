//! An emulated board behind a pseudo-terminal, which other programs open like any serial port.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use serialport::{SerialPort, TTYPort};

use super::{DeviceError, Emulator};

/// A board and its port.
pub struct Terminal {
    board: Emulator,
    near: TTYPort,
    /// Held open, so that the port outlasts each of its users.
    far: TTYPort,
}

impl Emulator {
    /// Gives the board a serial port.
    pub fn terminal(self) -> Result<Terminal, DeviceError> {
        let (mut near, far) = TTYPort::pair().map_err(io::Error::from)?;
        near.set_timeout(Duration::from_secs(60)).map_err(io::Error::from)?;
        Ok(Terminal { board: self, near, far })
    }
}

impl Terminal {
    /// The port's path.
    pub fn port(&self) -> String {
        self.far.name().unwrap_or_default()
    }

    /// Carries bytes both ways until the emulator stops, and says why it did.
    pub fn serve(mut self) -> DeviceError {
        let requests = self.near.try_clone_native().map_err(io::Error::from).and_then(|mut port| {
            let mut input = self.board.input()?;
            std::thread::Builder::new().spawn(move || carry(&mut port, &mut input))
        });
        requests.err().unwrap_or_else(|| carry(&mut self.board, &mut self.near)).into()
    }
}

/// A wait that times out is no failure: the board is idle, or nobody is listening to it.
fn carry(from: &mut impl Read, to: &mut impl Write) -> io::Error {
    let mut buffer = [0; 4096];
    loop {
        match from.read(&mut buffer).and_then(|count| to.write_all(&buffer[..count]).map(|()| count)) {
            Ok(0) => return ErrorKind::UnexpectedEof.into(),
            Err(error) if !matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                return error;
            }
            _ => {}
        }
    }
}
