//! Expand: from z to the values h, as a linear part plus a weighted sum over centres.

use crate::arithmetic::sweep::{self, Nearness, Product};
use crate::arithmetic::{Number, Row, TILE, Tile, exp2};
use crate::format::{Description, tag};

/// The highest degree of a polynomial kernel.
pub const MAX_DEGREE: u32 = 8;

/// How a centre c and the point z give a kernel value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// 2^(−‖z − c‖²).
    Gaussian,
    /// The same function as 2^(−‖c‖² − ‖z‖² + 2c·z). It saves a subtraction a coordinate, but
    /// cancels far from the origin, so the trainer chooses it only where it has measured no loss.
    GaussianDot,
    /// (1 + c·z)^degree.
    Polynomial {
        /// From 1 to [`MAX_DEGREE`].
        degree: u32,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Expand<'a> {
    pub values: usize,
    /// For each eight inputs, a row of weights for each value. Empty if there is no linear part.
    pub linear: &'a [Row],
    pub kernel: Option<Kernel>,
    pub centres: usize,
    tiles: &'a [Row],
}

impl<'a> Expand<'a> {
    pub fn open(description: &mut Description<'a>, inputs: usize) -> Option<Self> {
        let mut expand = Self { values: 0, linear: &[], kernel: None, centres: 0, tiles: &[] };
        if let Some(stage) = description.next(tag::LINEAR) {
            [expand.values] = stage.sizes()?;
            expand.linear = stage.numbers(inputs.div_ceil(TILE), expand.values)?;
        }
        let (stage, kernel, [centres, values]) = if let Some(stage) = description.next(tag::GAUSSIAN) {
            (stage, Kernel::Gaussian, stage.sizes()?)
        } else if let Some(stage) = description.next(tag::GAUSSIAN_DOT) {
            (stage, Kernel::GaussianDot, stage.sizes()?)
        } else if let Some(stage) = description.next(tag::POLYNOMIAL) {
            let [centres, values, degree] = stage.sizes().filter(|sizes| sizes[2] <= MAX_DEGREE as usize)?;
            (stage, Kernel::Polynomial { degree: degree as u32 }, [centres, values])
        } else {
            return (expand.values > 0).then_some(expand);
        };
        let rows = (inputs + usize::from(kernel == Kernel::GaussianDot)).checked_add(values)?;
        let tiles = stage.numbers(centres.div_ceil(TILE), rows)?;
        (expand.values == 0 || expand.values == values).then_some(Self { values, kernel: Some(kernel), centres, tiles, ..expand })
    }

    /// Writes h, given z and ‖z‖².
    #[inline(always)]
    pub fn run<N: Number>(&self, z: &[N], norm: N, h: &mut [N]) {
        let zero = norm.constant(0.0);
        h.fill(zero);
        if !self.linear.is_empty() {
            self.add_linear_part(z, zero, h);
        }
        let Some(kernel) = self.kernel else { return };
        let (offsets, mut rest) = (usize::from(kernel == Kernel::GaussianDot), self.tiles);
        while let Some(tile) = take(&mut rest, offsets + z.len() + h.len())
            && let Some((offsets, tile)) = tile.split_at_checked(offsets)
            && let Some((centres, weights)) = tile.split_at_checked(z.len())
        {
            let sums = if kernel == Kernel::Gaussian {
                sweep::coordinates::<Nearness, N>(Tile::all(zero), centres, z)
            } else {
                let start = match offsets {
                    [offsets] => Tile::of(offsets, norm) - Tile::all(norm),
                    _ => Tile::all(norm.constant(1.0)),
                };
                sweep::coordinates::<Product, N>(start, centres, z)
            };
            let values = if let Kernel::Polynomial { degree } = kernel { power(sums, degree) } else { exp2(sums) };
            sweep::weights(values, weights, h);
        }
    }

    /// Each eight coordinates of z stand where a tile's kernel values would.
    #[inline(always)]
    fn add_linear_part<N: Number>(&self, z: &[N], zero: N, h: &mut [N]) {
        let (whole, last) = z.as_chunks::<TILE>();
        let mut padded = [zero; TILE];
        for (padded, last) in padded.iter_mut().zip(last) {
            *padded = *last;
        }
        let (mut whole, mut rest) = (whole.iter(), self.linear);
        while let Some(weights) = take(&mut rest, h.len()) {
            sweep::few_weights(Tile(*whole.next().unwrap_or(&padded)), weights, h);
        }
    }
}

#[inline(always)]
fn power<N: Number>(base: N, degree: u32) -> N {
    let mut power = base;
    for _ in 1..degree {
        power = power * base;
    }
    power
}

/// Cuts `count` rows off the front.
#[inline(always)]
pub(super) fn take<'a>(rows: &mut &'a [Row], count: usize) -> Option<&'a [Row]> {
    let (front, rest) = rows.split_at_checked(count)?;
    *rows = rest;
    Some(front)
}
