//! `kernlet export`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kernlet::embed::{self, Library, Name, Target};
use kernlet::{Error, ModelFile};
use serde_json::json;

use crate::arguments::check_destination;
use crate::text::line;
use crate::{Outcome, bar};

const C: &str = "For C";

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("language").required(true)))]
#[command(after_help = "Examples:
  kernlet export tecator.kern --c firmware/model --target thumbv7em-none-eabihf
  kernlet export tecator.kern --rust src/tecator.rs")]
pub struct Options {
    /// A model file
    model: PathBuf,
    /// Write the static library, its header, the model and an example into this folder
    #[arg(long, value_name = "DIR", group = "language")]
    c: Option<PathBuf>,
    /// Write a module for a crate that depends on kernlet-core
    #[arg(long, value_name = "FILE", group = "language")]
    rust: Option<PathBuf>,
    /// Write the summary as JSON, to standard output
    #[arg(long)]
    json: bool,
    /// What the library runs on: `host`, a board, or a bare-metal Rust target. For a Cortex-M4 or M7 that is
    /// thumbv7em-none-eabihf with the hard float ABI and thumbv7em-none-eabi with the soft, and for a
    /// Cortex-M0 thumbv6m-none-eabi
    #[arg(long, default_value = "host", conflicts_with = "rust", help_heading = C)]
    target: Target,
    /// What the model's files and symbols start with [default: the name of its file]
    #[arg(long, conflicts_with = "rust", help_heading = C)]
    name: Option<String>,
    /// Leave out of the library what this kind of model does not need
    #[arg(long, conflicts_with = "rust", help_heading = C)]
    lean: bool,
}

pub fn run(options: &Options) -> Outcome {
    let file = ModelFile::load(&options.model)?;
    let model = file.open();
    let mut files = Vec::new();
    if let Some(folder) = &options.c {
        files = c_files(options, &file, folder)?;
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
    }
    files.extend(options.rust.iter().map(|path| (path.clone(), embed::rust_module(&file).into_bytes())));
    for (path, _) in &files {
        check_destination(path, [Some(&options.model)])?;
    }
    for (path, contents) in &files {
        kernlet::write_whole(path, contents)?;
    }

    let paths = files.iter().map(|(path, _)| path.display().to_string());
    let target = options.c.as_ref().map(|_| options.target.name());
    if options.json {
        return crate::print_json(&json!({
            "id": model.id(),
            "columns_hash": model.columns_hash(),
            "features": embed::features_of(&model),
            "target": target,
            "files": paths.collect::<Vec<_>>(),
        }));
    }
    let mut text =
        line("model", format!("id {:#010x}, columns hash {:#010x}", model.id(), model.columns_hash()));
    let hint = if options.target == Target::HOST { "; for a chip, give `--target`" } else { "" };
    text.extend(target.map(|target| line("library", format!("for {target}{hint}"))));
    text.extend(paths.enumerate().map(|(index, path)| line(if index == 0 { "wrote" } else { "" }, path)));
    Ok(write!(io::stderr(), "{text}")?)
}

fn c_files(options: &Options, file: &ModelFile, folder: &Path) -> kernlet::Result<Vec<(PathBuf, Vec<u8>)>> {
    let features = options.lean.then(|| embed::features_of(&file.open()));
    let archive =
        bar::with_bar(|progress| Library { target: options.target.clone(), features }.build(progress))?;
    let stem = options.model.file_stem().unwrap_or_default().to_string_lossy();
    let sources = embed::c_sources(file, &Name::new(options.name.as_deref().unwrap_or(&stem)));
    let library = [
        ("libkernlet.a".into(), fs::read(&archive).map_err(Error::file(&archive))?),
        ("kernlet.h".into(), Library::header().into()),
    ];
    let files = library.into_iter().chain(sources.map(|(name, text)| (name, text.into_bytes())));
    Ok(files.map(|(name, contents)| (folder.join(name), contents)).collect())
}
