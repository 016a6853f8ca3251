//! Iteration against elimination, entry by entry.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

type Moves = Vec<(u32, u32, f64)>;

/// A ring on `nodes` with four random shortcuts from each.
fn expander(nodes: std::ops::Range<u32>, rng: &mut Xoshiro256PlusPlus) -> Moves {
    let mut moves = Moves::new();
    for from in nodes.clone() {
        let next = if from + 1 == nodes.end {
            nodes.start
        } else {
            from + 1
        };
        moves.push((from, next, 1.0));
        moves.extend((0..4).map(|_| {
            (
                from,
                rng.random_range(nodes.clone()),
                rng.random_range(0.5..1.5),
            )
        }));
    }
    moves
}

/// A two-way mesh on the first `side`² nodes, whose rates back are about `back` times those ahead.
fn mesh(side: u32, back: f64, rng: &mut Xoshiro256PlusPlus) -> Moves {
    let across = (0..side * side)
        .filter(|node| (node + 1) % side != 0)
        .map(|node| (node, node + 1));
    let down = (0..side * (side - 1)).map(|node| (node, node + side));
    let mut rate = || rng.random_range(0.5..1.5);
    across
        .chain(down)
        .flat_map(|(a, b)| [(a, b, rate()), (b, a, back * rate())])
        .collect()
}

/// Both sides, for a dense and a single right-hand side, when only node 0 leaks.
#[track_caller]
fn assert_iteration_agrees(moves: Moves, leak: f64) {
    let n = 1 + moves
        .iter()
        .map(|entry| entry.0.max(entry.1))
        .max()
        .unwrap() as usize;
    let (rates, control) = (Sparse::from_triplets(n, n, moves), Control::default());
    let (mut leaks, mut single) = (vec![0.0; n], vec![Wide::ZERO; n]);
    (leaks[0], single[n / 3]) = (leak, Wide::ONE);
    let factors = factor(Plan::if_possible(&rates).unwrap(), &rates, &leaks, &control).unwrap();
    let Method::Iterated(iterated) = Leaking::iterated(&rates, &leaks).0 else {
        unreachable!()
    };
    for side in [Side::Plain, Side::Transposed] {
        for given in [&vec![Wide::ONE; n], &single] {
            let found = iterated.solve(side, given, &control).unwrap();
            assert!(found.error <= MOST_ERROR, "the bound is {:e}", found.error);
            for (x, exact) in found.x.into_iter().zip(factors.solve_wide(side, given)) {
                let error = ((x - exact) / exact).to_f64().abs();
                assert!(
                    x == exact || error <= found.error + 1e-12,
                    "{error:e} is above {:e}",
                    found.error
                );
            }
        }
    }
}

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

#[test]
fn an_expander_agrees_however_slowly_it_leaks() {
    for leak in [1.0, 1e-4, 1e-40] {
        assert_iteration_agrees(expander(0..600, &mut rng()), leak);
    }
}

#[test]
fn light_bridges_agree() {
    for bridge in [1e-3, 1e-9, 1e-30, 1e-100] {
        let rng = &mut rng();
        let mut moves = [
            expander(0..300, rng),
            expander(300..600, rng),
            expander(600..900, rng),
        ]
        .concat();
        moves.extend([
            (7, 400, bridge),
            (450, 9, 3.0 * bridge),
            (500, 700, 1e-12),
            (800, 310, bridge),
        ]);
        assert_iteration_agrees(moves, 1.0);
    }
}

#[test]
fn a_tail_over_hundreds_of_orders_agrees() {
    let mut moves = expander(0..400, &mut rng());
    moves.extend((400..1_400).flat_map(|node| [(node - 1, node, 0.2), (node, node - 1, 1.0)]));
    assert_iteration_agrees(moves, 1.0);
}

#[test]
fn meshes_agree_with_a_drift_either_way() {
    for back in [1.0, 0.5, 3.0] {
        assert_iteration_agrees(mesh(40, back, &mut rng()), 1.0);
    }
}

#[test]
fn nodes_that_no_cost_reaches_stay_at_zero() {
    let rng = &mut rng();
    let mut moves = [
        expander(0..200, rng),
        expander(200..600, rng),
        expander(600..900, rng),
    ]
    .concat();
    moves.extend([(250, 5, 1.0), (700, 6, 1.0)]);
    assert_iteration_agrees(moves, 1.0);
}

#[test]
fn two_large_expanders_share_their_weight_as_a_light_bridge_says() {
    let n = 5_000;
    let half = expander(0..n, &mut rng());
    let mut moves: Moves = half
        .iter()
        .map(|&(from, to, rate)| (from + n, to + n, rate))
        .collect();
    moves.extend(
        half.into_iter()
            .chain([(3, n + 3, 1e-30), (n + 3, 3, 3e-30)]),
    );
    let rates = Sparse::from_triplets(2 * n as usize, 2 * n as usize, moves);
    let law = equilibrium(&rates, &Control::default()).unwrap();
    assert!((law[..n as usize].iter().sum::<f64>() - 0.75).abs() < 1e-9);
}
