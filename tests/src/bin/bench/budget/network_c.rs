//! A multilayer perceptron as generated C, and the widest that a budget of cycles holds.

use std::fmt;

use anyhow::Result;
use kernlet::BOARDS;
use kernlet_tests::synthetic::normals;

use crate::c_peers::{self, each, list};

/// The sums that run side by side, which hides the FPU's latency.
const BLOCK: usize = 8;

#[derive(Clone, Copy)]
pub struct Network {
    pub activation: &'static str,
    /// The hidden layers, all of one width.
    pub depth: usize,
    pub width: usize,
    pub inputs: usize,
    pub outputs: usize,
}

/// As `network.py` takes it.
impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.activation, format!(":{}", self.width).repeat(self.depth))
    }
}

impl Network {
    /// The widest that is within 2% of the `budget`, with its cycles.
    pub fn widened_to(self, budget: u64) -> Result<(Self, u64)> {
        let (with, most) = (|width| Self { width, ..self }, budget + budget / 50);
        let passing =
            |factor: f64| (1..).map(with).find(|own| factor * own.guess() > most as f64).unwrap_or(self);
        let mut network = passing(1.0);
        network = passing(network.cycles()? as f64 / network.guess());
        // Past the limit, and then back until it fits.
        while network.cycles()? <= most {
            network.width += network.width.div_ceil(50);
        }
        loop {
            network.width -= network.width.div_ceil(100);
            let cycles = network.cycles()?;
            if cycles <= most || network.width == 1 {
                return Ok((network, cycles));
            }
        }
    }

    fn sizes(self) -> Vec<usize> {
        [vec![self.inputs], vec![self.width; self.depth], vec![self.outputs]].concat()
    }

    fn guess(self) -> f64 {
        let each_unit = if self.activation == "tanh" { 150.0 } else { 8.0 };
        let weights: usize = self.sizes().array_windows().map(|[from, to]| from * to).sum();
        3.4 * weights as f64 + each_unit * (self.depth * self.width) as f64
    }

    fn cycles(self) -> Result<u64> {
        let [count] = c_peers::count(BOARDS[0], &self.header(), &[])?;
        Ok(count.cycles)
    }

    /// Every size is fixed, and the scaling is folded into the weights. Those are random, since the cycles
    /// hardly depend on them.
    fn header(self) -> String {
        let (sizes, mut values) = (self.sizes(), normals(1, self.inputs, 0));
        let mut arrays = format!("static const float input[] = {};\n", list(values.iter().copied()));
        let mut code = String::new();
        for (layer, &[from, to]) in sizes.array_windows().enumerate() {
            let is_last = layer == self.depth;
            // The biases are the first row.
            let weights = normals(1 + from, to, 1 + layer as u64) / (from as f64).sqrt();
            let activate = |x: f64| if self.activation == "tanh" { x.tanh() } else { x.max(0.0) };
            values = (values.insert_column(0, 1.0) * &weights).map(|x| if is_last { x } else { activate(x) });
            let blocks =
                (0..to).step_by(BLOCK).map(|first| weights.columns(first, BLOCK.min(to - first)).transpose());
            let numbers: Vec<_> = blocks.flat_map(|block| block.as_slice().to_vec()).collect();
            arrays += &format!("static const float w{layer}[] = {};\n", list(numbers.into_iter()));

            let result = match self.activation {
                _ if is_last => "s#",
                "tanh" => "tanhf(s#)",
                _ => "s# > 0.0f ? s# : 0.0f",
            };
            let target = if is_last { "y".into() } else { format!("h{layer}") };
            let source = layer.checked_sub(1).map_or("x".into(), |before| format!("h{before}"));
            let block = |size: usize| {
                format!(
                    "{{ {} w += {size};\n#pragma GCC unroll 32\nfor (int i = 0; i < {from}; i++, w += {size}) {{ const float v = {source}[i]; {} }} {} out += {size}; }}\n",
                    each(size, "float s# = w[#];"),
                    each(size, "s# += w[#] * v;"),
                    each(size, &format!("out[#] = {result};"))
                )
            };
            code.extend((!is_last).then(|| format!("float {target}[{to}];\n")));
            code += &format!("w = w{layer}; out = {target};\n");
            code +=
                &format!("for (int b = 0; b < {}; b++) {}{}", to / BLOCK, block(BLOCK), block(to % BLOCK));
        }
        format!(
            "#define NETWORK_OUTPUTS {}\n{arrays}static const float expected[] = {};
            __attribute__((noipa)) void generated_predict(const float *restrict x, float *restrict y) {{
                const float *w; float *out;\n{code}}}\n",
            self.outputs,
            list(values.iter().copied())
        )
    }
}
