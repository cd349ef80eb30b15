//! A map of relevance, as SVG. Items are gathered into cells, so its size does not grow with their number.

use std::collections::BTreeMap;

use super::chart::{Axis, Chart, Mark, Shades};

/// The most cells along each axis, in a file of its own.
pub const CELLS: u32 = 150;
pub(super) const CELLS_IN_A_REPORT: u32 = 80;

/// An item's place, and its [shade](shades).
pub type Spot = ([f64; 2], f32);

/// Each item's `relevance` over the highest in its bag, for bags of these `sizes`.
pub fn shades(sizes: &[usize], mut relevance: &[f32]) -> Vec<f32> {
    let shades = sizes.iter().flat_map(|&size| {
        let bag = relevance.split_off(..size).unwrap_or_default();
        let highest = bag.iter().copied().fold(0.0, f32::max);
        bag.iter().map(move |own| own / highest)
    });
    shades.collect()
}

/// Cells of equal length, the first of which is centred on the lowest coordinate.
struct Cells {
    lowest: f64,
    length: f64,
    span: f64,
}

impl Cells {
    /// Items on a grid get a cell each, or a whole number of them share one.
    fn new(mut places: Vec<f64>, most: u32) -> Self {
        places.sort_by(f64::total_cmp);
        places.dedup();
        let (lowest, span) = (places[0], places[places.len() - 1] - places[0]);
        let mut gaps: Vec<_> = places.array_windows().map(|[a, b]| b - a).collect();
        gaps.sort_by(f64::total_cmp);
        let gap = gaps.get(gaps.len() / 2).copied().unwrap_or(lowest.abs().max(1.0));
        Self { lowest, length: gap * (span / f64::from(most) / gap).ceil().max(1.0), span }
    }

    fn index(&self, place: f64) -> u32 {
        // Just under a half, so that a grid's points do not fall on the borders.
        ((place - self.lowest) / self.length + 0.499) as u32
    }

    fn start(&self, index: u32) -> f64 {
        self.lowest + (f64::from(index) - 0.5) * self.length
    }

    fn axis(&self, name: &str) -> Axis {
        Axis::between(name, self.start(0), self.start(self.index(self.lowest + self.span) + 1))
    }
}

/// With about so many `cells` along each axis at most. There must be a spot.
pub fn draw(spots: &[Spot], names: [&str; 2], cells: u32) -> String {
    /// The longer side of the map, and the room for the axes and the key, in pixels.
    const SIDE: f64 = 520.0;
    const AROUND: [i32; 2] = [145, 52];
    let [x, y] = [0, 1].map(|axis| Cells::new(spots.iter().map(|spot| spot.0[axis]).collect(), cells));
    let mut cells = BTreeMap::<_, (f64, f64)>::new();
    for &([east, north], shade) in spots {
        let (sum, count) = cells.entry((x.index(east), y.index(north))).or_default();
        (*sum, *count) = (*sum + f64::from(shade), *count + 1.0);
    }
    let marks = cells.iter().map(|(&(i, j), (sum, count))| {
        Mark::Cell(
            [[x.start(i), y.start(j)], [x.start(i + 1), y.start(j + 1)]],
            Shades::GREEN.at(sum / count),
        )
    });
    let axes = [x.axis(names[0]), y.axis(names[1])];
    let lengths = axes.each_ref().map(|axis| axis.high - axis.low);
    let side =
        |axis: usize| (SIDE * (lengths[axis] / lengths[1 - axis]).clamp(0.5, 1.0)) as i32 + AROUND[axis];
    let (key, [east, north]) = (Axis::between("relevance over the bag's highest", 0.0, 1.0), axes);
    Chart { key: Some((key, Shades::GREEN)), ..Chart::new([side(0), side(1)], east, north, marks.collect()) }
        .svg()
}
