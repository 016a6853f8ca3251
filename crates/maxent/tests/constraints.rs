//! Seeded mixtures of every kind of constraint, read off a flow so that they are feasible.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_maxent::{Outcome, Settings, Solution, residual, solve};
use maxchain_model::{Bound, Constraints, KernelValues, Mean, Number, Relation, Target};
use maxchain_numerics::Pattern;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn fraction(above: i64, below: i64) -> Number {
    (RBig::from(above) / RBig::from(below)).into()
}

fn mixture(seed: u64) -> Constraints {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let most = [4, 6, 8, 12][random.random_range(0..4)];
    let states = random.random_range(2..=most);
    let orders = [0.0, 3.0, 6.0, 12.0][random.random_range(0..4)];
    let mut flows = BTreeMap::<(u32, u32), i64>::new();
    for _ in 0..random.random_range(1..=states) + states / 2 {
        let amount =
            (random.random_range(1.0..5.0) * 10f64.powf(orders * random.random::<f64>())) as i64;
        let cycle: Vec<u32> = (0..random.random_range(1..=4))
            .map(|_| random.random_range(0..states))
            .collect();
        for (at, &from) in cycle.iter().enumerate() {
            *flows
                .entry((from, cycle[(at + 1) % cycle.len()]))
                .or_default() += amount;
        }
    }
    // No flow need be possible on these.
    for _ in 0..random.random_range(0..=states) {
        flows
            .entry((
                random.random_range(0..states),
                random.random_range(0..states),
            ))
            .or_default();
    }
    let moves = Pattern::from_pairs(states as usize, states as usize, flows.keys().copied());
    let mut visits = vec![0; states as usize];
    flows
        .iter()
        .for_each(|(ends, amount)| visits[ends.0 as usize] += amount);
    let total: i64 = visits.iter().sum();
    let mut constraints = Constraints::free(moves.into());
    let (known, is_counted) = (
        [0.0, 0.3, 0.7, 1.0][random.random_range(0..4)],
        random.random_bool(0.3),
    );
    let strength = random
        .random_bool(0.3)
        .then(|| [0.01, 0.5, 1.0, 10.0, 1e6][random.random_range(0..5)]);
    for (target, &count) in constraints.targets.iter_mut().zip(&visits) {
        if random.random_bool(known) {
            *target = match strength {
                Some(strength) => Target::Soft(
                    fraction(count * random.random_range(1..5), 2 * total),
                    strength,
                ),
                None => Target::Hard(fraction(count, total)),
            };
        }
    }
    if is_counted {
        (constraints.total, constraints.kernel.is_stochastic) = (None, true);
    }
    if random.random_bool(0.3) {
        let prior = flows
            .iter()
            .map(|_| 10f64.powf(-orders * random.random::<f64>()));
        constraints.kernel.values = KernelValues::Binary(Arc::new(prior.collect()));
    }
    let [fixed, bounded] = [0; 2].map(|_| [0.0, 0.0, 0.2, 0.6][random.random_range(0..4)]);
    for (entry, (ends, &amount)) in (0..).zip(&flows).filter(|entry| *entry.1.1 > 0) {
        let out = visits[ends.0 as usize];
        if random.random_bool(fixed) {
            constraints.bounds.push(Bound {
                entry,
                least: fraction(amount, out),
                greatest: fraction(amount, out),
            });
        } else if random.random_bool(bounded) {
            let least = fraction(amount * random.random_range(0..4), 4 * out);
            let greatest = fraction((amount * random.random_range(5..12)).min(4 * out), 4 * out);
            constraints.bounds.push(Bound {
                entry,
                least,
                greatest,
            });
        }
    }
    for _ in 0..[0, 0, 1, 3][random.random_range(0..4)] {
        let costs: Vec<i64> = flows.iter().map(|_| random.random_range(-1..5)).collect();
        let paid = costs
            .iter()
            .zip(flows.values())
            .map(|(cost, amount)| cost * amount)
            .sum();
        constraints.means.push(Mean {
            costs: Arc::new(
                (0..)
                    .zip(costs)
                    .filter(|term| term.1 != 0)
                    .map(|(entry, cost)| (entry, cost.into()))
                    .collect(),
            ),
            relation: [Relation::AtMost, Relation::Equal, Relation::AtLeast]
                [random.random_range(0..3)],
            value: fraction(paid, total),
        });
    }
    constraints
}

fn optimum(constraints: &Constraints) -> Solution {
    match solve(constraints, &Settings::default()).outcome {
        Outcome::Optimal(solution) => solution,
        other => panic!("{other:?}"),
    }
}

#[test]
fn feasible_mixtures_are_solved_and_a_solution_is_its_own_warm_start() {
    for seed in 0..40 {
        let constraints = mixture(seed);
        let found = optimum(&constraints);
        assert!(found.assessment.error <= 1e-6, "seed {seed}");
        assert!(
            residual(&constraints, &found.matrix, &found.law) <= 1e-10,
            "seed {seed}"
        );
        let multipliers = found
            .mean_multipliers
            .iter()
            .map(|theta| theta.unwrap_or(0.0))
            .collect();
        let settings = Settings {
            warm_start: Some([found.log_beta, found.law, multipliers].concat()),
            ..Settings::default()
        };
        let Outcome::Optimal(again) = solve(&constraints, &settings).outcome else {
            panic!("seed {seed}")
        };
        let mut pairs = found.matrix.values().iter().zip(again.matrix.values());
        assert!(pairs.all(|(a, b)| (a - b).abs() <= 2e-6 * a), "seed {seed}");
    }
}

/// Two cliques of one size with a path between them, and a leaf off the path near its middle.
fn dumbbell(size: u32, path: u32) -> Pattern {
    let cliques = (0..2 * size).flat_map(|a| (0..2 * size).map(move |b| (a, b)));
    let mut moves: Vec<_> = cliques
        .filter(|&(a, b)| a != b && a / size == b / size)
        .collect();
    let rest = 2 * size + path;
    let there: Vec<u32> = [0]
        .into_iter()
        .chain(2 * size..rest)
        .chain([size])
        .collect();
    moves.extend(there.windows(2).map(|ends| (ends[0], ends[1])));
    moves.push((there[path as usize / 2 - 1], rest));
    let both = moves.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    Pattern::from_pairs(rest as usize + 1, rest as usize + 1, both)
}

/// The roots differ by about 1e-15 and 1e-38.
#[test]
fn the_leaf_decides_a_near_tie_however_long_the_path() {
    for path in [16, 40] {
        let found = optimum(&Constraints::free(dumbbell(10, path).into()));
        assert!((found.law[..10].iter().sum::<f64>() - 0.986_547_64).abs() < 1e-8);
    }
}

#[test]
fn separate_parts_share_the_weight_only_if_they_tie_exactly() {
    let loops = |second: RBig| {
        let mut constraints = Constraints::free(Pattern::from_fn(2, 2, |a, b| a == b).into());
        constraints.kernel.values = KernelValues::Exact(vec![1.into(), second.into()].into());
        let found = optimum(&constraints);
        (found.law, found.assessment.ties)
    };
    let (law, ties) = loops(RBig::ONE);
    assert!(ties == 2 && law.iter().all(|weight| (weight - 0.5).abs() < 1e-12));
    let (law, ties) = loops(RBig::ONE + Number::decimal(1, -60).to_ratio());
    assert!(ties == 0 && law[0] == 0.0 && (law[1] - 1.0).abs() < 1e-12);
}

/// Two loops that leak into each other at known rates have weights in the inverse ratio, whatever
/// else they do. The multipliers grow as the rates fall.
#[test]
fn known_leaks_of_any_size_set_the_weights() {
    for exponent in [-3, -12, -30] {
        let moves = [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (2, 1), (2, 2)];
        let mut constraints = Constraints::free(Pattern::from_pairs(3, 3, moves).into());
        let known = |entry, digits| Bound {
            entry,
            least: Number::decimal(digits, exponent),
            greatest: Number::decimal(digits, exponent),
        };
        constraints.bounds = vec![known(1, 1), known(2, 3)];
        let law = optimum(&constraints).law;
        assert!((law[0] / law[1] - 3.0).abs() < 1e-9, "{exponent}: {law:?}");
    }
}

/// Known entries make two weights equal, against soft targets that differ. Ignoring them leaves a
/// residual below 10⁻¹², and the multiplier that enforces them is about 10¹¹.
#[test]
fn a_light_bridge_of_known_entries_outweighs_soft_targets() {
    for parts in [200_000_000_001, 1_000_000_000_000_000_001] {
        let mut constraints = Constraints::free(Pattern::from_fn(2, 2, |_, _| true).into());
        let known = |entry| Bound {
            entry,
            least: fraction(1, parts),
            greatest: fraction(1, parts),
        };
        constraints.bounds = vec![known(1), known(2)];
        constraints.targets = [6, 4]
            .map(|tenths| Target::Soft(fraction(tenths, 10), 1.0))
            .to_vec();
        assert!((optimum(&constraints).law[0] - 0.5).abs() < 1e-9);
    }
}

#[test]
fn copies_of_a_part_tie_with_it_and_with_other_parts_of_the_same_gain() {
    // 300 cycles of two states, and then one of three.
    let next = |state: usize| {
        if state < 600 {
            state ^ 1
        } else {
            600 + (state + 1) % 3
        }
    };
    let found = optimum(&Constraints::free(
        Pattern::from_fn(603, 603, |from, to| to == next(from)).into(),
    ));
    assert_eq!(
        (found.assessment.ties, found.assessment.unvisited.len()),
        (301, 0)
    );
    for (state, weight) in found.law.iter().enumerate() {
        assert!((weight * if state < 600 { 602.0 } else { 903.0 } - 1.0).abs() < 1e-9);
    }
}

/// One light flow runs through two stiff targets between two heavy loops. They all but fix it at the
/// geometric mean of their values.
#[test]
fn stiff_targets_on_a_light_cycle_are_weighed_against_each_other() {
    let moves = [(0, 0), (0, 2), (1, 1), (1, 3), (2, 1), (3, 0)];
    let mut constraints = Constraints::free(Pattern::from_pairs(4, 4, moves).into());
    (constraints.total, constraints.kernel.is_stochastic) = (None, true);
    let counts = [900_000_000_000, 800_000_000_000, 9, 4];
    constraints.targets = counts.map(|count| Target::Soft(count.into(), 1e6)).to_vec();
    assert!((optimum(&constraints).law[2] - 6.0).abs() < 1e-3);
}

#[test]
fn what_a_floor_near_1_leaves_keeps_its_digits() {
    let rest = Number::decimal(1, -24);
    for greatest in [Number::decimal(2, -24), 1.into()] {
        let mut constraints = Constraints::free(Pattern::from_fn(2, 2, |_, _| true).into());
        let least = (RBig::ONE - rest.to_ratio()).into();
        constraints.bounds = vec![
            Bound {
                entry: 2,
                least: 0.into(),
                greatest,
            },
            Bound {
                entry: 3,
                least,
                greatest: 1.into(),
            },
        ];
        assert!((optimum(&constraints).matrix.get(1, 0) / 1e-24 - 1.0).abs() < 1e-6);
    }
}
