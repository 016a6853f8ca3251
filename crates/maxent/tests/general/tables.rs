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
        assert_near(found.assessment.entropy, entropy, 1e-9);
        assert_near(found.chain.get(4, 1), 0.4, 1e-14);
    }
}

#[test]
fn h1_allows_states_with_no_entrance_known_moves_and_known_weights() {
    let cellar = table("2 2 0 0; ? ? ? 0; ? ? 1 0; ? ? ? ?", 4);
    let found = agreed(&h1(&cellar)).unwrap();
    assert_eq!(found.assessment.unvisited, [3]);
    assert_near(found.chain.get(2, 1), 0.25, 1e-14);

    let found = agreed(&h1(&weighted(cellar.clone(), &[(2, 1)], 10))).unwrap();
    assert_near(found.chain.stationary().unwrap()[1], 0.4, 1e-7);
    let found = agreed(&h1(&weighted(
        cellar.clone(),
        &[(1, 4), (2, 1), (3, 0)],
        10,
    )))
    .unwrap();
    assert_near(found.chain.get(1, 2), 0.1875, 1e-9);
    assert!(agreed(&h1(&weighted(cellar, &[(3, 1)], 10))).is_err());

    let overfull = General::assuming_h1(&table("2 2; ? 3", 4), &Control::default());
    assert!(overfull.unwrap_err().to_string().contains("H1"));
}

#[test]
fn h1_with_the_papers_weights_gives_the_papers_chain() {
    let example = table(&format!("{VISIBLE}; ? ? 0 ? ?; ? ? ? 0 ?; ? ? ? ? 0"), 20);
    let found = agreed(&h1(&weighted(example, &[(2, 3), (3, 4), (4, 5)], 30))).unwrap();
    assert_near(found.assessment.entropy, 1.34426716667069, 1e-9);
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
    let Outcome::Optimal(found) = outcome(&problem, Method::Auto) else {
        panic!("not solved")
    };
    assert_near(found.chain.get(7, 9), 1e-5, 1e-18);
    assert_near(found.chain.stationary().unwrap()[1], 0.25 + 5e-6, 1e-15);
}

#[test]
fn the_worked_cases_of_no_hypothesis() {
    let exits = table(&format!("{VISIBLE}; 10 2 0 ? ?; 0 4 ? 0 ?; 5 5 ? ? 0"), 20);
    assert_near(
        agreed(&none(&exits)).unwrap().assessment.entropy,
        1.2903771566,
        1e-9,
    );
    let problem = none(&weighted(exits, &[(0, 1), (1, 2)], 5));
    let certificate = agreed(&problem).unwrap_err();
    assert!(certificate.explain(problem.labels()).contains("weight on"));

    assert!(problem.check_certificate(&[0.0; 5]).is_err());
    assert!(
        problem
            .check_certificate(&certificate.potential[1..])
            .is_err()
    );

    let whole = weighted(
        table("? 1 ?; ? 0 ?; ? ? 0", 3),
        &[(0, 3), (1, 4), (2, 5)],
        12,
    );
    assert_near(agreed(&none(&whole)).unwrap().chain.get(2, 1), 0.6, 1e-9);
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
        assert!(certificate.fall > 0.05, "{certificate:?}");
    }
    assert!(agreed(&none(&weighted(table("1 1; 1 1", 2), &[(0, 1)], 2))).is_ok());
}

#[test]
fn periodic_and_multichain_tables() {
    let star = agreed(&none(&table("0 ? ?; ? 0 0; ? 0 0", 1))).unwrap();
    assert_near(star.assessment.entropy, 2f64.ln() / 2.0, 1e-10);

    // The first pair has more entropy, but a known entry drains it.
    let drained = table("? ? 1 0; ? ? 0 0; 0 0 ? ?; 0 0 ? 0", 100);
    let found = agreed(&none(&drained)).unwrap();
    assert_eq!(found.assessment.unvisited, [0, 1]);
    assert_near(found.assessment.entropy, 0.48121182505960347, 1e-10);

    let twins = agreed(&none(&table("? ? ? 0; ? ? 0 0; 0 0 ? ?; 0 0 ? ?", 1))).unwrap();
    assert_eq!(
        (twins.assessment.ties, twins.assessment.forced_zeros),
        (1, 1)
    );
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
    let solved = none(&path).solve(&Settings::default());
    assert!(matches!(solved.outcome, Outcome::Optimal(_)), "{solved:?}");
    assert_eq!(solved.method, "newton");
}

#[test]
fn a_known_weight_cannot_drain_however_slowly() {
    let known = vec![(0, 2, Number::decimal(1, -15))];
    let unknown = [(0, 0), (0, 1), (1, 0), (2, 2)];
    let leaky = PartialChain::from_table(Labels::counted(0, 3), known, &unknown).unwrap();
    let certificate = agreed(&none(&weighted(leaky, &[(0, 1)], 8))).unwrap_err();
    assert_eq!(certificate.too_heavy, [0]);
}

#[test]
fn auto_settles_the_states_too_light_for_the_conic_method() {
    let n = 40;
    let unknown = Pattern::from_fn(n, n, |a, b| a.abs_diff(b) <= 1 && (a == 0 || b + 1 != a));
    let back = (1..n as u32)
        .map(|at| (at, at - 1, fraction(9, 10)))
        .collect();
    let unknown: Vec<_> = unknown.pairs().collect();
    let drift = PartialChain::from_table(Labels::counted(0, n), back, &unknown).unwrap();
    let Outcome::Optimal(found) = outcome(&none(&weighted(drift, &[(0, 1)], 2)), Method::Auto)
    else {
        panic!("not solved")
    };
    assert!((1e-80..1e-20).contains(&found.chain.stationary().unwrap()[n - 1]));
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
        assert_eq!(agreed(&most(off)).unwrap_err().too_heavy, [0]);
    }
    for off in [0, -1, -100, -10_000] {
        let found = outcome(&most(off), Method::Auto);
        assert!(matches!(found, Outcome::Optimal(_)), "{off}: {found:?}");
    }
}

/// States 1 and 2 trade heavily, and return to state 0 by one known move of 6·10⁻⁸.
#[test]
fn a_known_weight_holds_across_a_light_bridge() {
    let bridged = table("? ? ?; 0 0 ?; 6 ? 0", 100_000_000);
    let problem = none(&weighted(bridged, &[(0, 1)], 2));
    let Outcome::Optimal(Completion { chain, .. }) = outcome(&problem, Method::Auto) else {
        panic!("not solved")
    };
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
        let found = outcome(&none(&weighted(ring.unwrap(), &[(0, 1)], 50)), Method::Auto);
        assert!(matches!(found, Outcome::Optimal(_)));
    }
}

#[test]
fn known_weights_can_leave_no_room_for_a_state() {
    // State 0 weighs a half and leads only to state 1, which then has no weight left to share.
    let tight = weighted(table("0 ? 0 0; ? ? ? 0; 0 ? ? ?; 0 0 ? ?", 1), &[(0, 1)], 2);
    assert_eq!(agreed(&none(&tight)).unwrap().assessment.unvisited, [2, 3]);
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
