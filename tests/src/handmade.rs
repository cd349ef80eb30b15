//! Model files taken apart and put together from `docs/format.md`, without the trainer's writer.

mod shaped;

use kernlet::{Matrix, ModelFile, Queries, Shape};
use kernlet_core::format::Header;
use rand::Rng;
pub use shaped::{random_shape, stages_of, varied_rows};

/// A record of the description, with its numbers.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Its kind.
    pub tag: String,
    /// Postcard, or text.
    pub settings: Vec<u8>,
    /// Its share of the bulk.
    pub numbers: Vec<f32>,
}

impl Stage {
    /// A stage whose settings are `sizes`.
    pub fn new(tag: &str, sizes: &[usize], numbers: Vec<f32>) -> Self {
        let settings = sizes.iter().flat_map(|size| postcard::to_stdvec(size).expect("a number")).collect();
        Self { tag: tag.into(), settings, numbers }
    }

    /// A stage that lists `count` names.
    pub fn names(tag: &str, count: usize) -> Self {
        let names: Vec<_> = (0..count).map(|index| format!("{tag}{index}")).collect();
        Self { tag: tag.into(), settings: postcard::to_stdvec(&names).expect("names"), numbers: Vec::new() }
    }

    /// The numbers of a stage of tiles, with a row for each centre.
    pub fn untiled(&self, centres: usize) -> Matrix {
        let columns = self.numbers.len() / centres.next_multiple_of(8);
        Matrix::from_fn(centres, columns, |centre, column| {
            self.numbers[(centre / 8 * columns + column) * 8 + centre % 8].into()
        })
    }
}

/// The reverse of [`Stage::untiled`].
pub fn tiled(matrix: &Matrix) -> Vec<f32> {
    let (centres, columns) = matrix.shape();
    let number = |index: usize| {
        matrix.get((index / 8 / columns * 8 + index % 8, index / 8 % columns)).map_or(0.0, |&x| x as f32)
    };
    (0..centres.next_multiple_of(8) * columns).map(number).collect()
}

/// The stages of a sound file.
pub fn decode(file: &[u8]) -> Vec<Stage> {
    let (mut records, rest) = postcard::take_from_bytes::<&[u8]>(&file[16..]).expect("a description");
    let mut numbers = rest[rest.len() % 4..].as_chunks().0.iter().copied().map(f32::from_le_bytes);
    let mut stages = Vec::new();
    while !records.is_empty() {
        let ((tag, settings, words), rest) =
            postcard::take_from_bytes::<(String, Vec<u8>, usize)>(records).expect("a record");
        stages.push(Stage { tag, settings, numbers: numbers.by_ref().take(words).collect() });
        records = rest;
    }
    stages
}

/// A file of these stages, whether or not they make sense.
pub fn encode(stages: &[Stage]) -> Vec<u8> {
    let record = |stage: &Stage| {
        postcard::to_stdvec(&(&stage.tag, &stage.settings, stage.numbers.len())).expect("a record")
    };
    let mut body = postcard::to_stdvec(&stages.iter().flat_map(record).collect::<Vec<_>>()).expect("bytes");
    body.resize(body.len().next_multiple_of(4), 0);
    body.extend(stages.iter().flat_map(|stage| &stage.numbers).flat_map(|number| number.to_le_bytes()));
    seal(&body)
}

/// Puts a header with the right length and checksum before `body`.
pub fn seal(body: &[u8]) -> Vec<u8> {
    [&Header::of(body).to_bytes(), body].concat()
}

/// A model of the `stages` up to the test vectors, with one such vector for these inputs.
pub fn finish(mut stages: Vec<Stage>, inputs: &[f32], outputs: usize) -> ModelFile {
    let last = stages.len();
    stages.extend([
        Stage::new("tests", &[1], [inputs, &vec![0.0; outputs]].concat()),
        Stage::new("notes", &[], Vec::new()),
    ]);
    let draft = encode(&stages);
    let model = kernlet::Model::open(&draft).expect("sound stages");
    let mut scratch = vec![0.0; model.scratch_words()];
    let keep = |_, values: &[f32], _: &[f32]| {
        stages[last].numbers = [inputs, values].concat();
        Ok(())
    };
    model.run_tests(&mut scratch, keep).expect("a finite answer");
    ModelFile::from_bytes(&encode(&stages)).expect("a sound model")
}

/// A model of this shape with random numbers, and queries that take it down its different paths.
pub fn of_shape(shape: &Shape, random: &mut impl Rng) -> (ModelFile, Queries) {
    let (stages, inputs) = (stages_of(shape, random), shaped::query_length(shape));
    let mut queries = Queries::new(varied_rows(inputs, random));
    for (row, values) in queries.inputs.chunks_mut(inputs).enumerate() {
        for (value, count) in
            values.iter_mut().zip(shaped::category_counts(shape)).filter(|(_, count)| *count > 0)
        {
            *value = [count - 1, 1, count / 2, 0][row % 4] as f32;
        }
    }
    let file = finish(stages, &queries.inputs[..inputs], shape.outputs);
    if shape.pool.is_some() {
        queries.bags = vec![2, 3];
    }
    let rows = queries.rows(&file.open()).expect("whole rows");
    queries.tasks = (0..rows as u32).filter_map(|row| file.open().test_task(row)).collect();
    if shape.curve_points > 0 {
        // The search for a position is longest at the far end.
        queries.positions = vec![shape.outputs as f32 - 1.01; rows];
    }
    (file, queries)
}
