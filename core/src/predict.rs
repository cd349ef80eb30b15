//! Prediction: the stages in a row, between a check of the query and a check of the result.

use crate::arithmetic::{Number, TILE};
use crate::{Error, Model};

/// What a model is asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Query<'a, N = f32> {
    /// In the user's units, and in the order of [`Model::inputs`].
    pub inputs: &'a [N],
}

impl<'a, N> Query<'a, N> {
    /// A query for these inputs.
    pub fn new(inputs: &'a [N]) -> Self {
        Self { inputs }
    }
}

/// What a model answers. It borrows the caller's scratch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prediction<'a, N = f32> {
    /// In the user's units, and in the order of [`Model::outputs`].
    pub values: &'a [N],
}

impl Model<'_> {
    /// The length of the scratch that a prediction needs. It does not depend on the number of centres.
    pub fn scratch_words(&self) -> usize {
        self.inputs.len() + self.expand.values + self.outputs.len().next_multiple_of(TILE)
    }

    /// Predicts. The values are finite, and have the same bits on every processor.
    #[inline(never)]
    pub fn predict<'s>(&self, query: Query<'_>, scratch: &'s mut [f32]) -> Result<Prediction<'s>, Error> {
        let (prediction, norm) = self.run(query, scratch)?;
        if norm.is_finite() && prediction.values.iter().all(|value| value.is_finite()) {
            return Ok(prediction);
        }
        Err(match query.inputs.iter().zip(0..).find(|(input, _)| !input.is_finite()) {
            Some((_, index)) => Error::NonFiniteInput { index },
            None => Error::Overflow,
        })
    }

    /// The arithmetic of [`predict`](Self::predict), for a query in each lane of a vector.
    ///
    /// It also returns ‖z‖². A lane in which that or a value is not finite has no answer, and
    /// `predict` says why.
    #[inline(always)]
    pub fn run<'s, N: Number>(&self, query: Query<'_, N>, scratch: &'s mut [N]) -> Result<(Prediction<'s, N>, N), Error> {
        let (inputs, outputs) = (self.inputs.len(), self.outputs.len());
        let (true, Some(like)) = (query.inputs.len() == inputs, query.inputs.first()) else {
            return Err(Error::InputCount { expected: inputs as u32, found: query.inputs.len() as u32 });
        };
        let (found, mut rest) = (scratch.len() as u32, scratch);
        let (Some(z), Some(h), Some(y)) = (
            rest.split_off_mut(..inputs),
            rest.split_off_mut(..self.expand.values),
            rest.split_off_mut(..outputs.next_multiple_of(TILE)),
        ) else {
            return Err(Error::Scratch { needed: self.scratch_words() as u32, found });
        };
        let norm = self.project.run(query.inputs, z, like.constant(0.0));
        self.expand.run(z, norm, h);
        self.mix.run(h, y);
        Ok((Prediction { values: y.get(..outputs).unwrap_or_default() }, norm))
    }

    /// Checks that this processor reproduces the model's test vectors, bit for bit.
    pub fn self_test(&self, scratch: &mut [f32]) -> Result<(), Error> {
        let (mut rest, mut vector) = (self.tests, 0);
        while let (Some(inputs), Some(outputs)) =
            (rest.split_off(..self.inputs.len()), rest.split_off(..self.outputs.len()))
        {
            let values = self.predict(Query::new(inputs), scratch)?.values;
            if values.iter().zip(outputs).any(|(found, expected)| found.to_bits() != expected.to_bits()) {
                return Err(Error::SelfTest { vector });
            }
            vector += 1;
        }
        Ok(())
    }
}
