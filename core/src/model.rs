//! Opening a model: everything is validated once, and nothing is copied.

use crate::format::{Description, Header, Names, checksum, tag};
use crate::stages::{Categories, Expand, Guard, Half, Kernel, Mix, Pool, Project, Read};
use crate::{Background, CodedShape, Error, Shape};

/// A validated view of a model file.
#[derive(Clone, Debug)]
pub struct Model<'a> {
    header: Header,
    columns_hash: u32,
    pub(crate) inputs: Names<'a>,
    pub(crate) outputs: Names<'a>,
    /// The task column's name, and then each task's. Empty if there are no tasks.
    tasks: Names<'a>,
    #[cfg(feature = "categories")]
    categories: Categories<'a>,
    #[cfg(feature = "bags")]
    pool: Option<Pool<'a>>,
    #[cfg(feature = "spectra")]
    normalises: bool,
    pub(crate) guard: Guard<'a>,
    pub(crate) body: Body<'a>,
    pub(crate) mix: Mix<'a>,
    pub(crate) read: Read<'a>,
    #[cfg(feature = "background")]
    background: &'a [f32],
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
    #[inline(always)]
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let (header, body) = Header::verify(bytes)?;
        let mut description = Description::new(body)?;
        // Filled in on the caller's stack, by parts that take turns below it.
        let mut opened = Ok(Self::empty(header));
        let is_sound = opened.as_mut().is_ok_and(|model| {
            model.read_front(&mut description).is_some()
                && model.read_body(&mut description).is_some()
                && model.read_back(&mut description).is_some()
        });
        if !(is_sound && description.is_finished()) {
            opened = Err(Error::Malformed);
        }
        opened
    }

    #[inline(always)]
    fn empty(header: Header) -> Self {
        Self {
            header,
            columns_hash: 0,
            inputs: Names::default(),
            outputs: Names::default(),
            tasks: Names::default(),
            #[cfg(feature = "categories")]
            categories: Categories::default(),
            #[cfg(feature = "bags")]
            pool: None,
            #[cfg(feature = "spectra")]
            normalises: false,
            guard: Guard::default(),
            body: Body::Half(Half::default()),
            mix: Mix::Scale(&[]),
            read: Read::Values,
            #[cfg(feature = "background")]
            background: &[],
            margins: &[],
            tests: &[],
            notes: &[],
        }
    }

    /// The stages from the names to the guard.
    // Here and in each stage, `cold` has the compiler favour size over speed.
    #[cold]
    #[inline(never)]
    fn read_front(&mut self, description: &mut Description<'a>) -> Option<()> {
        let columns = [
            description.next(tag::INPUTS)?.text()?,
            description.next(tag::OUTPUTS)?.text()?,
            description.next(tag::TASKS).map_or(Some(&[][..]), |stage| stage.text())?,
        ];
        if !cfg!(feature = "categories") {
            self.columns_hash = checksum(&columns);
        }
        self.inputs = Names::new(columns[0])?;
        self.outputs = Names::new(columns[1])?;
        if !columns[2].is_empty() {
            self.tasks = Names::new(columns[2]).filter(|names| names.len() > 1)?;
        }
        #[cfg(feature = "categories")]
        {
            self.categories = Categories::open(description, self.inputs.len())?;
            let Categories { names, counts, .. } = self.categories;
            let [inputs, outputs, tasks] = columns;
            self.columns_hash = checksum(&[inputs, outputs, tasks, names, bytemuck::must_cast_slice(counts)]);
        }
        if cfg!(feature = "bags")
            && self.coded().is_none()
            && let Some(stage) = description.next(tag::BAG)
        {
            let _pool = Pool::open(description, stage.text()?, self.inputs.len())?;
            #[cfg(feature = "bags")]
            self.pool.replace(_pool);
        }
        #[cfg(feature = "spectra")]
        if description.next(tag::NORMALISE).is_some() {
            self.normalises = true;
        }
        self.guard = Guard::open(description, self.regressors())?;
        Some(())
    }

    /// Project, expand and mix.
    #[cold]
    #[inline(never)]
    fn read_body(&mut self, description: &mut Description<'a>) -> Option<()> {
        let (inputs, tasks) = (self.regressors(), self.task_count().max(1));
        let (values, sets);
        if let Some(project) = Project::open(description, inputs) {
            let expand = Expand::open(description, inputs)?;
            (values, sets, self.body) = (expand.values, expand.sets, Body::Float(project, expand));
        } else if cfg!(feature = "half") && self.guard.checks() > 0 {
            let half = Half::open(description, inputs)?;
            (values, sets, self.body) = (half.values, half.sets, Body::Half(half));
        } else {
            return None;
        }
        if values == 0 || (sets != 1 && sets != tasks) {
            return None;
        }
        self.mix = Mix::open(description, values, self.outputs.len(), tasks)?;
        Some(())
    }

    /// The stages after the mix.
    #[cold]
    #[inline(never)]
    fn read_back(&mut self, description: &mut Description<'a>) -> Option<()> {
        let (inputs, outputs) = (self.inputs.len(), self.outputs.len());
        self.read = Read::open(description, outputs)?;
        if cfg!(feature = "background") {
            let _numbers = Background::open(description, self)?;
            #[cfg(feature = "background")]
            {
                self.background = _numbers;
            }
        }
        if let Some(stage) = description.next(tag::MARGINS) {
            self.margins = stage.numbers::<1>(stage.sizes::<1>()?[0].min(outputs), 1)?.as_flattened();
        }
        let stage = description.next(tag::TESTS)?;
        self.tests = stage.numbers::<1>(stage.sizes::<1>()?[0], inputs + outputs)?.as_flattened();
        self.notes = description.next(tag::NOTES)?.text()?;
        Some(())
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

    /// A hash of the inputs', outputs', tasks' and categories' names, in order.
    pub fn columns_hash(&self) -> u32 {
        self.columns_hash
    }

    /// The inputs' names, in the order of a query.
    pub fn inputs(&self) -> Names<'a> {
        self.inputs.clone()
    }

    /// The names of an input's categories. A query gives the index of one, as an `f32`. A plain number has none.
    pub fn categories(&self, input: usize) -> Names<'a> {
        self.coded().map(|categories| categories.of(input)).unwrap_or_default()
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
            coded: self.coded().map(|Categories { counts, .. }| CodedShape {
                inputs: counts.len(),
                categorical: counts.iter().filter(|&&count| count > 0).count(),
            }),
            normalises: self.normalises(),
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
            curve_points: if let Read::Curve { points, .. } = self.read { points.into() } else { 0 },
            subtracts: !self.background_numbers().is_empty(),
        }
    }

    #[inline(always)]
    pub(crate) fn pool(&self) -> Option<&Pool<'a>> {
        #[cfg(feature = "bags")]
        return self.pool.as_ref();
        #[cfg(not(feature = "bags"))]
        None
    }

    #[inline(always)]
    pub(crate) fn coded(&self) -> Option<&Categories<'a>> {
        #[cfg(feature = "categories")]
        return (self.categories.width > 0).then_some(&self.categories);
        #[cfg(not(feature = "categories"))]
        None
    }

    #[inline(always)]
    pub(crate) fn normalises(&self) -> bool {
        #[cfg(feature = "spectra")]
        return self.normalises;
        #[cfg(not(feature = "spectra"))]
        false
    }

    #[inline(always)]
    pub(crate) fn background_numbers(&self) -> &'a [f32] {
        #[cfg(feature = "background")]
        return self.background;
        #[cfg(not(feature = "background"))]
        &[]
    }

    /// The length of x.
    #[inline(always)]
    pub(crate) fn regressors(&self) -> usize {
        self.coded().map_or(self.inputs.len() + self.pool().map_or(0, |pool| pool.rates), |coded| coded.width)
    }

    /// What the trainer recorded of how it made the model, as JSON. Prediction does not use it.
    pub fn notes(&self) -> &'a [u8] {
        self.notes
    }
}
