//! Soft weights.

use super::*;

#[test]
fn soft_weights_on_the_infeasible_triangle() {
    let triangle = labyrinth(Pattern::from_fn(3, 3, |a, b| a != b), &[6.0, 2.0, 2.0]);
    let problem = triangle.soft(10.0).unwrap();
    let found = agreed(&problem).unwrap();
    assert_near(found.p().get(1, 2), 0.0645226, 1e-6);
    assert_near(found.entropy(), 0.4586248, 1e-6);
    let most = &found.report().achieved.as_ref().unwrap().moved_most[0];
    assert!(most.state == "0" && most.achieved < 0.5);
    assert_near(most.wanted, 0.6, 1e-15);
    assert!(matches!(
        by(&problem, Method::AlphaBeta),
        Err(Error::Inapplicable(_))
    ));
}

#[test]
fn soft_weights_keep_a_prior_that_already_has_them() {
    let prior = Sparse::from_triplets(2, 2, [(0, 0, 9.0), (0, 1, 1.0), (1, 0, 2.0), (1, 1, 2.0)]);
    let found = agreed(
        &Problem::from_prior(prior, &[5.0, 1.0])
            .unwrap()
            .soft(3.0)
            .unwrap(),
    )
    .unwrap();
    assert_near(found.p().get(0, 1), 0.1, 1e-9);
}

#[test]
fn soft_weights_see_a_light_bridge() {
    let path = Pattern::from_fn(3, 3, |a, b| a.abs_diff(b) == 1 || (a == b && a != 1));
    let problem = labyrinth(path, &[1.0, 1e-12, 4.0]).soft(100.0).unwrap();
    let found = optimum(&problem);
    assert_near(found.p().get(1, 0), 1.0 / 3.0, 1e-6);
}

/// State 2 all but never leaves, and has its weight only if as little enters it.
#[test]
fn soft_weights_balance_a_state_that_is_nearly_closed() {
    let onward: [&[usize]; 8] = [
        &[1, 3],
        &[2, 6],
        &[2, 3],
        &[4, 6],
        &[5],
        &[0, 2, 6],
        &[7],
        &[0],
    ];
    let moves = Pattern::from_fn(8, 8, |a, b| onward[a].contains(&b));
    let wanted = [0.012, 0.0036, 0.00047, 0.048, 0.44, 7.9e-5, 0.078, 0.23];
    let problem = labyrinth(moves, &wanted).soft(1e4).unwrap();
    let chain = optimum(&problem).into_chain().unwrap();
    let flow = |from: usize, to| chain.stationary().unwrap()[from] * chain.get(from, to);
    assert_near((flow(1, 2) + flow(5, 2)) / flow(2, 3), 1.0, 1e-7);
}

#[test]
fn random_soft_weights_agree_with_the_conic_method() {
    let mut rng = Rng::seed_from_u64(5);
    let mut counts = [0; 2];
    for round in 0..400 {
        let n = rng.random_range(1..=7);
        let moves = Pattern::from_fn(n, n, |_, _| rng.random_bool(0.3));
        let mut weights: Vec<f64> = (0..n).map(|_| rng.random_range(0..9).into()).collect();
        weights[0] += 1.0;
        let problem = labyrinth(moves, &weights).soft([0.25, 10.0, 100.0][round % 3]);
        counts[usize::from(agreed(&problem.unwrap()).is_ok())] += 1;
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

#[test]
fn some_weights_may_be_soft() {
    let problem = graph(4, &TOWN).known_weights([(1, 0.6), (2, 0.1)]).unwrap();
    assert!(agreed(&problem).unwrap_err().too_heavy().contains(&1));
    let found = agreed(&problem.soft(3.0).unwrap()).unwrap();
    assert_near(found.p().get(0, 1), 0.914851606, 1e-7);
}
