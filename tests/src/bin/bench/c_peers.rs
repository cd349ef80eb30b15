//! The C that kernlet is measured against: generating it, building it and counting it.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use kernlet::device::trace::{Count, Counter};
use kernlet::{Board, Matrix};
use kernlet_tests::repository;

use crate::device::Numbers;

pub struct Counts {
    pub generated: Count,
    pub cmsis: Count,
}

/// Each peer gets whichever of these is faster for it.
const FLAGS: [&str; 3] =
    ["-Ofast -funroll-loops -ffp-contract=off", "-Ofast -funroll-loops", "-O2 -ffp-contract=off"];

pub fn measure(board: &Board, numbers: &Numbers) -> Result<Counts> {
    let cmsis =
        PathBuf::from(std::env::var_os("CMSIS_DSP").context("run this through `cargo xtask bench device`")?);
    let include = |folder: &str| ["-I".into(), cmsis.join(folder)];
    let source = [cmsis.join("Source/SVMFunctions/arm_svm_rbf_predict_f32.c")];
    let arguments = [&include("Include")[..], &include("PrivateInclude"), &source].concat();
    let [generated, cmsis] = count(board, &header(numbers), &arguments)?;
    Ok(Counts { generated, cmsis })
}

/// Builds the harness around `header`, and gives the least count between each two marks.
pub fn count<const N: usize>(board: &Board, header: &str, arguments: &[PathBuf]) -> Result<[Count; N]> {
    let (folder, peers) = (tempfile::tempdir()?, repository("tests/peers"));
    std::fs::write(folder.path().join("model.h"), header)?;
    let processor =
        if board.fpu { "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard" } else { "-mcpu=cortex-m0" };
    let (elf, mut runs) = (folder.path().join("peers.elf"), Vec::new());
    // Without an FPU, the flags that differ in contraction give the same code.
    for flags in &FLAGS[..if board.fpu { FLAGS.len() } else { 1 }] {
        let mut gcc = Command::new("arm-none-eabi-gcc");
        gcc.args(
            [processor, flags, "-mthumb -nostartfiles -D__GNUC_PYTHON__ -DARM_MATH_LOOPUNROLL"]
                .iter()
                .flat_map(|flags| flags.split(' ')),
        );
        gcc.arg("-I").arg(folder.path()).arg("-T").arg(peers.join("harness.ld"));
        gcc.arg(peers.join("harness.c")).args(arguments);
        ensure!(gcc.args(["-lm", "-o"]).arg(&elf).status()?.success(), "the C did not build");

        let run =
            kernlet::device::qemu(board, &elf).arg("-semihosting").args(Counter::QEMU_ARGUMENTS).output()?;
        ensure!(run.status.success(), "the C does not give kernlet's answers");
        let mut counter = Counter::default();
        let counts: Vec<_> =
            String::from_utf8_lossy(&run.stderr).lines().filter_map(|line| counter.read(line)).collect();
        runs.push(<[Count; N]>::try_from(counts).ok().context("the trace lacks its marks")?);
    }
    Ok(std::array::from_fn(|peer| {
        runs.iter().map(|run| run[peer]).min_by_key(|count| count.cycles).unwrap_or_default()
    }))
}

/// Numbers as C's initialiser.
pub fn list(values: impl Iterator<Item = f64>) -> String {
    format!("{{{}}}", values.map(|x| format!("{:e}f", x as f32)).collect::<Vec<_>>().join(", "))
}

/// The same, for an array of rows.
pub fn rows(matrix: &Matrix) -> String {
    format!("{{{}}}", matrix.row_iter().map(|row| list(row.iter().copied())).collect::<Vec<_>>().join(",\n"))
}

/// `line` so many times, with each one's number in place of `#`.
pub fn each(count: usize, line: &str) -> String {
    (0..count).map(|index| line.replace('#', &index.to_string()) + "\n").collect()
}

/// Every size is fixed, the inner loops are written out, the width is folded into the inputs'
/// scale, and each kernel value serves all the outputs.
fn header(numbers: &Numbers) -> String {
    let ((centres, inputs), outputs) = (numbers.centres.shape(), numbers.weights.ncols());
    // From kernlet's 2^(−q) to C's expf(−q).
    let base = std::f64::consts::LN_2.sqrt();
    let every = |values: &[f32], first: usize, step: usize, factor: f64| {
        list(values[first..].iter().step_by(step).map(|&x| f64::from(x) * factor))
    };
    let arrays = [
        ("mean[INPUTS]", every(&numbers.project, 0, 2, 1.0)),
        ("scale[INPUTS]", every(&numbers.project, 1, 2, base)),
        ("centres[CENTRES][INPUTS]", rows(&(&numbers.centres * base))),
        ("weights[CENTRES][OUTPUTS]", rows(&numbers.weights)),
        ("first_weights[CENTRES]", list(numbers.weights.column(0).iter().copied())),
        ("spread[OUTPUTS]", every(&numbers.mix, 0, 2, 1.0)),
        ("intercept[OUTPUTS]", every(&numbers.mix, 1, 2, 1.0)),
        ("input[INPUTS]", every(&numbers.input, 0, 1, 1.0)),
        ("expected[OUTPUTS]", every(&numbers.expected, 0, 1, 1.0)),
    ];
    let arrays: String =
        arrays.iter().map(|(name, values)| format!("static const float {name} = {values};\n")).collect();
    let (scaled, zeroed) =
        (each(inputs, "const float z# = (x[#] - mean[#]) * scale[#];"), each(outputs, "float h# = 0.0f;"));
    let (distance, sums) =
        (each(inputs, "t = z# - centres[c][#]; q += t * t;"), each(outputs, "h# += k * weights[c][#];"));
    let results = each(outputs, "y[#] = h# * spread[#] + intercept[#];");
    format!(
        "enum {{ CENTRES = {centres}, INPUTS = {inputs}, OUTPUTS = {outputs} }};\n{arrays}
        __attribute__((noipa)) void generated_predict(const float *restrict x, float *restrict y) {{
            {scaled}{zeroed}
            for (int c = 0; c < CENTRES; c++) {{ float q = 0.0f, t;\n{distance} const float k = expf(-q);\n{sums} }}
            {results}
        }}\n"
    )
}
