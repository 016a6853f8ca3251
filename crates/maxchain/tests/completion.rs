//! From simulated paths to the completed chain, and how often its intervals cover the truth.
//!
//! `MAXCHAIN_SEEDS=0..1000` runs the study of coverage in full, and `--nocapture` shows it.

use maxchain::dynamics::Basis;
use maxchain::nalgebra::DMatrix;
use maxchain::{
    Chain, Completion, Labels, Options, Problem, SimulationOptions, Sparse, estimate_complete,
    observed, simulate, solve,
};

const X: f64 = f64::NAN;
const CAVE: [[f64; 5]; 5] = [
    [0.4, 0.4, 0.1, 0.1, 0.0],
    [0.1, 0.4, 0.1, 0.15, 0.25],
    [X, X, 0.0, X, X],
    [X, X, X, 0.0, X],
    [X, X, X, X, 0.0],
];

fn matrix(rows: [[f64; 5]; 5]) -> Sparse {
    Sparse::from(&DMatrix::from_fn(5, 5, |from, to| rows[from][to]))
}

fn cave() -> Chain {
    let answer = solve(
        &Problem::from_table(matrix(CAVE)).unwrap(),
        &Options::default(),
    );
    answer.unwrap().into_chain().unwrap()
}

/// The cave's visible rows, with exits that break H1.
fn without_h1() -> Chain {
    let rows = [
        CAVE[0],
        CAVE[1],
        [0.5, 0.1, 0.0, 0.2, 0.2],
        [0.05, 0.15, 0.4, 0.0, 0.4],
        [0.25, 0.25, 0.25, 0.25, 0.0],
    ];
    let chain = Chain::new(Labels::counted(0, 5), matrix(rows)).unwrap();
    chain.with_hidden(vec![2, 3, 4]).unwrap()
}

/// Only the states up to `last_named` are ever seen.
fn complete(truth: &Chain, seed: u64, level: f64, last_named: usize) -> Completion {
    let options = SimulationOptions {
        seed,
        ..Default::default()
    };
    let path = observed(truth, simulate(truth, &options).unwrap()).take(20_000);
    let named = |step: Option<usize>| step.filter(|&state| state <= last_named);
    let path = path.map(|step| named(step).map(|state| state as u32));
    let (paths, options) = ([Vec::from_iter(path)], Options::default());
    estimate_complete(truth.labels(), &matrix(CAVE), &paths, level, &options).unwrap()
}

/// How many standard errors each inferred entry is from the truth.
fn scores(found: &Completion, truth: &Chain) -> Vec<f64> {
    let inferred = found.estimate.moves.iter().filter(|entry| entry.inferred);
    let scores = inferred.map(|entry| {
        let truth = truth.get(entry.from as usize, entry.to as usize);
        (entry.probability.unwrap() - truth) / entry.standard_error.unwrap()
    });
    scores.collect()
}

#[track_caller]
fn assert_keeps_visits(found: &Completion) {
    let (law, chain) = (found.stationary.as_ref().unwrap(), found.chain().unwrap());
    for (state, next) in chain.advance(law).into_iter().enumerate() {
        assert!((next - law[state]).abs() < 1e-9);
        let observed = found.estimate.visits[state];
        assert!(observed.is_none_or(|share| (share - law[state]).abs() < 2e-4));
    }
}

#[test]
fn the_intervals_cover_the_truth_as_often_as_they_say() {
    let seeds = std::env::var("MAXCHAIN_SEEDS").unwrap_or("0..40".into());
    let (first, end) = seeds.split_once("..").expect("a range, such as 0..1000");
    let (truth, seeds) = (cave(), first.parse::<u64>().unwrap()..end.parse().unwrap());
    let (mut covered, mut rejected) = ([0.0; 12], 0);
    for seed in seeds.clone() {
        let found = complete(&truth, seed, 0.05, 4);
        rejected += usize::from(found.basis != Basis::Hypotheses);
        for (count, score) in covered.iter_mut().zip(scores(&found, &truth)) {
            *count += f64::from(score.abs() <= 1.96);
        }
    }
    let runs = seeds.count() as f64;
    let coverage = covered.iter().sum::<f64>() / 12.0 / runs;
    let shares = covered.map(|count| count / runs);
    println!("H1 was rejected {rejected} times; coverage {coverage:.4}, by entry {shares:?}");
    // A path's entries err together, so they count as about three trials.
    let deviation = (0.95 * 0.05 / (3.0 * runs)).sqrt();
    assert!((coverage - 0.95).abs() <= f64::max(0.02, 3.0 * deviation));
}

#[test]
fn a_false_rejection_of_h1_leads_to_the_same_chain() {
    let truth = cave();
    let found = complete(&truth, 1, 1.0 - 1e-9, 4);
    assert_eq!(found.basis, Basis::Exits);
    assert!(scores(&found, &truth).iter().all(|score| score.abs() < 4.0));
    let errors = found.estimate.standard_errors();
    assert!(errors.values().iter().all(|&error| error < 0.03));
    assert_keeps_visits(&found);
}

#[test]
fn a_true_rejection_keeps_the_exits_and_the_visits() {
    let truth = without_h1();
    let found = complete(&truth, 2, 0.05, 4);
    assert_eq!(found.basis, Basis::Exits);
    let (table, errors) = (found.estimate.table(), found.estimate.standard_errors());
    for (from, to) in (2..5).flat_map(|from| [(from, 0), (from, 1)]) {
        assert!((table.get(from, to) - truth.get(from, to)).abs() < 4.0 * errors.get(from, to));
    }
    assert_keeps_visits(&found);
}

#[test]
fn the_visits_are_kept_when_hidden_states_go_unseen() {
    for last_named in [1, 2] {
        assert_keeps_visits(&complete(&without_h1(), 3, 0.05, last_named));
    }
    let found = complete(&cave(), 3, 0.05, 1);
    assert_keeps_visits(&found);
    let (law, errors) = (found.stationary.unwrap(), found.stationary_errors.unwrap());
    for (state, truth) in [0.2, 0.4].into_iter().enumerate() {
        assert!((law[state] - truth).abs() < 3.0 * errors[state] && errors[state] < 0.005);
    }
}
