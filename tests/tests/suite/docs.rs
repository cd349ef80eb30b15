//! Every `kernlet` command in the README and the guides runs as it is written.

#[cfg(unix)]
#[test]
fn the_documented_commands_run() {
    use kernlet_tests::repository;

    let folder = crate::command::Folder::new();
    std::os::unix::fs::symlink(repository("examples"), folder.path("examples")).unwrap();
    let path = format!(
        "{}:{}",
        crate::command::program().parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let guides = ["guide", "tables", "budgets", "bags", "background", "report", "flashing", "embedding"];
    let pages = ["README.md".into()].into_iter().chain(guides.map(|name| format!("docs/{name}.md")));
    let pages: String = pages.map(|page| std::fs::read_to_string(repository(&page)).unwrap()).collect();
    let commands: Vec<_> = pages
        .lines()
        .filter(|line| line.starts_with("kernlet ") && line.contains(['-', '>', '.']) && !line.ends_with('.'))
        .filter(|line| !line.ends_with("# needs a board"))
        .collect();
    assert!(commands.len() > 15);
    for command in commands {
        let output = std::process::Command::new("sh")
            .current_dir(folder.path("."))
            .env("PATH", &path)
            .args(["-c", command])
            .output()
            .unwrap();
        assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}
