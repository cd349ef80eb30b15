//! Opening a model: everything is validated once, and nothing is copied.

use crate::format::{Description, Header, Names, checksum, tag};
use crate::stages::{Expand, Guard, Half, Kernel, Mix, Pool, Project, Read};
use crate::{Error, Shape};

/// A validated view of a model file.
#[derive(Clone, Debug)]
pub struct Model<'a> {
    header: Header,
    columns_hash: u32,
    pub(crate) inputs: Names<'a>,
    pub(crate) outputs: Names<'a>,
    /// The task column's name, and then each task's. Empty if there are no tasks.
    tasks: Names<'a>,
    #[cfg(feature = "bags")]
    pool: Option<Pool<'a>>,
    pub(crate) normalises: bool,
    pub(crate) guard: Guard<'a>,
    pub(crate) body: Body<'a>,
    pub(crate) mix: Mix<'a>,
    pub(crate) read: Read<'a>,
    pub(crate) margins: &'a [f32],
    /// For each test vector, its inputs and then its outputs.
    pub(crate) tests: &'a [f32],
    notes: &'a [u8],
}

/// The stages from x to h.
#[derive(Clone, Debug)]
pub(crate) enum Body<'a> {
    Float(Project<'a>, Expand<'a>),
    Half(Half<'a>),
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
        let pool = match cfg!(feature = "bags").then(|| description.next(tag::BAG)).flatten() {
            Some(stage) => Some(Pool::open(&mut description, stage.text()?, inputs.len())?),
            None => None,
        };
        let regressors = inputs.len() + pool.as_ref().map_or(0, |pool| pool.rates);
        let normalises = cfg!(feature = "spectra") && description.next(tag::NORMALISE).is_some();
        let guard = Guard::open(&mut description, regressors)?;
        let (values, sets, body) = if let Some(project) = Project::open(&mut description, regressors) {
            let expand = Expand::open(&mut description, regressors)?;
            (expand.values, expand.sets, Body::Float(project, expand))
        } else if cfg!(feature = "half") && guard.checks() > 0 {
            let half = Half::open(&mut description, regressors)?;
            (half.values, half.sets, Body::Half(half))
        } else {
            return None;
        };
        if values == 0 || (sets != 1 && sets != blocks) {
            return None;
        }
        let mix = Mix::open(&mut description, values, outputs.len(), blocks)?;
        let read = Read::open(&mut description, outputs.len())?;
        let mut margins = &[][..];
        if let Some(stage) = description.next(tag::MARGINS) {
            margins = stage.numbers::<1>(stage.sizes::<1>()?[0].min(outputs.len()), 1)?.as_flattened();
        }
        let stage = description.next(tag::TESTS)?;
        let tests = stage.numbers::<1>(stage.sizes::<1>()?[0], inputs.len() + outputs.len())?.as_flattened();
        let notes = description.next(tag::NOTES)?.text()?;
        let columns_hash = checksum(&columns);
        let model = Self {
            header,
            columns_hash,
            inputs,
            outputs,
            tasks,
            #[cfg(feature = "bags")]
            pool,
            normalises,
            guard,
            body,
            mix,
            read,
            margins,
            tests,
            notes,
        };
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

    /// For a model of bags, the name of the column that said which bag an item belongs to.
    pub fn bag_column(&self) -> Option<&'a str> {
        self.pool().map(|pool| str::from_utf8(pool.column).unwrap_or_default())
    }

    /// How far each output's interval reaches on both sides. See [`Prediction::margins`](crate::Prediction::margins).
    pub fn margins(&self) -> &'a [f32] {
        self.margins
    }

    /// The sizes of its stages.
    #[inline(always)]
    pub fn shape(&self) -> Shape {
        let (axes, linear, kernel, centres, values, sets) = match &self.body {
            Body::Float(_, expand) => (
                expand.axes,
                expand.has_linear_part(),
                expand.kernel,
                expand.centres,
                expand.values,
                expand.sets,
            ),
            Body::Half(half) => {
                let kernel = (half.centres > 0).then_some(Kernel::GaussianDot);
                (half.axes.into(), !half.linear.is_empty(), kernel, half.centres, half.values, half.sets)
            }
        };
        Shape {
            pool: self.pool().map(|pool| pool.shape),
            normalises: self.normalises,
            inputs: self.regressors(),
            checks: self.guard.checks(),
            half: matches!(self.body, Body::Half(_)),
            axes: (axes > 0).then_some(axes),
            linear,
            kernel,
            centres,
            values,
            sets,
            mixes_by_scale: matches!(self.mix, Mix::Scale(_)),
            outputs: self.outputs.len(),
            classifies: matches!(self.read, Read::Class(_)),
            curve_points: if let Read::Curve { points, .. } = self.read { points } else { 0 },
        }
    }

    #[inline(always)]
    pub(crate) fn pool(&self) -> Option<&Pool<'a>> {
        #[cfg(feature = "bags")]
        return self.pool.as_ref();
        #[cfg(not(feature = "bags"))]
        None
    }

    /// The length of x.
    #[inline(always)]
    pub(crate) fn regressors(&self) -> usize {
        self.inputs.len() + self.pool().map_or(0, |pool| pool.rates)
    }

    /// What the trainer recorded of how it made the model, as JSON. Prediction does not use it.
    pub fn notes(&self) -> &'a [u8] {
        self.notes
    }
}
