//! Small problems whose verdicts are known by hand.

use std::sync::Arc;
use std::time::Duration;

use maxchain_feasibility::*;
use maxchain_model::{Bound, Constraints, Mean, Number, Relation, Target};
use maxchain_numerics::{Control, Pattern, Stop};

use crate::cases::fraction;

/// From moves such as "ab ba".
fn graph(moves: &str) -> Constraints {
    let ends = |name: &str| [0, 1].map(|end| u32::from(name.as_bytes()[end] - b'a'));
    let pairs: Vec<(u32, u32)> = moves.split(' ').map(|name| ends(name).into()).collect();
    let states = pairs.iter().map(|&(from, to)| from.max(to)).max().unwrap() as usize + 1;
    Constraints::free(Arc::new(Pattern::from_pairs(states, states, pairs)))
}

fn binary(value: f64) -> Number {
    Number::from_f64(value).unwrap()
}

fn bound(entry: u32, least: Number, greatest: Number) -> Bound {
    Bound {
        entry,
        least,
        greatest,
    }
}

fn decided(constraints: &Constraints) -> Result<Face, Box<Conflict>> {
    match decide_constraints(constraints, None, &Control::default()) {
        Decision::Feasible(face) => Ok(face),
        Decision::Infeasible(conflict) => Err(conflict.into()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_one_missing_weight_has_the_slack_of_all_the_others() {
    let mut constraints = graph("ab bb bc ca");
    constraints.targets[1] = Target::Hard(Number::decimal(99998000000000009, -17));
    constraints.targets[2] = Target::Hard(Number::decimal(1, -5));
    assert!(decided(&constraints).unwrap().rounded);
    constraints.targets[1] = Target::Hard(Number::decimal(99998000001, -11));
    assert_eq!(decided(&constraints).unwrap_err().too_heavy, [1, 2]);
}

#[test]
fn the_lightest_bridges_can_contradict_the_weights() {
    for exponent in [-15, -200] {
        let mut constraints = graph("aa ab ac ba bb cc cd db dc dd");
        let light = || Number::decimal(1, exponent);
        constraints.bounds = [2, 7].map(|entry| bound(entry, light(), light())).into();
        constraints.targets = [1, 1, 4, 4]
            .map(|tenths| Target::Hard(Number::decimal(tenths, -1)))
            .into();
        let conflict = decided(&constraints).unwrap_err();
        assert_eq!(conflict.bounds, [0, 1]);
        constraints.targets.swap(1, 3);
        assert!(!decided(&constraints).unwrap().rounded);
    }
}

#[test]
fn five_floors_of_a_fifth_fill_a_row_in_binary_too() {
    let mut constraints = Constraints::free(Arc::new(Pattern::from_fn(5, 5, |_, _| true)));
    constraints.bounds = (0..25)
        .map(|entry| bound(entry, binary(0.2), 1.into()))
        .collect();
    let face = decided(&constraints).unwrap();
    let fifth = || Number::from(fraction(1, 5));
    assert!(face.rounded && face.constraints.bounds[7] == bound(7, fifth(), fifth()));
    constraints.bounds[7].least = binary(0.2 + 1e-9);
    assert_eq!(decided(&constraints).unwrap_err().bounds, [5, 6, 7, 8, 9]);
}

#[test]
fn a_cap_at_the_least_mean_forces_zeros_even_as_a_double() {
    let mut constraints = graph("ab ac ba bc ca cb");
    let costs = (0..).zip([1, 3, 3, 1, 2, 3].map(Number::from)).collect();
    constraints.means.push(Mean {
        costs: Arc::new(costs),
        relation: Relation::AtMost,
        value: binary(4.0 / 3.0),
    });
    let face = decided(&constraints).unwrap();
    let closed: Vec<u32> = face
        .constraints
        .bounds
        .iter()
        .map(|one| one.entry)
        .collect();
    assert!(face.rounded && closed == [1, 2, 5] && face.constraints.means[0].is_void());
    constraints.means[0].value = binary(1.3333333);
    let least = decided(&constraints).unwrap_err().attainable.unwrap();
    assert!(least.is_least && !least.is_bound && least.value == 4.0 / 3.0);
}

#[test]
fn counts_that_clash_are_named_smallest_set_first() {
    let mut constraints = graph("ab ac bd cd da ef fe");
    constraints.total = None;
    for (state, count) in [(0, 100), (1, 40), (2, 40), (4, 7), (5, 5)] {
        constraints.targets[state] = Target::Hard(count.into());
    }
    let conflict = decided(&constraints).unwrap_err();
    assert_eq!((conflict.too_heavy, conflict.too_light), (vec![4], vec![5]));
    let other = &conflict.others[0];
    assert_eq!(
        (&other.too_heavy[..], &other.too_light[..]),
        (&[0][..], &[1, 2][..])
    );
}

#[test]
fn without_a_cycle_only_no_flow_at_all_will_do() {
    let mut constraints = graph("ab bc");
    assert!(decided(&constraints).unwrap_err().too_heavy.is_empty());
    constraints.total = None;
    assert_eq!(
        decided(&constraints).unwrap().constraints.targets[0],
        Target::Hard(0.into())
    );
}

#[test]
fn false_evidence_is_refused() {
    let mut constraints = graph("ab ac ba bc ca cb");
    constraints.targets[0] = Target::Hard(binary(0.6));
    let proof = |heights: &[f64]| Proof::from_f64(heights, &[]).unwrap();
    assert!(check_conflict(&constraints, &proof(&[1.0, 0.0, 0.0])).is_ok());
    assert!(refute(&constraints, &[40.0, 0.3, -0.2], &[]).is_some());
    for heights in [&[0.0, 1.0, 0.0][..], &[0.0; 3], &[1.0, 0.0]] {
        assert!(check_conflict(&constraints, &proof(heights)).is_err());
    }
    let mut lighter = constraints.clone();
    lighter.targets[0] = Target::Hard(binary(0.5));
    assert!(check_conflict(&lighter, &proof(&[1.0, 0.0, 0.0])).is_err());
    for witness in [decided(&lighter).unwrap().witness, Witness::EndComponent] {
        assert!(check_witness(&constraints, &witness).is_err());
    }
}

#[test]
fn free_states_are_lifted_to_make_a_proof_of_rough_multipliers() {
    let mut constraints = graph("ab bc cb cd da");
    constraints.total = None;
    (constraints.targets[0], constraints.targets[3]) =
        (Target::Hard(3.into()), Target::Hard(2.into()));
    let conflict = refute(&constraints, &[50.0, 0.4, -0.7, 0.1], &[]).unwrap();
    assert_eq!((conflict.too_heavy, conflict.too_light), (vec![0], vec![3]));
}

#[test]
fn the_time_limit_is_honoured() {
    let late = Control::default().with_time_limit(Duration::ZERO);
    for test in Test::ALL {
        let decision = decide_constraints_by(&graph("aa"), test, Backend::Microlp, &late);
        assert!(matches!(decision, Decision::Stopped(Stop::TimeLimit)));
    }
}
