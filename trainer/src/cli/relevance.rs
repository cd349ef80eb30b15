//! Each item's relevance: as a table beside its other columns, and as a map.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use kernlet::report::map::{self, Spot};
use kernlet::table::{Dialect, Table};
use kernlet::{Error, Model, QueryReader, Reading};

use crate::arguments::check_destination;
use crate::{Failure, Outcome, text};

#[derive(clap::Args)]
#[group(id = "items")]
#[command(next_help_heading = "For a model of bags")]
pub struct Options {
    /// Write the table again here, with each item's relevance: its weight in its bag's exemplar
    #[arg(long, value_name = "FILE")]
    relevance: Option<PathBuf>,
    /// Draw the items' relevance here, as SVG
    #[arg(long, value_name = "FILE", requires = "coordinates")]
    map: Option<PathBuf>,
    /// The two columns that place an item on the map
    #[arg(long, value_name = "X,Y", value_delimiter = ',', requires = "map")]
    coordinates: Vec<String>,
}

/// The table, opened a second time.
pub struct Items<'a> {
    options: &'a Options,
    table: Table,
    bag: usize,
    coordinates: Vec<usize>,
}

impl Options {
    /// Checks what is asked before any work is done. Gives nothing if nothing is asked.
    pub fn open(
        &self,
        model: &Model<'_>,
        model_path: &PathBuf,
        data: &PathBuf,
        dialect: Dialect<'_>,
    ) -> Result<Option<Items<'_>>, Failure> {
        let usage = |message: &str| Err(Failure::Usage(message.into()));
        let destinations: Vec<&Path> =
            [&self.relevance, &self.map].into_iter().flatten().map(AsRef::as_ref).collect();
        let bag = match (&destinations[..], model.bag_column()) {
            ([], _) => return Ok(None),
            (_, None) => {
                return usage(
                    "only the items of bags have a relevance, and this model was trained without `--bag`",
                );
            }
            ([table, map], _) if std::path::absolute(table).ok() == std::path::absolute(map).ok() => {
                return usage("`--relevance` and `--map` name the same file");
            }
            (_, Some(bag)) => bag,
        };
        if self.map.is_some() {
            check_coordinates(&self.coordinates)?;
        }
        for destination in destinations {
            check_destination(destination, [Some(model_path), Some(data)])?;
        }
        Items::open(self, model, data, dialect, bag).map(Some)
    }
}

pub fn check_coordinates(coordinates: &[String]) -> Outcome {
    let message = "`--coordinates` takes two columns, such as `east,north`";
    if coordinates.len() == 2 { Ok(()) } else { Err(Failure::Usage(message.into())) }
}

pub fn check_rereadable(data: &Path) -> Outcome {
    let message = "relevance needs the table read twice: give a file, not a pipe";
    if data.metadata().map_err(Error::file(data))?.is_file() {
        Ok(())
    } else {
        Err(Failure::Usage(message.into()))
    }
}

/// Every item of a table that has both `coordinates`, for a map.
pub fn spots(
    model: &Model<'_>,
    data: &Path,
    reading: &Reading<'_>,
    coordinates: &[String],
) -> Result<Vec<Spot>, Failure> {
    let mut reader =
        QueryReader::open(model, data, reading.dialect)?.drop_incomplete(reading.drop_incomplete);
    let queries = reader.next_batch(usize::MAX)?.unwrap_or_default();
    let answers = kernlet::predict(model, &queries).map_err(|error| reader.locate(error))?;
    let options = Options { relevance: None, map: None, coordinates: coordinates.into() };
    let items = Items::open(&options, model, data, reading.dialect, model.bag_column().unwrap_or_default())?;
    items.write(&queries.bags, reader.lines(), answers.relevance())
}

impl<'a> Items<'a> {
    fn open(
        options: &'a Options,
        model: &Model<'_>,
        data: &Path,
        dialect: Dialect<'_>,
        bag: &str,
    ) -> Result<Self, Failure> {
        check_rereadable(data)?;
        let table = QueryReader::open(model, data, dialect)?.into_table();
        let coordinates =
            options.coordinates.iter().map(|name| table.column(name)).collect::<Result<_, _>>()?;
        Ok(Self { options, bag: table.column(bag)?, table, coordinates })
    }

    /// `lines` and `relevance` have one bag's items after another's, in bags of these `sizes`. Also
    /// gives the items that have coordinates.
    pub fn write(mut self, sizes: &[usize], lines: &[u64], relevance: &[f32]) -> Result<Vec<Spot>, Failure> {
        let shades = map::shades(sizes, relevance);
        let mut items: Vec<_> =
            (0..lines.len()).map(|item| (lines[item], relevance[item], shades[item])).collect();
        items.sort_unstable_by_key(|&(line, ..)| line);

        let (mut writer, mut spots) = (csv::Writer::from_writer(Vec::new()), Vec::new());
        let (header, mut name) = (self.table.header(), "relevance".to_owned());
        while header.contains(&name) {
            name.insert_str(0, "new_");
        }
        writer.write_record(header.iter().chain([&name]).map(|name| text::cell(name).into_owned()))?;
        for (line, relevance, shade) in items {
            while self.table.line() < line && self.table.advance()? {}
            if self.table.line() != line {
                return Err(Error::Data("the table changed while it was being read".into()).into());
            }
            if self.options.relevance.is_some() {
                for column in 0..self.table.header().len() {
                    writer.write_field(self.cell(column).as_ref())?;
                }
                writer.write_record([format!("{relevance:?}")])?;
            }
            if let [x, y] = self.coordinates[..]
                && let (Some(x), Some(y)) = (self.table.number(x)?, self.table.number(y)?)
            {
                spots.push(([x, y], shade));
            }
        }
        if let [x, y] = &self.options.coordinates[..] {
            if spots.is_empty() {
                return Err(
                    Error::Data(format!("no item has both `{x}` and `{y}`, so there is no map")).into()
                );
            }
            if let Some(path) = &self.options.map {
                kernlet::write_whole(path, map::draw(&spots, [x, y], map::CELLS).as_bytes())?;
            }
        }
        if let Some(path) = &self.options.relevance {
            kernlet::write_whole(path, &writer.into_inner().map_err(|error| error.into_error())?)?;
        }
        Ok(spots)
    }

    /// As it was written, but for a number with other marks than the relevance beside it.
    fn cell(&self, column: usize) -> Cow<'_, str> {
        let written = self.table.text(column).unwrap_or_default();
        match self.table.number(column) {
            Ok(Some(number)) if column != self.bag && written.parse() != Ok(number) => {
                number.to_string().into()
            }
            _ => text::cell(written),
        }
    }
}
