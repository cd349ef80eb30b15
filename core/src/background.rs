//! Background subtraction: a scan's samples, taken one at a time, less the curve that the model expects.
//!
//! The overload is a weighted sum of the residual at the trained positions, since that is the sum whose
//! error training has measured. Each sample is shared between the two trained positions around it, and
//! each position keeps the mean of what it was given. So where the samples crowd does not change the
//! weights, and the memory does not grow with their number.

use serde::{Deserialize, Serialize};

use crate::format::{Description, tag};
use crate::{Error, Model, Query};

/// The share of a sample that each position of the reading needs.
const LEAST_SHARE: f32 = 0.25;

/// The stage's numbers: the profile and the weights at each position, the factor, and perhaps a margin.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Background<'a> {
    /// The response to an overload at each of [`Model::positions`], on any scale. All 0 if it is not known.
    pub profile: &'a [f32],
    /// What the residual at each position counts for.
    pub weights: &'a [f32],
    /// Turns the weighted sum into the user's unit.
    pub factor: f32,
    /// How far the interval reaches on both sides, for a scan with one sample at each position.
    pub margin: Option<f32>,
}

impl<'a> Background<'a> {
    /// The stage's numbers, which are empty if the model has none.
    #[cold]
    pub(crate) fn open(description: &mut Description<'a>, model: &Model<'_>) -> Option<&'a [f32]> {
        let Some(stage) = description.next(tag::BACKGROUND) else { return Some(&[]) };
        let [margins] = stage.counts().filter(|&[margins]| margins <= 1)?;
        let positions = model.positions().filter(|_| model.pool().is_none() && model.task_count() == 0)?;
        Some(stage.numbers::<1>(2 * positions.len() + 1 + margins, 1)?.as_flattened())
    }
}

/// What a scan holds beyond the background.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overload {
    /// The calibration factor times the reading of the residual.
    pub value: f32,
    /// How far its interval reaches on both sides, unless the model was trained without held-out rows.
    pub margin: Option<f32>,
    /// The subject is unlike the training data, so neither the value nor its interval can be trusted.
    pub unfamiliar: bool,
}

impl Overload {
    /// The low and the high end of the interval.
    pub fn interval(&self) -> Option<[f32; 2]> {
        self.margin.map(|margin| [self.value - margin, self.value + margin])
    }
}

/// The model's id while a scan is open, the count of samples, and whether the subject is unfamiliar and
/// whether a sample has strayed. A prediction in the same scratch overwrites the first.
type Head = [u32; 4];
/// A position's share of the samples and its reciprocal, and their mean residual and mean profile.
type Cell = [f32; 4];

/// The scratch of a scan over so many `positions`, which begins with a prediction that needs `predicting`.
pub(crate) fn scratch_words(positions: usize, predicting: usize) -> usize {
    size_of::<Head>() / 4 + positions + predicting.max(positions * (size_of::<Cell>() / 4))
}

/// A scan that is being taken. All its state is in the caller's scratch, however many samples it has.
///
/// ```no_run
/// use kernlet_core::{Error, Model};
///
/// fn iron(model: &Model<'_>, body: &[f32], samples: &[[f32; 2]]) -> Result<f32, Error> {
///     let mut scratch = [0.0; 128];
///     let mut scan = model.begin_scan(body, &mut scratch)?;
///     for &[position, value] in samples {
///         let _residual = scan.push(position, value)?;
///     }
///     Ok(scan.finish()?.value)
/// }
/// ```
#[derive(Debug)]
pub struct Scan<'a> {
    model: &'a Model<'a>,
    stage: Background<'a>,
    head: &'a mut Head,
    /// The subject's background at each position.
    expected: &'a mut [f32],
    /// A cell for each position. Until the background is known, its prediction's scratch.
    rest: &'a mut [f32],
}

impl<'m> Model<'m> {
    /// How the model reads a scan, if it was trained to.
    #[inline(always)]
    pub fn background(&self) -> Option<Background<'m>> {
        let (profile, rest) = self.background_numbers().split_at_checked(self.outputs.len())?;
        let (weights, [factor, margin @ ..]) = rest.split_at_checked(profile.len())? else { return None };
        Some(Background { profile, weights, factor: *factor, margin: margin.first().copied() })
    }

    /// Predicts the background of the subject that has these `inputs`, and starts an empty scan in
    /// [`scratch_words`](Self::scratch_words) of scratch. Success or not, it ends any scan that was there.
    pub fn begin_scan<'s>(&'s self, inputs: &[f32], scratch: &'s mut [f32]) -> Result<Scan<'s>, Error> {
        let found = scratch.len();
        let scan = self.scan_in(scratch)?;
        scan.head[0] = !self.id();
        if found < self.scratch_words() {
            return Err(self.too_short(found));
        }
        let prediction = self.regress(Query::new(inputs), scan.rest)?;
        scan.expected.iter_mut().zip(prediction.values).for_each(|(expected, value)| *expected = *value);
        *scan.head = [self.id(), 0, prediction.unfamiliar.into(), 0];
        scan.rest.as_chunks_mut().0.iter_mut().zip(&*scan.expected).for_each(|(cell, _)| *cell = [0.0; 4]);
        Ok(scan)
    }

    /// Takes up the scan that this model began in `scratch`, as an interrupt does for each sample.
    /// A prediction in the same scratch ends it.
    #[inline(always)]
    pub fn resume_scan<'s>(&'s self, scratch: &'s mut [f32]) -> Result<Scan<'s>, Error> {
        let scan = self.scan_in(scratch)?;
        if scan.head[0] == self.id() { Ok(scan) } else { Err(Error::NoScan) }
    }

    #[inline(always)]
    fn scan_in<'s>(&'s self, scratch: &'s mut [f32]) -> Result<Scan<'s>, Error> {
        let (stage, found) = (self.background().ok_or(Error::NoBackground)?, scratch.len());
        let parts = scratch.split_first_chunk_mut::<4>().and_then(|(head, rest)| {
            let (expected, rest) = rest.split_at_mut_checked(stage.profile.len())?;
            let head = bytemuck::must_cast_mut(head);
            (rest.len() / 4 >= expected.len()).then_some(Scan { model: self, stage, head, expected, rest })
        });
        parts.ok_or_else(|| self.too_short(found))
    }
}

impl Scan<'_> {
    /// The number of samples so far.
    pub fn samples(&self) -> u32 {
        self.head[1]
    }

    /// The subject's background at each of [`Model::positions`].
    pub fn background(&self) -> &[f32] {
        self.expected
    }

    /// Adds a sample and gives its residual. Samples may come in any order, at any spacing, and repeatedly.
    ///
    /// One that is refused is not counted. If it lies outside the trained positions, the whole scan is
    /// refused when it is finished.
    #[inline(never)]
    pub fn push(&mut self, position: f32, value: f32) -> Result<f32, Error> {
        let [background, profile] = self
            .model
            .read
            .curve(self.expected, self.stage.profile, position)
            .inspect_err(|_| self.head[3] = 1)?;
        let residual = value - background;
        if !residual.is_finite() {
            return Err(Error::NonFiniteSample);
        }
        let Some(positions @ [first, inner @ .., last]) = self.model.positions() else {
            return Err(Error::Malformed);
        };
        let before = inner.partition_point(|&trained| (trained < position) == (first < last));
        let (Some([from, to, ..]), Some([one, other, ..])) =
            (positions.get(before..), self.rest.as_chunks_mut().0.get_mut(before..))
        else {
            return Err(Error::Malformed);
        };
        let along = (position - from) / (to - from);
        add(one, 1.0 - along, residual, profile);
        add(other, along, residual, profile);
        self.head[1] = self.head[1].saturating_add(1);
        Ok(residual)
    }

    /// Reads the samples so far. More can be added afterwards.
    #[inline(never)]
    pub fn finish(&self) -> Result<Overload, Error> {
        let [_, _, unfamiliar, 0] = *self.head else { return Err(Error::Position) };
        let Background { profile, weights, factor, margin } = self.stage;
        let [mut reading, mut response, mut full_response, mut noise, mut usual_noise] = [0.0f32; 5];
        let cells = self.rest.as_chunks().0.iter().zip(weights.iter().zip(profile));
        for (index, (&[share, reciprocal, residual, seen], (&weight, full))) in cells.enumerate() {
            if weight == 0.0 {
                continue;
            } else if share < LEAST_SHARE {
                return Err(Error::ScanGap { index: index as u32 });
            }
            reading += weight * residual;
            response += weight * seen;
            full_response += weight * full;
            // Σ w² / share bounds the variance that independent samples give the reading.
            noise += weight * weight * reciprocal;
            usual_noise += weight * weight;
        }
        // Samples between the trained positions see more or less of the profile than those on them.
        let scale = if full_response == 0.0 { factor } else { factor * (full_response / response) };
        let widening = (scale / factor).abs() * libm::sqrtf((noise / usual_noise).max(1.0));
        let (value, margin) = (scale * reading, margin.map(|margin| margin * widening));
        if !(value.abs() + margin.unwrap_or(0.0)).is_finite() {
            return Err(Error::Overflow);
        }
        Ok(Overload { value, margin, unfamiliar: unfamiliar != 0 })
    }
}

/// Running means, which unlike sums lose nothing as the samples pile up.
#[inline(always)]
fn add([total, reciprocal, mean, seen]: &mut Cell, share: f32, residual: f32, profile: f32) {
    if share > 0.0 {
        *total += share;
        let step = share / *total;
        *reciprocal = 1.0 / *total;
        *mean += step * (residual - *mean);
        *seen += step * (profile - *seen);
    }
}
