//! The core alone on each chip: that it cannot panic, and its flash and stack.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use kernlet::device::{self, Cost, cross_cargo, qemu, slot_image};
use kernlet::{BOARDS, Board, Centres, ModelFile};
use kernlet_tests::{fit, handmade, plain_gaussian, repository, synthetic::waves};

use crate::command::Folder;
use crate::kinds::every_kind;

/// Builds `tests/bare` into `folder`, or gives the compiler's complaint.
fn build(board: &Board, features: &str, folder: &Folder) -> Result<PathBuf, String> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let target = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("bare");
    let mut cargo = cross_cargo(board);
    cargo.current_dir(repository(".")).args([
        "--profile",
        "bare",
        "--package",
        "kernlet-bare",
        "--features",
        features,
    ]);
    let output = cargo.arg("--target-dir").arg(&target).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    std::fs::copy(target.join(board.target).join("bare/kernlet-bare"), folder.path(features)).unwrap();
    Ok(folder.path(features))
}

/// The bytes that an ELF file's program headers load.
fn flash_bytes(elf: &Path) -> usize {
    let elf = std::fs::read(elf).unwrap();
    let word = |at: usize| u32::from_le_bytes(*elf[at..].first_chunk().unwrap()) as usize;
    (0..word(44) & 0xffff)
        .map(|index| word(28) + 32 * index)
        .filter(|&header| word(header) == 1)
        .map(|header| word(header + 16))
        .sum()
}

fn stack_bytes(board: &Board, elf: &Path, model: &ModelFile, folder: &Folder) -> usize {
    folder.write("slot", slot_image(model.bytes(), 1));
    let loader = format!("loader,file=slot,addr={:#x},force-raw=on", board.slots[0].start);
    let output = qemu(board, elf)
        .current_dir(folder.path("."))
        .args(["-semihosting", "-device", &loader])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse().unwrap()
}

#[test]
fn the_core_links_only_while_it_cannot_panic() {
    for board in BOARDS {
        build(board, "chip,everything", &Folder::new()).unwrap();
        assert!(build(board, "chip,may-panic", &Folder::new()).unwrap_err().contains("the_core_can_panic"));
    }
}

#[test]
fn the_core_stays_within_its_flash_and_its_ram() {
    let usual = fit(&waves(100, 32, 16, 0.1, 1), &plain_gaussian(Centres::All));
    let largest = fit(&waves(16, 600, 100, 0.1, 1), &plain_gaussian(Centres::All));
    let mut random = kernlet::random::seeded(1);
    let shaped =
        (0..60).map(|kind| handmade::of_shape(&handmade::random_shape(kind, &mut random), &mut random).0);
    let others: Vec<_> =
        every_kind().into_iter().map(|(_, model, _)| model).chain(shaped).chain([largest]).collect();
    for board in BOARDS {
        let folder = Folder::new();
        let [harness, core, everything] = ["chip,no-core", "chip", "chip,everything"]
            .map(|features| build(board, features, &folder).unwrap());
        let [flash, all_flash] = [&core, &everything].map(|elf| flash_bytes(elf) - flash_bytes(&harness));
        let ram = stack_bytes(board, &core, &usual, &folder) + 4 * (32 + usual.open().scratch_words());
        let deepest =
            others.iter().map(|model| stack_bytes(board, &everything, model, &folder)).max().unwrap();
        println!(
            "{}: {flash} bytes of flash, {all_flash} with everything; {ram} of RAM; deepest stack {deepest}",
            board.name
        );
        assert!(flash <= 12 * 1024 && deepest <= device::stack_bytes(board));
        assert!(ram <= Cost::of(&usual.open(), board).ram_bytes && ram <= 1024);
    }
}
