//! Prediction: the stages in a row, between a check of the query and a check of the result.

use crate::arithmetic::fixed::GROUP;
use crate::arithmetic::{Number, SOFT_FLOAT, TILE};
use crate::model::Body;
use crate::stages::{Half, normalise};
use crate::{Error, Model};

/// What a model is asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Query<'a> {
    /// In the user's units, and in the order of [`Model::inputs`]. A category is its index into
    /// [`Model::categories`].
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
    /// Each value's interval reaches this far on both sides. Classes and a field's parts have none.
    pub margins: &'a [f32],
    /// For a classifier, an index into [`Model::outputs`].
    pub class: Option<u32>,
    /// The inputs are unlike the training data, so neither the values nor their intervals can be trusted.
    pub unfamiliar: bool,
}

impl Prediction<'_> {
    /// The low and the high end of an output's interval, if it has one.
    pub fn interval(&self, output: usize) -> Option<[f32; 2]> {
        let (value, margin) = (self.values.get(output)?, self.margins.get(output)?);
        Some([value - margin, value + margin])
    }
}

/// A row that is ready for [`Model::run`].
#[derive(Debug)]
pub struct Prepared<'a, 's> {
    /// With its categories expanded, and normalised if the model asks for that.
    pub inputs: &'a [f32],
    /// See [`Prediction::unfamiliar`].
    pub unfamiliar: bool,
    scratch: &'s mut [f32],
}

impl<'a> Model<'a> {
    /// The length of the scratch that a prediction, a bag or a scan needs. It does not depend on the number of centres.
    #[inline(never)]
    pub fn scratch_words(&self) -> usize {
        self.shape().scratch_words()
    }

    /// Predicts. The values are finite, and have the same bits on every processor.
    #[inline(always)]
    pub fn predict<'s>(&self, query: Query<'_>, scratch: &'s mut [f32]) -> Result<Prediction<'s>, Error>
    where
        'a: 's,
    {
        if self.pool().is_some() { Err(Error::OnlyBags) } else { self.regress(query, scratch) }
    }

    /// Every stage after the pool.
    #[inline(always)]
    pub(crate) fn regress<'s>(
        &self,
        query: Query<'_>,
        scratch: &'s mut [f32],
    ) -> Result<Prediction<'s>, Error>
    where
        'a: 's,
    {
        match &self.body {
            Body::Half(half) if cfg!(feature = "half") => self.regress_half(half, query, scratch),
            _ => self.regress_float(query, scratch),
        }
    }

    #[inline(never)]
    fn regress_float<'s>(&self, query: Query<'_>, scratch: &'s mut [f32]) -> Result<Prediction<'s>, Error>
    where
        'a: 's,
    {
        let Prepared { inputs, unfamiliar, scratch } = self.prepare(query.inputs, scratch)?;
        let (outputs, probe) = self.run(inputs, query.task, scratch)?;
        self.finish(query, outputs, probe, unfamiliar)
    }

    /// The first of the three parts of [`predict`](Self::predict) for a 32-bit model. They are apart
    /// so that the second can run on many rows at once.
    #[inline(always)]
    pub fn prepare<'i, 's: 'i>(
        &self,
        inputs: &'i [f32],
        scratch: &'s mut [f32],
    ) -> Result<Prepared<'i, 's>, Error> {
        let found = scratch.len();
        let (inputs, scratch) = self.seen(inputs, scratch)?;
        let pairs = scratch.get_mut(..inputs.len().div_ceil(2)).ok_or_else(|| self.too_short(found))?;
        let unfamiliar = self.guard.run::<false>(inputs, bytemuck::must_cast_slice_mut(pairs)).unfamiliar;
        Ok(Prepared { inputs, unfamiliar, scratch })
    }

    /// The second part, for a prepared row in each lane of a vector: the outputs, and a probe that is
    /// finite only if they and the inputs all are.
    #[inline(always)]
    pub fn run<'s, N: Number>(
        &self,
        x: &[N],
        task: Option<u32>,
        scratch: &'s mut [N],
    ) -> Result<(&'s mut [N], N), Error> {
        let (Body::Float(project, expand), Some(like)) = (&self.body, x.first()) else {
            return Err(Error::Malformed);
        };
        let (task, found) = (self.task_index(task)?, scratch.len());
        // h is cleared four at a turn. The zero is hidden, or the compiler would call a slower routine.
        let fours = scratch.as_chunks_mut().0.get_mut(..expand.values.div_ceil(4));
        fours.ok_or_else(|| self.too_short(found))?.fill([like.constant(core::hint::black_box(0.0)); 4]);
        // The outputs take the place of u and z, once h is known.
        let (h, rest) = scratch.split_at_mut_checked(expand.values).ok_or_else(|| self.too_short(found))?;
        let (u, z) = rest.split_at_mut_checked(x.len()).ok_or_else(|| self.too_short(found))?;
        let norm = project.run(x, u, like.constant(0.0));
        expand.run(u, z, norm, task, h).ok_or_else(|| self.too_short(found))?;
        self.mixed(h, task, rest, norm).ok_or_else(|| self.too_short(found))
    }

    /// The third part, for one lane of what [`run`](Self::run) gave.
    #[inline(always)]
    pub fn finish<'s>(
        &self,
        query: Query<'_>,
        outputs: &'s mut [f32],
        probe: f32,
        unfamiliar: bool,
    ) -> Result<Prediction<'s>, Error>
    where
        'a: 's,
    {
        if !probe.is_finite() || (SOFT_FLOAT && !outputs.iter().all(|output| output.is_finite())) {
            return Err(Error::non_finite(query.inputs));
        }
        let Some(position) = query.position else {
            let class = self.read.class(outputs);
            return Ok(Prediction { values: outputs, margins: self.margins, class, unfamiliar });
        };
        let [found, reach] = self.read.curve(outputs, self.margins, position)?;
        let (true, [value, margin, ..]) = ((found + reach).is_finite(), outputs) else {
            return Err(Error::Overflow);
        };
        (*value, *margin) = (found, reach.abs());
        let margins = if self.margins.is_empty() { &[] } else { core::slice::from_ref(margin) };
        Ok(Prediction { values: core::slice::from_ref(value), margins, class: None, unfamiliar })
    }

    #[inline(never)]
    fn regress_half<'s>(
        &self,
        half: &Half<'_>,
        query: Query<'_>,
        scratch: &'s mut [f32],
    ) -> Result<Prediction<'s>, Error>
    where
        'a: 's,
    {
        let (task, found) = (self.task_index(query.task)?, scratch.len());
        let (inputs, scratch) = self.seen(query.inputs, scratch)?;
        let (h, rest) = scratch
            .split_at_mut_checked(half.values.next_multiple_of(GROUP))
            .ok_or_else(|| self.too_short(found))?;
        let words = bytemuck::must_cast_slice_mut(rest).split_at_mut_checked(inputs.len().div_ceil(2));
        let (pairs, z) = words.ok_or_else(|| self.too_short(found))?;
        let verdict = self.guard.run::<true>(inputs, pairs);
        half.run(pairs, z, task, bytemuck::must_cast_slice_mut(h).as_chunks_mut().0)
            .ok_or_else(|| self.too_short(found))?;
        let h = h.get_mut(..half.values).ok_or(Error::Malformed)?;
        h.iter_mut().for_each(|value| *value = value.to_bits().cast_signed() as f32);
        let probe = if verdict.finite { 0.0 } else { f32::INFINITY };
        let (outputs, probe) = self.mixed(h, task, rest, probe).ok_or_else(|| self.too_short(found))?;
        self.finish(query, outputs, probe, verdict.unfamiliar)
    }

    /// The inputs that the guard and the projection see, and the scratch that is left.
    #[inline(always)]
    fn seen<'i, 's: 'i>(
        &self,
        inputs: &'i [f32],
        scratch: &'s mut [f32],
    ) -> Result<(&'i [f32], &'s mut [f32]), Error> {
        let (expected, found) =
            (self.coded().map_or(self.regressors(), |coded| coded.counts.len()), scratch.len());
        if inputs.len() != expected {
            return Err(Error::InputCount { expected: expected as u32, found: inputs.len() as u32 });
        }
        let (inputs, scratch) = match self.coded() {
            Some(categories) => {
                let (row, rest) =
                    scratch.split_at_mut_checked(categories.width).ok_or_else(|| self.too_short(found))?;
                categories.run(inputs, row)?;
                (&*row, rest)
            }
            None => (inputs, scratch),
        };
        if !self.normalises() {
            return Ok((inputs, scratch));
        }
        let (row, rest) = scratch.split_at_mut_checked(inputs.len()).ok_or_else(|| self.too_short(found))?;
        normalise(inputs, row);
        Ok((row, rest))
    }

    #[inline(always)]
    fn mixed<'s, N: Number>(
        &self,
        h: &[N],
        task: usize,
        room: &'s mut [N],
        probe: N,
    ) -> Option<(&'s mut [N], N)> {
        let y = room.get_mut(..self.outputs.len().next_multiple_of(TILE))?;
        let probe = self.mix.run(h, task, y, probe);
        Some((y.get_mut(..self.outputs.len())?, probe))
    }

    #[inline(always)]
    fn task_index(&self, task: Option<u32>) -> Result<usize, Error> {
        let tasks = self.task_count() as u32;
        if task.map_or(tasks > 0, |task| task >= tasks) {
            return Err(Error::Task { tasks });
        }
        Ok(task.unwrap_or(0) as usize)
    }

    #[cold]
    pub(crate) fn too_short(&self, found: usize) -> Error {
        Error::Scratch { needed: self.scratch_words() as u32, found: found as u32 }
    }
}
