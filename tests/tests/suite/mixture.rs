//! EM against brute force, and on data that breaks mixtures.

use std::f64::consts::TAU;

use kernlet::Matrix;
use kernlet::mixture::{Cluster, Covariance, Mixture};
use kernlet_tests::synthetic::normals;

const SHAPES: [Covariance; 2] = [Covariance::Diagonal, Covariance::Full];

/// From a column for each item.
fn flat(items: &Matrix) -> Vec<f32> {
    items.iter().map(|&x| x as f32).collect()
}

fn columns(items: &[f32], inputs: usize) -> Matrix {
    Matrix::from_iterator(inputs, items.len() / inputs, items.iter().map(|&x| x.into()))
}

/// Three overlapping clusters of correlated inputs.
fn blobs(count: usize, inputs: usize) -> Vec<f32> {
    let mixing =
        Matrix::identity(inputs, inputs) + normals(inputs, inputs, 1) * (0.4 / (inputs as f64).sqrt());
    let centres = normals(inputs, 3, 2);
    flat(
        &(mixing * normals(inputs, count, 3))
            .map_with_location(|j, item, x| 0.6 * x + centres[(j, item % 3)]),
    )
}

fn log_sum(logarithms: &[f64]) -> f64 {
    let largest = logarithms.iter().copied().fold(f64::MIN, f64::max);
    largest + logarithms.iter().map(|x| (x - largest).exp()).sum::<f64>().ln()
}

/// The mean log-likelihood, and each cluster's log count, mean and covariance, in `f64`.
fn brute_force(mixture: &Mixture, items: &[f32]) -> (f64, Vec<(f64, Matrix, Matrix)>) {
    let inputs = mixture.clusters[0].mean.len();
    let x = columns(items, inputs);
    let log_densities = |Cluster { share, mean, whitening }: &Cluster| -> Vec<f64> {
        let peak = (share * whitening.diagonal().product()).ln() - 0.5 * inputs as f64 * TAU.ln();
        let z = whitening * x.map_with_location(|j, _, x| x - mean[j]);
        z.column_iter().map(|z| peak - 0.5 * z.norm_squared()).collect()
    };
    let densities: Vec<_> = mixture.clusters.iter().map(log_densities).collect();
    let totals: Vec<_> = (0..x.ncols())
        .map(|item| log_sum(&densities.iter().map(|own| own[item]).collect::<Vec<_>>()))
        .collect();
    let moments = |own: &Vec<f64>| {
        let logarithms: Vec<_> = own.iter().zip(&totals).map(|(own, total)| own - total).collect();
        let log_count = log_sum(&logarithms);
        let weights =
            Matrix::from_vec(x.ncols(), 1, logarithms).map(|logarithm| (logarithm - log_count).exp());
        let mean = &x * &weights;
        let centred = x.map_with_location(|j, item, x| (x - mean[j]) * weights[item].sqrt());
        (log_count, mean, &centred * centred.transpose())
    };
    (totals.iter().sum::<f64>() / x.ncols() as f64, densities.iter().map(moments).collect())
}

/// Compares in each new cluster's own standard deviations.
fn assert_step_matches(mixture: &Mixture, items: &[f32], tolerance: f64) {
    let ((next, found), (expected, clusters)) = (mixture.step(items), brute_force(mixture, items));
    assert!((found - expected).abs() < tolerance, "{found} against {expected}");
    assert_eq!(next.clusters.len(), clusters.len());
    for (Cluster { share, mean, whitening }, (log_count, centre, covariance)) in
        next.clusters.iter().zip(clusters)
    {
        let identity = Matrix::identity(mean.len(), mean.len());
        let is_full = mixture.covariance == Covariance::Full;
        let covariance =
            if is_full { covariance } else { covariance.component_mul(&identity) } + &identity * 1e-6;
        assert!((share - log_count.exp() / (items.len() / mean.len()) as f64).abs() < tolerance);
        assert!((whitening * centre.map_with_location(|j, _, x| x - mean[j])).amax() < tolerance);
        assert!((whitening * covariance * whitening.transpose() - identity).amax() < tolerance);
        assert_eq!(*whitening, whitening.lower_triangle());
    }
}

fn assert_exemplars_match(mixture: &Mixture, items: &[f32], tolerance: f64) {
    for (found, (log_count, mean, _)) in mixture.exemplars(items).iter().zip(brute_force(mixture, items).1) {
        assert!(
            (found.log_count - log_count).abs() < tolerance * (1.0 + log_count.abs()),
            "{found:?}: {log_count}"
        );
        assert!(found.mean.iter().zip(&mean).all(|(a, b)| (a - b).abs() < tolerance), "{found:?}: {mean}");
    }
}

#[test]
fn a_step_matches_brute_force() {
    for covariance in SHAPES {
        for (count, inputs) in [(37, 1), (200, 2), (513, 3), (5000, 7), (700, 20)] {
            let items = blobs(count, inputs);
            let mixture =
                Mixture::fit(&items[..items.len() - count / 2 * inputs], inputs, 3, covariance, 1, 1);
            assert_step_matches(&mixture, &items, 2e-5);
        }
    }
}

#[test]
fn narrow_far_and_flat_clusters_keep_their_digits() {
    let place = |_, item: usize, x: f64| if item.is_multiple_of(2) { x } else { 200.0 + 2e-3 * x };
    let far = flat(&normals(3, 2000, 1).map_with_location(place));
    let plane = flat(&(normals(4, 2, 1) * normals(2, 2000, 2)));
    for covariance in SHAPES {
        assert_step_matches(&Mixture::fit(&far, 3, 2, covariance, 1, 1), &far, 2e-5);
        assert_step_matches(&Mixture::fit(&plane, 4, 2, covariance, 1, 1), &plane, 1e-3);
    }
}

#[test]
fn separate_components_are_all_found() {
    let finds_all = |&seed: &u64| {
        let place = |item: usize| (20.0 * (item % 10) as f64 - 90.0) / 58.0;
        let items =
            flat(&normals(1, 1500, seed).map_with_location(|_, item, x| place(item) + x * 5.0 / 58.0));
        let clusters = Mixture::fit(&items, 1, 10, Covariance::Diagonal, 2, seed).clusters;
        assert!(clusters.is_sorted_by(|a, b| a.share >= b.share));
        (0..10).all(|item| clusters.iter().any(|cluster| (cluster.mean[0] - place(item)).abs() < 4.0 / 58.0))
    };
    let found = (0..100).filter(finds_all).count();
    assert!(found >= 98, "{found}");
}

#[test]
fn degenerate_items_give_finite_mixtures() {
    let mut outliers = blobs(300, 2);
    (outliers[0], outliers[9]) = (1e4, -3e38);
    let constant = flat(&normals(2, 300, 1).map_with_location(|j, _, x| x * j as f64));
    let cases = [
        (outliers, 5),
        (constant, 5),
        (vec![0.0; 600], 1),
        ([0.0, 1.0, 1.0, 0.0, -1.0, -1.0].repeat(50), 3),
        (vec![0.3, -0.2], 1),
    ];
    for covariance in SHAPES {
        for (items, expected) in &cases {
            let mixture = Mixture::fit(items, 2, 5, covariance, 2, 1);
            assert_eq!(mixture.clusters.len(), *expected, "{mixture:?}");
            assert!((mixture.clusters.iter().map(|cluster| cluster.share).sum::<f64>() - 1.0).abs() < 1e-12);
            for Cluster { mean, whitening, .. } in &mixture.clusters {
                assert!(mean.iter().chain(whitening).all(|x| x.is_finite()));
                assert!(whitening.diagonal().iter().all(|&w| w > 0.0 && w < 1.1e3), "{whitening}");
            }
            assert!(mixture.step(items).1.is_finite());
            for exemplar in mixture.exemplars_of(&[items, &[f32::MAX, f32::MIN]]).concat() {
                assert!(exemplar.log_count.is_finite() && exemplar.mean.iter().all(|x| x.is_finite()));
            }
        }
    }
}

#[test]
fn a_cluster_without_items_is_dropped() {
    let items = blobs(300, 2);
    let mut mixture = Mixture::fit(&items, 2, 3, Covariance::Full, 1, 1);
    mixture.clusters[1].mean = vec![100.0; 2];
    assert_eq!(mixture.step(&items).0.clusters.len(), 2);
}

#[test]
fn exemplars_match_brute_force_from_one_item_to_a_million() {
    let items = blobs(1_000_000, 2);
    for covariance in SHAPES {
        let mut mixture = Mixture::fit(&items[..2000], 2, 3, covariance, 1, 1);
        let bags = [1, 5, 65, 3000, 1_000_000].map(|count| &items[..2 * count]);
        bags.iter().for_each(|bag| assert_exemplars_match(&mixture, bag, 2e-6));
        assert_eq!(mixture.exemplars_of(&bags), bags.map(|bag| mixture.exemplars(bag)));

        mixture.clusters[0].mean = vec![40.0; 2];
        assert!(mixture.exemplars(bags[3])[0].log_count < -800.0, "below the range of f64");
        bags[..4].iter().for_each(|bag| assert_exemplars_match(&mixture, bag, 1e-3));
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let items = blobs(20_000, 4);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mixture = pool.install(|| Mixture::fit(&items, 4, 3, Covariance::Full, 2, 1));
        format!("{mixture:?} {:?}", pool.install(|| mixture.exemplars(&items)))
    };
    assert_eq!(on(1), on(3));
}
