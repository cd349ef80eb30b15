//! A model as C: its header, its bytes, and an example for its kind.

use super::Name;
use super::names::{Constant, Group, groups, sizes};
use crate::ModelFile;

/// The name and the text of `NAME_model.h`, `NAME_model.c` and `NAME_example.c`.
pub fn c_sources(file: &ModelFile, name: &Name) -> [(String, String); 3] {
    let (model, name) = (file.open(), name.as_str());
    let (upper, groups) = (name.to_ascii_uppercase(), groups(&model));
    let size = |(name, about, size)| format!("/* {about} */\n#define {upper}_{name} {size}\n");
    let line = |words: &[[u8; 4]]| {
        let words: Vec<_> =
            words.iter().map(|&word| format!("{:#010x},", u32::from_le_bytes(word))).collect();
        format!("    {}\n", words.join(" "))
    };
    let input = |(input, value): (&Constant, &f32)| {
        format!("    inputs[{upper}_INPUT_{}] = {value:?}f;\n", input.identifier)
    };
    let (selector, choice) = match groups.iter().find(|group| group.kind == "task") {
        Some(tasks) => {
            let first = &tasks.constants[0].identifier;
            (format!("    const kernlet_selector selector = {{{upper}_TASK_{first}, 0.0f}};\n"), "&selector")
        }
        None => (String::new(), "NULL"),
    };
    let body = match model.bag_column() {
        Some(_) => concat!(include_str!("templates/show.c"), include_str!("templates/bag.c")),
        None if model.background().is_some() => include_str!("templates/scan.c"),
        None => concat!(include_str!("templates/show.c"), include_str!("templates/row.c")),
    };
    let fields = [
        ("@body@\n", body.into()),
        ("@name@", name.into()),
        ("@NAME@", upper.clone()),
        ("@id@", format!("{:#010x}", model.id())),
        ("@hash@", format!("{:#010x}", model.columns_hash())),
        ("@bytes@", file.bytes().len().to_string()),
        ("@sizes@\n", sizes(&model).map(size).concat()),
        ("@words@\n", file.bytes().as_chunks().0.chunks(8).map(line).collect()),
        ("@inputs@\n", groups[0].constants.iter().zip(model.test_inputs()).map(input).collect()),
        ("@selector@\n", selector),
        ("@choice@", choice.into()),
    ];
    let filled = |template: &str| {
        fields.iter().fold(template.to_owned(), |text, (field, value)| text.replace(field, value))
    };
    // The user's text goes in last, so that nothing in it is replaced.
    let enums: String = groups.iter().map(|group| enumeration(group, &upper)).collect();
    let names: String = model.outputs().map(|name| format!("    {},\n", string(name))).collect();
    [
        (format!("{name}_model.h"), filled(include_str!("templates/model.h")).replace("@enums@\n", &enums)),
        (format!("{name}_model.c"), filled(include_str!("templates/model.c")).replace("@names@\n", &names)),
        (format!("{name}_example.c"), filled(include_str!("templates/example.c"))),
    ]
}

fn enumeration(Group { kind, about, constants }: &Group, prefix: &str) -> String {
    let kind = kind.to_ascii_uppercase();
    let constant = |Constant { identifier, index, quoted }: &Constant| {
        format!("    {prefix}_{kind}_{identifier} = {index}, // {quoted}\n")
    };
    format!("\n/* {about} */\nenum {{\n{}}};\n", constants.iter().map(constant).collect::<String>())
}

/// A literal with the same bytes. An octal escape ends after three digits, and a `?` could start a trigraph.
fn string(text: &str) -> String {
    let escaped = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escaped).collect::<String>())
}
