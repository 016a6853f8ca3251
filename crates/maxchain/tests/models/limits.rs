//! Bounds, floors, means and detailed balance.

use super::*;

fn patrol() -> Problem {
    let minutes = TOWN.iter().zip([1, 4, 1, 2, 6, 3, 1, 2, 5, 1]);
    let problem = graph(4, &TOWN).stationary(Weights::from_f64(&[3.0, 2.0, 3.0, 4.0]).unwrap());
    problem
        .unwrap()
        .move_costs("minutes", minutes.map(|(&(a, b), cost)| (a, b, cost)))
        .unwrap()
}

fn cave() -> PartialChain {
    table(&format!("{VISIBLE}; ? ? 0 ? ?; ? ? ? 0 ?; ? ? ? ? 0"), 20)
}

#[test]
fn a_multiplier_is_the_entropy_that_one_more_unit_buys() {
    let on_cave = |problem: Problem| {
        problem
            .move_costs("minutes", [(0, 1, 7), (2, 0, 3), (2, 3, 20), (4, 2, 9)])
            .unwrap()
    };
    let cases = [
        (patrol(), 1.8),
        (on_cave(cave().into()), 0.98),
        (on_cave(h1(&cave())), 0.98),
        (on_cave(none(&cave())), 0.98),
    ];
    for (problem, cap) in cases {
        let capped = |cap| {
            agreed(
                &problem
                    .clone()
                    .mean("minutes", Relation::AtMost, cap)
                    .unwrap(),
            )
            .unwrap()
        };
        let (found, slope) = (
            capped(cap),
            (capped(cap + 1e-4).entropy() - capped(cap - 1e-4).entropy()) / 2e-4,
        );
        let mean = &found.report().means[0];
        assert_near(mean.achieved, cap, 1e-9);
        assert_near(mean.multiplier.unwrap(), slope, 1e-4 * slope);
        assert_eq!(capped(50.0).report().means[0].multiplier, Some(0.0));
    }
}

#[test]
fn a_cap_out_of_reach_says_what_would_do() {
    let found = agreed(&patrol().mean("minutes", Relation::AtMost, 1.2).unwrap()).unwrap_err();
    assert!(found.blames(Fact::Mean));
    assert!(
        found
            .explanation()
            .unwrap()
            .contains("The least possible mean of minutes is 1.66667"),
        "{found:?}"
    );
    // The move from 3 to 4 is at least 1/5 of the 2/15 of steps that leave 3.
    let table = Problem::from(cave())
        .move_costs("toll", [(3, 4, 75), (0, 0, 25)])
        .unwrap();
    let words = agreed(&table.mean("toll", Relation::AtMost, 3).unwrap())
        .unwrap_err()
        .explanation()
        .unwrap();
    assert!(
        words.contains("The least possible mean of toll is 4."),
        "{words}"
    );
}

#[test]
fn bounds_on_a_table_concern_its_own_entries() {
    for problem in [cave().into(), h1(&cave()), none(&cave())] {
        let found = agreed(
            &problem
                .bounds([(2, 3, 0.26, 1.0), (4, 2, 0.0, 0.9)])
                .unwrap(),
        )
        .unwrap();
        assert_near(found.p().get(2, 3), 0.26, 1e-12);
        let binding = found.report().binding.as_ref().unwrap();
        assert!(binding.at_least.0 == [["2", "3"]] && binding.at_greatest.0.is_empty());
    }
    // Each hidden row has 0.4 for two moves.
    let edge = agreed(&h1(&cave()).floor(0.2).unwrap()).unwrap();
    assert_near(edge.p().get(4, 3), 0.2, 1e-14);
    assert!(
        agreed(&Problem::from(cave()).floor(0.2).unwrap())
            .unwrap_err()
            .blames(Fact::Floor)
    );
}

#[test]
fn a_limit_on_what_is_fixed_holds_or_is_a_contradiction() {
    let paper = || Problem::from(cave());
    let share = |least| {
        paper()
            .state_costs("hidden", [(2, 1), (3, 1), (4, 1)])
            .unwrap()
            .mean("hidden", Relation::Equal, least)
            .unwrap()
    };
    let bounded = |from, to, most| paper().bounds([(from, to, 0.0, most)]).unwrap();
    for problem in [share(0.4), bounded(0, 1, 0.4), bounded(2, 1, 0.4)] {
        assert_near(agreed(&problem).unwrap().entropy(), 1.34426716667069, 1e-9);
    }
    for problem in [
        share(0.5),
        bounded(0, 1, 0.3),
        bounded(2, 1, 0.3),
        paper().floor(0.3).unwrap(),
        paper().reversible(),
    ] {
        let found = agreed(&problem).unwrap_err();
        assert!(
            matches!(
                found.report().certificate,
                Some(Certificate::Contradiction { .. })
            ),
            "{found:?}"
        );
    }
}

#[test]
fn a_floor_holds_for_the_exits_that_h1_fixes_beside_a_prior() {
    // Every exit is 0.05.
    let plain = h1(&table("1 10 9; ? ? ?; ? ? ?", 20));
    let prior = nalgebra::DMatrix::from_element(3, 3, 1.0);
    for problem in [plain.clone(), plain.prior(&prior).unwrap()] {
        let found = agreed(&problem.clone().floor(0.05).unwrap()).unwrap();
        assert_near(found.p().get(1, 0), 0.05, 1e-12);
        let refused = agreed(&problem.floor(0.1).unwrap()).unwrap_err();
        assert!(matches!(
            refused.report().certificate,
            Some(Certificate::Contradiction { .. })
        ));
    }
}

#[test]
fn the_rounding_of_h1_refutes_nothing_beside_a_prior() {
    // Detailed balance holds exactly, with weights 13, 26, 10 and 16.
    let edge = h1(&table("13 26 10 16; ? ? 20 ?; ? ? 0 0; ? ? 0 0", 65));
    let prior = nalgebra::DMatrix::from_element(4, 4, 1.0);
    let problem = edge.prior(&prior).unwrap().reversible();
    let answer = maxchain::solve(&problem, &Default::default()).unwrap();
    assert_ne!(answer.status(), maxchain::Status::Infeasible);
}

#[test]
fn detailed_balance_holds_beside_any_other_facts() {
    let mut rng = Rng::seed_from_u64(9);
    let mut counts = [0; 2];
    for round in 0..300 {
        let n = rng.random_range(2..=5);
        let moves = Pattern::from_fn(n, n, |a, b| a + b == 1 || rng.random_bool(0.75));
        let pairs: Vec<_> = moves.pairs().collect();
        let prior = Sparse::new(
            moves.clone(),
            pairs
                .iter()
                .map(|_| rng.random_range(1..9).into())
                .collect(),
        );
        let weights: Vec<f64> = (0..n).map(|_| rng.random_range(2..6).into()).collect();
        let problem = match round % 5 {
            0 => labyrinth(moves, &weights),
            1 => labyrinth(moves, &weights).soft(4.0).unwrap(),
            2 => on(moves).known_weights([(0, 0.3)]).unwrap(),
            3 => on(moves)
                .counts([(1, 50)])
                .unwrap()
                .link_counts([(0, 1, 20)])
                .unwrap(),
            _ => on(moves),
        };
        let (from, to) = pairs[rng.random_range(0..pairs.len())];
        let problem = problem
            .prior(prior)
            .unwrap()
            .bounds([(from, to, 0.1, 0.35)])
            .unwrap();
        let problem = problem
            .move_costs("cost", [(0, 1, 1)])
            .unwrap()
            .mean("cost", Relation::AtMost, 0.2)
            .unwrap();
        let found = agreed(&problem.reversible());
        counts[usize::from(found.is_ok())] += 1;
        for flows in found.iter().map(|found| found.flows().unwrap().unwrap()) {
            flows.triplets().for_each(|(a, b, flow)| {
                assert_near(flow, flows.get(b as usize, a as usize), 1e-7 * flow)
            });
        }
    }
    assert!(counts.iter().all(|&count| count > 30), "{counts:?}");
}

#[test]
fn an_obstruction_that_is_one_colour_says_so() {
    let is_next = |a: usize, b: usize| (a / 9).abs_diff(b / 9) + (a % 9).abs_diff(b % 9) == 1;
    let board = labyrinth(Pattern::from_fn(81, 81, is_next), &[1.0; 81]);
    let words = agreed(&board).unwrap_err().explanation().unwrap();
    assert!(
        words.contains("two-colourable") && words.contains("41 states"),
        "{words}"
    );
}
