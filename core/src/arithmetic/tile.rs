//! Eight numbers side by side, one for each centre of a tile.
//!
//! An operation runs over all eight before the next begins. No instruction then waits for the one
//! before it, which on a Cortex-M4 would cost a cycle.

use core::ops::{Add, Mul, Sub};

use super::Number;

/// The number of centres in a tile.
pub const TILE: usize = 8;

/// One coordinate, or one weight, of each centre of a tile.
pub type Row = [f32; TILE];

#[derive(Clone, Copy)]
pub(crate) struct Tile<N>(pub [N; TILE]);

/// A tile whose element `i` is `$element`. Written out, since a closure would not be inlined by force.
macro_rules! tile {
    ($i:ident => $element:expr) => {
        tile!($i => $element; 0 1 2 3 4 5 6 7)
    };
    ($i:ident => $element:expr; $($index:literal)*) => {
        Tile([$({ let $i = $index; $element }),*])
    };
}

impl<N: Number> Tile<N> {
    #[inline(always)]
    pub fn all(value: N) -> Self {
        Self([value; TILE])
    }

    /// The model's numbers, as numbers of the same kind as `like`.
    #[inline(always)]
    pub fn of(row: &Row, like: N) -> Self {
        tile!(i => like.constant(row[i]))
    }

    /// `total` plus all eight, in a fixed tree. The total joins early, where it fills a wait.
    #[inline(always)]
    pub fn added_to(self, total: N) -> N {
        let [a, b, c, d, e, f, g, h] = self.0;
        let (ae, bf, cg, dh) = (a + e, b + f, c + g, d + h);
        let (first, second) = (total + ae, bf + cg);
        (first + dh) + second
    }
}

macro_rules! elementwise {
    ($($operator:ident $method:ident),*) => {$(
        impl<N: Number> $operator for Tile<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                tile!(i => self.0[i].$method(other.0[i]))
            }
        }
    )*};
}
elementwise!(Add add, Sub sub, Mul mul);

impl<N: Number> Number for Tile<N> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::all(self.0[0].constant(value))
    }

    #[inline(always)]
    fn with_exponent_field(self) -> Self {
        tile!(i => self.0[i].with_exponent_field())
    }
}
