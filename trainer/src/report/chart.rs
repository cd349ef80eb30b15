//! Charts as SVG, all in one style. The other modules say what to draw, and only this one knows plotters.

use std::error::Error;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::{
    Cartesian2d, Circle, Color, DrawingArea, FontTransform, IntoDrawingArea, IntoFont, PathElement, Polygon,
    RGBAColor, RGBColor, Ranged, Rectangle, SVGBackend, Text, WHITE,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::words::{count, shortened};

pub(super) const BLUE: RGBAColor = RGBAColor(37, 99, 168, 1.0);
pub(super) const BAND: RGBAColor = RGBAColor(37, 99, 168, 0.14);
pub(super) const ORANGE: RGBAColor = RGBAColor(217, 105, 13, 1.0);
pub(super) const GREY: RGBAColor = RGBAColor(150, 159, 172, 1.0);
const GRID: RGBColor = RGBColor(232, 236, 241);
const INK: RGBColor = RGBColor(70, 80, 96);

/// Sizes in pixels, for one, two and three charts across the page.
pub(super) const WHOLE: [i32; 2] = [896, 250];
pub(super) const HALF: [i32; 2] = [438, 320];
pub(super) const THIRD: [i32; 2] = [286, 256];
/// plotters rounds to whole units, so a pixel has several.
const FINE: i32 = 4;
/// About the width of a letter, in pixels.
const LETTER: i32 = 7;

pub(super) type Point = [f64; 2];

pub(super) enum Mark {
    /// With a radius in pixels.
    Dot(Point, f64, RGBAColor),
    Line(Vec<Point>, RGBAColor),
    Area(Vec<Point>, RGBAColor),
    /// Between two corners.
    Cell([Point; 2], RGBColor),
}

/// Colours for the numbers from 0 to 1, evenly spaced.
#[derive(Clone, Copy)]
pub(super) struct Shades(&'static [[u8; 3]]);

impl Shades {
    pub const BLUE: Self = Self(&[[255, 255, 255], [37, 99, 168]]);
    pub const GREEN: Self = Self(&[[240, 232, 205], [0, 90, 50]]);
    pub const SIGNED: Self = Self(&[[200, 90, 10], [250, 250, 250], [27, 82, 145]]);

    pub fn at(self, shade: f64) -> RGBColor {
        let place = if shade.is_nan() { 0.0 } else { shade.clamp(0.0, 1.0) * (self.0.len() - 1) as f64 };
        let below = (place as usize).min(self.0.len() - 2);
        let [low, high] = [self.0[below], self.0[below + 1]].map(|colour| colour.map(f64::from));
        let mix = |part: usize| (low[part] + (place - below as f64) * (high[part] - low[part])).round() as u8;
        RGBColor(mix(0), mix(1), mix(2))
    }
}

#[derive(Clone)]
pub(super) struct Axis {
    title: String,
    pub low: f64,
    pub high: f64,
    is_logarithmic: bool,
    /// Left empty, round numbers are chosen.
    ticks: Vec<(f64, String)>,
}

pub(super) fn ends(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|x| x.is_finite());
    finite.map(|x| [x, x]).reduce(|[low, high], [x, _]| [low.min(x), high.max(x)]).unwrap_or([0.0, 1.0])
}

impl Axis {
    pub fn between(title: &str, low: f64, high: f64) -> Self {
        Self { title: title.into(), low, high, is_logarithmic: false, ticks: Vec::new() }
    }

    /// A little wider than `values`.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = ends(values);
        let margin =
            if high - low > 1e-9 * high.abs() { 0.05 * (high - low) } else { 0.1 * high.abs().max(1e-30) };
        Self::between(title, low - margin, high + margin)
    }

    /// The same, and logarithmic if the values are positive and far apart.
    pub fn of_sizes(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = ends(values);
        if low <= 0.0 || high < 12.0 * low {
            return Self::around(title, [low, high]);
        }
        let margin = (high / low).powf(0.05);
        Self { is_logarithmic: true, ..Self::between(title, low / margin, high * margin) }
    }

    /// A place for each of `names`, at 0, 1 and so on. Up to `most` are labelled.
    pub fn named(title: &str, names: &[impl AsRef<str>], most: usize, letters: usize) -> Self {
        let labelled = names.iter().enumerate().step_by(names.len().div_ceil(most).max(1));
        let ticks = labelled.map(|(place, name)| (place as f64, shortened(name.as_ref(), letters))).collect();
        Self { ticks, ..Self::between(title, -0.5, names.len() as f64 - 0.5) }
    }

    /// Running the other way.
    pub fn reversed(self) -> Self {
        Self { low: self.high, high: self.low, ..self }
    }

    /// From 0 at `low` to 1 at `high`.
    fn share(&self, value: f64) -> f64 {
        let scaled = |x: f64| if self.is_logarithmic { x.ln() } else { x };
        (scaled(value) - scaled(self.low)) / (scaled(self.high) - scaled(self.low))
    }

    fn ticks(&self, most: i32) -> Vec<(f64, String)> {
        let most = most.max(3) as usize;
        if !self.ticks.is_empty() {
            return self.ticks.clone();
        } else if self.is_logarithmic {
            let decades = self.low.log10().floor() as i32..=self.high.log10() as i32;
            let steps: &[f64] = if self.high / self.low < 300.0 { &[1.0, 3.0] } else { &[1.0] };
            let all = decades.flat_map(|decade| steps.iter().map(move |step| step * 10f64.powi(decade)));
            let all: Vec<_> = all.filter(|tick| (self.low..=self.high).contains(tick)).collect();
            let ticks = all.iter().step_by(all.len().div_ceil(most).max(1));
            return ticks.map(|&tick| (tick, label(tick, tick))).collect();
        }
        let ticks = RangedCoordf64::from(self.low..self.high).key_points(most + 2);
        let step = if let [first, second, ..] = ticks[..] { second - first } else { self.high - self.low };
        ticks.into_iter().map(|tick| (tick, label(tick, step))).collect()
    }
}

/// With the digits that tell it from a tick one `step` away.
fn label(tick: f64, step: f64) -> String {
    let exponent = |x: f64| (x.abs().log10() + 1e-6).floor() as i32;
    let size = match tick.abs() {
        size if size < 1e-3 * step => return "0".into(),
        size if !(0.99e-4..1e7).contains(&size) => {
            format!("{size:.*e}", (exponent(size) - exponent(step)).max(0) as usize)
        }
        size if step > 0.99 => count(size.round() as usize),
        size => format!("{size:.*}", -exponent(step) as usize),
    };
    format!("{}{size}", if tick < 0.0 { "−" } else { "" })
}

pub(super) struct Chart {
    pub size: [i32; 2],
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    /// The meaning of the colours, at the right.
    pub key: Option<(Axis, Shades)>,
    /// Widens one axis, so that a unit is as long on both.
    pub is_to_scale: bool,
}

struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

type Drawn = Result<(), Box<dyn Error>>;

impl Canvas<'_> {
    fn text(&self, text: &str, [x, y]: [i32; 2], side: HPos, is_upright: bool) -> Drawn {
        if text.is_empty() {
            return Ok(());
        }
        // The backend divides a font's size by 1.24.
        let font = ("sans-serif", 12.0 * 1.24 * f64::from(FINE)).into_font();
        let font = font.transform(if is_upright { FontTransform::Rotate270 } else { FontTransform::None });
        let style = font.color(&INK).pos(Pos::new(side, VPos::Center));
        Ok(self.0.draw(&Text::new(text, (FINE * x, FINE * y), style))?)
    }

    /// Draws `marks` in a box of pixels, with a place given by its share of each axis.
    fn marks(&self, [left, top, right, bottom]: [i32; 4], axes: [&Axis; 2], marks: &[Mark]) -> Drawn {
        let pixels = (FINE * left..FINE * right, FINE * bottom..FINE * top);
        let area = self.0.apply_coord_spec(Cartesian2d::<RangedCoordf64, RangedCoordf64>::new(
            0.0..1.0,
            0.0..1.0,
            pixels,
        ));
        let at = |[x, y]: &Point| (axes[0].share(*x).clamp(0.0, 1.0), axes[1].share(*y).clamp(0.0, 1.0));
        let all = |points: &[Point]| points.iter().map(at).collect::<Vec<_>>();
        for mark in marks {
            match mark {
                Mark::Dot(place, radius, colour) => {
                    area.draw(&Circle::new(at(place), (radius * f64::from(FINE)) as i32, colour.filled()))
                }
                Mark::Line(points, colour) => {
                    area.draw(&PathElement::new(all(points), colour.stroke_width(5)))
                }
                Mark::Area(points, colour) => area.draw(&Polygon::new(all(points), colour.filled())),
                Mark::Cell(corners, colour) => {
                    area.draw(&Rectangle::new(corners.each_ref().map(at), colour.filled()))
                }
            }?;
        }
        Ok(())
    }
}

impl Chart {
    pub fn new(size: [i32; 2], x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self { size, x, y, marks, key: None, is_to_scale: false }
    }

    pub fn svg(self) -> String {
        let ([width, height], mut svg) = (self.size, String::new());
        let size = ((FINE * width) as u32, (FINE * height) as u32);
        let canvas = Canvas(SVGBackend::with_string(&mut svg, size).into_drawing_area());
        self.draw(&canvas).and_then(|()| Ok(canvas.0.present()?)).expect("a string takes any drawing");
        drop(canvas);
        // The backend escapes quotes in text, so these match attributes only.
        let sized = |width, height| format!("width=\"{width}\" height=\"{height}\"");
        let svg = svg.replacen(&sized(FINE * width, FINE * height), &sized(width, height), 1);
        let svg = svg
            .replace(" opacity=\"1\"", "")
            .replace(" stroke=\"none\"", "")
            .replace(" stroke-width=\"1\"", "");
        // Or seams show between the cells of a map.
        svg.replacen(">", "><style>rect{shape-rendering:crispEdges}</style>", 1)
    }

    fn draw(mut self, canvas: &Canvas<'_>) -> Drawn {
        const KEY: i32 = 84;
        let [width, height] = self.size;
        let widest = |ticks: &[(f64, String)]| {
            ticks.iter().map(|tick| tick.1.chars().count() as i32).max().unwrap_or(0)
        };
        let (top, bottom) = (10, height - if self.x.title.is_empty() { 26 } else { 42 });
        let left = LETTER * widest(&self.y.ticks((bottom - top) / 55))
            + if self.y.title.is_empty() { 12 } else { 30 };
        let right = width - if self.key.is_some() { KEY } else { 16 };
        if self.is_to_scale {
            let sides = [(&mut self.x, f64::from(right - left)), (&mut self.y, f64::from(bottom - top))];
            let pixel = sides.iter().map(|(axis, side)| (axis.high - axis.low) / side).fold(0.0, f64::max);
            for (axis, side) in sides {
                let middle = (axis.low + axis.high) / 2.0;
                (axis.low, axis.high) = (middle - pixel * side / 2.0, middle + pixel * side / 2.0);
            }
        }
        let (x, y) = (&self.x, &self.y);
        let room = (LETTER * widest(&x.ticks(5)) + 45).max(60);
        let (across, up) = (x.ticks((right - left) / room), y.ticks((bottom - top) / 55));
        let grid = |line: [Point; 2]| Mark::Line(line.into(), GRID.into());
        let mut lines: Vec<_> = across.iter().map(|&(at, _)| grid([[at, y.low], [at, y.high]])).collect();
        lines.extend(up.iter().map(|&(at, _)| grid([[x.low, at], [x.high, at]])));
        canvas.0.fill(&WHITE)?;
        for marks in [&lines, &self.marks] {
            canvas.marks([left, top, right, bottom], [x, y], marks)?;
        }

        let height_of = |axis: &Axis, at| bottom - (axis.share(at) * f64::from(bottom - top)) as i32;
        for (at, text) in &across {
            let (middle, reach) = (
                left + (x.share(*at) * f64::from(right - left)) as i32,
                LETTER * text.chars().count() as i32 / 2,
            );
            canvas.text(text, [middle.min(width - reach).max(reach), bottom + 13], HPos::Center, false)?;
        }
        for (at, text) in &up {
            canvas.text(text, [left - 6, height_of(y, *at)], HPos::Right, false)?;
        }
        let title = |axis: &Axis, room: i32| shortened(&axis.title, (room / LETTER).max(8) as usize);
        canvas.text(&title(x, right - left), [(left + right) / 2, height - 10], HPos::Center, false)?;
        canvas.text(&title(y, bottom - top), [9, (top + bottom) / 2], HPos::Center, true)?;
        if let Some((key, shades)) = &self.key {
            let unit = Axis::between("", 0.0, 1.0);
            let steps = (0..40).map(|step| f64::from(step) / 40.0);
            let cells =
                steps.map(|low| Mark::Cell([[0.0, low], [1.0, low + 0.025]], shades.at(low + 0.0125)));
            canvas.marks(
                [right + 14, top, right + 26, bottom],
                [&unit, &unit],
                &cells.collect::<Vec<_>>(),
            )?;
            for at in [key.low, (key.low + key.high) / 2.0, key.high] {
                let text = at.to_string().replace('-', "−");
                canvas.text(&text, [right + 31, height_of(key, at)], HPos::Left, false)?;
            }
            canvas.text(&key.title, [right + 66, (top + bottom) / 2], HPos::Center, true)?;
        }
        Ok(())
    }
}
