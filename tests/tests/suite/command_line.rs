//! The commands, their files and their exit statuses.

use std::process::Stdio;

use kernlet_tests::synthetic::{csv, waves};
use serde_json::json;

use crate::command::Folder;

fn trained() -> Folder {
    let folder = Folder::new();
    folder
        .write("t.csv", csv(&waves(50, 3, 2, 0.1, 1)))
        .run("train t.csv --outputs y_* -o m.kern --kernel gaussian --plain");
    folder
}

#[test]
fn predict_evaluate_and_inspect_agree_with_each_other() {
    let (folder, data) = (trained(), waves(50, 3, 2, 0.1, 1));
    let predictions = folder.run("predict m.kern t.csv");
    assert_eq!(predictions.lines().next(), Some("y_1,y_2,y_1_low,y_1_high,y_2_low,y_2_high,unfamiliar"));
    assert_eq!(folder.run("predict m.kern t.csv --on emulator --board microbit"), predictions);
    let first: Vec<f32> =
        predictions.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect();
    let rmse = kernlet_tests::mean(
        first.iter().zip(&data.outputs().values).map(|(&found, truth)| (f64::from(found) - truth).powi(2)),
    )
    .sqrt();
    assert!(
        (folder.json("evaluate m.kern t.csv")["outputs"][0]["rmse"].as_f64().unwrap() - rmse).abs() < 1e-12
    );

    let report = folder.json("inspect m.kern --measure");
    let row: Vec<f32> =
        predictions.lines().nth(1).unwrap().split(',').map(|cell| cell.parse().unwrap()).collect();
    let margin = report["margins"][1].as_f64().unwrap() as f32;
    assert!(margin > 0.0 && row[4..] == [row[1] - margin, row[1] + margin, 0.0]);
    assert_eq!(
        [&report["centres"], &report["flash_bytes"], &report["fits"]],
        [&json!(50), &json!(folder.read("m.kern").len()), &json!(true)]
    );
    assert!(report["cycles"].as_u64() > report["instructions"].as_u64() && report["ram_bytes"].is_u64());
}

#[test]
fn each_mistake_gets_its_own_message() {
    let folder = trained();
    let mut damaged = folder.read("m.kern");
    damaged[500] ^= 1;
    folder.write("bad.kern", damaged).refuses("predict bad.kern t.csv", &["bad.kern", "damaged"]);
    folder.refuses("inspect t.csv", &["t.csv", "not a kernlet model"]);
    folder.refuses("inspect absent.kern", &["absent.kern"]);
    folder.write("few.csv", "x_1,x_3\n1,2\n").refuses("predict m.kern few.csv", &["no column `x_2`"]);
    folder
        .write("far.csv", "x_1,x_2,x_3\n1,2,3\n\n1,2,1e30\n")
        .refuses("predict m.kern far.csv", &["line 4", "overflows"]);
    folder.refuses("predict m.kern t.csv --positions 1", &["without positions"]);
    folder.refuses("train t.csv --outputs y_1 --inputs x_11 -o n.kern", &["nearest name is `x_1`"]);
    folder.refuses("train t.csv --outputs y_* --field -o n.kern", &["3 inputs and 2 outputs"]);
    folder.refuses("train t.csv --outputs y_* --filter nu --lambda 1 -o n.kern", &["--iterations"]);
    folder.refuses("train t.csv --outputs y_* --kernel polynomial --precision 16 -o n.kern", &["16-bit"]);
    folder.refuses("train t.csv --outputs y_* --coverage 100% -o n.kern", &["coverage"]);
    folder.refuses("train t.csv --outputs y_* -o absent/n.kern", &["absent"]);
    for wrong in [
        "train t.csv -o n.kern",
        "train t.csv --outputs y_* -o t.csv",
        "train t.csv --outputs y_* -o n.kern --rank 1 --length 1",
        "train t.csv --outputs y_* -o n.kern --max-flash lots",
        "inspect m.kern --board z80",
    ] {
        folder.ends(wrong, 2);
    }
}

#[test]
fn a_model_too_big_for_a_board_is_refused_with_both_sizes() {
    let folder = Folder::new();
    folder.write("t.csv", csv(&waves(300, 100, 1, 0.1, 1)));
    let (_, summary) = folder.ends(
        "train t.csv --outputs y_* -o m.kern --kernel gaussian --centres all --board microbit --no-assess",
        0,
    );
    assert!(summary.contains("does not fit the microbit"));
    folder.refuses(
        "predict m.kern t.csv --on emulator --board microbit",
        &[&folder.read("m.kern").len().to_string(), "98272"],
    );
}

#[test]
fn a_failed_training_leaves_the_earlier_model() {
    let folder = trained();
    let before = folder.read("m.kern");
    folder.write("bad.csv", "x,y\n1,2\n2,oops\n").refuses("train bad.csv --outputs y -o m.kern", &["oops"]);
    if cfg!(unix) {
        // A limit on file size fails the write as a full disk would.
        let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" train t.csv --outputs 'y_*' -o m.kern --kernel gaussian --width 1";
        let output = std::process::Command::new("sh")
            .current_dir(folder.path("."))
            .args(["-c", script])
            .arg(crate::command::program())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
    }
    assert_eq!(folder.read("m.kern"), before);
    assert_eq!(std::fs::read_dir(folder.path(".")).unwrap().count(), 3);
}

#[test]
fn classes_keep_their_names_and_stay_text() {
    let (folder, names) = (Folder::new(), ["=1+1", "\"oak, red\"", "élm"]);
    let rows: String = (0..30)
        .map(|row| format!("{},{}\n", (row % 3) as f64 + 0.003 * row as f64, names[row % 3]))
        .collect();
    let report = folder
        .write("t.csv", format!("x,tree\n{rows}"))
        .json("train t.csv --outputs tree --classify -o m.kern");
    assert_eq!(report["evaluation"]["counts"], json!([[10, 0, 0], [0, 10, 0], [0, 0, 10]]));
    assert!(
        folder
            .run("predict m.kern t.csv --on emulator")
            .starts_with("tree,unfamiliar\n'=1+1,0\n\"oak, red\",0\nélm,0\n")
    );
    assert_eq!(folder.json("evaluate m.kern t.csv")["accuracy"], json!(1.0));
    folder.write("new.csv", "x,tree\n1,ash\n").refuses("evaluate m.kern new.csv", &["line 2", "class `ash`"]);
    let words = folder
        .write("words.csv", format!("x,tree\n{}", rows.replace("=1+1", "fir")))
        .json("train words.csv --outputs tree -o m.kern");
    assert_eq!(words["class_column"], json!("tree"));
}

#[test]
fn a_matrix_file_is_matched_to_the_outputs_by_name() {
    let folder = Folder::new();
    folder.write("t.csv", csv(&waves(30, 2, 3, 0.1, 1)));
    let forms = [
        "y_1,y_2,y_3\n1,0.8,0\n0.8,1,0.3\n0,0.3,1\n",
        "y_3,y_1,y_2\n1,0,0.3\n0,1,0.8\n0.3,0.8,1\n",
        ",y_1,y_2,y_3\ny_2,0.8,1,0.3\ny_1,1,0.8,0\ny_3,0,0.3,1\n",
    ];
    let train = "train t.csv --outputs y_* -o m.kern --matrix a.csv";
    let ids = forms.map(|form| folder.write("a.csv", form).json(train)["id"].clone());
    assert!(ids[0] == ids[1] && ids[0] == ids[2]);
    folder.write("a.csv", "y_1,y_2,y_3\n0,1,0\n1,0,1\n0,1,0\n").refuses(train, &["positive semi-definite"]);
    assert_eq!(folder.json(&format!("{train} --coupling graph"))["coupling"], json!("graph"));
    folder.write("a.csv", "y_1,y_2,y_3\n1,1,0\n0,1,0\n0,0,1\n").refuses(train, &["not symmetric"]);
}

#[test]
fn an_unknown_task_or_position_is_named() {
    let folder = Folder::new();
    let penguins = std::fs::read_to_string(kernlet_tests::repository("examples/penguins.csv")).unwrap();
    folder.write("t.csv", penguins).run("train t.csv --task task --outputs y_* -o m.kern --no-assess");
    folder
        .write("new.csv", "x_mass,task,x_sex\n4000,9,male\n")
        .refuses("predict m.kern new.csv", &["line 2", "task `9`"]);
    folder
        .write("t.csv", folder.run("sample mid"))
        .run("train t.csv --outputs y_* --positions -8,-6,-4,-2,0,2,4,6,8 -o m.kern --no-assess");
    folder.refuses("predict m.kern t.csv --positions 8.5", &["8.5 is outside"]);
    let first_column = |text: String| {
        text.lines().skip(1).map(|line| line.split(',').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(
        first_column(folder.run("predict m.kern t.csv --positions -8,0.5")),
        first_column(folder.run("predict m.kern t.csv"))
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let mut child = Folder::new()
        .command("sample mid --rows 5000")
        .current_dir(".")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn no_emulator_outlives_the_command_even_if_it_is_killed() {
    use std::io::Read;

    let folder = trained();
    folder.write("long.csv", csv(&waves(50_000, 3, 2, 0.1, 2)));
    // The emulator works in a temporary folder, which tells it from those of other tests.
    let emulators = || {
        let folders = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .flat_map(|process| process.path().join("cwd").read_link());
        folders.filter(|working| working.parent() == Some(&folder.path("tmp"))).count()
    };
    std::fs::create_dir(folder.path("tmp")).unwrap();
    for killed in [false, true] {
        let mut command = folder.command("predict m.kern long.csv --on emulator");
        let mut child = command.env("TMPDIR", folder.path("tmp")).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(emulators(), 1);
        if killed {
            child.kill().unwrap()
        } else {
            drop(child.stdout.take())
        }
        child.wait().unwrap();
        let gone = (0..500).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            emulators() == 0
        });
        assert!(gone);
    }
}
