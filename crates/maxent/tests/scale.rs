//! The scaling solvers and their check, on cases with known answers.

use maxchain_maxent::{Method, Outcome, Settings, Solution, assess, scale};
use maxchain_model::{Graph, Labels, Labyrinth, Transport, Weights};
use maxchain_numerics::exact::{IBig, Whole};
use maxchain_numerics::{Control, Pattern, Sparse};

const BRIDGE: &[(u32, u32)] = &[(0, 0), (0, 1), (1, 0), (1, 2), (2, 1), (2, 2)];

fn problem(moves: &[(u32, u32)], weights: Weights) -> Transport {
    let n = weights.len();
    let graph = Graph::new(
        Labels::counted(1, n),
        Pattern::from_pairs(n, n, moves.iter().copied()),
    )
    .unwrap();
    Labyrinth::new(graph, weights).unwrap().transport()
}

fn weights(values: &[f64]) -> Weights {
    Weights::from_f64(values).unwrap()
}

fn optimum(transport: &Transport, method: Method) -> Solution {
    match scale(
        transport,
        &Settings {
            method,
            ..Settings::default()
        },
    )
    .outcome
    {
        Outcome::Optimal(solution) => solution,
        other => panic!("{method}: {other:?}"),
    }
}

/// The flaw that the checker finds in the rows of `beta`, on the moves that are `used`.
fn flaw(transport: &Transport, beta: &[f64], used: impl Fn(u32, u32) -> bool) -> String {
    let moves = transport.moves();
    let term = |from: u32, to: u32| {
        if used(from, to) {
            beta[to as usize]
        } else {
            0.0
        }
    };
    let share = |(from, to)| {
        term(from, to)
            / moves
                .row(from as usize)
                .iter()
                .map(|&other| term(from, other))
                .sum::<f64>()
    };
    let matrix = Sparse::new(moves.clone(), moves.pairs().map(share).collect());
    let log_beta: Vec<f64> = beta.iter().map(|beta| beta.ln()).collect();
    assess(
        transport,
        &matrix,
        &log_beta,
        None,
        1e-10,
        &Control::default(),
    )
    .unwrap()
    .flaw
    .expect("the matrix is wrong")
}

#[test]
fn a_light_bridge_is_right_at_any_lightness() {
    for (light, method) in [1e-12, 1e-40, 1e-140]
        .into_iter()
        .flat_map(|light| [(light, Method::Auto), (light, Method::Newton)])
    {
        let middle = optimum(&problem(BRIDGE, weights(&[1.0, light, 4.0])), method)
            .matrix
            .get(1, 0);
        assert!(
            (middle - 1.0 / 3.0).abs() < 1e-8,
            "{light:e}, {method}: {middle}"
        );
    }
}

#[test]
fn a_wrong_bridge_is_refused_despite_its_residual() {
    let found = flaw(
        &problem(BRIDGE, weights(&[1.0, 1e-12, 4.0])),
        &[1.0, 2e-13, 1.0],
        |_, _| true,
    );
    assert!(found.contains("light bridge"), "{found}");
}

#[test]
fn a_feasible_chain_that_leaves_a_move_unused_is_refused() {
    let found = flaw(
        &problem(&[(0, 0), (0, 1), (1, 0), (1, 1)], weights(&[1.0, 1.0])),
        &[1.0, 1.0],
        |from, to| from == to,
    );
    assert!(found.contains("left at zero"), "{found}");
}

#[test]
fn a_zero_gap_alone_proves_nothing() {
    let triangle = problem(
        &[(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)],
        weights(&[3.0, 4.0, 5.0]),
    );
    assert!(flaw(&triangle, &[1.0; 3], |_, _| true).contains("residual"));
}

#[test]
fn beta_may_leave_the_range_of_f64() {
    let n = 2_000;
    let moves: Vec<_> = (0..n)
        .flat_map(|state| (0..3).map(move |jump| (state, (state + jump) % n)))
        .collect();
    let busy: Vec<f64> = (0..n)
        .map(|state| f64::from(10 + state * 7 % 13) * if state < n / 2 { 10.0 } else { 1.0 })
        .collect();
    let logs = optimum(&problem(&moves, weights(&busy)), Method::Auto).log_beta;
    let span = logs.iter().copied().fold(f64::MIN, f64::max)
        - logs.iter().copied().fold(f64::MAX, f64::min);
    assert!(span > 1500.0, "{span}");
}

/// Every exact Newton step is wild here until the heavy flows have settled.
#[test]
fn a_cut_may_be_a_hundred_orders_lighter_than_every_state() {
    let moves = [
        (0, 2),
        (0, 3),
        (0, 7),
        (1, 0),
        (2, 1),
        (3, 0),
        (3, 4),
        (3, 5),
        (3, 7),
        (4, 5),
        (5, 3),
        (6, 6),
        (6, 7),
        (7, 0),
        (7, 3),
        (7, 6),
        (7, 7),
    ];
    let counts = [
        (18, 6),
        (18, 0),
        (18, 0),
        (13, 6),
        (12, 0),
        (13, 0),
        (7, 0),
        (8, 6),
    ];
    let exact = counts.map(|(heavy, light)| IBig::from(10).pow(100) * heavy + light);
    let found = optimum(
        &problem(
            &moves,
            Weights::from_integers(IBig::store(exact.into())).unwrap(),
        ),
        Method::Auto,
    )
    .matrix;
    // State 0 sends all that state 2 does not need, six counts, to states 3 and 7.
    assert!(((found.get(0, 3) + found.get(0, 7)) * 18e100 / 6.0 - 1.0).abs() < 1e-7);
}
