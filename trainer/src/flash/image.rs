//! A plan as a file for a production programmer.

use std::path::Path;

use ihex::Record;
use object::read::elf::{ElfFile32, ProgramHeader as _};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Writer};
use object::{Endianness, elf};
use probe_rs::Architecture;

use super::plan::Destination;
use super::{FlashError, Part, Plan, Region};

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With a segment and a section for each part.
    Elf,
    /// Intel HEX.
    Hex,
    /// Bare bytes from the first part's address on, with erased bytes between the parts.
    Bin,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "elf" => Some(Self::Elf),
            "hex" | "ihex" => Some(Self::Hex),
            "bin" => Some(Self::Bin),
            _ => None,
        }
    }
}

impl Plan {
    /// The contents of an image file.
    pub fn image(&self, format: Format) -> Result<Vec<u8>, FlashError> {
        match (format, &self.slots[..]) {
            (Format::Elf, _) => Ok(self.elf()),
            (Format::Hex, _) => Ok(hex(&self.parts)),
            (Format::Bin, [a, b]) if a.end() != b.start && b.end() != a.start => Err(FlashError::Gap),
            (Format::Bin, _) => {
                let parts =
                    self.parts.iter().map(|part| (part.address - self.parts[0].address, &part.bytes[..]));
                Ok(flatten(parts, self.erased))
            }
        }
    }

    fn elf(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let names: Vec<_> = self.parts.iter().map(|part| format!(".{}", part.name)).collect();
        let mut writer = Writer::new(Endianness::Little, false, &mut file);
        writer.reserve_file_header();
        writer.reserve_program_headers(self.parts.len() as u32);
        let mut places = Vec::new();
        for (part, name) in self.parts.iter().zip(&names) {
            writer.reserve_section_index();
            let (address, size) = (u64::from(part.address), part.bytes.len() as u64);
            places.push((writer.add_section_name(name.as_bytes()), writer.reserve(size, 4), address, size));
        }
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab().expect("a few short names");
        writer.reserve_section_headers();

        let none = elf::FileFlags(0);
        let (e_machine, e_flags) = match &self.destination {
            Destination::Chip(chip) if chip.architecture() == Architecture::Riscv => (elf::EM_RISCV, none),
            Destination::Chip(chip) if chip.architecture() == Architecture::Xtensa => (elf::EM_XTENSA, none),
            _ => (elf::EM_ARM, elf::EF_ARM_EABI_VER5),
        };
        // The second word of a vector table is where the program starts.
        let firmware = self.parts.iter().find(|part| part.name == "firmware");
        let entry =
            firmware.and_then(|part| part.bytes.as_chunks().0.get(1).copied()).map_or(0, u32::from_le_bytes);
        let header = FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type: elf::ET_EXEC,
            e_machine,
            e_entry: entry.into(),
            e_flags,
        };
        writer.write_file_header(&header).expect("a vector grows as needed");
        writer.write_align_program_headers();
        for &(_, p_offset, address, size) in &places {
            writer.write_program_header(&ProgramHeader {
                p_type: elf::PT_LOAD,
                p_flags: elf::PF_R | elf::PF_X,
                p_offset,
                p_vaddr: address,
                p_paddr: address,
                p_filesz: size,
                p_memsz: size,
                p_align: 4,
            });
        }
        for part in &self.parts {
            writer.write_align(4);
            writer.write(&part.bytes);
        }
        writer.write_shstrtab();
        writer.write_null_section_header();
        for (name, sh_offset, sh_addr, sh_size) in places {
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type: elf::SHT_PROGBITS,
                sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
                sh_addr,
                sh_offset,
                sh_size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: 4,
                sh_entsize: 0,
            });
        }
        writer.write_shstrtab_section_header();
        file
    }
}

fn hex(parts: &[Part]) -> Vec<u8> {
    /// Parts start on sectors, so no line crosses a boundary of 64 KiB.
    const LINE: usize = 16;
    let (mut records, mut upper) = (Vec::new(), None);
    for part in parts {
        for (line, value) in part.bytes.chunks(LINE).enumerate() {
            let address = part.address + (line * LINE) as u32;
            if upper.replace(address >> 16) != Some(address >> 16) {
                records.push(Record::ExtendedLinearAddress((address >> 16) as u16));
            }
            records.push(Record::Data { offset: address as u16, value: value.to_vec() });
        }
    }
    records.push(Record::EndOfFile);
    ihex::create_object_file_representation(&records).expect("short lines, and one end").into_bytes()
}

/// Pieces at their offsets, with `filling` between them.
fn flatten<'a>(pieces: impl IntoIterator<Item = (u32, &'a [u8])>, filling: u8) -> Vec<u8> {
    let mut flat = Vec::new();
    for (offset, bytes) in pieces {
        let end = offset as usize + bytes.len();
        flat.resize(end.max(flat.len()), filling);
        flat[offset as usize..end].copy_from_slice(bytes);
    }
    flat
}

/// What an ELF file puts into `flash`, if it is sound and puts nothing elsewhere.
pub(super) fn loaded(file: &[u8], flash: Region) -> Option<Vec<u8>> {
    let elf = ElfFile32::<Endianness>::parse(file).ok()?;
    let (order, mut pieces) = (elf.endian(), Vec::new());
    for segment in elf.elf_program_headers() {
        let bytes = segment.data(order, file).ok()?;
        if segment.p_type(order) == elf::PT_LOAD && !bytes.is_empty() {
            let offset = segment.p_paddr(order).checked_sub(flash.start)?;
            pieces.push((offset as usize + bytes.len() <= flash.bytes).then_some((offset, bytes))?);
        }
    }
    Some(flatten(pieces, 0xff))
}
