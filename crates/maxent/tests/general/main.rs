//! H1 alone, no hypothesis and soft weights: worked cases, agreement with the conic method, and
//! tampered answers.

mod soft;
mod tables;

use dashu_ratio::RBig;
use maxchain_maxent::general::{Certificate, Completion, General, Outcome};
use maxchain_maxent::{Method, Settings};
use maxchain_model::{
    Blocks, Chain, Error, Graph, Labels, Labyrinth, Number, PartialChain, Weights,
};
use maxchain_numerics::{Control, Pattern, Sparse, Stop};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

/// The visible rows of the running example, in twentieths.
const VISIBLE: &str = "8 8 2 2 0; 2 8 2 3 5";

/// A table whose cells are `?` or whole numbers of `1 / unit`.
fn table(text: &str, unit: u32) -> PartialChain {
    let (mut known, mut unknown) = (Vec::new(), Vec::new());
    for (from, row) in (0..).zip(text.split(';')) {
        for (to, cell) in (0..).zip(row.split_whitespace()) {
            match cell.parse() {
                Ok(count) => known.push((from, to, fraction(count, unit))),
                Err(_) => unknown.push((from, to)),
            }
        }
    }
    let labels = Labels::counted(0, text.split(';').count());
    PartialChain::from_table(labels, known, &unknown).unwrap()
}

fn fraction(count: u32, unit: u32) -> Number {
    RBig::from_parts(count.into(), unit.into()).into()
}

fn weighted(table: PartialChain, counts: &[(u32, u32)], unit: u32) -> PartialChain {
    let weights = counts
        .iter()
        .map(|&(state, count)| (state, fraction(count, unit)));
    table.with_weights(weights).unwrap()
}

fn h1(table: &PartialChain) -> General {
    General::assuming_h1(table, &Control::default()).unwrap()
}

fn none(table: &PartialChain) -> General {
    General::assuming_nothing(table, &Control::default()).unwrap()
}

fn labyrinth(moves: Pattern, weights: &[f64]) -> Labyrinth {
    let graph = Graph::new(Labels::counted(0, weights.len()), moves).unwrap();
    Labyrinth::new(graph, Weights::from_f64(weights).unwrap()).unwrap()
}

fn outcome(problem: &General, method: Method) -> Outcome {
    let settings = Settings {
        method,
        ..Settings::default()
    };
    problem.solve(&settings).outcome
}

/// The answer of `auto`, once every method that applies has agreed with it.
#[track_caller]
fn agreed(problem: &General) -> Result<Completion, Certificate> {
    let methods = Method::ALL
        .into_iter()
        .filter(|&method| problem.applies(method).is_ok());
    let mut answers = methods.map(|method| match outcome(problem, method) {
        Outcome::Optimal(found) => Ok(found),
        Outcome::Infeasible(certificate) => Err(certificate),
        Outcome::Stopped { why, .. } => panic!("{method}: {why}: {problem:?}"),
    });
    let first = answers.next().unwrap();
    for other in answers {
        assert_eq!(first.is_ok(), other.is_ok());
        if let (Ok(first), Ok(other)) = (&first, other) {
            let [a, b] = [first, &other].map(|found| found.chain.to_dense().unwrap());
            assert!((a - b).amax() < 1e-4, "{first:?} {other:?}");
            assert_eq!(first.assessment.unvisited, other.assessment.unvisited);
        }
    }
    first
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!(
        (found - wanted).abs() <= tolerance,
        "{found} is not {wanted}"
    );
}

#[test]
fn tampered_answers_are_refused() {
    let example = table(&format!("{VISIBLE}; ? ? 0 ? ?; ? ? ? 0 ?; ? ? ? ? 0"), 20);
    let whole = weighted(example.clone(), &[(2, 3), (3, 4), (4, 5)], 30);
    let (paper, free) = (agreed(&h1(&whole)).unwrap(), agreed(&h1(&example)).unwrap());
    // Each is a valid chain, and the optimum of another problem.
    assert!(
        h1(&example)
            .assess(&paper.chain, &paper.evidence, 1e-6)
            .flaw
            .is_some()
    );
    assert!(
        h1(&whole)
            .assess(&free.chain, &free.evidence, 1e-6)
            .flaw
            .is_some()
    );

    for problem in [h1(&example), h1(&whole), none(&example)] {
        let Completion {
            chain, evidence, ..
        } = agreed(&problem).unwrap();
        assert_eq!(problem.assess(&chain, &evidence, 1e-10).flaw, None);
        for entry in 0..chain.sparse_part().values().len() {
            let (pattern, mut values) = chain.sparse_part().clone().into_parts();
            values[entry] += 1e-6;
            let (labels, sparse) = (chain.labels().clone(), Sparse::new(pattern, values));
            let changed = Chain::from_parts(labels, sparse, chain.rank_one().cloned()).unwrap();
            let changed = changed.with_stationary(chain.stationary().unwrap().to_vec());
            assert!(
                problem
                    .assess(&changed.unwrap(), &evidence, 1e-10)
                    .flaw
                    .is_some()
            );
        }
        let mut forged = evidence.clone();
        forged.values[3] += 1e-3;
        assert!(problem.assess(&chain, &forged, 1e-10).flaw.is_some());
    }
}
