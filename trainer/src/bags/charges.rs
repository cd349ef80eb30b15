//! What a freer model has to gain before it is believed.
//!
//! The best of M useless candidates lowers the logarithm of a validation error on n bags by about
//! ln(M) / n. So each freedom multiplies the error by exp(c / n), with a c for how much it can gain by luck.

use crate::validation::{Units, members};
use crate::{Dataset, linalg};

/// c for a model with centres, and for each of the two rates.
const KERNEL: f64 = 6.0;
const RATE: f64 = 3.0;
/// c for one of k clusters with p inputs is the first + the second × ln p + ln k. That is about the most
/// that luck gained in some dozens of trainings on shuffled labels, with 1, 6 and 20 inputs.
const MIXTURE: [f64; 2] = [4.0, 2.5];
/// However many bags there are, a mixture has to be worth its cycles: by this share for each factor of e in k.
const CYCLES: f64 = 0.005;
/// Grouped bags count for at least this many, or with a few groups no gain would ever be enough.
const FEWEST_BAGS: usize = 15;

#[derive(Clone, Copy)]
pub(super) struct Charges {
    /// The number of independent bags that these are worth.
    bags: f64,
    inputs: f64,
}

impl Charges {
    pub fn new(data: &Dataset, units: &Units) -> Self {
        // Kish's design effect: groups of m bags whose labels correlate by ρ count 1 + (m − 1) ρ times less.
        let groups = members(&units.tuning);
        let size = data.len() as f64 / groups.len() as f64;
        let likeness =
            linalg::mean(linalg::columns(&data.outputs().values).map(|labels| likeness(labels, &groups)));
        let bags = data.len() as f64 / (1.0 + (size - 1.0) * likeness);
        Self { bags: bags.max(FEWEST_BAGS.min(data.len()) as f64), inputs: data.inputs().names.len() as f64 }
    }

    /// The factor on the error of a model with centres.
    pub fn kernel(self) -> f64 {
        (KERNEL / self.bags).exp()
    }

    /// The factor for one of so many clusters, with so many rates.
    pub fn pool(self, clusters: usize, rates: usize) -> f64 {
        let choice = (clusters as f64).ln();
        let mixture = if clusters > 1 { MIXTURE[0] + MIXTURE[1] * self.inputs.ln() + choice } else { 0.0 };
        ((mixture + RATE * rates as f64) / self.bags + CYCLES * choice).exp()
    }
}

/// ρ: 1 less the labels' variance within groups over their whole variance, or 0 where that cannot be told.
fn likeness(labels: &[f64], groups: &[Vec<usize>]) -> f64 {
    let scatter = |labels: Vec<f64>| {
        let (mean, present) = (linalg::mean(labels.iter().copied()), labels.iter().filter(|y| !y.is_nan()));
        (present.clone().map(|y| (y - mean).powi(2)).sum::<f64>(), present.skip(1).count() as f64)
    };
    let within = groups.iter().map(|bags| scatter(bags.iter().map(|&bag| labels[bag]).collect()));
    let (squares, freedom) = within.fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    let whole = scatter(labels.to_vec());
    if freedom * whole.0 > 0.0 { (1.0 - squares / freedom * whole.1 / whole.0).max(0.0) } else { 0.0 }
}
