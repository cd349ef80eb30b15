//! Categories: an input that is the index of a name becomes a 0 or a 1 for each name but the first.

use crate::Error;
use crate::arithmetic::fixed::GROUP;
use crate::format::{Description, Names, tag};

/// How many numbers an input with so many `categories` becomes. A plain number has none, and stays one.
///
/// The first category is all zeros. A number of its own would only repeat the others, and cost cycles.
#[inline(always)]
pub fn indicators(categories: usize) -> usize {
    categories.max(2) - 1
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Categories<'a> {
    /// The names of one input's categories after another's, as the file has them.
    pub names: &'a [u8],
    /// For each input, its number of categories. Empty if the model has no such stage.
    pub counts: &'a [u32],
    /// The numbers that all the inputs become.
    pub width: usize,
}

impl<'a> Categories<'a> {
    #[cold]
    #[cfg_attr(not(feature = "categories"), expect(dead_code))]
    pub fn open(description: &mut Description<'a>, inputs: usize) -> Option<Self> {
        let Some(stage) = description.next(tag::CATEGORIES) else { return Some(Self::default()) };
        let counts = bytemuck::must_cast_slice(stage.quads(inputs.div_ceil(GROUP), 1)?.as_flattened());
        let (counts, mut unclaimed, mut width): (&[u32], _, _) =
            (counts.get(..inputs)?, Names::new(stage.settings)?.len(), 0);
        for &count in counts {
            unclaimed = unclaimed.checked_sub(count as usize)?;
            width += indicators(count as usize);
        }
        (unclaimed == 0).then_some(Self { names: stage.settings, counts, width })
    }

    /// The names of one input's categories.
    pub fn of(&self, input: usize) -> Names<'a> {
        let Some((&count, before)) = self.counts.get(..=input).and_then(<[_]>::split_last) else {
            return Names::default();
        };
        let start = before.iter().map(|&count| count as usize).sum();
        Names::new(self.names).filter(|_| count > 0).unwrap_or_default().part(start, count as usize)
    }

    /// Writes what the `inputs` become to `row`.
    #[inline(never)]
    pub fn run(&self, inputs: &[f32], mut row: &mut [f32]) -> Result<(), Error> {
        for (index, (&input, &categories)) in inputs.iter().zip(self.counts).enumerate() {
            let places = row.split_off_mut(..indicators(categories as usize)).ok_or(Error::Malformed)?;
            if let (0, [place]) = (categories, &mut *places) {
                *place = input;
                continue;
            }
            let chosen = input as u32;
            if chosen >= categories || chosen as f32 != input {
                return Err(Error::Category { index: index as u32, categories });
            }
            for (place, own) in places.iter_mut().zip(1..categories.max(2)) {
                *place = f32::from_bits(if own == chosen { 1f32.to_bits() } else { 0 });
            }
        }
        Ok(())
    }
}
