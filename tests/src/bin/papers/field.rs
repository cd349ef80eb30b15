//! Reconstructing a vector field from samples of a 70 × 70 grid: by the slides' ν-method with five
//! folds, and by kernlet's default.

use anyhow::{Result, ensure};
use kernlet::samples::field::{EXTENT, measured_at, parts};
use kernlet::{Dataset, Family, Filter, Matrix, ModelFile, Settings, random};
use kernlet_tests::{fit, mean, outputs, split, unassessed};
use rayon::prelude::*;

use crate::interpolation::interpolate;
use kernlet_tests::plot;

const GAMMAS: [f64; 4] = [0.0, 0.3, 0.6, 1.0];
const NOISES: [f64; 2] = [0.0, 0.3];
const SIZES: [usize; 10] = [10, 20, 30, 50, 70, 100, 150, 200, 400, 600];
const METHODS: [&str; 4] = ["Helmholtz, Tikhonov", "Helmholtz, ν", "scalar Gaussian, ν", "interpolation"];
/// Noise, samples, and the error of the ν-method at γ = 0.5 with its width fixed at 0.8, computed apart
/// from kernlet.
const FIXED_WIDTH: [(f64, usize, f64); 4] =
    [(0.0, 50, 0.055), (0.0, 100, 0.009), (0.3, 100, 0.275), (0.3, 200, 0.222)];

fn grid(side: usize) -> Matrix {
    let step = 2.0 * EXTENT / (side - 1) as f64;
    Matrix::from_fn(side * side, 2, |row, axis| step * [row % side, row / side][axis] as f64 - EXTENT)
}

/// Noisy samples, and the true field at the rest of the grid.
fn draw(gamma: f64, noise: f64, size: usize, seed: u64) -> Result<(Dataset, Dataset)> {
    let chosen = random::sample(70 * 70, size, seed);
    let apart = |noise| {
        measured_at(grid(70), gamma, noise, seed)
            .map(|data| split(&data, |row| chosen.binary_search(&row).is_err()))
    };
    Ok((apart(noise)?.0, apart(0.0)?.1))
}

fn learn(samples: &Dataset, kernel: Family, filter: Filter) -> ModelFile {
    fit(samples, &Settings { field: true, kernel: Some(kernel), filter, plain: true, ..unassessed() })
}

/// The relative RMS error of each of [`METHODS`], and then of the default's divergence-free part,
/// averaged over draws.
fn errors(gamma: f64, noise: f64, size: usize, draws: u64) -> Result<[f64; 5]> {
    let one = |seed| {
        let (samples, rest) = draw(gamma, noise, size, seed)?;
        let (truth, places) = (&rest.outputs().values, &rest.inputs().values);
        let relative = |found: Matrix, truth: &Matrix| (found - truth).norm() / truth.norm();
        let learned = |kernel, filter| outputs(&learn(&samples, kernel, filter), &rest);
        let by_default = learned(Family::Helmholtz, Filter::TIKHONOV);
        // A constant belongs to neither part, so parts are compared about their means.
        let centred = |part: Matrix| &part - Matrix::repeat(part.nrows(), 1, 1.0) * part.row_mean();
        Ok([
            relative(by_default.columns(0, 2).into(), truth),
            relative(learned(Family::Helmholtz, Filter::NU).columns(0, 2).into(), truth),
            relative(learned(Family::Gaussian, Filter::NU), truth),
            relative(interpolate(&samples, places)?, truth),
            relative(centred(by_default.columns(2, 2).into()), &centred(parts(places, gamma).0)),
        ])
    };
    let all = (0..draws).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|method| mean(all.iter().map(|errors| errors[method]))))
}

pub fn run() -> Result<()> {
    println!(
        "\nγ = 0.5, mean of 10 draws\n\n| noise | samples | width fixed | {} | divergence-free part |\n|{}",
        METHODS.join(" | "),
        "---|".repeat(8)
    );
    let mut met = true;
    for (noise, size, reference) in FIXED_WIDTH {
        let [own, nu, scalar, linear, part] = errors(0.5, noise, size, 10)?;
        println!(
            "| {noise} | {size} | {reference} | **{own:.3}** | {nu:.3} | {scalar:.3} | {linear:.3} | {part:.3} |"
        );
        met &= own <= reference;
    }
    draw_parts()?;

    println!(
        "\n{}, mean of 6 draws (2 from 400 samples)\n\n| noise | γ | 20 samples | 100 samples |\n|{}",
        METHODS.join(" / "),
        "---|".repeat(4)
    );
    plot::figure("field-errors", (NOISES.len(), GAMMAS.len()), (310, 290), |panels| {
        for (panel, (noise, gamma)) in
            panels.iter().zip(NOISES.iter().flat_map(|&noise| GAMMAS.map(|gamma| (noise, gamma))))
        {
            let rows = SIZES
                .iter()
                .map(|&size| Ok((size, errors(gamma, noise, size, if size < 400 { 6 } else { 2 })?)))
                .collect::<Result<Vec<_>>>()?;
            let shown = rows.iter().filter(|(size, _)| [20, 100].contains(size));
            println!(
                "| {noise} | {gamma} |{}",
                shown
                    .map(|(_, [a, b, c, d, _])| format!(" {a:.3} / {b:.3} / {c:.3} / {d:.3} |"))
                    .collect::<String>()
            );
            let curves = [0, 1, 2, 3].map(|method| {
                (METHODS[method], rows.iter().map(|(size, errors)| (*size as f64, errors[method])).collect())
            });
            let range = if noise == 0.0 { 1e-6..1.5 } else { 0.02..1.5 };
            plot::learning_curves(
                panel,
                &format!("γ = {gamma}, noise {noise}"),
                range,
                &curves,
                noise > 0.0 && gamma == GAMMAS[1],
            )?;
        }
        Ok(())
    })?;
    ensure!(met, "an error is above that with the width fixed");
    Ok(())
}

fn draw_parts() -> Result<()> {
    let ((samples, _), shown) = (draw(0.5, 0.0, 100, 0)?, measured_at(grid(15), 0.5, 0.0, 0)?);
    let (places, sampled) = (&shown.inputs().values, Some(&samples.inputs().values));
    let found = outputs(&learn(&samples, Family::Helmholtz, Filter::NU), &shown);
    let fields = [
        ("the field, and 100 samples", shown.outputs().values.clone(), sampled),
        ("learned", found.columns(0, 2).into(), None),
        ("interpolated", interpolate(&samples, places)?, None),
        ("learned: divergence-free part", found.columns(2, 2).into(), None),
        ("learned: curl-free part", found.columns(4, 2).into(), None),
        (
            "error of interpolation, × 3",
            (interpolate(&samples, places)? - &shown.outputs().values) * 3.0,
            None,
        ),
    ];
    plot::figure("field-parts", (2, 3), (330, 340), |panels| {
        panels.iter().zip(&fields).try_for_each(|(panel, (title, field, samples))| {
            plot::arrows(panel, title, places, field, *samples)
        })
    })
}
