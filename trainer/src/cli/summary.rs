//! Models and errors in words, for people.

use kernlet::background::BackgroundNotes;
use kernlet::device::{Cost, check_fit};
use kernlet::report::words::{self, NO_SKILL, percent};
use kernlet::{
    BagNotes, Board, Confusion, Dataset, Evaluation, HeldOut, HeldOutBy, LeftOut, Model, Notes, Preparation,
    Tradeoff, Trained, Unused,
};

use crate::text::{count, figure, grid, line, plural, shown, size};

/// A longer list shows only its ends.
const MOST_LINES: usize = 16;

/// All that `train` has to say of a model.
pub fn training(data: &Dataset, omitted: &LeftOut, trained: &Trained, board: &'static Board) -> String {
    let (model, inputs) = (trained.model.open(), data.given_inputs().len());
    let outputs =
        plural(data.outputs().names.len(), if data.class_column().is_some() { "class" } else { "output" });
    let rows = data.bags().map_or(plural(data.len(), "row"), |bags| {
        let items = bags.items().map(|items| items.len() / inputs).sum();
        format!("{} of {} in all", plural(data.len(), "bag"), plural(items, "item"))
    });
    let mut text = line("data", format!("{rows}, {}, {outputs}", plural(inputs, "input")));
    let missing = data.outputs().values.iter().filter(|y| y.is_nan()).count();
    if missing > 0 {
        text += &line("", format!("{} among the outputs", plural(missing, "empty cell")));
    }
    text.extend(left_out(data, omitted).into_iter().map(|what| line("left out", what)));
    if let Some(notes) = trained.model.notes() {
        text += &choices(&model, &notes);
        text.extend(notes.held_out.as_ref().map(|own| held_out(&model, own)));
    }
    text.extend(
        trained.assessment.as_ref().map(|assessment| details(&assessment.evaluation, model.margins())),
    );
    text + &tradeoffs(&trained.tradeoffs) + &cost(&model, board, Cost::of(&model, board), None)
}

/// The rows and the columns that training did without, and why.
pub fn left_out(data: &Dataset, LeftOut { lines, columns }: &LeftOut) -> Vec<String> {
    let rows = lines.first().map(|first| {
        let rows = plural(lines.len(), if data.bags().is_some() { "item or bag" } else { "row" });
        format!("{rows}, for lack of an input or of any output, the first on line {first}")
    });
    let more = (columns.len() > MOST_LINES).then(|| plural(columns.len() - MOST_LINES, "more column"));
    let column = |column: &Unused| format!("column `{}`, which is {}", shown(&column.name), column.reason);
    columns.iter().take(MOST_LINES).map(column).chain(more).chain(rows).collect()
}

/// A few points of the curve of accuracy against cost, with the chosen one among them.
fn tradeoffs(curve: &[Tradeoff]) -> String {
    const MOST: usize = 6;
    if curve.len() < 2 {
        return String::new();
    }
    let row = |point: &Tradeoff| {
        let mark = if point.chosen { "chosen" } else { "" };
        vec![
            words::model(point),
            point.flash_bytes.to_string(),
            point.cycles.to_string(),
            figure(point.error),
            mark.into(),
        ]
    };
    let header = ["model", "--max-flash", "--max-cycles", "validation error", ""].map(String::from);
    line("choices", "a budget gives the most accurate model within it")
        + &grid(header.into(), words::few(curve, MOST).map(row).collect())
}

/// The mixture, and each cluster's centre, share and error.
fn clusters(model: &Model<'_>, notes: &BagNotes) -> String {
    const MOST_INPUTS: usize = 8;
    let rates =
        ["", ", with the share of relevant items", ", with the share and the count of relevant items"]
            [notes.rates.min(2)];
    if notes.clusters.len() < 2 {
        return line(
            "bags",
            format!(
                "1 cluster: the bag's mean{}",
                if notes.rates > 1 { " and its count of items" } else { "" }
            ),
        );
    }
    let [covariance, select] =
        [format!("{:?}", notes.covariance), format!("{:?}", notes.select)].map(|name| name.to_lowercase());
    let header = ["cluster", "share", "error"]
        .map(String::from)
        .into_iter()
        .chain(model.inputs().take(MOST_INPUTS).map(shown));
    let row = |(cluster, number): (&kernlet::ClusterNotes, usize)| {
        let name = format!("{number}{}", if number == notes.cluster { " relevant" } else { "" });
        let figures = [cluster.share, cluster.error]
            .into_iter()
            .chain(cluster.centre.iter().copied().take(MOST_INPUTS));
        [name].into_iter().chain(figures.map(figure)).collect()
    };
    let more = if model.inputs().len() > MOST_INPUTS {
        line("", "the rest of each centre is in --json")
    } else {
        String::new()
    };
    line(
        "bags",
        format!(
            "{}, {covariance} covariances, selection by {select}{rates}",
            plural(notes.clusters.len(), "cluster")
        ),
    ) + &grid(header.collect(), notes.clusters.iter().zip(1..).map(row).collect())
        + &more
}

fn preparation(preparation: Preparation) -> String {
    match preparation {
        Preparation::Standard => String::new(),
        Preparation::OneScale => line("scaling", "one scale for all inputs"),
        Preparation::Spectrum { normalised, derivative } => {
            let derivative =
                ["", "smoothed first derivative, ", "smoothed second derivative, "][derivative.min(2)];
            line(
                "spectrum",
                format!(
                    "{}{derivative}principal components",
                    if normalised { "each row normalised, " } else { "" }
                ),
            )
        }
    }
}

/// So many rows, or for a model of bags so many bags.
pub fn rows(model: &Model<'_>, number: usize) -> String {
    plural(number, if model.bag_column().is_some() { "bag" } else { "row" })
}

/// What training chose.
pub fn choices(model: &Model<'_>, notes: &Notes) -> String {
    let shape = model.shape();
    let list = |parts: &[Option<String>]| parts.iter().flatten().cloned().collect::<Vec<_>>().join(", ");
    let named = |name: &str, value: Option<f32>| value.map(|value| format!("{name} {}", figure(value)));
    let kernel = [
        Some(format!("{:?}", notes.kernel).to_lowercase()),
        notes.degree.map(|degree| format!("degree {degree}")),
        named("width", notes.width),
        notes.gamma.map(|gamma| format!("γ {gamma}")),
        (shape.centres > 0)
            .then(|| plural(shape.centres, if notes.learned { "learned centre" } else { "centre" })),
        shape.axes.map(|axes| format!("{axes} {}", if axes == 1 { "axis" } else { "axes" })),
        (shape.linear && shape.centres > 0).then(|| "a linear part".into()),
        (shape.values < shape.outputs).then(|| format!("rank {}", shape.values)),
        shape.half.then(|| "16-bit".into()),
    ];
    let filter = [
        Some(notes.filter.clone()),
        named("λ", notes.lambda),
        notes.iterations.map(|steps| plural(steps as usize, "iteration")),
        notes.unconverged.then(|| "stopped before it converged".into()),
    ];
    let bags = notes.bags.as_ref().map_or(String::new(), |bags| clusters(model, bags));
    let categories = words::categories(model).into_iter().take(MOST_LINES).map(|one| line("category", one));
    let mut text = categories.collect::<String>()
        + &bags
        + &preparation(notes.preparation)
        + &line("kernel", list(&kernel))
        + &line("filter", shown(&list(&filter)));
    if let Some(constant) = &notes.constant {
        let constant: Vec<_> = constant.iter().map(|&value| figure(value)).collect();
        text += &line("constant", format!("({}), in the field and in neither part", constant.join(", ")));
    } else if model.outputs().len() > 1 || model.task_count() > 1 {
        let tasks =
            (model.task_count() > 0).then(|| format!("between {}", plural(model.task_count(), "task")));
        text += &line(
            "coupling",
            shown(&list(&[Some(notes.coupling.clone()), notes.coupling_detail.clone(), tasks])),
        );
    }
    text.extend(notes.background.as_ref().map(overload));
    text
}

/// How a scan is read, and how well that went for held-out subjects.
fn overload(notes: &BackgroundNotes) -> String {
    let reading = if notes.own_weights { "the weighted sum of" } else { "the profile's amplitude in" };
    let mut text = line("overload", format!("{} × {reading} the residual", notes.calibration));
    if let (Some(rmse), Some(margin), Some(share)) = (notes.rmse, notes.margin, notes.coverage) {
        let (rmse, margin, share) = (figure(rmse), figure(margin), words::coverage(share));
        text += &line("", format!("RMS error {rmse} on held-out subjects, and ±{margin} covers {share}"));
    }
    text
}

/// The one figure that says how good a model is.
pub fn verdict(error: f64, accuracy: Option<f64>) -> String {
    match accuracy {
        Some(accuracy) => line("accuracy", percent(accuracy)),
        None if error.is_nan() => line("error", "cannot be set beside the mean's, since no output varies"),
        None => line(
            "error",
            format!(
                "{} of the error of predicting the mean{}",
                figure(error),
                if error > NO_SKILL { ": no skill" } else { "" }
            ),
        ),
    }
}

pub fn held_out(model: &Model<'_>, held_out: &HeldOut) -> String {
    let how = match held_out.by {
        HeldOutBy::Rows => "",
        HeldOutBy::Groups => ", in whole groups",
        HeldOutBy::Blocks => ", in whole blocks since neighbouring rows are near copies",
    };
    let rows = rows(model, held_out.rows);
    let outlying = held_out.outlying.map(|own| {
        let own = if held_out.accuracy.is_some() { percent(own) } else { figure(own) };
        line("", format!("{own} on the most outlying tenth"))
    });
    let coverage = held_out
        .coverage
        .map(|share| line("intervals", format!("cover {} of held-out values", words::coverage(share))));
    line("held out", format!("{rows} that took no part in any choice{how}"))
        + &verdict(held_out.error.into(), held_out.accuracy.map(f64::from))
        + &outlying.unwrap_or_default()
        + &coverage.unwrap_or_default()
}

/// Each output's error and the reach of its interval, or a classifier's confusion matrix.
pub fn details(evaluation: &Evaluation, margins: &[f32]) -> String {
    if let Some(confusion) = &evaluation.confusion {
        return line(
            "",
            format!("naming the commonest class gives {}", percent(confusion.accuracy_of_commonest)),
        ) + &confusion_matrix(confusion);
    }
    let mut rows: Vec<_> = evaluation
        .outputs
        .iter()
        .map(|output| vec![shown(&output.name), figure(output.rmse), figure(output.rmse_of_mean)])
        .collect();
    rows.iter_mut().zip(margins).for_each(|(row, &margin)| row.push(format!("±{}", figure(margin))));
    if rows.len() > MOST_LINES {
        let hidden = MOST_LINES / 2..rows.len() - MOST_LINES / 2;
        rows.splice(hidden.clone(), [vec![format!("({} more in --json)", hidden.len())]]);
    }
    let header =
        ["output", "RMS error", "of the mean"].into_iter().chain(margins.first().map(|_| "interval"));
    grid(header.map(String::from).collect(), rows)
}

fn confusion_matrix(confusion: &Confusion) -> String {
    if confusion.classes.len() > 2 * MOST_LINES {
        return line("", "the confusion matrix is in --json");
    }
    let names = confusion.classes.iter().map(|name| shown(name));
    let rows = names
        .clone()
        .zip(&confusion.counts)
        .map(|(name, counts)| [name].into_iter().chain(counts.iter().map(usize::to_string)).collect());
    grid(["true \\ predicted".into()].into_iter().chain(names).collect(), rows.collect())
}

/// What a model needs of a board. The cycles are the worst case, unless they come from so many `emulated`
/// instructions.
pub fn cost(model: &Model<'_>, board: &'static Board, cost: Cost, emulated: Option<u64>) -> String {
    let cycles = cost.item_cycles.map_or(format!("{} cycles", count(cost.cycles as usize)), |item| {
        format!("{} cycles an item and {} to finish", count(item as usize), count(cost.cycles as usize))
    });
    let how = emulated.map_or("estimated worst case".into(), |number| {
        format!("from {} emulated", plural(number as usize, "instruction"))
    });
    let needs =
        format!("{} of flash, {} of RAM, {cycles} ({how})", size(cost.flash_bytes), size(cost.ram_bytes));
    line(board.name, needs)
        + &check_fit(model, board).err().map_or(String::new(), |problem| line("note", problem.to_string()))
}
