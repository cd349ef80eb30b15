//! How a residual is read, and what held-out subjects' own readings say of the overload's error.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::validation::conformal;
use crate::{Dataset, Error, Matrix, Predictions, Result, linalg};

/// How to turn a residual into an overload. It needs a profile, weights, or both.
#[derive(Clone, Debug)]
pub struct Subtraction {
    /// The response to an overload at each of [`Settings::positions`](crate::Settings::positions).
    pub profile: Option<Vec<f64>>,
    /// What the residual at each position counts for. If left out, the reading is the profile's
    /// least-squares amplitude.
    pub weights: Option<Vec<f64>>,
    /// The overload for a reading of 1.
    pub calibration: f64,
}

/// What a model records of its background subtraction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackgroundNotes {
    /// See [`Subtraction::calibration`].
    pub calibration: f32,
    /// Whether the reading is the user's weights, rather than the profile's amplitude.
    pub own_weights: bool,
    /// The RMS overload of held-out subjects, who have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f32>,
    /// How far the interval reaches on both sides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f32>,
    /// The share of subjects that it should cover: less than was asked for, if too few were held out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f32>,
}

fn peak(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |peak, value| value.abs().max(peak))
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

impl Subtraction {
    /// Reads the least-squares amplitude of `profile`.
    pub fn of_profile(profile: Vec<f64>, calibration: f64) -> Self {
        Self { profile: Some(profile), weights: None, calibration }
    }

    /// What the residual at each position adds to the overload.
    fn gains(&self) -> Vec<f64> {
        let (weights, scale) = match (&self.weights, &self.profile) {
            (Some(weights), _) => (&weights[..], 1.0),
            (None, Some(profile)) => (&profile[..], dot(profile, profile).recip()),
            (None, None) => (&[][..], 0.0),
        };
        weights.iter().map(|weight| self.calibration * scale * weight).collect()
    }

    /// Why it cannot be used on this table.
    pub(crate) fn objection(&self, data: &Dataset, positions: Option<&[f64]>) -> Option<String> {
        /// With a smaller cosine between the two, rounding decides what is read.
        const BLIND: f64 = 1e-3;
        let Some(positions) = positions else {
            return Some(
                "background subtraction needs to know where each output lies: add `--positions`".into(),
            );
        };
        if data.bags().is_some() {
            return Some("a background cannot be learned from bags".into());
        } else if self.profile.is_none() && self.weights.is_none() {
            return Some("background subtraction needs `--profile`, `--reading` or both".into());
        }
        for (name, values) in [("profile", &self.profile), ("reading", &self.weights)] {
            let Some(values) = values else { continue };
            if values.len() != positions.len() || !values.iter().all(|value| value.is_finite()) {
                return Some(format!(
                    "the {name} needs a number at each of the {} positions",
                    positions.len()
                ));
            } else if peak(values) == 0.0 {
                return Some(format!("the {name} is 0 at every position"));
            }
        }
        let gains = self.gains();
        if !(peak(&gains) as f32).is_normal() {
            return Some(
                "the calibration factor must be a number other than 0, within the range of 32 bits".into(),
            );
        }
        let is_blind = |profile: &Vec<f64>| {
            dot(&gains, profile).abs() < BLIND * (dot(&gains, &gains) * dot(profile, profile)).sqrt()
        };
        self.profile.iter().any(is_blind).then(|| "the reading gives nothing for the profile itself".into())
    }

    /// The notes of a model that was not assessed.
    pub(crate) fn notes(&self) -> BackgroundNotes {
        let (calibration, own_weights) = (self.calibration as f32, self.weights.is_some());
        BackgroundNotes { calibration, own_weights, rmse: None, margin: None, coverage: None }
    }

    /// Sets the interval from whole curves, since the errors along one are correlated. A row that lacks
    /// a cell of the reading takes no part.
    pub(crate) fn calibrated(
        &self,
        truth: &Matrix,
        predictions: &Predictions,
        groups: &[usize],
        coverage: f64,
    ) -> Result<BackgroundNotes> {
        let gains = self.gains();
        let overload = |(row, expected): (usize, &[f32])| {
            let counted = (0..gains.len()).filter(|&j| gains[j] != 0.0);
            counted.map(|j| gains[j] * (truth[(row, j)] - f64::from(expected[j]))).sum::<f64>().abs()
        };
        let misses = predictions.rows().enumerate().map(overload).zip(groups.iter().copied());
        let misses: Vec<_> = misses.filter(|(miss, _)| !miss.is_nan()).collect();
        if misses.is_empty() {
            return Err(Error::Data(
                "the overload's interval needs rows with a value at every position of the reading, and no held-out row has them".into(),
            ));
        }
        let subjects = misses.iter().map(|(_, group)| group).collect::<HashSet<_>>().len() as f64;
        let narrowed = |value: f64| Some(value.min(f32::MAX.into()) as f32);
        Ok(BackgroundNotes {
            rmse: narrowed(linalg::rms(misses.iter().map(|(miss, _)| *miss))),
            coverage: narrowed(coverage.min(subjects / (subjects + 1.0))),
            margin: narrowed(conformal(misses, coverage)),
            ..self.notes()
        })
    }

    /// The stage's numbers, without the margin. Both curves have a peak of 1, so that the core's squares
    /// and products stay in range whatever the units.
    pub(crate) fn numbers(&self) -> Vec<f64> {
        let unit = |values: &Vec<f64>| {
            let peak = peak(values);
            values.iter().map(|value| value / peak).collect::<Vec<_>>()
        };
        let gains = self.gains();
        [self.profile.as_ref().map_or(vec![0.0; gains.len()], unit), unit(&gains), vec![peak(&gains)]]
            .concat()
    }
}
