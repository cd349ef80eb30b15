//! Model files that are damaged, foreign or misused get an error, and never a panic or a number.

use kernlet::{Centres, Dataset, Model, ModelFile, Query};
use kernlet_core::Error;
use kernlet_tests::handmade::{self, Stage};
use kernlet_tests::{fit, plain_gaussian, synthetic::waves};
use rand::RngExt;

fn small_model() -> ModelFile {
    fit(&waves(12, 3, 2, 0.1, 1), &plain_gaussian(Centres::All))
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let mut bytes = small_model().bytes().to_vec();
    assert!((0..bytes.len()).all(|length| ModelFile::from_bytes(&bytes[..length]).is_err()));
    assert!(ModelFile::from_bytes(&[&bytes[..], &[0; 4]].concat()).is_err());
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(ModelFile::from_bytes(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    assert!(ModelFile::from_bytes(&bytes).is_ok());
}

#[test]
fn a_later_version_and_an_unknown_stage_are_named() {
    let mut bytes = small_model().bytes().to_vec();
    let mut stages = handmade::decode(&bytes);
    assert_eq!(handmade::encode(&stages), bytes);
    stages.insert(3, Stage::new("wavelet", &[2], vec![1.0]));
    assert!(ModelFile::from_bytes(&handmade::encode(&stages)).unwrap_err().to_string().contains("`wavelet`"));
    bytes[4] = 2;
    assert_eq!(ModelFile::from_bytes(&bytes), Err(Error::Version { found: 2, supported: 1 }));
}

#[test]
fn nonsense_under_a_valid_checksum_is_refused() {
    let stages = handmade::decode(small_model().bytes());
    let centres = stages.iter().position(|stage| stage.tag.starts_with("gaussian")).unwrap();
    let huge = u32::MAX as usize;
    for sizes in [
        [0, 2, 1],
        [17, 2, 1],
        [12, 0, 1],
        [12, 3, 1],
        [12, 1, 2],
        [huge, 2, 1],
        [12, huge, huge],
        [12, 1 << 29, 8],
    ] {
        let mut stages = stages.clone();
        stages[centres] = Stage::new(&stages[centres].tag, &sizes, stages[centres].numbers.clone());
        assert_eq!(ModelFile::from_bytes(&handmade::encode(&stages)), Err(Error::Malformed), "{sizes:?}");
    }
    for index in 0..stages.len() {
        let (mut fewer, mut infinite) = (stages.clone(), stages.clone());
        fewer.remove(index);
        infinite[index].numbers.pop();
        infinite[index].numbers.push(f32::INFINITY);
        assert_eq!(ModelFile::from_bytes(&handmade::encode(&fewer)), Err(Error::Malformed));
        // Its words are whole numbers, and may have any bits.
        if stages[index].tag == "familiar" {
            continue;
        }
        assert_eq!(
            ModelFile::from_bytes(&handmade::encode(&infinite)),
            Err(Error::Malformed),
            "{}",
            stages[index].tag
        );
    }
}

/// The tests' build checks every sum for overflow, which the boards' does not.
#[test]
fn any_stage_with_nonsense_for_settings_or_numbers_is_refused_or_gives_finite_answers() {
    let (mut random, mut answered) = (kernlet::random::seeded(1), 0);
    for kind in 0..300 {
        let sound = handmade::decode(
            handmade::of_shape(&handmade::random_shape(kind, &mut random), &mut random).0.bytes(),
        );
        for _ in 0..40 {
            let mut stages = sound.clone();
            let index = random.random_range(0..stages.len());
            let stage = &mut stages[index];
            match random.random_range(0..4) {
                0 => drop(stages.remove(index)),
                1 if !stage.settings.is_empty() => {
                    let at = random.random_range(0..stage.settings.len());
                    let size = [0, 1, 2, 31, 32, 1 << 16, 1 << 29, u32::MAX][random.random_range(0..8)];
                    stage.settings.splice(at..=at, postcard::to_stdvec(&size).unwrap());
                }
                2 => stage
                    .numbers
                    .fill(f32::from_bits([0x8000_8000, 0x7fff_7fff, 0xff7f_ffff, 0x8000_0000][kind % 4])),
                _ => stage.numbers.fill_with(|| f32::from_bits(random.random::<u32>() & !(1 << 23))),
            }
            let bytes = handmade::encode(&stages);
            let Ok(model) = Model::open(&bytes) else { continue };
            // The test vectors reach every stage, the pool too.
            let check = |_, values: &[f32], _: &[f32]| {
                assert!(values.iter().all(|value| value.is_finite()));
                answered += 1;
                Ok(())
            };
            model.run_tests(&mut vec![0.0; model.scratch_words()], check).ok();
        }
    }
    assert!(answered > 2000);
}

#[test]
fn a_model_at_an_odd_address_is_refused_with_the_way_to_embed_one() {
    let shifted = [&[0], small_model().bytes()].concat();
    assert!(Model::open(&shifted[1..]).unwrap_err().to_string().contains("include_model!"));
    let embedded: &[u8] = kernlet_core::include_model!("main.rs");
    assert!(embedded.as_ptr().cast::<u32>().is_aligned());
}

#[test]
fn a_model_retrained_with_its_inputs_in_another_order_is_refused_by_its_hash() {
    let (pinned, data) = (small_model().open().columns_hash(), waves(12, 3, 2, 0.1, 2));
    let mut reordered = data.inputs().clone();
    reordered.names.swap(0, 1);
    let reordered = Dataset::new(reordered, data.outputs().clone()).unwrap();
    let [same, other] =
        [data, reordered].map(|data| fit(&data, &plain_gaussian(Centres::All)).open().check_columns(pinned));
    assert!(same.is_ok() && matches!(other, Err(Error::Columns { .. })));
}

#[test]
fn a_wrong_query_says_what_is_wrong() {
    let file = small_model();
    let refusal =
        |query: Query<'_>, words: usize| file.open().predict(query, &mut vec![0.0; words]).unwrap_err();
    assert_eq!(refusal(Query::new(&[0.0; 2]), 99), Error::InputCount { expected: 3, found: 2 });
    assert_eq!(refusal(Query::new(&[0.0; 3]), 9), Error::Scratch { needed: 10, found: 9 });
    assert_eq!(refusal(Query::new(&[0.0; 3]).task(0), 99), Error::Task { tasks: 0 });
    assert_eq!(refusal(Query::new(&[0.0; 3]).at(1.0), 99), Error::NoCurve);
}
