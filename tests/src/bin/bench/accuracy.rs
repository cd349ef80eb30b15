//! Errors on the real tables beside other tools', and the default coupling beside independent outputs.

use kernlet::couplings::Independent;
use kernlet::{Dataset, Roles, Settings, random, samples::mid};
use kernlet_tests::real::{self, FIGURES, TABLES};
use kernlet_tests::{coupled, fit, geometric_mean, split, synthetic, test_error, unassessed};

use crate::{Targets, heading};

pub fn run(targets: &mut Targets) {
    if !real::available("the accuracy benchmark") {
        return;
    }
    heading("table | tuned kernel ridge | kernlet, `--centres all` | ratio");
    let ratios = TABLES.map(|(name, reference)| {
        let error = real::exact_error(name);
        println!("| {name} | {reference:.4} | {error:.4} | {:.3} |", error / reference);
        error / reference
    });
    println!("| geometric mean | | | {:.3} |", geometric_mean(ratios));
    targets.expect(
        [ratios[0], ratios[1], geometric_mean(ratios)].iter().all(|&ratio| ratio <= 1.02),
        "within 2% of kernel ridge",
    );

    heading("task | best other tool | kernlet");
    for figure in &FIGURES {
        let found = (figure.measure)();
        println!("| {} | {:.3} | {found:.3} |", figure.name, figure.reference);
        targets.expect(figure.is_met_by(found), figure.name);
    }
    println!("| wind, with `--field` | | {:.3} |", real::wind(true));

    heading("table | splits | independent | default | ratio");
    for (name, _) in TABLES {
        let data = real::read(name, Roles::default());
        let ratio = compare(name, if data.len() > 1000 { 3 } else { 20 }, None, |seed| {
            drawn(&data, data.len() * 4 / 5, seed)
        });
        targets.expect(ratio <= 1.02, format!("the default coupling on {name}"));
    }
    let (girth, growth) = (real::read("girth", Roles::default()), real::read("growth", Roles::default()));
    let with_task = |name| real::read(name, Roles { task: Some("task".into()), ..Roles::default() });
    let (penguins, school) = (with_task("penguins"), with_task("school"));
    let with_gaps =
        |(training, test): (Dataset, Dataset), seed| (synthetic::with_gaps(&training, 0.5, seed), test);
    let volunteers = mid::volunteers(1000, 0).expect("a simulation");
    compare("girth, 20 rows", 20, None, |seed| drawn(&girth, 20, seed));
    compare("girth, 60 rows, half the cells empty", 20, None, |seed| {
        with_gaps(drawn(&girth, 60, seed), seed)
    });
    compare("growth, half the cells empty", 20, None, |seed| with_gaps(drawn(&growth, 74, seed), seed));
    compare(
        "simulated MID with positions, 20 rows, half the cells empty",
        20,
        Some(mid::POSITIONS.into()),
        |seed| with_gaps(drawn(&volunteers, 20, seed), seed),
    );
    compare("penguins, 3 tasks, 24 rows", 20, None, |seed| drawn(&penguins, 24, seed));
    compare("school, 139 tasks, 1,500 rows", 3, None, |seed| drawn(&school, 1500, seed));
}

/// This many rows at random to train on, and the rest to test on.
fn drawn(data: &Dataset, rows: usize, seed: u64) -> (Dataset, Dataset) {
    let training = random::sample(data.len(), rows, seed);
    split(data, |row| training.binary_search(&row).is_err())
}

fn compare(
    name: &str,
    splits: u64,
    positions: Option<Vec<f64>>,
    draw: impl Fn(u64) -> (Dataset, Dataset),
) -> f64 {
    let mut sums = [0.0; 2];
    for (training, test) in (0..splits).map(draw) {
        for (sum, coupling) in sums.iter_mut().zip([coupled(Independent), None]) {
            let model = fit(
                &training,
                &Settings { coupling, positions: positions.clone(), plain: true, ..unassessed() },
            );
            *sum += test_error(&model, &training, &test) / splits as f64;
        }
    }
    println!("| {name} | {splits} | {:.4} | {:.4} | {:.3} |", sums[0], sums[1], sums[1] / sums[0]);
    sums[1] / sums[0]
}
