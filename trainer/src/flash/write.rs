//! Writing a plan through a probe.

use probe_rs::config::TargetSelector;
use probe_rs::flashing::{self, DownloadOptions, FlashProgress, ProgressEvent, ProgressOperation};
use probe_rs::probe::Probe;
use probe_rs::{Permissions, Session};

use super::plan::Destination;
use super::survey::Survey;
use super::{FlashError, Plan, explain};
use crate::Progress;

/// How to write. The default is the careful way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Erase contents that are not kernlet's.
    pub overwrite: bool,
    /// Make every check, and write nothing.
    pub dry_run: bool,
    /// Hold the reset pin while connecting, for a chip whose firmware turns the debug port off.
    pub under_reset: bool,
}

impl Plan {
    /// Checks the chip and its contents, then erases, writes, reads back, and resets the chip.
    pub fn write(&self, probe: Probe, options: Options, progress: Progress<'_>) -> Result<(), FlashError> {
        progress.report("connecting", 0.0);
        let mut session = self.attach(probe, options).map_err(|error| self.unreachable(&error))?;
        let core = session.target().core_index_by_address(self.slots[0].start.into()).unwrap_or(0);
        {
            let mut survey =
                Survey { plan: self, core: session.core(core).map_err(|error| self.unreachable(&error))? };
            survey.check_chip()?;
            if !options.overwrite {
                survey.check_contents(progress.part(0.0, 0.2))?;
            }
        }
        self.load(&mut session, options, progress.part(0.2, 1.0)).map_err(|error| match error {
            flashing::FlashError::Verify => FlashError::ReadBack,
            other => FlashError::Write(explain(&other)),
        })?;
        if options.dry_run {
            return Ok(());
        }
        // The loader leaves the processor halted.
        session
            .core(core)
            .and_then(|mut core| core.reset())
            .map_err(|error| FlashError::Reset(explain(&error)))
    }

    fn attach(&self, probe: Probe, options: Options) -> Result<Session, probe_rs::Error> {
        let chip = match &self.destination {
            Destination::Board { board, .. } => TargetSelector::from(board.chip),
            Destination::Chip(chip) => TargetSelector::Specified(*chip.clone()),
        };
        // These do not allow the erasing of a whole chip, which some need before they can be attached to.
        let permissions = Permissions::new();
        if options.under_reset {
            probe.attach_under_reset(chip, permissions)
        } else {
            probe.attach(chip, permissions)
        }
    }

    fn unreachable(&self, error: &probe_rs::Error) -> FlashError {
        match error {
            probe_rs::Error::MissingPermissions(_) => FlashError::Locked(self.chip().into()),
            _ => FlashError::Attach { chip: self.chip().into(), reason: explain(error) },
        }
    }

    /// The loader erases every sector that a part touches, and no other, before it writes any.
    fn load(
        &self,
        session: &mut Session,
        options: Options,
        progress: Progress<'_>,
    ) -> Result<(), flashing::FlashError> {
        let mut loader = session.target().flash_loader();
        for part in &self.parts {
            let mut bytes = part.bytes.clone();
            if let [only] = self.slots[..] {
                // The end of a longer model would pass for someone else's data next time.
                bytes.resize(only.bytes, self.erased);
            }
            loader.add_data(part.address.into(), &bytes)?;
        }
        let mut download = DownloadOptions::new();
        (download.verify, download.dry_run) = (true, options.dry_run);
        let (mut total, mut done) = (0, 0);
        download.progress = FlashProgress::new(move |event| match event {
            ProgressEvent::AddProgressBar { total: Some(bytes), .. } => total += bytes,
            ProgressEvent::Progress { operation, size, .. } => {
                done += size;
                let activity = match operation {
                    ProgressOperation::Erase => "erasing",
                    ProgressOperation::Program => "writing",
                    ProgressOperation::Fill | ProgressOperation::Verify => "reading back",
                };
                progress.report(activity, done as f64 / total.max(done) as f64);
            }
            _ => {}
        });
        loader.commit(session, download)
    }
}
