//! Opening a model: everything is validated once, and nothing is copied.

use crate::Error;
use crate::format::{Description, Header, Names, checksum, tag};
use crate::stages::{Expand, Kernel, Mix, Project, Read};

/// A validated view of a model file.
#[derive(Clone, Debug)]
pub struct Model<'a> {
    header: Header,
    columns_hash: u32,
    pub(crate) inputs: Names<'a>,
    pub(crate) outputs: Names<'a>,
    /// The task column's name, and then each task's. Empty if there are no tasks.
    tasks: Names<'a>,
    pub(crate) project: Project<'a>,
    pub(crate) expand: Expand<'a>,
    pub(crate) mix: Mix<'a>,
    pub(crate) read: Read<'a>,
    /// For each test vector, its inputs and then its outputs.
    pub(crate) tests: &'a [f32],
    notes: &'a [u8],
}

impl<'a> Model<'a> {
    /// Opens the model at the start of `bytes`, which must lie at a multiple of 4.
    ///
    /// Run [`self_test`](Self::self_test) before trusting it on a new chip or compiler.
    // Here and in each stage, `cold` has the compiler favour size over speed.
    #[cold]
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let (header, body) = Header::verify(bytes)?;
        Self::from_stages(header, Description::new(body)?).ok_or(Error::Malformed)
    }

    #[inline(always)]
    fn from_stages(header: Header, mut description: Description<'a>) -> Option<Self> {
        let columns = [
            description.next(tag::INPUTS)?.text()?,
            description.next(tag::OUTPUTS)?.text()?,
            description.next(tag::TASKS).map_or(Some(&[][..]), |stage| stage.text())?,
        ];
        let (inputs, outputs) = (Names::new(columns[0])?, Names::new(columns[1])?);
        let tasks = match columns[2] {
            [] => Names::default(),
            settings => Names::new(settings).filter(|names| names.len() > 1)?,
        };
        let blocks = tasks.len().saturating_sub(1).max(1);
        let project = Project::open(&mut description, inputs.len())?;
        let expand = Expand::open(&mut description, inputs.len(), blocks)?;
        let mix = Mix::open(&mut description, expand.values, outputs.len(), blocks)?;
        let read = Read::open(&mut description, outputs.len())?;
        let stage = description.next(tag::TESTS)?;
        let tests = stage.numbers::<1>(stage.sizes::<1>()?[0], inputs.len() + outputs.len())?.as_flattened();
        let notes = description.next(tag::NOTES)?.text()?;
        let columns_hash = checksum(&columns);
        let model =
            Self { header, columns_hash, inputs, outputs, tasks, project, expand, mix, read, tests, notes };
        description.is_finished().then_some(model)
    }

    /// Refuses the model unless its [`columns_hash`](Self::columns_hash) is `expected`, so that a
    /// program never feeds a retrained model its inputs in the old order.
    pub fn check_columns(&self, expected: u32) -> Result<(), Error> {
        if self.columns_hash == expected {
            Ok(())
        } else {
            Err(Error::Columns { expected, found: self.columns_hash })
        }
    }

    /// Tells this model from any other: its checksum.
    pub fn id(&self) -> u32 {
        self.header.checksum
    }

    /// The size of the model in flash.
    pub fn flash_bytes(&self) -> usize {
        self.header.length as usize
    }

    /// A hash of the inputs', outputs' and tasks' names, in order.
    pub fn columns_hash(&self) -> u32 {
        self.columns_hash
    }

    /// The inputs' names, in the order of a query.
    pub fn inputs(&self) -> Names<'a> {
        self.inputs.clone()
    }

    /// The outputs' names, in the order of a prediction. A classifier's are its classes.
    pub fn outputs(&self) -> Names<'a> {
        self.outputs.clone()
    }

    /// The name of the column that said which task a row belongs to.
    pub fn task_column(&self) -> Option<&'a str> {
        self.tasks.clone().next()
    }

    /// The tasks' names, in the order of [`Query::task`](crate::Query::task).
    pub fn tasks(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.tasks.clone().skip(1)
    }

    /// The number of tasks, which is 0 for most models.
    pub fn task_count(&self) -> usize {
        self.tasks.len().saturating_sub(1)
    }

    /// For a classifier, the name of the column that held the classes.
    pub fn class_column(&self) -> Option<&'a str> {
        let Read::Class(name) = self.read else { return None };
        Some(str::from_utf8(name).unwrap_or_default())
    }

    /// Where the outputs lie along a curve, if the model was trained with positions.
    pub fn positions(&self) -> Option<&'a [f32]> {
        let Read::Curve { positions, .. } = self.read else { return None };
        Some(positions)
    }

    /// Whether h has a linear part.
    pub fn has_linear_part(&self) -> bool {
        self.expand.has_linear_part()
    }

    /// Whether each output is its own value of h, scaled, rather than a mixture of all.
    pub fn mixes_by_scale(&self) -> bool {
        matches!(self.mix, Mix::Scale(_))
    }

    /// The kernel of the sum over centres. A linear model has none.
    pub fn kernel(&self) -> Option<Kernel> {
        self.expand.kernel
    }

    /// The number of centres.
    pub fn centres(&self) -> usize {
        self.expand.centres
    }

    /// The length of h: the rank of the coupling.
    pub fn rank(&self) -> usize {
        self.expand.values
    }

    /// What the trainer recorded of how it made the model, as JSON. Prediction does not use it.
    pub fn notes(&self) -> &'a [u8] {
        self.notes
    }
}
