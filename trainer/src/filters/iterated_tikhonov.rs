//! Iterated Tikhonov: Cᵗ = (Γ + μI)⁻¹ (Y + μCᵗ⁻¹), from C⁰ = 0.

use super::by_spectrum::Formula;

pub(super) struct Iterated;

impl Formula for Iterated {
    const STEPS: &[u32] = &[2, 4, 10];
    const PER_DECADE: u32 = 2;

    /// (1 − (μ / (σ + μ))ᵗ) / σ, in a form that keeps its digits as σ goes to 0.
    fn gain(eigenvalue: f64, ridge: f64, steps: u32) -> f64 {
        let steps = f64::from(steps);
        if eigenvalue > 1e-17 * ridge {
            -(-steps * (eigenvalue / ridge).ln_1p()).exp_m1() / eigenvalue
        } else {
            steps / ridge
        }
    }
}
