//! The manual is true: its commands run as they are written, its links lead somewhere, and its reference is
//! the program's help.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use kernlet_tests::repository;

use crate::command::{Folder, program};

/// What lies in the code blocks of one `language`.
fn blocks<'a>(text: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_documented_commands_run() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(repository("examples"), folder.path("examples")).unwrap();
    let path = format!("{}:{}", program().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let guides = ["guide", "tables", "budgets", "bags", "background", "report", "flashing", "embedding"];
    let pages = ["README.md".into()].into_iter().chain(guides.map(|name| format!("docs/{name}.md")));
    let pages: String = pages.map(|page| fs::read_to_string(repository(&page)).unwrap()).collect();
    let commands: Vec<_> = blocks(&pages, "sh")
        .flat_map(str::lines)
        .filter(|line| !line.starts_with("cargo ") && !line.ends_with("# needs a board"))
        .collect();
    assert!(commands.len() > 15);
    folder.write("shown.c", blocks(&pages, "c").collect::<String>());
    for command in commands.into_iter().chain(["cc -c -Wall -Wextra -Werror -Idesk shown.c"]) {
        let mut shell = Command::new("sh");
        let output =
            shell.current_dir(folder.path(".")).env("PATH", &path).args(["-c", command]).output().unwrap();
        assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches('#')
            .trim()
            .chars()
            .filter(|c| c.is_alphanumeric() || " -".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in docs.filter(|path| path.is_file()).chain(["README.md", "CHANGELOG.md"].map(repository)) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            if !target.exists() || !(heading.is_empty() || has_heading()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// A command's help, and then that of each of its own commands.
fn reference(command: &str) -> String {
    let help = Folder::new().run(&format!("{command} -h"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let entries = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = entries.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let level = "#".repeat(command.split_whitespace().count().max(1) + 1);
    let own = format!("\n{level} kernlet{command}\n\n```text\n{help}```\n");
    names.fold(own, |text, name| text + &reference(&format!("{command} {name}")))
}

#[test]
fn the_reference_of_the_command_line_is_its_help() {
    let path = repository("docs/commands.md");
    let page = fs::read_to_string(&path).unwrap();
    let wanted = page.split("\n## kernlet\n").next().unwrap().to_owned() + &reference("");
    if std::env::var_os("KERNLET_REWRITE").is_some() {
        fs::write(&path, &wanted).unwrap();
    } else {
        assert!(page == wanted, "update docs/commands.md: KERNLET_REWRITE=1 cargo xtask test the_reference");
    }
}
