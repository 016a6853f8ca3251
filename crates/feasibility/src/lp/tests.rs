use std::time::Duration;

use good_lp::{Expression, ProblemVariables, ResolutionError, Solution, SolverModel, variable};

use maxchain_model::{Graph, Labels, Labyrinth, System, Weights};
use maxchain_numerics::{Pattern, Sparse, Stop};
use rand::{RngExt, SeedableRng};

use super::*;
use crate::{Farkas, Side};

fn labyrinth(moves: Pattern, weights: &[f64]) -> Labyrinth {
    let graph = Graph::new(Labels::counted(0, weights.len()), moves).unwrap();
    Labyrinth::new(graph, Weights::from_f64(weights).unwrap()).unwrap()
}

fn verdicts(labyrinth: &Labyrinth, control: &Control) -> Vec<Verdict> {
    let both = |&backend| {
        [Test::Lp, Test::Farkas]
            .map(|test| decide_by(&labyrinth.transport(), test, backend, control))
    };
    Backend::ALL.iter().flat_map(both).collect()
}

fn triangle(weights: [f64; 3]) -> Vec<Verdict> {
    let moves = Pattern::from_fn(3, 3, |from, to| from != to);
    verdicts(&labyrinth(moves, &weights), &Control::default())
}

#[test]
fn the_triangle_is_feasible_until_one_weight_passes_a_half() {
    for (weights, forced) in [([3.0, 4.0, 5.0], 0), ([2.0, 1.0, 1.0], 2)] {
        for verdict in triangle(weights) {
            assert!(
                matches!(&verdict, Verdict::Feasible(found) if found.forced_zeros.len() == forced),
                "{verdict:?}"
            );
        }
    }
    for weights in [[6.0, 2.0, 2.0], [2_000_001.0, 1e6, 1e6]] {
        for verdict in triangle(weights) {
            assert!(
                matches!(&verdict, Verdict::Infeasible(found) if found.states == [0]),
                "{verdict:?}"
            );
        }
    }
}

#[test]
fn a_very_light_state_that_nothing_enters_is_starved() {
    let moves = Pattern::from_pairs(2, 2, [(0, 0), (1, 0)]);
    for verdict in verdicts(&labyrinth(moves, &[1.0, 1e-20]), &Control::default()) {
        assert!(
            matches!(&verdict, Verdict::Infeasible(found) if found.side == Side::Starved),
            "{verdict:?}"
        );
    }
}

#[test]
fn an_answer_that_cannot_be_made_exact_is_no_verdict() {
    // Feasible only up to rounding, which no exact flow and no set can show.
    for verdict in triangle([2.0 + 1e-14, 1.0, 1.0]) {
        assert!(matches!(verdict, Verdict::Stopped(Stop::Stalled(_))));
    }
}

/// Whether D·p = b, p ≥ 0 has a solution, with D as the paper writes it.
fn literal_system_is_solvable(system: &System) -> bool {
    let mut problem = ProblemVariables::new();
    let p = problem.add_vector(variable().min(0), system.d.ncols());
    let d = Sparse::from(&system.d);
    let line = |row| -> Expression { d.row(row).map(|(col, value)| value * p[col]).sum() };
    let lines = (0..d.rows()).map(|row| line(row).eq(system.rhs[row]));
    let model = good_lp::microlp(problem.minimise(0)).with_all(lines);
    match model.solve() {
        Ok(found) => {
            (0..d.rows()).all(|row| (found.eval(line(row)) - system.rhs[row]).abs() < 1e-9)
        }
        Err(error) => {
            assert_eq!(error, ResolutionError::Infeasible);
            false
        }
    }
}

fn assert_separates(system: &System, Farkas { u, v, w }: Farkas) {
    let y = [u, v, w].concat();
    let mut products = vec![0.0; system.d.ncols()];
    let transposed = Sparse::from(&system.d).transpose();
    transposed.multiply(&y, &mut products);
    assert!(products.iter().all(|&product| product >= 0.0));
    let bound: f64 = system.rhs.iter().zip(&y).map(|(b, y)| b * y).sum();
    assert!(bound < -1e-3);
}

#[test]
fn every_test_agrees_with_the_program_on_the_literal_d() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut counts = [0; 2];
    for _ in 0..300 {
        let n = rng.random_range(1..=6);
        let weights: Vec<f64> = (0..n).map(|_| rng.random_range(1..=4).into()).collect();
        let moves = Pattern::from_fn(n, n, |_, _| rng.random_bool(0.55));
        let labyrinth = labyrinth(moves, &weights);
        let system = System::new(&labyrinth).unwrap();
        let solvable = literal_system_is_solvable(&system);
        counts[usize::from(solvable)] += 1;
        for verdict in verdicts(&labyrinth, &Control::default()) {
            match verdict {
                Verdict::Feasible(_) => assert!(solvable),
                Verdict::Infeasible(obstruction) => {
                    assert!(!solvable);
                    assert_separates(&system, obstruction.farkas(&labyrinth.transport()));
                }
                Verdict::Stopped(why) => panic!("{why}: {labyrinth:?}"),
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

#[test]
fn limits_of_time_and_size_are_honoured() {
    let complete = |n| labyrinth(Pattern::from_fn(n, n, |_, _| true), &vec![1.0; n]);
    let late = Control::default().with_time_limit(Duration::ZERO);
    for verdict in verdicts(&complete(3), &late) {
        assert!(matches!(verdict, Verdict::Stopped(Stop::TimeLimit)));
    }
    for verdict in verdicts(&complete(1500), &Control::default()) {
        assert!(matches!(verdict, Verdict::Stopped(Stop::TooLarge(_))));
    }
}
