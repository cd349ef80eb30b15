//! How the outputs, or the tasks, are related: what the fit assumed, and what the model does.

use super::chart::{Axis, Chart, Shades};
use super::page::Page;
use super::{Report, importance};
use crate::{Matrix, Queries, Result, linalg};

const ROWS: usize = 200;
/// With more, every second or third is shown.
const MOST: usize = 100;

/// What the model's coupling relates, if anything: a word for them, and their names.
pub(super) fn related<'a>(report: &Report<'a>) -> Option<(&'static str, Vec<&'a str>)> {
    let model = &report.model;
    if model.task_count() > 1 {
        return Some(("tasks", model.tasks().collect()));
    }
    let are_measured =
        model.class_column().is_none() && model.outputs().len() == report.shown.truth.names.len();
    (are_measured && model.outputs().len() > 1).then(|| ("outputs", model.outputs().collect()))
}

/// With ones along its diagonal.
fn normalised(matrix: &Matrix) -> Matrix {
    matrix.map_with_location(|i, j, entry| entry / (matrix[(i, i)] * matrix[(j, j)]).sqrt())
}

pub(super) fn write(report: &Report<'_>, page: &mut Page) -> Result<()> {
    let Some((things, names)) = related(report) else { return Ok(()) };
    let kept: Vec<_> = (0..names.len()).step_by(names.len().div_ceil(MOST)).collect();
    let queries = importance::sample(report, ROWS);
    let centred = |queries: &Queries| {
        let answers = crate::predict(&report.model, queries)?;
        let values = answers.values().iter().map(|&value| f64::from(value));
        let mut values =
            Matrix::from_row_iterator(answers.rows().len(), report.model.outputs().len(), values);
        linalg::centre(&mut values);
        Ok::<_, crate::Error>(values)
    };
    let answers = if things == "tasks" {
        let of_task = |&task: &usize| {
            let mut values =
                centred(&Queries { tasks: vec![task as u32; queries.tasks.len()], ..queries.clone() })?;
            for (column, output) in linalg::columns_mut(&mut values).zip(&report.shown.evaluation.outputs) {
                let factor = if output.rmse_of_mean > 0.0 { output.rmse_of_mean.recip() } else { 0.0 };
                column.iter_mut().for_each(|value| *value *= factor);
            }
            let cells = values.len();
            Ok(linalg::reshape(values, cells))
        };
        let columns = kept.iter().map(of_task).collect::<Result<Vec<_>>>()?;
        linalg::beside(&columns.iter().collect::<Vec<_>>())
    } else {
        centred(&queries)?.select_columns(&kept)
    };

    let names: Vec<_> = kept.iter().map(|&index| names[index]).collect();
    let figure = |matrix: &Matrix, caption: String| {
        let key = (Axis::between("correlation", -1.0, 1.0), Shades::SIGNED);
        (Chart::matrix([438, 330], &names, &normalised(matrix), key).svg(), caption)
    };
    let assumed = report.training.and_then(|(_, trained)| trained.coupling.as_ref()).map(|matrix| {
        let caption = format!("The coupling: how alike the fit assumed the {things} to be.");
        figure(&matrix.select_rows(&kept).select_columns(&kept), caption)
    });
    let found = figure(
        &linalg::inner(&answers, &answers),
        format!("How alike the model's answers for the {things} are."),
    );
    let name = report
        .notes
        .as_ref()
        .map_or(String::new(), |notes| format!("The coupling is “{}”. ", notes.coupling));
    page.section("The coupling");
    page.paragraph(format!("{name}Two {things} that rise and fall together as the inputs change are blue, and opposites are orange."));
    page.figures(1 + usize::from(assumed.is_some()), assumed.into_iter().chain([found]));
    Ok(())
}
