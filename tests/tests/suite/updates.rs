//! Uploads: with power cut at every step on a strict fake flash, and on the emulated boards.

use std::assert_matches;

use kernlet::device::{DeviceError, Emulator, Start, slot_image};
use kernlet::random::seeded;
use kernlet::{BOARDS, Board, ModelFile, Progress, Queries, Shape};
use kernlet_core::stages::Kernel;
use kernlet_core::update::{self, Slot, UpdateError, Upload};
use kernlet_firmware::protocol::{Refusal, Request};
use kernlet_firmware::{Instrument, Next};
use kernlet_tests::handmade;
use rand::{Rng, RngExt};

use crate::mutations::harness::flash::Flash;
use crate::mutations::harness::{ask, installed, with_board};

/// Of about 16 bytes for each centre.
pub fn model(centres: usize, seed: u64) -> (ModelFile, Queries) {
    let kernel = Some(Kernel::Gaussian);
    let shape = Shape { inputs: 3, kernel, centres, values: 1, sets: 1, outputs: 1, ..Shape::default() };
    handmade::of_shape(&shape, &mut seeded(seed))
}

/// A model whose checksum is right, and whose test vector is not.
fn miscomputed(file: &ModelFile) -> Vec<u8> {
    let mut stages = handmade::decode(file.bytes());
    *stages.iter_mut().find(|stage| stage.tag == "tests").unwrap().numbers.last_mut().unwrap() += 1.0;
    handmade::encode(&stages)
}

fn id_of(file: &[u8]) -> u32 {
    u32::from_le_bytes(*file[12..].first_chunk().unwrap())
}

/// In pieces that line up with nothing.
fn upload(board: &mut Instrument<'_, impl Slot>, file: &[u8]) -> Result<(), Refusal> {
    ask(board, Request::BeginUpload { length: file.len() as u32 })?;
    for (offset, bytes) in (0..).step_by(333).zip(file.chunks(333)) {
        ask(board, Request::Upload { offset, bytes })?;
    }
    ask(board, Request::Commit { model: id_of(file) }).map(drop)
}

fn after_restart(board: &Board, slots: &mut [impl Slot; 2]) -> Result<u32, Refusal> {
    with_board(board, slots, |board| installed(board)).map(|model| model.id)
}

/// What an erase or a write leaves if power fails during it. The last `way` is that it had just finished.
fn tear(cells: &mut [u8], intended: &[u8], way: usize, random: &mut impl Rng) {
    let (stop, luck) = (random.random_range(0..cells.len().min(64)), random.random::<u64>());
    for (index, (cell, new)) in cells.iter_mut().zip(intended).enumerate() {
        let some = luck.rotate_left(5 * index as u32) as u8;
        let moved = match way {
            // In order, up to a word that is half done.
            0 => [0xff, some, 0][((index / 4).cmp(&(stop / 4)) as i32 + 1) as usize],
            1 => some,
            // Only the sequence number has begun to change, or all but that has changed.
            2 | 3 if index < 4 => some,
            2 => 0,
            _ => 0xff,
        };
        *cell ^= (*cell ^ new) & moved;
    }
}

/// The new model is `centres` large. The idle slot starts with a still older one, which must never come back.
fn cut_power_everywhere<const WRITE: usize, const ERASE: usize>(board: &Board, centres: usize) {
    let [oldest, old, new] = [(8, 1), (8, 2), (centres, 3)].map(|(centres, seed)| model(centres, seed).0);
    let ([old_id, new_id], mut random) = ([&old, &new].map(|file| file.open().id()), seeded(1));
    for idle in 0..2 {
        let mut slots = [(&oldest, 4), (&old, 5)].map(|(file, sequence)| {
            Flash::<WRITE, ERASE>::holding(&slot_image(file.bytes(), sequence), board.slots[0].bytes)
        });
        slots.swap(0, idle);
        let mut whole = slots.clone();
        with_board(board, &mut whole, |board| upload(board, new.bytes())).unwrap();
        let log = &whole[idle].log;
        assert!(whole[1 - idle].log.is_empty());
        assert!(log.iter().filter(|(range, _)| range.len() == ERASE).count() > 1);

        for (step, (range, intended)) in log.iter().enumerate() {
            let (before, is_last) = (slots[idle].bytes()[range.clone()].to_vec(), step + 1 == log.len());
            // The header's sector decides, so its erase and its write are torn most often.
            for way in (0..5).cycle().take(if range.start == 0 { 100 } else { 5 }) {
                let cells = &mut slots[idle].bytes_mut()[range.clone()];
                cells.copy_from_slice(&before);
                tear(cells, intended, way, &mut random);
                let expected = if is_last && cells == intended { new_id } else { old_id };
                assert_eq!(after_restart(board, &mut slots), Ok(expected), "step {step}, torn in way {way}");
            }
            if step % (log.len() / 8) == 0 || range.len() == ERASE || is_last {
                let mut again = slots.clone();
                again[idle].bytes_mut()[range.start] ^= 1;
                with_board(board, &mut again, |board| upload(board, new.bytes())).unwrap();
                assert_eq!(after_restart(board, &mut again), Ok(new_id), "a second try after step {step}");
            }
        }
    }
}

#[test]
fn wherever_power_is_cut_a_board_restarts_with_the_old_model_or_the_new() {
    assert_eq!(BOARDS.map(|board| board.sector_bytes), [128 * 1024, 1024]);
    cut_power_everywhere::<4, { 128 * 1024 }>(BOARDS[0], 8200);
    cut_power_everywhere::<4, 1024>(BOARDS[1], 300);
    // Words of 32 bytes, as on an STM32H7.
    cut_power_everywhere::<32, 8192>(BOARDS[1], 600);
}

fn small_slots(held: &ModelFile) -> [Flash<4, 1024>; 2] {
    [&slot_image(held.bytes(), u32::MAX)[..], &[]].map(|contents| Flash::holding(contents, 4096))
}

#[test]
fn a_flash_that_fails_ends_the_upload_and_the_next_one_succeeds() {
    let [old, new] = [(8, 1), (100, 2)].map(|(centres, seed)| model(centres, seed).0);
    for step in 0..new.bytes().len().div_ceil(32) + 3 {
        let mut slots = small_slots(&old);
        slots[1].fails_at = Some(step);
        with_board(BOARDS[1], &mut slots, |board| {
            assert_eq!(upload(board, new.bytes()), Err(UpdateError::Flash.into()));
            assert_eq!(
                ask(board, Request::Commit { model: new.open().id() }),
                Err(UpdateError::Closed.into())
            );
            assert_eq!(installed(board).unwrap().id, old.open().id());
            upload(board, new.bytes()).unwrap();
        });
        // The sequence number has wrapped round.
        assert_eq!(after_restart(BOARDS[1], &mut slots), Ok(new.open().id()));
    }
}

#[test]
fn a_model_that_fails_a_check_is_never_switched_to() {
    let [old, new, large] = [(8, 1), (8, 2), (300, 3)].map(|(centres, seed)| model(centres, seed).0);
    let wide = Shape { inputs: 1100, linear: true, values: 1, sets: 1, outputs: 1, ..Shape::default() };
    let mut flipped = new.bytes().to_vec();
    flipped[200] ^= 1;
    let mut slots = small_slots(&old);
    with_board(BOARDS[1], &mut slots, |board| {
        assert_eq!(upload(board, &flipped), Err(kernlet_core::Error::Checksum.into()));
        assert_eq!(
            upload(board, &miscomputed(&new)),
            Err(kernlet_core::Error::SelfTest { vector: 0 }.into())
        );
        assert_matches!(upload(board, large.bytes()), Err(Refusal::Flash { available: 4064, .. }));
        assert_eq!(board.next(), None);
    });
    assert_eq!(after_restart(BOARDS[1], &mut slots), Ok(old.open().id()));

    slots[1] = Flash::holding(&[], 64 * 1024);
    let wide = handmade::of_shape(&wide, &mut seeded(1)).0;
    assert_matches!(
        with_board(BOARDS[1], &mut slots, |board| upload(board, wide.bytes())),
        Err(Refusal::Ram { .. })
    );
    assert_eq!(update::sequence(slots[1].bytes()), None);
}

#[test]
fn a_repeated_request_is_harmless_and_one_out_of_step_is_refused() {
    let [old, new] = [1, 2].map(|seed| model(8, seed).0);
    let (id, length, (first, rest)) = (new.open().id(), new.bytes().len() as u32, new.bytes().split_at(100));
    let piece = |offset, bytes| Request::Upload { offset, bytes };
    let wrong_length = |found| Err(UpdateError::Length { expected: length, found }.into());
    let mut slots = small_slots(&old);
    with_board(BOARDS[1], &mut slots, |board| {
        for (request, expected) in [
            (piece(0, first), Err(UpdateError::Closed.into())),
            (Request::BeginUpload { length }, Ok(())),
            (piece(0, new.bytes()), Ok(())),
            (Request::Commit { model: id + 1 }, Err(Refusal::OtherModel { found: id })),
            (Request::BeginUpload { length }, Ok(())),
            (piece(100, rest), Err(Refusal::OutOfStep { count: 0 })),
            (piece(0, first), Ok(())),
            (piece(0, first), Ok(())),
            (Request::Commit { model: id }, wrong_length(100)),
            (piece(100, new.bytes()), wrong_length(100 + length)),
            (piece(100, rest), Ok(())),
            (Request::Commit { model: id }, Ok(())),
        ] {
            assert_eq!(ask(board, request).map(drop), expected, "{request:?}");
        }
        assert_eq!(board.next(), Some(Next::Switch));
    });
    with_board(BOARDS[1], &mut slots, |board| ask(board, Request::Commit { model: id })).unwrap();
}

#[test]
fn a_board_says_when_it_has_fallen_back_and_keeps_that_model_through_an_upload() {
    let [old, new] = [1, 2].map(|seed| model(8, seed).0);
    let mut slots = [slot_image(&miscomputed(&new), 8), slot_image(old.bytes(), 7)]
        .map(|held| Flash::<4, 1024>::holding(&held, 1024));
    with_board(BOARDS[1], &mut slots, |board| {
        assert!(installed(board).is_ok_and(|model| model.fell_back && model.slot == 1));
        upload(board, new.bytes()).unwrap();
    });
    let model = with_board(BOARDS[1], &mut slots, installed).unwrap();
    assert!(model.id == new.open().id() && !model.fell_back && slots[1].log.is_empty());
}

#[test]
fn a_slot_that_is_not_whole_sectors_is_refused_before_any_erase() {
    let mut slot = Flash::<4, 1024>::holding(&[], 1500);
    assert_eq!(Upload::begin(&mut slot, &[], 100).err(), Some(UpdateError::Geometry));
    assert!(slot.log.is_empty());
}

#[test]
fn on_the_emulated_microbit_an_upload_survives_a_reset_and_shuts_out_the_old_model() {
    let mut client = Emulator::start(BOARDS[1], &[], Progress::SILENT).unwrap().client();
    let models = [(100, 1), (8, 2), (70, 3)].map(|(centres, seed)| model(centres, seed));
    for (index, (file, queries)) in models.iter().enumerate() {
        let uploaded = client.upload(file, Progress::SILENT).unwrap();
        let restarted = client.restart().unwrap();
        assert_eq!((&restarted.model, restarted.health.start), (&uploaded.model, Start::Ordinary));
        let held = restarted.model.unwrap();
        assert_eq!(
            (held.id, usize::from(held.slot), held.sequence),
            (file.open().id(), index % 2, index as u32 + 1)
        );
        assert!(
            client
                .predict(&file.open(), queries)
                .unwrap()
                .same_bits(&kernlet::predict(&file.open(), queries).unwrap())
        );
        let refusal = client.predict(&models[(index + 2) % 3].0.open(), queries).unwrap_err();
        assert!(refusal.to_string().contains("another model"), "{refusal}");
    }
    let refusal = client.upload(&model(7000, 1).0, Progress::SILENT).unwrap_err();
    assert_matches!(refusal, DeviceError::DoesNotFit { .. });
}

/// QEMU has no flash controller for the STM32F405, so its erases do nothing.
#[test]
fn a_board_whose_flash_does_not_take_says_so_and_keeps_its_model() {
    let [old, new] = [1, 2].map(|seed| model(8, seed).0);
    let mut client = Emulator::connect(BOARDS[0], &old, Progress::SILENT).unwrap();
    let refusal = client.upload(&new, Progress::SILENT).unwrap_err();
    assert_matches!(refusal, DeviceError::Refused(Refusal::FlashFailed));
    assert_eq!(client.status().unwrap().1, Ok(old.open().id()));
    client.self_test().unwrap();
}
