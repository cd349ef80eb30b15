//! Fits the prices behind the stated cycles to counts on random shapes, and rewrites them in the source.

use std::collections::BTreeMap;

use anyhow::Result;
use kernlet::device::measure_each;
use kernlet::device::prices::{self, Work};
use kernlet::{BOARDS, Board, Matrix, Progress, random};
use kernlet_tests::{handmade, repository};
use rayon::prelude::*;

/// The tests check the prices on lower seeds.
const FIRST_SEED: u64 = 5000;

/// Some work, and the most cycles that it took.
type Sample = (Vec<Work>, u64);

/// On so many random `shapes`.
pub fn fit(shapes: u64) -> Result<()> {
    let [with_fpu, without] = BOARDS.map(|board| prices_on(board, shapes));
    let (with_fpu, without, path) = (with_fpu?, without?, repository("trainer/src/device/prices.rs"));
    let mut source = std::fs::read_to_string(&path)?;
    for (name, price) in with_fpu {
        let start = source.find(&format!("(\"{name}\",")).expect("a kind of work");
        let [open, close] =
            ['[', ']'].map(|bracket| start + source[start..].find(bracket).expect("its prices"));
        source.replace_range(open + 1..close, &format!("{price:.1}, {:.1}", without[name]));
    }
    Ok(std::fs::write(path, source)?)
}

fn samples(board: &'static Board, seed: u64) -> Result<Vec<Sample>> {
    let mut random = random::seeded(seed);
    let shape = handmade::random_shape(seed as usize, &mut random);
    let (model, queries) = handmade::of_shape(&shape, &mut random);
    let is_item = queries.bags.iter().flat_map(|&items| (0..=items).map(move |index| index < items));
    let mut slowest = [0; 2];
    for (count, is_item) in
        measure_each(board, &model, &queries, Progress::SILENT)?.iter().zip(is_item.chain([false; 99]))
    {
        slowest[usize::from(is_item)] = count.slowest.max(slowest[usize::from(is_item)]);
    }
    Ok([prices::prediction(&shape)].into_iter().chain(shape.pool.map(prices::item)).zip(slowest).collect())
}

/// The prices that cover every sample, with the least mean of stated over counted.
fn prices_on(board: &'static Board, shapes: u64) -> Result<BTreeMap<&'static str, f64>> {
    let samples = (FIRST_SEED..FIRST_SEED + shapes)
        .into_par_iter()
        .map(|seed| samples(board, seed))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let mut names: Vec<_> = samples.iter().flat_map(|(work, _)| work).map(|work| work.0).collect();
    names.sort_unstable();
    names.dedup();
    let shares = Matrix::from_fn(names.len(), samples.len(), |kind, sample| {
        let (work, cycles) = &samples[sample];
        work.iter().find(|work| work.0 == names[kind]).map_or(0.0, |work| work.1 as f64 / *cycles as f64)
    });
    let prices = least_cover(&shares).into_iter().map(|price| (10.0 * price).ceil().abs() / 10.0);
    Ok(names.into_iter().zip(prices).collect())
}

/// The x ≥ 0 with Aᵀx ≥ 1 for which the sum of Aᵀx is least, by the simplex method on the dual problem.
fn least_cover(a: &Matrix) -> Vec<f64> {
    let (kinds, samples) = a.shape();
    let last = samples + kinds;
    let mut table = Matrix::zeros(kinds + 1, last + 1);
    table.view_mut((0, 0), (kinds, samples)).copy_from(a);
    table.view_mut((0, samples), (kinds, kinds)).fill_with_identity();
    table.view_mut((0, last), (kinds, 1)).copy_from(&a.column_sum());
    table.view_mut((kinds, 0), (1, samples)).fill(-1.0);
    // The first column that gains is taken, which rules out going round in circles.
    while let Some(column) = (0..last).find(|&column| table[(kinds, column)] < -1e-9) {
        let room = |&row: &usize| table[(row, last)] / table[(row, column)];
        let rows = (0..kinds).filter(|&row| table[(row, column)] > 1e-9);
        let row = rows.min_by(|a, b| room(a).total_cmp(&room(b))).expect("every sample has some work");
        let pivot = table.row(row) / table[(row, column)];
        table -= table.column(column) * &pivot;
        table.set_row(row, &pivot);
    }
    (samples..last).map(|column| table[(kinds, column)]).collect()
}
