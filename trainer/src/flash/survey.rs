//! Looking before erasing: that the chip is the right one, and that what it holds is kernlet's.

use kernlet_core::format::HEADER_BYTES as MODEL_HEADER_BYTES;
use kernlet_core::update::{self, HEADER_BYTES};
use kernlet_core::{Error, Model};
use kernlet_firmware::board::{MARK, MARK_OFFSET};
use probe_rs::{Core, CoreType, MemoryInterface};

use super::plan::{Destination, RETIRED};
use super::{FlashError, Plan, Region, explain};
use crate::Progress;

/// A plan, and the chip that it is about to be written to. Nothing here writes.
pub struct Survey<'a> {
    pub plan: &'a Plan,
    pub core: Core<'a>,
}

impl Survey<'_> {
    /// probe-rs takes the chip's name on trust, and would run one chip's flash routines on another.
    pub fn check_chip(&mut self) -> Result<(), FlashError> {
        let wrong = |difference| FlashError::WrongChip { chip: self.plan.chip().into(), difference };
        let expected = architecture(self.core.core_type());
        let mut read = |name: &str, address: u32, mask: u32| match self.core.read_word_32(address.into()) {
            Ok(word) => Ok((word & mask) >> mask.trailing_zeros()),
            Err(error) => Err(wrong(format!("its {name} cannot be read ({})", explain(&error)))),
        };
        if let Some(expected) = expected
            && let Some(found) = architecture_of_part(read("CPUID", 0xe000_ed00, 0xfff0)?)
            && found != expected
        {
            return Err(wrong(format!("its processor is {found}, not {expected}")));
        }
        let Destination::Board { board, .. } = self.plan.destination else { return Ok(()) };
        for signature in board.signatures {
            let (name, value) = (signature.name, signature.value);
            let found = read(name, signature.address, signature.mask)?;
            if found != value {
                return Err(wrong(format!("its {name} is {found} ({found:#x}), not {value} ({value:#x})")));
            }
        }
        Ok(())
    }

    /// Checks all of each slot, since uploads will later erase what this write does not.
    pub fn check_contents(&mut self, progress: Progress<'_>) -> Result<(), FlashError> {
        let mut unclaimed = Vec::new();
        if let Destination::Board { board, with_firmware } = self.plan.destination {
            if self.read(board.firmware.start + MARK_OFFSET, MARK.len())? == MARK {
                return Ok(());
            } else if !with_firmware {
                return Err(FlashError::NoFirmware);
            }
            unclaimed.push(board.firmware);
        }
        for &slot in &self.plan.slots {
            let start = self.read(slot.start, HEADER_BYTES + MODEL_HEADER_BYTES)?;
            // An upload that was cut short leaves a model with no header.
            let takes_updates = update::sequence(&start).is_some()
                || start.starts_with(RETIRED)
                || model_bytes(&start[HEADER_BYTES..]).is_some();
            if !takes_updates {
                let model = model_bytes(&start).unwrap_or(0).min(slot.bytes);
                unclaimed.push(Region { start: slot.start + model as u32, bytes: slot.bytes - model });
            } else if self.plan.slots.len() == 1 {
                return Err(FlashError::OneOfTwo(slot.start));
            }
        }

        const STEP: usize = 4096;
        let (total, mut done) = (unclaimed.iter().map(|region| region.bytes).sum::<usize>(), 0);
        for region in unclaimed {
            for address in (region.start..region.end()).step_by(STEP) {
                progress.report("looking at the flash", done as f64 / total as f64);
                let bytes = self.read(address, STEP.min((region.end() - address) as usize))?;
                if let Some(offset) = bytes.iter().position(|&byte| byte != self.plan.erased) {
                    return Err(FlashError::Foreign(address + offset as u32));
                }
                done += bytes.len();
            }
        }
        Ok(())
    }

    fn read(&mut self, address: u32, bytes: usize) -> Result<Vec<u8>, FlashError> {
        let mut words = vec![0; bytes / 4];
        let failed = |error| FlashError::Read { address, reason: explain(&error) };
        self.core.read_32(address.into(), &mut words).map_err(failed)?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

/// The length of the model that begins like this.
fn model_bytes(start: &[u8]) -> Option<usize> {
    match Model::open(&start[..MODEL_HEADER_BYTES]) {
        Err(Error::Length { expected, .. }) if expected.is_multiple_of(4) => Some(expected as usize),
        _ => None,
    }
}

fn architecture(core: CoreType) -> Option<&'static str> {
    match core {
        CoreType::Armv6m => Some("Armv6-M"),
        CoreType::Armv7m | CoreType::Armv7em => Some("Armv7-M"),
        CoreType::Armv8m => Some("Armv8-M"),
        _ => None,
    }
}

/// From the part number in CPUID.
fn architecture_of_part(number: u32) -> Option<&'static str> {
    architecture(match number {
        0xc20 | 0xc60 => CoreType::Armv6m,
        0xc23 | 0xc24 | 0xc27 => CoreType::Armv7m,
        0xd20..=0xd24 | 0xd31 => CoreType::Armv8m,
        _ => return None,
    })
}
