//! Truncated singular value decomposition.

use super::by_spectrum::Formula;

pub(super) struct Truncated;

impl Formula for Truncated {
    const STEPS: &[u32] = &[];
    const PER_DECADE: u32 = 6;

    fn gain(eigenvalue: f64, ridge: f64, _: u32) -> f64 {
        if eigenvalue > ridge { eigenvalue.recip() } else { 0.0 }
    }
}
