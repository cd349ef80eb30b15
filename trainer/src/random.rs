//! The one source of randomness, so that a seed gives the same file on every run.

use rand::SeedableRng;
use rand::seq::SliceRandom;

/// A generator whose stream is fixed across platforms and releases.
pub type Random = rand_chacha::ChaCha8Rng;

/// A generator for `seed`.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// The numbers below `count`, in a random order.
pub fn shuffled(count: usize, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(random);
    order
}

/// A draw from the standard normal distribution.
pub fn normal(random: &mut Random) -> f64 {
    rand_distr::Distribution::sample(&rand_distr::StandardNormal, random)
}
