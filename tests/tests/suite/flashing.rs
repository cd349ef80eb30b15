//! Images booted in QEMU, and the checks before a write, against probe-rs's fake probe.
//!
//! The fake probe can be read but runs no flash routine, so every write here is a dry run.

use std::assert_matches;
use std::process::Command;

use kernlet::device::{Client, Emulator, QEMU, Start, slot_image};
use kernlet::flash::{self, FlashError, Format, Options, Plan, Region};
use kernlet::{BOARDS, Board, ModelFile, Progress};
use kernlet_firmware::board::{MARK, MARK_OFFSET};
use probe_rs::integration::{FakeProbe, ProbeLister};
use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::stlink::StLinkFactory;
use probe_rs::probe::{DebugProbeError, DebugProbeInfo, DebugProbeSelector, Probe};

use crate::command::Folder;
use crate::updates::model;

/// QEMU with nothing in its flash but these files.
fn boot(board: &Board, folder: &Folder, files: &[&str], more: &[&str]) -> Client {
    let mut qemu = Command::new(QEMU);
    qemu.current_dir(folder.path("."))
        .args(["-machine", board.machine, "-nodefaults", "-display", "none"])
        .args(more);
    for file in files {
        qemu.args(["-device", &format!("loader,file={file}")]);
    }
    Emulator::run(qemu).unwrap().client()
}

/// What binutils makes of an image.
fn as_bin(folder: &Folder, name: &str) -> Vec<u8> {
    let format = if name.ends_with("hex") { "ihex" } else { "elf32-littlearm" };
    let mut objcopy = Command::new("arm-none-eabi-objcopy");
    objcopy.current_dir(folder.path(".")).args([
        "-I",
        format,
        "-O",
        "binary",
        "--gap-fill",
        "0xff",
        name,
        "flat",
    ]);
    assert!(objcopy.status().unwrap().success());
    folder.read("flat")
}

#[test]
fn an_image_in_each_format_boots_and_predicts() {
    let ((file, queries), folder) = (model(40, 1), Folder::new());
    folder.write("m.kern", file.bytes());
    for board in BOARDS {
        let raw = format!("all.bin,addr={:#x},force-raw=on", board.firmware.start);
        for (name, loaded) in [("all.elf", "all.elf"), ("all.hex", "all.hex"), ("all.bin", &raw)] {
            let plan = folder.json(&format!("flash m.kern --board {} --image {name}", board.name));
            assert_eq!(plan["parts"][1]["address"], board.slots[0].start);
            let mut client = boot(board, &folder, &[loaded], &[]);
            assert_eq!(client.status().unwrap(), (board.name.into(), Ok(file.open().id())));
            let on_board = client.predict(&file.open(), &queries).unwrap();
            assert!(on_board.same_bits(&kernlet::predict(&file.open(), &queries).unwrap()));
        }
        let flat = folder.read("all.bin");
        assert!(flat == as_bin(&folder, "all.hex") && flat == as_bin(&folder, "all.elf"));
        assert!(flat[MARK_OFFSET as usize..].starts_with(&MARK));
    }
}

#[test]
fn a_flashed_model_wins_over_one_that_was_uploaded_and_leaves_the_firmware_alone() {
    let [first, uploaded, flashed] = [1, 2, 3].map(|seed| model(8, seed).0);
    for board in BOARDS {
        let whole = Plan::firmware_and_model(board, &first, Progress::SILENT).unwrap();
        let (mut flash, folder) = (whole.image(Format::Bin).unwrap(), Folder::new());
        let offset = |address: u32| (address - board.firmware.start) as usize;
        flash.truncate(offset(board.slots[1].start));
        flash.extend(slot_image(uploaded.bytes(), 1000));
        let active = |flash: &[u8]| {
            let raw = format!("flash,addr={:#x},force-raw=on", board.firmware.start);
            boot(board, folder.write("flash", flash), &[&raw], &[]).status().unwrap().1
        };
        assert_eq!(active(&flash), Ok(uploaded.open().id()));
        for part in Plan::model_only(board, &flashed).unwrap().parts() {
            assert!(
                part.address >= board.firmware.end()
                    && offset(part.address).is_multiple_of(board.sector_bytes)
            );
            flash[offset(part.address)..][..part.bytes.len()].copy_from_slice(&part.bytes);
        }
        assert_eq!(active(&flash), Ok(flashed.open().id()));
    }
}

/// QEMU's debugger sends the processor to an address that holds nothing.
#[cfg(unix)]
#[test]
fn after_a_fault_a_board_comes_back_and_says_so() {
    use std::io::{Read, Write};

    let (file, folder) = (model(8, 1).0, Folder::new());
    for board in BOARDS {
        folder.write(
            "all.elf",
            Plan::firmware_and_model(board, &file, Progress::SILENT).unwrap().image(Format::Elf).unwrap(),
        );
        let mut client =
            boot(board, &folder, &["all.elf"], &["-gdb", &format!("unix:{},server=on,wait=off", board.name)]);
        assert_eq!(client.report().unwrap().health.start, Start::Ordinary);
        // After this no response is on its way.
        client.self_test().unwrap();
        let mut debugger = std::os::unix::net::UnixStream::connect(folder.path(board.name)).unwrap();
        let mut wait_for = |end: u8, then: &[u8]| {
            let mut byte = [0];
            while byte != [end] {
                debugger.read_exact(&mut byte).unwrap();
            }
            debugger.write_all(then).unwrap();
        };
        wait_for(b'#', b"+$c30000000#e6");
        wait_for(b'+', b"");
        let report = client.report().unwrap();
        assert_eq!((report.health.start, report.model.unwrap().id), (Start::Fault, file.open().id()));
        assert_eq!(client.restart().unwrap().health.start, Start::Ordinary);
    }
}

#[test]
fn a_slot_on_any_chip_gets_the_model_and_must_be_whole_sectors() {
    let (file, folder) = (model(300, 1).0, Folder::new());
    folder.write("m.kern", file.bytes());
    folder.run("flash m.kern --chip nRF52840_xxAA --slot 0xe0000:64K --image m.hex");
    assert_eq!(as_bin(&folder, "m.hex"), file.bytes());
    assert!(folder.read("m.hex").starts_with(b":02000004000E"));
    folder.ends("flash m.kern --image m.txt", 2);
    folder.ends("flash m.kern --slot 0:4K --image m.hex", 2);
    folder.write("large.kern", model(7000, 1).0.bytes());
    folder.refuses("flash large.kern --board microbit --image large.hex", &["98272"]);
    assert!(!folder.path("large.hex").exists());

    let plan = |chip, slots: &[(u32, usize)]| {
        let slots: Vec<_> = slots.iter().map(|&(start, kib)| Region { start, bytes: 1024 * kib }).collect();
        Plan::for_chip(chip, &slots, &file)
    };
    let f405 = BOARDS[0].chip;
    for (chip, slots, expected) in [
        (f405, &[(0x0802_0000, 64)][..], "0x8020000:0x20000"),
        (f405, &[(0x0800_d000, 76)], "0x800c000:0x14000"),
        (f405, &[(0x080e_0000, 256)], "0x8000000 to 0x8100000"),
        (f405, &[(0x2000_0000, 16)], "not within"),
        (f405, &[(0x0800_0000, 16)], "starts from"),
        (f405, &[(0x0800_4000, 32), (0x0800_8000, 32)], "overlaps"),
        ("nRF52840_xxAA", &[(0x1000, 4)], "holds 4096"),
        ("STM32F405RZ", &[(0x0802_0000, 128)], "nearest name is STM32F405RG"),
    ] {
        let refusal = plan(chip, slots).unwrap_err().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
    let apart = plan(f405, &[(0x0804_0000, 128), (0x0800_4000, 16)]).unwrap();
    assert_eq!(apart.parts()[1].bytes, slot_image(file.bytes(), 1));
    assert_matches!(apart.image(Format::Bin), Err(FlashError::Gap));
}

/// A probe whose chip holds these bytes, and zeros elsewhere.
fn fake_probe(memory: &[(u32, Vec<u8>)]) -> Probe {
    let (count, folder) = (memory.len() as u32, Folder::new());
    let (mut segments, mut sections, mut contents) = (Vec::new(), vec![0; 10], Vec::new());
    for (address, bytes) in memory {
        // The fake cannot read a segment's last word.
        let (offset, size) = (52 + 72 * count + 40 + contents.len() as u32, bytes.len() as u32 + 4);
        segments.extend([1, offset, *address, *address, size, size, 4, 1]);
        sections.extend([0, 3, 0, 0, offset, size, 0, 0, 1, 0]);
        contents.extend([bytes, &[0; 4][..]].concat());
    }
    let header = [
        0x464c_457f,
        0x01_0101,
        0,
        0,
        0x28_0002,
        1,
        0,
        52,
        52 + 32 * count,
        0,
        0x20_0034,
        0x28_0000 + count,
        0x1_0001 + count,
    ];
    folder.write(
        "chip.elf",
        [bytemuck::cast_slice(&[&header[..], &segments, &sections].concat()), &contents[..]].concat(),
    );
    FakeProbe::with_mocked_core_and_binary(&folder.path("chip.elf")).into_probe()
}

fn registers(board: &Board) -> Vec<(u32, Vec<u8>)> {
    let word = |value: u32, mask: u32| (value << mask.trailing_zeros()).to_le_bytes().to_vec();
    board
        .signatures
        .iter()
        .map(|signature| (signature.address, word(signature.value, signature.mask)))
        .collect()
}

/// Erased flash, but for some `contents`.
fn flash_of(region: Region, contents: &[(u32, &[u8])]) -> (u32, Vec<u8>) {
    let mut flash = vec![0xff; region.bytes];
    for (address, bytes) in contents {
        flash[(address - region.start) as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    (region.start, flash)
}

fn dry_run(plan: &Plan, memory: &[(u32, Vec<u8>)], overwrite: bool) -> Result<(), String> {
    let options = Options { overwrite, dry_run: true, ..Options::default() };
    plan.write(fake_probe(memory), options, Progress::SILENT).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(outcome: Result<(), String>, expected: &str) {
    assert!(
        outcome.as_ref().is_err_and(|message| message.contains(expected)),
        "{outcome:?} lacks {expected:?}"
    );
}

fn plans(board: &'static Board, file: &ModelFile) -> [Plan; 2] {
    [Plan::firmware_and_model(board, file, Progress::SILENT).unwrap(), Plan::model_only(board, file).unwrap()]
}

#[test]
fn the_wrong_chip_is_refused_even_with_overwrite() {
    let file = model(8, 1).0;
    for (board, other) in [(BOARDS[0], BOARDS[1]), (BOARDS[1], BOARDS[0])] {
        let [whole, _] = plans(board, &file);
        assert_eq!(dry_run(&whole, &registers(board), true), Ok(()));
        assert_refused(dry_run(&whole, &registers(other), true), &format!("not the {}", board.chip));
    }
    let plan = Plan::for_chip(BOARDS[1].chip, &[BOARDS[1].slots[0]], &file).unwrap();
    let cortex_m4 = (0xe000_ed00, 0x410f_c241_u32.to_le_bytes().to_vec());
    assert_refused(dry_run(&plan, &[cortex_m4], true), "is Armv7-M, not Armv6-M");
}

#[test]
fn what_is_not_kernlets_is_erased_only_with_overwrite() {
    let (board, file) = (BOARDS[1], model(8, 1).0);
    let [whole, alone] = plans(board, &file);
    let chip = |contents: &[(u32, &[u8])]| {
        [registers(board), vec![flash_of(Region { start: 0, bytes: 256 * 1024 }, contents)]].concat()
    };
    let (ours, theirs) = (chip(&[(0, &whole.parts()[0].bytes)]), chip(&[(0, b"other firmware")]));
    assert_eq!(dry_run(&whole, &chip(&[]), false), Ok(()));
    assert_eq!(dry_run(&alone, &ours, false), Ok(()));
    assert_refused(dry_run(&alone, &theirs, false), "leave out `--model-only`");
    assert_refused(dry_run(&whole, &theirs, false), "at 0x0 holds something");
    assert_refused(dry_run(&whole, &chip(&[(0x3_fffe, &[0])]), false), "at 0x3fffe holds something");
    assert_eq!(dry_run(&whole, &theirs, true), Ok(()));

    let slots = [0x1_0000, 0x1_1000].map(|start| Region { start, bytes: 4096 });
    let [one, two] = [&slots[..1], &slots].map(|slots| Plan::for_chip(board.chip, slots, &file).unwrap());
    let (bare, calibration) = ((0x1_0000, file.bytes()), (0x1_0f00, &b"calibration"[..]));
    assert_eq!(dry_run(&one, &chip(&[bare]), false), Ok(()));
    assert_refused(dry_run(&one, &chip(&[bare, calibration]), false), "at 0x10f00 holds something");
    let updatable = chip(&two.parts().iter().map(|part| (part.address, &part.bytes[..])).collect::<Vec<_>>());
    assert_eq!(dry_run(&two, &updatable, false), Ok(()));
    assert_refused(dry_run(&one, &updatable, false), "give both");
}

/// Probes with these serial numbers. `locked` may not be used, and `busy` does not open.
#[derive(Debug)]
struct Plugged(&'static [&'static str]);

impl ProbeLister for Plugged {
    fn open(&self, selector: &DebugProbeSelector) -> Result<Probe, DebugProbeError> {
        match selector.serial_number.as_deref() {
            Some("busy") => Err(DebugProbeError::Usb(std::io::ErrorKind::ResourceBusy.into())),
            _ => Ok(FakeProbe::new().into_probe()),
        }
    }

    fn list_with_access(&self, _: Option<&DebugProbeSelector>) -> Vec<ProbeListItem> {
        let probe = |&serial: &&str| ProbeListItem {
            info: DebugProbeInfo::new("Fake", 1, 2, Some(serial.into()), &StLinkFactory, None, false),
            accessibility: if serial == "locked" {
                Accessibility::PermissionDenied
            } else {
                Accessibility::Accessible
            },
        };
        self.0.iter().map(probe).collect()
    }
}

#[test]
fn no_probe_several_probes_and_no_permission_each_say_what_to_do() {
    let open = |plugged, wanted: &str| {
        let lister = Lister::with_lister(Box::new(Plugged(plugged)));
        flash::open_probe(&lister, wanted.parse().ok().as_ref()).map(drop).map_err(|error| error.to_string())
    };
    assert_refused(open(&[], ""), "plug one in");
    assert_refused(open(&["a", "b"], ""), "--probe 0001:0002:b");
    assert_refused(open(&["a"], "1:2:b"), "--probe 0001:0002:a");
    assert_refused(open(&["locked"], ""), "udev rules");
    assert_refused(open(&["busy"], ""), "resource busy); close any debugger");
    assert_eq!([open(&["a"], ""), open(&["busy", "b"], "0001:0002:b")], [Ok(()), Ok(())]);
}
