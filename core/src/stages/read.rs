//! Read: from the outputs to the answer, which may be a class or one point of a curve.

use crate::Error;
use crate::format::{Description, tag};

/// The most outputs that a point of a curve is interpolated from.
pub const MAX_CURVE_POINTS: usize = 9;

#[derive(Clone, Debug)]
pub(crate) enum Read<'a> {
    Values,
    /// The outputs are scores. This is the name of the column that the classes came from.
    Class(&'a [u8]),
    /// The outputs lie along a curve, at positions that rise or fall throughout.
    Curve {
        positions: &'a [f32],
        points: u8,
    },
}

impl<'a> Read<'a> {
    #[cold]
    pub fn open(description: &mut Description<'a>, outputs: usize) -> Option<Self> {
        if let Some(stage) = description.next(tag::CLASS) {
            return stage.text().map(Self::Class);
        }
        let Some(stage) = cfg!(feature = "curves").then(|| description.next(tag::CURVE)).flatten() else {
            return Some(Self::Values);
        };
        let [points] = stage.sizes().filter(|&[points]| points <= outputs.min(MAX_CURVE_POINTS))?;
        Some(Self::Curve { positions: stage.numbers::<1>(outputs, 1)?.as_flattened(), points: points as u8 })
    }

    /// The first of the highest scores, if the outputs are classes.
    pub fn class(&self, scores: &[f32]) -> Option<u32> {
        let Self::Class(_) = self else { return None };
        let mut best = (0, f32::NEG_INFINITY);
        for (index, &score) in scores.iter().enumerate() {
            if score > best.1 {
                best = (index as u32, score);
            }
        }
        Some(best.0)
    }

    /// The curve at `position`: Lagrange's polynomial through the outputs around it, and through their margins.
    ///
    /// That is the output itself at a trained position, and the model's own polynomial if the
    /// coupling is one, since the trainer asks for more points than its degree.
    #[cfg_attr(feature = "curves", inline(never))]
    pub fn curve(&self, outputs: &[f32], margins: &[f32], position: f32) -> Result<[f32; 2], Error> {
        let (true, &Self::Curve { positions: positions @ [first, .., last], points }) =
            (cfg!(feature = "curves"), self)
        else {
            return Err(Error::NoCurve);
        };
        let (rising, points) = (first < last, usize::from(points));
        let (low, high) = if rising { (first, last) } else { (last, first) };
        if !(*low <= position && position <= *high) {
            return Err(Error::Position);
        }
        let passed = positions.iter().take_while(|&&trained| (trained < position) == rising).count();
        let start = passed.saturating_sub(points / 2).min(positions.len() - points);
        let (Some(positions), Some(outputs)) = (positions.get(start..start + points), outputs.get(start..))
        else {
            return Err(Error::Malformed);
        };
        let (mut value, mut margin) = (0.0, 0.0);
        for (index, (own, output)) in positions.iter().zip(outputs).enumerate() {
            let others = positions.iter().filter(|&other| !core::ptr::eq(other, own));
            let weight = others.fold(1.0, |weight, other| weight * ((position - other) / (own - other)));
            value += weight * output;
            margin += weight * margins.get(start + index).unwrap_or(&0.0);
        }
        Ok([value, margin])
    }
}
