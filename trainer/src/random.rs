//! The one source of randomness, so that a seed gives the same file on every run.

use rand::SeedableRng;
use rand::seq::SliceRandom;

/// A generator whose stream is fixed across platforms and releases.
pub type Random = rand_chacha::ChaCha8Rng;

/// A generator for `seed`.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// Up to `size` of the numbers below `count`, in order. A larger sample with the same seed holds a
/// smaller one.
pub fn sample(count: usize, size: usize, seed: u64) -> Vec<usize> {
    let mut chosen: Vec<_> = (0..count).collect();
    chosen.shuffle(&mut seeded(seed));
    chosen.truncate(size);
    chosen.sort_unstable();
    chosen
}

/// A draw from the standard normal distribution.
pub fn normal(random: &mut Random) -> f64 {
    rand_distr::Distribution::sample(&rand_distr::StandardNormal, random)
}
