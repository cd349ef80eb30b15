//! One whole prediction by kernlet's firmware, by generated C and by CMSIS-DSP, under one cost model.

mod items;
mod prices;

use anyhow::Result;
use kernlet::device::{Cost, measure};
use kernlet::{BOARDS, Board, Centres, Matrix, ModelFile, Precision, Progress, Settings};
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

/// For one shape: the C's count, and kernlet's.
struct Row {
    shape: [usize; 3],
    /// Cycles on the Cortex-M4.
    cmsis: u64,
    generated: u64,
    float: u64,
    unguarded: u64,
    distance_form: u64,
    half: u64,
    /// Instructions on the Cortex-M0: the faster C's, then kernlet's at 32 and at 16 bits.
    without_fpu: [u64; 3],
}

/// A column of a table: its heading, whether it is a ratio, and its figure.
type Column = (&'static str, bool, fn(&Row) -> f64);

impl Row {
    fn ratio(&self, cycles: u64) -> f64 {
        self.cmsis.min(self.generated) as f64 / cycles as f64
    }

    fn guard_share(&self) -> f64 {
        self.float as f64 / self.unguarded as f64
    }

    fn ratio_without_fpu(&self, own: usize) -> f64 {
        self.without_fpu[0] as f64 / self.without_fpu[own] as f64
    }
}

pub fn run(targets: &mut Targets) -> Result<()> {
    match std::env::args().nth(2).as_deref() {
        Some("prices") => {
            return prices::fit(std::env::args().nth(3).map_or(Ok(500), |shapes| shapes.parse())?);
        }
        Some("items") => return items::run(targets),
        _ => {}
    }
    let rows = SHAPES.iter().map(|&shape| count(shape, targets)).collect::<Result<Vec<_>>>()?;
    let (all, wide): (Vec<_>, Vec<_>) =
        (rows.iter().collect(), rows.iter().filter(|row| row.shape[1] >= 8).collect());
    let mean = |rows: &[&Row], figure: fn(&Row) -> f64| geometric_mean(rows.iter().map(|row| figure(row)));
    let table = |rows: &[&Row], columns: &[Column]| {
        let names: Vec<_> = columns.iter().map(|column| column.0).collect();
        heading(&format!("centres × inputs × outputs | {}", names.join(" | ")));
        let line = |name: &str, cell: &dyn Fn(&Column) -> String| {
            println!("| {name} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
        };
        for row in rows {
            line(&name(row.shape), &|&(_, is_ratio, figure)| {
                format!("{:.*}", 2 * usize::from(is_ratio), figure(row))
            });
        }
        line("geometric mean", &|&(_, is_ratio, figure)| {
            if is_ratio { format!("**{:.2}**", mean(rows, figure)) } else { String::new() }
        });
    };
    table(
        &all,
        &[
            ("CMSIS-DSP", false, |row| row.cmsis as f64),
            ("generated C", false, |row| row.generated as f64),
            ("kernlet", false, |row| row.float as f64),
            ("ratio", true, |row| row.ratio(row.float)),
            ("without the guard", true, |row| row.ratio(row.unguarded)),
            ("with over without", true, Row::guard_share),
            ("distance form", true, |row| row.ratio(row.distance_form)),
            ("Cortex-M0", true, |row| row.ratio_without_fpu(1)),
        ],
    );
    table(
        &wide,
        &[
            ("faster C", false, |row| row.cmsis.min(row.generated) as f64),
            ("16 bits", false, |row| row.half as f64),
            ("ratio", true, |row| row.ratio(row.half)),
            ("Cortex-M0: faster C", false, |row| row.without_fpu[0] as f64),
            ("16 bits", false, |row| row.without_fpu[2] as f64),
            ("ratio", true, |row| row.ratio_without_fpu(2)),
        ],
    );
    for row in &rows {
        targets.expect(row.ratio(row.unguarded) >= 1.5, format!("1.5× on {}", name(row.shape)));
        targets.expect(
            row.shape[0] < 64 || row.guard_share() <= 1.15,
            format!("a guard within 15% on {}", name(row.shape)),
        );
    }
    targets.expect(mean(&all, |row| row.ratio(row.float)) >= 2.0, "2× by geometric mean");
    targets.expect(mean(&wide, |row| row.ratio(row.half)) >= 3.0, "3× at 16 bits");
    targets.expect(mean(&wide, |row| row.ratio_without_fpu(2)) >= 25.0, "25× at 16 bits on the Cortex-M0");
    items::run(targets)
}

fn name([centres, inputs, outputs]: [usize; 3]) -> String {
    format!("{centres} × {inputs} × {outputs}")
}

fn count(shape @ [centres, inputs, outputs]: [usize; 3], targets: &mut Targets) -> Result<Row> {
    let ([m4, m0], data) = (BOARDS, synthetic::waves(1500, inputs, outputs, 0.1, 1));
    let [float, half] = [Precision::Bits32, Precision::Bits16].map(|precision| {
        let model =
            fit(&data, &Settings { precision: Some(precision), ..plain_gaussian(Centres::Count(centres)) });
        // Their size changes nothing here, and measuring it would repeat the training.
        rebuilt(&model, |stages| stages.push(Stage::new("margins", &[outputs], vec![0.2; outputs])))
    });
    let unguarded = rebuilt(&float, |stages| {
        stages.retain(|stage| !["ranges", "familiar", "margins"].contains(&&*stage.tag))
    });
    let (numbers, distance_form) = take_apart(&float);
    let mut own = |board: &'static Board, model: &ModelFile| {
        let count = measure(board, model, Progress::SILENT)?.prediction;
        let stated = Cost::of(&model.open(), board).cycles;
        targets.expect(
            count.cycles <= stated,
            format!("the stated cycles of {} on the {}", name(shape), board.name),
        );
        anyhow::Ok(count)
    };
    let (c_m4, c_m0) = (c_peers::measure(m4, &numbers)?, c_peers::measure(m0, &numbers)?);
    Ok(Row {
        shape,
        cmsis: c_m4.cmsis.cycles,
        generated: c_m4.generated.cycles,
        float: own(m4, &float)?.cycles,
        unguarded: own(m4, &unguarded)?.cycles,
        distance_form: own(m4, &distance_form)?.cycles,
        half: own(m4, &half)?.cycles,
        without_fpu: [
            c_m0.generated.instructions.min(c_m0.cmsis.instructions),
            own(m0, &float)?.instructions,
            own(m0, &half)?.instructions,
        ],
    })
}

/// The model after a `change` to the stages before its test vectors.
fn rebuilt(file: &ModelFile, change: impl FnOnce(&mut Vec<Stage>)) -> ModelFile {
    let (model, mut stages) = (file.open(), handmade::decode(file.bytes()));
    stages.truncate(stages.len() - 2);
    change(&mut stages);
    handmade::finish(stages, model.test_inputs(), model.outputs().len())
}

/// For a plain Gaussian model. Also gives it as the trainer writes it where the dot-product form would
/// lose accuracy.
pub fn take_apart(file: &ModelFile) -> (Numbers, ModelFile) {
    let (shape, stages) = (file.open().shape(), handmade::decode(file.bytes()));
    let (inputs, outputs) = (shape.inputs, shape.outputs);
    let place = |tag: &str| {
        stages.iter().position(|stage| stage.tag.starts_with(tag)).expect("a plain Gaussian model")
    };
    let mut rows = stages[place("gaussian")].untiled(shape.centres);
    if shape.kernel == Some(Kernel::GaussianDot) {
        rows = rows.remove_column(0);
        rows.columns_mut(0, inputs).scale_mut(0.5);
    }
    let tests = &stages[place("tests")].numbers;
    let numbers = Numbers {
        project: stages[place("project")].numbers.clone(),
        mix: stages[place("mix-scale")].numbers.clone(),
        centres: rows.columns(0, inputs).into_owned(),
        weights: rows.columns(inputs, outputs).into_owned(),
        input: tests[..inputs].to_vec(),
        expected: tests[inputs..][..outputs].to_vec(),
    };
    let distances = Stage::new("gaussian", &[shape.centres, outputs, 1], handmade::tiled(&rows));
    (numbers, rebuilt(file, |stages| stages[place("gaussian")] = distances))
}
