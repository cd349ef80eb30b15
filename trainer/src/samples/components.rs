//! The synthetic bags of "Multiple-Instance Regression with Structured Data", with one input.
//!
//! Component c has a mean μ from [20c, 20c + 10), and in each bag an offset f. It gives the bag ten items
//! around μ + f. The label is 6.34 (μ + f) − 2.24, of the first component.

use std::io::{self, Write};

use rand::RngExt;

use crate::{Columns, Dataset, Labels, Matrix, Result, random};

/// The paper's number of bags.
pub const BAGS: usize = 20;
/// Of each component, in each bag.
pub const ITEMS: usize = 10;
/// The standard deviations of an item about its bag's mean, and of an offset.
const NOISE: f64 = 3.0;
const OFFSET: f64 = 4.0;
const SLOPE: f64 = 6.34;
const INTERCEPT: f64 = -2.24;

/// Some bags. With the same seed, a draw with more components holds one with fewer.
#[derive(Clone, Debug)]
pub struct Draw {
    /// Each bag's, one component after another.
    pub items: Vec<Vec<f64>>,
    /// Each bag's.
    pub labels: Vec<f64>,
    /// μ of the first component.
    mean: f64,
}

impl Draw {
    /// Draws the components' means, and then the bags.
    pub fn new(bags: usize, components: usize, seed: u64) -> Self {
        let mut draw = Self { items: vec![Vec::new(); bags], labels: Vec::new(), mean: 0.0 };
        for component in 1..=components.max(1) {
            let mut random = random::seeded(seed);
            random.set_stream(component as u64);
            let mean = 20.0 * component as f64 + random.random_range(0.0..10.0);
            for items in &mut draw.items {
                let centre = mean + OFFSET * random::normal(&mut random);
                items.extend((0..ITEMS).map(|_| centre + NOISE * random::normal(&mut random)));
                if component == 1 {
                    draw.labels.push(SLOPE * centre + INTERCEPT);
                    draw.mean = mean;
                }
            }
        }
        draw
    }

    /// The posterior mean of a bag's label, for one who knows the generator and each item's component.
    pub fn best_possible(&self, bag: usize) -> f64 {
        let seen = self.items[bag][..ITEMS].iter().sum::<f64>() / ITEMS as f64;
        let trust = OFFSET.powi(2) / (OFFSET.powi(2) + NOISE.powi(2) / ITEMS as f64);
        SLOPE * (self.mean + trust * (seen - self.mean)) + INTERCEPT
    }

    /// Each item, with the index of its bag.
    pub fn rows(&self) -> impl Iterator<Item = (usize, f64)> {
        self.items.iter().enumerate().flat_map(|(bag, items)| items.iter().map(move |&x| (bag, x)))
    }

    /// The bags, with the input `x` and the output `y`.
    pub fn dataset(&self) -> Result<Dataset> {
        let (bags, x): (Vec<_>, Vec<_>) = self.rows().unzip();
        let column = |name: &str, values| Columns {
            names: vec![name.into()],
            values: Matrix::from_vec(bags.len(), 1, values),
        };
        Dataset::new(column("x", x), column("y", bags.iter().map(|&bag| self.labels[bag]).collect()))?
            .into_bags(&Labels::new("bag", bags.iter().map(|bag| (bag + 1).to_string())))
    }

    /// The same as CSV.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let mut output = io::BufWriter::new(output);
        writeln!(output, "bag,x,y")?;
        for (bag, x) in self.rows() {
            writeln!(output, "{},{},{}", bag + 1, x as f32, self.labels[bag] as f32)?;
        }
        output.flush()
    }
}
