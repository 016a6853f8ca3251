//! Problems beyond the exact simplex method, on a torus, where the answers are known by symmetry or
//! by another of the methods.

use std::sync::Arc;

use maxchain_feasibility::*;
use maxchain_model::{Bound, Constraints, Mean, Number, Relation, Target, Transport, Weights};
use maxchain_numerics::{Control, Pattern};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Each state may stay put, or move in four directions.
fn torus(side: u32) -> Constraints {
    let steps = [(1, 0), (0, 0), (side - 1, 0), (0, 1), (0, side - 1)];
    let moves = (0..side * side).flat_map(|state| {
        steps.map(|(x, y)| {
            (
                state,
                (state + x) % side + side * ((state / side + y) % side),
            )
        })
    });
    let states = (side * side) as usize;
    Constraints::free(Arc::new(Pattern::from_pairs(states, states, moves)))
}

fn weights(states: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<i64> {
    (0..states).map(|_| rng.random_range(1..=1000)).collect()
}

fn with_counts(mut constraints: Constraints, counts: &[i64], every: usize) -> Constraints {
    constraints.total = None;
    for (target, &count) in constraints.targets.iter_mut().zip(counts).step_by(every) {
        *target = Target::Hard(count.into());
    }
    constraints
}

/// Staying put costs 1. Any other move costs more, but for a difference of heights that hides it.
fn capped(mut constraints: Constraints, cap: Number) -> Decision {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(2);
    let heights = weights(constraints.states(), rng);
    let cost = |(from, to): (u32, u32)| {
        let extra = if from == to {
            0
        } else {
            rng.random_range(1..=1000)
        };
        Number::decimal(
            1000 + extra + heights[to as usize] - heights[from as usize],
            -3,
        )
    };
    constraints.means.push(Mean {
        costs: Arc::new((0..).zip(constraints.moves.pairs().map(cost)).collect()),
        relation: Relation::AtMost,
        value: cap,
    });
    let decision = decide_constraints(&constraints, None, &Control::default());
    match &decision {
        Decision::Feasible(face) => assert!(check_witness(&constraints, &face.witness).is_ok()),
        Decision::Infeasible(conflict) => {
            assert!(check_conflict(&constraints, &conflict.proof).is_ok())
        }
        other => panic!("{other:?}"),
    }
    if let Decision::Infeasible(conflict) = &decision {
        let mut blunt = conflict.clone();
        blunt.attainable = None;
        let sharp = sharpen(&constraints, blunt, &Control::default());
        let [found, known] = [&sharp, conflict].map(|one| one.attainable.unwrap().value);
        assert!((found - known).abs() < 1e-4 && check_conflict(&constraints, &sharp.proof).is_ok());
    }
    decision
}

#[test]
fn a_cap_is_decided_on_either_side_of_the_least_mean_and_at_it() {
    let counts = weights(900, &mut Xoshiro256PlusPlus::seed_from_u64(1));
    let weighed = [1, 3].map(|every| with_counts(torus(30), &counts, every));
    for constraints in weighed.into_iter().chain([torus(30)]) {
        let near = |parts: i64| {
            capped(
                constraints.clone(),
                Number::decimal(10i64.pow(14) + parts, -14),
            )
        };
        for (parts, closed) in [(1_000_000_000_000, 0), (1, 0), (0, 3600), (-1, 3600)] {
            let Decision::Feasible(face) = near(parts) else {
                panic!("{parts}");
            };
            assert_eq!(
                (face.constraints.bounds.len(), face.rounded),
                (closed, parts < 0)
            );
        }
        let Decision::Infeasible(conflict) = near(-10_000) else {
            panic!("the cap is too low");
        };
        let least = conflict.attainable.unwrap();
        assert_eq!((least.value, least.is_bound), (1.0, false));
    }
}

#[test]
fn a_cap_far_too_low_for_a_large_network_gets_a_close_bound() {
    let counts = weights(6400, &mut Xoshiro256PlusPlus::seed_from_u64(1));
    let Decision::Infeasible(conflict) =
        capped(with_counts(torus(80), &counts, 1), Number::decimal(5, -1))
    else {
        panic!("the cap is too low");
    };
    let least = conflict.attainable.unwrap();
    assert!(
        least.is_bound && (0.98..=1.0).contains(&least.value),
        "{least:?}"
    );
}

#[test]
fn a_floor_is_feasible_until_the_lightest_state_is_overfilled() {
    let mut counts = vec![100; 900];
    counts[17] = 10;
    let floored = |floor: f64| {
        let mut constraints = with_counts(torus(30), &counts, 1);
        let bound = |entry| Bound {
            entry,
            least: Number::from_f64(floor).unwrap(),
            greatest: 1.into(),
        };
        constraints.bounds = (0..4500).map(bound).collect();
        decide_constraints(&constraints, None, &Control::default())
    };
    // The light state takes in at least floor · (4 · 100 + 10).
    let edge = 1.0 / 41.0;
    assert!(matches!(floored(edge * (1.0 - 1e-10)), Decision::Feasible(face) if !face.rounded));
    assert!(matches!(floored(edge * (1.0 + 1e-14)), Decision::Feasible(face) if face.rounded));
    assert!(
        matches!(floored(edge * (1.0 + 1e-10)), Decision::Infeasible(found) if found.too_light == [17])
    );
}

#[test]
fn ranges_by_flows_and_by_linear_programs_agree() {
    let (control, plain) = (Control::default(), torus(6));
    let counts = weights(36, &mut Xoshiro256PlusPlus::seed_from_u64(3));
    let entries: Vec<u32> = (0..180).rev().collect();
    let numbers: Vec<Number> = counts.iter().map(|&count| count.into()).collect();
    let sums = Weights::from_numbers(&numbers).unwrap();
    let transport = Transport::new(plain.moves.clone(), None, sums.clone(), sums);
    let Verdict::Feasible(feasible) = decide(&transport, None, &control) else {
        panic!("every state may stay put");
    };
    let by_flows = ranges::of_transport(&transport, &feasible, &entries, &control).unwrap();

    let mut constraints = with_counts(plain, &counts, 1);
    assert_eq!(
        ranges::of_constraints(&constraints, None, &entries, &control).unwrap(),
        by_flows
    );
    // The total gives the one missing weight, which a network cannot see.
    (constraints.targets[7], constraints.total) =
        (Target::Free, Some(counts.iter().sum::<i64>().into()));
    let by_programs = ranges::of_constraints(&constraints, None, &entries, &control).unwrap();
    assert!(by_flows.is_exact && !by_programs.is_exact);
    let pairs = by_flows
        .ends
        .concat()
        .into_iter()
        .zip(by_programs.ends.concat());
    assert!(
        pairs
            .into_iter()
            .all(|(exact, found)| (exact - found).abs() <= 1e-9)
    );
}

#[test]
fn a_move_between_hubs_is_rerouted_through_thousands_of_leaves() {
    let leaves = 2..2002;
    let spokes = leaves.flat_map(|leaf| [(0, leaf), (leaf, 0), (1, leaf), (leaf, 1), (leaf, leaf)]);
    let moves = Pattern::from_pairs(2002, 2002, spokes.chain([(0, 0), (0, 1), (1, 0), (1, 1)]));
    let weights = [vec![4000.0, 8000.0], vec![1.0; 2000]].concat();
    let sums = Weights::from_f64(&weights).unwrap();
    let (transport, control) = (
        Transport::new(Arc::new(moves), None, sums.clone(), sums),
        Control::default(),
    );
    let Verdict::Feasible(feasible) = decide(&transport, None, &control) else {
        panic!("every state may stay put");
    };
    let stay = transport.moves().find(1, 1).unwrap() as u32;
    let found = ranges::of_transport(&transport, &feasible, &[stay], &control).unwrap();
    assert_eq!(found.ends, [[0.25, 1.0]]);
}
