//! Past each stated limit the refusal is quick and small. The caps are on processor time and on address
//! space, so a busy computer cannot fail them.
#![cfg(target_os = "linux")]

use std::process::Command;

use rust_xlsxwriter::Workbook;

use crate::command::{Folder, program};

const TRAIN: &str = "train /dev/stdin --outputs y -o m.kern";

/// `kernlet`, fed by the shell command `source`, must be refused with `expected` within these caps.
#[track_caller]
fn refuses(folder: &Folder, [seconds, mebibytes]: [u32; 2], source: &str, arguments: &str, expected: &str) {
    let script = format!(
        "{{ {source}; }} | {{ ulimit -t {seconds}; ulimit -v {}; exec \"$0\" {arguments}; }}",
        mebibytes << 10
    );
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path(".")).env("RAYON_NUM_THREADS", "1").args(["-c", &script]).arg(program());
    let output = shell.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains(expected),
        "{script}\n{}\n{message}",
        output.status
    );
}

#[test]
fn endless_lines_cells_and_columns_are_refused_under_a_cap() {
    let folder = Folder::new();
    for (source, expected) in [
        ("yes 1 | tr -d '\\n'", "line 1 is longer than the limit of 4 MiB"),
        ("printf 'x,y\\n1,2\\n'; yes 1, | tr -d '\\n'", "line 3 is longer than the limit"),
        (
            "printf 'x,y\\n1,2\\n3,\"'; yes 4,5",
            "line 3 is longer than the limit of 4 MiB, or opens a quotation",
        ),
        (
            "printf 'x,y\\n1,'; yes 1 | head -n 140000 | tr -d '\\n'",
            "line 2: cell 2 is longer than the limit",
        ),
        ("seq -s, 20000 | tr '\\n' ,; echo y; yes 1,2", "20001 columns, and the limit is 20000"),
        (
            "echo x,kind,y; yes 1,a,2 | head -n 1000; seq -f 1,a%g,2 99999999",
            "more categories than the limit of 256",
        ),
        ("echo x,y; seq -f 1,a%g 5001", "5001 classes, and the limit is 5000"),
        ("echo x,y; yes 1,2", "GiB of memory"),
    ] {
        refuses(&folder, [10, 400], source, TRAIN, expected);
    }
}

#[test]
fn a_workbook_costs_no_more_than_its_cells_and_is_refused_past_its_limit() {
    let (folder, mut book) = (Folder::new(), Workbook::new());
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["x", "y"]).unwrap().write_row(1, 0, [1, 2]).unwrap();
    sheet.write_row(1_048_575, 0, ["oops", "3"]).unwrap().write(1_048_575, 16_383, "stray").unwrap();
    let mut bytes = book.save_to_buffer().unwrap();
    let train = "train t.xlsx --outputs y -o m.kern";
    refuses(folder.write("t.xlsx", &bytes), [10, 400], ":", train, "line 1048576, column `x`");

    // The unpacked size of the last file in the archive's directory.
    let entry = bytes.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&(2u32 << 30).to_le_bytes());
    refuses(folder.write("t.xlsx", bytes), [10, 400], ":", train, "more than the limit of 1 GiB");
}

#[test]
#[ignore = "slow"]
fn endless_rows_and_one_long_text_in_every_cell_are_refused() {
    let (folder, mut book) = (Folder::new(), Workbook::new());
    refuses(&folder, [60, 4000], "echo x,y; yes 1,2", TRAIN, "more rows than the limit of 20000000");
    let (sheet, text) = (book.add_worksheet(), "a".repeat(32_000));
    sheet
        .write_row(0, 0, ["x", "y"])
        .unwrap()
        .write_column(1, 0, std::iter::repeat_n(&text, 40_000))
        .unwrap();
    folder.write("t.xlsx", book.save_to_buffer().unwrap());
    refuses(&folder, [60, 400], ":", "train t.xlsx --outputs y -o m.kern", "save the sheet as CSV");
}
