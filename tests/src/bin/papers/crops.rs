//! The paper's crop study, on simulated counties: train on four years, and predict the fifth as it goes by.

use anyhow::Result;
use kernlet::samples::crops::{CROPS, Region};
use kernlet::{Filter, Queries, Select, Settings};
use kernlet_tests::{fit, mean, outputs, unassessed};
use plotters::prelude::SeriesLabelPosition;
use rayon::prelude::*;

use kernlet_tests::plot;

const COUNTIES: u32 = 16;
const TEST_YEAR: u32 = 2005;
/// The paper's 100 pixels a county, and its number of clusters.
const SIDE: usize = 10;
const CLUSTERS: usize = 30;
const REGIONS: u64 = 3;
/// Through the growing season of each crop.
const DAYS: [[usize; 5]; 2] = [[136, 168, 200, 232, 264], [16, 48, 80, 112, 144]];
const METHODS: [&str; 5] = ["the default", "MTE", "MSV", "bag mean", "last year's yield"];

fn years(years: std::ops::Range<u32>) -> impl Iterator<Item = (u32, u32)> {
    years.flat_map(|year| (1..=COUNTIES).map(move |county| (county, year)))
}

fn paper(clusters: usize, select: Select) -> Settings {
    Settings { clusters: Some(clusters), select, filter: Filter::SVR, ..unassessed() }
}

pub fn run() -> Result<()> {
    let by_crop = [study(0)?, study(1)?];
    plot::figure("crops-errors", (1, 2), (480, 380), |panels| {
        for ((panel, curves), crop) in panels.iter().zip(&by_crop).zip(CROPS) {
            let legend = (crop == CROPS[0]).then_some(SeriesLabelPosition::UpperRight);
            plot::curves(
                panel,
                [&format!("Simulated {crop}"), "day of the year", "relative error, %"],
                18.0,
                curves,
                legend,
            )?;
        }
        Ok(())
    })?;
    map()
}

/// A method's error on each day.
type Curve = (&'static str, Vec<(f64, f64)>);

fn study(crop: usize) -> Result<Vec<Curve>> {
    println!("\nSimulated {}: relative error in %, the mean of {REGIONS} regions\n", CROPS[crop]);
    println!("| day | {} |\n|{}", METHODS.join(" | "), "---|".repeat(1 + METHODS.len()));
    let mut curves = METHODS.map(|method| (method, Vec::new()));
    for last_day in DAYS[crop] {
        let region = |seed| errors(Region { side: SIDE, last_day, seed }, crop);
        let regions: Vec<_> = (0..REGIONS).into_par_iter().map(region).collect::<Result<_>>()?;
        print!("| {last_day} |");
        for (method, (_, points)) in curves.iter_mut().enumerate() {
            let error = 100.0 * mean(regions.iter().map(|errors| errors[method]));
            points.push((last_day as f64, error));
            print!(" {error:.1} |");
        }
        println!();
    }
    Ok(curves.into())
}

/// Each method's mean of |y − ŷ| / y over the counties.
fn errors(region: Region, crop: usize) -> Result<Vec<f64>> {
    let training = region.dataset(years(2001..TEST_YEAR), crop)?;
    let test = region.dataset(years(TEST_YEAR..TEST_YEAR + 1), crop)?;
    let last_year = region.dataset(years(TEST_YEAR - 1..TEST_YEAR), crop)?.outputs().values.clone();
    let methods =
        [unassessed(), paper(CLUSTERS, Select::Mte), paper(CLUSTERS, Select::Msv), paper(1, Select::Mte)];
    let predictions =
        methods.iter().map(|settings| outputs(&fit(&training, settings), &test)).chain([last_year]);
    let truth = &test.outputs().values;
    Ok(predictions.map(|predicted| (predicted - truth).component_div(truth).abs().mean()).collect())
}

const WHEAT: usize = 1;

/// The default model's relevance over one whole county, beside where the crop really grows.
fn map() -> Result<()> {
    const DAYS: [usize; 2] = [56, 112];
    let whole = |last_day| Region { side: 6 * SIDE, last_day, seed: 0 };
    let is_wheat = |county| {
        whole(DAYS[0])
            .county(county, TEST_YEAR)
            .covers
            .into_iter()
            .map(|cover| f64::from(cover == CROPS[WHEAT]))
    };
    let truth: Vec<_> = (1..=COUNTIES).flat_map(is_wheat).collect();
    println!("\nWheat has {:.0}% of the pixels", 100.0 * mean(truth.iter().copied()));
    let first = ..truth.len() / COUNTIES as usize;
    plot::figure("crops-map", (1, 3), (330, 355), |panels| {
        plot::pixels(&panels[0], "Where the simulated wheat grows", &truth[first])?;
        for (panel, day) in panels[1..].iter().zip(DAYS) {
            let relevance = relevance(whole(day))?;
            let on_wheat: f64 = relevance.iter().zip(&truth).map(|(own, is_wheat)| own * is_wheat).sum();
            println!("On day {day} it has {:.0}% of the relevance", 100.0 * on_wheat / f64::from(COUNTIES));
            let highest = relevance[first].iter().copied().fold(0.0, f64::max);
            let shades: Vec<_> = relevance[first].iter().map(|own| own / highest).collect();
            plot::pixels(panel, &format!("Relevance on day {day}"), &shades)?;
        }
        Ok(())
    })
}

/// Of each pixel of the test year, by a model of the earlier years at the paper's 100 pixels a county.
fn relevance(whole: Region) -> Result<Vec<f64>> {
    let model = fit(&Region { side: SIDE, ..whole }.dataset(years(2001..TEST_YEAR), WHEAT)?, &unassessed());
    let queries = Queries::of(&whole.dataset(years(TEST_YEAR..TEST_YEAR + 1), WHEAT)?);
    Ok(kernlet::predict(&model.open(), &queries)?.relevance().iter().copied().map(f64::from).collect())
}
