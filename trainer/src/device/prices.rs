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
        ("finish", once(pooled.is_some()), [308.9, 10053.4]),
        ("exemplar's input", pooled.unwrap_or(0), [24.0, 359.0]),
        ("categories", once(shape.coded.is_some()), [80.0, 120.0]),
        ("number among categories", coded.inputs - coded.categorical, [25.0, 30.0]),
        ("category", coded.categorical, [50.0, 400.0]),
        ("indicator", indicators, [12.0, 16.0]),
        ("normalise", once(shape.normalises), [151.1, 2603.6]),
        ("normalised input", once(shape.normalises) * inputs, [29.9, 2114.5]),
        ("four checks", groups, [62.8, 134.0]),
        ("four checks' turn", groups * pairs.div_ceil(4), [0.0, 0.0]),
        ("four checks' pair", groups * pairs, [11.4, 59.7]),
        ("scale", once(scaled > 0), [0.0, 50.3]),
        ("two scaled outputs", scaled / 2, [26.3, 1428.1]),
        ("last scaled output", scaled % 2, [9.9, 717.6]),
        ("mix", once(mixed > 0), [37.4, 0.0]),
        ("mixed tile", mixed, [55.2, 167.2]),
        ("mixed row", mixed * values, [32.5, 5615.9]),
        ("class", once(shape.classifies), [5.6, 28.9]),
        ("score", once(shape.classifies) * outputs, [15.5, 287.3]),
        ("curve", once(points > 0), [143.0, 976.8]),
        ("position", once(points > 0) * outputs, [20.3, 280.3]),
        ("point", points, [32.5, 1429.5]),
        ("two points", points * points.saturating_sub(1), [31.0, 1420.2]),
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
        ("call", 1, [480.0, 411.7]),
        ("two inputs", inputs / 2, [52.0, 4273.8]),
        ("last input", inputs % 2, [36.1, 2179.0]),
        ("value", values, [0.1, 20.1]),
        ("four values", values.div_ceil(4), [9.0, 12.0]),
        ("linear part", linear, [31.0, 19.2]),
        ("linear tile", linear * (inputs / TILE), [22.6, 0.0]),
        ("last linear tile", linear * once(inputs % TILE > 0), [41.4, 62.2]),
        ("linear row", linear * inputs.div_ceil(TILE) * values, [36.1, 5626.4]),
        ("axes", once(turned > 0), [79.3, 1.6]),
        ("axis", shape.axes.unwrap_or(0), [13.7, 700.9]),
        ("tile of axes", turned, [18.8, 150.3]),
        ("row of axes", turned * inputs, [31.5, 5618.1]),
        ("centres", once(shape.kernel.is_some()), [90.1, 100.2]),
        ("distance tile", distance, [209.1, 39200.2]),
        ("four differences", distance * (axes / 4), [147.7, 33605.0]),
        ("last difference", distance * (axes % 4), [34.0, 8410.0]),
        ("dot tile", dot, [205.7, 42029.3]),
        ("polynomial tile", polynomial, [61.7, 89.7]),
        ("degree", polynomial * degree, [11.4, 2800.3]),
        ("four products", products * (axes / 4), [112.3, 22469.9]),
        ("last product", products * (axes % 4), [29.7, 5616.0]),
        ("two weights", weighted * (values / 2), [61.5, 11238.8]),
        ("last weight", weighted * (values % 2), [45.2, 5639.8]),
        ("field tile", field, [304.5, 42108.6]),
        ("field axis", field * inputs, [192.4, 36474.8]),
    ]
}

fn half(shape: &Shape) -> Vec<Work> {
    let &Shape { inputs, values, .. } = shape;
    let (pairs, axis_pairs) = (inputs.div_ceil(2), shape.axes.unwrap_or(inputs).div_ceil(2));
    let (tiles, turned) = (shape.centres.div_ceil(TILE), shape.axes.unwrap_or(0).div_ceil(GROUP));
    let (linear, centres) = (once(shape.linear) * values.div_ceil(GROUP), once(shape.kernel.is_some()));
    vec![
        ("16: call", 1, [465.6, 386.2]),
        ("16: two inputs", inputs / 2, [34.8, 1491.0]),
        ("16: last input", inputs % 2, [21.0, 757.6]),
        ("16: value", values, [9.7, 134.0]),
        ("16: four values", values.div_ceil(GROUP), [16.3, 45.2]),
        ("16: linear group", linear, [65.9, 52.7]),
        ("16: linear part", once(shape.linear), [8.3, 35.2]),
        ("16: linear turn", linear * pairs.div_ceil(4), [2.0, 0.0]),
        ("16: linear row", linear * pairs, [10.8, 56.0]),
        ("16: scaled pair", centres * once(turned == 0) * pairs, [15.1, 35.7]),
        ("16: four axes", turned, [79.6, 126.3]),
        ("16: axes", once(turned > 0), [37.3, 28.2]),
        ("16: turn of axes", turned * pairs.div_ceil(4), [18.4, 9.7]),
        ("16: row of axes", turned * pairs, [7.0, 61.5]),
        ("16: centres", centres, [159.7, 200.5]),
        ("16: tile", tiles, [166.8, 301.0]),
        ("16: tile's pair", tiles * axis_pairs, [19.9, 116.1]),
        ("16: tile's turn", tiles * axis_pairs.div_ceil(4), [7.6, 3.5]),
        ("16: two weights", tiles * (values / 2), [31.9, 120.2]),
        ("16: last weight", tiles * (values % 2), [20.5, 58.4]),
    ]
}

/// Of pooling one item.
pub fn item(pool: PoolShape) -> Vec<Work> {
    let (inputs, tiles) = (pool.inputs, if pool.clusters > 1 { pool.clusters.div_ceil(TILE) } else { 0 });
    let (diagonal, full) = if pool.full { (0, tiles) } else { (tiles, 0) };
    let each_row = |count: fn(usize) -> usize| full * (1..=inputs).map(count).sum::<usize>();
    vec![
        ("item", 1, [261.6, 8851.0]),
        ("item's two inputs", inputs / 2, [51.1, 6347.2]),
        ("item's last input", inputs % 2, [26.1, 3533.0]),
        ("one cluster", once(tiles == 0), [0.0, 0.0]),
        ("one cluster's input", once(tiles == 0) * inputs, [2.3, 702.1]),
        ("full mixture", once(full > 0), [46.7, 17.9]),
        ("mixture", once(tiles > 0), [101.8, 77.9]),
        ("diagonal tile", diagonal, [261.2, 45053.2]),
        ("four diagonal inputs", diagonal * (inputs / 4), [213.0, 44776.0]),
        ("last diagonal input", diagonal * (inputs % 4), [52.5, 11192.0]),
        ("full tile", full, [256.9, 45047.2]),
        ("full input", full * inputs, [38.4, 5705.4]),
        ("four whitening rows", each_row(|length| length / 4), [112.4, 22471.7]),
        ("last whitening row", each_row(|length| length % 4), [37.9, 5593.0]),
    ]
}

fn once(condition: bool) -> usize {
    condition.into()
}
