//! `--report`, which `train` and `evaluate` share.

use std::path::{Path, PathBuf};

use kernlet::report::Report;
use kernlet::table::{Dialect, Table, Wanted};
use kernlet::{Model, Reading};

use crate::{Failure, Outcome, relevance};

#[derive(clap::Args)]
#[group(id = "page")]
#[command(next_help_heading = "The report")]
pub struct Options {
    /// Write a report here, as one self-contained page
    #[arg(long = "report", id = "report", value_name = "FILE.html")]
    pub destination: Option<PathBuf>,
    /// For bags, the two columns that place an item on the report's map
    #[arg(long, value_name = "X,Y", value_delimiter = ',', requires = "report")]
    coordinates: Vec<String>,
}

/// A model's file name.
pub fn title(model: &Path) -> String {
    model.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Options {
    /// Finds out before the work that a map cannot be drawn.
    pub fn check(&self, has_bags: bool, data: &Path, dialect: Dialect<'_>) -> Outcome {
        if self.coordinates.is_empty() {
            return Ok(());
        } else if !has_bags {
            return Err(Failure::Usage(
                "`--coordinates` places the items of bags, and there are none".into(),
            ));
        }
        relevance::check_coordinates(&self.coordinates)?;
        relevance::check_rereadable(data)?;
        let wanted: Vec<_> = self.coordinates.iter().map(|name| Wanted::Name(name)).collect();
        Ok(Table::open(data, &wanted, dialect)?.select(&wanted).map(drop)?)
    }

    /// Adds the map and the record of how the page was made, and writes it.
    pub fn write(
        &self,
        mut report: Report<'_>,
        model: &Model<'_>,
        data: &Path,
        reading: &Reading<'_>,
    ) -> Outcome {
        let Some(destination) = &self.destination else { return Ok(()) };
        if let [x, y] = &self.coordinates[..] {
            report.place_items(&relevance::spots(model, data, reading, &self.coordinates)?, [x, y]);
        }
        report.record_file("Data", data)?;
        if let Some(labels) = &reading.labels {
            report.record_file("Labels", labels)?;
        }
        let arguments = std::env::args_os().skip(1).map(|argument| for_a_shell(&argument.to_string_lossy()));
        report.record("Command", format!("kernlet {}", arguments.collect::<Vec<_>>().join(" ")));
        kernlet::write_whole(destination, report.html()?.as_bytes())?;
        Ok(())
    }
}

fn for_a_shell(argument: &str) -> String {
    let is_plain =
        !argument.is_empty() && argument.chars().all(|c| c.is_alphanumeric() || "-_.,/:=%+".contains(c));
    if is_plain { argument.into() } else { format!("'{}'", argument.replace('\'', r"'\''")) }
}
