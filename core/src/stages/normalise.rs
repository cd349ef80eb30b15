//! Normalise: a spectrum less its own mean, over its own standard deviation (the standard normal variate).

/// Writes the normalised `inputs` to `row`. A flat spectrum gives zeros, and one whose squares overflow NaNs.
#[inline(never)]
pub fn normalise(inputs: &[f32], row: &mut [f32]) {
    let count = inputs.len() as f32;
    let mean = inputs.iter().fold(0.0, |sum, input| sum + input) / count;
    let variance = inputs.iter().fold(0.0, |sum, input| sum + (input - mean) * (input - mean)) / count;
    let factor = if variance == 0.0 { 0.0 } else { libm::sqrtf(variance) / variance };
    for (place, input) in row.iter_mut().zip(inputs) {
        *place = (input - mean) * factor;
    }
}
