//! Prediction: the stages in a row, between a check of the query and a check of the result.

use crate::arithmetic::{Number, TILE};
use crate::{Error, Model};

/// What a model is asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Query<'a> {
    /// In the user's units, and in the order of [`Model::inputs`].
    pub inputs: &'a [f32],
    /// An index into [`Model::tasks`]. A model with tasks needs one.
    pub task: Option<u32>,
    /// Asks a model with [`Model::positions`] for its curve at this one place.
    pub position: Option<f32>,
}

impl<'a> Query<'a> {
    /// A query for these inputs.
    pub fn new(inputs: &'a [f32]) -> Self {
        Self { inputs, task: None, position: None }
    }

    /// The same, for one of the model's tasks.
    pub fn task(self, task: impl Into<Option<u32>>) -> Self {
        Self { task: task.into(), ..self }
    }

    /// The same, at one position along the curve.
    pub fn at(self, position: impl Into<Option<f32>>) -> Self {
        Self { position: position.into(), ..self }
    }
}

/// What a model answers. It borrows the caller's scratch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prediction<'a> {
    /// In the user's units, and in the order of [`Model::outputs`]. One value if a position was asked for.
    pub values: &'a [f32],
    /// For a classifier, an index into [`Model::outputs`].
    pub class: Option<u32>,
}

impl Model<'_> {
    /// The length of the scratch that a prediction needs. It does not depend on the number of centres.
    pub fn scratch_words(&self) -> usize {
        self.expand.values + self.inputs.len().max(self.outputs.len().next_multiple_of(TILE))
    }

    /// Predicts. The values are finite, and have the same bits on every processor.
    #[inline(never)]
    pub fn predict<'s>(&self, query: Query<'_>, scratch: &'s mut [f32]) -> Result<Prediction<'s>, Error> {
        let (outputs, probe) = self.run(query.inputs, query.task, scratch)?;
        self.finish(query, outputs, probe)
    }

    /// The second half of [`predict`](Self::predict), for one lane of what [`run`](Self::run) gave.
    pub fn finish<'s>(
        &self,
        query: Query<'_>,
        outputs: &'s mut [f32],
        probe: f32,
    ) -> Result<Prediction<'s>, Error> {
        if !probe.is_finite() {
            return Err(match query.inputs.iter().position(|input| !input.is_finite()) {
                Some(index) => Error::NonFiniteInput { index: index as u32 },
                None => Error::Overflow,
            });
        }
        let Some(position) = query.position else {
            return Ok(Prediction { values: outputs, class: self.read.class(outputs) });
        };
        let value = self.read.curve(outputs, position)?;
        let (true, Some(place)) = (value.is_finite(), outputs.first_mut()) else {
            return Err(Error::Overflow);
        };
        *place = value;
        Ok(Prediction { values: core::slice::from_ref(place), class: None })
    }

    /// The first half of [`predict`](Self::predict), for a query in each lane of a vector: the
    /// outputs, and a probe that is finite only if they and the inputs all are.
    #[inline(always)]
    pub fn run<'s, N: Number>(
        &self,
        x: &[N],
        task: Option<u32>,
        scratch: &'s mut [N],
    ) -> Result<(&'s mut [N], N), Error> {
        let (inputs, outputs, tasks) = (self.inputs.len(), self.outputs.len(), self.task_count() as u32);
        let (true, Some(like)) = (x.len() == inputs, x.first()) else {
            return Err(Error::InputCount { expected: inputs as u32, found: x.len() as u32 });
        };
        if task.map_or(tasks > 0, |task| task >= tasks) {
            return Err(Error::Task { tasks });
        }
        let task = task.unwrap_or(0) as usize;
        let found = scratch.len() as u32;
        let too_short = || Error::Scratch { needed: self.scratch_words() as u32, found };
        // The outputs take the place of z, once h is known.
        let (h, rest) = scratch.split_at_mut_checked(self.expand.values).ok_or_else(too_short)?;
        if rest.len() < outputs.next_multiple_of(TILE) {
            return Err(too_short());
        }
        let z = rest.get_mut(..inputs).ok_or_else(too_short)?;
        let norm = self.project.run(x, z, like.constant(0.0));
        self.expand.run(z, norm, task, h);
        let y = rest.get_mut(..outputs.next_multiple_of(TILE)).unwrap_or_default();
        let probe = self.mix.run(h, task, y, norm);
        Ok((y.get_mut(..outputs).unwrap_or_default(), probe))
    }

    /// The inputs of the first test vector: a row that the model was trained on.
    pub fn test_inputs(&self) -> &[f32] {
        self.tests.get(..self.inputs.len()).unwrap_or_default()
    }

    /// The task that a test vector is for.
    pub fn test_task(&self, vector: u32) -> Option<u32> {
        Some(vector.min((self.task_count() as u32).checked_sub(1)?))
    }

    /// Checks that this processor reproduces the model's test vectors, bit for bit.
    #[cold]
    pub fn self_test(&self, scratch: &mut [f32]) -> Result<(), Error> {
        let (mut rest, mut vector) = (self.tests, 0);
        while let (Some(inputs), Some(outputs)) =
            (rest.split_off(..self.inputs.len()), rest.split_off(..self.outputs.len()))
        {
            let values = self.predict(Query::new(inputs).task(self.test_task(vector)), scratch)?.values;
            if values.iter().zip(outputs).any(|(found, expected)| found.to_bits() != expected.to_bits()) {
                return Err(Error::SelfTest { vector });
            }
            vector += 1;
        }
        Ok(())
    }
}
