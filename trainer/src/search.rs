//! Searching along one number for the lowest validation error.

use std::ops::RangeInclusive;

/// Something that has been validated.
pub(crate) trait Scored {
    /// Infinite for a failure, and never NaN.
    fn error(&self) -> f64;
}

/// A smaller relative gain is not worth another fit.
const WORTHWHILE: f64 = 5e-4;

/// The first with the lowest error.
pub(crate) fn lowest<T: Scored>(all: impl IntoIterator<Item = T>) -> Option<T> {
    all.into_iter().min_by(|a, b| a.error().total_cmp(&b.error()))
}

/// Walks downhill from `start`, which is at 0, in steps of 1 or more that stay `within` a range.
///
/// `at` validates the places that it is given, which it may do side by side. If `between` is set,
/// the search ends at the bottom of a parabola through the last three; otherwise places are whole numbers.
pub(crate) fn descend<T: Scored>(
    start: T,
    within: RangeInclusive<f64>,
    between: bool,
    mut at: impl FnMut(&[f64]) -> Vec<T>,
) -> T {
    let mut seen = vec![(0.0, start)];
    let mut next: Vec<f64> = vec![-1.0, 1.0];
    let best = loop {
        next.retain(|place| within.contains(place));
        let results = at(&next);
        seen.extend(next.drain(..).zip(results));
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));
        let nearest_lowest = |a: &usize, b: &usize| {
            seen[*a]
                .1
                .error()
                .total_cmp(&seen[*b].1.error())
                .then(seen[*a].0.abs().total_cmp(&seen[*b].0.abs()))
        };
        let best = (0..seen.len()).min_by(nearest_lowest).unwrap_or(0);
        let behind = match best {
            _ if seen[best].0 == 0.0 => break best,
            0 => 1,
            _ if best + 1 == seen.len() => best - 1,
            _ => break best,
        };
        let place = seen[best].0 + (seen[best].0 - seen[behind].0) * if between { 1.5 } else { 1.0 };
        if seen[best].1.error() > (1.0 - WORTHWHILE) * seen[behind].1.error() || !within.contains(&place) {
            break best;
        }
        next.push(place);
    };
    let around = seen.get(best.wrapping_sub(1)..=best + 1).filter(|_| between && best > 0);
    let bottom =
        around.and_then(|around| parabola_bottom([0, 1, 2].map(|i| (around[i].0, around[i].1.error()))));
    let found = seen.swap_remove(best).1;
    match bottom.and_then(|place| at(&[place]).pop()) {
        Some(lower) if lower.error() < found.error() => lower,
        _ => found,
    }
}

/// Where the parabola through three points is lowest, if that is worthwhile beside the middle one.
fn parabola_bottom([(a, fa), (b, fb), (c, fc)]: [(f64, f64); 3]) -> Option<f64> {
    let (left, right) = ((fb - fa) / (b - a), (fc - fb) / (c - b));
    let curvature = (right - left) / (c - a);
    let bottom = 0.5 * (a + b - left / curvature);
    (curvature.is_finite() && curvature * (bottom - b).powi(2) > WORTHWHILE * fb).then_some(bottom)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Probe(f64, f64);

    impl Scored for Probe {
        fn error(&self) -> f64 {
            self.1
        }
    }

    fn minimise(function: impl Fn(f64) -> f64, between: bool) -> f64 {
        descend(Probe(0.0, function(0.0)), -20.0..=20.0, between, |places| {
            places.iter().map(|&t| Probe(t, function(t))).collect()
        })
        .0
    }

    #[test]
    fn finds_a_minimum_far_from_the_start() {
        assert!((minimise(|t| 1.0 + (t + 7.3).powi(2), true) + 7.3).abs() < 1e-9);
        assert_eq!(minimise(|t| 1.0 + (t - 7.3).powi(2), false), 7.0);
    }

    #[test]
    fn a_failed_candidate_loses_and_the_rest_go_on() {
        assert_eq!(minimise(|t| if t < 0.5 { f64::INFINITY } else { 1.0 + (t - 3.0).powi(2) }, false), 3.0);
    }

    #[test]
    fn stays_put_on_flat_ground() {
        assert_eq!(minimise(|_| 1.0, true), 0.0);
    }
}
