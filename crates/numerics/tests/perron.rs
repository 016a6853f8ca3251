//! Perron vectors and balance equations against closed forms.

use std::f64::consts::PI;

use maxchain_numerics::{Control, Sparse, Wide, balance, perron};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

type Triplets = Vec<(u32, u32, f64)>;

fn matrix(triplets: Triplets) -> Sparse {
    let n = triplets
        .iter()
        .map(|entry| entry.0.max(entry.1))
        .max()
        .unwrap() as usize
        + 1;
    Sparse::from_triplets(n, n, triplets)
}

/// A path on `states`, with one rate up and another down.
fn path(states: std::ops::Range<u32>, up: f64, down: f64) -> Triplets {
    let steps = states.start + 1..states.end;
    steps
        .flat_map(|to| [(to - 1, to, up), (to, to - 1, down)])
        .collect()
}

/// A ring on `states` with three random shortcuts from each: too tangled to eliminate cheaply.
fn expander(states: std::ops::Range<u32>) -> Triplets {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(states.start.into());
    let mut moves = Triplets::new();
    for from in states.clone() {
        moves.push((
            from,
            if from + 1 == states.end {
                states.start
            } else {
                from + 1
            },
            1.0,
        ));
        moves.extend((0..3).map(|_| {
            (
                from,
                rng.random_range(states.clone()),
                rng.random_range(0.5..1.5),
            )
        }));
    }
    moves
}

fn solve(triplets: Triplets) -> perron::Perron {
    let found = perron::vector(&matrix(triplets), &Control::default()).unwrap();
    assert!(
        found.upper - found.lower <= 2e-14 * found.upper,
        "{} {}",
        found.lower,
        found.upper
    );
    found
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() <= tolerance,
        "{found:e} is not {expected:e}"
    );
}

#[test]
fn a_periodic_matrix_converges() {
    let found = solve(vec![(0, 1, 0.125), (1, 0, 0.5)]);
    assert_close(found.root(), 0.25, 1e-15);
    assert_close(Wide::shares(&found.vector)[0], 1.0 / 3.0, 1e-15);
}

#[test]
fn a_slowly_mixing_path_is_right_to_the_last_digits() {
    let n = 20_000;
    let found = solve(path(0..n, 0.25, 0.25));
    let sine = |state: u32| (PI * f64::from((state + 1).min(n - state)) / f64::from(n + 1)).sin();
    for (state, &value) in (0..).zip(&found.vector) {
        assert_close(
            (value / found.vector[0]).to_f64(),
            sine(state) / sine(0),
            1e-14,
        );
    }
}

#[test]
fn couplings_far_below_the_diagonal_still_count() {
    let found = solve(vec![(0, 0, 0.5), (0, 1, 4e-20), (1, 0, 1e-20), (1, 1, 0.5)]);
    assert_close(Wide::shares(&found.vector)[0], 2.0 / 3.0, 1e-15);
}

#[test]
fn a_drift_spreads_the_vector_over_thousands_of_orders() {
    let n = 10_000;
    let found = solve(path(0..n, 0.125, 0.5));
    assert_close(found.root(), 0.5 * (PI / f64::from(n + 1)).cos(), 1e-15);
    let rise = found.vector[n as usize - 1] / found.vector[0];
    assert_close(rise.ln(), f64::from(n - 1) * 2f64.ln(), 1e-15);
}

#[test]
fn a_one_way_ring_has_the_geometric_mean_for_its_root() {
    let n = 5_000;
    let weight = |from| if from < n / 2 { 4.0 } else { 1.0 };
    let found = solve(
        (0..n)
            .map(|from| (from, (from + 1) % n, weight(from)))
            .collect(),
    );
    assert_close(found.root(), 2.0, 1e-15);
}

#[test]
fn a_long_tail_falls_off_a_heavy_state() {
    let found = solve([path(0..5_000, 1.0, 1.0), vec![(0, 0, 4.0)]].concat());
    assert_close(found.root(), 4.25, 1e-15);
    assert_close(
        (found.vector[4_000] / found.vector[0]).ln(),
        -4_000.0 * 4f64.ln(),
        1e-15,
    );
}

#[test]
fn tangled_clusters_and_tails_converge_without_elimination() {
    let bridges = vec![(0, 3_000, 1.0), (3_000, 0, 1.0)];
    solve(
        [
            expander(0..3_000),
            expander(3_000..6_000),
            bridges,
            path(5_999..9_000, 1.0, 1.0),
        ]
        .concat(),
    );
}

#[test]
fn random_small_matrices_converge_over_any_range() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for trial in 0..3_000 {
        let (n, orders) = (rng.random_range(2..9), [1.0, 12.0, 100.0, 300.0][trial % 4]);
        let mut places: Vec<_> = (0..n).map(|from| (from, (from + 1) % n)).collect();
        places.extend((0..trial % 11).map(|_| (rng.random_range(0..n), rng.random_range(0..n))));
        let weigh = |(from, to)| (from, to, 10f64.powf(-orders * rng.random::<f64>()));
        solve(places.into_iter().map(weigh).collect());
    }
}

#[test]
fn the_left_vector_is_that_of_the_transpose() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut uneven = path(0..2_000, 1.0, 1.0);
    uneven
        .iter_mut()
        .for_each(|entry| entry.2 = rng.random_range(0.9..1.1));
    for moves in [
        uneven,
        path(0..3_000, 0.125, 0.5),
        path(0..5, 1.0, 1.0),
        expander(0..3_000),
    ] {
        let (matrix, control) = (matrix(moves), Control::default());
        let pairs = perron::right_and_left(&matrix, &control).unwrap();
        for (found, oriented) in pairs.into_iter().zip([matrix.clone(), matrix.transpose()]) {
            let alone = perron::vector(&oriented, &control).unwrap();
            assert_close(found.root(), alone.root(), 1e-14);
            let scale = alone.vector[0] / found.vector[0];
            for (entry, expected) in found.vector.into_iter().zip(alone.vector) {
                assert_close((entry * scale / expected).to_f64(), 1.0, 1e-10);
            }
        }
    }
}

#[test]
fn only_the_greatest_classes_lead() {
    let blocks = [
        path(0..2, 2.0, 2.0),
        path(2..4, 8.0, 0.125),
        vec![(4, 4, 2.0), (3, 0, 9.0), (5, 4, 1.0)],
    ];
    let found = perron::dominant(&matrix(blocks.concat()), &Control::default()).unwrap();
    let states = |classes: &[perron::Class]| {
        classes
            .iter()
            .map(|class| class.states.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(states(&found.leaders), [vec![0, 1], vec![4]]);
    assert_eq!(states(&found.rivals), [vec![2, 3]]);
}

#[test]
fn an_equilibrium_keeps_its_least_entries() {
    let law = balance::equilibrium(&matrix(path(0..40, 1e-17, 0.5)), &Control::default()).unwrap();
    for (state, &weight) in (0..17).zip(&law) {
        assert_close(weight, 2e-17f64.powi(state), 1e-14);
    }
}

#[test]
fn iterated_and_eliminated_balance_agree_with_the_return_time() {
    for rates in [expander(0..5_000), path(0..5_000, 1.0, 1.001)].map(matrix) {
        let (n, control) = (rates.rows(), Control::default());
        let law = balance::equilibrium(&rates, &control).unwrap();
        let rest: Vec<u32> = (1..n as u32).collect();
        let leaks: Vec<f64> = (1..n).map(|node| rates.get(node, 0)).collect();
        let killed = balance::Leaking::new(&rates.select(&rest, &rest), &leaks, &control).unwrap();
        let times = killed.costs(&vec![1.0; n - 1], &control).unwrap();
        // Kac's formula.
        let away = rates
            .row(0)
            .filter(|entry| entry.0 > 0)
            .map(|(to, rate)| rate * times[to - 1].to_f64());
        assert_close(law[0] * (1.0 + away.sum::<f64>()), 1.0, 1e-9);
    }
}
