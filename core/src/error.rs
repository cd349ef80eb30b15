//! Everything that can go wrong in opening a model or in predicting.

use serde::{Deserialize, Serialize};

/// Why a model or a query was refused.
///
/// Boards send these over the wire by position, so a new variant goes at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
// Whole words are copied in place, where odd bytes would bring in 700 bytes of `memcpy`.
#[repr(u32)]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error("this is not a kernlet model")]
    NotAModel,
    #[error(
        "the model has format version {found}, and this kernlet reads version {supported}: update kernlet"
    )]
    Version { found: u32, supported: u32 },
    #[error("the model is damaged: it should have {expected} bytes, and has {found}")]
    Length { expected: u32, found: u32 },
    #[error("the model is damaged: its checksum does not match its contents")]
    Checksum,
    #[error("the model's bytes must start at a multiple of 4: embed them with `include_model!`")]
    Misaligned,
    #[error("the model is damaged: its description does not match its numbers")]
    Malformed,
    #[error("the model has a stage `{0}` that this build of kernlet does not have")]
    UnknownStage(heapless::String<16>),
    #[error(
        "the model's columns (hash {found:#010x}) are not those that this program expects ({expected:#010x})"
    )]
    Columns { expected: u32, found: u32 },
    #[error("the model failed its self-test: test vector {vector} gave other bits than in training")]
    SelfTest { vector: u32 },
    #[error("the model needs {needed} words of scratch, and has {found}")]
    Scratch { needed: u32, found: u32 },
    #[error("the model takes {expected} inputs, and was given {found}")]
    InputCount { expected: u32, found: u32 },
    #[error("input {index} (counting from 0) is not a finite number")]
    NonFiniteInput { index: u32 },
    #[error("the inputs are so far from the training data that the arithmetic overflows")]
    Overflow,
    #[error("the model has {tasks} tasks, and the query must name one of them, or none if there are none")]
    Task { tasks: u32 },
    #[error("the model was trained without positions, so it cannot be read at one")]
    NoCurve,
    #[error("the position is outside those that the model was trained on")]
    Position,
    #[error("the model predicts for a bag of items, not for one row")]
    OnlyBags,
    #[error("the model predicts for one row, not for a bag of items")]
    NoBags,
    #[error("the bag has no items")]
    EmptyBag,
    #[error("the bag has as many items as it can hold")]
    FullBag,
    #[error("the model was trained without `--profile` or `--reading`, so it cannot read a scan")]
    NoBackground,
    #[error("no scan has been begun, or a prediction has ended it")]
    NoScan,
    #[error("the sample's value, or its residual, is not a finite number")]
    NonFiniteSample,
    #[error(
        "the scan misses part of the profile: it has no sample near trained position {index} (counting from 0)"
    )]
    ScanGap { index: u32 },
    #[error(
        "input {index} (counting from 0) is a category, and must be a whole number from 0 to below {categories}"
    )]
    Category { index: u32, categories: u32 },
}

impl Error {
    /// Why a result from these inputs is not finite.
    #[cold]
    pub(crate) fn non_finite(inputs: &[f32]) -> Self {
        match inputs.iter().position(|input| !input.is_finite()) {
            Some(index) => Self::NonFiniteInput { index: index as u32 },
            None => Self::Overflow,
        }
    }
}
