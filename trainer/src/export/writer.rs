//! Putting stages together into the bytes of a model file.

use kernlet_core::arithmetic::TILE;
use kernlet_core::format::Header;
use serde::Serialize;

use crate::{Matrix, ModelFile};

#[derive(Clone, Default)]
pub(super) struct Writer {
    description: Vec<u8>,
    numbers: Vec<f32>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("sizes and names always serialise")
}

impl Writer {
    /// Adds a stage, and rounds its numbers.
    pub fn stage(&mut self, tag: &str, settings: &impl Serialize, numbers: impl IntoIterator<Item = f64>) {
        self.raw(tag, encode(settings), numbers);
    }

    /// The same, for settings that are text as it stands.
    pub fn raw(&mut self, tag: &str, settings: Vec<u8>, numbers: impl IntoIterator<Item = f64>) {
        let before = self.numbers.len();
        self.numbers.extend(numbers.into_iter().map(|number| number as f32));
        self.description.extend(encode(&(tag, settings, self.numbers.len() - before)));
    }

    /// Adds a stage of whole numbers.
    pub fn words(&mut self, tag: &str, settings: &impl Serialize, words: Vec<i32>) {
        self.description.extend(encode(&(tag, encode(settings), words.len())));
        self.numbers.extend_from_slice(bytemuck::cast_slice(&words));
    }

    /// Adds all of another's stages.
    pub fn append(&mut self, other: &Self) {
        self.description.extend(&other.description);
        self.numbers.extend(&other.numbers);
    }

    /// The file, unless the core refuses it: a number may have rounded to infinity.
    pub fn finish(self) -> Option<ModelFile> {
        let mut body = encode(&self.description);
        body.resize(body.len().next_multiple_of(4), 0);
        body.extend_from_slice(bytemuck::cast_slice(&self.numbers));
        ModelFile::unchecked(&[&Header::of(&body).to_bytes(), &body[..]].concat()).ok()
    }
}

/// For each eight rows of the matrices, which stand side by side, each of their columns. The last eight
/// are padded with zeros.
pub(super) fn tiles(matrices: &[&Matrix]) -> Vec<f64> {
    let (rows, mut numbers) = (matrices[0].nrows(), Vec::new());
    for first in (0..rows).step_by(TILE) {
        for column in matrices.iter().flat_map(|matrix| matrix.column_iter()) {
            numbers.extend((first..first + TILE).map(|row| column.get(row).copied().unwrap_or(0.0)));
        }
    }
    numbers
}
