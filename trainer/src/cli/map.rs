//! A map of relevance, as SVG. Items are gathered into cells, so its size does not grow with their number.

use std::collections::BTreeMap;
use std::io;

use plotters::prelude::*;

/// Along each axis.
const MOST_CELLS: f64 = 150.0;
/// The longer side of the map, and the room for the axes and the key, in pixels.
const SIDE: f64 = 640.0;
const AXES: (u32, u32) = (80, 44);
const KEY: u32 = 110;
const MARGIN: u32 = 16;
const FONT: (&str, u32) = ("sans-serif", 14);

/// Cells of equal length, the first of which is centred on the lowest coordinate.
struct Cells {
    lowest: f64,
    length: f64,
    span: f64,
}

impl Cells {
    /// Items on a grid get a cell each, or a whole number of them share one.
    fn new(mut places: Vec<f64>) -> Self {
        places.sort_by(f64::total_cmp);
        places.dedup();
        let (lowest, span) = (places[0], places[places.len() - 1] - places[0]);
        let mut gaps: Vec<_> = places.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_by(f64::total_cmp);
        let gap = gaps.get(gaps.len() / 2).copied().unwrap_or(lowest.abs().max(1.0));
        Self { lowest, length: gap * (span / MOST_CELLS / gap).ceil().max(1.0), span }
    }

    fn index(&self, place: f64) -> u32 {
        // Just under a half, so that a grid's points do not fall on the borders.
        ((place - self.lowest) / self.length + 0.499) as u32
    }

    fn start(&self, index: u32) -> f64 {
        self.lowest + (f64::from(index) - 0.5) * self.length
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.start(0)..self.start(self.index(self.lowest + self.span) + 1)
    }
}

/// From pale at 0 to dark green at 1.
fn colour(shade: f64) -> RGBColor {
    let mix = |pale: f64, dark: f64| (pale + shade * (dark - pale)) as u8;
    RGBColor(mix(240.0, 0.0), mix(232.0, 90.0), mix(205.0, 50.0))
}

/// Each spot has a place, and a shade from 0 to 1. There must be one.
pub fn draw(spots: &[([f64; 2], f32)], names: [String; 2]) -> io::Result<String> {
    let [x, y] = [0, 1].map(|axis| Cells::new(spots.iter().map(|spot| spot.0[axis]).collect()));
    let mut cells = BTreeMap::<_, (f64, f64)>::new();
    for &([east, north], shade) in spots {
        let (sum, count) = cells.entry((x.index(east), y.index(north))).or_default();
        (*sum, *count) = (*sum + f64::from(shade), *count + 1.0);
    }
    let [across, up] = [&x, &y].map(|cells| cells.range().end - cells.range().start);
    let [width, height] = [across / up, up / across].map(|ratio| (SIDE * ratio.clamp(0.35, 1.0)) as u32);
    let size = (width + AXES.0 + 2 * MARGIN, height + AXES.1 + 2 * MARGIN);

    let mut svg = String::new();
    let paint = |svg: &mut String| {
        let area = SVGBackend::with_string(svg, (size.0 + KEY, size.1)).into_drawing_area();
        area.fill(&WHITE)?;
        let (left, right) = area.split_horizontally(size.0);
        let mut map = ChartBuilder::on(&left)
            .margin(MARGIN)
            .y_label_area_size(AXES.0)
            .x_label_area_size(AXES.1)
            .build_cartesian_2d(x.range(), y.range())?;
        map.draw_series(cells.iter().map(|(&(i, j), (sum, count))| {
            let corners = [(x.start(i), y.start(j)), (x.start(i + 1), y.start(j + 1))];
            Rectangle::new(corners, colour(sum / count).filled())
        }))?;
        let mut mesh = map.configure_mesh();
        mesh.disable_mesh()
            .label_style(FONT)
            .x_labels(6)
            .y_labels(6)
            .x_desc(&names[0])
            .y_desc(&names[1])
            .draw()?;

        let mut key = ChartBuilder::on(&right)
            .margin(MARGIN)
            .margin_bottom(MARGIN + AXES.1)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..1.0, 0.0..1.0)?;
        let steps = (0..50).map(|step| f64::from(step) / 50.0);
        key.draw_series(
            steps.map(|low| Rectangle::new([(0.0, low), (1.0, low + 0.02)], colour(low + 0.01).filled())),
        )?;
        let mut mesh = key.configure_mesh();
        mesh.disable_mesh()
            .label_style(FONT)
            .y_labels(3)
            .y_desc("relevance over the bag's highest")
            .draw()?;
        area.present()
    };
    paint(&mut svg).map_err(io::Error::other)?;
    Ok(svg)
}
