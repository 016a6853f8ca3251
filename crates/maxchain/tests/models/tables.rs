//! Tables under H1 alone and under no hypothesis, with and without known weights.

use super::*;

#[test]
fn the_worked_cases_of_h1() {
    for (hidden, entropy) in [
        ("? ? ? ? ?; ? ? ? ? ?; ? ? ? ? ?", 1.4197259139),
        ("? ? 0 ? ?; ? ? ? 0 ?; ? ? ? ? 0", 1.3548514966),
        ("? ? ? ? 0; ? ? 0 0 ?; ? ? ? 0 0", 1.2853662146),
    ] {
        let found = agreed(&h1(&table(&format!("{VISIBLE}; {hidden}"), 20))).unwrap();
        assert_near(found.entropy(), entropy, 1e-9);
        assert_near(found.p().get(4, 1), 0.4, 1e-14);
    }
}

#[test]
fn h1_allows_states_with_no_entrance_known_moves_and_known_weights() {
    let cellar = table("2 2 0 0; ? ? ? 0; ? ? 1 0; ? ? ? ?", 4);
    let found = agreed(&h1(&cellar)).unwrap();
    assert_eq!(found.unvisited(), [3]);
    assert_near(found.p().get(2, 1), 0.25, 1e-14);

    let found = agreed(&h1(&weighted(cellar.clone(), &[(2, 1)], 10))).unwrap();
    assert_near(found.law()[1], 0.4, 1e-7);
    let found = agreed(&h1(&weighted(
        cellar.clone(),
        &[(1, 4), (2, 1), (3, 0)],
        10,
    )))
    .unwrap();
    assert_near(found.p().get(1, 2), 0.1875, 1e-9);
    assert!(agreed(&h1(&weighted(cellar, &[(3, 1)], 10))).is_err());

    let overfull = by(&h1(&table("2 2; ? 3", 4)), Method::Auto);
    assert!(overfull.unwrap_err().to_string().contains("H1"));
}

#[test]
fn h1_with_the_papers_weights_gives_the_papers_chain() {
    let example = table(&format!("{VISIBLE}; ? ? 0 ? ?; ? ? ? 0 ?; ? ? ? ? 0"), 20);
    let found = agreed(&h1(&weighted(example, &[(2, 3), (3, 4), (4, 5)], 30))).unwrap();
    assert_near(found.entropy(), 1.34426716667069, 1e-9);
}

#[test]
fn h1_never_stores_a_labyrinth_with_every_move() {
    let hidden = 50_000;
    let blocks = Blocks {
        labels: Labels::counted(0, hidden + 1),
        visible: 1,
        within: vec![(0, 0, fraction(1, 2))],
        entrances: vec![(0, 0, fraction(1, 2))],
        exits: None,
        moves: None,
    };
    let problem = h1(&PartialChain::from_blocks(blocks).unwrap());
    let found = optimum(&problem);
    assert_near(found.p().get(7, 9), 1e-5, 1e-14);
    assert_near(found.law()[1], 0.25 + 5e-6, 1e-10);
}

#[test]
fn the_worked_cases_of_no_hypothesis() {
    let exits = table(&format!("{VISIBLE}; 10 2 0 ? ?; 0 4 ? 0 ?; 5 5 ? ? 0"), 20);
    assert_near(agreed(&none(&exits)).unwrap().entropy(), 1.2903771566, 1e-9);
    let problem = none(&weighted(exits, &[(0, 1), (1, 2)], 5));
    let certificate = agreed(&problem).unwrap_err();
    assert!(certificate.explanation().unwrap().contains("weight on"));

    let whole = weighted(
        table("? 1 ?; ? 0 ?; ? ? 0", 3),
        &[(0, 3), (1, 4), (2, 5)],
        12,
    );
    assert_near(agreed(&none(&whole)).unwrap().p().get(2, 1), 0.6, 1e-9);
}

#[test]
fn every_weight_known_and_infeasible() {
    let counts = [(0, 6), (1, 2), (2, 2)];
    for text in [
        "0 ? ?; ? 0 ?; ? ? 0",
        "? 1 ?; ? ? ?; ? ? ?",
        "0 2 0; 0 0 2; 2 0 0",
    ] {
        let certificate = agreed(&none(&weighted(table(text, 2), &counts, 10))).unwrap_err();
        assert!(
            certificate.report().certificate.as_ref().unwrap().deficit() > Some(0.05),
            "{certificate:?}"
        );
    }
    assert!(agreed(&none(&weighted(table("1 1; 1 1", 2), &[(0, 1)], 2))).is_ok());
}

#[test]
fn periodic_and_multichain_tables() {
    let star = agreed(&none(&table("0 ? ?; ? 0 0; ? 0 0", 1))).unwrap();
    assert_near(star.entropy(), 2f64.ln() / 2.0, 1e-10);

    // The first pair has more entropy, but a known entry drains it.
    let drained = table("? ? 1 0; ? ? 0 0; 0 0 ? ?; 0 0 ? 0", 100);
    let found = agreed(&none(&drained)).unwrap();
    assert_eq!(found.unvisited(), [0, 1]);
    assert_near(found.entropy(), 0.48121182505960347, 1e-10);

    let twins = optimum(&none(&table("? ? ? 0; ? ? 0 0; 0 0 ? ?; 0 0 ? ?", 1)));
    assert_eq!(
        (twins.report().ties, twins.report().forced_zeros),
        (Some(2), Some(1))
    );
    assert_near(twins.law()[3], 0.25, 1e-10);
}

#[test]
fn a_slowly_mixing_table_is_left_to_newton() {
    let n = 400;
    let known = (0..n)
        .step_by(2)
        .map(|at| (at, at, fraction(1 + at % 3, 10)))
        .collect();
    let unknown: Vec<_> = (1..n).flat_map(|at| [(at, at - 1), (at - 1, at)]).collect();
    let path = PartialChain::from_table(Labels::counted(0, n as usize), known, &unknown).unwrap();
    assert_eq!(optimum(&none(&path)).report().method, "newton");
}

#[test]
fn a_known_weight_cannot_drain_however_slowly() {
    let known = vec![(0, 2, Number::decimal(1, -15))];
    let unknown = [(0, 0), (0, 1), (1, 0), (2, 2)];
    let leaky = PartialChain::from_table(Labels::counted(0, 3), known, &unknown).unwrap();
    let certificate = agreed(&none(&weighted(leaky, &[(0, 1)], 8))).unwrap_err();
    assert_eq!(certificate.too_heavy(), [0]);
}

#[test]
fn very_light_states_keep_their_digits() {
    let n = 40;
    let unknown = Pattern::from_fn(n, n, |a, b| a.abs_diff(b) <= 1 && (a == 0 || b + 1 != a));
    let back = (1..n as u32)
        .map(|at| (at, at - 1, fraction(9, 10)))
        .collect();
    let unknown: Vec<_> = unknown.pairs().collect();
    let drift = PartialChain::from_table(Labels::counted(0, n), back, &unknown).unwrap();
    let found = optimum(&none(&weighted(drift, &[(0, 1)], 2)));
    assert!((1e-80..1e-20).contains(&found.law()[n - 1]));
}

/// State 0 is left at once, and the chain is back after 1 / (7/10) steps at the soonest.
#[test]
fn a_weight_just_out_of_reach_is_infeasible() {
    let most = |off: i64| {
        let ratio = |above: i64, below: u64| RBig::from_parts(above.into(), below.into());
        let weight = ratio(7, 17) * (RBig::ONE + ratio(off, 100_000_000_000));
        let table = table("0 ? ?; ? 3 ?; 0 ? ?", 10);
        none(&table.with_weights([(0, weight.into())]).unwrap())
    };
    for off in [1, 100, 10_000] {
        assert_eq!(agreed(&most(off)).unwrap_err().too_heavy(), [0]);
    }
    for off in [0, -1, -100, -10_000] {
        optimum(&most(off));
    }
}

/// States 1 and 2 trade heavily, and return to state 0 by one known move of 6·10⁻⁸.
#[test]
fn a_known_weight_holds_across_a_light_bridge() {
    let bridged = table("? ? ?; 0 0 ?; 6 ? 0", 100_000_000);
    let problem = none(&weighted(bridged, &[(0, 1)], 2));
    let chain = optimum(&problem).into_chain().unwrap();
    // Half the weight must send out what a quarter sends back.
    assert_near(chain.get(0, 1) + chain.get(0, 2), 3e-8, 1e-14);
}

/// On a long ring with random drifts, the weights fall by many orders away from the best stretch.
#[test]
fn auto_solves_long_tables_with_a_weight_known() {
    let (n, mut rng) = (300, Rng::seed_from_u64(6));
    for _ in 0..4 {
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for from in 0..n {
            let [back, skip] = [n - rng.random_range(1..9), rng.random_range(2..9)];
            unknown.extend([1, skip].map(|jump| (from, (from + jump) % n)));
            match rng.random_range(0..100) {
                count @ 1..50 => known.push((from, (from + back) % n, fraction(count, 100))),
                _ => unknown.push((from, (from + back) % n)),
            }
        }
        let ring = PartialChain::from_table(Labels::counted(0, n as usize), known, &unknown);
        assert_near(
            optimum(&none(&weighted(ring.unwrap(), &[(0, 1)], 50))).law()[0],
            0.02,
            1e-10,
        );
    }
}

#[test]
fn known_weights_can_leave_no_room_for_a_state() {
    // State 0 weighs a half and leads only to state 1, which then has no weight left to share.
    let tight = weighted(table("0 ? 0 0; ? ? ? 0; 0 ? ? ?; 0 0 ? ?", 1), &[(0, 1)], 2);
    assert_eq!(agreed(&none(&tight)).unwrap().unvisited(), [2, 3]);
}

#[test]
fn random_tables_agree_with_the_conic_method() {
    let mut rng = Rng::seed_from_u64(4);
    let mut counts = [0; 2];
    for round in 0..600 {
        let n = rng.random_range(1..=6);
        let row = |_| {
            let open = rng.random_range(0..n);
            let cell = |to| match rng.random_range(0..5) {
                kind if kind == 0 || to == open => "?".into(),
                1 => rng.random_range(1..=3).to_string(),
                _ => "0".into(),
            };
            (0..n).map(cell).collect::<Vec<String>>().join(" ")
        };
        let text = (0..n).map(row).collect::<Vec<_>>().join(";");
        let given = (0..n - 1).filter(|_| round % 2 == 1 && rng.random_bool(0.5));
        let given: Vec<_> = given
            .map(|state| (state, (state * 5 + round) % 7))
            .collect();
        let found = agreed(&none(&weighted(table(&text, 17), &given, 31)));
        counts[usize::from(found.is_ok())] += 1;
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

/// A ring of hidden states with open exits, under so many `visible` states that do not enter alike.
fn ring(visible: u32, hidden: u32, is_open: bool) -> PartialChain {
    let entrances = (0..hidden).map(|to| {
        (
            to % visible,
            to,
            fraction(1 + to % visible % 3, 4 * hidden / visible),
        )
    });
    let within = (0..visible).map(|from| (from, (from + 1) % visible, fraction(3 - from % 3, 4)));
    let moves = Pattern::from_fn(hidden as usize, hidden as usize, |a, b| {
        a.abs_diff(b) <= 1 + a % 2
    });
    let blocks = Blocks {
        labels: Labels::counted(0, (visible + hidden) as usize),
        visible: visible as usize,
        within: within.collect(),
        entrances: entrances.collect(),
        exits: None,
        moves: (!is_open).then_some(moves),
    };
    PartialChain::from_blocks(blocks).unwrap()
}

/// A bound of 1 says nothing, but has its block written out.
#[test]
fn a_hub_gives_what_the_written_out_block_does() {
    let cases = [
        (none(&ring(150, 750, false)), 0),
        (none(&ring(6, 360, true)), 0),
        (h1(&ring(6, 360, true)), 7),
    ];
    for (problem, to) in cases {
        let first = problem.table().unwrap().hidden()[0];
        let problem = problem.known_weights([(first, 0.01)]).unwrap();
        let written = problem.clone().bounds([(first, to, 0, 1)]).unwrap();
        let (a, b) = (
            optimum(&problem),
            solve(&written, &Options::default()).unwrap(),
        );
        assert!(
            a.p().sparse_part().values().len() < 20_000
                && b.p().sparse_part().values().len() > 100_000
        );
        assert!((a.p().to_dense().unwrap() - b.p().to_dense().unwrap()).amax() < 1e-9);
        assert_near(a.entropy(), b.entropy(), 1e-9);
    }
}

#[test]
fn a_table_takes_a_prior() {
    let example = table(&format!("{VISIBLE}; ? ? 0 ? ?; ? ? ? 0 ?; ? ? ? ? 0"), 20);
    // A chain that meets H1 and H2 is its own nearest, under any hypotheses.
    let edge = Problem::from(example.clone())
        .bounds([(2, 3, 0.2, 1.0)])
        .unwrap();
    let prior = optimum(&edge).p().to_sparse().unwrap();
    for problem in [example.clone().into(), h1(&example), none(&example)] {
        let found = agreed(&problem.prior(prior.clone()).unwrap()).unwrap();
        assert_near(found.p().get(3, 2), 0.05, 1e-8);
        assert_near(found.report().objective.unwrap(), 0.0, 1e-12);
    }
}

/// Two cliques of P_II all but tie, and only a leak of 10⁻³⁰ against 10⁻⁴⁰ tells them apart.
#[test]
fn the_visible_weights_are_right_near_a_tie() {
    let tiny = |exponent| Number::decimal(1, exponent);
    let rest = |exponent| Number::from(fraction(1, 2).to_ratio() - tiny(exponent).to_ratio());
    let solved = |known: Vec<(u32, u32, Number)>| {
        let table =
            PartialChain::from_table(Labels::counted(0, 3), known, &[(2, 0), (2, 1), (2, 2)]);
        let found = optimum(&table.unwrap().into());
        found.law()[1] / found.law()[0]
    };
    let half = || fraction(1, 2);
    let both_ways = vec![
        (0, 0, half()),
        (0, 1, tiny(-30)),
        (0, 2, rest(-30)),
        (1, 0, tiny(-40)),
        (1, 1, half()),
        (1, 2, rest(-40)),
    ];
    assert_near(solved(both_ways), 1e5, 1e-7);
    // π(1) (1/2 − P(1, 1)) = π(0) P(0, 1).
    let more = Number::from(RBig::ONE - rest(-20).to_ratio());
    let one_way = vec![
        (0, 0, half()),
        (0, 1, tiny(-22)),
        (0, 2, rest(-22)),
        (1, 1, rest(-20)),
        (1, 2, more),
    ];
    assert_near(solved(one_way), 0.01, 1e-14);
}
