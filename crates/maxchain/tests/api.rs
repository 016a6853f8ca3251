//! The library as its users call it.

mod common;

use common::{cave, every_kind, triangle};
use maxchain::nalgebra::{DMatrix, DVector, dmatrix};
use maxchain::nalgebra_sparse::{CooMatrix, CsrMatrix};
use maxchain::{
    Assume, Error, Method, Options, Outcome, Problem, Status, compare, feasibility, solve, system,
};

/// A ring whose states may stay or move up to two on, with weights that vary by a `swing`.
fn ring(states: usize, swing: f64) -> Problem {
    let mut moves = CooMatrix::new(states, states);
    for (from, step) in (0..states).flat_map(|from| [0, 1, 2, states - 1].map(|step| (from, step)))
    {
        moves.push(from, (from + step) % states, 1.0);
    }
    let weights: Vec<_> = (0..states)
        .map(|state| 1.0 + swing * (state as f64).sin())
        .collect();
    Problem::from_graph(&CsrMatrix::from(&moves), &weights).unwrap()
}

#[test]
fn a_table_gives_its_chain_and_entropies() {
    let problem = cave(dmatrix![0.0, 1.0, 1.0; 1.0, 0.0, 1.0; 1.0, 1.0, 0.0]);
    let answer = solve(&problem, &Options::default()).unwrap();
    let matrix = answer.chain().unwrap().to_dense().unwrap();
    let hidden_rows = dmatrix![
        0.2, 0.4, 0.0, 2.0 / 15.0, 4.0 / 15.0;
        0.2, 0.4, 0.1, 0.0, 0.3;
        0.2, 0.4, 0.16, 0.24, 0.0
    ];
    assert!((matrix.rows(2, 3) - hidden_rows).amax() < 1e-9);
    let report = answer.report();
    let found = [report.h_z, report.h_prime, report.entropy_rate].map(Option::unwrap);
    for (found, known) in found
        .iter()
        .zip([0.626995118200496, 0.246925736011944, 1.34426716667069])
    {
        assert!((found - known).abs() < 1e-9);
    }
    assert_eq!((report.reducible, report.rounded), (Some(false), false));
}

#[test]
fn the_farkas_vector_refutes_the_literal_system() {
    let problem = triangle([12.0, 5.0, 3.0]);
    let answer = feasibility(&problem, &Options::default()).unwrap();
    let Outcome::Infeasible(proof) = answer.outcome() else {
        panic!("{answer}")
    };
    let farkas = proof.farkas.as_ref().unwrap();
    let y = DVector::from([&*farkas.u, &farkas.v, &farkas.w].concat());
    let system = system(&problem, &Options::default()).unwrap();
    assert!((DMatrix::from(&system.d).transpose() * &y).min() >= 0.0);
    assert!((system.rhs.dot(&y) + 0.2).abs() < 1e-15);
}

#[test]
fn the_methods_agree_on_every_kind_of_problem() {
    for (name, problem) in every_kind() {
        let comparison = compare(&problem, &Options::default()).unwrap();
        assert_eq!(comparison.reason, None, "{name}");
        assert!(
            comparison
                .greatest_difference
                .is_none_or(|found| found < 1e-5),
            "{name}"
        );
    }
}

#[test]
fn reducible_chains_are_reported() {
    let path = DMatrix::from_fn(4, 4, |from, to| f64::from(from.abs_diff(to) == 1));
    let islands = DMatrix::from_fn(4, 4, |from, to| f64::from(from / 2 == to / 2));
    let complete = DMatrix::repeat(4, 4, 1.0);
    for (moves, weights, is_reducible) in [
        (&path, [1.0, 2.0, 2.0, 1.0], false),
        (&path, [1.0; 4], true),
        (&islands, [1.0; 4], true),
        (&complete, [1.0, 0.0, 1.0, 1.0], true),
    ] {
        let problem = Problem::from_graph(moves, &weights).unwrap();
        let answer = solve(&problem, &Options::default()).unwrap();
        assert_eq!(
            answer.report().reducible,
            Some(is_reducible),
            "{moves}{weights:?}"
        );
    }
}

#[test]
fn forced_zeros_are_named_with_or_without_a_chain() {
    for call in [solve, feasibility] {
        let answer = call(&triangle([2.0, 1.0, 1.0]), &Options::default()).unwrap();
        assert_eq!(answer.forced_zeros(), [(1, 2), (2, 1)]);
    }
}

#[test]
fn a_warm_start_saves_iterations() {
    let cold = Options {
        method: Method::AlphaBeta,
        ..Options::default()
    };
    let warm = Options {
        warm_start: solve(&ring(12, 0.5), &cold).unwrap().warm_start(),
        ..cold.clone()
    };
    let [cold, warm] = [cold, warm].map(|options| solve(&ring(12, 0.5001), &options).unwrap());
    assert_eq!(warm.status(), Status::Optimal);
    assert!(warm.report().iterations < cold.report().iterations);
}

#[test]
fn the_thread_count_changes_no_bit() {
    let problem = ring(20_000, 0.5);
    let [one, three] = [1, 3].map(|threads| {
        let options = Options {
            threads: Some(threads),
            ..Options::default()
        };
        solve(&problem, &options).unwrap()
    });
    assert!(one.chain().is_some() && one.chain() == three.chain());
}

#[test]
fn cancelling_from_the_observer_stops_the_solve() {
    let mut options = Options::default();
    let control = options.control.clone();
    options.control = options.control.with_observer(move |_| control.cancel());
    let answer = solve(&ring(50, 0.5), &options).unwrap();
    assert_eq!(answer.report().reason.as_deref(), Some("interrupted"));
    assert!(answer.chain().is_none());
}

#[test]
fn options_out_of_range_or_out_of_place_are_errors() {
    let problem = triangle([1.0; 3]);
    let spoil: [fn(&mut Options); 3] = [
        |options| options.tolerance = Some(f64::NAN),
        |options| options.tolerance = Some(0.0),
        |options| options.threads = Some(0),
    ];
    for spoil in spoil {
        let mut options = Options::default();
        spoil(&mut options);
        assert!(matches!(solve(&problem, &options), Err(Error::Usage(_))));
    }
    assert!(Options::default().with_seconds(-1.0).is_err());
    assert!(problem.clone().soft(0.0).is_err());
    assert!(problem.assuming(Assume::H1).is_err());
    assert!(Problem::parry(&dmatrix![f64::NAN]).is_err());
}
