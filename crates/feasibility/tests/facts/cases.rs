//! Seeded mixtures of every fact, read off a small circulation so that many lie on the very edge.

use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_model::{Bound, Constraints, Mean, Number, Relation, Target};
use maxchain_numerics::Pattern;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn fraction(above: i64, below: i64) -> RBig {
    RBig::from(above) / RBig::from(below)
}

pub fn random(seed: u64, most_states: usize) -> Constraints {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let n = rng.random_range(1..=most_states);
    let timed = n - usize::from(n > 2 && rng.random_bool(0.2));
    let mut truth = vec![vec![0; n]; n];
    for _ in 0..rng.random_range(1..=n) {
        let mut walk: Vec<usize> = (0..rng.random_range(1..=4))
            .map(|_| rng.random_range(0..n))
            .collect();
        walk.dedup();
        walk[0] %= timed;
        let amount = rng.random_range(1..=3);
        for (at, &from) in walk.iter().enumerate() {
            truth[from][walk[(at + 1) % walk.len()]] += amount;
        }
    }
    let extra = rng.random_range(0.0..2.5 / n.max(3) as f64);
    let is_move = |from: usize, to: usize| {
        truth[from][to] > 0 || (from.min(to) < timed && rng.random_bool(extra))
    };
    let moves = Arc::new(Pattern::from_fn(n, n, is_move));
    let visits: Vec<i64> = truth.iter().map(|row| row.iter().sum()).collect();
    let time: i64 = visits[..timed].iter().sum();

    // Numbers are exact, or rounded to binary, or some are off by a lot or by just beyond rounding.
    let style = rng.random_range(0..5);
    let blur = |value: RBig, rng: &mut Xoshiro256PlusPlus| -> Number {
        let parts = match style {
            1 => return Number::from_f64(value.to_f64().value()).unwrap(),
            2 => 4,
            3 => 10i64.pow(rng.random_range(10..=14)),
            _ => return value.into(),
        };
        (value * fraction(parts + rng.random_range(-1..=1), parts)).into()
    };
    let has_total = rng.random_bool(0.5);
    let known = [0.0, 0.4, 0.7, 1.0][rng.random_range(0..4)];
    let mut constraints = Constraints::free(moves.clone());
    (constraints.timed, constraints.total) = (timed, has_total.then(|| 1.into()));
    for (target, &visits) in constraints.targets.iter_mut().zip(&visits) {
        let value = fraction(visits, if has_total { time } else { 7 });
        if rng.random_bool(known) {
            *target = Target::Hard(blur(value, rng));
        } else if rng.random_bool(0.1) {
            *target = Target::Soft(value.into(), 1.0);
        }
    }
    let (bounded, is_network) = (
        [0.0, 0.3, 0.8][rng.random_range(0..3)],
        rng.random_bool(0.5),
    );
    for (entry, (from, to)) in (0..).zip(moves.pairs()) {
        let (from, to) = (from as usize, to as usize);
        let is_hard = matches!(constraints.targets[from], Target::Hard(_));
        if rng.random_bool(bounded) && (is_hard || !is_network) {
            let share = fraction(truth[from][to], visits[from].max(1));
            let mut step = || fraction([0, 0, 1, 3, 12][rng.random_range(0..5)], 12);
            let shift = if style == 4 {
                step() / RBig::from(4)
            } else {
                RBig::ZERO
            };
            let ends = [&share - step() + &shift, share + step() + shift];
            let [least, greatest] = ends.map(|end| end.clamp(RBig::ZERO, RBig::ONE).into());
            constraints.bounds.push(Bound {
                entry,
                least,
                greatest,
            });
        }
    }
    for _ in 0..[0, 0, 1, 1, 1, 2, 3][rng.random_range(0..7)] {
        let (mut costs, mut paid) = (Vec::new(), 0);
        let prefers_truth = rng.random_bool(0.3);
        for (entry, (from, to)) in (0..).zip(moves.pairs()) {
            let flow = truth[from as usize][to as usize];
            let cost = if prefers_truth && flow > 0 {
                1
            } else {
                rng.random_range(-1..=4)
            };
            paid += cost * flow;
            costs.extend((cost != 0).then(|| (entry, Number::decimal(cost, -1))));
        }
        constraints.means.push(Mean {
            costs: Arc::new(costs),
            relation: [Relation::AtMost, Relation::Equal, Relation::AtLeast]
                [rng.random_range(0..3)],
            value: blur(fraction(paid, 10 * time), rng),
        });
    }
    constraints
}
