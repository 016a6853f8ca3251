//! The Parry chain on graphs whose answer is known, and its check on tampered answers.

use maxchain_maxent::parry::{self, Outcome, Parry};
use maxchain_model::{Graph, Labels};
use maxchain_numerics::{Control, Pattern, Sparse, Wide};
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};

const GOLDEN: f64 = 1.618033988749895;

fn graph(states: usize, moves: &[(u32, u32)]) -> Graph {
    let moves = Pattern::from_pairs(states, states, moves.iter().copied());
    Graph::new(Labels::counted(0, states), moves).unwrap()
}

fn solve(graph: &Graph) -> Parry {
    match parry::solve(graph, 1e-13, &Control::default()) {
        Outcome::Optimal(parry) => parry,
        other => panic!("{other:?} on {graph:?}"),
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-14);
    assert!(is_close, "{found:?} is not {expected:?}");
}

#[test]
fn remark_3_2_a_complete_graph_gives_the_uniform_chain() {
    let complete = Graph::new(Labels::counted(0, 4), Pattern::from_fn(4, 4, |_, _| true)).unwrap();
    assert_close(solve(&complete).matrix.values(), &[0.25; 16]);
}

#[test]
fn remark_3_4_needs_the_factor_l() {
    let found = solve(&graph(2, &[(0, 0), (0, 1), (1, 0)]));
    assert_close(found.matrix.values(), &[1.0 / GOLDEN, GOLDEN.powi(-2), 1.0]);
    assert_close(&[found.assessment.entropy], &[GOLDEN.ln()]);
    assert!(found.assessment.lower <= GOLDEN && GOLDEN <= found.assessment.upper);
    // As printed, the second row would also hold φ(1) / (λ φ(1)) and so sum to λ.
    let printed = found
        .potential
        .iter()
        .map(|&to| (to / found.potential[1]).to_f64() / GOLDEN);
    assert_close(&[printed.sum()], &[GOLDEN]);
}

#[test]
fn a_periodic_graph_works() {
    let found = solve(&graph(3, &[(0, 1), (0, 2), (1, 0), (2, 0)]));
    assert_close(found.matrix.values(), &[0.5, 0.5, 1.0, 1.0]);
    assert_close(&found.stationary, &[0.5, 0.25, 0.25]);
}

#[test]
fn ties_share_the_weight_and_the_rest_is_left_out() {
    let found = solve(&graph(
        5,
        &[(0, 1), (0, 3), (1, 1), (1, 2), (2, 3), (3, 2), (3, 4)],
    ));
    assert_eq!(found.assessment.classes, [vec![1], vec![2, 3]]);
    assert_eq!(found.assessment.left_out, [0, 4]);
    assert_close(&found.stationary, &[0.0, 0.5, 0.25, 0.25, 0.0]);
    assert_close(found.matrix.values(), &[0.5, 0.5, 1.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn a_stochastic_prior_is_its_own_answer() {
    let prior = Sparse::from_triplets(2, 2, [(0, 0, 0.9), (0, 1, 0.1), (1, 0, 0.5), (1, 1, 0.5)]);
    let found = solve(&Graph::with_prior(Labels::counted(0, 2), prior.clone()).unwrap());
    assert_close(found.matrix.values(), prior.values());
}

#[test]
fn a_tail_beyond_the_range_of_f64_keeps_its_rows() {
    let n = 3_000;
    let mut moves: Vec<_> = (1..n).flat_map(|to| [(to - 1, to), (to, to - 1)]).collect();
    moves.extend((0..5).flat_map(|from| (0..5).map(move |to| (from, to))));
    let found = solve(&graph(n as usize, &moves));
    assert_eq!(found.stationary[2_000], 0.0);
    assert!(found.assessment.left_out.is_empty());
    assert_close(
        &[found.matrix.get(2_000, 2_001)],
        &[found.matrix.get(100, 101)],
    );
}

#[test]
fn random_graphs_match_the_growth_of_their_paths() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(3);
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
        let graph = Graph::new(Labels::counted(0, n), moves).unwrap();
        match parry::solve(&graph, 1e-13, &Control::default()) {
            Outcome::Optimal(found) => assert!((found.assessment.entropy - growth).abs() < 1e-6),
            Outcome::NoCycle => assert_eq!(growth, f64::NEG_INFINITY),
            Outcome::Stopped(stop) => panic!("{stop} on {graph:?}"),
        }
    }
}

#[test]
fn tampered_answers_are_refused() {
    let graph = graph(3, &[(0, 0), (0, 1), (1, 0), (2, 2)]);
    let Parry {
        matrix,
        stationary,
        potential,
        ..
    } = solve(&graph);
    let refuses = |matrix: &Sparse, law: &[f64], potential: &[Wide]| {
        parry::assess(&graph, matrix, law, potential, 1e-10)
            .flaw
            .is_some()
    };
    assert!(!refuses(&matrix, &stationary, &potential));
    let with = |values: [f64; 4]| Sparse::new(graph.moves().clone(), values.to_vec());
    let fair = with([0.5, 0.5, 1.0, 1.0]);
    for potential in [&potential[..], &[Wide::ONE; 3]] {
        assert!(refuses(&fair, &[2.0 / 3.0, 1.0 / 3.0, 0.0], potential));
        assert!(refuses(&fair, &[0.0, 0.0, 1.0], potential));
    }
    assert!(refuses(&matrix, &[0.5, 0.5, 0.0], &potential));
    assert!(refuses(&matrix, &[0.0; 3], &potential));
    assert!(refuses(&matrix, &stationary[..2], &potential));
    assert!(refuses(&matrix, &stationary, &[Wide::ZERO; 3]));
    assert!(refuses(&with([f64::NAN; 4]), &stationary, &potential));
}
