//! A list of names, read in place from the model.

use super::description::{take_bytes, take_size};

/// The names of a model's inputs, outputs, tasks or categories, in order.
#[derive(Clone, Debug, Default)]
pub struct Names<'a> {
    count: usize,
    encoded: &'a [u8],
}

impl<'a> Names<'a> {
    /// Checks that `encoded` is a postcard sequence of one string or more.
    #[inline(never)]
    pub(crate) fn new(mut encoded: &'a [u8]) -> Option<Self> {
        let count = take_size(&mut encoded)?;
        let mut rest = encoded;
        for _ in 0..count {
            take_bytes(&mut rest)?;
        }
        (count > 0 && rest.is_empty()).then_some(Self { count, encoded })
    }

    /// So many of them, from `start`.
    pub(crate) fn part(mut self, start: usize, count: usize) -> Self {
        self.by_ref().take(start).for_each(drop);
        Self { count: count.min(self.count), ..self }
    }
}

impl<'a> Iterator for Names<'a> {
    type Item = &'a str;

    /// UTF-8 is checked only here, so that a program that reads no names does not pay for it.
    fn next(&mut self) -> Option<&'a str> {
        self.count = self.count.checked_sub(1)?;
        Some(str::from_utf8(take_bytes(&mut self.encoded)?).unwrap_or_default())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Names<'_> {
    fn len(&self) -> usize {
        self.count
    }
}
