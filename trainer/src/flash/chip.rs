//! What probe-rs knows of a chip's flash, and whether a user's slot suits it.

use std::ops::Range;

use probe_rs::Target;
use probe_rs::config::{FlashProperties, MemoryRange, NvmRegion, Registry, RegistryError};

use super::{FlashError, Region, explain};

/// The chip of this name.
pub fn named(name: &str) -> Result<Target, FlashError> {
    let registry = Registry::from_builtin_families();
    registry.get_target_by_name(name).map_err(|error| {
        let RegistryError::ChipNotFound(_) = error else { return FlashError::UnknownChip(explain(&error)) };
        let chips = registry.families().iter().flat_map(|family| &family.variants).map(|chip| &chip.name);
        let nearest = chips.min_by_key(|chip| strsim::levenshtein(&chip.to_lowercase(), &name.to_lowercase()));
        FlashError::UnknownChip(format!(
            "probe-rs knows no chip `{name}`; the nearest name is {}, and `probe-rs chip list` gives them all",
            nearest.map_or("", |chip| chip)
        ))
    })
}

fn flash_regions(chip: &Target) -> impl Iterator<Item = &NvmRegion> {
    chip.memory_map.iter().filter_map(|region| region.as_nvm_region())
}

/// Those of the algorithm that probe-rs's loader will choose: the only one for the region, or else the default.
fn properties(chip: &Target, address: u64) -> Option<&FlashProperties> {
    let region = flash_regions(chip).find(|region| region.range.contains(&address))?;
    let algorithms = chip.flash_algorithms.iter().filter(|algorithm| {
        algorithm.flash_properties.address_range.contains_range(&region.range)
            && (algorithm.cores.is_empty()
                || algorithm.cores.iter().any(|core| region.cores.first() == Some(core)))
    });
    Some(&algorithms.max_by_key(|algorithm| algorithm.default)?.flash_properties)
}

/// The sector that holds `address`.
fn sector(chip: &Target, address: u64) -> Option<Range<u64>> {
    let flash = properties(chip, address)?;
    let offset = address - flash.address_range.start;
    let run = flash.sectors.iter().rfind(|run| run.address <= offset)?;
    let start = address - (offset - run.address).checked_rem(run.size)?;
    Some(start..start + run.size)
}

/// Checks that `slot` is whole sectors of flash, and gives what an erased byte there reads as.
pub fn check_slot(chip: &Target, slot: Region) -> Result<u8, FlashError> {
    let refuse = |problem: String| FlashError::Slot { slot, problem };
    let outside = || {
        let spans =
            flash_regions(chip).map(|region| format!("{:#x} to {:#x}", region.range.start, region.range.end));
        refuse(format!("is not within the {}'s flash: {}", chip.name, spans.collect::<Vec<_>>().join(", ")))
    };
    let start = u64::from(slot.start);
    let end = start.saturating_add(slot.bytes as u64);
    let mut covered = sector(chip, start).filter(|_| end <= u32::MAX.into()).ok_or_else(outside)?;
    while covered.end < end {
        covered.end = sector(chip, covered.end).ok_or_else(outside)?.end;
    }
    let boot =
        flash_regions(chip).filter(|region| region.is_boot_memory()).map(|region| region.range.start).min();
    if boot.is_some_and(|boot| covered.contains(&boot)) {
        return Err(refuse("is in the sector that the chip starts from, which the firmware needs".into()));
    } else if covered != (start..end) {
        return Err(refuse(format!(
            "is not whole sectors of the {}, so its neighbours would be erased too; the sectors that it touches are {:#x}:{:#x}",
            chip.name,
            covered.start,
            covered.end - covered.start
        )));
    }
    Ok(properties(chip, start).ok_or_else(outside)?.erased_byte_value)
}
