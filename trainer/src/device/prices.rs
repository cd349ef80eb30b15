//! The work in a prediction, counted from a model's shape, and what each kind costs at most.
//!
//! Each count is that of a loop's turns or of a branch in the core. The prices are the least that cover
//! every count on the emulator; `docs/device.md` says how to fit them again when the core changes.

use kernlet_core::arithmetic::TILE;
use kernlet_core::arithmetic::fixed::GROUP;
use kernlet_core::stages::Kernel;
use kernlet_core::{PoolShape, Shape};

/// A kind of work: its name, how often it is done, and its cycles with an FPU and without.
pub type Work = (&'static str, usize, [f32; 2]);

/// Of one prediction, or of finishing a bag.
pub fn prediction(shape: &Shape) -> Vec<Work> {
    let &Shape { inputs, outputs, values, curve_points: points, .. } = shape;
    let (pairs, groups, pooled) =
        (inputs.div_ceil(2), shape.checks / GROUP, shape.pool.map(|pool| pool.inputs));
    let (scaled, mixed) = if shape.mixes_by_scale { (outputs, 0) } else { (0, outputs.div_ceil(TILE)) };
    let coded = shape.coded.unwrap_or_default();
    let indicators = once(shape.coded.is_some()) * (inputs + coded.categorical - coded.inputs);
    let mut work = vec![
        ("finish", once(pooled.is_some()), [300.2, 10070.7]),
        ("exemplar's input", pooled.unwrap_or(0), [24.1, 357.2]),
        ("categories", once(shape.coded.is_some()), [62.9, 59.5]),
        ("number among categories", coded.inputs - coded.categorical, [22.1, 38.7]),
        ("category", coded.categorical, [36.1, 717.2]),
        ("indicator", indicators, [10.8, 9.9]),
        ("normalise", once(shape.normalises), [182.6, 2621.9]),
        ("normalised input", once(shape.normalises) * inputs, [29.9, 2115.4]),
        ("four checks", groups, [53.8, 116.7]),
        ("four checks' turn", groups * pairs.div_ceil(4), [0.0, 0.0]),
        ("four checks' pair", groups * pairs, [11.1, 61.0]),
        ("scale", once(scaled > 0), [0.0, 515.3]),
        ("two scaled outputs", scaled / 2, [27.0, 1440.4]),
        ("last scaled output", scaled % 2, [19.8, 727.8]),
        ("mix", once(mixed > 0), [43.5, 496.3]),
        ("mixed tile", mixed, [57.2, 160.8]),
        ("mixed row", mixed * values, [32.5, 5622.6]),
        ("class", once(shape.classifies), [2.5, 14.2]),
        ("score", once(shape.classifies) * outputs, [15.4, 289.8]),
        ("curve", once(points > 0), [130.2, 917.4]),
        ("position", once(points > 0) * outputs, [20.1, 278.1]),
        ("point", points, [38.7, 1461.6]),
        ("two points", points * points.saturating_sub(1), [30.6, 1416.7]),
    ];
    work.extend(if shape.half { half(shape) } else { float(shape) });
    work
}

fn float(shape: &Shape) -> Vec<Work> {
    let &Shape { inputs, values, .. } = shape;
    let (axes, turned) = (shape.axes.unwrap_or(inputs), shape.axes.unwrap_or(0).div_ceil(TILE));
    let (tiles, linear) = (shape.centres.div_ceil(TILE), once(shape.linear));
    let [distance, dot, polynomial, field, degree] = match shape.kernel {
        None => [0; 5],
        Some(Kernel::Gaussian) => [tiles, 0, 0, 0, 0],
        Some(Kernel::GaussianDot) => [0, tiles, 0, 0, 0],
        Some(Kernel::Polynomial { degree }) => [0, 0, tiles, 0, degree as usize],
        Some(Kernel::Helmholtz) => [0, 0, 0, tiles, 0],
    };
    let (products, weighted) = (dot + polynomial, distance + dot + polynomial);
    vec![
        ("call", 1, [500.5, 79.9]),
        ("two inputs", inputs / 2, [50.3, 4252.9]),
        ("last input", inputs % 2, [39.0, 2155.7]),
        ("value", values, [0.0, 0.0]),
        ("four values", values.div_ceil(4), [7.8, 5.6]),
        ("linear part", linear, [21.7, 66.9]),
        ("linear tile", linear * (inputs / TILE), [31.1, 42.7]),
        ("last linear tile", linear * once(inputs % TILE > 0), [59.8, 68.4]),
        ("linear row", linear * inputs.div_ceil(TILE) * values, [36.0, 5622.8]),
        ("axes", once(turned > 0), [77.6, 93.3]),
        ("axis", shape.axes.unwrap_or(0), [10.8, 700.8]),
        ("tile of axes", turned, [30.7, 89.3]),
        ("row of axes", turned * inputs, [32.0, 5618.7]),
        ("centres", once(shape.kernel.is_some()), [84.6, 82.3]),
        ("distance tile", distance, [215.0, 39224.7]),
        ("four differences", distance * (axes / 4), [146.8, 33610.5]),
        ("last difference", distance * (axes % 4), [33.8, 8402.1]),
        ("dot tile", dot, [208.7, 42026.0]),
        ("polynomial tile", polynomial, [67.5, 87.8]),
        ("degree", polynomial * degree, [12.1, 2807.1]),
        ("four products", products * (axes / 4), [112.6, 22473.4]),
        ("last product", products * (axes % 4), [27.1, 5619.1]),
        ("two weights", weighted * (values / 2), [61.5, 11245.9]),
        ("last weight", weighted * (values % 2), [39.1, 5620.7]),
        ("field tile", field, [315.0, 42197.3]),
        ("field axis", field * inputs, [192.3, 36454.9]),
    ]
}

fn half(shape: &Shape) -> Vec<Work> {
    let &Shape { inputs, values, .. } = shape;
    let (pairs, axis_pairs) = (inputs.div_ceil(2), shape.axes.unwrap_or(inputs).div_ceil(2));
    let (tiles, turned) = (shape.centres.div_ceil(TILE), shape.axes.unwrap_or(0).div_ceil(GROUP));
    let (linear, centres) = (once(shape.linear) * values.div_ceil(GROUP), once(shape.kernel.is_some()));
    vec![
        ("16: call", 1, [409.6, 0.0]),
        ("16: two inputs", inputs / 2, [37.0, 1486.0]),
        ("16: last input", inputs % 2, [29.8, 750.3]),
        ("16: value", values, [10.0, 135.1]),
        ("16: four values", values.div_ceil(GROUP), [12.5, 0.0]),
        ("16: linear group", linear, [53.3, 65.6]),
        ("16: linear part", once(shape.linear), [21.0, 27.8]),
        ("16: linear turn", linear * pairs.div_ceil(4), [12.4, 0.0]),
        ("16: linear row", linear * pairs, [8.1, 55.8]),
        ("16: scaled pair", centres * once(turned == 0) * pairs, [13.1, 36.8]),
        ("16: four axes", turned, [92.0, 131.0]),
        ("16: axes", once(turned > 0), [27.3, 31.5]),
        ("16: turn of axes", turned * pairs.div_ceil(4), [3.0, 0.0]),
        ("16: row of axes", turned * pairs, [10.3, 61.4]),
        ("16: centres", centres, [164.2, 213.1]),
        ("16: tile", tiles, [166.5, 300.6]),
        ("16: tile's pair", tiles * axis_pairs, [20.1, 116.7]),
        ("16: tile's turn", tiles * axis_pairs.div_ceil(4), [8.3, 1.1]),
        ("16: two weights", tiles * (values / 2), [32.3, 120.1]),
        ("16: last weight", tiles * (values % 2), [20.2, 59.7]),
    ]
}

/// Of pooling one item.
pub fn item(pool: PoolShape) -> Vec<Work> {
    let (inputs, tiles) = (pool.inputs, if pool.clusters > 1 { pool.clusters.div_ceil(TILE) } else { 0 });
    let (diagonal, full) = if pool.full { (0, tiles) } else { (tiles, 0) };
    let each_row = |count: fn(usize) -> usize| full * (1..=inputs).map(count).sum::<usize>();
    vec![
        ("item", 1, [0.0, 0.0]),
        ("item's two inputs", inputs / 2, [51.1, 7745.9]),
        ("item's last input", inputs % 2, [29.1, 4232.2]),
        ("one cluster", once(tiles == 0), [247.4, 8868.9]),
        ("one cluster's input", once(tiles == 0) * inputs, [2.7, 0.1]),
        ("full mixture", once(full > 0), [38.8, 46.1]),
        ("mixture", once(tiles > 0), [341.0, 8928.9]),
        ("diagonal tile", diagonal, [263.1, 45043.8]),
        ("four diagonal inputs", diagonal * (inputs / 4), [213.0, 44776.1]),
        ("last diagonal input", diagonal * (inputs % 4), [53.0, 11194.3]),
        ("full tile", full, [259.1, 45028.3]),
        ("full input", full * inputs, [48.0, 5667.3]),
        ("four whitening rows", each_row(|length| length / 4), [112.0, 22472.6]),
        ("last whitening row", each_row(|length| length % 4), [31.3, 5617.5]),
    ]
}

fn once(condition: bool) -> usize {
    condition.into()
}
