//! Real tables: the boards' bits on each, and the errors that other tools reach.

use kernlet::{BOARDS, Centres, Dataset, Family, Queries, Roles, Settings};
use kernlet_tests::real::{self, FIGURES, TABLES};
use kernlet_tests::{fit, geometric_mean, plain_gaussian, repository, split, test_error, unassessed};

use crate::boards::assert_same_bits;

fn assert_boards_agree(name: &str, data: &Dataset) {
    let (training, test) = split(data, |row| row % data.len().div_ceil(12) == 0);
    let model =
        fit(&training, &Settings { board: BOARDS[1], kernel: Some(Family::Gaussian), ..unassessed() });
    assert_eq!(assert_same_bits(name, &model, &Queries::of(&test)), 2);
}

fn tecator() -> Dataset {
    Dataset::read(
        &repository("examples/tecator.csv"),
        &Roles { outputs: vec!["y_*".into()], ..Roles::default() },
        Default::default(),
    )
    .unwrap()
    .0
}

#[test]
fn the_boards_give_the_pcs_bits_on_real_tables() {
    assert_boards_agree("tecator", &tecator());
    if real::available("the boards on the other real tables") {
        TABLES
            .iter()
            .filter(|(name, _)| *name != "tecator")
            .for_each(|(name, _)| assert_boards_agree(name, &real::read(name, Roles::default())));
    }
}

#[test]
fn tuning_passes_over_the_fit_to_tecator_that_f32_cannot_hold() {
    let (training, test) = split(&tecator(), |row| row % 5 == 4);
    let error = |settings: &Settings| test_error(&fit(&training, settings), &training, &test);
    let best_in_f64 = Settings { width: Some(160.0), lambda: Some(1e-12), ..plain_gaussian(Centres::All) };
    let (rounded, tuned) = (error(&best_in_f64), error(&plain_gaussian(Centres::All)));
    assert!(rounded > 1.0 && tuned < 0.25, "{rounded}, {tuned}");
}

#[test]
fn exact_models_are_as_good_as_a_tuned_kernel_ridge() {
    if real::available("the comparison with kernel ridge") {
        let ratios = TABLES.map(|(name, reference)| real::exact_error(name) / reference);
        assert!(ratios[0] <= 1.02 && ratios[1] <= 1.02 && geometric_mean(ratios) <= 1.02, "{ratios:?}");
    }
}

#[test]
fn tasks_classes_and_missing_cells_reach_other_tools_figures() {
    for figure in FIGURES.iter().filter(|figure| real::available(figure.name)) {
        let found = (figure.measure)();
        assert!(figure.is_met_by(found), "{}: {found}", figure.name);
    }
}
