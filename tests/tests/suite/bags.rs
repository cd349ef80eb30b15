//! Bags from end to end: reading them, choosing their relevant cluster, and saying which items matter.

use kernlet::mixture::Covariance;
use kernlet::samples::components::{Draw, ITEMS};
use kernlet::samples::crops::Region;
use kernlet::{
    BagNotes, Columns, Dataset, Family, Filter, Labels, Matrix, ModelFile, Progress, Queries, Select,
    Settings, Trained,
};
use kernlet_tests::bags::{Trial, recipe};
use kernlet_tests::synthetic::normals;
use kernlet_tests::{fit, mean, outputs, unassessed};

use crate::command::Folder;

const TRAIN: &str = "--bag bag --inputs x --outputs y --clusters 2 --no-assess -o model.kern";

fn train(data: &Dataset, settings: &Settings) -> Trained {
    kernlet::train(data, settings, Progress::SILENT).unwrap()
}

fn reported(trained: &Trained) -> f64 {
    trained.assessment.as_ref().unwrap().evaluation.error
}

fn notes(model: &ModelFile) -> BagNotes {
    model.notes().unwrap().bags.unwrap()
}

/// Of the first input.
fn relevant_centre(model: &ModelFile) -> f32 {
    let notes = notes(model);
    notes.clusters[notes.cluster - 1].centre[0]
}

fn with_clusters(clusters: usize) -> Settings {
    Settings { clusters: Some(clusters), ..Settings::default() }
}

/// Items with each one's bag, and a row of labels for each bag.
fn bagged(items: Matrix, bags: &[usize], labels: &Matrix) -> Dataset {
    Dataset::new(Columns::numbered("x", items), Columns::numbered("y", labels.select_rows(bags)))
        .unwrap()
        .into_bags(&Labels::new("bag", bags.iter().map(usize::to_string)))
        .unwrap()
}

fn relabelled(draw: &Draw, labels: &Matrix) -> Dataset {
    let (bags, items): (Vec<_>, Vec<_>) = draw.rows().unzip();
    bagged(Matrix::from_vec(bags.len(), 1, items), &bags, labels)
}

/// A line for each item of 20 bags, from its bag's number, whether it is the bag's last, itself and its label.
fn lines(line: impl Fn(usize, bool, f32, f32) -> String) -> Vec<String> {
    let draw = Draw::new(20, 2, 1);
    let line = |(item, (bag, x)): (usize, (usize, f64))| {
        line(bag + 1, (item + 1) % (2 * ITEMS) == 0, x as f32, draw.labels[bag] as f32) + "\n"
    };
    draw.rows().enumerate().map(line).collect()
}

fn plain_lines() -> Vec<String> {
    lines(|bag, _, x, y| format!("{bag},{x},{y}"))
}

/// Every bag's first item, then every bag's second, and so on.
fn interleaved(lines: &[String]) -> String {
    (0..2 * ITEMS).flat_map(|item| lines.iter().skip(item).step_by(2 * ITEMS)).cloned().collect()
}

/// With `plain.csv`, and `model.kern` trained on it.
fn trained_folder() -> Folder {
    let folder = Folder::new();
    folder
        .write("plain.csv", format!("bag,x,y\n{}", plain_lines().concat()))
        .run(&format!("train plain.csv {TRAIN}"));
    folder
}

#[test]
fn every_way_to_write_the_same_bags_gives_the_same_model_and_answers() {
    let folder = trained_folder();
    let (model, answers) = (folder.read("model.kern"), folder.run("predict model.kern plain.csv"));
    let labels = lines(|bag, last, _, y| if last { format!("{bag},{y}") } else { String::new() });
    folder.write("labels.csv", format!("bag,y\n{}", labels.into_iter().rev().collect::<String>()));
    let once =
        lines(|bag, last, x, y| format!("{bag},{x},{}", if last { y.to_string() } else { String::new() }));
    let european = lines(|bag, _, x, y| format!("{bag};{x};{y};\r").replace('.', ","));
    let tables = [
        (format!("bag,x,y\n{}", once.concat()), ""),
        (format!("bag,x,y\n{}", interleaved(&plain_lines())), ""),
        (format!("x,bag\n{}", lines(|bag, _, x, _| format!("{x},{bag}")).concat()), "--labels labels.csv"),
        (format!("\u{feff}Batch 7;;;\r\n;;;\r\nbag;x;y;\r\n{};;;\r\n", european.concat()), ""),
        (format!("bag\tx\ty\n{}", lines(|bag, _, x, y| format!("\"{bag}\"\t {x} \t{y}\n")).concat()), ""),
    ];
    for (table, labels) in tables {
        folder.write("other.csv", &table).run(&format!("train other.csv {TRAIN} {labels}"));
        assert!(folder.read("model.kern") == model, "{table:.80}");
        assert_eq!(folder.run("predict model.kern other.csv"), answers, "{table:.80}");
        let evaluation = folder.json(&format!("evaluate model.kern other.csv {labels}"));
        assert_eq!(evaluation, folder.json("evaluate model.kern plain.csv"), "{table:.80}");
    }
}

#[test]
fn evaluate_gives_the_error_of_the_predictions_for_each_bag() {
    let folder = trained_folder();
    let (answers, labels) = (folder.run("predict model.kern plain.csv"), Draw::new(20, 2, 1).labels);
    let predicted =
        answers.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse::<f64>().unwrap());
    let rmse = mean(predicted.zip(labels).map(|(found, label)| (found - label).powi(2))).sqrt();
    let evaluation = folder.json("evaluate model.kern plain.csv");
    assert_eq!(evaluation["rows"], 20);
    assert!(
        (evaluation["outputs"][0]["rmse"].as_f64().unwrap() - rmse).abs() < 1e-3 && rmse < 9.0,
        "{evaluation}"
    );
}

#[test]
fn a_no_break_space_does_not_split_a_bag() {
    let rows = lines(|bag, last, x, y| format!("lot{}{bag},{x},{y}", if last { '\u{a0}' } else { ' ' }));
    let folder = Folder::new();
    folder.write("lots.csv", format!("bag,x,y\n{}", rows.concat())).run(&format!("train lots.csv {TRAIN}"));
    assert_eq!(folder.json("evaluate model.kern lots.csv")["rows"], 20);
    assert_eq!(folder.run("predict model.kern lots.csv").lines().count(), 21);
}

#[test]
fn a_conflict_names_the_bag() {
    let (folder, table) = (Folder::new(), plain_lines().concat());
    folder.write("twice.csv", format!("bag,x,y\n{table}17,30,1.5\n"));
    folder.refuses(&format!("train twice.csv {TRAIN}"), &["line 402", "bag `17`", "`y`", "1.5"]);
    let straddling =
        lines(|bag, last, x, y| format!("{bag},{},{x},{y}", if bag == 9 && last { 99 } else { bag / 4 }));
    folder.write("groups.csv", format!("bag,site,x,y\n{}", straddling.concat()));
    folder.refuses(&format!("train groups.csv {TRAIN} --group site"), &["bag `9`", "`site`"]);
}

#[test]
fn the_default_finds_the_relevant_component_and_keeps_to_a_line() {
    let trials: Vec<_> = (100..112).map(|seed| Trial::new(2 + seed as usize % 6, seed)).collect();
    let error = |settings: Settings| mean(trials.iter().map(|trial| trial.error(&settings)));
    let best = mean(trials.iter().map(|trial| trial.error_of(|bag| trial.draw.best_possible(bag))));
    assert!(error(unassessed()) < 1.7 * best && error(recipe(1, Select::Mte)) > 2.5 * best);
    let lines = trials.iter().filter(|trial| fit(&trial.training, &unassessed()).open().shape().centres == 0);
    assert!(lines.count() >= 10);
}

#[test]
fn the_papers_rules_find_it_too() {
    let data = Draw::new(30, 4, 2).dataset().unwrap();
    for (select, filter) in
        [(Select::Mte, Filter::SVR), (Select::Msv, Filter::SVR), (Select::Mte, Filter::NU)]
    {
        for clusters in [Some(4), None] {
            let model = fit(&data, &Settings { select, filter, clusters, ..unassessed() });
            assert!((15.0..35.0).contains(&relevant_centre(&model)), "{:?}", notes(&model));
        }
    }
}

#[test]
fn support_vectors_take_the_papers_width() {
    let draw = Draw::new(20, 1, 3);
    let settings = Settings { kernel: Some(Family::Gaussian), ..recipe(1, Select::Mte) };
    let data = draw.dataset().unwrap();
    let means = &data.inputs().values;
    let nearest = |x: &f64| {
        means.iter().filter(|other| *other != x).map(|other| (other - x).abs()).fold(f64::MAX, f64::min)
    };
    let expected = mean(means.iter().map(nearest)) / means.variance().sqrt();
    let width = fit(&data, &settings).notes().unwrap().width.unwrap();
    assert!((f64::from(width) / expected - 1.0).abs() < 1e-2, "{width} {expected}");
}

#[test]
fn the_fewest_support_vectors_do_not_win_with_a_constant() {
    // All labels but four are equal, so a constant has four support vectors.
    let labels = Matrix::from_fn(40, 1, |bag, _| f64::from(bag % 10 == 0));
    let bags: Vec<_> = (0..800).map(|item| item / 20).collect();
    let centre = |item: usize| if item.is_multiple_of(2) { 10.0 * labels[item / 20] } else { 100.0 };
    let data =
        bagged(normals(800, 1, 1).map_with_location(|item, _, x| centre(item) + 3.0 * x), &bags, &labels);
    assert!(relevant_centre(&fit(&data, &recipe(2, Select::Msv))) < 50.0);
}

#[test]
fn support_vectors_finish_on_equal_labels_and_at_a_huge_cost() {
    let draw = Draw::new(20, 2, 1);
    let equal = relabelled(&draw, &Matrix::repeat(20, 1, 7.0));
    assert!(outputs(&fit(&equal, &recipe(2, Select::Msv)), &equal).iter().all(|y| (y - 7.0).abs() < 1e-5));
    let (bags, items): (Vec<_>, Vec<_>) = draw.rows().unzip();
    let unscaled =
        bagged(Matrix::from_vec(400, 1, items) * 1e6, &bags, &Matrix::from_vec(20, 1, draw.labels));
    let settings = Settings { lambda: Some(1e-5 / 20.0), assess: true, ..recipe(2, Select::Mte) };
    assert!(reported(&train(&unscaled, &settings)) < 0.5);
}

#[test]
fn noise_shows_no_skill() {
    let error = |seed| {
        reported(&train(&relabelled(&Draw::new(30, 3, seed), &normals(30, 1, seed)), &Settings::default()))
    };
    let errors: Vec<_> = (0..4).map(error).collect();
    assert!((0.97..1.15).contains(&mean(errors.iter().copied())), "{errors:?}");
}

#[test]
fn groups_keep_a_subjects_bags_from_giving_each_other_away() {
    // A subject's items say who it is, and nothing of its label.
    let (places, bags) = (normals(15, 2, 1), (0..750).map(|item| item / 10).collect::<Vec<_>>());
    let items = normals(750, 2, 2).map_with_location(|item, input, x| places[(item / 50, input)] + 0.02 * x);
    let subjects: Vec<_> = (0..75).map(|bag| bag / 5).collect();
    let data = bagged(items, &bags, &normals(15, 1, 3).select_rows(&subjects));
    let grouped = data.with_groups(Labels::new("subject", subjects.iter().map(usize::to_string))).unwrap();
    let trained = train(&grouped, &with_clusters(2));
    assert!(reported(&trained) > 0.9, "{}", reported(&trained));
}

#[test]
fn a_few_large_groups_do_not_hide_the_crop() {
    let bags = || (2001..2005).flat_map(|year| (1..=10).map(move |county| (county, year)));
    let data = Region { side: 10, last_day: 80, seed: 5 }.dataset(bags(), 1).unwrap();
    let data = data.with_groups(Labels::new("year", bags().map(|(_, year)| year.to_string()))).unwrap();
    let model = fit(&data, &Settings { covariance: Some(Covariance::Diagonal), ..unassessed() });
    assert!(notes(&model).clusters.len() > 1);
}

#[test]
fn a_label_that_is_a_rate_gets_the_share_or_the_count() {
    // Each bag has 3 to 15 marked items, among 10 to 40 others.
    let (marked, others) = (|bag: usize| 3 + bag * 5 % 13, |bag: usize| 10 + bag * 17 % 31);
    let (bags, centres): (Vec<_>, Vec<_>) = (0..40)
        .flat_map(|bag| {
            (0..marked(bag) + others(bag)).map(move |item| (bag, 12.0 * f64::from(item < marked(bag))))
        })
        .unzip();
    let items = normals(bags.len(), 1, 1) + Matrix::from_vec(bags.len(), 1, centres);
    let share = |bag| marked(bag) as f64 / (marked(bag) + others(bag)) as f64;
    let labels =
        [Matrix::from_fn(40, 1, |bag, _| share(bag)), Matrix::from_fn(40, 1, |bag, _| marked(bag) as f64)];
    for (labels, rates) in labels.iter().zip(1..) {
        let trained = train(&bagged(items.clone(), &bags, labels), &with_clusters(2));
        assert!(
            notes(&trained.model).rates >= rates && reported(&trained) < 0.01,
            "{:?}",
            notes(&trained.model)
        );
    }
}

#[test]
fn a_mixture_survives_outliers_copies_and_single_items() {
    let (labels, tens) = (normals(12, 1, 1), (0..120).map(|item| item / 10).collect::<Vec<_>>());
    let outliers =
        normals(120, 2, 2).map_with_location(|item, _, x| if item % 50 == 7 { 1e9 * x } else { x });
    let cases = [
        ("outliers", outliers, tens.clone()),
        ("identical items", Matrix::repeat(120, 2, 3.5), tens.clone()),
        ("three distinct items", Matrix::from_fn(120, 2, |item, _| (item * item / 7 % 3) as f64), tens),
        ("bags of one", normals(12, 2, 3), (0..12).collect()),
    ];
    for (name, items, bags) in cases {
        let data = bagged(items, &bags, &labels);
        for (clusters, covariance) in [(None, None), (Some(20), Some(Covariance::Full))] {
            let trained = train(&data, &Settings { clusters, covariance, ..Settings::default() });
            assert!(reported(&trained).is_finite(), "{name}");
            assert!(outputs(&trained.model, &data).iter().all(|y| y.abs() < 10.0), "{name}");
        }
    }
}

#[test]
fn an_input_that_is_constant_within_the_cluster_adds_no_noise() {
    let draw = Draw::new(20, 2, 1);
    let (bags, x): (Vec<_>, Vec<_>) = draw.rows().unzip();
    let items =
        Matrix::from_fn(400, 2, |item, input| [x[item], 0.1 + 0.7 * (item / ITEMS % 2) as f64][input]);
    let data = bagged(items, &bags, &Matrix::from_vec(20, 1, draw.labels));
    let trained = train(&data, &with_clusters(2));
    let predictions = kernlet::predict(&trained.model.open(), &Queries::of(&data)).unwrap();
    assert!(reported(&trained) < 0.4 && !predictions.unfamiliar().contains(&true), "{}", reported(&trained));
}

#[test]
fn several_outputs_with_gaps_classes_and_tasks_work_with_bags() {
    let draw = Draw::new(48, 3, 4);
    let middle = mean(draw.labels.iter().copied());
    let label = |bag: usize| draw.labels[bag] - middle;
    let gaps =
        Matrix::from_fn(
            48,
            2,
            |bag, output| if bag % 5 == output { f64::NAN } else { label(bag) * [1.0, -3.0][output] },
        );
    let opposed = Matrix::from_fn(48, 1, |bag, _| label(bag) * [1.0, -1.0][bag % 2]);
    let tasks = Labels::new("task", (0..48).map(|bag| ["even", "odd"][bag % 2]));
    for data in [relabelled(&draw, &gaps), relabelled(&draw, &opposed).with_tasks(tasks).unwrap()] {
        let trained = train(&data, &with_clusters(3));
        assert!(
            reported(&trained) < 0.45 && relevant_centre(&trained.model) < 35.0,
            "{}",
            reported(&trained)
        );
    }
    let (bags, x): (Vec<_>, Vec<_>) = draw.rows().unzip();
    let classes = Labels::new("class", bags.iter().map(|&bag| if label(bag) > 0.0 { "high" } else { "low" }));
    let data = Dataset::classes(Columns::numbered("x", Matrix::from_vec(x.len(), 1, x)), classes).unwrap();
    let data = data.into_bags(&Labels::new("bag", bags.iter().map(usize::to_string))).unwrap();
    assert!(kernlet_tests::real::share_right(&fit(&data, &unassessed()), &data) > 0.85);
}

#[test]
fn a_cluster_is_named_as_inspect_lists_it_in_every_fold() {
    // The shares are equal, so each fold numbers its clusters in another order.
    let data = Draw::new(30, 4, 2).dataset().unwrap();
    let listed = notes(&train(&data, &with_clusters(4)).model);
    for cluster in 1..=4 {
        let trained = train(&data, &Settings { cluster: Some(cluster), ..with_clusters(4) });
        assert_eq!(relevant_centre(&trained.model), listed.clusters[cluster - 1].centre[0]);
        assert_eq!(reported(&trained) < 0.45, cluster == listed.cluster, "{cluster}: {}", reported(&trained));
    }
    let tuned = notes(&fit(&data, &unassessed()));
    let model = train(&data, &Settings { cluster: Some(2), ..Settings::default() }).model;
    assert_eq!(relevant_centre(&model), tuned.clusters[1].centre[0]);
    let beyond = kernlet::train(&data, &Settings { cluster: Some(99), ..unassessed() }, Progress::SILENT);
    assert!(beyond.unwrap_err().to_string().contains("no cluster 99"));
}

#[test]
fn a_pool_keeps_to_the_budget() {
    let data = Draw::new(30, 10, 2).dataset().unwrap();
    let within = |cycles, clusters| {
        kernlet::train(
            &data,
            &Settings { max_cycles: Some(cycles), clusters, ..unassessed() },
            Progress::SILENT,
        )
    };
    let cycles = |model: &ModelFile| {
        let cost = kernlet::device::Cost::of(&model.open(), kernlet::BOARDS[0]);
        cost.cycles.max(cost.item_cycles.unwrap())
    };
    let budget = cycles(&fit(&data, &Settings { assess: false, ..with_clusters(8) }));
    assert!(cycles(&within(budget, None).unwrap().model) <= budget);
    for refused in [within(budget, Some(30)), within(10, None)] {
        assert!(refused.unwrap_err().to_string().contains("the smallest possible"));
    }
}

#[test]
fn a_bag_without_the_relevant_component_is_unfamiliar() {
    let draw = Draw::new(20, 3, 1);
    let model = fit(&draw.dataset().unwrap(), &Settings { assess: false, ..with_clusters(3) });
    let whole: Vec<_> = draw.items[0].iter().map(|&x| x as f32).collect();
    let queries =
        Queries { bags: vec![3 * ITEMS, 2 * ITEMS], ..Queries::new([&whole, &whole[ITEMS..]].concat()) };
    assert_eq!(kernlet::predict(&model.open(), &queries).unwrap().unfamiliar(), [false, true]);
}

#[test]
fn relevance_is_written_beside_each_item_in_the_tables_order() {
    let folder = trained_folder();
    let rows = lines(|bag, _, x, _| format!("{bag};{x};007;=1+1;\"a;b\"").replace('.', ","));
    folder.write("new.csv", format!("bag;x;code;@note;relevance\n{}", interleaved(&rows)));
    folder.run("predict model.kern new.csv --relevance out.csv --map map.svg --coordinates bag,x");
    let written = String::from_utf8(folder.read("out.csv")).unwrap();
    assert_eq!(written.lines().next(), Some("bag,x,code,'@note,relevance,new_relevance"));
    let (draw, mut sums) = (Draw::new(20, 2, 1), [[0.0; 2]; 20]);
    for (row, line) in written.lines().skip(1).enumerate() {
        let (bag, item, (start, relevance)) = (row % 20, row / 20, line.rsplit_once(',').unwrap());
        assert_eq!(start, format!("{},{},007,'=1+1,a;b", bag + 1, draw.items[bag][item] as f32));
        sums[bag][item / ITEMS] += relevance.parse::<f64>().unwrap();
    }
    assert!(sums.iter().all(|[first, second]| (first + second - 1.0).abs() < 1e-5));
    assert!(mean(sums.map(|[first, _]| first)) > 0.9);
    assert!(String::from_utf8(folder.read("map.svg")).unwrap().matches("<rect").count() > 300);
}

#[test]
fn relevance_never_replaces_an_input_and_needs_bags() {
    let folder = trained_folder();
    let table = folder.read("plain.csv");
    for options in [
        "--relevance ./plain.csv",
        "--relevance model.kern",
        "--map plain.csv --coordinates x,y",
        "--map same --relevance same --coordinates x,y",
        "--map map.svg --coordinates x",
        "--map map.svg",
    ] {
        folder.ends(&format!("predict model.kern plain.csv {options}"), 2);
    }
    assert!(folder.read("plain.csv") == table);
    folder.refuses("predict model.kern plain.csv --map map.svg --coordinates x,north", &["north"]);
    folder.run("train plain.csv --inputs x --outputs y --kernel linear --no-assess -o rows.kern");
    assert!(folder.ends("predict rows.kern plain.csv --relevance out.csv", 2).1.contains("--bag"));
}
