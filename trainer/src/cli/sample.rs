//! `kernlet sample`.

use std::io;

use kernlet::samples::{field, mid};

use crate::Outcome;

#[derive(clap::Subcommand)]
pub enum Options {
    /// Healthy volunteers of the MID biosusceptometer: body measurements, and the signal at -8, -6, … 8 cm
    Mid {
        /// The number of volunteers
        #[arg(long, default_value_t = mid::VOLUNTEERS as u32, value_parser = rows())]
        rows: u32,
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
}

fn rows() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=kernlet::limits::ROWS as i64)
}

pub fn run(options: &Options) -> Outcome {
    let data = match *options {
        Options::Mid { rows, seed } => mid::volunteers(rows as usize, seed)?,
        Options::Field { rows, dimensions, gamma, noise, seed } => {
            field::samples(rows as usize, dimensions.into(), gamma, noise, seed)?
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
