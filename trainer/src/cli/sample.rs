//! `kernlet sample`.

use std::io;

use kernlet::samples::{components, crops, field, mid};

use crate::Outcome;

#[derive(clap::Subcommand)]
pub enum Options {
    /// The MID biosusceptometer: healthy volunteers, or patients with iron in the liver
    #[command(
        after_help = "Example:\n  kernlet sample mid > volunteers.csv\n  kernlet sample mid patients > patients.csv"
    )]
    Mid {
        /// Which table
        #[arg(default_value = "volunteers")]
        table: MidTable,
        /// The number of people [default: 84 volunteers, or 10 patients]
        #[arg(long, value_parser = rows())]
        rows: Option<u32>,
        /// Another seed gives other rows
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// A vector field at random places
    Field {
        /// The number of places
        #[arg(long, default_value_t = 200, value_parser = rows())]
        rows: u32,
        /// 2 or 3
        #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(2..=3))]
        dimensions: u8,
        /// The divergence-free share
        #[arg(long, default_value_t = 0.5)]
        gamma: f64,
        /// The standard deviation of the noise on each component
        #[arg(long, default_value_t = 0.0)]
        noise: f64,
        /// Another seed gives other rows
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Bags of numbers from several components, of which the first sets the label
    Bags {
        /// The number of bags
        #[arg(long, default_value_t = components::BAGS as u32, value_parser = clap::value_parser!(u32).range(1..=20_000))]
        bags: u32,
        /// Each gives ten items to every bag
        #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=100))]
        components: u8,
        /// Another seed gives other components and other bags
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Counties as bags of pixels: each pixel's NDVI through a year, and the county's yields of corn and wheat
    Crops {
        /// The number of counties
        #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
        counties: u16,
        /// The first year
        #[arg(long, value_name = "YEAR", default_value_t = 2001)]
        from: u16,
        /// The number of years
        #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..))]
        years: u8,
        /// The pixels along a county's side
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
        side: u16,
        /// The last day of the year that is observed. There is a column for every eighth day
        #[arg(long, default_value_t = 240, value_parser = clap::value_parser!(u16).range(8..=366))]
        day: u16,
        /// Another seed gives other counties
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum MidTable {
    /// Body measurements, and the signal at -8, -6, … 8 cm
    Volunteers,
    /// What iron adds at each position. An amplitude of 1 is 0.25 g
    Profile,
    /// Body measurements, and the true overload in grams
    Patients,
    /// Those patients' samples, for the same `--rows` and `--seed`
    Scans,
}

fn rows() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=kernlet::limits::ROWS as i64)
}

pub fn run(options: &Options) -> Outcome {
    let data = match *options {
        Options::Mid { table: MidTable::Volunteers, rows, seed } => {
            mid::volunteers(rows.map_or(mid::VOLUNTEERS, |rows| rows as usize), seed)?
        }
        Options::Mid { table, rows, seed } => return clinic(table, rows.unwrap_or(10) as usize, seed),
        Options::Field { rows, dimensions, gamma, noise, seed } => {
            field::samples(rows as usize, dimensions.into(), gamma, noise, seed)?
        }
        Options::Bags { bags, components, seed } => {
            let draw = components::Draw::new(bags as usize, components.into(), seed);
            return Ok(draw.write(io::stdout().lock())?);
        }
        Options::Crops { counties, from, years, side, day, seed } => {
            let region = crops::Region { side: side.into(), last_day: day.into(), seed };
            let years = u32::from(from)..u32::from(from) + u32::from(years);
            let bags = years.flat_map(|year| (1..=counties.into()).map(move |county| (county, year)));
            return Ok(region.write(bags, io::stdout().lock())?);
        }
    };
    let (inputs, outputs, mut writer) =
        (data.inputs(), data.outputs(), csv::Writer::from_writer(io::stdout().lock()));
    writer.write_record(inputs.names.iter().chain(&outputs.names))?;
    for (inputs, outputs) in inputs.values.row_iter().zip(outputs.values.row_iter()) {
        writer.serialize(inputs.iter().chain(&outputs).map(|&value| value as f32).collect::<Vec<_>>())?;
    }
    Ok(writer.flush()?)
}

/// The tables that go with the volunteers'.
fn clinic(table: MidTable, count: usize, seed: u64) -> Outcome {
    let mut writer = csv::Writer::from_writer(io::stdout().lock());
    let patients = (1..).map(|number| format!("patient {number}")).zip(mid::patients(count, seed));
    if table == MidTable::Profile {
        writer.write_record(["position", "response"])?;
        for position in mid::POSITIONS {
            writer.serialize([position as f32, mid::response(position) as f32])?;
        }
    } else if table == MidTable::Patients {
        writer.write_record([&["subject"][..], &mid::INPUTS, &["true_overload"]].concat())?;
        for (name, patient) in patients {
            writer.serialize((name, patient.measurements, patient.overload))?;
        }
    } else {
        writer.write_record(["subject", "position", "value"])?;
        let mut random = kernlet::random::seeded(!seed);
        for (name, patient) in patients {
            for sample in patient.scan(mid::uneven_positions(&mut random), &mut random).samples {
                writer.serialize((&name, sample))?;
            }
        }
    }
    Ok(writer.flush()?)
}
