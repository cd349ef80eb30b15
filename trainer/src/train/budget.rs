//! What a plan allows a model to cost, and which kinds of model may compete for it.

use kernlet_core::Shape;
use kernlet_core::stages::Kernel as Stage;

use super::{Basis, Centres, Plan, Precision};
use crate::export::Room;
use crate::filters::Strength;
use crate::kernels::Kernel;
use crate::solve::Problem;
use crate::{Error, Family, Filter, Result};

impl Plan<'_> {
    pub fn has_budget(&self) -> bool {
        self.settings.max_flash.is_some() || self.settings.max_cycles.is_some()
    }

    /// Whether the cheapest good model is wanted, rather than the most accurate. Whoever fixes the width or
    /// the filter's strength wants that very fit.
    pub fn is_frugal(&self) -> bool {
        let settings = self.settings;
        let is_open = settings.width.is_none() && self.fixed() == Strength::default();
        is_open && !self.has_budget() && settings.centres == Centres::Auto && !settings.plain
    }

    /// Whether centres may be learned. They have no filter, width, λ or coupling that a user could have fixed.
    pub fn learns(&self) -> bool {
        let settings = self.settings;
        let is_open = [settings.width, settings.lambda] == [None; 2]
            && settings.coupling.is_none()
            && settings.filter == Filter::TIKHONOV;
        let has_centres =
            self.families.iter().any(|family| matches!(family, Family::Gaussian | Family::Helmholtz));
        is_open && has_centres && !settings.plain && settings.centres != Centres::All
    }

    /// For each precision that may be used, whether it is 16 bits. The finer comes first.
    pub fn precisions(&self) -> &'static [bool] {
        match self.settings.precision {
            Some(Precision::Bits16) => &[true],
            None if self.has_budget() => &[false, true],
            _ => &[false],
        }
    }

    /// The forms of `shape` that the precisions allow.
    pub fn forms(&self, shape: Shape) -> impl Iterator<Item = Shape> + use<> {
        let can_halve = matches!(shape.kernel, None | Some(Stage::Gaussian));
        self.precisions()
            .iter()
            .filter(move |&&half| !half || can_halve)
            .map(move |&half| Shape { half, ..shape })
    }

    /// A given number of centres need not fit the board.
    pub fn admits(&self, room: &Room, shape: &Shape) -> bool {
        room.fits(shape) || (self.settings.centres != Centres::Auto && !self.has_budget())
    }

    /// The cheapest models with this kernel.
    pub fn smallest_of(&self, family: Family) -> impl Iterator<Item = Shape> + use<'_> {
        let plain = self.room.plain(family, self.settings.degree.unwrap_or(3));
        let centres = match self.settings.centres {
            Centres::Count(count) if family != Family::Linear => count.min(self.rows),
            Centres::All if family != Family::Linear => self.rows,
            _ => plain.centres,
        };
        self.forms(Shape { centres, ..plain }).flat_map(|shape| [shape, self.room.at_rank(shape, 1)])
    }

    pub fn smallest(&self) -> impl Iterator<Item = Shape> + use<'_> {
        self.families.iter().flat_map(|&family| self.smallest_of(family))
    }

    /// The same, with room for any number of centres.
    pub fn unlimited(&self) -> Self {
        Self { capacity: usize::MAX, ..self.clone() }
    }

    /// Drops the kernels that cannot fit, and refuses a budget that none can meet.
    pub(super) fn fit_to_room(&mut self) -> Result<()> {
        let fits = |family: &Family| self.smallest_of(*family).any(|shape| self.admits(&self.room, &shape));
        let fitting: Vec<_> = self.families.iter().copied().filter(fits).collect();
        if fitting.is_empty() {
            let smallest = self.smallest().min_by(|a, b| self.room.excess(a).total_cmp(&self.room.excess(b)));
            let (smallest, board) = (smallest.unwrap_or_default(), self.settings.board.name);
            let (bytes, cycles) = (self.room.flash_bytes(&smallest), self.room.cycles(&smallest));
            return Err(Error::TooLarge(
                if self.has_budget() && self.room.without_budget().fits(&smallest) {
                    format!(
                        "no model of this table fits the budget on the {board}: the smallest possible is `--max-flash {bytes} --max-cycles {cycles}`"
                    )
                } else {
                    let ram = 4 * (smallest.inputs + smallest.scratch_words());
                    format!(
                        "no model of this table fits the {board}: the smallest needs {bytes} bytes of flash and {ram} of RAM; use fewer columns or a larger board, or give `--centres` to train it regardless"
                    )
                },
            ));
        }
        let plain = self.room.plain(
            fitting.iter().copied().find(|&family| family != Family::Linear).unwrap_or(Family::Gaussian),
            3,
        );
        self.capacity =
            self.forms(plain).map(|shape| self.room.most_centres(shape)).fold(plain.centres, usize::max);
        self.families = fitting;
        Ok(())
    }

    /// The most centres that a plain fit to the whole table will have. `problem` may lack some of its rows.
    pub fn final_centres(&self, kernel: &Kernel, problem: &Problem, capacity: usize) -> usize {
        let most = match self.settings.centres {
            Centres::Auto => capacity,
            Centres::Count(count) => count,
            Centres::All => usize::MAX,
        };
        match Basis::within(self, kernel, problem, capacity) {
            _ if kernel.family == Family::Linear => 0,
            Basis::Means(count)
                if count < problem.points.distinct_rows().len() && problem.len() == self.rows =>
            {
                count
            }
            Basis::Means(count) => most.min((count * self.rows).div_ceil(problem.len())),
            _ => most.min(self.rows),
        }
    }
}
