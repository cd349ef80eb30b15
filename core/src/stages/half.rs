//! Project and expand for a 16-bit model: from the guard's clamped inputs to h, in whole numbers.
//!
//! A squared distance is ‖c‖² + ‖z‖² − 2c·z, which in whole numbers does not cancel.

use super::take;
use crate::arithmetic::TILE;
use crate::arithmetic::dual::{dots, multiply_add, weigh};
use crate::arithmetic::fixed::{GROUP, Quad, exp2, high_halves};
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
        if centres == 0
            || distance_bits == 0
            || (half.values > 0 && (half.values, half.sets) != (values, sets))
        {
            return None;
        }
        let rows = values.checked_mul(sets)?.checked_add(2 * (1 + axes.div_ceil(2)))?;
        (half.shifts[2], half.shifts[3]) = (shift(distance_bits)?, shift(sum_bits)?);
        Some(Self { values, sets, centres, tiles: stage.quads(centres.div_ceil(TILE), rows)?, ..half })
    }

    /// Writes h, given the inputs in `pairs` and `room` for z. Fails if that is too little.
    #[inline(always)]
    pub fn run(&self, pairs: &[i32], room: &mut [i32], task: usize, h: &mut [Quad]) -> Option<()> {
        let set = if self.sets == 1 { 0 } else { task };
        if self.linear.is_empty() {
            // Hidden, or the compiler would call a slower routine.
            h.fill([core::hint::black_box(0); GROUP]);
        } else {
            let (mut rest, shift) = (self.linear.get(set * h.len() * pairs.len()..)?, self.shifts[1] % 32);
            for h in &mut *h {
                let [a, b, c, d] = dots([0; GROUP], take(&mut rest, pairs.len())?, pairs);
                *h = [a >> shift, b >> shift, c >> shift, d >> shift];
            }
        }
        if self.centres > 0 {
            let (z, norm) = if self.axes == 0 { self.scale(pairs, room) } else { self.turn(pairs, room) }?;
            let h = h.as_flattened_mut().get_mut(..self.values)?;
            self.add_centres(z, norm.cast_unsigned() / 2, set * h.len(), h)?;
        }
        Some(())
    }

    /// Gives z and ‖z‖² + 1.
    #[inline(always)]
    fn scale<'z>(&self, pairs: &[i32], room: &'z mut [i32]) -> Option<(&'z [i32], i32)> {
        let (z, gains) = (room.get_mut(..pairs.len())?, self.project.as_flattened().get(..pairs.len())?);
        let mut norm = 1;
        for ((z, &pair), &gains) in z.iter_mut().zip(pairs).zip(gains) {
            *z = high_halves(i32::from(pair as i16) * i32::from(gains as i16), (pair >> 16) * (gains >> 16));
            norm = multiply_add(*z, *z, norm);
        }
        Some((z, norm))
    }

    /// The same, through the matrix. Its padding gives zeros.
    #[inline(always)]
    fn turn<'z>(&self, pairs: &[i32], room: &'z mut [i32]) -> Option<(&'z [i32], i32)> {
        let (mut rest, limit, mut norm) = (self.project, i32::from(self.limit), 1);
        for z in room.as_chunks_mut().0.get_mut(..usize::from(self.axes).div_ceil(GROUP))? {
            let (offsets, rows) = take(&mut rest, 1 + pairs.len())?.split_first()?;
            let narrow = |sum: i32| (sum >> (self.shifts[0] % 32)).min(limit).max(-limit);
            let [a, b, c, d] = dots(*offsets, rows, pairs);
            *z = [narrow(a) & 0xffff | narrow(b) << 16, narrow(c) & 0xffff | narrow(d) << 16];
            norm = multiply_add(z[1], z[1], multiply_add(z[0], z[0], norm));
        }
        Some((room.get(..usize::from(self.axes).div_ceil(2))?, norm))
    }

    /// `norm` is ‖z‖² / 2. On a chip it stays out of line, so that its loops have the registers to themselves.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn add_centres(&self, z: &[i32], norm: u32, skipped: usize, h: &mut [i32]) -> Option<()> {
        let (distance_bits, sum_bits) = (self.shifts[2] % 32, u32::from(self.shifts[3] % 32));
        let (mut rest, weights) = (self.tiles, self.sets * h.len());
        // Checked once here, so that the loop checks nothing.
        if z.is_empty()
            || h.is_empty()
            || weights > usize::MAX / 16
            || skipped > weights
            || weights - skipped < h.len()
        {
            return None;
        }
        while let Some(tile) = take(&mut rest, 2 + 2 * z.len() + weights) {
            let (first, tile) = tile.split_at_checked(1 + z.len())?;
            let (second, tile) = tile.split_at_checked(1 + z.len())?;
            let [low, high] = kernel_values(first, z, norm, distance_bits)?;
            let [third, fourth] = kernel_values(second, z, norm, distance_bits)?;
            weigh([low, high, third, fourth], tile.get(skipped..)?, sum_bits, h);
        }
        Some(())
    }
}

/// Of four centres, in two pairs. A centre's offset is −‖c‖² / 2.
#[inline(always)]
fn kernel_values(centres: &[Quad], z: &[i32], norm: u32, shift: u8) -> Option<[i32; 2]> {
    let (offsets, rows) = centres.split_first()?;
    let value = |sum: i32| exp2((norm.wrapping_sub(sum.cast_unsigned()) >> shift).cast_signed());
    let [a, b, c, d] = dots(*offsets, rows, z);
    Some([high_halves(value(a), value(b)), high_halves(value(c), value(d))])
}
