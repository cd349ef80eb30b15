//! The static library for C, with no symbol but its own functions.
//!
//! Rust's own archive also defines `memcpy`, `sqrtf`, `__aeabi_fadd` and hundreds more, which a linker
//! would hand to the user's code in place of the C library's. So it is first linked into one object, and
//! all but the header's functions are made local. That also keeps a vendor's inexact routines for
//! floating point away from the core.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use kernlet_core::stages::Kernel;
use kernlet_firmware::board::MICROBIT;

use super::cache::{self, Workshop};
use crate::device::DeviceError;
use crate::{BOARDS, Error, Model, Progress, Result};

/// What the library is to run on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Option<String>);

impl Target {
    /// This computer.
    pub const HOST: Self = Self(None);

    /// `host`, or Rust's name for it.
    pub fn name(&self) -> &str {
        self.0.as_deref().unwrap_or("host")
    }

    /// A board's flags for its target. The micro:bit's name no processor, so they suit any other chip.
    fn rustflags(&self) -> &'static [&'static str] {
        let board = BOARDS.into_iter().find(|board| board.target == self.name());
        if self.0.is_none() { &[] } else { board.unwrap_or(&MICROBIT).rustflags }
    }
}

impl FromStr for Target {
    type Err = &'static str;

    /// `host`, a board's name, or one of Rust's targets without an operating system.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = BOARDS.into_iter().find(|board| board.name == text).map_or(text, |board| board.target);
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        match name {
            "host" => Ok(Self::HOST),
            _ if is_plain && name.contains("-none") => Ok(Self(Some(name.into()))),
            _ => Err("give `host`, a board, or a bare-metal Rust target such as thumbv7em-none-eabihf"),
        }
    }
}

/// The features of `kernlet-core` that a model needs.
pub fn features_of(model: &Model<'_>) -> Vec<&'static str> {
    let shape = model.shape();
    let features = [
        ("background", shape.subtracts),
        ("bags", shape.pool.is_some()),
        ("categories", shape.coded.is_some()),
        ("curves", shape.curve_points > 0),
        ("fields", shape.kernel == Some(Kernel::Helmholtz)),
        ("half", shape.half),
        ("spectra", shape.normalises),
    ];
    features.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name)).collect()
}

/// A build of the C library.
#[derive(Clone, Debug)]
pub struct Library {
    /// What it runs on.
    pub target: Target,
    /// Only these features of the core, to save flash. If left out, it runs every kind of model.
    pub features: Option<Vec<&'static str>>,
}

impl Library {
    /// The text of `kernlet.h`.
    pub fn header() -> &'static str {
        cache::source("core/capi/kernlet.h")
    }

    /// The archive's path. The first call builds it, in the cache that holds the firmware.
    pub fn build(&self, progress: Progress<'_>) -> Result<PathBuf> {
        let features = self.features.as_ref().map_or("default".into(), |features| features.join(","));
        let built = cache::cached(&format!("libkernlet-{}-{features}.a", self.target.name()), |workshop| {
            progress.report("building the C library, once", 0.0);
            self.make(workshop, &features)
        });
        built.map_err(|error| match error {
            Error::Device(DeviceError::Build(why)) => {
                Error::Settings(format!("the C library did not build:\n{why}"))
            }
            other => other,
        })
    }

    fn make(&self, workshop: &Workshop<'_>, features: &str) -> Result<Vec<u8>> {
        let rustc = |what| {
            workshop.run(Command::new("rustc").args(["--print", what])).map(|text| text.trim().to_owned())
        };
        let (host, sysroot) = (rustc("host-tuple")?, PathBuf::from(rustc("sysroot")?));
        let target = self.target.0.as_ref().unwrap_or(&host);
        let what = [
            "--package",
            "kernlet-core",
            "--example",
            "capi",
            "--no-default-features",
            "--features",
            features,
        ];
        let folder = workshop.build(target, self.target.rustflags(), &what)?.join("examples");
        let whole = folder.join(if target.ends_with("msvc") { "capi.lib" } else { "libcapi.a" });
        // Only ELF can be linked in part. Elsewhere the C library is a shared one, on a computer with an FPU.
        if target.contains("apple") || target.contains("windows") {
            return fs::read(&whole).map_err(Error::file(&whole));
        }

        let (object, functions) = (folder.join("kernlet.o"), functions());
        let tool = |name| rust_tool(&sysroot, &host, name);
        let mut link = tool("rust-lld");
        link.args(["-flavor", "gnu", "--relocatable", "--gc-sections", "--force-group-allocation"]);
        link.args(functions.iter().map(|name| format!("--undefined={name}")));
        workshop.run(link.arg(&whole).arg("-o").arg(&object))?;
        // GNU's tools give leftover bitcode to whichever LLVM they find, which aborts if it is older.
        let mut hide = tool("rust-objcopy");
        hide.args(["--strip-debug", "--remove-section=.llvmbc", "--remove-section=.llvmcmd"]);
        // Once one object has this note, GNU's linker warns of each of newlib's that lacks it.
        hide.args(self.target.0.as_ref().map(|_| "--remove-section=.note.GNU-stack"));
        workshop.run(
            hide.args(functions.iter().map(|name| format!("--keep-global-symbol={name}"))).arg(&object),
        )?;
        Ok(archive(&fs::read(&object).map_err(Error::file(&object))?, &functions))
    }
}

/// One of the programs that come with rustc, which share its LLVM.
fn rust_tool(sysroot: &Path, host: &str, name: &str) -> Command {
    let mut tool = Command::new(sysroot.join("lib/rustlib").join(host).join("bin").join(name));
    tool.envs(["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"].map(|variable| (variable, sysroot.join("lib"))));
    tool
}

/// Those that the header declares.
fn functions() -> Vec<&'static str> {
    let before_brackets = Library::header().split('(').filter_map(|text| text.rsplit([' ', '*']).next());
    before_brackets.filter(|name| name.starts_with("kernlet_")).collect()
}

/// A System V archive of one object: an index that gives its offset for each symbol, and then the object.
fn archive(object: &[u8], symbols: &[&str]) -> Vec<u8> {
    const MAGIC: &[u8] = b"!<arch>\n";
    let member = |name: &str, bytes: &[u8]| {
        let header = format!("{name:<16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`\n", 0, 644, bytes.len());
        [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
    };
    let index = |offset: usize| {
        let [count, offset] = [symbols.len(), offset].map(|number| (number as u32).to_be_bytes());
        member(
            "/",
            &[&count, &offset.repeat(symbols.len())[..], symbols.join("\0").as_bytes(), b"\0"].concat(),
        )
    };
    [MAGIC, &index(MAGIC.len() + index(0).len()), &member("kernlet.o/", object)].concat()
}
