//! Verdicts on general constraints, beside a dense linear program in rationals.

mod cases;
mod large;
mod reference;
mod worked;

use dashu_ratio::RBig;
use maxchain_feasibility::*;
use maxchain_model::{Constraints, Relation, Target};
use maxchain_numerics::Control;

use cases::fraction;
use reference::{Program, above, cost, excess, flow, negated, time, visits};

/// `MAXCHAIN_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("MAXCHAIN_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn exactly(constraints: &Constraints) -> Program {
    Program::new(constraints, &RBig::ZERO)
}

/// Every inequality that `face` leaves can be strict, and none of its equalities is implied.
fn assert_has_interior(face: &Constraints) {
    let program = exactly(face);
    assert!(program.is_feasible());
    for state in 0..face.states() {
        let is_visited = face.targets[state] != Target::Hard(0.into());
        assert_eq!(program.can_be_positive(&visits(face, state)), is_visited);
        for entry in face.moves.range(state).filter(|_| is_visited) {
            match face.bounds.iter().find(|one| one.entry as usize == entry) {
                None => assert!(program.can_be_positive(&flow(face, entry))),
                Some(bound) if bound.least != bound.greatest => {
                    let [least, greatest] = [&bound.least, &bound.greatest]
                        .map(|end| above(face, entry, &end.to_ratio()));
                    assert!(
                        program.can_be_positive(&least)
                            && program.can_be_positive(&negated(&greatest))
                    );
                }
                Some(_) => {}
            }
        }
    }
    for (place, mean) in face.means.iter().enumerate().filter(|at| !at.1.is_void()) {
        let (mut rest, excess) = (face.clone(), excess(face, mean));
        rest.means.remove(place);
        assert!(match mean.relation {
            Relation::AtMost => program.can_be_positive(&negated(&excess)),
            Relation::AtLeast => program.can_be_positive(&excess),
            Relation::Equal => exactly(&rest).can_be_positive(&excess),
        });
    }
}

/// The solutions of `inner` are solutions of `outer`.
fn assert_within(inner: &Constraints, outer: &Constraints) {
    let program = exactly(inner);
    let never = |line| assert!(!program.can_be_positive(&line));
    let is_visited = |state: usize| {
        outer.targets[state]
            .value()
            .is_none_or(|x| x.sign().is_gt())
    };
    (0..outer.states())
        .filter(|&at| !is_visited(at))
        .for_each(|at| never(visits(outer, at)));
    for bound in outer
        .bounds
        .iter()
        .filter(|one| !inner.bounds.contains(one))
    {
        never(negated(&above(
            outer,
            bound.entry as usize,
            &bound.least.to_ratio(),
        )));
        never(above(
            outer,
            bound.entry as usize,
            &bound.greatest.to_ratio(),
        ));
    }
    for mean in outer.means.iter().filter(|one| !inner.means.contains(one)) {
        if mean.relation != Relation::AtLeast {
            never(excess(outer, mean));
        }
        if mean.relation != Relation::AtMost {
            never(negated(&excess(outer, mean)));
        }
    }
    if outer.total.is_some() && inner.total.is_none() {
        let bounded = Constraints {
            total: outer.total.clone(),
            ..inner.clone()
        };
        let [with, without] = [exactly(&bounded), program].map(|one| one.greatest(&time(outer)));
        assert_eq!(with, without);
        assert_eq!(
            exactly(inner).greatest(&negated(&time(outer))),
            with.map(|most| most.map(|x| -x))
        );
    }
}

/// Judges a decision, and returns whether it was exact, rounded or infeasible, as 0, 1 or 2.
fn judge(constraints: &Constraints, decision: Decision) -> usize {
    let within_rounding = || Program::new(constraints, &fraction(1, ROUNDING_PARTS)).is_feasible();
    match decision {
        Decision::Feasible(face) => {
            assert_eq!(check_witness(constraints, &face.witness), Ok(face.rounded));
            assert_eq!(exactly(constraints).is_feasible(), !face.rounded);
            assert_has_interior(&face.constraints);
            if face.rounded {
                assert!(within_rounding());
            } else {
                assert_within(&face.constraints, constraints);
                assert_within(constraints, &face.constraints);
            }
            usize::from(face.rounded)
        }
        Decision::Infeasible(conflict) => {
            assert!(!within_rounding());
            let checked = check_conflict(constraints, &conflict.proof).unwrap();
            assert_eq!(checked.means, conflict.means);
            if let Some(attainable) = conflict.attainable {
                let mut rest = constraints.clone();
                let mean = rest.means.remove(attainable.mean as usize);
                let program = Program::new(&rest, &fraction(1, ROUNDING_PARTS));
                let ends = program.ratios(&cost(&rest, &mean), &time(&rest));
                let ends = ends
                    .or(attainable
                        .is_bound
                        .then_some([f64::INFINITY, f64::NEG_INFINITY]))
                    .unwrap();
                let end = ends[usize::from(!attainable.is_least)];
                let beyond =
                    (end - attainable.value) * if attainable.is_least { 1.0 } else { -1.0 };
                assert!(
                    beyond > -1e-9 && (attainable.is_bound || beyond < 1e-9),
                    "{ends:?} {attainable:?}"
                );
            }
            2
        }
        other => panic!("{other:?}"),
    }
}

/// Names the seed if the test fails.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}", self.0);
        }
    }
}

#[test]
fn every_mixture_of_facts_agrees_with_the_reference() {
    let mut counts = [0; 3];
    for seed in seeds(300).map(Seed) {
        let constraints = cases::random(seed.0, 6);
        counts[judge(
            &constraints,
            decide_constraints(&constraints, None, &Control::default()),
        )] += 1;
    }
    assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
}

#[test]
fn the_linear_programs_reach_the_same_verdicts() {
    for seed in seeds(60).map(Seed) {
        let (constraints, control) = (cases::random(seed.0, 6), Control::default());
        let test = [Test::Lp, Test::Farkas][seed.0 as usize % 2];
        let backend = Backend::ALL[seed.0 as usize / 2 % Backend::ALL.len()];
        judge(
            &constraints,
            decide_constraints_by(&constraints, test, backend, &control),
        );
    }
}

#[test]
fn ranges_agree_with_the_reference() {
    let mut wide = 0;
    for seed in seeds(100).map(Seed) {
        let (constraints, control) = (cases::random(seed.0, 6), Control::default());
        let Decision::Feasible(face) = decide_constraints(&constraints, None, &control) else {
            continue;
        };
        let (given, program) = (&face.constraints, exactly(&face.constraints));
        let entries: Vec<u32> = (0..given.moves.len() as u32).collect();
        let found = ranges::of_constraints(given, None, &entries, &control).unwrap();
        assert!(found.is_exact);
        for (entry, ((state, _), ends)) in given.moves.pairs().zip(found.ends).enumerate() {
            if let Some(truth) = program.ratios(&flow(given, entry), &visits(given, state as usize))
            {
                let is_near = |end: usize| (ends[end] - truth[end]).abs() < 1e-14;
                assert!(is_near(0) && is_near(1), "{entry}: {ends:?} {truth:?}");
                wide += usize::from(ends[0] < ends[1]);
            }
        }
    }
    assert!(wide > 40, "{wide}");
}
