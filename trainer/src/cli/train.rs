//! `kernlet train`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kernlet::couplings::{self, Coupling};
use kernlet::device::Cost;
use kernlet::{Centres, Dataset, Error, Family, Filter, PathPoint, Roles, Settings, Trained, Validation};
use serde_json::json;

use crate::arguments::{BoardOption, TableOptions, one_of};
use crate::text::{self, line, plural};
use crate::{Failure, Outcome, bar, inspect};

const ROWS: &str = "What the rows are";
const FIT: &str = "What to fit (tuned by validation if left out)";
const COUPLING: &str = "How the outputs, or the tasks, are related (tuned if left out)";
const COST: &str = "What it may cost";
const VALIDATION: &str = "Validation";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  kernlet train examples/tecator.csv --outputs 'y_*' -o tecator.kern")]
pub struct Options {
    /// A CSV or TSV table, with a row for each example
    data: PathBuf,
    /// The columns to predict: names or globs, separated by commas
    #[arg(long, value_name = "COLS", value_delimiter = ',', required = true)]
    outputs: Vec<String>,
    /// The columns to predict from [default: all that have no other role]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    inputs: Vec<String>,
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

    /// The number of centres, or `all` for the exact model [default: as many as fit the board]
    #[arg(long, value_name = "N|all", value_parser = centres, help_heading = COST)]
    centres: Option<Centres>,
    #[command(flatten, next_help_heading = COST)]
    board: BoardOption,

    /// This many folds, or `loo` for leave-one-out, both for tuning and around it for the reported error
    #[arg(long, value_name = "K|loo", value_parser = validation, help_heading = VALIDATION)]
    validation: Option<Validation>,
    /// Do not measure the error on held-out rows, which takes most of the time on a small table
    #[arg(long, help_heading = VALIDATION)]
    no_assess: bool,
    /// Write the chosen model's regularisation path here, as CSV
    #[arg(long, value_name = "FILE", help_heading = VALIDATION)]
    path: Option<PathBuf>,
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

fn validation(text: &str) -> Result<Validation, &'static str> {
    if text == "loo" {
        Ok(Validation::LeaveOneOut)
    } else {
        text.parse().map(Validation::Folds).map_err(|_| "give a number of folds, or `loo`")
    }
}

pub fn run(options: &Options) -> Outcome {
    let coupling = options.coupling_name()?;
    for destination in [Some(&options.model), options.path.as_ref()].into_iter().flatten() {
        options.check_destination(destination)?;
    }
    let (data, dropped, trained) = bar::with_bar(|progress| {
        progress.report("reading", 0.0);
        let (data, dropped) = Dataset::read(&options.data, &options.roles(), options.table.dialect())?;
        let coupling = coupling.map(|name| options.coupling(name, &data)).transpose()?;
        let trained = kernlet::train(&data, &options.settings(coupling), progress)?;
        Ok::<_, Failure>((data, dropped, trained))
    })?;
    if let Some(path) = &options.path {
        kernlet::write_whole(path, path_table(&trained.path).as_bytes())?;
    }
    trained.model.save(&options.model)?;

    let (model, board) = (trained.model.open(), options.board.board);
    if options.json {
        let mut report = inspect::describe(&trained.model, board, Cost::of(&model, board));
        report["evaluation"] = json!(trained.assessment.map(|assessment| assessment.evaluation));
        report["dropped_lines"] = json!(dropped);
        return crate::print_json(&report);
    }
    Ok(write!(io::stderr(), "{}", summary(options, &data, &dropped, &trained))?)
}

fn summary(options: &Options, data: &Dataset, dropped: &[u64], trained: &Trained) -> String {
    let (model, board) = (trained.model.open(), options.board.board);
    let outputs =
        plural(data.outputs().names.len(), if data.class_column().is_some() { "class" } else { "output" });
    let mut text = line(
        "data",
        format!("{}, {}, {outputs}", plural(data.len(), "row"), plural(model.inputs().len(), "input")),
    );
    let missing = data.outputs().values.iter().filter(|y| y.is_nan()).count();
    if missing > 0 {
        text += &line("", format!("{} among the outputs", plural(missing, "empty cell")));
    }
    if let Some(first) = dropped.first() {
        text += &line(
            "",
            format!(
                "{} left out for lack of an input or of any output, the first on line {first}",
                plural(dropped.len(), "row")
            ),
        );
    }
    if let Some(notes) = trained.model.notes() {
        text += &text::choices(&model, &notes);
        text.extend(notes.held_out.as_ref().map(text::held_out));
    }
    text.extend(trained.assessment.as_ref().map(|assessment| text::details(&assessment.evaluation)));
    text + &text::cost(&model, board, Cost::of(&model, board), "estimated")
        + &line("wrote", options.model.display().to_string())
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
            outputs: outputs.clone(),
            group: group.clone(),
            task: task.clone(),
            classify: *classify,
            drop_incomplete: *drop_incomplete,
        }
    }

    fn settings(&self, coupling: Option<Arc<dyn Coupling>>) -> Settings {
        let &Self { kernel, width, degree, field, gamma, filter, lambda, iterations, seed, .. } = self;
        let (centres, validation) = (self.centres.unwrap_or_default(), self.validation.unwrap_or_default());
        let (positions, board, assess, path) =
            (self.positions.clone(), self.board.board, !self.no_assess, self.path.is_some());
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
            centres,
            board,
            validation,
            assess,
            path,
            seed,
        }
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
            Ok::<_, Failure>(couplings::read_matrix(path, names, Default::default())?)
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

    /// Finds out before the work, not after it, that its result has nowhere to go or would replace its input.
    fn check_destination(&self, destination: &Path) -> Outcome {
        let sources = [Some(&self.data), self.matrix.as_ref()]
            .into_iter()
            .flatten()
            .flat_map(|source| source.canonicalize());
        if destination
            .canonicalize()
            .is_ok_and(|destination| sources.into_iter().any(|source| source == destination))
        {
            return Err(Failure::Usage(format!(
                "{} is an input, and would be overwritten",
                destination.display()
            )));
        }
        let folder =
            destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        folder.metadata().map_err(Error::file(folder))?;
        Ok(())
    }
}
