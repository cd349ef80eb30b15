//! Tables as people save them give the clean table's model, or a message that names the cause.

use kernlet_tests::synthetic::{csv, waves};
use rust_xlsxwriter::{Workbook, Worksheet};
use serde_json::json;

use crate::command::Folder;

const TRAIN: &str = "train t.csv --outputs y_* -o m.kern --no-assess --kernel gaussian";

#[test]
fn every_usual_form_gives_the_same_model_and_predictions() {
    let (clean, folder) = (csv(&waves(25, 2, 2, 0.1, 1)), Folder::new());
    folder.write("t.csv", &clean).run(TRAIN);
    let (model, predictions) = (folder.read("m.kern"), folder.run("predict m.kern t.csv"));
    let each_line =
        |change: &dyn Fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect::<String>();
    let forms = [
        clean.replace(',', "\t").into_bytes(),
        clean.replace(',', ";").into(),
        clean.replace(',', ";").replace('.', ",").into(),
        clean.replace(',', " , ").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\n\n,,,\n").into(),
        clean.replace('-', "\u{2212}").into(),
        clean.replacen('\n', "\n[mm],(°C),,[V]\n", 1).into(),
        (clean.clone() + clean.lines().next().unwrap()).into(),
        format!("\u{feff}{clean}").into(),
        format!("y_axis calibration, rig 2\n\nby hand;;\n{clean}").into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\"").replace('.', ","))).into(),
        each_line(&|line| format!("{line},,")).into(),
        each_line(&|line| format!("{},{line}", if line.starts_with('x') { "" } else { "7" })).into(),
    ];
    for form in forms {
        let shown = String::from_utf8_lossy(&form[..120]).into_owned();
        folder.write("t.csv", form).run(TRAIN);
        assert!(
            folder.read("m.kern") == model && folder.run("predict m.kern t.csv") == predictions,
            "{shown}"
        );
    }
    let reordered = each_line(&|line| line.split(',').rev().chain(["note"]).collect::<Vec<_>>().join(","))
        .replace('x', "X");
    assert_eq!(folder.write("t.csv", reordered).run("predict m.kern t.csv"), predictions);
}

#[test]
fn a_bad_table_names_its_cause_and_its_place() {
    let folder = Folder::new();
    let cases: [(&[u8], &[&str]); 18] = [
        (b"", &["empty"]),
        (b"x,y_a\n", &["no rows"]),
        (b"x,y_a\n1,\n2,\n", &["every row was left out", "`y_*`"]),
        (b"x,y_a\n1,2\n2,#DIV/0!\n", &["line 3", "not a number"]),
        (b"x,z\n1,2\n", &["no column `y_*`", "`x`, `z`"]),
        (b"x,x,y_a\n1,2,3\n", &["two columns are named `x`"]),
        (b"x,y_a\n1,2\n3\n", &["line 3 has 1 cells"]),
        (b"x,y_a\n1,2\n\n1O,3\n", &["line 4, column `x`", "`1O` is not a number"]),
        (b"x,y_a\r\n1,2\r\n3,oops\r\n", &["line 3, column `y_a`", "`oops`"]),
        (b"x,y_a\n1,2\ninf,3\n", &["line 3, column `x`", "finite"]),
        (b"x,y_a\n1,2\nNaN,3\n", &["line 3, column `x`", "--drop-incomplete"]),
        (b"x;y_a\n1,234;2\n7;3\n", &["line 2, column `x`", "--decimal"]),
        (b"x,y_a\n1,2\n\xe9,3\n", &["line 3", "--encoding"]),
        (b"PK\x03\x04\0\0", &["workbook cannot be read"]),
        (b"\x89PNG\0\0", &["neither a workbook nor a text table"]),
        (b"x,y_a,note\n1,2,\n3,4,\"loose\n5,6,\n", &["line 3 opens a quotation"]),
        (b"x,y_a\nmm,V\n1,2\n3,4\n", &["line 2", "--units-row"]),
        (b"x,y_a\n1,2\n3,4\nTotal,6\n", &["line 4", "`Total`", "--totals skip"]),
    ];
    for (table, expected) in cases {
        folder.write("t.csv", table).refuses(TRAIN, &[&["t.csv"], expected].concat());
    }
}

#[test]
fn options_settle_what_the_table_leaves_open() {
    let folder = Folder::new();
    folder
        .write("t.csv", "x;y_a\n1,000;1\n2,000;2\n;9\n3,000;3\n4,000;\n5,000;5\n")
        .write("new.csv", "x\n4\n");
    for (decimal, expected) in [("comma", 4.0), ("point", 0.004)] {
        let report = folder.json(&format!(
            "train t.csv --outputs y_a -o m.kern --kernel linear --drop-incomplete --decimal {decimal}"
        ));
        assert_eq!(report["dropped_lines"], json!([4, 6]));
        let predicted: f64 =
            folder.run("predict m.kern new.csv").split(['\n', ',']).nth(4).unwrap().parse().unwrap();
        assert!((predicted - expected).abs() < 1e-3);
    }
}

const LINEAR: &str = "-o m.kern --kernel linear --no-assess";

#[test]
fn flags_settle_the_encoding_the_units_and_the_totals() {
    let rows = "lab é;1 250,5;1\nlab é;2 000;3\nAverage;500;2\nlab é;750;7\nAverage;100;1\n";
    let (folder, clean) = (Folder::new(), format!("site;x;y\n{rows}"));
    let id = |table: &[u8], flags: &str| {
        folder.write("t.csv", table).json(&format!("train t.csv --outputs y --task site {LINEAR} {flags}"))["id"].clone()
    };
    let expected = id(clean.replace("1 250,", "1250.").replace("2 0", "20").as_bytes(), "");
    let with_feet = clean.clone() + "Mean;920;2,8\nMax;2000;7\n";
    for (table, flags) in [
        (clean.clone().into_bytes(), ""),
        (clean.clone().into(), "--units-row"),
        (clean.replacen(' ', "\u{a0}", 2).replacen('é', "e\u{301}", 1).into(), ""),
        (clean.chars().map(|c| c as u8).collect(), "--encoding windows-1252"),
        (clean.replacen('\n', "\n;mm;V\n", 1).into(), "--units-row"),
        (clean.replacen("Average", "lab é Total;3250,5;4\nAverage", 1).into(), "--totals skip"),
        (with_feet.clone().into(), "--totals skip"),
    ] {
        assert_eq!(id(&table, flags), expected, "{}", String::from_utf8_lossy(&table));
    }
    assert_ne!(id(with_feet.as_bytes(), "--totals keep"), expected);
    folder.refuses("predict m.kern t.csv", &["line 7", "`Mean`", "--totals"]);
}

#[test]
fn a_name_may_lose_its_unit_but_not_change_it() {
    let folder = Folder::new();
    folder.write("t.csv", "Air_Temp (°C),mass,y [V]\n1,5,2\n2.5,3,4\n4,8,9\n7,1,3\n");
    assert_eq!(folder.json(&format!("train t.csv --outputs y {LINEAR}"))["outputs"], json!(["y [V]"]));
    let predict = |header: &str, status| {
        folder.write("new.csv", format!("{header}\n3,4\n")).ends("predict m.kern new.csv", status)
    };
    for header in ["air temp,Mass (g)", "\"AIR\u{a0}TEMP\n[°C]\", mass "] {
        assert_eq!(predict(header, 0), predict("Air_Temp (°C),mass", 0));
    }
    assert!(predict("Air_Temp (K),mass", 1).1.contains("nearest name is `Air_Temp (K)`"));
    assert!(predict("Air_Temp,mess", 1).1.contains("nearest name is `mess`"));
    folder.write("t.csv", "T (in),T (out),y\n1,5,2\n2.5,3,4\n4,8,9\n");
    folder.refuses(&format!("train t.csv --outputs y --inputs T {LINEAR}"), &["`T (in)`, `T (out)`"]);
    folder.run(&format!("train t.csv --outputs y {LINEAR}"));
    assert!(predict("T,other", 1).1.contains("no column `T (out)`"));
}

#[test]
fn a_missing_class_is_no_class() {
    let folder = Folder::new();
    folder.write("t.csv", "x,ion\n0.1,K\n0.2,Na\n0.3,NA\n0.4,K\n0.5,Na\n");
    let trained = folder.json(&format!("train t.csv --outputs ion {LINEAR}"));
    assert_eq!([&trained["outputs"], &trained["dropped_lines"]], [&json!(["K", "Na"]), &json!([4])]);
}

#[test]
fn the_table_options_reach_a_matrix_file() {
    let folder = Folder::new();
    folder.write("t.csv", "x;a;b\n1;2;3\n4;1;5\n9;7;2\n").write("a.csv", "a;b\n1,500;1\n1;1,500\n");
    let train = format!("train t.csv --outputs a,b --matrix a.csv {LINEAR}");
    folder.refuses(&train, &["a.csv", "--decimal"]);
    assert_eq!(folder.json(&format!("{train} --decimal comma"))["coupling"], "given");
}

/// A title, and the table two rows and one column in.
fn sheet(name: &str, table: &str) -> Worksheet {
    let mut sheet = Worksheet::new();
    sheet.set_name(name).unwrap().write(0, 0, "Rig 2, \"new\"\nsensor").unwrap();
    for (row, line) in (2..).zip(table.lines()) {
        for (column, cell) in (1..).zip(line.split(',')).filter(|(_, cell)| !cell.is_empty()) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    sheet
}

#[test]
fn a_workbook_gives_the_model_of_its_one_fitting_sheet() {
    let (folder, clean) =
        (Folder::new(), "x,sex,y_1,y_2\n1.234,F,2,1\n2.5,M,3,\n4,F,8.125,3\n7,M,1e-7,9\n3,F,4,4\n");
    let save = |sheets: &[(&str, &str)]| {
        let mut book = Workbook::new();
        sheets.iter().for_each(|(name, table)| book.push_worksheet(sheet(name, table)));
        book.worksheet_from_name("old").map(|sheet| sheet.set_hidden(true)).ok();
        folder.write("t.xlsx", book.save_to_buffer().unwrap())
    };
    let id = folder.write("t.csv", clean).json(&format!("train t.csv --outputs y_* {LINEAR}"))["id"].clone();
    let (train, typo) = (format!("train t.xlsx --outputs y_* {LINEAR}"), clean.replace("2.5", "2.S"));
    assert_eq!(
        save(&[("notes", "by,when\nAB,May"), ("March", clean), ("old", &typo)]).json(&train)["id"],
        id
    );
    assert_eq!(folder.json(&format!("{train} --decimal comma"))["id"], id);
    assert_eq!(folder.run("predict m.kern t.xlsx"), folder.run("predict m.kern t.csv"));

    save(&[("March", clean), ("April", &typo)]).refuses(&train, &["`March`, `April`", "--sheet"]);
    assert_eq!(folder.json(&format!("{train} --sheet march"))["id"], id);
    folder.refuses(&format!("{train} --sheet April"), &["sheet `April`: line 5, column `x`", "`2.S`"]);
    folder.refuses(&format!("{train} --sheet May"), &["`March`, `April`"]);

    save(&[("items", "lot,x\na,1\na,2\nb,4\nc,9.5"), ("labels", "lot,y\na,1\nb,2\nc,4")]);
    let bags = format!("train t.xlsx --bag lot --inputs x --labels t.xlsx --outputs y --clusters 1 {LINEAR}");
    assert_eq!(folder.json(&bags)["rows"], 3);
}
