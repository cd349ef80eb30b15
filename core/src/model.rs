//! Opening a model: everything is validated once, and nothing is copied.

use crate::Error;
use crate::format::{Description, Header, Names, checksum, tag};
use crate::stages::{Expand, Kernel, Mix, Project};

/// A validated view of a model file.
#[derive(Clone, Debug)]
pub struct Model<'a> {
    header: Header,
    columns_hash: u32,
    pub(crate) inputs: Names<'a>,
    pub(crate) outputs: Names<'a>,
    pub(crate) project: Project<'a>,
    pub(crate) expand: Expand<'a>,
    pub(crate) mix: Mix<'a>,
    /// For each test vector, its inputs and then its outputs.
    pub(crate) tests: &'a [f32],
    notes: &'a [u8],
}

impl<'a> Model<'a> {
    /// Opens the model at the start of `bytes`, which must lie at a multiple of 4.
    ///
    /// Run [`self_test`](Self::self_test) before trusting it on a new chip or compiler.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let (header, body) = Header::verify(bytes)?;
        Self::from_stages(header, Description::new(body)?).ok_or(Error::Malformed)
    }

    #[inline(always)]
    fn from_stages(header: Header, mut description: Description<'a>) -> Option<Self> {
        let columns = [description.next(tag::INPUTS)?.settings, description.next(tag::OUTPUTS)?.settings];
        let (inputs, outputs) = (Names::new(columns[0])?, Names::new(columns[1])?);
        let project = Project::open(&mut description, inputs.len())?;
        let expand = Expand::open(&mut description, inputs.len())?;
        let mix = Mix::open(&mut description, expand.values, outputs.len())?;
        let stage = description.next(tag::TESTS)?;
        let tests = stage.numbers::<1>(stage.sizes::<1>()?[0], inputs.len() + outputs.len())?.as_flattened();
        let notes = description.next(tag::NOTES)?.settings;
        let columns_hash = checksum(&columns);
        description.is_finished().then_some(Self { header, columns_hash, inputs, outputs, project, expand, mix, tests, notes })
    }

    /// Opens a model only if its [`columns_hash`](Self::columns_hash) is `expected`, so that a
    /// program never feeds a retrained model its inputs in the old order.
    pub fn open_pinned(bytes: &'a [u8], expected: u32) -> Result<Self, Error> {
        let model = Self::open(bytes)?;
        if model.columns_hash == expected { Ok(model) } else { Err(Error::Columns { expected, found: model.columns_hash }) }
    }

    /// Tells this model from any other: its checksum.
    pub fn id(&self) -> u32 {
        self.header.checksum
    }

    /// The size of the model in flash.
    pub fn flash_bytes(&self) -> usize {
        self.header.length as usize
    }

    /// A hash of the inputs' and outputs' names, in order.
    pub fn columns_hash(&self) -> u32 {
        self.columns_hash
    }

    /// The inputs' names, in the order of a query.
    pub fn inputs(&self) -> Names<'a> {
        self.inputs.clone()
    }

    /// The outputs' names, in the order of a prediction.
    pub fn outputs(&self) -> Names<'a> {
        self.outputs.clone()
    }

    /// The kernel of the sum over centres. A linear model has none.
    pub fn kernel(&self) -> Option<Kernel> {
        self.expand.kernel
    }

    /// The number of centres.
    pub fn centres(&self) -> usize {
        self.expand.centres
    }

    /// The number of weights a centre: the rank of the coupling.
    pub fn rank(&self) -> usize {
        self.expand.values
    }

    /// What the trainer recorded of how it made the model, as JSON. Prediction does not use it.
    pub fn notes(&self) -> &'a [u8] {
        self.notes
    }
}
