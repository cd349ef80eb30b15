//! The list of tagged stages, each with its settings and its share of the numbers.

use crate::Error;
use crate::arithmetic::fixed::{GROUP, Quad};

/// The name of each kind of stage, in the order in which a file holds them.
#[allow(missing_docs, reason = "docs/format.md describes each")]
pub mod tag {
    pub const INPUTS: &str = "inputs";
    pub const OUTPUTS: &str = "outputs";
    pub const TASKS: &str = "tasks";
    pub const CATEGORIES: &str = "categories";
    pub const BAG: &str = "bag";
    pub const POOL_DIAGONAL: &str = "pool-diagonal";
    pub const POOL_FULL: &str = "pool-full";
    pub const NORMALISE: &str = "normalise";
    pub const RANGES: &str = "ranges";
    pub const FAMILIAR: &str = "familiar";
    pub const PROJECT: &str = "project";
    pub const AXES: &str = "axes";
    pub const LINEAR: &str = "linear";
    pub const GAUSSIAN: &str = "gaussian";
    pub const GAUSSIAN_DOT: &str = "gaussian-dot";
    pub const POLYNOMIAL: &str = "polynomial";
    pub const HELMHOLTZ: &str = "helmholtz";
    pub const LINEAR_16: &str = "linear-16";
    pub const PROJECT_16: &str = "project-16";
    pub const AXES_16: &str = "axes-16";
    pub const GAUSSIAN_16: &str = "gaussian-16";
    pub const MIX_SCALE: &str = "mix-scale";
    pub const MIX_MATRIX: &str = "mix-matrix";
    pub const CLASS: &str = "class";
    pub const CURVE: &str = "curve";
    pub const BACKGROUND: &str = "background";
    pub const MARGINS: &str = "margins";
    pub const TESTS: &str = "tests";
    pub const NOTES: &str = "notes";

    /// Those that this build can run.
    pub(super) const ALL: &[&str] = &[
        INPUTS,
        OUTPUTS,
        TASKS,
        #[cfg(feature = "categories")]
        CATEGORIES,
        #[cfg(feature = "bags")]
        BAG,
        #[cfg(feature = "bags")]
        POOL_DIAGONAL,
        #[cfg(feature = "bags")]
        POOL_FULL,
        #[cfg(feature = "spectra")]
        NORMALISE,
        RANGES,
        FAMILIAR,
        PROJECT,
        AXES,
        LINEAR,
        GAUSSIAN,
        GAUSSIAN_DOT,
        POLYNOMIAL,
        #[cfg(feature = "fields")]
        HELMHOLTZ,
        #[cfg(feature = "half")]
        LINEAR_16,
        #[cfg(feature = "half")]
        PROJECT_16,
        #[cfg(feature = "half")]
        AXES_16,
        #[cfg(feature = "half")]
        GAUSSIAN_16,
        MIX_SCALE,
        MIX_MATRIX,
        CLASS,
        #[cfg(feature = "curves")]
        CURVE,
        #[cfg(feature = "background")]
        BACKGROUND,
        MARGINS,
        TESTS,
        NOTES,
    ];
}

/// A record of the description, together with its numbers.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub settings: &'a [u8],
    numbers: &'a [f32],
}

impl<'a> Stage<'a> {
    /// The settings as they stand, of a stage that must have no numbers.
    pub fn text(self) -> Option<&'a [u8]> {
        self.numbers.is_empty().then_some(self.settings)
    }

    /// The settings, which must be `N` sizes of 1 or more.
    pub fn sizes<const N: usize>(&self) -> Option<[usize; N]> {
        let mut sizes = [0; N];
        self.read_settings(&mut sizes, 1).then_some(sizes)
    }

    /// The same, where one may be 0.
    pub fn counts<const N: usize>(&self) -> Option<[usize; N]> {
        let mut counts = [0; N];
        self.read_settings(&mut counts, 0).then_some(counts)
    }

    /// The numbers, which must be finite and fill an array of `rows` × `columns` groups of `N`.
    pub fn numbers<const N: usize>(&self, rows: usize, columns: usize) -> Option<&'a [[f32; N]]> {
        self.holds(rows, columns, N, true).then_some(self.numbers.as_chunks().0)
    }

    /// The same, as groups of four words of any bits.
    pub fn quads(&self, rows: usize, columns: usize) -> Option<&'a [Quad]> {
        self.holds(rows, columns, GROUP, false)
            .then_some(bytemuck::must_cast_slice(self.numbers).as_chunks().0)
    }

    #[inline(never)]
    fn read_settings(&self, settings: &mut [usize], least: usize) -> bool {
        let mut rest = self.settings;
        for place in settings {
            let Some(size) = take_size(&mut rest).filter(|&size| size >= least) else { return false };
            *place = size;
        }
        rest.is_empty()
    }

    #[inline(never)]
    fn holds(&self, rows: usize, columns: usize, group: usize, finite: bool) -> bool {
        let expected = rows.checked_mul(columns).and_then(|groups| groups.checked_mul(group));
        expected == Some(self.numbers.len()) && (!finite || self.numbers.iter().all(|x| x.is_finite()))
    }
}

/// The stages that have not been read yet.
#[derive(Clone, Copy)]
pub(crate) struct Description<'a> {
    records: &'a [u8],
    numbers: &'a [f32],
}

impl<'a> Description<'a> {
    /// Splits a model's body, and refuses it if any stage is unknown.
    #[cold]
    pub fn new(mut body: &'a [u8]) -> Result<Self, Error> {
        let records = take_bytes(&mut body).ok_or(Error::Malformed)?;
        let numbers = body.get(body.len() % 4..).unwrap_or_default();
        let description =
            Self { records, numbers: bytemuck::try_cast_slice(numbers).map_err(|_| Error::Malformed)? };
        let mut rest = description;
        while let Some((found, _)) = rest.first() {
            // Hidden, or the compiler would write out a comparison for each.
            if !core::hint::black_box(tag::ALL).iter().any(|known| known.as_bytes() == found) {
                let mut name = heapless::String::new();
                found.iter().try_for_each(|byte| name.push(char::from(byte & 0x7f))).ok();
                return Err(Error::UnknownStage(name));
            }
        }
        Ok(description)
    }

    /// The next stage, if it has this tag.
    #[inline(never)]
    pub fn next(&mut self, tag: &str) -> Option<Stage<'a>> {
        let mut rest = *self;
        let (_, stage) = rest.first().filter(|(found, _)| *found == tag.as_bytes())?;
        *self = rest;
        Some(stage)
    }

    /// Whether every record and every number has been read.
    pub fn is_finished(&self) -> bool {
        self.records.is_empty() && self.numbers.is_empty()
    }

    #[inline(never)]
    fn first(&mut self) -> Option<(&'a [u8], Stage<'a>)> {
        let (tag, settings) = (take_bytes(&mut self.records)?, take_bytes(&mut self.records)?);
        let numbers = self.numbers.split_off(..take_size(&mut self.records)?)?;
        Some((tag, Stage { settings, numbers }))
    }
}

/// Cuts a postcard `u32` off the front. The description is all made of these and of byte strings,
/// and one copy of the decoder saves a kilobyte of flash.
#[inline(never)]
pub(super) fn take_size(bytes: &mut &[u8]) -> Option<usize> {
    let (size, rest) = postcard::take_from_bytes::<u32>(bytes).ok()?;
    *bytes = rest;
    Some(size as usize)
}

/// Cuts a postcard string or byte array off the front.
#[inline(never)]
pub(super) fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = take_size(bytes)?;
    bytes.split_off(..length)
}
