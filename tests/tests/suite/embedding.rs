//! Exported models in C and in Rust: built as a user would, and run on the PC and on emulated chips.

mod toolchain;

use std::fmt::Write;
use std::process::Command;

use kernlet::background::{Scan, subtract};
use kernlet::device::{self, trace::Counter};
use kernlet::embed::{self, Library, Name};
use kernlet::{ModelFile, Progress, Queries, Shape, random};
use kernlet_core::stages::Kernel;
use kernlet_core::{CodedShape, PoolShape};
use kernlet_tests::{handmade, repository};
use toolchain::{CORTEX_M0, HARD_FLOAT, HOST, SOFT_FLOAT, Toolchain, succeeds};

use crate::command::Folder;

fn small() -> Shape {
    let kind = Shape { linear: true, mixes_by_scale: true, ..Shape::default() };
    Shape { inputs: 3, checks: 4, values: 3, sets: 1, outputs: 3, ..kind }
}

fn pooled() -> Shape {
    Shape { pool: Some(PoolShape { inputs: 2, clusters: 2, full: false }), ..small() }
}

fn coded() -> Shape {
    Shape { inputs: 5, coded: Some(CodedShape { inputs: 3, categorical: 2 }), ..small() }
}

fn subtracting() -> Shape {
    Shape { curve_points: 3, subtracts: true, ..small() }
}

fn made(shape: &Shape, seed: u64) -> (ModelFile, Queries) {
    handmade::of_shape(shape, &mut random::seeded(seed))
}

fn every_kind() -> Vec<(ModelFile, Queries)> {
    let gaussian = Shape { kernel: Some(Kernel::GaussianDot), centres: 11, ..small() };
    let field = Shape { inputs: 2, values: 6, outputs: 6, linear: false, mixes_by_scale: false, ..gaussian };
    let shapes = [
        small(),
        gaussian,
        Shape { kernel: Some(Kernel::Gaussian), axes: Some(2), normalises: true, ..gaussian },
        Shape { kernel: Some(Kernel::Polynomial { degree: 3 }), mixes_by_scale: false, ..gaussian },
        Shape { kernel: Some(Kernel::Helmholtz), ..field },
        Shape { half: true, ..gaussian },
        Shape { classifies: true, ..gaussian },
        Shape { sets: 3, ..gaussian },
        Shape { curve_points: 3, ..gaussian },
        coded(),
        pooled(),
        Shape { sets: 3, half: true, ..pooled() },
        subtracting(),
    ];
    shapes.iter().map(|shape| made(shape, 1)).collect()
}

/// Inputs, classes and tasks whose names would break out of a comment or a string, or collide.
const HOSTILE: [&str; 16] = [
    "a b",
    "a-b",
    "A_B_0",
    "",
    "µ",
    "温度",
    "3rd",
    "int",
    "*/ x /*",
    "\"; int y; \"",
    "line\nbreak\r",
    "trailing \\",
    "what??/",
    "%s%n\u{202e}\0",
    "@name@ @enums@\n@groups@\n",
    "self",
];

fn hostile() -> ModelFile {
    let count = HOSTILE.len();
    let shape =
        Shape { inputs: count, values: count, outputs: count, sets: count - 1, classifies: true, ..small() };
    let mut stages = handmade::stages_of(&shape, &mut random::seeded(1));
    for stage in stages.iter_mut().filter(|stage| ["inputs", "outputs", "tasks"].contains(&&*stage.tag)) {
        stage.settings = postcard::to_stdvec(&HOSTILE[..]).unwrap();
    }
    handmade::finish(stages, &[0.5; HOSTILE.len()], count)
}

/// Writes a model's C, and gives the name of its source.
fn export(folder: &Folder, name: &str, model: &ModelFile) -> String {
    for (file, text) in embed::c_sources(model, &Name::new(name)) {
        folder.write(&file, text);
    }
    format!("{name}_model.c")
}

fn bits(numbers: impl IntoIterator<Item = f32>) -> String {
    numbers.into_iter().map(|number| format!("{:08x} ", number.to_bits())).collect()
}

/// An array and its length, as arguments in C.
fn array(numbers: &[f32]) -> String {
    format!("(const float[]){{{}}}, {}", initialiser(numbers), numbers.len())
}

fn initialiser(numbers: &[f32]) -> String {
    numbers.iter().map(|number| format!("{number:?}f,")).collect()
}

/// The calls for `tests/c/kinds.c`, and what they must print.
fn case(file: &ModelFile, queries: &Queries) -> (String, String) {
    let (model, mut calls, mut expected) = (file.open(), String::new(), String::new());
    let (answers, mut rest) = (kernlet::predict(&model, queries).unwrap(), &queries.inputs[..]);
    for (row, values) in answers.rows().enumerate() {
        let inputs = rest.split_off(..queries.bags.get(row).unwrap_or(&1) * model.inputs().len()).unwrap();
        let selector = match (queries.tasks.get(row), queries.positions.get(row)) {
            (None, None) => "NULL".into(),
            (task, at) => format!("&(kernlet_selector){{{}, {:?}f}}", task.unwrap_or(&0), at.unwrap_or(&0.0)),
        };
        let function = if queries.bags.is_empty() { "row" } else { "bag" };
        writeln!(calls, "{function}({}, {selector});", array(inputs)).unwrap();
        let numbers = [values, answers.margins(row), &[*answers.counts().get(row).unwrap_or(&0.0)]].concat();
        let class = answers.classes().map_or(-1, |classes| classes[row].cast_signed());
        writeln!(expected, "{}{class} {}", bits(numbers), u8::from(answers.unfamiliar()[row])).unwrap();
        if model.background().is_some() {
            let scan = Scan {
                inputs: inputs.into(),
                samples: vec![[1.7, 3.0], [0.4, -1.0], [2.0, 0.3], [1.7, 2.9]],
            };
            let found = subtract(&model, &scan).unwrap();
            writeln!(calls, "scan({}, {});", array(inputs), array(scan.samples.as_flattened())).unwrap();
            let numbers =
                found.residuals.into_iter().chain([found.overload.value]).chain(found.overload.margin);
            writeln!(expected, "{}{}", bits(numbers), u8::from(found.overload.unfamiliar)).unwrap();
        }
    }
    (calls, expected)
}

/// All the models are in one program, so their symbols cannot clash either.
fn every_kind_has_the_bits_of_the_pc(toolchain: &Toolchain) {
    let (folder, mut sources) = (toolchain.folder(), vec![toolchain::source("kinds.c")]);
    let (mut headers, mut calls, mut expected) = (String::new(), String::new(), String::new());
    for (index, (model, queries)) in every_kind().iter().enumerate() {
        let (own_calls, answers) = case(model, queries);
        sources.push(export(&folder, &format!("m{index}"), model));
        headers += &format!("#include \"m{index}_model.h\"\n");
        calls += &format!("MUST(m{index}_open(&model, scratch, M{index}_SCRATCH_WORDS));\n{own_calls}");
        expected += &answers;
    }
    folder.write("cases.h", format!("{headers}int main(void) {{\n{calls}}}\n"));
    assert_eq!(toolchain.run(&folder, &sources), expected);
}

fn mistakes_are_refused_and_updates_are_safe(toolchain: &Toolchain) {
    let (folder, mut sources) = (toolchain.folder(), vec![toolchain::source("checks.c")]);
    let models = [("old", small()), ("fresh", small()), ("bags", pooled()), ("scans", subtracting())];
    sources.extend(
        models.iter().zip(1..).map(|((name, shape), seed)| export(&folder, name, &made(shape, seed).0)),
    );
    let texts = toolchain.run(&folder, &sources);
    for (status, text) in texts.lines().enumerate() {
        let name = text.split(':').next().unwrap().to_uppercase().replace(' ', "_");
        assert!(Library::header().contains(&format!("_{name} = {status}")), "{status} is `{text}`");
    }
    assert_eq!(texts.lines().count(), Library::header().matches("KERNLET_ERROR_").count() + 1);
}

fn the_examples_print_what_they_do_on_the_pc(toolchain: &Toolchain) {
    for model in [hostile(), made(&pooled(), 1).0, made(&subtracting(), 1).0] {
        let (folder, sources) =
            (Folder::new(), ["model_9_lives_example.c", "model_9_lives_model.c"].map(String::from));
        folder.write("9-Lives.kern", model.bytes());
        let [own, on_the_pc] = [toolchain, &HOST].map(|toolchain| {
            folder.run(&format!("export 9-Lives.kern --c . --target {}", toolchain.target));
            toolchain.compile_as_cpp(&folder, &sources);
            toolchain.run(&folder, &sources)
        });
        assert!(own == on_the_pc && own.lines().count() >= 3, "{own}\n{on_the_pc}");
        let names = model.open().class_column().map_or(&[][..], |_| &HOSTILE);
        assert!(names.iter().all(|name| own.contains(name.trim_end_matches('\0'))), "{own}");
    }
}

fn the_library_has_no_other_symbol_and_cannot_panic(toolchain: &Toolchain) {
    let symbols = toolchain.symbols(&toolchain.folder());
    assert!(symbols.iter().any(|(kind, name)| *kind == 'T' && name == "kernlet_predict"));
    for (kind, name) in symbols {
        let is_borrowed = kind == 'U' && toolchain.board.is_none();
        assert!(
            kind.is_lowercase() && !"wv".contains(kind) || name.starts_with("kernlet_") || is_borrowed,
            "{name}"
        );
        assert!(!name.contains("panic") && !"bB".contains(kind), "{name}");
    }
}

fn c_takes_the_cycles_of_rust(toolchain: &Toolchain) {
    let board = toolchain.board.unwrap();
    let gaussian =
        Shape { kernel: Some(Kernel::GaussianDot), inputs: 8, centres: 256, linear: false, ..small() };
    for shape in [gaussian, Shape { half: true, ..gaussian }, small()] {
        let (folder, model) = (toolchain.folder(), made(&shape, 1).0);
        let inputs = format!("-DINPUTS={}", initialiser(model.open().test_inputs()));
        toolchain.build(&folder, &[inputs, toolchain::source("cycles.c"), export(&folder, "timed", &model)]);
        let (_, log) = succeeds(toolchain.program(&folder).args(Counter::QEMU_ARGUMENTS));
        let mut counter = Counter::default();
        let c = log.lines().find_map(|line| counter.read(line)).unwrap().cycles;
        let rust = device::measure(board, &model, Progress::SILENT).unwrap().prediction.cycles;
        println!("{}, {} centres: {c} cycles from C, {rust} from Rust", board.name, shape.centres);
        // The call and the checks of its pointers cost the same for every model.
        assert!(c < rust + if board.fpu { 130 } else { 150 });
        assert!(shape.centres == 0 || (c as f64) < 1.02 * rust as f64);
    }
}

fn works_whole(toolchain: &Toolchain) {
    the_library_has_no_other_symbol_and_cannot_panic(toolchain);
    every_kind_has_the_bits_of_the_pc(toolchain);
    mistakes_are_refused_and_updates_are_safe(toolchain);
}

#[test]
fn c_works_on_the_pc() {
    works_whole(&HOST);
}

#[test]
fn c_works_with_the_hard_float_abi() {
    works_whole(&HARD_FLOAT);
    the_examples_print_what_they_do_on_the_pc(&HARD_FLOAT);
    c_takes_the_cycles_of_rust(&HARD_FLOAT);
}

#[test]
#[ignore = "slow"]
fn c_works_with_the_soft_float_abi() {
    works_whole(&SOFT_FLOAT);
    the_examples_print_what_they_do_on_the_pc(&SOFT_FLOAT);
}

#[test]
#[ignore = "slow"]
fn c_works_on_a_cortex_m0() {
    works_whole(&CORTEX_M0);
    the_examples_print_what_they_do_on_the_pc(&CORTEX_M0);
    c_takes_the_cycles_of_rust(&CORTEX_M0);
}

#[test]
#[ignore = "slow"]
fn a_lean_library_runs_its_own_kind_and_refuses_others() {
    let folder = Folder::new();
    folder.write("own.kern", made(&subtracting(), 1).0.bytes()).run("export own.kern --c . --lean");
    HOST.run(&folder, &["own_example.c".into(), "own_model.c".into()]);
    HOST.build(&folder, &["other_example.c".into(), export(&folder, "other", &made(&pooled(), 1).0)]);
    assert!(HOST.program(&folder).output().unwrap().stdout.starts_with(b"kernlet: unsupported"));
}

#[test]
fn colliding_names_all_lose_the_bare_identifier() {
    let [(_, header), ..] = embed::c_sources(&hostile(), &Name::new("m"));
    for constant in ["A_B_0_0 = 0", "A_B_1 = 1", "A_B_0 = 2", "3 = 3", "4 = 4", "3RD = 6", "INT = 7"] {
        assert!(header.contains(&format!(" M_INPUT_{constant},")), "{constant}\n{header}");
    }
    assert_eq!(
        ["kernlet", "", "A/../b"].map(Name::new).each_ref().map(Name::as_str),
        ["model_kernlet", "model", "a_b"]
    );
}

#[test]
fn categories_have_constants_and_their_feature() {
    let folder = Folder::new();
    folder.write("t.csv", "x,sex,y\n1,M,2\n2.5,F,1\n4,M,5\n7,F,6\n3,F,2\n");
    folder.run("train t.csv --outputs y --kernel linear --no-assess -o m.kern");
    assert_eq!(folder.json("export m.kern --rust m.rs")["features"], serde_json::json!(["categories"]));
    assert!(String::from_utf8(folder.read("m.rs")).unwrap().contains("pub const SEX_M: f32 = 1.0;"));
    folder.run("export m.kern --c .");
    assert!(String::from_utf8(folder.read("m_model.h")).unwrap().contains("M_CATEGORY_SEX_M = 1,"));
}

#[test]
fn export_refuses_what_it_cannot_do() {
    let folder = Folder::new();
    folder.write("m", made(&small(), 1).0.bytes());
    for options in [
        "",
        "--rust m",
        "--rust a --c b",
        "--rust a --lean",
        "--c a --target ../x-none",
        "--c a --target arm",
    ] {
        folder.ends(&format!("export m {options}"), 2);
    }
    folder.refuses("export m --rust nowhere/m.rs", &["nowhere"]);
    assert_eq!(folder.json("export m --rust m.rs")["files"][0], "m.rs");
}

#[test]
fn rust_modules_of_every_kind_run_in_a_crate() {
    let (folder, mut modules, mut calls, mut expected) =
        (Folder::new(), String::new(), String::new(), String::new());
    for (index, file) in every_kind().into_iter().map(|(file, _)| file).chain([hostile()]).enumerate() {
        folder.write(&format!("m{index}.rs"), embed::rust_module(&file));
        modules += &format!("mod m{index};\n");
        calls += &format!("println!(\"{{:?}}\", m{index}::example().unwrap());\n");
        let model = file.open();
        let queries = Queries {
            tasks: model.test_task(0).into_iter().collect(),
            bags: model.bag_column().map(|_| 1).into_iter().collect(),
            ..Queries::new(model.test_inputs().into())
        };
        let values = kernlet::predict(&model, &queries).unwrap().values().to_vec();
        let samples = values.iter().enumerate().map(|(at, value)| [at as f32, value + 1.0]).collect();
        let scanned = subtract(&model, &Scan { inputs: queries.inputs, samples });
        expected += &format!("{:?}\n", scanned.map_or(values[0], |found| found.overload.value));
    }
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}
        bin = [{{ name = 'user', path = 'main.rs' }}]
        dependencies.kernlet-core.path = {:?}
        profile.dev.debug = false",
        repository("core")
    );
    folder
        .write("Cargo.toml", manifest)
        .write("Cargo.lock", std::fs::read(repository("Cargo.lock")).unwrap());
    folder.write("main.rs", format!("#![deny(warnings)]\n{modules}fn main() {{\n{calls}}}\n"));
    let mut cargo = Command::new("cargo");
    cargo.args([
        "run",
        "--quiet",
        "--offline",
        "--target-dir",
        concat!(env!("CARGO_TARGET_TMPDIR"), "/user"),
    ]);
    assert_eq!(succeeds(cargo.current_dir(folder.path("."))).0, expected);
}
