//! Sections 2 and 3 of the paper on worked cases, and every refusal of a partial chain.

use maxchain_maxent::presolve::Hypotheses;
use maxchain_model::{
    Blocks, Error, Graph, Labels, Labyrinth, Number, PartialChain, Reduction, System, Violation,
    Weights, objective,
};
use maxchain_numerics::{Control, Pattern, Sparse};
use nalgebra::{DMatrix, DVector};

/// Unknown.
const X: f64 = f64::NAN;

const G: [[f64; 5]; 5] = [
    [0.4, 0.4, 0.1, 0.1, 0.0],
    [0.1, 0.4, 0.1, 0.15, 0.25],
    [X, X, 0.0, X, X],
    [X, X, X, 0.0, X],
    [X, X, X, X, 0.0],
];
const INNER_G: [[f64; 3]; 3] = [
    [0.0, 1.0 / 3.0, 2.0 / 3.0],
    [0.25, 0.0, 0.75],
    [0.4, 0.6, 0.0],
];
const LAW_G: [f64; 5] = [0.2, 0.4, 0.1, 2.0 / 15.0, 1.0 / 6.0];
/// Two visible states that never meet.
const APART: [[f64; 3]; 3] = [[0.5, 0.0, 0.5], [0.0, 0.5, 0.5], [X; 3]];

fn dense<const N: usize>(rows: [[f64; N]; N]) -> DMatrix<f64> {
    DMatrix::from_fn(N, N, |from, to| rows[from][to])
}

fn table<const N: usize>(rows: [[f64; N]; N]) -> Result<PartialChain, Error> {
    PartialChain::from_matrix(Labels::counted(0, N), &Sparse::from(&dense(rows)))
}

fn reduce<const N: usize>(rows: [[f64; N]; N], weights: &[(u32, f64)]) -> Result<Reduction, Error> {
    let weights = weights
        .iter()
        .map(|&(state, weight)| (state, Number::from_f64(weight).unwrap()));
    table(rows)?
        .with_weights(weights)?
        .reduce(&Control::default())
}

fn violation<const N: usize>(rows: [[f64; N]; N], weights: &[(u32, f64)]) -> Violation {
    match reduce(rows, weights) {
        Err(Error::Violation(violation)) => violation,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let misses = found.iter().zip(expected).map(|(a, b)| (a / b - 1.0).abs());
    assert!(
        found.len() == expected.len() && misses.fold(0.0, f64::max) < 1e-14,
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn equations_2_3_and_4_hold_on_the_assembled_chain() {
    let reduction = reduce(G, &[]).unwrap();
    assert_close(reduction.stationary(), &LAW_G);
    assert_close(reduction.weights().shares(), &[0.25, 1.0 / 3.0, 5.0 / 12.0]);
    let chain = reduction.assemble(&Sparse::from(&dense(INNER_G))).unwrap();
    assert_close(&chain.advance(&LAW_G), &LAW_G);
    assert_close(
        &chain.advance(&[0.2, 0.4, 0.0, 0.0, 0.0]),
        &LAW_G.map(|weight| 0.6 * weight),
    );
    assert_close(&chain.apply(&[0.0, 0.0, 1.0, 1.0, 1.0])[2..], &[0.4; 3]);
    assert_eq!(chain.entries(), chain.to_sparse().unwrap().values().len());
}

#[test]
fn equation_5_and_h_prime_hold_with_their_signs_corrected() {
    let reduction = reduce(G, &[]).unwrap();
    let inner = Sparse::from(&dense(INNER_G));
    let found = reduction.entropies(objective::entropy_rate(
        &inner,
        reduction.weights().shares(),
    ));
    assert_close(
        &[found.h_z, found.h_prime, found.h_x],
        &[0.626995118200496, 0.246925736011944, 1.34426716667069],
    );
    let chain = reduction.assemble(&inner).unwrap();
    let written = objective::entropy_rate(&chain.to_sparse().unwrap(), &LAW_G);
    assert_close(&[chain.entropy_rate(&LAW_G), written], &[found.h_x; 2]);
    // The first line of (5) is the entropy of the Bernoulli chain alone.
    let first_line = 0.4 * objective::entropy(LAW_G)
        + 0.2 * objective::entropy(G[0])
        + 0.4 * objective::entropy(G[1]);
    let (bernoulli, h_z) = reduction.bernoulli().unwrap();
    assert_close(
        &[
            first_line,
            reduction.entropies(h_z).h_x,
            bernoulli.entropy_rate(&LAW_G),
        ],
        &[1.4163569600893; 3],
    );
}

#[test]
fn periodic_and_reducible_visible_blocks_have_their_weights() {
    let law = |rows: [[f64; 3]; 3], weights| reduce(rows, weights).unwrap().stationary().to_vec();
    assert_close(
        &law([[0.0, 0.5, 0.5], [0.125, 0.0, 0.875], [X; 3]], &[]),
        &[1.0 / 12.0, 1.0 / 6.0, 0.75],
    );
    assert_close(
        &law([[0.5, 0.25, 0.25], [0.0, 0.25, 0.75], [X; 3]], &[]),
        &[0.25, 0.25, 0.5],
    );
    let expected = [0.125, 0.375, 0.5];
    assert_close(&law(APART, &[(0, 0.125), (1, 0.375)]), &expected);
    assert_close(&law(APART, &[(1, 0.375)]), &expected);
    assert_close(&law([APART[0], APART[1], [0.125, X, X]], &[]), &expected);
}

#[test]
fn a_rare_entrance_keeps_its_digits() {
    assert_close(
        reduce([[1.0, 1e-30], [X, X]], &[]).unwrap().stationary(),
        &[1.0, 1e-30],
    );
}

#[test]
fn each_failure_of_a_hypothesis_is_named() {
    use Violation::*;
    let hidden = [X; 3];
    assert!(matches!(
        violation(APART, &[]),
        Undetermined { classes: 2, .. }
    ));
    assert!(matches!(violation(APART, &[(0, 0.6)]), NoWeightLeft { .. }));
    assert!(matches!(
        violation(APART, &[(0, 0.1), (1, 0.1)]),
        Weight { .. }
    ));
    assert!(matches!(violation(G, &[(4, 0.2)]), Weight { .. }));
    assert!(matches!(
        violation([APART[0], [0.0, 0.25, 0.75], hidden], &[]),
        WeakClass { .. }
    ));
    assert!(matches!(
        violation([[0.5, 0.25, 0.25], APART[1], hidden], &[]),
        FedClass { .. }
    ));
    assert_eq!(
        violation([[0.0, 0.5, 0.5], [0.0, 0.0, 1.0], hidden], &[]),
        NoVisibleCycle
    );
    assert_eq!(violation([[1.0, 0.0], [X, X]], &[]), NeverEntered);
    assert_eq!(
        violation([[0.5, 0.5, 0.0], hidden, hidden], &[]),
        NoEntrance("\"2\"".into())
    );
    assert!(matches!(
        violation([[0.5, 0.25, 0.25], [X, 0.1, X], hidden], &[]),
        KnownHiddenMove { .. }
    ));
    assert_eq!(violation([hidden; 3], &[]), NothingVisible);
    assert_eq!(violation([[1.0]], &[]), NothingHidden);
    let with_exits = |a, b| [G[0], G[1], [a, b, 0.0, X, X], G[3], G[4]];
    let message = violation(with_exits(0.5, 0.2), &[]).to_string();
    assert!(
        message.contains("H1 fails: the exit from \"2\" to \"0\" is 0.5")
            && message.contains("0.2")
    );
    assert!(matches!(violation(with_exits(0.0, X), &[]), Exit { .. }));
    assert_close(
        reduce(with_exits(0.2001, 0.3999), &[])
            .unwrap()
            .stationary(),
        &LAW_G,
    );
}

#[test]
fn rows_are_rescaled_only_within_print_rounding() {
    let rounded = table([[0.333; 3], [0.25, 0.25, 0.5], [0.6, 0.4005, X]]).unwrap();
    assert_eq!(rounded.rescaled(), [0, 2]);
    assert_close(&[rounded.known().get(0, 0)], &[1.0 / 3.0]);
    assert_eq!(rounded.exact_row(2).1, 0.into());
    assert!(matches!(
        table([[0.5, 0.498], [X, X]]),
        Err(Error::RowSum { .. })
    ));
    assert!(matches!(
        table([[0.5, 0.5], [-0.1, X]]),
        Err(Error::BadProbability { .. })
    ));
}

#[test]
fn decimals_leave_an_exact_remainder() {
    let tenths = |row, col, digits| (row, col, Number::decimal(digits, -1));
    let known = vec![
        tenths(0, 0, 1),
        tenths(0, 1, 2),
        tenths(0, 2, 7),
        tenths(1, 0, 3),
    ];
    let partial = PartialChain::from_table(
        Labels::counted(0, 4),
        known,
        &[(0, 3), (1, 1), (2, 2), (3, 3)],
    )
    .unwrap();
    assert_eq!(
        [0, 1].map(|row| partial.exact_row(row).1),
        [0.into(), Number::decimal(7, -1)]
    );
}

#[test]
fn large_blocks_are_never_stored_densely() {
    let n = 30_000u32;
    let quarter = || Number::decimal(25, -2);
    let blocks = Blocks {
        labels: Labels::counted(1, 2 * n as usize),
        visible: n as usize,
        within: (0..n)
            .map(|from| (from, (from + 1) % n, Number::decimal(75, -2)))
            .collect(),
        entrances: (0..n).map(|state| (state, state, quarter())).collect(),
        exits: None,
        moves: None,
    };
    let stray = Blocks {
        exits: Some(vec![(n, 0, quarter())]),
        ..blocks.clone()
    };
    assert!(matches!(
        PartialChain::from_blocks(stray),
        Err(Error::OutOfRange { block: "P_EI", .. })
    ));
    let partial = PartialChain::from_blocks(blocks).unwrap();
    let (chain, h_z) = partial
        .reduce(&Control::default())
        .unwrap()
        .bernoulli()
        .unwrap();
    assert_close(
        &[h_z, chain.get(n as usize, 0) * f64::from(n)],
        &[f64::from(n).ln(), 0.75],
    );
    assert!(!chain.is_reducible() && chain.to_sparse().is_err() && partial.unknown().is_err());
}

#[test]
fn equations_12_to_14_are_d_times_p_equals_b() {
    let graph = Graph::new(
        Labels::counted(0, 2),
        Pattern::from_fn(2, 2, |from, to| from + to > 0),
    )
    .unwrap();
    let system =
        System::new(&Labyrinth::new(graph, Weights::from_f64(&[1.0, 3.0]).unwrap()).unwrap())
            .unwrap();
    let rows = [
        [1.0, 0.0, 1.0, 0.0],
        [0.0, 1.0, 0.0, 1.0],
        [0.25, 0.75, 0.0, 0.0],
        [0.0, 0.0, 0.25, 0.75],
        [1.0, 0.0, 0.0, 0.0],
        [0.0; 4],
    ];
    let d = DMatrix::from_row_slice(6, 4, rows.as_flattened());
    assert_eq!(DMatrix::from(&system.d), d);
    for (first, part) in [(0, &system.a), (2, &system.b), (4, &system.c)] {
        assert_eq!(DMatrix::from(part), d.rows(first, 2));
    }
    let system = System::new(reduce(G, &[]).unwrap().labyrinth().unwrap()).unwrap();
    let p = DVector::from_column_slice(dense(INNER_G).as_slice());
    assert!((&system.d * p - system.rhs).amax() < 1e-15);
}
