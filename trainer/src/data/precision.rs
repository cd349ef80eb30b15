//! Whether a board's 32-bit numbers can hold a column.

use crate::{Error, Result};

/// Running sums over a column, taken from its first value so that they do not cancel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Precision {
    first: f64,
    count: f64,
    sum: f64,
    squares: f64,
    /// Of what rounding to `f32` changes.
    lost_squares: f64,
}

impl Precision {
    pub fn add(&mut self, value: f64) {
        if self.count == 0.0 {
            self.first = value;
        }
        self.count += 1.0;
        self.sum += value - self.first;
        self.squares += (value - self.first).powi(2);
        self.lost_squares += (value - f64::from(value as f32)).powi(2);
    }

    /// Refuses a column whose variation `f32` would blur, or whose scale it cannot hold.
    pub fn check(&self, name: &str) -> Result<()> {
        const BLUR: f64 = 0.03;
        let shift = self.sum / self.count;
        let (mean, spread) = (self.first + shift, (self.squares / self.count - shift * shift).sqrt());
        // What varies only in the last digits of an f64 is a constant that a program has computed.
        let varies = spread > 1e-14 * mean.abs();
        if varies && (self.lost_squares / self.count).sqrt() > BLUR * spread {
            Err(Error::Data(format!(
                "column `{name}` varies by {spread:.3e} around {mean:.9e}, and a board's 32-bit numbers cannot tell its values apart: subtract an offset from it"
            )))
        } else if varies && !(1e-30..1e30).contains(&spread) {
            Err(Error::Data(format!(
                "column `{name}` varies by {spread:.3e}, too near the ends of 32-bit numbers: change its unit"
            )))
        } else {
            Ok(())
        }
    }
}
