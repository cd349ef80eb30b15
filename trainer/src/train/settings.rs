//! What the user asks of training. Whatever is left out is tuned by validation.

use std::sync::Arc;

use crate::background::Subtraction;
use crate::couplings::Coupling;
use crate::mixture::Covariance;
use crate::{Board, Family, Filter, Select, Validation};

/// How many centres a model may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Centres {
    /// As many as are worth their cost.
    #[default]
    Auto,
    /// This many, placed by k-means (Nyström's method) or learned. Fewer only if there are fewer distinct rows.
    Count(usize),
    /// Every row: the exact model, whether or not it fits a board.
    All,
}

/// The size of a model's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Precision {
    /// Floating point
    #[value(name = "32")]
    Bits32,
    /// Whole numbers: half the flash, fewer cycles, and no need of an FPU
    #[value(name = "16")]
    Bits16,
}

/// Start from [`Settings::default`], and set what you know.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The kernel.
    pub kernel: Option<Family>,
    /// The kernel's width, in standard deviations of the inputs.
    pub width: Option<f64>,
    /// A polynomial kernel's degree.
    pub degree: Option<u32>,
    /// Takes the outputs as a vector field over the inputs.
    pub field: bool,
    /// A field's divergence-free share, γ.
    pub gamma: Option<f64>,
    /// The filter.
    pub filter: Filter,
    /// The filter's λ, for standardised outputs.
    pub lambda: Option<f64>,
    /// The filter's number of steps.
    pub iterations: Option<u32>,
    /// How the outputs are related, or the tasks if there are any.
    pub coupling: Option<Arc<dyn Coupling>>,
    /// Where each output lies along a curve. The model can then be read at any place between.
    pub positions: Option<Vec<f64>>,
    /// Takes that curve as a background, and says how to read what a scan holds beyond it.
    pub background: Option<Subtraction>,
    /// The size of the model.
    pub centres: Centres,
    /// Keeps to a plain kernel model: no learned centres, no spectra, and as many centres as fit.
    pub plain: bool,
    /// The board that [`Centres::Auto`] has to fit, and whose cycles count.
    pub board: &'static Board,
    /// The most bytes in the model. With either budget the most accurate model is chosen, and with neither
    /// the cheapest within 1% of the best.
    pub max_flash: Option<usize>,
    /// The most cycles of a prediction. For bags, it holds for an item and for finishing.
    pub max_cycles: Option<u64>,
    /// If left out, a budget chooses, and without one it is 32 bits.
    pub precision: Option<Precision>,
    /// The share of new values that each output's interval should cover.
    pub coverage: f64,
    /// For bags, the number of clusters.
    pub clusters: Option<usize>,
    /// Their shape.
    pub covariance: Option<Covariance>,
    /// How the relevant one is picked.
    pub select: Select,
    /// The relevant one itself, counting from 1 as [`BagNotes`](crate::BagNotes) lists them.
    pub cluster: Option<usize>,
    /// How rows are held out.
    pub validation: Validation,
    /// Whether to measure the error on held-out rows, which repeats the training. The intervals need it.
    pub assess: bool,
    /// Whether to keep the chosen model's regularisation path.
    pub path: bool,
    /// The same data, settings and seed give the same file.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kernel: None,
            width: None,
            degree: None,
            field: false,
            gamma: None,
            filter: Filter::ALL[0],
            lambda: None,
            iterations: None,
            coupling: None,
            positions: None,
            background: None,
            centres: Centres::Auto,
            plain: false,
            board: crate::BOARDS[0],
            max_flash: None,
            max_cycles: None,
            precision: None,
            coverage: 0.9,
            clusters: None,
            covariance: None,
            select: Select::Validation,
            cluster: None,
            validation: Validation::Auto,
            assess: true,
            path: false,
            seed: 0,
        }
    }
}
