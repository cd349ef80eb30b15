//! Counties as a satellite might see them, with each pixel's true cover known.
//!
//! A county is a square of fields. Each cover greens and fades at its own time of the year, as strongly as
//! its vigour in that county and year allows, and a crop's yield follows its vigour. Greenness lowers the
//! red reflectance and raises the near-infrared, and NDVI = (NIR − red) / (NIR + red).

use std::io::{self, Write};

use rand::RngExt;

use crate::random::{self, Random};
use crate::{Columns, Dataset, Labels, Matrix, Result};

/// The days between observations.
pub const INTERVAL: usize = 8;
/// The covers whose yields label a county.
pub const CROPS: [&str; 2] = [COVERS[0].name, COVERS[1].name];
/// Each crop's mean yield in bushels an acre, and what a unit of vigour adds.
const YIELDS: [(f64, f64); 2] = [(175.0, 16.0), (72.0, 11.0)];
/// The part of a yield that no pixel shows, in units of vigour.
const UNSEEN: f64 = 0.25;
const FIELDS_A_SIDE: usize = 10;
const COUNTIES_A_ROW: usize = 4;

/// Its greenness is `base` + `height` × a bell around the day `peak`, with `length` as its deviation.
struct Cover {
    name: &'static str,
    share: f64,
    base: f64,
    height: f64,
    peak: f64,
    length: f64,
}

const COVERS: [Cover; 6] = [
    Cover { name: "corn", share: 0.15, base: 0.08, height: 0.62, peak: 210.0, length: 32.0 },
    Cover { name: "wheat", share: 0.15, base: 0.1, height: 0.55, peak: 95.0, length: 38.0 },
    Cover { name: "pasture", share: 0.2, base: 0.22, height: 0.3, peak: 60.0, length: 50.0 },
    Cover { name: "orchard", share: 0.15, base: 0.3, height: 0.35, peak: 180.0, length: 75.0 },
    Cover { name: "forest", share: 0.15, base: 0.6, height: 0.15, peak: 170.0, length: 90.0 },
    Cover { name: "bare", share: 0.2, base: 0.02, height: 0.05, peak: 70.0, length: 50.0 },
];

/// Any number of counties, over any years. A county's year is the same whichever others are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The pixels along a county's side.
    pub side: usize,
    /// The last day of the year that is observed.
    pub last_day: usize,
    /// Another seed gives other counties.
    pub seed: u64,
}

/// One county in one year.
#[derive(Clone, Debug)]
pub struct County {
    /// Each pixel's true cover, from west to east and then from south to north.
    pub covers: Vec<&'static str>,
    /// Each pixel's observations, one pixel after another.
    pub ndvi: Vec<f32>,
    /// Of each of [`CROPS`].
    pub yields: [f64; 2],
}

impl Region {
    /// The days that are observed.
    pub fn days(&self) -> impl Iterator<Item = usize> + use<> {
        (INTERVAL..=self.last_day).step_by(INTERVAL)
    }

    /// Stream 0 of a county has what lasts from year to year.
    fn random(&self, county: u32, stream: u64) -> Random {
        let mut random = random::seeded(self.seed);
        random.set_stream(u64::from(county) << 40 | stream);
        random
    }

    /// One county's year. Its fields and its yields do not depend on `side` or `last_day`.
    pub fn county(&self, county: u32, year: u32) -> County {
        let stream = 2 * u64::from(year) + 1;
        let (mut land, mut season) = (self.random(county, 0), self.random(county, stream));
        let shares = COVERS.map(|cover| cover.share * (0.5 * random::normal(&mut land)).exp());
        let vigours = COVERS.map(|_| 0.7 * (random::normal(&mut land) + random::normal(&mut season)));
        let delays = COVERS.map(|_| 3.0 * random::normal(&mut season));
        let yields = [0, 1].map(|crop| {
            let bushels =
                YIELDS[crop].0 + YIELDS[crop].1 * (vigours[crop] + UNSEEN * random::normal(&mut season));
            (10.0 * bushels).round() / 10.0
        });
        let field = |index: usize| {
            let drawn: f64 = land.random_range(0.0..shares.iter().sum::<f64>());
            let passed =
                (1..COVERS.len()).filter(|&kinds| shares[..kinds].iter().sum::<f64>() <= drawn).count();
            // A county that reports a crop grows some.
            let kind = if index < CROPS.len() { index } else { passed };
            let Cover { name, base, height, peak, length, .. } = COVERS[kind];
            let height = height * (1.0 + 0.12 * vigours[kind] + 0.08 * random::normal(&mut season));
            let peak = peak + delays[kind] + 4.0 * random::normal(&mut season);
            let green = |day: usize| base + height * (-0.5 * ((day as f64 - peak) / length).powi(2)).exp();
            (name, self.days().map(green).collect::<Vec<_>>())
        };
        let fields: Vec<_> = (0..FIELDS_A_SIDE * FIELDS_A_SIDE).map(field).collect();

        let place = |pixel: usize| pixel * FIELDS_A_SIDE / self.side;
        let own: Vec<_> = (0..self.side * self.side)
            .map(|pixel| &fields[place(pixel / self.side) * FIELDS_A_SIDE + place(pixel % self.side)])
            .collect();
        let (mut sensor, days) = (self.random(county, stream + 1), self.days().count());
        let mut ndvi = vec![0.0; own.len() * days];
        for day in 0..days {
            for (pixel, (_, greenness)) in own.iter().enumerate() {
                let red = 0.2 - 0.17 * greenness[day] + 0.008 * random::normal(&mut sensor);
                let infrared = 0.24 + 0.26 * greenness[day] + 0.015 * random::normal(&mut sensor);
                ndvi[pixel * days + day] = ((1e3 * (infrared - red) / (infrared + red)).round() / 1e3) as f32;
            }
        }
        County { covers: own.iter().map(|field| field.0).collect(), ndvi, yields }
    }

    fn input_names(&self) -> Vec<String> {
        self.days().map(|day| format!("ndvi_{day:03}")).collect()
    }

    /// A bag for each county and year, labelled with the yield of one of [`CROPS`].
    pub fn dataset(&self, bags: impl IntoIterator<Item = (u32, u32)>, crop: usize) -> Result<Dataset> {
        let (mut names, mut ndvi, mut yields) = (Vec::new(), Vec::new(), Vec::new());
        for (number, year) in bags {
            let county = self.county(number, year);
            names.resize(names.len() + county.covers.len(), format!("c{number}-{year}"));
            yields.resize(names.len(), county.yields[crop]);
            ndvi.extend(county.ndvi.into_iter().map(f64::from));
        }
        let values = Matrix::from_row_slice(names.len(), self.days().count(), &ndvi);
        let outputs = Columns {
            names: vec![format!("yield_{}", CROPS[crop])],
            values: Matrix::from_vec(names.len(), 1, yields),
        };
        Dataset::new(Columns { names: self.input_names(), values }, outputs)?
            .into_bags(&Labels::new("bag", names))
    }

    /// Each county and year as CSV, with a row for each pixel.
    pub fn write(&self, bags: impl IntoIterator<Item = (u32, u32)>, output: impl Write) -> io::Result<()> {
        let (mut output, names) = (io::BufWriter::with_capacity(1 << 16, output), self.input_names());
        let [first, second] = CROPS;
        writeln!(
            output,
            "bag,county,year,east,north,cover,{},yield_{first},yield_{second}",
            names.join(",")
        )?;
        for (number, year) in bags {
            let County { covers, ndvi, yields: [first, second] } = self.county(number, year);
            let index = number.saturating_sub(1) as usize;
            let [west, south] =
                [index % COUNTIES_A_ROW, index / COUNTIES_A_ROW].map(|place| place * self.side);
            for (pixel, (cover, ndvi)) in covers.iter().zip(ndvi.chunks(names.len().max(1))).enumerate() {
                let (east, north) = (west + pixel % self.side, south + pixel / self.side);
                write!(output, "c{number}-{year},{number},{year},{east},{north},{cover}")?;
                ndvi.iter().try_for_each(|value| write!(output, ",{value}"))?;
                writeln!(output, ",{first},{second}")?;
            }
        }
        output.flush()
    }
}
