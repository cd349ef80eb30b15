//! One self-contained HTML page about a model, for a design review.
//!
//! ```
//! use kernlet::report::Report;
//! use kernlet::{Progress, Settings, samples::mid};
//!
//! let data = mid::volunteers(30, 1)?;
//! let settings = Settings { path: true, plain: true, ..Settings::default() };
//! let trained = kernlet::train(&data, &settings, Progress::SILENT)?;
//! let page = Report::of_training("mid", &data, &settings, &trained)?.html()?;
//! assert!(page.contains("Predictions against the truth"));
//! # Ok::<(), kernlet::Error>(())
//! ```

mod accuracy;
mod bags;
mod chart;
mod choices;
mod classes;
mod coupling;
mod curves;
mod field;
mod importance;
pub mod map;
mod overview;
mod page;
mod shapes;
mod tuning;
pub mod words;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{
    Board, Comparison, Dataset, Error, Evaluation, Model, ModelFile, Notes, Queries, Result, Settings,
    Trained,
};
use page::{Cell, Page};

/// What a page is made from.
pub struct Report<'a> {
    title: String,
    file: &'a ModelFile,
    model: Model<'a>,
    notes: Option<Notes>,
    board: &'static Board,
    shown: Comparison,
    training: Option<(&'a Settings, &'a Trained)>,
    map: Option<String>,
    record: Vec<[String; 2]>,
}

impl<'a> Report<'a> {
    /// About a training on `data`. The regularisation path needs [`Settings::path`].
    pub fn of_training(
        title: &str,
        data: &Dataset,
        settings: &'a Settings,
        trained: &'a Trained,
    ) -> Result<Self> {
        let held_out = trained.assessment.as_ref().map(|assessment| data.rows(&assessment.rows));
        let rows = held_out.as_ref().unwrap_or(data);
        let (queries, truth) = (Queries::of(rows), rows.outputs().clone());
        let (predictions, evaluation) = match &trained.assessment {
            Some(assessment) => (assessment.predictions.clone(), assessment.evaluation.clone()),
            None => {
                let predictions = crate::predict(&trained.model.open(), &queries)?;
                let evaluation = Evaluation::new(&truth, &predictions);
                (predictions, evaluation)
            }
        };
        let shown = Comparison { queries, truth, predictions, evaluation };
        let report = Self::of_evaluation(title, &trained.model, settings.board, shown);
        Ok(Self { training: Some((settings, trained)), ..report })
    }

    /// About a model's answers to a table, and its cost on `board`.
    pub fn of_evaluation(title: &str, file: &'a ModelFile, board: &'static Board, shown: Comparison) -> Self {
        let (model, notes) = (file.open(), file.notes());
        Self {
            title: title.into(),
            file,
            model,
            notes,
            board,
            shown,
            training: None,
            map: None,
            record: Vec::new(),
        }
    }

    /// Adds a line to the record at the foot of the page.
    pub fn record(&mut self, label: &str, text: impl ToString) {
        self.record.push([label.into(), text.to_string()]);
    }

    /// Records a file's name and its SHA-256.
    pub fn record_file(&mut self, label: &str, path: &Path) -> Result<()> {
        let hash = || {
            if !path.metadata()?.is_file() {
                return Ok("unknown, since a pipe can be read only once".into());
            }
            let (mut file, mut hash) = (BufReader::new(File::open(path)?), Sha256::new());
            while let bytes @ [_, ..] = file.fill_buf()? {
                hash.update(bytes);
                let length = bytes.len();
                file.consume(length);
            }
            Ok(hexadecimal(hash))
        };
        let hash = hash().map_err(Error::file(path))?;
        self.record(label, path.display());
        self.record(&format!("{label}, SHA-256"), hash);
        Ok(())
    }

    /// For bags: maps the relevance of these items, whose coordinates have these `names`. Otherwise items
    /// are placed by their inputs.
    pub fn place_items(&mut self, spots: &[map::Spot], names: [&str; 2]) {
        self.map = Some(map::draw(spots, names, map::CELLS_IN_A_REPORT));
    }

    /// The page. It has no script, and refers to no other file.
    pub fn html(&self) -> Result<String> {
        let mut page = Page::new(&self.title);
        let importance = importance::measure(self)?;
        overview::write(self, &mut page);
        choices::write(self, &mut page);
        match &self.shown.evaluation.confusion {
            Some(confusion) => classes::write(self, confusion, &mut page),
            None => accuracy::write(self, &mut page),
        }
        curves::write(self, &mut page);
        field::write(self, &mut page)?;
        bags::write(self, &importance, &mut page);
        importance::write(&importance, &mut page);
        coupling::write(self, &mut page)?;
        tuning::write(self, &mut page);
        self.write_record(&mut page);
        Ok(page.finish())
    }

    fn write_record(&self, page: &mut Page) {
        let model = &self.model;
        let own = [
            ("Model, SHA-256", hexadecimal(Sha256::new_with_prefix(self.file.bytes()))),
            ("Model id", format!("{:#010x}", model.id())),
            ("Columns hash", format!("{:#010x}", model.columns_hash())),
        ];
        let settings = self.training.map(|(settings, _)| ("Settings", choices::settings(settings)));
        let version = ("Version", concat!("kernlet ", env!("CARGO_PKG_VERSION")).into());
        let given = self.record.iter().map(|[label, text]| (label.as_str(), text.clone()));
        let lines = given.chain(settings).chain(own).chain([version]);
        page.section("Record");
        page.table(&[], lines.map(|(label, text)| vec![Cell::Heading(label.into()), Cell::Code(text)]));
    }

    /// `row` or `bag`.
    fn noun(&self) -> &'static str {
        if self.model.bag_column().is_some() { "bag" } else { "row" }
    }

    /// The rows that are shown, counted and described.
    fn rows(&self) -> String {
        let kind = match self.training {
            Some((_, Trained { assessment: Some(_), .. })) => "held-out ",
            Some(_) => "training ",
            None => "",
        };
        words::plural(self.shown.evaluation.rows, &format!("{kind}{}", self.noun()))
    }

    /// The inputs of one row or item after another.
    fn items(&self) -> std::slice::Chunks<'_, f32> {
        self.shown.queries.inputs.chunks(self.model.inputs().len())
    }
}

fn hexadecimal(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
