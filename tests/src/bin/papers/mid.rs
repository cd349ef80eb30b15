//! The MID comparison: four methods with a linear kernel, each by leave-one-out inside leave-one-out on
//! 84 people.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use kernlet::couplings::{Common, Coupling, Independent, Polynomial};
use kernlet::samples::mid::{VOLUNTEERS, volunteers};
use kernlet::{Dataset, Family, Filter, Matrix, Progress, Roles, Settings, Validation, random};
use kernlet_tests::{mean, real};

use kernlet_tests::plot;

/// The people who count as least like the rest.
const OUTLYING: usize = 8;

/// Each method's error on each person.
type Errors = Vec<(&'static str, Vec<f64>)>;

pub fn run() -> Result<()> {
    let simulated = compare(
        "Simulated volunteers, parabola coupling",
        &volunteers(VOLUNTEERS, 0)?,
        Arc::new(Polynomial::PARABOLA),
    )?;
    if !real::available("the comparison on real people, and its figure") {
        return Ok(());
    }
    // Girths from ankle to neck are no parabola, so these outputs are coupled by a common similarity.
    let real =
        compare("Real people, common coupling", &people(), Arc::new(Common { similarity: Some(0.5) }))?;
    plot::figure("mid", (1, 2), (480, 360), |panels| {
        plot::boxes(&panels[0], "84 simulated volunteers", "RMS error of a scan", &simulated)?;
        plot::boxes(&panels[1], "84 real people", "RMS error of ten girths, mm", &real)
    })
}

/// The most outlying people in the whole table, and others at random.
fn people() -> Dataset {
    let all = real::read("girth", Roles::default());
    let mut rows = most_outlying(&all);
    let others: Vec<_> =
        random::sample(all.len(), VOLUNTEERS, 0).into_iter().filter(|row| !rows.contains(row)).collect();
    rows.extend(others);
    rows.truncate(VOLUNTEERS);
    all.rows(&rows)
}

/// By the Mahalanobis distance of their inputs.
fn most_outlying(data: &Dataset) -> Vec<usize> {
    let x = &data.inputs().values;
    let whitened = (x - Matrix::repeat(x.nrows(), 1, 1.0) * x.row_mean()).qr().q();
    let mut rows: Vec<_> = (0..data.len()).collect();
    rows.sort_by(|&a, &b| whitened.row(b).norm().total_cmp(&whitened.row(a).norm()));
    rows[..OUTLYING].to_vec()
}

fn compare(title: &str, data: &Dataset, coupling: Arc<dyn Coupling>) -> Result<Errors> {
    println!(
        "\n{title}\n\n| method | mean error | on the {OUTLYING} least like the rest | seconds, all {VOLUNTEERS} outer steps |\n|{}",
        "---|".repeat(4)
    );
    let methods = [
        ("Tikhonov", Filter::TIKHONOV, coupling.clone()),
        ("Landweber", Filter::LANDWEBER, coupling.clone()),
        ("ν-method", Filter::NU, coupling),
        ("independent", Filter::TIKHONOV, Arc::new(Independent)),
    ];
    let run = |(name, filter, coupling)| {
        let settings = Settings {
            kernel: Some(Family::Linear),
            filter,
            plain: true,
            coupling: Some(coupling),
            validation: Validation::LeaveOneOut,
            ..Settings::default()
        };
        let start = Instant::now();
        let assessment =
            kernlet::train(data, &settings, Progress::SILENT)?.assessment.context("it was asked for")?;
        let seconds = start.elapsed().as_secs_f64();
        let mut errors = vec![f64::NAN; data.len()];
        for (&row, predicted) in assessment.rows.iter().zip(assessment.predictions.rows()) {
            errors[row] = mean(
                data.outputs()
                    .values
                    .row(row)
                    .iter()
                    .zip(predicted)
                    .map(|(truth, &found)| (truth - f64::from(found)).powi(2)),
            )
            .sqrt();
        }
        let outlying = mean(most_outlying(data).into_iter().map(|row| errors[row]));
        println!("| {name} | {:.3} | {outlying:.3} | {seconds:.2} |", mean(errors.iter().copied()));
        ensure!(filter != Filter::TIKHONOV || seconds < 1.0, "Tikhonov took over a second");
        Ok((name, errors))
    };
    methods.into_iter().map(run).collect()
}
