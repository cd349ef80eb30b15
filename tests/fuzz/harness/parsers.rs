//! What must hold for any bytes at all, given as a model file or on the wire.

use kernlet_core::format::{HEADER_BYTES, Header, checksum};
use kernlet_core::{Model, Query, update};
use kernlet_firmware::board::MICROBIT;
use kernlet_firmware::protocol::{Refusal, Request, Response, VERSION};
use postcard::ser_flavors::{AllocVec, Cobs, Flavor};

use super::flash::Flash;
use super::{ask, installed, send, with_board};

fn aligned(bytes: &[u8]) -> Vec<u32> {
    let mut words = vec![0; bytes.len().div_ceil(4)];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    words
}

/// Repairs a file's header, and uses the model in every way if it opens. Gives the number of answers.
pub fn model(file: &[u8]) -> usize {
    let _ = Model::open(file);
    let body = file.get(HEADER_BYTES..).unwrap_or_default();
    let words = aligned(&[&Header::of(body).to_bytes(), body].concat());
    let Ok(model) = Model::open(bytemuck::cast_slice(&words)) else { return 0 };
    assert_eq!(model.inputs().count(), model.inputs().len());
    assert_eq!(model.outputs().count(), model.outputs().len());
    assert_eq!(model.tasks().count(), model.task_count());
    assert!(model.scratch_words() <= 16 * file.len(), "a small file asks for {:?}", model.shape());

    let (mut scratch, mut answers) = (vec![0.0; model.scratch_words()], 0);
    let mut check = |values: &[f32]| {
        assert!(values.iter().all(|value| value.is_finite()));
        answers += 1;
    };
    // The test vectors reach every stage up to the reading, the pool too.
    let _ = model.run_tests(&mut scratch, |_, values, _| {
        check(values);
        Ok(())
    });
    let positions = model.positions().unwrap_or_default();
    let between = positions.last_chunk().map(|[before, last]| 0.5 * before + 0.5 * last);
    if let Ok(prediction) =
        model.predict(Query::new(model.test_inputs()).task(model.test_task(1)).at(between), &mut scratch)
    {
        check(prediction.values);
    }
    if let Ok(mut scan) = model.begin_scan(model.test_inputs(), &mut scratch) {
        for &position in positions.iter().chain(&between) {
            scan.push(position, 1.0).into_iter().for_each(|residual| check(&[residual]));
        }
        if let Ok(overload) = scan.finish() {
            check(&[overload.value, overload.margin.unwrap_or(0.0)]);
        }
    }
    answers
}

/// A step of a script for [`wire`]: these bytes as they are, or as the message of a sound frame.
pub fn step(bytes: &[u8], is_framed: bool) -> Vec<u8> {
    postcard::to_stdvec(&(bytes, u8::from(is_framed))).unwrap()
}

fn framed(message: &[u8]) -> Vec<u8> {
    let (contents, mut frame) = ([&[VERSION, 1], message].concat(), Cobs::try_new(AllocVec::new()).unwrap());
    frame.try_extend(&contents).unwrap();
    frame.try_extend(&checksum(&[&contents]).to_le_bytes()).unwrap();
    [vec![0], frame.finalize().unwrap()].concat()
}

/// Plays a script of [`step`]s to a board, which holds the model that `input` starts with, if it does.
///
/// The board must give its status after each step, and at the end predict what the core does. Gives the
/// number of steps that were carried out, not dropped or refused.
pub fn wire(input: &[u8]) -> usize {
    const SLOT_BYTES: usize = 16 * 1024;
    let words = aligned(&input[..input.len().min(SLOT_BYTES - update::HEADER_BYTES)]);
    let model = Model::open(bytemuck::cast_slice(&words)).ok();
    let (file, mut script) = input.split_at(model.as_ref().map_or(0, Model::flash_bytes).min(input.len()));
    let mut slots = [&[&update::header(1), file].concat(), &[][..]]
        .map(|held| Flash::<4, 1024>::holding(held, SLOT_BYTES));
    let mut served = 0;
    while with_board(&MICROBIT, &mut slots, |board| {
        let at_start = installed(board);
        while let Ok(((bytes, is_framed), rest)) = postcard::take_from_bytes::<(&[u8], u8)>(script) {
            script = rest;
            let reply = send(board, &if is_framed > 0 { framed(bytes) } else { bytes.to_vec() });
            served +=
                usize::from(reply.is_some_and(|reply| {
                    !matches!(postcard::from_bytes(&reply).unwrap(), Response::Refused(_))
                }));
            // A restart that lacks only its last zero would be completed by the next frame.
            board.receive(0);
            if board.next().is_some() {
                return true;
            }
            assert_eq!(installed(board), at_start);
        }
        if let Some(model) = model.as_ref().filter(|model| at_start.is_ok_and(|held| held.id == model.id())) {
            let (inputs, task, mut scratch) =
                (model.test_inputs(), model.test_task(0), vec![0.0; model.scratch_words()]);
            let expected = model.predict(Query::new(inputs).task(task), &mut scratch);
            let found = ask(
                board,
                Request::Predict {
                    model: model.id(),
                    task,
                    position: None,
                    inputs: bytemuck::cast_slice(inputs),
                },
            );
            let values = |message: Vec<u8>| match postcard::from_bytes(&message).unwrap() {
                Response::Prediction { values, .. } => values.to_vec(),
                other => panic!("{other:?} is no prediction"),
            };
            let expected = expected.map(|prediction| bytemuck::cast_slice(prediction.values).to_vec());
            assert_eq!(found.map(values), expected.map_err(Refusal::Model));
        }
        false
    }) {}
    served
}
