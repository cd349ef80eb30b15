//! Which bytes go where.

use kernlet_core::update::HEADER_BYTES;
use probe_rs::Target;

use super::{FlashError, Region, chip, image};
use crate::device::{self, DeviceError, slot_image};
use crate::{Board, Error, ModelFile, Progress, Result};

/// Stands in place of a header, and makes every programmer erase that sector. It might skip a run of 0xff.
pub(super) const RETIRED: &[u8; HEADER_BYTES] = b"kernlet: this slot has no model.";

/// Bytes for one place in flash. Every sector that they touch is erased.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// `firmware`, `model`, or `retired` for what ends the second slot's model.
    pub name: &'static str,
    /// Where they start.
    pub address: u32,
    /// The bytes.
    pub bytes: Vec<u8>,
}

/// All that is to be written to a chip. It fits.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) destination: Destination,
    /// In the order of their addresses.
    pub(super) parts: Vec<Part>,
    /// The model goes into the first. If that is the only one, it has no header.
    pub(super) slots: Vec<Region>,
    /// What an erased byte reads as.
    pub(super) erased: u8,
}

#[derive(Clone, Debug)]
pub(super) enum Destination {
    Board { board: &'static Board, with_firmware: bool },
    Chip(Box<Target>),
}

impl Plan {
    /// kernlet's firmware, which is built if need be, and a model.
    pub fn firmware_and_model(
        board: &'static Board,
        model: &ModelFile,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let mut plan = Self::model_only(board, model)?;
        let path = device::firmware(board, progress)?;
        let elf = std::fs::read(&path).map_err(Error::file(&path))?;
        let bytes = image::loaded(&elf, board.firmware).ok_or_else(|| {
            DeviceError::Build(format!(
                "{} is damaged; delete it, and it will be built again",
                path.display()
            ))
        })?;
        plan.parts.push(Part { name: "firmware", address: board.firmware.start, bytes });
        plan.parts.sort_by_key(|part| part.address);
        Ok(Self { destination: Destination::Board { board, with_firmware: true }, ..plan })
    }

    /// A model, for a board that already has kernlet's firmware.
    pub fn model_only(board: &'static Board, model: &ModelFile) -> Result<Self> {
        device::check_fit(&model.open(), board)?;
        Ok(Self::new(Destination::Board { board, with_firmware: false }, &board.slots, 0xff, model)?)
    }

    /// A model, for anyone's firmware on any chip that probe-rs knows.
    ///
    /// One slot gets the model's file as it is. Two are the slots of [`kernlet_core::update`].
    pub fn for_chip(name: &str, slots: &[Region], model: &ModelFile) -> Result<Self, FlashError> {
        let (chip, mut erased) = (chip::named(name)?, 0xff);
        for &slot in slots.iter().rev() {
            erased = chip::check_slot(&chip, slot)?;
        }
        Self::new(Destination::Chip(chip.into()), slots, erased, model)
    }

    fn new(
        destination: Destination,
        slots: &[Region],
        erased: u8,
        model: &ModelFile,
    ) -> Result<Self, FlashError> {
        let part = |name, slot: Region, bytes| Part { name, address: slot.start, bytes };
        let mut parts = match *slots {
            [only] => vec![part("model", only, model.bytes().to_vec())],
            [a, b] if a.start < b.end() && b.start < a.end() => {
                return Err(FlashError::Slot { slot: b, problem: "overlaps the other".into() });
            }
            [a, b] => {
                vec![part("model", a, slot_image(model.bytes(), 1)), part("retired", b, RETIRED.to_vec())]
            }
            _ => return Err(FlashError::SlotCount),
        };
        let needed = model.bytes().len();
        let available = slots[0].bytes.saturating_sub(parts[0].bytes.len() - needed);
        if needed > available {
            return Err(FlashError::TooLarge { needed, available });
        }
        parts.sort_by_key(|part| part.address);
        Ok(Self { destination, parts, slots: slots.to_vec(), erased })
    }

    /// The chip's name in probe-rs.
    pub fn chip(&self) -> &str {
        match &self.destination {
            Destination::Board { board, .. } => board.chip,
            Destination::Chip(chip) => &chip.name,
        }
    }

    /// What is written, in the order of its addresses.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }
}
