//! A model's bytes, held where the core can read them in place.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use kernlet_core::Model;

use super::Notes;
use crate::{Error, Result, limits};

/// A model that has passed its checksum and its test vectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelFile {
    words: Vec<u32>,
}

impl ModelFile {
    /// Checks a model, which must be all of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, kernlet_core::Error> {
        let file = Self::unchecked(bytes)?;
        let model = file.open();
        model.self_test(&mut vec![0.0; model.scratch_words()])?;
        Ok(file)
    }

    /// The same, without the test vectors.
    pub(crate) fn unchecked(bytes: &[u8]) -> Result<Self, kernlet_core::Error> {
        let mut words = vec![0; bytes.len().div_ceil(4)];
        let aligned = &mut bytemuck::cast_slice_mut::<u32, u8>(&mut words)[..bytes.len()];
        aligned.copy_from_slice(bytes);
        match Model::open(aligned)?.flash_bytes() {
            length if length == bytes.len() => Ok(Self { words }),
            length => Err(kernlet_core::Error::Length { expected: length as u32, found: bytes.len() as u32 }),
        }
    }

    /// Reads and checks a model.
    pub fn load(path: &Path) -> Result<Self> {
        let (mut file, mut bytes) = (File::open(path).map_err(Error::file(path))?, Vec::new());
        // The start alone settles that a large file of another kind is not a model.
        for most in [kernlet_core::format::HEADER_BYTES as u64, limits::MODEL_BYTES] {
            Read::by_ref(&mut file).take(most).read_to_end(&mut bytes).map_err(Error::file(path))?;
            if matches!(Model::open(&bytes[..bytes.len().min(4)]), Err(kernlet_core::Error::NotAModel)) {
                break;
            }
        }
        Self::from_bytes(&bytes).map_err(|problem| Error::ModelFile { path: path.to_owned(), problem })
    }

    /// Writes the model. An earlier file stays as it was unless this succeeds.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_whole(path, self.bytes())
    }

    /// The file's contents.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// The core's view of it. This reads the whole file once, so keep the view for many predictions.
    pub fn open(&self) -> Model<'_> {
        Model::open(self.bytes()).expect("checked when it was made")
    }

    /// What the trainer recorded, if this version can read it.
    pub fn notes(&self) -> Option<Notes> {
        serde_json::from_slice(self.open().notes()).ok()
    }
}

/// Replaces a file in one step, so that an interruption or a full disk leaves the old one intact.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fs::write(path, contents);
        }
        // Through a link, it is the file behind that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut draft = tempfile::Builder::new()
            .prefix(".kernlet")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.write_all(contents)?;
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::file(path))
}
