//! The report: what it says for each kind of task, its size, and how a browser takes it.

use std::path::Path;
use std::process::Command;

use kernlet::report::{Report, words};
use kernlet::{Family, Progress, Settings};
use kernlet_tests::synthetic::{csv, dataset, normals, waves};
use kernlet_tests::{coupled, repository};

use crate::command::Folder;

const HOSTILE: &str = "</svg><img src=//example.invalid/a onerror=document.write(1)>&amp;'";

/// Trains on `table`, and gives the summary and the page.
fn page(folder: &Folder, table: impl AsRef<[u8]>, options: &str) -> (serde_json::Value, String) {
    let summary =
        folder.write("t.csv", table).json(&format!("train t.csv -o m.kern --report r.html {options}"));
    (summary, String::from_utf8(folder.read("r.html")).unwrap())
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    let lacking: Vec<_> = parts.iter().filter(|part| !page.contains(*part)).collect();
    assert!(lacking.is_empty(), "the page lacks {lacking:?}");
    assert!(!["NaN", "inf<", "<script", "<img", "href=", "url("].iter().any(|part| page.contains(part)));
}

/// Every name of a column, a task, a class and a category tries to be markup, and to be too long.
fn hostile_table() -> String {
    let name = |kind: &str| format!("{kind}{HOSTILE}{}", "W".repeat(150));
    let line = |row: usize| {
        let x = (row * 7 % 23) as f64 / 2.0;
        let [task, class, category] = [row % 2, row % 3, row / 5 % 2].map(|index| name(&format!("n{index}")));
        format!("{x},{category},{task},{class},{},{}\n", x.sin(), x * (row % 2) as f64)
    };
    let header = [name("x1"), name("x2"), "task".into(), name("class"), name("y1"), name("y2")].join(",");
    header + "\n" + &(0..48).map(line).collect::<String>()
}

const HOSTILE_KINDS: [&str; 3] = ["--outputs y*", "--outputs y* --task task", "--outputs class* --task task"];

#[test]
fn a_page_has_the_summarys_figures_and_the_record() {
    let (folder, x) = (Folder::new(), normals(160, 3, 1));
    let y = (x.columns(1, 1) * 3.0 + x.columns(2, 1)).map(f64::sin) * 0.3
        + x.columns(1, 1)
        + normals(160, 1, 2) * 0.1;
    let table = csv(&dataset(x, y));
    let (_, plain) = page(&folder, &table, "--outputs y_* --kernel gaussian --plain --no-assess");
    assert_has(&plain, &["The settings gave the kernel"]);
    let (summary, page) = page(&folder, table, "--outputs y_* --kernel gaussian --seed 7");
    let rmse = words::figure(summary["evaluation"]["outputs"][0]["rmse"].as_f64().unwrap());
    let cycles = words::count(summary["cycles"].as_u64().unwrap() as usize);
    let (rmse, cycles) = (format!("<b>{rmse}</b>"), format!("<b>{cycles}</b>"));
    let headings = ["What was chosen", "against the truth", "regularisation path", "bytes of flash"];
    assert_has(&page, &headings);
    assert_has(&page, &[&rmse, &cycles, "160 held-out rows", "cover 90%", "seed 7", "--outputs 'y_*'"]);
    assert_has(&page, &[">kernlet 0.", "shape were learned. The settings gave it."]);
    let ranking = page.split("Which inputs matter").nth(1).unwrap();
    assert!(["x_2", "x_1"].map(|name| ranking.find(name).unwrap()).is_sorted());

    // The hash is that of sha256sum.
    folder
        .write("new.csv", "x_1,x_2,x_3,y_1\n0,0,0,0\n0,90,0,1\n")
        .run("evaluate m.kern new.csv --report r.html");
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    assert_has(
        &page,
        &[
            "tested on 2 rows",
            "flags 1 row",
            "04538af7e28d93c4e04bdab7e3eb76b36fe4b65ff51108d1c087a708f2e29ee1",
        ],
    );
    folder.ends("evaluate m.kern new.csv --report new.csv", 2);
    folder.ends("train t.csv --outputs y_1 -o same --report same", 2);
    folder.ends("train t.csv --outputs y_1 -o m.kern --report r.html --coordinates x_1,x_2", 2);
}

#[test]
fn each_kind_of_task_has_its_own_section_from_train_and_from_evaluate() {
    let folder = Folder::new();
    let penguins = std::fs::read_to_string(repository("examples/penguins.csv")).unwrap();
    let (linear, sample) =
        ("--kernel linear --no-assess --outputs", |what| folder.run(&format!("sample {what}")));
    for (table, options, expected) in [
        (sample("mid --rows 20"), format!("{linear} y_* --positions 1,2,3,4,5,6,7,8,9"), "<h2>Curves"),
        (
            sample("field --rows 30 --dimensions 3"),
            "--field --plain --no-assess --outputs y_*".into(),
            "curl-free part",
        ),
        (penguins.clone(), format!("{linear} task"), "confusion matrix"),
        (penguins, format!("{linear} y_* --task task"), "answers for the tasks"),
        (
            sample("bags --bags 12 --components 2"),
            format!("{linear} y --bag bag --clusters 2"),
            "relevance, over",
        ),
    ] {
        assert_has(&page(&folder, table, &options).1, &[expected, "flatter the model"]);
        folder.run("evaluate m.kern t.csv --report r.html");
        assert_has(&String::from_utf8(folder.read("r.html")).unwrap(), &[expected]);
    }
    let options =
        format!("{linear} yield_wheat --inputs ndvi_* --bag bag --clusters 2 --coordinates east,north");
    assert_has(
        &page(&folder, sample("crops --counties 3 --side 4 --day 40"), &options).1,
        &["relevance map", "\neast\n"],
    );
}

#[test]
fn names_stay_text() {
    for kind in HOSTILE_KINDS {
        let page = page(&Folder::new(), hostile_table(), &format!("{kind} --kernel linear --no-assess")).1;
        assert_has(&page, &["&lt;/svg&gt;&lt;img src=", "&amp;amp;"]);
        assert_eq!(page.matches("<svg ").count(), page.matches("</svg>").count());
    }
}

#[test]
fn a_page_stays_small_with_many_outputs_inputs_or_rows() {
    let coupling = coupled(kernlet::couplings::Common { similarity: Some(0.5) });
    let settings = Settings {
        kernel: Some(Family::Linear),
        coupling,
        plain: true,
        assess: false,
        ..Settings::default()
    };
    for data in [waves(60, 300, 100, 0.1, 1), waves(100_000, 2, 2, 0.1, 1)] {
        let trained = kernlet::train(&data, &settings, Progress::SILENT).unwrap();
        let page = Report::of_training("large", &data, &settings, &trained).unwrap().html().unwrap();
        assert_has(&page, &["how alike the fit assumed"]);
        assert!(page.len() < 600_000, "{}", page.len());
    }
}

/// The text of a page once Chromium has loaded it, or nothing if there is no Chromium.
fn in_chromium(folder: &Folder, page: &Path) -> Option<String> {
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--allow-file-access-from-files", "--dump-dom"]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&page.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output =
        chromium.arg(format!("--user-data-dir={}", folder.path("profile").display())).arg(page).output();
    Some(String::from_utf8(output.ok()?.stdout).unwrap())
}

/// Loads `r.html` at a desktop's width and at a phone's, and says what is wrong with it.
const PROBE: &str = r#"<iframe src="r.html" width="1100"></iframe><iframe src="r.html" width="400"></iframe>
<script>onload = () => {
  const faults = [];
  for (const { contentDocument: page, contentWindow: view, width } of document.querySelectorAll("iframe")) {
    const all = selector => [...page.querySelectorAll(selector)];
    const sticksOut = text => {
      const [own, chart] = [text, text.closest("svg")].map(one => one.getBoundingClientRect());
      return own.left < chart.left - 2 || own.right > chart.right + 2;
    };
    const checks = {
      empty: !page.body.innerText.includes("Model, SHA-256"),
      markup: all("img, script, a, link, iframe").length,
      fetched: view.performance.getEntriesByType("resource").length,
      wide: page.documentElement.scrollWidth > page.documentElement.clientWidth,
      scrolls: width > 1000 && all(".table, .tiles div").some(one => one.scrollWidth > one.clientWidth),
      clipped: all("svg text").filter(text => !text.textContent.includes("WWW")).some(sticksOut),
    };
    faults.push(...Object.keys(checks).filter(name => checks[name]).map(name => `${name} at ${width}`));
  }
  document.title = `faults: [${faults}]`;
};</script>"#;

#[test]
#[ignore = "slow"]
fn chromium_shows_names_as_text_fetches_nothing_and_nothing_overflows() {
    let folder = Folder::new();
    folder.write("probe.html", PROBE);
    let many = [1, 100].map(|outputs| (csv(&waves(60, 5, outputs, 0.1, 1)), "--outputs y_*"));
    for (table, kind) in many.into_iter().chain(HOSTILE_KINDS.map(|kind| (hostile_table(), kind))) {
        page(&folder, table, &format!("{kind} --kernel linear"));
        let Some(loaded) = in_chromium(&folder, &folder.path("probe.html")) else {
            // Past the harness, which hides what a passing test prints.
            return std::io::Write::write_all(
                &mut std::io::stderr(),
                b"skipped: chromium is not on the PATH\n",
            )
            .unwrap();
        };
        assert!(loaded.contains("<title>faults: []</title>"), "{kind}: {:?}", loaded.split("title>").nth(1));
    }
}
