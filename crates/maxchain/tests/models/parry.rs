//! The Parry chain, on graphs whose answer is known.

use maxchain::nalgebra::DMatrix;
use maxchain::{Multipliers, Outcome};

use super::*;

const GOLDEN: f64 = 1.618033988749895;

fn solve(problem: &Problem) -> Answer {
    let options = Options {
        tolerance: Some(1e-14),
        ..Options::default()
    };
    let answer = maxchain::solve(problem, &options).unwrap();
    check(problem, &answer);
    answer
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-13);
    assert!(is_close, "{found:?} is not {expected:?}");
}

#[test]
fn remark_3_2_a_complete_graph_gives_the_uniform_chain() {
    let complete = on(Pattern::from_fn(4, 4, |_, _| true));
    assert_close(solve(&complete).p().sparse_part().values(), &[0.25; 16]);
}

#[test]
fn remark_3_4_needs_the_factor_l() {
    let found = solve(&graph(2, &[(0, 0), (0, 1), (1, 0)]));
    assert_close(
        found.p().sparse_part().values(),
        &[1.0 / GOLDEN, GOLDEN.powi(-2), 1.0],
    );
    assert_close(&[found.entropy()], &[GOLDEN.ln()]);
    let [lower, upper] = found.report().perron_root.unwrap();
    assert!(lower <= GOLDEN && GOLDEN <= upper);
    let Outcome::Optimal {
        multipliers: Multipliers::Perron(vector),
        ..
    } = found.outcome()
    else {
        panic!("{found:?}")
    };
    // As printed, the second row would also hold φ(1) / (λ φ(1)) and so sum to λ.
    let printed = vector.iter().map(|&to| (to / vector[1]).to_f64() / GOLDEN);
    assert_close(&[printed.sum()], &[GOLDEN]);
}

#[test]
fn a_periodic_graph_works() {
    let found = solve(&graph(3, &[(0, 1), (0, 2), (1, 0), (2, 0)]));
    assert_close(found.p().sparse_part().values(), &[0.5, 0.5, 1.0, 1.0]);
    assert_close(found.law(), &[0.5, 0.25, 0.25]);
}

#[test]
fn ties_share_the_weight_and_the_rest_is_left_out() {
    let found = solve(&graph(
        5,
        &[(0, 1), (0, 3), (1, 1), (1, 2), (2, 3), (3, 2), (3, 4)],
    ));
    assert_eq!(found.report().ties, Some(2));
    assert_eq!(found.unvisited(), [0, 4]);
    assert_close(found.law(), &[0.0, 0.5, 0.25, 0.25, 0.0]);
    assert_close(
        found.p().sparse_part().values(),
        &[0.5, 0.5, 1.0, 0.0, 1.0, 1.0, 0.0],
    );
}

#[test]
fn a_stochastic_prior_is_its_own_answer() {
    let prior = Sparse::from_triplets(2, 2, [(0, 0, 0.9), (0, 1, 0.1), (1, 0, 0.5), (1, 1, 0.5)]);
    let found = solve(
        &Graph::with_prior(Labels::counted(0, 2), prior.clone())
            .unwrap()
            .into(),
    );
    assert_close(found.p().sparse_part().values(), prior.values());
}

#[test]
fn a_tail_beyond_the_range_of_f64_keeps_its_rows() {
    let n = 3_000;
    let mut moves: Vec<_> = (1..n).flat_map(|to| [(to - 1, to), (to, to - 1)]).collect();
    moves.extend((0..5).flat_map(|from| (0..5).map(move |to| (from, to))));
    let found = optimum(&graph(n as usize, &moves));
    assert_eq!(found.law()[2_000], 0.0);
    assert!(found.unvisited().is_empty());
    assert_near(found.p().get(2_000, 2_001), found.p().get(100, 101), 1e-10);
}

#[test]
fn random_graphs_match_the_growth_of_their_paths() {
    let mut rng = Rng::seed_from_u64(3);
    for _ in 0..1_000 {
        let n = rng.random_range(1..9);
        let moves = Pattern::from_fn(n, n, |_, _| rng.random_bool(0.25));
        // log λ is the limit of log |Lᵏ| / k; here k = 2⁴⁰.
        let mut power = DMatrix::from(&Sparse::new(moves.clone(), vec![1.0; moves.len()]));
        let mut growth = 0.0;
        for doubling in 0..40 {
            growth += power.amax().ln() / 2f64.powi(doubling);
            power /= power.amax().max(f64::MIN_POSITIVE);
            power = &power * &power;
        }
        match solve(&on(moves)).report().entropy_rate {
            Some(entropy) => assert_near(entropy, growth, 1e-6),
            None => assert_eq!(growth, f64::NEG_INFINITY),
        }
    }
}
