//! Filters: ways to invert the kernel matrix only as far as the data can bear.
//!
//! Each yields a whole regularisation path, and the fit at any point of it.

mod by_spectrum;
mod iterated_tikhonov;
mod iteration;
mod landweber;
mod nu;
pub mod svr;
mod tikhonov;
mod tsvd;

use std::fmt;

use crate::couplings::Prior;
use crate::search::Scored;
use crate::solve::{Design, Problem, Weights};
use crate::validation::Splits;
use by_spectrum::BySpectrum;
use iteration::ByIteration;

/// A filter, to name in [`Settings`](crate::Settings).
#[derive(Clone, Copy)]
pub struct Filter {
    name: &'static str,
    pub(crate) method: &'static dyn Method,
}

impl Filter {
    /// Ridge regression: (Γ + nλI)⁻¹.
    pub const TIKHONOV: Self = Self { name: "tikhonov", method: &tikhonov::Tikhonov };
    /// Gradient descent, stopped early.
    pub const LANDWEBER: Self = Self { name: "landweber", method: &ByIteration(landweber::Landweber) };
    /// Landweber's iteration, accelerated.
    pub const NU: Self = Self { name: "nu", method: &ByIteration(nu::Nu(1.0)) };
    /// Inverts the eigenvalues above nλ, and drops the rest.
    pub const TSVD: Self = Self { name: "tsvd", method: &BySpectrum(tsvd::Truncated) };
    /// Tikhonov's filter, applied again to what it left.
    pub const ITERATED_TIKHONOV: Self =
        Self { name: "iterated-tikhonov", method: &BySpectrum(iterated_tikhonov::Iterated) };
    /// Support vector regression, with ε = 0.1 and C = 1 / nλ. It fits each output by itself.
    pub const SVR: Self = Self { name: "svr", method: &svr::SupportVectors };

    /// Every filter. The first is the default.
    pub const ALL: &[Self] =
        &[Self::TIKHONOV, Self::LANDWEBER, Self::NU, Self::TSVD, Self::ITERATED_TIKHONOV, Self::SVR];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.name
    }
}

impl PartialEq for Filter {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// How much a filter regularises. Each filter reads the fields that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Strength {
    /// μ = nλ. It is held fixed as rows come and go: it stands for the ratio of noise to signal.
    pub ridge: Option<f64>,
    pub steps: Option<u32>,
}

impl Strength {
    pub fn ridge(ridge: f64) -> Self {
        Self { ridge: Some(ridge), steps: None }
    }
}

/// One point of a regularisation path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub strength: Strength,
    pub error: f64,
}

impl Point {
    pub fn stiffest_first(a: &Self, b: &Self) -> std::cmp::Ordering {
        let ridge = |point: &Self| point.strength.ridge.unwrap_or(0.0);
        a.strength.steps.cmp(&b.strength.steps).then(ridge(b).total_cmp(&ridge(a)))
    }

    /// The most regularised of the points that are as good as the best. Where a path ends flat, the
    /// far end gains nothing and is the first to fail when the kernel or the rows change.
    pub fn best(path: Vec<Self>) -> Option<Self> {
        const AS_GOOD: f64 = 1.0003;
        let lowest = path.iter().map(|point| point.error).fold(f64::INFINITY, f64::min);
        path.into_iter().filter(|point| point.error <= AS_GOOD * lowest).min_by(Self::stiffest_first)
    }
}

impl Scored for Point {
    fn error(&self) -> f64 {
        self.error
    }
}

/// The part of a path to validate.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stretch {
    /// All that agrees with the fields that are set, up to where the error has clearly turned.
    Whole(Strength),
    /// At least the lowest point near this μ.
    Near(f64),
}

impl Stretch {
    fn fixed(self) -> Strength {
        if let Self::Whole(fixed) = self { fixed } else { Strength::default() }
    }
}

pub(crate) trait Method: Sync {
    /// The validation error along the path. It is empty if the filter fails on this design.
    fn path(&self, design: &Design<'_>, prior: &Prior, splits: &Splits, stretch: Stretch) -> Vec<Point>;

    /// The fit to the whole problem.
    fn fit(&self, design: &Design<'_>, prior: &Prior, strength: Strength) -> Option<Weights>;

    /// Whether it has a λ, and whether it has a number of steps.
    fn parameters(&self) -> (bool, bool);

    /// The most equations on which a search for the kernel is still quick.
    fn tuning_equations(&self, problem: &Problem) -> usize;

    /// The memory that [`fit`](Self::fit) needs, in numbers, for a design of this `size`.
    fn numbers_held(&self, problem: &Problem, size: usize) -> f64;

    /// Whether one point of the path costs much less than all of it.
    fn has_cheap_points(&self) -> bool {
        false
    }

    /// The strength that regularises alike when the rows grow by this factor.
    fn carry(&self, strength: Strength, _growth: f64) -> Strength {
        strength
    }
}

/// Validates μ from well above `scale` downwards, `per_decade` times a decade, until it has clearly
/// passed the best.
fn scan(scale: f64, per_decade: u32, mut validate: impl FnMut(f64) -> Point) -> Vec<Point> {
    /// Below 1e-13 of the largest eigenvalue, `f64` holds only rounding.
    const DECADES: u32 = 15;
    const CLEARLY_WORSE: f64 = 1.25;
    let (mut path, mut lowest) = (Vec::new(), f64::INFINITY);
    let mut worse = 0;
    for step in 0..=DECADES * per_decade {
        let point = validate(scale * 10f64.powf(2.0 - f64::from(step) / f64::from(per_decade)));
        lowest = lowest.min(point.error);
        worse = if point.error > CLEARLY_WORSE * lowest { worse + 1 } else { 0 };
        path.push(point);
        if worse > per_decade {
            break;
        }
    }
    path
}
