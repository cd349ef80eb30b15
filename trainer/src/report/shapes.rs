//! Two kinds of chart that several sections use, and that stay small however many numbers they show.

use plotters::style::WHITE;

use super::chart::{Axis, BLUE, Chart, Mark, Shades};
use crate::Matrix;

impl Chart {
    /// A column for each name. Where there are many, a column is the largest of a few neighbours.
    pub fn columns(size: [i32; 2], names: &[impl AsRef<str>], heights: &[f64], title: &str) -> Self {
        const MOST: usize = 250;
        let each = heights.len().div_ceil(MOST);
        let column = |(index, heights): (usize, &[f64])| {
            let (start, width) = ((index * each) as f64 - 0.5, heights.len() as f64);
            let height = heights.iter().copied().filter(|height| height.is_finite()).fold(0.0, f64::max);
            let [left, right] = [0.12, 0.88].map(|share| start + share * width);
            Mark::Area(vec![[left, 0.0], [right, 0.0], [right, height], [left, height]], BLUE)
        };
        let y = Axis::between(title, 0.0, Axis::around("", heights.iter().copied().chain([0.0])).high);
        Self::new(
            size,
            Axis::named("", names, 10, 12),
            y,
            heights.chunks(each).enumerate().map(column).collect(),
        )
    }

    /// A square matrix in the colours of `key`. Where it is large, a cell is the extreme of a few neighbours.
    pub fn matrix(size: [i32; 2], names: &[impl AsRef<str>], matrix: &Matrix, key: (Axis, Shades)) -> Self {
        const MOST: usize = 50;
        let (count, mut marks) = (names.len(), Vec::new());
        let each = count.div_ceil(MOST);
        for row in (0..count).step_by(each) {
            for column in (0..count).step_by(each) {
                let shape = (each.min(count - row), each.min(count - column));
                let block = matrix.view((row, column), shape);
                let value =
                    block.iter().fold(0.0, |most: f64, &x| if x.abs() > most.abs() { x } else { most });
                let corners = [[column, row], [column + shape.1, row + shape.0]];
                let colour = key.1.at((value - key.0.low) / (key.0.high - key.0.low));
                marks.push(Mark::Cell(corners.map(|corner| corner.map(|index| index as f64 - 0.5)), colour));
            }
        }
        for border in (1..count).filter(|_| count <= MOST / 2).map(|index| index as f64 - 0.5) {
            let across = [[border, -0.5], [border, count as f64 - 0.5]];
            marks.extend(
                [across, across.map(|[x, y]| [y, x])].map(|line| Mark::Line(line.into(), WHITE.into())),
            );
        }
        let letters = names.iter().map(|name| name.as_ref().chars().count()).max().unwrap_or(1).clamp(2, 12);
        let x = Axis::named("", names, (size[0] as usize - 110 - 7 * letters) / (7 * letters + 6), letters);
        let y = Axis::named("", names, size[1] as usize / 19, letters).reversed();
        Self { key: Some(key), ..Self::new(size, x, y, marks) }
    }
}
