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
    let mut work = vec![
        ("finish", once(pooled.is_some()), [291.6, 9061.3]),
        ("exemplar's input", pooled.unwrap_or(0), [24.3, 355.4]),
        ("normalise", once(shape.normalises), [128.4, 2010.4]),
        ("normalised input", once(shape.normalises) * inputs, [31.3, 2090.5]),
        ("four checks", groups, [45.0, 125.9]),
        ("four checks' pair", groups * pairs, [18.0, 58.1]),
        ("scale", once(scaled > 0), [0.0, 0.0]),
        ("two scaled outputs", scaled / 2, [30.4, 2742.3]),
        ("last scaled output", scaled % 2, [24.3, 1373.5]),
        ("mix", once(mixed > 0), [52.5, 396.0]),
        ("mixed tile", mixed, [61.8, 5606.0]),
        ("mixed row", mixed * values, [33.1, 5518.0]),
        ("class", once(shape.classifies), [10.1, 0.0]),
        ("score", once(shape.classifies) * outputs, [14.5, 115.2]),
        ("curve", once(points > 0), [164.5, 800.9]),
        ("position", once(points > 0) * outputs, [20.0, 120.2]),
        ("point", points, [1.4, 1274.5]),
        ("two points", points * points.saturating_sub(1), [35.0, 1424.3]),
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
        ("call", 1, [508.0, 121.9]),
        ("two inputs", inputs / 2, [56.7, 4195.9]),
        ("last input", inputs % 2, [44.5, 2152.9]),
        ("value", values, [1.5, 20.6]),
        ("linear part", linear, [29.6, 0.0]),
        ("linear tile", linear * (inputs / TILE), [28.6, 59.4]),
        ("last linear tile", linear * once(inputs % TILE > 0), [40.2, 78.4]),
        ("linear row", linear * inputs.div_ceil(TILE) * values, [36.9, 5532.0]),
        ("axes", once(turned > 0), [80.1, 8.9]),
        ("axis", shape.axes.unwrap_or(0), [11.3, 695.7]),
        ("tile of axes", turned, [24.0, 117.0]),
        ("row of axes", turned * inputs, [32.5, 5522.1]),
        ("centres", once(shape.kernel.is_some()), [78.6, 50.7]),
        ("distance tile", distance, [208.3, 38591.8]),
        ("four differences", distance * (axes / 4), [146.1, 33413.2]),
        ("last difference", distance * (axes % 4), [36.0, 8364.7]),
        ("dot tile", dot, [204.5, 41410.4]),
        ("polynomial tile", polynomial, [52.5, 39.6]),
        ("degree", polynomial * degree, [14.5, 2773.8]),
        ("four products", products * (axes / 4), [112.8, 22093.5]),
        ("last product", products * (axes % 4), [29.5, 5523.9]),
        ("two weights", weighted * (values / 2), [61.5, 11045.0]),
        ("last weight", weighted * (values % 2), [46.1, 5551.1]),
        ("field tile", field, [309.7, 41400.3]),
        ("field axis", field * inputs, [191.0, 36065.3]),
    ]
}

fn half(shape: &Shape) -> Vec<Work> {
    let &Shape { inputs, values, .. } = shape;
    let (pairs, axis_pairs) = (inputs.div_ceil(2), shape.axes.unwrap_or(inputs).div_ceil(2));
    let (tiles, turned) = (shape.centres.div_ceil(TILE), shape.axes.unwrap_or(0).div_ceil(GROUP));
    let (linear, centres) = (once(shape.linear) * values.div_ceil(GROUP), once(shape.kernel.is_some()));
    vec![
        ("16: call", 1, [459.2, 0.0]),
        ("16: two inputs", inputs / 2, [44.1, 1482.3]),
        ("16: last input", inputs % 2, [34.2, 763.1]),
        ("16: value", values, [14.9, 113.4]),
        ("16: four values", values.div_ceil(GROUP), [12.6, 75.4]),
        ("16: linear group", linear, [23.9, 28.4]),
        ("16: linear row", linear * pairs, [16.2, 57.0]),
        ("16: scaled pair", centres * once(turned == 0) * pairs, [11.9, 26.9]),
        ("16: four axes", turned, [85.6, 153.4]),
        ("16: row of axes", turned * pairs, [17.1, 65.7]),
        ("16: centres", centres, [158.8, 272.6]),
        ("16: pair of the norm", centres * axis_pairs, [4.5, 0.0]),
        ("16: tile", tiles, [244.2, 375.2]),
        ("16: tile's pair", tiles * axis_pairs, [39.2, 123.4]),
        ("16: weight", tiles * values, [23.0, 60.8]),
    ]
}

/// Of pooling one item.
pub fn item(pool: PoolShape) -> Vec<Work> {
    let (inputs, tiles) = (pool.inputs, if pool.clusters > 1 { pool.clusters.div_ceil(TILE) } else { 0 });
    let (diagonal, full) = if pool.full { (0, tiles) } else { (tiles, 0) };
    let each_row = |count: fn(usize) -> usize| full * (1..=inputs).map(count).sum::<usize>();
    vec![
        ("item", 1, [354.5, 0.0]),
        ("item's two inputs", inputs / 2, [68.8, 6931.0]),
        ("item's last input", inputs % 2, [34.6, 9076.0]),
        ("mixture", once(tiles > 0), [285.7, 14001.9]),
        ("diagonal tile", diagonal, [251.7, 42396.9]),
        ("diagonal input", diagonal * inputs, [76.9, 11954.5]),
        ("full tile", full, [276.3, 38521.5]),
        ("full input", full * inputs, [98.2, 0.0]),
        ("four whitening rows", each_row(|length| length / 4), [118.3, 21562.7]),
        ("last whitening row", each_row(|length| length % 4), [0.0, 0.0]),
    ]
}

fn once(condition: bool) -> usize {
    condition.into()
}
