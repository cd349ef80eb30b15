//! What held-out rows say of a way of training: its error, and the width of its intervals.

use super::trial::Calibration;
use crate::background::Subtraction;
use crate::model::HeldOut;
use crate::validation::{Evaluation, HeldOutBy, Units, margins};
use crate::{Columns, Dataset, Matrix, Predictions, Result, Settings};

/// The errors of models that were tuned, fitted and exported like the final one, each without the rows
/// it is tested on.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The rows that were held out.
    pub rows: Vec<usize>,
    /// The core's predictions for them.
    pub predictions: Predictions,
    /// Their errors, beside those of predicting the training rows' mean.
    pub evaluation: Evaluation,
    /// The same, for those among the tenth of the table that lies farthest from its mean.
    pub outlying: Evaluation,
}

impl Assessment {
    /// `means` has what predicting the mean would have given for each cell of the held-out `rows`.
    pub(super) fn new(
        data: &Dataset,
        rows: Vec<usize>,
        predictions: Predictions,
        means: &Matrix,
        is_outlying: &[bool],
    ) -> Self {
        let truth =
            Columns { names: data.outputs().names.clone(), values: data.outputs().values.select_rows(&rows) };
        let evaluation = Evaluation::against(&truth, &predictions, means);
        let values =
            truth.values.map_with_location(|row, _, y| if is_outlying[rows[row]] { y } else { f64::NAN });
        let outlying = Evaluation {
            rows: rows.iter().filter(|&&row| is_outlying[row]).count(),
            ..Evaluation::against(&Columns { values, ..truth }, &predictions, means)
        };
        Self { rows, predictions, evaluation, outlying }
    }

    pub(super) fn calibration(
        &self,
        data: &Dataset,
        units: &Units,
        settings: &Settings,
    ) -> Result<Calibration> {
        let group =
            |&row: &usize| if units.held_out_by == HeldOutBy::Groups { units.reporting[row] } else { row };
        let (groups, truth) =
            (self.rows.iter().map(group).collect::<Vec<_>>(), data.outputs().values.select_rows(&self.rows));
        let coverage = data.class_column().is_none().then_some(settings.coverage);
        let calibrated =
            |own: &Subtraction| own.calibrated(&truth, &self.predictions, &groups, settings.coverage);
        Ok(Calibration {
            background: settings.background.as_ref().map(calibrated).transpose()?,
            held_out: Some(HeldOut::new(&self.evaluation, &self.outlying, units.held_out_by, coverage)),
            margins: coverage
                .map_or(Vec::new(), |coverage| margins(&truth, &self.predictions, &groups, coverage)),
        })
    }
}
