//! A model as one Rust file.

use super::features_of;
use super::names::{Constant, Group, groups, sizes};
use crate::ModelFile;

const ROW: &str = "    let query = kernlet_core::Query::new(&inputs).task(@task@);
    Ok(model.predict(query, &mut scratch)?.values[0])";
const BAG: &str = "    let mut bag = model.begin(&mut scratch)?;
    bag.push(&inputs)?;
    Ok(bag.finish(@task@, None)?.prediction.values[0])";
const SCAN: &str = "    let mut scan = model.begin_scan(&inputs, &mut scratch)?;
    for (index, &position) in model.positions().unwrap_or_default().iter().enumerate() {
        // In place of a measurement: this subject's own background, and 1 more.
        scan.push(position, scan.background()[index] + 1.0)?;
    }
    Ok(scan.finish()?.value)";

/// A module for a crate that depends on `kernlet-core`: the model's bytes, its sizes and its named indices.
pub fn rust_module(file: &ModelFile) -> String {
    let model = file.open();
    let size = |(name, about, size)| {
        format!("/// {about}\n#[allow(dead_code)]\npub const {name}: usize = {size};\n")
    };
    let line = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let groups = groups(&model);
    let input =
        |(input, value): (_, &f32)| format!("    inputs[input::{}] = {value:?};\n", identifier(input));
    let tasks = groups.iter().find(|group| group.kind == "task");
    let task =
        tasks.map_or("None".into(), |tasks| format!("Some(task::{})", identifier(&tasks.constants[0])));
    let body = match model.bag_column() {
        Some(_) => BAG,
        None if model.background().is_some() => SCAN,
        None => ROW,
    };
    let fields = [
        ("@inputs@\n", groups[0].constants.iter().zip(model.test_inputs()).map(input).collect()),
        ("@body@", body.replace("@task@", &task)),
        ("@features@", format!("{:?}", features_of(&model))),
        ("@id@", format!("{:#010x}", model.id())),
        ("@hash@", format!("{:#010x}", model.columns_hash())),
        ("@sizes@\n", sizes(&model).map(size).concat()),
        ("@bytes@", file.bytes().chunks(24).map(line).collect::<Vec<_>>().join("\\\n")),
        // The user's text goes in last, so that nothing in it is replaced.
        ("@groups@\n", groups.iter().map(module).collect()),
    ];
    let template = include_str!("templates/module.rs.txt").to_owned();
    fields.iter().fold(template, |text, (field, value)| text.replace(field, value))
}

fn module(Group { kind, about, constants }: &Group) -> String {
    // Each has the type that a query or a prediction has for it.
    let (of_type, fraction) = match *kind {
        "input" | "output" => ("usize", ""),
        "category" => ("f32", ".0"),
        _ => ("u32", ""),
    };
    let constant = |own @ Constant { index, quoted, .. }: &Constant| {
        format!("    // {quoted}\n    pub const {}: {of_type} = {index}{fraction};\n", identifier(own))
    };
    let constants: String = constants.iter().map(constant).collect();
    format!("\n/// {about}\n#[allow(dead_code, missing_docs)]\npub mod {kind} {{\n{constants}}}\n")
}

fn identifier(Constant { identifier, .. }: &Constant) -> String {
    format!("{}{identifier}", if identifier.starts_with(char::is_numeric) { "_" } else { "" })
}
