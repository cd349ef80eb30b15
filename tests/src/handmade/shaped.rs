//! Models of any shape, filled with random numbers.

use kernlet_core::arithmetic::fixed::MIDDLE;
use kernlet_core::stages::Kernel;
use kernlet_core::{CodedShape, PoolShape, Shape};
use rand::{Rng, RngExt};

use super::Stage;

/// A shape that a file can have. The `kind` picks the stages, so that consecutive ones cover them all.
pub fn random_shape(kind: usize, random: &mut impl Rng) -> Shape {
    // Small sizes are as likely as large ones.
    let mut size = |most: usize| ((most + 1) as f64).powf(random.random()) as usize;
    let [inputs, values, outputs, centres, axes, checks, clusters, degree, points] =
        [64, 12, 24, 100, 20, 4, 32, 8, 9].map(&mut size);
    let mut one_in = |count: u32| random.random_ratio(1, count);
    let (half, kernel) = match kind % 10 {
        0 => (false, None),
        1 | 2 => (false, Some(Kernel::Gaussian)),
        3 | 4 => (false, Some(Kernel::GaussianDot)),
        5 if one_in(2) => (false, Some(Kernel::Helmholtz)),
        5 => (false, Some(Kernel::Polynomial { degree: degree as u32 })),
        6 if one_in(2) => (true, None),
        _ => (true, Some(Kernel::GaussianDot)),
    };
    let (mixes_by_scale, classifies) = (one_in(2), one_in(5));
    let rates = usize::from(one_in(2)) + usize::from(one_in(2));
    let pool =
        PoolShape { inputs: inputs.saturating_sub(rates).max(1), clusters, full: inputs < 24 && one_in(2) };
    let shape = Shape {
        pool: one_in(4).then_some(pool),
        coded: None,
        normalises: inputs > 2 && one_in(6),
        inputs,
        checks: 4 * checks,
        half,
        axes: (kernel.is_some() && one_in(2)).then_some(axes),
        linear: kernel.is_none() || one_in(2),
        kernel,
        centres: if kernel.is_some() { centres } else { 0 },
        values: if mixes_by_scale { outputs } else { values },
        sets: if one_in(6) { 3 } else { 1 },
        mixes_by_scale,
        outputs,
        classifies,
        curve_points: if !classifies && outputs > 1 && one_in(5) { points.clamp(2, outputs) } else { 0 },
        subtracts: false,
    };
    if kernel != Some(Kernel::Helmholtz) {
        let (given, categorical) = (1 + (kind + centres) % inputs, 1 + (kind / 7 + axes) % inputs);
        let coded = CodedShape { inputs: given, categorical: categorical.min(given) };
        return Shape {
            coded: (kind % 3 == 2 && shape.pool.is_none()).then_some(coded),
            subtracts: shape.curve_points > 0 && shape.pool.is_none() && shape.sets == 1,
            ..shape
        };
    }
    let inputs = 2 + inputs % 3;
    let (values, outputs) = (3 * inputs, 3 * inputs);
    Shape { inputs, checks: 4, kernel, centres, values, sets: 1, outputs, ..Shape::default() }
}

/// The length of a query, or of an item.
pub(super) fn query_length(shape: &Shape) -> usize {
    shape.pool.map(|pool| pool.inputs).or(shape.coded.map(|coded| coded.inputs)).unwrap_or(shape.inputs)
}

/// For each input, its number of categories. The first have them, as evenly as makes up the length of x.
pub(super) fn category_counts(shape: &Shape) -> Vec<usize> {
    let CodedShape { inputs, categorical } = shape.coded.unwrap_or_default();
    let count =
        |input| if input < categorical { 2 + (shape.inputs - inputs + input) / categorical } else { 0 };
    (0..inputs).map(count).collect()
}

/// The stages up to the test vectors. Inputs from −4 to 4 are in range, and a curve's positions are 0, 1, 2….
pub fn stages_of(shape: &Shape, random: &mut impl Rng) -> Vec<Stage> {
    let &Shape { inputs, outputs, values, sets, centres, .. } = shape;
    let (axes, pairs, tiled) =
        (shape.axes.unwrap_or(inputs), inputs.div_ceil(2), |n: usize| n.next_multiple_of(8));
    let mut numbers = Numbers(random);
    let own_inputs = query_length(shape);
    let mut stages = vec![Stage::names("inputs", own_inputs), Stage::names("outputs", outputs)];
    stages.extend((sets > 1).then(|| Stage::names("tasks", 1 + sets)));
    if shape.coded.is_some() {
        let mut counts = category_counts(shape);
        let names = Stage::names("categories", counts.iter().sum());
        counts.resize(counts.len().next_multiple_of(4), 0);
        stages.push(Stage {
            numbers: counts.iter().map(|&count| f32::from_bits(count as u32)).collect(),
            ..names
        });
    }
    let mut add =
        |tag: &str, sizes: &[usize], numbers: Vec<f32>| stages.push(Stage::new(tag, sizes, numbers));

    if let Some(pool) = shape.pool {
        add("bag", &[], Vec::new());
        add("project", &[], numbers.real(2 * pool.inputs, 1.0));
        let sizes = [pool.clusters, inputs - pool.inputs, 0.1f32.to_bits() as usize];
        let mut tiles = numbers.real(tiled(pool.clusters) * pool.tile_rows(), 1.0);
        let offsets = tiles.chunks_mut(8 * pool.tile_rows().max(1)).flat_map(|tile| &mut tile[..8]);
        for (cluster, offset) in offsets.enumerate() {
            // The padding is too unlikely to count.
            *offset -= if cluster < pool.clusters { 2.0 } else { 1e4 };
        }
        add(if pool.full { "pool-full" } else { "pool-diagonal" }, &sizes, tiles);
    }
    if shape.normalises {
        add("normalise", &[], Vec::new());
    }
    if shape.checks > 0 {
        add("ranges", &[], [8191.7, MIDDLE].repeat(inputs));
        let head = [0, 0, 0, 0, 13, 13, 14, 14].map(f32::from_bits);
        let groups =
            (0..shape.checks / 4).map(|_| [&head[..], &numbers.pairs(4 * pairs, 2000 / pairs)].concat());
        add("familiar", &[shape.checks / 4], groups.flatten().collect());
    }
    if shape.half {
        if shape.linear {
            add(
                "linear-16",
                &[values, sets, 3],
                numbers.pairs(sets * values.next_multiple_of(4) * pairs, 500),
            );
        }
        if let Some(axes) = shape.axes {
            add("axes-16", &[axes, 12, 8000], numbers.pairs(axes.next_multiple_of(4) * (1 + pairs), 500));
        } else if centres > 0 {
            add("project-16", &[], numbers.pairs(pairs.next_multiple_of(4), 8000));
        }
        if centres > 0 {
            let tile = |_| {
                let mut four = || [vec![0.0; 4], numbers.pairs(4 * axes.div_ceil(2), 300)].concat();
                [four(), four(), numbers.pairs(4 * values * sets, 4000)].concat()
            };
            add(
                "gaussian-16",
                &[centres, values, sets, 6, 4],
                (0..centres.div_ceil(8)).flat_map(tile).collect(),
            );
        }
    } else {
        let spread = (axes as f32).sqrt().recip();
        add("project", &[], numbers.real(2 * inputs, 1.0));
        if shape.linear {
            add("linear", &[values, sets], numbers.real(sets * values * tiled(inputs), 1.0));
        }
        if let Some(axes) = shape.axes {
            add("axes", &[axes], numbers.real(tiled(axes) * (1 + inputs), spread / (inputs as f32).sqrt()));
        }
        let mut tiles = |rows: usize| numbers.real(tiled(centres) * rows, spread);
        let (sizes, rows) = ([centres, values, sets], axes + values * sets);
        match shape.kernel {
            None => {}
            Some(Kernel::Gaussian) => add("gaussian", &sizes, tiles(rows)),
            Some(Kernel::GaussianDot) => add("gaussian-dot", &sizes, tiles(rows + 1)),
            Some(Kernel::Helmholtz) => add("helmholtz", &[centres], tiles(2 * inputs)),
            Some(Kernel::Polynomial { degree }) => {
                add("polynomial", &[centres, values, sets, degree as usize], tiles(rows));
            }
        }
    }
    if shape.mixes_by_scale {
        add("mix-scale", &[], numbers.real(sets * 2 * outputs, 1.0));
    } else {
        add("mix-matrix", &[], numbers.real(sets * tiled(outputs) * (1 + values), 1.0));
    }
    if shape.classifies {
        add("class", &[], Vec::new());
        return stages;
    }
    if shape.curve_points > 0 {
        add("curve", &[shape.curve_points], (0..outputs).map(|position| position as f32).collect());
    }
    if shape.subtracts {
        let profile = (0..outputs).map(|position| 1.0 / (1 + position) as f32);
        add("background", &[1], profile.clone().chain(profile).chain([0.25, 0.5]).collect());
    }
    add("margins", &[outputs], numbers.real(outputs, 1.0).into_iter().map(f32::abs).collect());
    stages
}

/// Rows that take a model down its different paths: ordinary, far outside the ranges, subnormal and zero.
pub fn varied_rows(inputs: usize, random: &mut impl Rng) -> Vec<f32> {
    [1.0, 3.0, 12.0, 1e-39, 0.0]
        .into_iter()
        .flat_map(|size| Numbers(&mut *random).real(inputs, size))
        .collect()
}

struct Numbers<'a, R>(&'a mut R);

impl<R: Rng> Numbers<'_, R> {
    fn real(&mut self, count: usize, size: f32) -> Vec<f32> {
        (0..count).map(|_| size * self.0.random_range(-1.0..1.0)).collect()
    }

    /// Words of two 16-bit numbers.
    fn pairs(&mut self, count: usize, most: usize) -> Vec<f32> {
        let mut half = || u32::from(self.0.random_range(-(most as i16)..=most as i16).cast_unsigned());
        (0..count).map(|_| f32::from_bits(half() | half() << 16)).collect()
    }
}
