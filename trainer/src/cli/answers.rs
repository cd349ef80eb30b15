//! Predictions as CSV: a bag's name, the values or the class, the intervals, and the flags.

use kernlet::{Model, Predictions};

use crate::text;

pub struct Answers<'a> {
    model: &'a Model<'a>,
    /// Each class as a cell.
    classes: Vec<String>,
}

impl<'a> Answers<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        Self { model, classes: model.outputs().map(cell).collect() }
    }

    /// The first line. A curve may be read at these `positions`.
    pub fn header(&self, positions: &[f32]) -> String {
        let (model, margins) = (self.model, self.model.margins().len());
        let (values, intervals): (Vec<_>, _) = match model.class_column() {
            Some(column) => (vec![column.into()], 0),
            None if positions.is_empty() => (model.outputs().map(String::from).collect(), margins),
            None => (
                positions.iter().map(|position| format!("at_{position}")).collect(),
                margins.min(1) * positions.len(),
            ),
        };
        let ends =
            values[..intervals].iter().flat_map(|name| [format!("{name}_low"), format!("{name}_high")]);
        let names =
            model.bag_column().map(String::from).into_iter().chain(values.iter().cloned()).chain(ends);
        let flags = model.bag_column().map(|_| "relevant_count").into_iter().chain(["unfamiliar"]);
        names.map(|name| cell(&name)).chain(flags.map(String::from)).collect::<Vec<_>>().join(",") + "\n"
    }

    /// Sets the `columns` side by side, in the shortest digits that identify each `f32`.
    pub fn write(&self, text: &mut String, bags: &[String], columns: &[Predictions]) {
        let number = |text: &mut String, value: f32| text.extend([zmij::Buffer::new().format(value), ","]);
        let (first, rows) =
            (&columns[0], columns.iter().map(|own| own.rows().collect()).collect::<Vec<Vec<_>>>());
        for (row, &unfamiliar) in first.unfamiliar().iter().enumerate() {
            text.extend(bags.get(row).map(|name| cell(name) + ","));
            match first.classes() {
                Some(chosen) => text.extend([&self.classes[chosen[row] as usize], ","]),
                None => rows.iter().flat_map(|rows| rows[row]).for_each(|&value| number(text, value)),
            }
            for (value, margin) in
                rows.iter().zip(columns).flat_map(|(rows, own)| rows[row].iter().zip(own.margins(row)))
            {
                number(text, value - margin);
                number(text, value + margin);
            }
            first.counts().get(row).into_iter().for_each(|&count| number(text, count));
            text.push_str(if unfamiliar { "1\n" } else { "0\n" });
        }
    }
}

/// A user's name as a cell of CSV.
fn cell(name: &str) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([text::cell(name).as_ref()]).expect("memory takes any record");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).trim_end_matches('\n').into()
}
