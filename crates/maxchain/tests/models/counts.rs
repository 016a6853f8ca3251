//! Counts at states and on moves, and departures with arrivals.

use maxchain::nalgebra::dmatrix;
use maxchain::{AnalysisOptions, analyze, solve_many};

use super::*;

fn flow(answer: &Answer, from: usize, to: usize) -> f64 {
    answer.flows().unwrap().unwrap().get(from, to)
}

#[test]
fn counts_set_the_unit_of_the_flows() {
    let one = agreed(&graph(4, &TOWN).counts([(0, 120)]).unwrap()).unwrap();
    assert_near(flow(&one, 1, 2), 20.0, 1e-7);
    assert_near(one.report().objective.unwrap(), 0.0, 1e-12);
    let moves = graph(4, &TOWN).link_counts([(0, 1, 90), (2, 3, 20), (3, 0, 40)]);
    let found = agreed(&moves.unwrap()).unwrap();
    assert_near(flow(&found, 0, 2), 44.4093844, 1e-5);
    assert_near(flow(&found, 2, 3), 20.0, 1e-7);
}

#[test]
fn counts_that_clash_are_named_and_softness_resolves_them() {
    let problem = graph(4, &TOWN).counts([(1, 100)]).unwrap();
    let problem = problem.link_counts([(0, 1, 90), (3, 3, 50)]).unwrap();
    let words = agreed(&problem).unwrap_err().explanation().unwrap();
    assert!(
        words.contains(r#"a lower count at "1", or a higher count at "0" → "1""#),
        "{words}"
    );
    let found = agreed(&problem.soft(10.0).unwrap()).unwrap();
    assert_near(flow(&found, 0, 1), 94.5858168, 1e-5);
    assert_eq!(
        found.report().achieved.as_ref().unwrap().moved_most[0].state,
        "1"
    );
}

#[test]
fn no_traffic_is_invented_where_no_count_reaches() {
    let moves = [&TOWN[..], &[(4, 5), (5, 4), (3, 6)]].concat();
    let problem = graph(7, &moves).counts([(0, 120), (1, 0)]).unwrap();
    for problem in [problem.clone(), problem.soft(5.0).unwrap()] {
        let found = agreed(&problem).unwrap();
        assert_eq!(numbers(&found.report().unreached), [4, 5]);
        assert_eq!(found.unvisited(), [1, 4, 5, 6]);
        assert!(
            found
                .notes()
                .iter()
                .any(|note| note.contains("no count reaches"))
        );
    }
}

#[test]
fn under_detailed_balance_a_count_holds_both_ways() {
    let counted = |back| {
        graph(4, &TOWN)
            .link_counts([(0, 1, 90), (1, 0, back), (2, 3, 20)])
            .unwrap()
            .reversible()
    };
    assert_near(flow(&agreed(&counted(90)).unwrap(), 3, 2), 20.0, 1e-7);
    assert!(agreed(&counted(80)).is_err());
    // Bounds of 0 and 1 say nothing, but tie the two moves by a mean.
    let soft = counted(40).soft(3.0).unwrap();
    let tied = soft.clone().bounds([(0, 2, 0, 1)]).unwrap();
    let [soft, tied] = [soft, tied].map(|problem| agreed(&problem).unwrap());
    assert_near(flow(&soft, 0, 1), flow(&soft, 1, 0), 1e-7);
    assert_near(flow(&soft, 0, 1), flow(&tied, 1, 0), 1e-7);
}

#[test]
fn a_rectangular_table_is_scaled_to_its_margins() {
    let seed = dmatrix![1.0, 2.0, 1.0; 3.0, 0.0, 2.0];
    let table = Problem::from_moves(&seed).unwrap().prior(&seed).unwrap();
    assert!(matches!(by(&table, Method::Auto), Err(Error::Problem(_))));
    let problem = table.clone().margins([60, 40], [1, 1, 1]).unwrap();
    let found = agreed(&problem).unwrap();
    let [rows, columns] = found.scaling_vectors().unwrap();
    assert_near(flow(&found, 0, 0), 11.7176711475, 1e-7);
    assert_near(rows[1] * 2.0 * columns[2], 18.3843378142, 1e-7);
    assert!(analyze(found.p(), &AnalysisOptions::default()).is_err());

    let impossible = table.margins([10, 90], [1, 1, 1]).unwrap();
    assert!(
        agreed(&impossible)
            .unwrap_err()
            .explanation()
            .unwrap()
            .contains("departures")
    );
    let near = agreed(&impossible.soft(5.0).unwrap()).unwrap();
    assert_near(flow(&near, 1, 0) + flow(&near, 1, 2), 90.0, 1e-7);
    let capped = agreed(&problem.bounds([(0, 0, 0.0, 0.1)]).unwrap()).unwrap();
    assert_near(flow(&capped, 0, 0), 6.0, 1e-7);
}

#[test]
fn two_kinds_of_weights_are_refused() {
    let counted = || graph(4, &TOWN).counts([(0, 1)]).unwrap();
    assert!(counted().known_weights([(0, 0.5)]).is_err());
    assert!(counted().stationary(Weights::uniform(4).unwrap()).is_err());
    assert!(counted().margins([1; 4], [1; 4]).is_err());
    assert!(counted().link_counts([(0, 3, 1)]).is_err() && counted().counts([(0, -1)]).is_err());
    assert!(matches!(
        by(&graph(4, &TOWN).soft_auto(), Method::Auto),
        Err(Error::Usage(_))
    ));
}

/// Two-way traffic on a grid, heavier to the east, with a third of the moves counted.
fn noisy_grid(noise: f64) -> Problem {
    let (side, mut rng) = (14, Rng::seed_from_u64(1));
    let is_street =
        |a: usize, b: usize| (a / side).abs_diff(b / side) + (a % side).abs_diff(b % side) == 1;
    let moves = Pattern::from_fn(side * side, side * side, is_street);
    let truth = |a: u32, b: u32| 100.0 * (0.1 * f64::from(a % 14 + b % 14)).exp();
    let counted = moves.pairs().step_by(3);
    let counts: Vec<_> = counted
        .map(|(a, b)| {
            (
                a,
                b,
                truth(a, b) * (noise * rng.random_range(-1.0..1.0f64)).exp(),
            )
        })
        .collect();
    on(moves).link_counts(counts).unwrap().soft_auto()
}

#[test]
fn cross_validation_trusts_clean_counts_more_than_noisy_ones() {
    let [clean, noisy] = [0.01, 0.8].map(|noise| optimum(&noisy_grid(noise)).report().clone());
    assert!(clean.soft > noisy.soft, "{clean:?} {noisy:?}");
    let scores = clean.validation.unwrap();
    assert!(
        scores.error < 0.3 * scores.error_of_mean && scores.held_out == 243,
        "{scores:?}"
    );
}

#[test]
fn every_model_starts_warm_and_solves_in_a_batch() {
    let example = table(&format!("{VISIBLE}; ? ? 0 ? ?; ? ? ? 0 ?; ? ? ? 0 0"), 20);
    let problems = [
        graph(4, &TOWN),
        graph(4, &TOWN).known_weights([(0, 0.4)]).unwrap(),
        noisy_grid(0.1).soft(10.0).unwrap(),
        h1(&example),
        none(&example),
    ];
    let answers = solve_many(&problems, &Options::default()).unwrap();
    for (problem, cold) in problems.iter().zip(answers) {
        let cold = cold.unwrap();
        assert_eq!(cold.chain(), optimum(problem).chain());
        let warm = solve(
            problem,
            &Options {
                warm_start: cold.warm_start(),
                ..Options::default()
            },
        )
        .unwrap();
        assert!(
            warm.chain().is_some() && warm.report().iterations <= 1,
            "{warm}"
        );
    }
}

/// The traffic between two linked states is the product of their numbers of links.
#[test]
fn cross_validation_finds_that_traffic_goes_to_hubs() {
    let moves = Pattern::from_fn(60, 60, |a, b| a != b && (a + 1) * (b + 1) <= 120);
    let size = |state: u32| moves.row(state as usize).len() as f64;
    let counted = moves.pairs().step_by(7);
    let counts: Vec<_> = counted.map(|(a, b)| (a, b, size(a) * size(b))).collect();
    let problem = on(moves).link_counts(counts).unwrap().soft_auto();
    let found = optimum(&problem);
    assert!(found.report().flat_kernel.is_some(), "{found}");
    let fixed = problem.soft(found.report().soft.unwrap()).unwrap();
    assert!(verify(&fixed, &found, &Options::default()).is_err());
    assert_eq!(optimum(&noisy_grid(0.01)).report().flat_kernel, None);
}
