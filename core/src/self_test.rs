//! A model's test vectors: inputs, with the exact outputs that they gave in training.

use crate::{Error, Model, Query};

impl Model<'_> {
    /// The inputs of the first test vector: a row like those that the model was trained on.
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
        self.run_tests(scratch, |vector, values, expected| {
            let is_same =
                values.iter().zip(expected).all(|(found, expected)| found.to_bits() == expected.to_bits());
            if is_same { Ok(()) } else { Err(Error::SelfTest { vector }) }
        })
    }

    /// Gives `check` each test vector's number, its outputs here, and those in the model.
    ///
    /// For a model of bags, each vector adds an item to the bag of those before it.
    #[inline(always)]
    pub fn run_tests(
        &self,
        scratch: &mut [f32],
        mut check: impl FnMut(u32, &[f32], &[f32]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut rest, mut vector) = (self.tests, 0);
        while let (Some(inputs), Some(outputs)) =
            (rest.split_off(..self.inputs.len()), rest.split_off(..self.outputs.len()))
        {
            let task = self.test_task(vector);
            if self.pool().is_some() {
                let mut bag = if vector == 0 { self.begin(scratch)? } else { self.resume(scratch)? };
                bag.push(inputs)?;
                check(vector, bag.finish(task, None)?.prediction.values, outputs)?;
            } else {
                check(vector, self.regress(Query::new(inputs).task(task), scratch)?.values, outputs)?;
            }
            vector += 1;
        }
        Ok(())
    }
}
