//! The max-flow verdict and its checker, on cases worked by hand.

use maxchain_feasibility::{
    Feasible, Flaw, Obstruction, Side, Verdict, check_flow, check_obstruction, decide, repair,
};
use maxchain_model::{Graph, Labels, Labyrinth, Transport, Weights};
use maxchain_numerics::exact::Integers;
use maxchain_numerics::{Control, Pattern};

const TRIANGLE: &[(u32, u32)] = &[(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];

fn problem(moves: &[(u32, u32)], weights: &[f64]) -> Transport {
    let n = weights.len();
    let graph = Graph::new(
        Labels::counted(1, n),
        Pattern::from_pairs(n, n, moves.iter().copied()),
    )
    .unwrap();
    Labyrinth::new(graph, Weights::from_f64(weights).unwrap())
        .unwrap()
        .transport()
}

fn feasible(transport: &Transport) -> Feasible {
    match decide(transport, None, &Control::default()) {
        Verdict::Feasible(feasible) => feasible,
        other => panic!("{other:?}"),
    }
}

fn obstruction(transport: &Transport) -> Obstruction {
    match decide(transport, None, &Control::default()) {
        Verdict::Infeasible(obstruction) => obstruction,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_triangle_on_either_side_of_its_boundary() {
    assert_eq!(
        feasible(&problem(TRIANGLE, &[1999.0, 1000.0, 1000.0])).forced_zeros,
        [0u32; 0]
    );
    assert_eq!(
        feasible(&problem(TRIANGLE, &[2.0, 1.0, 1.0])).forced_zeros,
        [3, 5]
    );
    assert_eq!(
        obstruction(&problem(TRIANGLE, &[2000000001.0, 1e9, 1e9])).states,
        [0]
    );
}

#[test]
fn an_obstruction_gives_the_papers_vector_and_a_sentence() {
    let transport = problem(TRIANGLE, &[12.0, 5.0, 3.0]);
    let found = obstruction(&transport);
    let farkas = found.farkas(&transport);
    assert_eq!(
        (farkas.u, farkas.v, found.deficit),
        (vec![-0.6, 0.0, 0.0], vec![0.0, 1.0, 1.0], 0.2)
    );
    let text = found.explain(&transport, &Labels::named(["a", "b", "c"]).unwrap());
    assert!(
        text.starts_with(
            r#"State "a" carries 60% of the visits but leads only to states with 40%: "b", "c"."#
        ),
        "{text}"
    );
}

#[test]
fn binary_weights_that_balance_in_decimal_are_raised() {
    let star = problem(&[(0, 1), (1, 0), (0, 2), (2, 0)], &[0.4, 0.1, 0.3]);
    let found = feasible(&star);
    assert!(found.rounded);
    assert!(!feasible(&found.raised(&star)).rounded);
}

#[test]
fn a_light_state_that_nothing_enters_is_starved() {
    for weights in [[1.0, 1e-20], [f64::MAX, 5e-324]] {
        let found = obstruction(&problem(&[(0, 0), (1, 0)], &weights));
        assert_eq!(
            (found.side, found.states, found.neighbours),
            (Side::Starved, vec![1], vec![])
        );
    }
}

#[test]
fn moves_into_a_state_of_weight_zero_are_forced() {
    assert_eq!(
        feasible(&problem(TRIANGLE, &[1.0, 0.0, 1.0])).forced_zeros,
        [0, 5]
    );
}

#[test]
fn an_approximate_solution_becomes_exact() {
    let transport = problem(TRIANGLE, &[3.0, 4.0, 5.0]);
    let hint = [0.33, 0.67, 0.25, 0.75, 0.41, 0.6];
    assert!(
        !check_flow(&transport, repair(&transport, &hint).unwrap())
            .unwrap()
            .rounded
    );
    assert!(matches!(
        decide(
            &transport,
            Some(&[f64::NAN, 7.0, -1.0, 1.0, 1.0, 1.0]),
            &Control::default()
        ),
        Verdict::Feasible(_)
    ));
    assert_eq!(repair(&problem(TRIANGLE, &[6.0, 2.0, 2.0]), &hint), None);
}

#[test]
fn tampered_evidence_is_refused() {
    let transport = problem(TRIANGLE, &[2.0, 1.0, 1.0]);
    let mut flow = feasible(&transport).flow;
    flow.amounts = Integers::Small(vec![i128::MAX; flow.moves.len()]);
    assert!(matches!(
        check_flow(&transport, flow.clone()),
        Err(Flaw::WrongSum { .. })
    ));
    flow.moves[0] = 99;
    assert!(matches!(
        check_flow(&transport, flow),
        Err(Flaw::Malformed(_))
    ));
    assert_eq!(
        check_obstruction(&transport, Side::Overloaded, vec![0]),
        Err(Flaw::NotViolated)
    );
    assert!(matches!(
        check_obstruction(&transport, Side::Overloaded, vec![0, 0]),
        Err(Flaw::Malformed(_))
    ));
}
