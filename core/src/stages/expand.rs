//! Expand: to the values h, as a linear part in the scaled inputs u plus a weighted sum over centres.
//!
//! The centres lie in the space of z, which is u itself or a linear map of it.

use super::{helmholtz, take};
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
    /// The sums that the divergence-free and the curl-free kernel are both made of.
    Helmholtz,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Expand<'a> {
    /// The length of h.
    pub values: usize,
    /// The sets of weights: one, or one for each task.
    pub sets: usize,
    /// The length of z, or 0 if z is u.
    pub axes: usize,
    /// For each eight axes, a row of offsets and a row for each input.
    map: &'a [Row],
    /// For each set and each eight inputs, a row of weights for each value. It may be empty.
    linear: &'a [Row],
    pub kernel: Option<Kernel>,
    pub centres: usize,
    tiles: &'a [Row],
}

impl<'a> Expand<'a> {
    #[cold]
    pub fn open(description: &mut Description<'a>, inputs: usize) -> Option<Self> {
        let mut expand = Self { sets: 1, ..Self::default() };
        if cfg!(feature = "fields")
            && let Some(stage) = description.next(tag::HELMHOLTZ)
        {
            let [centres] = stage.sizes()?;
            let tiles = stage.numbers(centres.div_ceil(TILE), 2 * inputs)?;
            return Some(Self {
                values: 3 * inputs,
                kernel: Some(Kernel::Helmholtz),
                centres,
                tiles,
                ..expand
            });
        }
        if let Some(stage) = description.next(tag::LINEAR) {
            [expand.values, expand.sets] = stage.sizes()?;
            expand.linear = stage.numbers(inputs.div_ceil(TILE), expand.values.checked_mul(expand.sets)?)?;
        }
        let mut axes = inputs;
        if let Some(stage) = description.next(tag::AXES) {
            [axes] = stage.sizes()?;
            (expand.axes, expand.map) = (axes, stage.numbers(axes.div_ceil(TILE), 1 + inputs)?);
        }
        let sum = if let Some(stage) = description.next(tag::GAUSSIAN) {
            Some((stage, Kernel::Gaussian, stage.sizes()?))
        } else if let Some(stage) = description.next(tag::GAUSSIAN_DOT) {
            Some((stage, Kernel::GaussianDot, stage.sizes()?))
        } else if let Some(stage) = description.next(tag::POLYNOMIAL) {
            let [centres, values, sets, degree] =
                stage.sizes().filter(|sizes| sizes[3] <= MAX_DEGREE as usize)?;
            Some((stage, Kernel::Polynomial { degree: degree as u32 }, [centres, values, sets]))
        } else {
            None
        };
        if let Some((stage, kernel, [centres, values, sets])) = sum {
            if expand.values > 0 && (expand.values, expand.sets) != (values, sets) {
                return None;
            }
            let rows =
                values.checked_mul(sets)?.checked_add(axes + usize::from(kernel == Kernel::GaussianDot))?;
            let tiles = stage.numbers(centres.div_ceil(TILE), rows)?;
            expand = Self { values, sets, kernel: Some(kernel), centres, tiles, ..expand };
        }
        Some(expand)
    }

    #[inline(always)]
    pub fn has_linear_part(&self) -> bool {
        !self.linear.is_empty()
    }

    /// Adds to h, given u, ‖u‖² and `room` for z. Fails if that is too little.
    #[inline(always)]
    pub fn run<N: Number>(&self, u: &[N], room: &mut [N], norm: N, task: usize, h: &mut [N]) -> Option<()> {
        let (zero, skipped) = (norm.constant(0.0), if self.sets == 1 { 0 } else { task * h.len() });
        if self.has_linear_part() {
            add_linear_part(self.linear.get(skipped * u.len().div_ceil(TILE)..)?, u, zero, h);
        }
        let (mut z, mut norm) = (u, norm);
        if self.axes > 0 {
            let tiles = room.as_chunks_mut().0.get_mut(..self.axes.div_ceil(TILE))?;
            sweep::affine(self.map, u, tiles);
            (z, norm) = (room.get(..self.axes)?, zero);
            for &coordinate in z {
                norm = norm + coordinate * coordinate;
            }
        }
        self.add_centres(z, norm, skipped, h);
        Some(())
    }

    /// On a chip it stays out of line, so that its loop has the registers to itself.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn add_centres<N: Number>(&self, z: &[N], norm: N, skipped: usize, h: &mut [N]) {
        let zero = norm.constant(0.0);
        let kernel = match self.kernel {
            Some(Kernel::Helmholtz) if cfg!(feature = "fields") => {
                return helmholtz::add(self.tiles, z, zero, h);
            }
            Some(Kernel::Helmholtz) | None => return,
            Some(kernel) => kernel,
        };
        let (offsets, mut rest) = (usize::from(kernel == Kernel::GaussianDot), self.tiles);
        while let Some(tile) = take(&mut rest, offsets + z.len() + self.sets * h.len())
            && let Some((offsets, tile)) = tile.split_at_checked(offsets)
            && let Some((centres, weights)) = tile.split_at_checked(z.len())
            && let Some(weights) = weights.get(skipped..)
            && let Some(weights) = weights.get(..h.len())
        {
            let values = match (kernel, offsets) {
                (Kernel::Polynomial { degree }, _) => {
                    power(sweep::coordinates::<Product, N>(Tile::all(zero), centres, z), degree)
                }
                (_, [offsets]) => exp2(sweep::coordinates::<Product, N>(
                    Tile::of(offsets, norm) - Tile::all(norm),
                    centres,
                    z,
                )),
                _ => exp2(sweep::coordinates::<Nearness, N>(Tile::all(zero), centres, z)),
            };
            sweep::weights(values, weights, h);
        }
    }
}

/// Each eight coordinates of z stand where a tile's kernel values would. Without an FPU it stays out of line,
/// so that its share of the stack is free again when the centres need theirs.
#[cfg_attr(soft_float, inline(never))]
#[cfg_attr(not(soft_float), inline(always))]
fn add_linear_part<N: Number>(mut rows: &[Row], mut z: &[N], zero: N, h: &mut [N]) {
    while let (false, Some(weights)) = (z.is_empty(), take(&mut rows, h.len())) {
        let mut eight = [zero; TILE];
        if let Some((first, rest)) = z.split_first_chunk() {
            (eight, z) = (*first, rest);
        } else {
            for (index, place) in eight.iter_mut().enumerate() {
                *place = *z.get(index).unwrap_or(&zero);
            }
            z = &[];
        }
        sweep::few_weights(Tile(eight), weights, h);
    }
}

/// The 1 is added last, so that a small product is not rounded beside it at every coordinate.
#[inline(always)]
fn power<N: Number>(product: N, degree: u32) -> N {
    let base = product + product.constant(1.0);
    let mut power = base;
    for _ in 1..degree {
        power = power * base;
    }
    power
}
