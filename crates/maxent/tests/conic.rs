//! Clarabel's answer beside Newton's, for every mixture of a few facts of each kind.

use maxchain_maxent::{Method, Outcome, Settings, Solution, solve};
use maxchain_model::{Bound, Constraints, Mean, Number, Relation, Target};
use maxchain_numerics::Pattern;

fn hundredths(count: i64) -> Number {
    Number::decimal(count, -2)
}

fn optimum(constraints: &Constraints, method: Method) -> Solution {
    let settings = Settings {
        method,
        ..Settings::default()
    };
    let solved = solve(constraints, &settings);
    assert_eq!(solved.method, method.name());
    match solved.outcome {
        Outcome::Optimal(solution) => solution,
        other => panic!("{method}: {other:?} for {constraints:?}"),
    }
}

#[test]
fn one_program_takes_every_kind_of_fact() {
    let moves = Pattern::from_fn(5, 5, |from, to| [1, 2, 4].contains(&((5 + to - from) % 5)));
    for facts in 0..64 {
        let has = |fact: u32| facts >> fact & 1 == 1;
        let mut constraints = Constraints::free(moves.clone().into());
        constraints.targets[1] = match has(0) {
            true => Target::Hard(hundredths(25)),
            false => Target::Soft(hundredths(30), 4.0),
        };
        if has(1) {
            (constraints.total, constraints.kernel.is_stochastic) = (None, true);
        }
        constraints.timed -= usize::from(has(2));
        let bound = |(entry, least, greatest)| Bound {
            entry,
            least: hundredths(least),
            greatest: hundredths(greatest),
        };
        constraints
            .bounds
            .extend(has(3).then_some((0, 40, 40)).map(bound));
        let limits = [(4, 0, 20), (7, 45, 100), (10, 5, 90)].map(bound);
        constraints
            .bounds
            .extend(limits.into_iter().filter(|_| has(4)));
        let mean = |(entry, relation, value)| Mean {
            costs: vec![(entry, 1.into())].into(),
            relation,
            value: hundredths(value),
        };
        let means = [
            (2, Relation::AtMost, 4),
            (6, Relation::Equal, 5),
            (11, Relation::AtLeast, 10),
        ];
        constraints
            .means
            .extend(means.map(mean).into_iter().filter(|_| has(5)));
        let [conic, newton] =
            [Method::Conic, Method::Newton].map(|method| optimum(&constraints, method));
        let numbers = |found: &Solution| [found.matrix.values(), &found.law].concat();
        for (found, expected) in numbers(&conic).into_iter().zip(numbers(&newton)) {
            assert!(
                (found / expected - 1.0).abs() < 1e-5,
                "facts {facts:b}: {found}, not {expected}"
            );
        }
    }
}
