//! Text inputs become categories, on the PC and on the boards, and identifiers do not become inputs.

use kernlet::samples::field;
use kernlet::{
    BOARDS, Centres, Dataset, Family, Labels, ModelFile, Precision, Progress, Queries, Query, Settings,
};
use kernlet_core::Error;
use kernlet_tests::synthetic::{dataset, waves};
use kernlet_tests::{fit, handmade, plain_gaussian, test_error, unassessed};
use serde_json::json;

use crate::boards::assert_same_bits;
use crate::command::Folder;
use crate::kinds::{as_classes, with_tasks};

const TRAIN: &str = "train t.csv --outputs y -o m.kern --kernel linear --no-assess";
const METALS: [&str; 3] = ["steel", "Brass", "zinc"];

fn lists(categories: &[&[&str]]) -> Vec<Vec<String>> {
    categories.iter().map(|names| names.iter().map(|&name| name.into()).collect()).collect()
}

/// The inputs are a number, a metal, a number and a side. The metals' offsets do not follow their indices.
fn coded(rows: usize, seed: u64, recast: impl Fn(Dataset) -> Dataset) -> Dataset {
    let waves = waves(rows, 2, 3, 0.05, seed);
    let x = waves.inputs().values.clone().insert_column(1, 0.0).insert_column(3, 0.0);
    let x = x.map_with_location(|row, input, x| [x, (row % 3) as f64, x, (row / 3 % 2) as f64][input]);
    let y = waves.outputs().values.map_with_location(|row, output, y| y + 3.0 * f64::from(row % 3 == output));
    recast(dataset(x, y)).with_categories(lists(&[&[], &METALS, &[], &["left", "right"]])).unwrap()
}

/// 30 rows of y = x + the metal's offset, with the cells that `metal` gives.
fn table(metal: impl Fn(usize, &str) -> String) -> String {
    let line = |row: usize| {
        let x = (row * 7 % 11) as f64 / 4.0;
        format!("{x},{},{}\n", metal(row, METALS[row % 3]), x + [10.0, 30.0, 20.0][row % 3])
    };
    "x,metal,y\n".to_owned() + &(0..30).map(line).collect::<String>()
}

fn plain_table() -> String {
    table(|_, metal| metal.into())
}

#[test]
fn categories_give_the_same_bits_everywhere_with_every_kind_of_model() {
    let (data, test) = (coded(90, 1, |data| data), coded(60, 2, |data| data));
    let half = |settings| Settings { precision: Some(Precision::Bits16), ..settings };
    let learned = Settings { kernel: Some(Family::Gaussian), centres: Centres::Count(16), ..unassessed() };
    let plain = plain_gaussian(Centres::Auto);
    for (name, data, settings) in [
        ("plain", &data, plain.clone()),
        ("learned, 16 bits", &data, half(learned)),
        ("tasks", &coded(90, 1, |data| with_tasks(data, 5)), plain.clone()),
        ("classes", &coded(90, 1, |data| as_classes(&data)), half(plain)),
    ] {
        let (file, mut queries) = (fit(data, &settings), Queries::of(&data.rows(&[0, 1, 2, 3, 4, 5, 6])));
        assert_eq!([queries.inputs[9], queries.inputs[15]], [2.0, 1.0]);
        queries.inputs[24] = 40.0;
        let answers = kernlet::predict(&file.open(), &queries).unwrap();
        assert_eq!(answers.unfamiliar(), [false, false, false, false, false, false, true], "{name}");
        assert_eq!(assert_same_bits(name, &file, &queries), BOARDS.len());
        if data.tasks().is_none() && data.class_column().is_none() {
            assert!(test_error(&file, data, &test) < 0.35, "{name}: {}", test_error(&file, data, &test));
        }
    }
}

#[test]
fn a_budget_allows_for_the_categories() {
    let data = coded(60, 1, |data| data);
    let settings =
        Settings { max_flash: Some(1500), max_cycles: Some(2500), ..plain_gaussian(Centres::Auto) };
    let file = fit(&data, &settings);
    assert!(file.bytes().len() <= 1500 && kernlet::device::Cost::of(&file.open(), BOARDS[0]).cycles <= 2500);
}

#[test]
fn an_index_that_is_no_category_names_its_input() {
    let file = fit(&coded(30, 1, |data| data), &plain_gaussian(Centres::Auto));
    let (model, mut scratch) = (file.open(), [0.0; 64]);
    let names = |input| model.categories(input).collect::<Vec<_>>();
    assert_eq!([0, 1, 3, 4].map(names), [&[][..], &METALS, &["left", "right"], &[]]);
    for wrong in [-1.0, 0.5, 3.0, 1e-40, 4294967296.0, f32::NAN, f32::INFINITY] {
        let refusal = model.predict(Query::new(&[0.0, wrong, 0.0, 1.0]), &mut scratch).unwrap_err();
        assert_eq!(refusal, Error::Category { index: 1, categories: 3 });
    }
    let refusal = model.predict(Query::new(&[0.0, 2.0, f32::NAN, 1.0]), &mut scratch).unwrap_err();
    assert_eq!(refusal, Error::NonFiniteInput { index: 2 });

    let queries = Queries::new(vec![0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 2.0]);
    let mut board = kernlet::device::Emulator::connect(BOARDS[1], &file, Progress::SILENT).unwrap();
    for answer in [kernlet::predict(&model, &queries), board.predict(&model, &queries)] {
        let message = answer.unwrap_err().to_string();
        assert!(message.starts_with("row 2: input 3 "), "{message}");
    }

    let stages = handmade::decode(file.bytes());
    for count in [0, 4, u32::MAX] {
        let mut stages = stages.clone();
        stages.iter_mut().find(|stage| stage.tag == "categories").unwrap().numbers[1] = f32::from_bits(count);
        assert_eq!(ModelFile::from_bytes(&handmade::encode(&stages)), Err(Error::Malformed));
    }
}

#[test]
fn text_is_learned_whatever_its_case_and_an_unseen_category_is_named() {
    let folder = Folder::new();
    let trained = folder.write("t.csv", plain_table()).json(TRAIN);
    assert_eq!(trained["categories"], json!([[], ["Brass", "steel", "zinc"]]));
    let answers = folder.write("new.csv", "metal,x\n ZINC ,1\nbrass,2\n").run("predict m.kern new.csv");
    let values = answers.lines().skip(1).map(|line| line.split(',').next().unwrap().parse::<f64>().unwrap());
    assert!(values.zip([21.0, 32.0]).all(|(found, truth)| (found - truth).abs() < 0.01), "{answers}");
    folder.write("new.csv", "metal,x\nzinc,1\n\nstel,2\n");
    folder.refuses("predict m.kern new.csv", &["line 4, column `metal`", "category `stel`", "`steel`"]);

    let untidy =
        table(|row, metal| if row < 9 { metal.into() } else { format!("{}\u{a0} ", metal.to_uppercase()) });
    assert_eq!(folder.write("t.csv", untidy).json(TRAIN)["id"], trained["id"]);
    let typed = table(|row, metal| match row {
        9.. if metal == "zinc" => "ｚｉｎｃ".into(),
        9.. => format!("{metal}."),
        _ => metal.into(),
    });
    assert_eq!(folder.write("t.csv", typed).json(TRAIN)["id"], trained["id"]);
    let renamed = folder.write("t.csv", plain_table().replace("zinc", "tin")).json(TRAIN);
    assert_ne!(renamed["columns_hash"], trained["columns_hash"]);
    folder.write("t.csv", table(|row, metal| if row == 4 { "NA" } else { metal }.into()));
    folder.refuses(TRAIN, &["line 6, column `metal`", "--drop-incomplete"]);
}

#[test]
fn numbers_are_categories_only_when_declared() {
    let folder = Folder::new();
    let codes = |typo: &str| table(|row, _| if row == 7 { typo.into() } else { (4 + row % 3).to_string() });
    folder.write("t.csv", codes("S")).refuses(TRAIN, &["line 9, column `metal`", "`S` is not a number"]);
    let declared = folder.write("t.csv", codes("5.0")).json(&format!("{TRAIN} --categories metal"));
    assert_eq!(declared["categories"][1], json!(["4", "5", "6"]));
    folder.write("t.csv", table(|row, _| if row == 7 { "0.3" } else { "ND" }.into()));
    folder.refuses(TRAIN, &["line 9, column `metal`", "--categories"]);
    folder.refuses("train t.csv --outputs metal -o m.kern", &["line 9, column `metal`", "--classify"]);
    folder.write("t.csv", table(|row, _| format!("{}k", 10 + row % 3)));
    folder.refuses(TRAIN, &["`metal`", "--ignore", "--categories"]);
}

#[test]
fn identifiers_are_left_out_aloud_and_a_possible_sweep_is_asked_about() {
    let folder = Folder::new();
    let with = |name: &str, cell: &dyn Fn(usize) -> String| {
        let cells = [name.to_owned()].into_iter().chain((0..).map(cell));
        let lines: String =
            cells.zip(plain_table().lines()).map(|(cell, line)| format!("{cell},{line}\n")).collect();
        folder.write("t.csv", lines)
    };
    let id = folder.write("t.csv", plain_table()).json(TRAIN)["id"].clone();
    let unused: [(&str, &dyn Fn(usize) -> String); 6] = [
        ("Sample No.", &|row| (row + 1).to_string()),
        ("unit_id", &|row| (row * row + 1000).to_string()),
        ("tag", &|row| format!("AB-{row}")),
        ("taken", &|row| format!("2024-03-{:02} 10:15", 1 + row / 2)),
        ("remark", &|row| if row == 3 { "noisy" } else { "" }.into()),
        ("spare", &|_| String::new()),
    ];
    for (name, cell) in unused {
        let trained = with(name, cell).json(TRAIN);
        assert_eq!([&trained["id"], &trained["unused_columns"][0]["name"]], [&id, &json!(name)]);
    }
    assert!(with("tag", unused[2].1).ends(TRAIN, 0).1.contains("left out  column `tag`"));
    folder.refuses(&format!("{TRAIN} --inputs tag,x"), &["`tag` is an identifier"]);

    with("celsius", &|row| (row + 20).to_string()).refuses(TRAIN, &["`celsius`", "--ignore", "--inputs"]);
    assert_eq!(folder.json(&format!("{TRAIN} --ignore celsius"))["id"], id);
    assert_eq!(folder.json(&format!("{TRAIN} --inputs *"))["inputs"][0], "celsius");
    assert_eq!(folder.json(&format!("{TRAIN} --ignore x,metal"))["inputs"], json!(["celsius"]));
    assert_eq!(with("celsius", &|row| (5 * row).to_string()).json(TRAIN)["inputs"][0], "celsius");
}

#[test]
fn bags_and_fields_refuse_categories() {
    let folder = Folder::new();
    folder
        .write("t.csv", plain_table())
        .refuses(&format!("{TRAIN} --bag x"), &["`metal` holds text", "bags"]);
    assert!(coded(30, 1, |data| data).into_bags(&Labels::new("bag", ["a"; 30])).is_err());
    let field = field::samples(20, 2, 0.5, 0.0, 1).unwrap();
    let signs = field.inputs().values.map(|x| f64::from(x > 0.0));
    let coded = dataset(signs, field.outputs().values.clone()).with_categories(lists(&[&[], &["a", "b"]]));
    let refusal =
        kernlet::train(&coded.unwrap(), &Settings { field: true, ..unassessed() }, Progress::SILENT);
    assert!(refusal.unwrap_err().to_string().contains("cannot be categories"));
}
