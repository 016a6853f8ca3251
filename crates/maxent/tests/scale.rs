//! The scaling solvers and their check, on cases with known answers.

use maxchain_maxent::{Method, Outcome, Settings, Solution, assess, scale};
use maxchain_model::{Graph, Labels, Labyrinth, Transport, Weights};
use maxchain_numerics::exact::{IBig, Whole};
use maxchain_numerics::{Control, Pattern, Sparse, Stop};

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
    let prior = |from: u32, to: u32| {
        let entry = moves.find(from as usize, to as usize).unwrap();
        transport.kernel().map_or(1.0, |kernel| kernel[entry])
    };
    let term = |from: u32, to: u32| {
        if used(from, to) {
            prior(from, to) * beta[to as usize]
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

/// A path on which every state may stay put.
fn path(n: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
    (0..n).flat_map(move |from| (from.saturating_sub(1)..n.min(from + 2)).map(move |to| (from, to)))
}

/// Each link of the path is right to 10⁻¹⁰, but a light move from end to end takes up all their errors.
#[test]
fn small_errors_along_a_path_add_up() {
    let n = 40_000;
    let moves = Pattern::from_pairs(n, n, path(n as u32).chain([(0, n as u32 - 1)]));
    let prior = moves
        .pairs()
        .map(|(from, to)| if to > from + 1 { 1e-30 } else { 1.0 });
    let prior = Some(prior.collect::<Vec<_>>().into());
    let mut degrees = vec![3.0; n];
    (degrees[0], degrees[n - 1]) = (2.0, 2.0);
    let transport = Transport::new(moves.into(), prior, weights(&degrees), weights(&degrees));
    let tilted: Vec<f64> = (0..n).map(|state| (5e-11 * state as f64).exp()).collect();
    let found = flaw(&transport, &tilted, |_, _| true);
    assert!(found.contains("may be wrong"), "{found}");
    let best = optimum(&transport, Method::Auto);
    assert!((best.matrix.get(0, n - 1) / 0.5e-30 - 1.0).abs() <= best.assessment.error);
}

#[test]
fn a_hub_loses_no_digits_to_its_long_sums() {
    let leaves = 200_000;
    let spokes = (1..=leaves).flat_map(|leaf| [(0, leaf), (leaf, 0), (leaf, leaf)]);
    let moves: Vec<_> = spokes.chain([(0, 0)]).collect();
    let star = problem(&moves, Weights::uniform(leaves as usize + 1).unwrap());
    for method in [Method::Auto, Method::Newton] {
        let matrix = optimum(&star, method).matrix;
        // The flow is symmetric, and of rank one.
        let [stay, out, back, rest] =
            [(0, 0), (0, 7), (7, 0), (7, 7)].map(|at| matrix.get(at.0, at.1));
        assert!((out / back - 1.0).abs() < 1e-8 && (stay * rest / (out * back) - 1.0).abs() < 1e-8);
    }
}

#[test]
fn the_weights_of_a_map_may_fall_by_285_orders() {
    let side = 40;
    let steps = || path(side).flat_map(|(a, b)| (0..side).map(move |line| (a, b, line)));
    let along = steps().map(|(a, b, line)| (line * side + a, line * side + b));
    let across = steps().map(|(a, b, line)| (a * side + line, b * side + line));
    let mut moves: Vec<_> = along.chain(across).collect();
    let weight =
        |state: u32| f64::from(1 + state * 7 % 5) * 1e-15f64.powi(19.min(state / side) as i32);
    let graded: Vec<f64> = (0..side * side).map(weight).collect();
    let two_way = optimum(&problem(&moves, weights(&graded)), Method::Auto).matrix;
    let (last, before) = (graded.len() - 1, graded.len() - 2);
    let ratio = two_way.get(last, before) / two_way.get(before, last);
    assert!((ratio * graded[last] / graded[before] - 1.0).abs() < 1e-8);
    moves.push((0, 2));
    optimum(&problem(&moves, weights(&graded)), Method::Auto);
}

/// A core of 50 states, each with a dead end of three whose last two need each other.
#[test]
fn dead_ends_and_their_forced_zeros_need_no_max_flow() {
    let (mut moves, mut counts) = (Vec::new(), vec![0.0; 200]);
    for state in 0..50 {
        moves.extend((0..40).map(|jump| (state, (state + jump) % 50)));
        let end = [state, 50 + state, 100 + state, 150 + state];
        moves.extend(
            end.windows(2)
                .flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]),
        );
        let visits = [f64::from(20 + state % 3), 2.0, 5.0, 5.0];
        end.iter()
            .zip(visits)
            .for_each(|(&at, count)| counts[at as usize] = count);
    }
    let transport = problem(&moves, weights(&counts));
    let control = Control::default().with_observer(|at| assert_ne!(at.stage, "max-flow"));
    let settings = Settings {
        control,
        ..Settings::default()
    };
    let Outcome::Optimal(peeled) = scale(&transport, &settings).outcome else {
        panic!("not solved");
    };
    assert_eq!(peeled.assessment.forced_zeros, 100);
    let plain = optimum(&transport, Method::AlphaBeta).matrix;
    for (found, expected) in peeled.matrix.values().iter().zip(plain.values()) {
        assert!((found - expected).abs() <= 1e-8 * expected);
    }
}

#[test]
fn the_max_flow_of_a_check_can_be_stopped() {
    let triangle = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];
    let transport = problem(&triangle, weights(&[6.0, 2.0, 2.0]));
    let (matrix, control) = (
        Sparse::new(transport.moves().clone(), vec![0.5; 6]),
        Control::default(),
    );
    control.cancel();
    let ended = assess(&transport, &matrix, &[0.0; 3], None, 1e-10, &control);
    assert_eq!(ended, Err(Stop::Cancelled));
}
