//! Small chains, and exact probabilities of their paths.

use maxchain_maxent::presolve::Hypotheses;
use maxchain_maxent::{Outcome, Settings, scale};
use maxchain_model::{Chain, Labels, PartialChain, Reduction};
use maxchain_numerics::{Control, Sparse};
use nalgebra::DMatrix;

/// Unknown.
pub const X: f64 = f64::NAN;

pub const TABLE_G: [[f64; 5]; 5] = [
    [0.4, 0.4, 0.1, 0.1, 0.0],
    [0.1, 0.4, 0.1, 0.15, 0.25],
    [X, X, 0.0, X, X],
    [X, X, X, 0.0, X],
    [X, X, X, X, 0.0],
];

pub fn matrix<const N: usize>(rows: [[f64; N]; N]) -> Sparse {
    Sparse::from(&DMatrix::from_fn(N, N, |from, to| rows[from][to]))
}

pub fn chain<const N: usize>(rows: [[f64; N]; N]) -> Chain {
    Chain::new(Labels::counted(0, N), matrix(rows)).unwrap()
}

fn partial<const N: usize>(rows: [[f64; N]; N]) -> PartialChain {
    PartialChain::from_matrix(Labels::counted(0, N), &matrix(rows)).unwrap()
}

fn reduce(partial: &PartialChain) -> Reduction {
    partial.reduce(&Control::default()).unwrap()
}

pub fn complete(partial: &PartialChain) -> Chain {
    let reduction = reduce(partial);
    let settings = Settings {
        tolerance: Some(1e-13),
        ..Settings::default()
    };
    match scale(&reduction.to_labyrinth().unwrap().transport(), &settings).outcome {
        Outcome::Optimal(solution) => reduction.assemble(&solution.matrix).unwrap(),
        other => panic!("{other:?}"),
    }
}

/// Two visible states, and three hidden ones that may not stay put.
pub fn example_g() -> Chain {
    complete(&partial(TABLE_G))
}

/// The same with every hidden move allowed, so that P_EE is in the rank-one term.
pub fn bernoulli() -> Chain {
    reduce(&partial(TABLE_G)).bernoulli().unwrap().0
}

/// Hidden and visible states in turn, a periodic P_II, and a visible state with no entrance.
pub fn interleaved() -> Chain {
    complete(&partial([
        [X, X, X, X],
        [0.0, 0.0, 0.0, 1.0],
        [X, X, 0.0, X],
        [0.5, 0.25, 0.25, 0.0],
    ]))
}

/// Example G's visible rows, with exits that break H1.
pub fn without_h1() -> Chain {
    let exits = [
        [0.5, 0.1, 0.0, 0.2, 0.2],
        [0.05, 0.15, 0.4, 0.0, 0.4],
        [0.25, 0.25, 0.25, 0.25, 0.0],
    ];
    let rows = [TABLE_G[0], TABLE_G[1], exits[0], exits[1], exits[2]];
    chain(rows).with_hidden(vec![2, 3, 4]).unwrap()
}

/// Every sequence of `length` states.
pub fn paths(states: usize, length: u32) -> impl Iterator<Item = Vec<usize>> {
    let digits = move |code: usize| {
        (0..length)
            .map(|place| code / states.pow(place) % states)
            .collect()
    };
    (0..states.pow(length)).map(digits)
}

/// The chance that the stationary chain begins with `path`.
pub fn probability(chain: &Chain, path: &[usize]) -> f64 {
    let moves = path.windows(2).map(|pair| chain.get(pair[0], pair[1]));
    chain.stationary().unwrap()[path[0]] * moves.product::<f64>()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-11 * b.abs();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not {expected:?}"
    );
}
