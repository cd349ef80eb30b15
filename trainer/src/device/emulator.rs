//! The real firmware under QEMU, with a model in its flash slot and its UART on a pipe.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use kernlet_core::update;
use tempfile::TempDir;

use super::trace::{Count, Counter};
use super::{Client, DeviceError, check_fit, firmware};
use crate::background::Scan;
use crate::{Board, Error, ModelFile, Progress, Queries, Result};

/// The emulator's program.
pub const QEMU: &str = "qemu-system-arm";

/// Generous, since nothing is lost on a pipe and the computer may be busy.
const PATIENCE: Duration = Duration::from_secs(20);

/// A running board. Dropping it ends the process.
pub struct Emulator {
    process: Child,
    input: ChildStdin,
    output: Receiver<Vec<u8>>,
    unread: io::Cursor<Vec<u8>>,
    /// Reads QEMU's standard error, and gives its last complaint when that ends.
    log: Option<JoinHandle<String>>,
    _folder: Option<TempDir>,
}

/// What a flash slot holds for this model.
pub fn slot_image(model: &[u8], sequence: u32) -> Vec<u8> {
    [&update::header(sequence), model].concat()
}

impl Emulator {
    /// Starts `board` with `model`, and waits until it has accepted the model.
    pub fn connect(board: &'static Board, model: &ModelFile, progress: Progress<'_>) -> Result<Client> {
        Self::connect_with(board, model, None, progress)
    }

    /// Starts `board` with these contents of its slots.
    pub fn start(board: &Board, slots: &[&[u8]], progress: Progress<'_>) -> Result<Self> {
        Self::start_with(board, slots, None, progress)
    }

    /// Runs a command that [`qemu`] or the like has made, with the board's UART on a pipe.
    pub fn run(command: Command) -> Result<Self, DeviceError> {
        Self::run_with(command, None, None)
    }

    /// A client for this board.
    pub fn client(self) -> Client {
        Client::new(self, PATIENCE)
    }

    fn connect_with(
        board: &'static Board,
        model: &ModelFile,
        counts: Option<mpsc::Sender<Count>>,
        progress: Progress<'_>,
    ) -> Result<Client> {
        check_fit(&model.open(), board)?;
        let mut client =
            Self::start_with(board, &[&slot_image(model.bytes(), 1)], counts, progress)?.client();
        client.status()?.1.map_err(DeviceError::Refused)?;
        Ok(client)
    }

    fn start_with(
        board: &Board,
        slots: &[&[u8]],
        counts: Option<mpsc::Sender<Count>>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let elf = firmware(board, progress)?;
        let folder = tempfile::tempdir().map_err(Error::file(&std::env::temp_dir()))?;
        let mut command = qemu(board, &elf);
        command.current_dir(&folder);
        for (index, (contents, region)) in slots.iter().zip(board.slots).enumerate() {
            let path = folder.path().join(format!("slot{index}"));
            std::fs::write(&path, contents).map_err(Error::file(&path))?;
            command
                .args(["-device", &format!("loader,file=slot{index},addr={:#x},force-raw=on", region.start)]);
        }
        Ok(Self::run_with(command, counts, Some(folder))?)
    }

    fn run_with(
        mut command: Command,
        counts: Option<mpsc::Sender<Count>>,
        folder: Option<TempDir>,
    ) -> Result<Self, DeviceError> {
        command
            .args(["-serial", "stdio"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if counts.is_some() {
            command.args(Counter::QEMU_ARGUMENTS);
        }
        let (mut process, output) = spawn(command).map_err(|error| DeviceError::Missing {
            tool: QEMU.into(),
            reason: error.to_string(),
            install: if cfg!(target_os = "macos") {
                "brew install qemu".into()
            } else {
                format!("sudo apt-get install --no-install-recommends {QEMU}")
            },
        })?;
        let (input, log) = process.stdin.take().zip(process.stderr.take()).expect("both were piped");
        let log = thread::spawn(move || {
            let (mut counter, mut complaint) = (Counter::default(), String::new());
            for line in BufReader::with_capacity(1 << 16, log).lines().map_while(Result::ok) {
                if let (Some(count), Some(counts)) = (counter.read(&line), &counts) {
                    counts.send(count).ok();
                } else if line.starts_with("qemu") {
                    complaint = line;
                }
            }
            complaint
        });
        Ok(Self { process, input, output, unread: io::Cursor::default(), log: Some(log), _folder: folder })
    }

    /// Another end to write to the board's UART through.
    #[cfg(unix)]
    pub(super) fn input(&self) -> io::Result<std::fs::File> {
        Ok(std::os::fd::AsFd::as_fd(&self.input).try_clone_to_owned()?.into())
    }

    fn ended(&mut self) -> io::Error {
        let complaint = self.log.take().and_then(|log| log.join().ok()).unwrap_or_default();
        io::Error::other(format!("the emulator has stopped. {complaint}"))
    }
}

/// QEMU's command line for running an ELF file on `board`.
pub fn qemu(board: &Board, elf: &Path) -> Command {
    let mut command = Command::new(QEMU);
    command.args(["-machine", board.machine, "-nodefaults", "-display", "none", "-kernel"]).arg(elf);
    command
}

/// Starts the process from the thread that reads its output, which therefore lives as long as it does.
fn spawn(mut command: Command) -> io::Result<(Child, Receiver<Vec<u8>>)> {
    #[cfg(target_os = "linux")]
    end_with_this_thread(&mut command);
    let ((started, process), (sender, output)) = (mpsc::channel(), mpsc::channel());
    thread::spawn(move || {
        let mut process = command.spawn();
        let stdout = process.as_mut().ok().and_then(|process| process.stdout.take());
        started.send(process).ok();
        let (Some(mut stdout), mut buffer) = (stdout, [0; 4096]) else { return };
        while let Ok(count @ 1..) = stdout.read(&mut buffer) {
            sender.send(buffer[..count].to_vec()).ok();
        }
    });
    Ok((process.recv().map_err(io::Error::other)??, output))
}

/// Has the kernel end the child even if this program is killed, and never gets to drop it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn end_with_this_thread(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: between fork and exec the closure makes one system call, and neither allocates nor locks.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        })
    };
}

impl Read for Emulator {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.fill_buf()?.is_empty() {
            match self.output.recv_timeout(Client::POLL) {
                Ok(bytes) => self.unread = io::Cursor::new(bytes),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended()),
            }
        }
        self.unread.read(buffer)
    }
}

impl Write for Emulator {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input
            .write(bytes)
            .map_err(|error| if error.kind() == ErrorKind::BrokenPipe { self.ended() } else { error })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // Either fails only if the process has already gone.
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// What was counted on an emulated board.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    /// One whole prediction, or the finishing of a bag.
    pub prediction: Count,
    /// An item of a bag, after the first.
    pub item: Option<Count>,
}

/// Counts a prediction on the emulated board, for the model's first test vector.
pub fn measure(board: &'static Board, file: &ModelFile, progress: Progress<'_>) -> Result<Measured> {
    let model = file.open();
    let items = model.bag_column().map(|_| 2);
    let queries = Queries {
        tasks: model.test_task(0).into_iter().collect(),
        bags: items.into_iter().collect(),
        ..Queries::new(model.test_inputs().repeat(items.unwrap_or(1)))
    };
    let counts = measure_each(board, file, &queries, progress)?;
    Ok(Measured { prediction: counts[counts.len() - 1], item: items.map(|_| counts[1]) })
}

/// Counts each of `queries` on the emulated board. A bag's count follows those of its items.
pub fn measure_each(
    board: &'static Board,
    file: &ModelFile,
    queries: &Queries,
    progress: Progress<'_>,
) -> Result<Vec<Count>> {
    counted(board, file, progress, |client| {
        Ok(client.predict(&file.open(), queries)?.rows().len() + queries.bags.iter().sum::<usize>())
    })
}

/// Counts a scan on the emulated board: its beginning, each sample, and its reading.
pub fn measure_scan(
    board: &'static Board,
    file: &ModelFile,
    scan: &Scan,
    progress: Progress<'_>,
) -> Result<Vec<Count>> {
    counted(board, file, progress, |client| Ok(client.subtract(&file.open(), scan)?.residuals.len() + 2))
}

/// `work` says how many of its requests the firmware marks.
fn counted(
    board: &'static Board,
    file: &ModelFile,
    progress: Progress<'_>,
    work: impl FnOnce(&mut Client) -> Result<usize>,
) -> Result<Vec<Count>> {
    let (sender, counts) = mpsc::channel();
    let mut client = Emulator::connect_with(board, file, Some(sender), progress)?;
    let marked = work(&mut client)?;
    // Every other count is of the time between two requests.
    let counts =
        (0..2 * marked).skip(1).map(|_| counts.recv_timeout(PATIENCE)).collect::<Result<Vec<_>, _>>();
    let silent = |_| DeviceError::Link(io::Error::other("the emulator's trace shows no prediction"));
    Ok(counts.map_err(silent)?.into_iter().step_by(2).collect())
}
