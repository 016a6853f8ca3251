//! Directed Laplacian solves against known solutions.

use maxchain_numerics::directed::{Preconditioner, krylov};
use maxchain_numerics::{Control, Sparse};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[test]
fn a_chosen_solution_is_found_again() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for n in [1, 10, 5_000] {
        let moves: Vec<_> = (0..4 * n)
            .map(|k| (k % n, rng.random_range(0..n), rng.random()))
            .collect();
        let (rates, leaks) = (
            Sparse::from_triplets(n as usize, n as usize, moves),
            vec![1e-3; n as usize],
        );
        let operator = |x: &[f64], out: &mut [f64]| {
            for (node, out) in out.iter_mut().enumerate() {
                *out = leaks[node] * x[node]
                    + rates
                        .row(node)
                        .map(|(to, rate)| rate * (x[node] - x[to]))
                        .sum::<f64>();
            }
        };
        let chosen: Vec<f64> = (0..n).map(|_| rng.random()).collect();
        let (mut rhs, control) = (chosen.clone(), Control::default());
        operator(&chosen, &mut rhs);
        let mut inverse = Preconditioner::new(&rates, &leaks, None, &control).unwrap();
        let found = krylov::solve(
            operator,
            |r, z| inverse.apply(r, z),
            &rhs,
            1e-12,
            200,
            &control,
        )
        .unwrap();
        assert!(
            found
                .x
                .iter()
                .zip(chosen)
                .all(|(x, chosen)| (x - chosen).abs() < 1e-7)
        );
    }
}
