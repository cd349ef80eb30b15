//! What the user asks of training. Whatever is left out is tuned by validation.

use std::sync::Arc;

use crate::couplings::Coupling;
use crate::{Board, Family, Filter, Validation};

/// How many centres a model may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Centres {
    /// Every row, if that fits the board and trains quickly. Otherwise as many as do.
    #[default]
    Auto,
    /// This many, placed by k-means (Nyström's method). Fewer only if there are fewer distinct rows.
    Count(usize),
    /// Every row: the exact model, whether or not it fits a board.
    All,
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
    /// The size of the model.
    pub centres: Centres,
    /// The board that [`Centres::Auto`] has to fit.
    pub board: &'static Board,
    /// How rows are held out.
    pub validation: Validation,
    /// Whether to measure the error on held-out rows, which repeats the training.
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
            centres: Centres::Auto,
            board: crate::BOARDS[0],
            validation: Validation::Auto,
            assess: true,
            path: false,
            seed: 0,
        }
    }
}
