//! Every model and every fact, through the public API: worked cases, agreement between the methods,
//! and each answer verified.

mod counts;
mod limits;
mod parry;
mod soft;
mod tables;

use dashu_ratio::RBig;
use maxchain::model::Blocks;
use maxchain::{
    Answer, Assume, Certificate, Chain, Error, Fact, Graph, Labels, Method, Number, Options,
    PartialChain, Pattern, Problem, Relation, Sparse, States, Status, Weights, feasibility, solve,
    verify,
};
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

fn h1(table: &PartialChain) -> Problem {
    Problem::from(table.clone()).assuming(Assume::H1).unwrap()
}

fn none(table: &PartialChain) -> Problem {
    Problem::from(table.clone()).assuming(Assume::None).unwrap()
}

fn on(moves: Pattern) -> Problem {
    Graph::new(Labels::counted(0, moves.rows()), moves)
        .unwrap()
        .into()
}

fn graph(states: usize, moves: &[(u32, u32)]) -> Problem {
    on(Pattern::from_pairs(states, states, moves.iter().copied()))
}

fn labyrinth(moves: Pattern, weights: &[f64]) -> Problem {
    on(moves)
        .stationary(Weights::from_f64(weights).unwrap())
        .unwrap()
}

/// Four states, with moves ab ac ba bc bd ca cd da dc dd.
const TOWN: [(u32, u32); 10] = [
    (0, 1),
    (0, 2),
    (1, 0),
    (1, 2),
    (1, 3),
    (2, 0),
    (2, 3),
    (3, 0),
    (3, 2),
    (3, 3),
];

/// The answer of `method`, once it has been saved, read back and verified.
#[track_caller]
fn by(problem: &Problem, method: Method) -> Result<Answer, Error> {
    let answer = solve(
        problem,
        &Options {
            method,
            ..Options::default()
        },
    )?;
    check(problem, &answer);
    Ok(answer)
}

#[track_caller]
fn check(problem: &Problem, answer: &Answer) {
    assert_eq!(
        answer.report().reason,
        None,
        "{}: {problem:?}",
        answer.report().method
    );
    let saved = Answer::from_json(&answer.to_json()).unwrap();
    if let Err(flaw) = verify(problem, &saved, &Options::default()) {
        panic!("{flaw}: {}\n{problem:?}", answer.to_json());
    }
}

#[track_caller]
fn optimum(problem: &Problem) -> Answer {
    let answer = by(problem, Method::Auto).unwrap();
    assert_eq!(
        answer.status(),
        Status::Optimal,
        "{:?}",
        answer.explanation()
    );
    answer
}

/// The answer of `auto`, an error if it is infeasible, once every method that applies and the
/// verdict have agreed with it.
#[track_caller]
fn agreed(problem: &Problem) -> Result<Box<Answer>, Box<Answer>> {
    let first = Box::new(by(problem, Method::Auto).unwrap());
    for method in &Method::ALL[1..] {
        let options = Options {
            method: *method,
            ..Options::default()
        };
        let other = match solve(problem, &options) {
            Err(Error::Inapplicable(_)) => continue,
            other => other.unwrap(),
        };

        check(problem, &other);
        assert_eq!(first.status(), other.status());
        if let Some((a, b)) = first.chain().zip(other.chain()) {
            assert!(
                (a.to_dense().unwrap() - b.to_dense().unwrap()).amax() < 1e-4,
                "{first:?} {other:?}"
            );
            assert_eq!(first.unvisited(), other.unvisited());
        }
    }
    let verdict = feasibility(problem, &Options::default()).unwrap();
    check(problem, &verdict);
    assert_eq!(
        verdict.status() == Status::Feasible,
        first.status() == Status::Optimal
    );
    if first.chain().is_some() {
        Ok(first)
    } else {
        Err(first)
    }
}

fn numbers(states: &States) -> Vec<u32> {
    states.iter().map(|label| label.parse().unwrap()).collect()
}

/// Short ways to what the tests look at.
trait Figures {
    fn p(&self) -> &Chain;
    fn law(&self) -> &[f64];
    fn entropy(&self) -> f64;
    fn unvisited(&self) -> Vec<u32>;
    fn too_heavy(&self) -> Vec<u32>;
    fn blames(&self, fact: Fact) -> bool;
}

impl Figures for Answer {
    fn p(&self) -> &Chain {
        self.chain().unwrap()
    }

    fn law(&self) -> &[f64] {
        self.p().stationary().unwrap()
    }

    fn entropy(&self) -> f64 {
        self.report().entropy_rate.unwrap()
    }

    fn unvisited(&self) -> Vec<u32> {
        numbers(&self.report().zero_weight)
    }

    fn too_heavy(&self) -> Vec<u32> {
        match &self.report().certificate {
            Some(Certificate::Drift { too_heavy, .. }) => numbers(too_heavy),
            other => panic!("{other:?}"),
        }
    }

    fn blames(&self, fact: Fact) -> bool {
        matches!(&self.report().certificate, Some(Certificate::Drift { facts, .. }) if facts.iter().any(|one| one.fact == fact))
    }
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!(
        (found - wanted).abs() <= tolerance,
        "{found} is not {wanted}"
    );
}
