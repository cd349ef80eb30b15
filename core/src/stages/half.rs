//! Project and expand for a 16-bit model: from the guard's clamped inputs to h, in whole numbers.
//!
//! A squared distance is ‖c‖² + ‖z‖² − 2c·z, which in whole numbers does not cancel.

use super::take;
use crate::arithmetic::TILE;
use crate::arithmetic::dual::multiply_add;
use crate::arithmetic::fixed::{self, GROUP, Quad};
use crate::format::{Description, tag};

#[derive(Clone, Debug, Default)]
pub(crate) struct Half<'a> {
    pub values: usize,
    pub sets: usize,
    pub centres: usize,
    /// The length of z, or 0 if each input is scaled by itself.
    pub axes: u16,
    /// No coordinate of z is larger than this, if a matrix gives it.
    limit: i16,
    /// To the right, of z, of the linear part, of a squared distance and of a tile's weighted sum.
    shifts: [u8; 4],
    /// A gain for each input, or for each four axes their offsets and a row for each two inputs.
    project: &'a [Quad],
    /// For each set and each four values, a row for each two inputs. It may be empty.
    pub linear: &'a [Quad],
    /// For each eight centres: twice four offsets with a row for each two axes, then the weights.
    tiles: &'a [Quad],
}

impl<'a> Half<'a> {
    /// The stages of a model that has no `project`.
    #[cold]
    pub fn open(description: &mut Description<'a>, inputs: usize) -> Option<Self> {
        let (mut half, pairs) = (Self::default(), inputs.div_ceil(2));
        let shift = |bits: usize| (bits < 32).then_some(bits as u8);
        if let Some(stage) = description.next(tag::LINEAR_16) {
            let [values, sets, bits] = stage.counts().filter(|counts| counts[0] > 0)?;
            half.linear = stage.quads(values.div_ceil(GROUP).checked_mul(sets)?, pairs)?;
            (half.values, half.sets, half.shifts[1]) = (values, sets, shift(bits)?);
        }
        let axes = if let Some(stage) = description.next(tag::AXES_16) {
            let [axes, bits, limit] = stage.counts().filter(|counts| counts[0] > 0)?;
            half.project = stage.quads(axes.div_ceil(GROUP), 1 + pairs)?;
            (half.axes, half.shifts[0], half.limit) =
                (axes.try_into().ok()?, shift(bits)?, limit.try_into().ok()?);
            axes
        } else if let Some(stage) = description.next(tag::PROJECT_16) {
            half.project = stage.quads(pairs.div_ceil(GROUP), 1)?;
            inputs
        } else {
            return Some(half);
        };
        let stage = description.next(tag::GAUSSIAN_16)?;
        let [centres, values, sets, distance_bits, sum_bits] = stage.counts()?;
        if centres == 0 || (half.values > 0 && (half.values, half.sets) != (values, sets)) {
            return None;
        }
        let rows = values.checked_mul(sets)?.checked_add(2 * (1 + axes.div_ceil(2)))?;
        (half.shifts[2], half.shifts[3]) = (shift(distance_bits)?, shift(sum_bits)?);
        Some(Self { values, sets, centres, tiles: stage.quads(centres.div_ceil(TILE), rows)?, ..half })
    }

    /// Writes h, given the inputs in `pairs` and `room` for z. Fails if that is too little.
    #[inline(always)]
    pub fn run(&self, pairs: &[i32], room: &mut [i32], task: usize, h: &mut [i32]) -> Option<()> {
        let set = if self.sets == 1 { 0 } else { task };
        let mut rows = self.linear.get(set * h.len().div_ceil(GROUP) * pairs.len()..).unwrap_or_default();
        for h in h.chunks_mut(GROUP) {
            let sums =
                take(&mut rows, pairs.len()).map_or([0; GROUP], |rows| fixed::dots([0; GROUP], rows, pairs));
            for (h, sum) in h.iter_mut().zip(sums) {
                *h = sum.wrapping_shr(self.shifts[1].into());
            }
        }
        if self.centres > 0 {
            let z = if self.axes == 0 { self.scale(pairs, room) } else { self.turn(pairs, room) }?;
            self.add_centres(z, set * h.len(), h);
        }
        Some(())
    }

    #[inline(always)]
    fn scale<'z>(&self, pairs: &[i32], room: &'z mut [i32]) -> Option<&'z [i32]> {
        let z = room.get_mut(..pairs.len())?;
        for ((z, &pair), &gains) in z.iter_mut().zip(pairs).zip(self.project.as_flattened()) {
            let (low, high) =
                (i32::from(pair as i16) * i32::from(gains as i16), (pair >> 16) * (gains >> 16));
            *z = (low.cast_unsigned() >> 16).cast_signed() | high & !0xffff;
        }
        Some(z)
    }

    #[inline(always)]
    fn turn<'z>(&self, pairs: &[i32], room: &'z mut [i32]) -> Option<&'z [i32]> {
        let (mut rest, limit) = (self.project, i32::from(self.limit));
        for z in room.as_chunks_mut().0.get_mut(..usize::from(self.axes).div_ceil(GROUP))? {
            let (offsets, rows) = take(&mut rest, 1 + pairs.len())?.split_first()?;
            let narrow = |sum: i32| sum.wrapping_shr(self.shifts[0].into()).min(limit).max(-limit);
            let [a, b, c, d] = fixed::dots(*offsets, rows, pairs);
            *z = [narrow(a) & 0xffff | narrow(b) << 16, narrow(c) & 0xffff | narrow(d) << 16];
        }
        room.get(..usize::from(self.axes).div_ceil(2))
    }

    /// On a chip it stays out of line, so that its loops have the registers to themselves.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn add_centres(&self, z: &[i32], skipped: usize, h: &mut [i32]) {
        let norm = z.iter().fold(1, |sum, &pair| multiply_add(pair, pair, sum)).cast_unsigned() / 2;
        let (distance_bits, sum_bits) = (u32::from(self.shifts[2] % 32), u32::from(self.shifts[3] % 32));
        let (mut rest, weights) = (self.tiles, self.sets * h.len());
        while let Some(tile) = take(&mut rest, 2 + 2 * z.len() + weights)
            && let Some((first, tile)) = tile.split_at_checked(1 + z.len())
            && let Some((second, tile)) = tile.split_at_checked(1 + z.len())
            && let Some(weights) = tile.get(skipped..)
        {
            let [low, high] = kernel_values(first, z, norm, distance_bits);
            let [third, fourth] = kernel_values(second, z, norm, distance_bits);
            for (h, &[a, b, c, d]) in h.iter_mut().zip(weights) {
                let sum = multiply_add(b, high, multiply_add(a, low, 0));
                *h = h.wrapping_add(multiply_add(d, fourth, multiply_add(c, third, sum)) >> sum_bits);
            }
        }
    }
}

/// Of four centres, in two pairs. `norm` is ‖z‖² / 2, and a centre's offset is −‖c‖² / 2.
#[inline(always)]
fn kernel_values(centres: &[Quad], z: &[i32], norm: u32, shift: u32) -> [i32; 2] {
    let [offsets, rows @ ..] = centres else { return [0; 2] };
    let value = |sum: i32| fixed::exp2(norm.wrapping_sub(sum.cast_unsigned()) >> shift);
    let [a, b, c, d] = fixed::dots(*offsets, rows, z);
    [value(a) | value(b) << 16, value(c) | value(d) << 16]
}
