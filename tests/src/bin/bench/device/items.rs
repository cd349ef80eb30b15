//! One item of a bag, pooled by kernlet's firmware and by generated C.

use std::f64::consts::LN_2;

use anyhow::{Context, Result};
use kernlet::device::measure;
use kernlet::{BOARDS, ModelFile, Progress, Shape, random};
use kernlet_core::PoolShape;
use kernlet_tests::handmade;

use crate::c_peers::{self, each, list, rows};
use crate::{Targets, heading};

pub fn run(targets: &mut Targets) -> Result<()> {
    heading("clusters × inputs | covariances | generated C | kernlet | ratio");
    for (full, kind, target) in [(false, "diagonal", 1.5), (true, "full", 1.0)] {
        for (clusters, inputs) in [(8, 5), (30, 20)] {
            let pool = PoolShape { inputs, clusters, full };
            let linear =
                Shape { inputs, checks: 4, linear: true, values: 1, sets: 1, outputs: 1, ..Shape::default() };
            let (model, _) =
                handmade::of_shape(&Shape { pool: Some(pool), ..linear }, &mut random::seeded(1));
            let [peer] = c_peers::count(BOARDS[0], &header(&model, pool)?, &[])?;
            let own = measure(BOARDS[0], &model, Progress::SILENT)?.item.context("a model of bags")?;
            let ratio = peer.cycles as f64 / own.cycles as f64;
            println!("| {clusters} × {inputs} | {kind} | {} | {} | {ratio:.2} |", peer.cycles, own.cycles);
            targets.expect(ratio >= target, format!("{target}× for {clusters} {kind} clusters"));
        }
    }
    Ok(())
}

/// Every size is fixed, a cluster's terms are written out, and there is no padding. The sums are rescaled
/// only when they must be, and the barriers keep `-Ofast` from removing their compensation.
fn header(file: &ModelFile, PoolShape { inputs, clusters, full }: PoolShape) -> Result<String> {
    let (model, stages) = (file.open(), handmade::decode(file.bytes()));
    let mut scratch = vec![0.0; model.scratch_words()];
    let responsibility = model.begin(&mut scratch)?.push(model.test_inputs())?;
    let expected = responsibility.factor * responsibility.exponent.exp2();

    let place = stages.iter().position(|stage| stage.tag.starts_with("pool")).context("a model of bags")?;
    let standard =
        |first: usize| list(stages[place - 1].numbers[first..].iter().step_by(2).map(|&x| x.into()));
    // From logarithms to base 2 to natural ones. A diagonal cluster's means have no unit to change.
    let numbers = stages[place].untiled(clusters).map_with_location(|_, column, number| match column {
        0 => number * LN_2,
        _ if !full && column % 2 == 1 => number,
        _ => number * LN_2.sqrt(),
    });
    let mut columns = (1..).map(|column| format!("m[{column}]"));
    let mut next = || columns.next().unwrap_or_default();
    let terms: String = (0..inputs)
        .map(|row| match (next(), full) {
            (mean, false) => format!("t = ({mean} - z{row}) * {}; q -= t * t;\n", next()),
            (offset, true) => {
                let products: String = (0..=row).map(|input| format!(" + {} * z{input}", next())).collect();
                format!("t = {offset}{products}; q -= t * t;\n")
            }
        })
        .collect();
    let (mean, scale, width, numbers) = (standard(0), standard(1), numbers.ncols(), rows(&numbers));
    let input = list(model.test_inputs().iter().map(|&x| x.into()));
    let scaled = each(inputs, "const float z# = (x[#] - mean[#]) * scale[#];");
    let sums = each(inputs, "add(bag->sums[#], weight * z#);");
    Ok(format!(
        "#define CLUSTERS {clusters}
        enum {{ INPUTS = {inputs} }};
        static const float mean[] = {mean}, scale[] = {scale}, input[] = {input}, expected = {expected:e}f;
        static const float clusters[CLUSTERS][{width}] = {numbers};
        struct bag {{ uint32_t items; float level, sums[INPUTS + 1][2]; }};
        static inline __attribute__((always_inline)) void add(float *sum, float value) {{
            const float term = __builtin_assoc_barrier(value + sum[1]), total = __builtin_assoc_barrier(sum[0] + term);
            sum[1] = term - __builtin_assoc_barrier(total - sum[0]);
            sum[0] = total;
        }}
        __attribute__((noipa)) float generated_push(struct bag *restrict bag, const float *restrict x) {{
            {scaled}
            float logs[CLUSTERS], highest = -1e30f, total = 0.0f;
            for (int c = 0; c < CLUSTERS; c++) {{
                const float *m = clusters[c];
                float q = m[0], t;
                {terms}
                logs[c] = q;
                if (q > highest) highest = q;
            }}
            for (int c = 0; c < CLUSTERS; c++) total += expf(logs[c] - highest);
            const float exponent = logs[0] - highest;
            if (exponent > bag->level + 11.0f) {{
                const float shrink = expf(bag->level - exponent);
                for (int i = 0; i <= INPUTS; i++) bag->sums[i][0] *= shrink, bag->sums[i][1] *= shrink;
                bag->level = exponent;
            }}
            const float weight = expf(exponent - bag->level) / total;
            {sums}
            add(bag->sums[INPUTS], weight);
            bag->items++;
            return weight;
        }}\n"
    ))
}
