//! Errors of predictions against the truth, in the user's units.

use serde::Serialize;

use crate::linalg::{self, Matrix};
use crate::{Columns, Predictions};

/// How far off one output is.
#[derive(Clone, Debug, Serialize)]
pub struct OutputError {
    /// The output.
    pub name: String,
    /// The root mean square error.
    pub rmse: f64,
    /// The same, for always predicting the mean.
    pub rmse_of_mean: f64,
}

/// How a classifier's choices fell.
#[derive(Clone, Debug, Serialize)]
pub struct Confusion {
    /// The share of rows that it got right.
    pub accuracy: f64,
    /// The same, for always naming the commonest class.
    pub accuracy_of_commonest: f64,
    /// The classes, in the order of `counts`.
    pub classes: Vec<String>,
    /// For each true class, the rows that were taken for each class.
    pub counts: Vec<Vec<usize>>,
}

/// A model's errors on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// The number of rows.
    pub rows: usize,
    /// The mean over the outputs of `rmse` / `rmse_of_mean`: 0 is perfect, and 1 is no skill.
    /// NaN if no output varies over these rows.
    pub error: f64,
    /// Each output's. A classifier's outputs are its scores.
    pub outputs: Vec<OutputError>,
    /// For a classifier.
    #[serde(flatten)]
    pub confusion: Option<Confusion>,
}

impl Evaluation {
    /// Compares `predictions` with `truth`, skipping its missing cells.
    pub fn new(truth: &Columns, predictions: &Predictions) -> Self {
        let means: Vec<_> =
            linalg::columns(&truth.values).map(|values| linalg::mean(values.iter().copied())).collect();
        let means = Matrix::from_fn(truth.values.nrows(), means.len(), |_, output| means[output]);
        Self::against(truth, predictions, &means)
    }

    /// `means` holds what predicting the mean would have given for each cell.
    pub(crate) fn against(truth: &Columns, predictions: &Predictions, means: &Matrix) -> Self {
        let columns = truth.names.iter().zip(linalg::columns(&truth.values)).zip(linalg::columns(means));
        let outputs: Vec<_> = columns
            .enumerate()
            .map(|(output, ((name, truth), means))| OutputError {
                name: name.clone(),
                rmse: linalg::rms(
                    truth.iter().zip(predictions.rows()).map(|(truth, row)| truth - f64::from(row[output])),
                ),
                rmse_of_mean: linalg::rms(truth.iter().zip(means).map(|(truth, mean)| truth - mean)),
            })
            .collect();
        // A constant output has nothing to predict, and stays out of the mean.
        let varies = |output: usize| {
            let mut values = truth.values.column(output).into_iter().filter(|y| !y.is_nan());
            values.next().is_some_and(|first| values.any(|y| y != first))
        };
        let ratios: Vec<_> = (0..outputs.len())
            .filter(|&j| varies(j))
            .map(|j| outputs[j].rmse / outputs[j].rmse_of_mean)
            .collect();
        let error = ratios.iter().sum::<f64>() / ratios.len() as f64;
        let confusion = predictions.classes().map(|chosen| Confusion::new(truth, chosen));
        Self { rows: truth.values.nrows(), error, outputs, confusion }
    }
}

impl Confusion {
    fn new(codes: &Columns, chosen: &[u32]) -> Self {
        let mut counts = vec![vec![0; codes.names.len()]; codes.names.len()];
        for (counts, codes) in counts.iter_mut().zip(linalg::columns(&codes.values)) {
            codes
                .iter()
                .zip(chosen)
                .filter(|(code, _)| **code == 1.0)
                .for_each(|(_, &class)| counts[class as usize] += 1);
        }
        let share = |rows: usize| rows as f64 / counts.iter().flatten().sum::<usize>().max(1) as f64;
        Self {
            accuracy: share(counts.iter().enumerate().map(|(class, counts)| counts[class]).sum()),
            accuracy_of_commonest: share(counts.iter().map(|counts| counts.iter().sum()).max().unwrap_or(0)),
            classes: codes.names.clone(),
            counts,
        }
    }
}
