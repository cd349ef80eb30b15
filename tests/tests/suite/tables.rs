//! Tables as people save them give the clean table's model, or a message that names the cause.

use kernlet_tests::synthetic::{csv, waves};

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
    let cases: [(&[u8], &[&str]); 13] = [
        (b"", &["empty"]),
        (b"x,y_a\n", &["no rows"]),
        (b"x,y_a\n1,2\n2,#DIV/0!\n", &["line 3", "not a number"]),
        (b"x,z\n1,2\n", &["no column `y_*`", "`x`, `z`"]),
        (b"x,x,y_a\n1,2,3\n", &["two columns are named `x`"]),
        (b"x,y_a\n1,2\n3\n", &["line 3 has 1 cells"]),
        (b"x,y_a\n1,2\n\n1O,3\n", &["line 4, column `x`", "`1O` is not a number"]),
        (b"x,y_a\r\n1,2\r\n3,oops\r\n", &["line 3, column `y_a`", "`oops`"]),
        (b"x,y_a\n1,2\ninf,3\n", &["line 3, column `x`", "finite"]),
        (b"x,y_a\n1,2\nNaN,3\n", &["line 3, column `x`", "--drop-incomplete"]),
        (b"x;y_a\n1,234;2\n7;3\n", &["line 2, column `x`", "--decimal"]),
        (b"x,y_a\n1,2\n\xe9,3\n", &["line 3", "UTF-8"]),
        (b"PK\x03\x04\0\0", &["not a text table"]),
    ];
    for (table, expected) in cases {
        folder.write("t.csv", table).refuses(TRAIN, &[&["t.csv"], expected].concat());
    }
    folder.write("t.csv", "x,remark,y_a\n1,fine,2\n").refuses(TRAIN, &["`remark` holds words", "--inputs"]);
    folder.write("t.csv", vec![b'1'; 5 << 20]).refuses(TRAIN, &["longer than the limit"]);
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
        assert_eq!(report["dropped_lines"], serde_json::json!([4, 6]));
        let predicted: f64 =
            folder.run("predict m.kern new.csv").split(['\n', ',']).nth(4).unwrap().parse().unwrap();
        assert!((predicted - expected).abs() < 1e-3);
    }
}
