//! `kernlet train`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use kernlet::background::{self, Subtraction};
use kernlet::couplings::{self, Coupling};
use kernlet::device::Cost;
use kernlet::mixture::Covariance;
use kernlet::report::Report;
use kernlet::{
    Centres, Dataset, Family, Filter, PathPoint, Precision, Reading, Roles, Select, Settings, Validation,
};
use serde_json::json;

use crate::arguments::{BoardOption, TableOptions, bytes, check_destination, one_of};
use crate::text::line;
use crate::{Failure, Outcome, bar, inspect, report, summary};

const ROWS: &str = "What the rows are";
const FIT: &str = "What to fit (tuned by validation if left out)";
const COUPLING: &str = "How the outputs, or the tasks, are related (tuned if left out)";
const BAGS: &str = "How bags are pooled (tuned if left out)";
const BACKGROUND: &str = "Background subtraction, for `kernlet subtract`";
const COST: &str = "What it may cost";
const VALIDATION: &str = "Validation";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kernlet train examples/tecator.csv --outputs 'y_*' -o tecator.kern")]
#[command(group(clap::ArgGroup::new("subtraction").multiple(true).requires("positions")))]
pub struct Options {
    /// A CSV or TSV table or a workbook, with a row for each example
    data: PathBuf,
    /// The columns to predict: names or globs, separated by commas
    #[arg(long, value_name = "COLS", value_delimiter = ',', required = true)]
    outputs: Vec<String>,
    /// The columns to predict from [default: all that have no other role, but for identifiers]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    inputs: Vec<String>,
    /// Columns that are not inputs
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Inputs whose values are categories, even though they are numbers
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    categories: Vec<String>,
    /// The model file to write
    #[arg(short = 'o', long = "model", value_name = "MODEL")]
    model: PathBuf,
    /// Write the summary as JSON, to standard output
    #[arg(long)]
    json: bool,
    /// The same table, options and seed give the same file
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// Rows with the same value here stay on one side of every split
    #[arg(long, value_name = "COL", help_heading = ROWS)]
    group: Option<String>,
    /// Learn a related function for each value of this column
    #[arg(long, value_name = "COL", help_heading = ROWS)]
    task: Option<String>,
    /// Each row is an item of the bag that this column names, and a bag has one label
    #[arg(long, value_name = "COL", help_heading = ROWS)]
    bag: Option<String>,
    /// A second table, with a row of outputs for each bag
    #[arg(long, value_name = "FILE", requires = "bag", help_heading = ROWS)]
    labels: Option<PathBuf>,
    /// The outputs are a vector field over the inputs, in 2 or 3 dimensions
    #[arg(long, help_heading = ROWS)]
    field: bool,
    /// The output is a class, even though it is a number
    #[arg(long, help_heading = ROWS)]
    classify: bool,
    /// Where each output lies along a curve, so that the model can be read in between
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, help_heading = ROWS)]
    positions: Option<Vec<f64>>,
    /// Leave out the rows that lack an input
    #[arg(long, help_heading = ROWS)]
    drop_incomplete: bool,

    /// The kernel
    #[arg(long, help_heading = FIT)]
    kernel: Option<Family>,
    /// The kernel's width, in standard deviations of the inputs
    #[arg(long, value_name = "W", help_heading = FIT)]
    width: Option<f64>,
    /// A polynomial kernel's degree
    #[arg(long, value_name = "N", help_heading = FIT)]
    degree: Option<u32>,
    /// A field's divergence-free share, from 0 to 1
    #[arg(long, value_name = "G", help_heading = FIT)]
    gamma: Option<f64>,
    /// The spectral filter
    #[arg(long, default_value = Filter::ALL[0].name(), value_parser = one_of(Filter::ALL, Filter::name), help_heading = FIT)]
    filter: Filter,
    /// The filter's λ, for standardised outputs
    #[arg(long, value_name = "L", help_heading = FIT)]
    lambda: Option<f64>,
    /// The filter's number of steps
    #[arg(long, value_name = "N", help_heading = FIT)]
    iterations: Option<u32>,

    /// The number of clusters that the items fall into. 1 gives the bag's mean
    #[arg(long, value_name = "K", requires = "bag", help_heading = BAGS)]
    clusters: Option<usize>,
    /// The shape of the clusters
    #[arg(long, requires = "bag", help_heading = BAGS)]
    covariance: Option<Covariance>,
    /// How the relevant cluster is picked [default: validation]
    #[arg(long, requires = "bag", help_heading = BAGS)]
    select: Option<Select>,
    /// The relevant cluster, by its number in `kernlet inspect`
    #[arg(long, value_name = "J", requires = "bag", help_heading = BAGS)]
    cluster: Option<usize>,

    /// The matrix A
    #[arg(long, help_heading = COUPLING)]
    coupling: Option<CouplingName>,
    /// For `common`: from 0 for independent to 1 for identical
    #[arg(long, value_name = "OMEGA", help_heading = COUPLING)]
    similarity: Option<f64>,
    /// For `polynomial`: the curve's degree
    #[arg(long, value_name = "N", help_heading = COUPLING)]
    curve_degree: Option<usize>,
    /// For `smooth`: the length over which the curve changes, as a share of its span
    #[arg(long, value_name = "SHARE", help_heading = COUPLING)]
    length: Option<f64>,
    /// For `learned`: the number of directions to keep
    #[arg(long, value_name = "N", help_heading = COUPLING)]
    rank: Option<usize>,
    /// For `given` and `graph`: a square table, with a column for each output or task
    #[arg(long, value_name = "FILE", help_heading = COUPLING)]
    matrix: Option<PathBuf>,

    /// A table of `position` and `response`: what an overload adds to a scan. Its least-squares amplitude
    /// in the residual is the reading
    #[arg(long, value_name = "FILE", group = "subtraction", help_heading = BACKGROUND)]
    profile: Option<PathBuf>,
    /// A table of `position` and `weight`, for another reading: the weighted sum of the residual
    #[arg(long, value_name = "FILE", group = "subtraction", help_heading = BACKGROUND)]
    reading: Option<PathBuf>,
    /// The overload for a reading of 1 [default: 1]
    #[arg(long, value_name = "FACTOR", requires = "subtraction", allow_hyphen_values = true, help_heading = BACKGROUND)]
    calibration: Option<f64>,

    /// Train the most accurate model of at most this size, such as 8192 or 8K
    #[arg(long, value_name = "BYTES", value_parser = bytes, help_heading = COST)]
    max_flash: Option<usize>,
    /// Train the most accurate model that never takes more cycles
    #[arg(long, value_name = "N", help_heading = COST)]
    max_cycles: Option<u64>,
    /// The bits of the model's numbers [default: 32, or 16 where that helps within a budget]
    #[arg(long, value_name = "BITS", help_heading = COST)]
    precision: Option<Precision>,
    /// The number of centres, or `all` for the exact model [default: the cheapest model within 1% of the best]
    #[arg(long, value_name = "N|all", value_parser = centres, help_heading = COST)]
    centres: Option<Centres>,
    /// Keep to a plain kernel model: no learned centres, no spectra, and as many centres as fit
    #[arg(long, help_heading = COST)]
    plain: bool,
    #[command(flatten, next_help_heading = COST)]
    board: BoardOption,

    /// This many folds, or `loo` for leave-one-out, both for tuning and around it for the reported error
    #[arg(long, value_name = "K|loo", value_parser = validation, help_heading = VALIDATION)]
    validation: Option<Validation>,
    /// The share of new values that each output's interval should cover, such as 0.95 or 95% [default: 90%]
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = VALIDATION)]
    coverage: Option<f64>,
    /// Do not measure the error on held-out rows, which takes most of the time on a small table. The model
    /// then has no intervals
    #[arg(long, conflicts_with = "coverage", help_heading = VALIDATION)]
    no_assess: bool,
    /// Write the chosen model's regularisation path here, as CSV
    #[arg(long, value_name = "FILE", help_heading = VALIDATION)]
    path: Option<PathBuf>,
    #[command(flatten)]
    report: report::Options,
    #[command(flatten)]
    table: TableOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum CouplingName {
    Independent,
    Common,
    Parabola,
    Polynomial,
    Smooth,
    Graph,
    Given,
    Learned,
}

fn centres(text: &str) -> Result<Centres, &'static str> {
    if text == "all" {
        Ok(Centres::All)
    } else {
        text.parse().map(Centres::Count).map_err(|_| "give a number, or `all`")
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let number: f64 = text.trim_end_matches('%').parse().map_err(|_| "give a share, such as 0.95 or 95%")?;
    Ok(if number > 1.0 || text.ends_with('%') { number / 100.0 } else { number })
}

fn validation(text: &str) -> Result<Validation, &'static str> {
    if text == "loo" {
        Ok(Validation::LeaveOneOut)
    } else {
        text.parse().map(Validation::Folds).map_err(|_| "give a number of folds, or `loo`")
    }
}

pub fn run(options: &Options) -> Outcome {
    let coupling = options.coupling_name()?;
    let small_tables =
        [("Matrix", &options.matrix), ("Profile", &options.profile), ("Reading", &options.reading)]
            .map(|(label, path)| (label, path.as_ref()));
    let destinations = [Some(&options.model), options.path.as_ref(), options.report.destination.as_ref()];
    for (index, destination) in
        destinations.iter().enumerate().filter_map(|(index, path)| Some((index, (*path)?)))
    {
        let sources = [Some(&options.data), options.labels.as_ref()]
            .into_iter()
            .chain(small_tables.map(|(_, path)| path));
        check_destination(destination, sources.chain(destinations[..index].iter().copied()))?;
    }
    let (dialect, roles) = (options.table.dialect(), options.roles());
    options.report.check(roles.bag.is_some(), &options.data, dialect)?;
    let background = options.subtraction()?;
    let (data, left_out, settings, trained) = bar::with_bar(|progress| {
        progress.report("reading", 0.0);
        let (data, left_out) = Dataset::read(&options.data, &roles, dialect)?;
        let coupling = coupling.map(|name| options.coupling(name, &data)).transpose()?;
        let settings = options.settings(coupling, background);
        let trained = kernlet::train(&data, &settings, progress)?;
        Ok::<_, Failure>((data, left_out, settings, trained))
    })?;
    if let Some(path) = &options.path {
        kernlet::write_whole(path, path_table(&trained.path).as_bytes())?;
    }
    trained.model.save(&options.model)?;

    let (model, board) = (trained.model.open(), options.board.board);
    if options.report.destination.is_some() {
        let mut page = Report::of_training(&report::title(&options.model), &data, &settings, &trained)?;
        summary::left_out(&data, &left_out).into_iter().for_each(|what| page.record("Left out", what));
        for (label, path) in small_tables {
            path.map_or(Ok(()), |path| page.record_file(label, path))?;
        }
        let reading = Reading { dialect, drop_incomplete: roles.drop_incomplete, labels: roles.labels };
        options.report.write(page, &model, &options.data, &reading)?;
    }
    if options.json {
        let mut report = inspect::describe(&trained.model, board, Cost::of(&model, board));
        report["evaluation"] = json!(trained.assessment.as_ref().map(|assessment| &assessment.evaluation));
        report["outlying"] = json!(trained.assessment.as_ref().map(|assessment| &assessment.outlying));
        report["tradeoffs"] = json!(trained.tradeoffs);
        report["dropped_lines"] = json!(left_out.lines);
        report["unused_columns"] = json!(left_out.columns);
        return crate::print_json(&report);
    }
    let wrote: String =
        destinations.iter().flatten().map(|path| line("wrote", path.display().to_string())).collect();
    Ok(write!(io::stderr(), "{}{wrote}", summary::training(&data, &left_out, &trained, board))?)
}

fn path_table(path: &[PathPoint]) -> String {
    let row = |point: &PathPoint| {
        let lambda = point.lambda.map_or(String::new(), |lambda| format!("{lambda:.4e}"));
        format!(
            "{lambda},{},{:.6e}\n",
            point.iterations.map_or(String::new(), |steps| steps.to_string()),
            point.error
        )
    };
    "lambda,iterations,error\n".to_owned()
        + &path.iter().filter(|point| point.error.is_finite()).map(row).collect::<String>()
}

impl Options {
    fn roles(&self) -> Roles {
        let Self { inputs, outputs, group, task, classify, drop_incomplete, .. } = self;
        Roles {
            inputs: inputs.clone(),
            ignore: self.ignore.clone(),
            categories: self.categories.clone(),
            outputs: outputs.clone(),
            group: group.clone(),
            task: task.clone(),
            bag: self.bag.clone(),
            labels: self.labels.clone(),
            classify: *classify,
            drop_incomplete: *drop_incomplete,
        }
    }

    fn settings(&self, coupling: Option<Arc<dyn Coupling>>, background: Option<Subtraction>) -> Settings {
        let &Self { kernel, width, degree, field, gamma, filter, lambda, iterations, seed, .. } = self;
        let (centres, validation) = (self.centres.unwrap_or_default(), self.validation.unwrap_or_default());
        let (positions, board, assess, path) = (
            self.positions.clone(),
            self.board.board,
            !self.no_assess,
            self.path.is_some() || self.report.destination.is_some(),
        );
        Settings {
            kernel,
            width,
            degree,
            field,
            gamma,
            filter,
            lambda,
            iterations,
            coupling,
            positions,
            background,
            centres,
            plain: self.plain,
            board,
            max_flash: self.max_flash,
            max_cycles: self.max_cycles,
            precision: self.precision,
            coverage: self.coverage.unwrap_or(Settings::default().coverage),
            clusters: self.clusters,
            covariance: self.covariance,
            select: self.select.unwrap_or_default(),
            cluster: self.cluster,
            validation,
            assess,
            path,
            seed,
        }
    }

    fn subtraction(&self) -> kernlet::Result<Option<Subtraction>> {
        let (positions, dialect) = (self.positions.as_deref().unwrap_or_default(), self.table.dialect());
        let profile = self.profile.as_ref().map(|path| background::read_profile(path, positions, dialect));
        let weights = self.reading.as_ref().map(|path| background::read_weights(path, positions, dialect));
        let (profile, weights, calibration) =
            (profile.transpose()?, weights.transpose()?, self.calibration.unwrap_or(1.0));
        Ok((profile.is_some() || weights.is_some()).then_some(Subtraction { profile, weights, calibration }))
    }

    /// An option that belongs to one coupling chooses it.
    fn coupling_name(&self) -> Result<Option<CouplingName>, Failure> {
        use CouplingName::{Common, Given, Graph, Learned, Polynomial, Smooth};
        let mut name = self.coupling;
        let owners = [
            ("similarity", self.similarity.is_some(), Common),
            ("curve-degree", self.curve_degree.is_some(), Polynomial),
            ("length", self.length.is_some(), Smooth),
            ("rank", self.rank.is_some(), Learned),
            ("matrix", self.matrix.is_some(), if name == Some(Graph) { Graph } else { Given }),
        ];
        for (option, _, owner) in owners.into_iter().filter(|(_, given, _)| *given) {
            if *name.get_or_insert(owner) != owner {
                return Err(Failure::Usage(format!(
                    "`--{option}` belongs to another coupling than the one chosen"
                )));
            }
        }
        Ok(name)
    }

    fn coupling(&self, name: CouplingName, data: &Dataset) -> Result<Arc<dyn Coupling>, Failure> {
        let matrix = || {
            let path = self
                .matrix
                .as_ref()
                .ok_or_else(|| Failure::Usage("this coupling needs `--matrix FILE`".into()))?;
            let names = data.tasks().map_or(&data.outputs().names[..], |tasks| tasks.names());
            Ok::<_, Failure>(couplings::read_matrix(path, names, self.table.dialect())?)
        };
        Ok(match name {
            CouplingName::Independent => Arc::new(couplings::Independent),
            CouplingName::Common => Arc::new(couplings::Common { similarity: self.similarity }),
            CouplingName::Parabola => Arc::new(couplings::Polynomial::PARABOLA),
            CouplingName::Polynomial => Arc::new(couplings::Polynomial { degree: self.curve_degree }),
            CouplingName::Smooth => Arc::new(couplings::Smooth { length: self.length }),
            CouplingName::Graph => Arc::new(couplings::Graph(matrix()?)),
            CouplingName::Given => Arc::new(couplings::Given(matrix()?)),
            CouplingName::Learned => Arc::new(couplings::Learned { rank: self.rank }),
        })
    }
}
