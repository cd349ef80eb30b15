//! One whole prediction by kernlet's firmware, by generated C and by CMSIS-DSP, under one cost model.

use anyhow::Result;
use kernlet::device::{Cost, measure};
use kernlet::{BOARDS, Centres, Matrix, ModelFile, Progress};
use kernlet_core::stages::Kernel;
use kernlet_tests::handmade::{self, Stage};
use kernlet_tests::{fit, geometric_mean, plain_gaussian, synthetic};

use crate::{Targets, c_peers, heading};

/// Centres, inputs and outputs.
const SHAPES: [[usize; 3]; 12] = [
    [256, 16, 1],
    [256, 4, 1],
    [256, 2, 2],
    [128, 21, 7],
    [256, 8, 10],
    [64, 100, 3],
    [37, 3, 1],
    [45, 7, 3],
    [61, 9, 16],
    [101, 33, 5],
    [203, 6, 4],
    [500, 13, 2],
];

/// A Gaussian model's numbers.
pub struct Numbers {
    /// A mean and a scale for each input, and a scale and an intercept for each output.
    pub project: Vec<f32>,
    pub mix: Vec<f32>,
    pub centres: Matrix,
    pub weights: Matrix,
    /// The first test vector.
    pub input: Vec<f32>,
    pub expected: Vec<f32>,
}

pub fn run(targets: &mut Targets) -> Result<()> {
    let [m4, m0] = BOARDS;
    heading(
        "centres × inputs × outputs | CMSIS-DSP | generated C | kernlet | ratio | distance form | ratio | Cortex-M0 ratio",
    );
    let (mut ratios, mut estimates) = (Vec::new(), Vec::new());
    for [centres, inputs, outputs] in SHAPES {
        let model =
            fit(&synthetic::waves(1500, inputs, outputs, 0.1, 1), &plain_gaussian(Centres::Count(centres)));
        let (numbers, distance_form) = take_apart(&model);
        let (c_m4, c_m0) = (c_peers::measure(m4, &numbers)?, c_peers::measure(m0, &numbers)?);
        let (own, plain, own_m0) = (
            measure(m4, &model, Progress::SILENT)?.prediction,
            measure(m4, &distance_form, Progress::SILENT)?.prediction,
            measure(m0, &model, Progress::SILENT)?.prediction,
        );
        let best = c_m4.generated.cycles.min(c_m4.cmsis.cycles) as f64;
        let best_m0 = c_m0.generated.instructions.min(c_m0.cmsis.instructions) as f64;
        let row =
            [best / own.cycles as f64, best / plain.cycles as f64, best_m0 / own_m0.instructions as f64];
        println!(
            "| {centres} × {inputs} × {outputs} | {} | {} | {} | {:.2} | {} | {:.2} | {:.2} |",
            c_m4.cmsis.cycles, c_m4.generated.cycles, own.cycles, row[0], plain.cycles, row[1], row[2]
        );
        targets.expect(row[0] >= 1.5, format!("1.5× on {centres} × {inputs} × {outputs}"));
        ratios.push(row);
        estimates.push(
            [(m4, own), (m0, own_m0)]
                .map(|(board, count)| Cost::of(&model.open(), board).cycles as f64 / count.cycles as f64),
        );
    }
    let means = [0, 1, 2].map(|column| geometric_mean(ratios.iter().map(|row| row[column])));
    println!("| geometric mean | | | | **{:.2}** | | {:.2} | {:.2} |\n", means[0], means[1], means[2]);
    for (index, board) in BOARDS.iter().enumerate() {
        let ratios = || estimates.iter().map(|row| row[index]);
        println!(
            "{}: the estimate from the shape is {:.2} to {:.2} of the count",
            board.name,
            ratios().fold(f64::MAX, f64::min),
            ratios().fold(0.0, f64::max)
        );
    }
    targets.expect(means[0] >= 2.0, "2× by geometric mean");
    Ok(())
}

/// Also gives the model as the trainer writes it where the dot-product form would lose accuracy.
fn take_apart(file: &ModelFile) -> (Numbers, ModelFile) {
    let (model, mut stages) = (file.open(), handmade::decode(file.bytes()));
    let (inputs, outputs) = (model.inputs().len(), model.outputs().len());
    let [_, _, project, expand, mix, tests, _] = &mut stages[..] else {
        panic!("a plain Gaussian model has seven stages")
    };
    let mut rows = expand.untiled(model.shape().centres);
    if model.shape().kernel == Some(Kernel::GaussianDot) {
        rows = rows.remove_column(0);
        rows.columns_mut(0, inputs).scale_mut(0.5);
    }
    *expand = Stage::new("gaussian", &[model.shape().centres, outputs, 1], handmade::tiled(&rows));
    let numbers = Numbers {
        project: project.numbers.clone(),
        mix: mix.numbers.clone(),
        centres: rows.columns(0, inputs).into_owned(),
        weights: rows.columns(inputs, outputs).into_owned(),
        input: tests.numbers[..inputs].to_vec(),
        expected: tests.numbers[inputs..][..outputs].to_vec(),
    };
    stages.truncate(5);
    let distance_form = handmade::finish(stages, &numbers.input, outputs);
    (numbers, distance_form)
}
