//! Directed Laplacian solves against known solutions and against elimination.

use maxchain_numerics::balance::Leaking;
use maxchain_numerics::directed::{Preconditioner, krylov};
use maxchain_numerics::{Control, Sparse};
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

/// A ring with `extra` random moves from each node, some of them to itself.
fn tangle(n: u32, extra: u32, rng: &mut Xoshiro256PlusPlus) -> Sparse {
    let mut moves: Vec<_> = (0..n).map(|node| (node, (node + 1) % n, 0.5)).collect();
    moves.extend((0..extra * n).map(|k| (k % n, rng.random_range(0..n), rng.random::<f64>())));
    Sparse::from_triplets(n as usize, n as usize, moves)
}

/// A torus with moves to the eight neighbours, at random rates times the `bias` of each move.
fn torus(side: u32, bias: impl Fn(u32, u32) -> f64, rng: &mut Xoshiro256PlusPlus) -> Sparse {
    let mut moves = Vec::new();
    for (node, step) in (0..side * side).flat_map(|node| (0..9).map(move |step| (node, step))) {
        let [row, col] =
            [node / side + step / 3, node % side + step % 3].map(|at| (at + side - 1) % side);
        moves.push((
            node,
            row * side + col,
            rng.random_range(0.05..0.15) * bias(node, step),
        ));
    }
    Sparse::from_triplets((side * side) as usize, (side * side) as usize, moves)
}

fn multiply(rates: &Sparse, leaks: &[f64], x: &[f64], out: &mut [f64]) {
    for (node, out) in out.iter_mut().enumerate() {
        let flows = rates.row(node).map(|(to, rate)| rate * (x[node] - x[to]));
        *out = leaks[node] * x[node] + flows.sum::<f64>();
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let size = expected.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance * size,
            "{found} is not {expected}"
        );
    }
}

#[test]
fn a_chosen_solution_is_found_again() {
    let (rng, control) = (&mut rng(), Control::default());
    for n in [0, 1, 10, 300, 20_000] {
        let (rates, leaks) = (tangle(n, 4, rng), vec![1e-3; n as usize]);
        let operator = |x: &[f64], out: &mut [f64]| multiply(&rates, &leaks, x, out);
        let chosen: Vec<f64> = (0..n).map(|_| rng.random()).collect();
        let mut rhs = chosen.clone();
        operator(&chosen, &mut rhs);
        let mut inverse = Preconditioner::new(&rates, &leaks, None, &control).unwrap();
        let apply = |rhs: &[f64], out: &mut [f64]| inverse.apply(rhs, out);
        let found = krylov::solve(operator, apply, &rhs, 1e-12, 60, &control).unwrap();
        assert_near(&found.x, &chosen, 1e-7);
    }
}

#[test]
fn restarts_reach_what_one_basis_cannot() {
    let (rates, leaks) = (torus(30, |_, _| 1.0, &mut rng()), vec![1e-2; 900]);
    let operator = |x: &[f64], out: &mut [f64]| multiply(&rates, &leaks, x, out);
    let rhs: Vec<f64> = (0..900).map(|node| 1e-200 * f64::from(node % 7)).collect();
    let same = |rhs: &[f64], out: &mut [f64]| out.copy_from_slice(rhs);
    let found = krylov::solve(operator, same, &rhs, 1e-11, 1_000, &Control::default()).unwrap();
    let mut image = rhs.clone();
    operator(&found.x, &mut image);
    assert!(found.iterations > 30);
    assert_near(&image, &rhs, 1e-9);
}

#[test]
fn elimination_agrees_with_a_dense_solve() {
    let rng = &mut rng();
    for (n, extra) in (1..60).map(|n| (n, n % 3)).chain([(200, 1), (400, 20)]) {
        let rates = tangle(n, extra, rng);
        let leaks: Vec<f64> = (0..n).map(|node| f64::from(node % 5 == 0)).collect();
        let mut dense = -DMatrix::from(&rates);
        for (node, leak) in leaks.iter().enumerate() {
            dense[(node, node)] += leak - dense.row(node).sum();
        }
        let rhs = DVector::from_fn(n as usize, |_, _| rng.random_range(-1.0..1.0));
        let leaking = Leaking::new(&rates, &leaks, &Control::default()).unwrap();
        let (mut x, mut y) = (rhs.clone(), rhs.clone());
        leaking.factors().unwrap().solve(x.as_mut_slice());
        leaking
            .factors()
            .unwrap()
            .solve_transposed(y.as_mut_slice());
        assert_near(
            y.as_slice(),
            dense.transpose().lu().solve(&rhs).unwrap().as_slice(),
            1e-11,
        );
        assert_near(
            x.as_slice(),
            dense.lu().solve(&rhs).unwrap().as_slice(),
            1e-11,
        );
    }
}

#[test]
fn multigrid_follows_new_values_and_agrees_with_elimination() {
    const SIDE: u32 = 110;
    let (rng, control) = (&mut rng(), Control::default());
    let even = torus(SIDE, |_, _| 1.0, rng);
    let circling = torus(SIDE, |_, step| f64::from(step % 3), rng);
    let inward = |node: u32, step: u32| {
        f64::from(
            1 + if node % SIDE < SIDE / 2 {
                step % 3
            } else {
                2 - step % 3
            },
        )
    };
    let draining = torus(SIDE, inward, rng);
    let rhs: Vec<f64> = (0..even.rows())
        .map(|_| rng.random_range(-1.0..1.0))
        .collect();
    let mut inverse = Preconditioner::new(&even, &vec![0.1; rhs.len()], None, &control).unwrap();
    for (rates, leak) in [(&even, 1e-6), (&circling, 1e-4), (&draining, 1e-5)] {
        let leaks = vec![leak; rhs.len()];
        inverse.update(rates, &leaks, None, &control).unwrap();
        let found = inverse.solve(&rhs, 1e-9, &control).unwrap();
        assert!(!inverse.is_exact(), "multigrid was too slow");
        let (leaking, mut exact) = (Leaking::new(rates, &leaks, &control).unwrap(), rhs.clone());
        leaking.factors().unwrap().solve(&mut exact);
        assert_near(&found.x, &exact, 1e-6);
    }
    while inverse.strengthen() {}
    assert!(inverse.is_exact());
}

#[test]
fn the_thread_count_changes_no_bit() {
    let rates = torus(130, |_, _| 1.0, &mut rng());
    let (leaks, control) = (vec![1e-4; rates.rows()], Control::default());
    let rhs: Vec<f64> = (0..leaks.len()).map(|node| (node % 11) as f64).collect();
    let solve = || {
        let mut inverse = Preconditioner::new(&rates, &leaks, None, &control).unwrap();
        let eliminated = Leaking::new(&rates, &leaks, &control).unwrap();
        (
            inverse.solve(&rhs, 1e-4, &control).unwrap().x,
            eliminated.costs(&rhs, &control).unwrap(),
        )
    };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(solve)
    };
    assert!(on(1) == on(3));
}
