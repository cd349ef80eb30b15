//! What a board and a budget have room for, known before there is a model.

use kernlet_core::arithmetic::TILE;
use kernlet_core::arithmetic::fixed::GROUP;
use kernlet_core::stages::Kernel;
use kernlet_core::{CodedShape, PoolShape, Shape};

use super::arrange::stage;
use super::guard::MOST_CHECKS;
use super::{DOT_INPUTS, TEST_VECTORS, output_names};
use crate::{Board, Dataset, Family, Preparation, Settings, device};

/// The header, the tags and the sizes.
const DESCRIPTION_BYTES: usize = 200;
const CATEGORIES_TAG_WORDS: usize = 5;
/// The notes, without those of bags.
const NOTES_BYTES: usize = 400;
/// The tag, the notes, the factor and the margin of background subtraction.
const BACKGROUND_BYTES: usize = 160;

/// Each figure that it gives is an upper bound.
#[derive(Clone, Debug)]
pub(crate) struct Room {
    board: &'static Board,
    most_bytes: usize,
    most_cycles: u64,
    /// What all models of this table have in common.
    pub frame: Shape,
    tasks: usize,
    /// Of the names, the description and the notes.
    text_bytes: usize,
}

impl Room {
    pub fn new(data: &Dataset, helmholtz: bool, curve_points: usize, settings: &Settings) -> Self {
        let outputs = output_names(data, helmholtz);
        let tasks = data.tasks().map(|tasks| tasks.names()).unwrap_or_default();
        let columns = [
            data.class_column(),
            data.tasks().map(|tasks| tasks.column()),
            data.bags().map(|bags| bags.column()),
        ];
        let given = data.given_inputs();
        let inputs = given.iter().flat_map(|input| input.categories.iter().chain([&input.name]));
        let names = inputs.chain(&outputs).chain(tasks).map(String::as_str);
        let categorical = given.iter().filter(|input| !input.categories.is_empty()).count();
        let name_bytes =
            names.chain(columns.into_iter().flatten()).map(|name| name.len() + 1 + name.len() / 128);
        let frame = Shape {
            coded: (categorical > 0).then_some(CodedShape { inputs: given.len(), categorical }),
            inputs: data.inputs().names.len(),
            checks: GROUP,
            values: outputs.len(),
            sets: tasks.len().max(1),
            mixes_by_scale: !helmholtz,
            outputs: outputs.len(),
            classifies: data.class_column().is_some(),
            curve_points,
            subtracts: settings.background.is_some(),
            ..Shape::default()
        };
        let slot = kernlet_firmware::slot::capacity(settings.board);
        Self {
            board: settings.board,
            most_bytes: settings.max_flash.map_or(slot, |most| most.min(slot)),
            most_cycles: settings.max_cycles.unwrap_or(u64::MAX),
            frame,
            tasks: frame.sets,
            text_bytes: DESCRIPTION_BYTES + NOTES_BYTES + name_bytes.sum::<usize>(),
        }
    }

    /// For the regressor behind a pool, whose notes take so many bytes.
    pub fn pooled(&self, pool: PoolShape, rates: usize, notes_bytes: usize) -> Self {
        const POOL_TAGS: usize = 48;
        let frame = Shape { pool: Some(pool), inputs: pool.inputs + rates, ..self.frame };
        Self { frame, text_bytes: self.text_bytes + POOL_TAGS + notes_bytes, ..self.clone() }
    }

    /// For inputs that are prepared in this way.
    pub fn prepared(&self, preparation: Preparation) -> Self {
        Self { frame: Shape { normalises: preparation.normalises(), ..self.frame }, ..self.clone() }
    }

    /// What the board alone has room for.
    pub fn without_budget(&self) -> Self {
        Self {
            most_bytes: kernlet_firmware::slot::capacity(self.board),
            most_cycles: u64::MAX,
            ..self.clone()
        }
    }

    /// The smallest model with this kernel and nothing else, at full rank.
    pub fn plain(&self, family: Family, degree: u32) -> Shape {
        let kernel = stage(family, degree);
        Shape { kernel, linear: kernel.is_none(), centres: kernel.map_or(0, |_| TILE), ..self.frame }
    }

    pub fn flash_bytes(&self, shape: &Shape) -> usize {
        let &Shape { inputs, outputs, values, sets, .. } = shape;
        let (axes, pairs, tiles) =
            (shape.axes.unwrap_or(inputs), inputs.div_ceil(2), shape.centres.div_ceil(TILE));
        let (linear, project, tile) = if shape.half {
            let project = shape
                .axes
                .map_or(pairs.next_multiple_of(GROUP), |axes| axes.next_multiple_of(GROUP) * (1 + pairs));
            let tile = TILE * (1 + axes.div_ceil(2)) + GROUP * values * sets;
            (sets * values.next_multiple_of(GROUP) * pairs, project, tile)
        } else {
            let project =
                2 * inputs + shape.axes.map_or(0, |axes| axes.next_multiple_of(TILE) * (1 + inputs));
            let rows = match shape.kernel {
                Some(Kernel::Helmholtz) => 2 * inputs,
                Some(Kernel::Polynomial { .. }) => axes + values * sets,
                _ => usize::from(axes >= DOT_INPUTS) + axes + values * sets,
            };
            (sets * values * inputs.next_multiple_of(TILE), project, TILE * rows)
        };
        let pool = shape
            .pool
            .map_or(0, |pool| 2 * pool.inputs + pool.clusters.next_multiple_of(TILE) * pool.tile_rows());
        let coded =
            shape.coded.map_or(0, |coded| CATEGORIES_TAG_WORDS + coded.inputs.next_multiple_of(GROUP));
        let guard = 2 * inputs + shape.checks * (2 + pairs);
        let mix = self.tasks
            * if shape.mixes_by_scale { 2 * outputs } else { outputs.next_multiple_of(TILE) * (1 + values) };
        let read = (usize::from(!shape.classifies) + usize::from(shape.curve_points > 0)) * outputs;
        let background = usize::from(shape.subtracts) * (BACKGROUND_BYTES + 8 * outputs);
        let expand = usize::from(shape.linear) * linear + project + tiles * tile;
        self.text_bytes
            + background
            + 4 * (coded + pool + guard + expand + mix + read + TEST_VECTORS * (inputs + outputs))
    }

    /// For a model of bags, those of an item or of finishing, whichever are more.
    pub fn cycles(&self, shape: &Shape) -> u64 {
        device::worst_cycles(shape, self.board).max(device::worst_item_cycles(shape, self.board).unwrap_or(0))
    }

    pub fn fits(&self, shape: &Shape) -> bool {
        self.flash_bytes(shape) <= self.most_bytes
            && self.cycles(shape) <= self.most_cycles
            && shape.inputs + shape.scratch_words() <= self.board.working_words
    }

    /// The most centres that a model of this shape can have.
    pub fn most_centres(&self, shape: Shape) -> usize {
        let with = |tiles: usize| self.fits(&Shape { centres: tiles * TILE, ..shape });
        let step = |tiles: usize, bit: u32| if with(tiles | 1 << bit) { tiles | 1 << bit } else { tiles };
        TILE * (0..16).rev().fold(0, step)
    }

    /// Whether the mix can have a lower rank than the outputs' number.
    pub fn can_reduce(&self) -> bool {
        self.tasks == 1 && self.frame.mixes_by_scale
    }

    /// The same shape, with a mix of this rank.
    pub fn at_rank(&self, shape: Shape, rank: usize) -> Shape {
        let values = if self.can_reduce() { rank.min(shape.outputs) } else { shape.outputs };
        Shape { values, mixes_by_scale: self.frame.mixes_by_scale && values == shape.outputs, ..shape }
    }

    /// The guard watches more directions while they are a small part of the cycles, and fit.
    pub fn with_checks(&self, shape: Shape) -> Shape {
        const SHARE: f64 = 0.03;
        let least = Shape { checks: GROUP, ..shape };
        let most = (1.0 + SHARE) * device::worst_cycles(&least, self.board) as f64;
        let counts = (2 * GROUP..=MOST_CHECKS.min(shape.inputs.next_multiple_of(GROUP))).step_by(GROUP);
        let is_affordable =
            |shape: &Shape| device::worst_cycles(shape, self.board) as f64 <= most && self.fits(shape);
        counts.map(|checks| Shape { checks, ..shape }).take_while(is_affordable).last().unwrap_or(least)
    }

    /// By what factor a shape is over the tightest limit.
    pub fn excess(&self, shape: &Shape) -> f64 {
        (self.flash_bytes(shape) as f64 / self.most_bytes as f64)
            .max(self.cycles(shape) as f64 / self.most_cycles as f64)
    }
}
