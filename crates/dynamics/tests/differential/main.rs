//! Every figure of `analyze` against the textbook formulas in 600 digits.
//!
//! A quick slice runs by default. `MAXCHAIN_SEEDS=0..20000` runs any range, and `--nocapture` shows
//! how often each figure was left out.

mod cases;
mod reference;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use maxchain_dynamics::{Analysis, AnalysisOptions, Error, analyze};
use maxchain_model::{Cost, Labels, Number};
use maxchain_numerics::{Field, Real};
use rand::RngExt;
use reference::{Characteristic, Long, Matrix, closure, laplacian, law, long, solve};

const ACCURACY: f64 = 1e-6;

struct Trial {
    found: Analysis,
    chain: Matrix,
    reaches: Vec<Vec<bool>>,
    /// The cost of a visit to each state, in steps and in minutes.
    clocks: [Vec<Long>; 2],
}

#[track_caller]
fn assert_right(what: &str, found: f64, truth: Long) {
    let truth = truth.rounded();
    let is_right = found == truth || (found - truth).abs() <= ACCURACY * truth.abs() + 1e-300;
    assert!(is_right, "{what} is {found:e}, not {truth:e}");
}

#[track_caller]
fn assert_mean(what: &str, found: Option<f64>, truth: Option<Long>) {
    match truth {
        Some(truth) => assert_right(what, found.unwrap_or(f64::INFINITY), truth),
        None => assert_eq!(found, None, "{what}"),
    }
}

fn numbers(labels: &Labels) -> Vec<usize> {
    labels.iter().map(|label| label.parse().unwrap()).collect()
}

impl Trial {
    fn states(&self) -> std::ops::Range<usize> {
        0..self.chain.len()
    }

    fn check_laws(&self) {
        let (chain, reaches, zero) = (&self.chain, &self.reaches, long(0.0));
        let recurrent = self.found.classes.iter().filter(|class| class.recurrent);
        let share = long(1.0 / recurrent.count() as f64);
        let (mut entropy, mut is_reversible) = (zero, true);
        for class in &self.found.classes {
            let (states, first) = (numbers(&class.states), numbers(&class.states)[0]);
            let reached: Vec<usize> = self.states().filter(|&b| reaches[first][b]).collect();
            let mutual = reached.iter().copied().filter(|&b| reaches[b][first]);
            assert_eq!(states, mutual.collect::<Vec<_>>());
            let has_move = chain[first].iter().any(|&chance| chance > zero);
            assert_eq!(class.recurrent, reached == states && has_move);
            let Some(found) = &class.stationary else {
                assert!(!class.recurrent);
                continue;
            };
            let law = law(chain, &states);
            for (place, &a) in states.iter().enumerate() {
                assert_right("a class's weight", found[place], law[place]);
                assert_right("a weight", self.found.stationary[a], law[place] * share);
                for (other, &b) in states.iter().enumerate().filter(|b| chain[a][*b.1] > zero) {
                    let flow = law[place] * chain[a][b];
                    let log = match (chain[a][b] - long(1.0)).rounded() {
                        near @ -0.5.. => near.ln_1p(),
                        _ => f64::logarithm(chain[a][b].into()),
                    };
                    entropy = entropy - share * flow * long(log);
                    let back = (law[other] * chain[b][a] / flow).rounded();
                    is_reversible &= (back - 1.0).abs() <= 1e-9;
                }
            }
        }
        assert_right("the entropy rate", self.found.entropy_rate, entropy);
        assert_eq!(self.found.reversible, is_reversible);
    }

    fn check_spectrum(&self) {
        let roots = Characteristic::of(self.chain.clone());
        let within = |gap: f64| roots.beyond(long(1.0) - long(gap));
        let on_circle = within(1e-120);
        let recurrent = self.found.classes.iter().filter(|class| class.recurrent);
        assert_eq!(on_circle, recurrent.filter_map(|class| class.period).sum());
        let is_ranked = |rank: usize, [below, above]: [f64; 2]| {
            within(below) < rank && (above >= 1.0 || within(above) >= rank)
        };
        let around = |value: f64| [value * (1.0 - ACCURACY), value * (1.0 + ACCURACY)];
        match self.found.spectral_gap {
            Some(0.0) => assert!(on_circle > 1),
            Some(gap) => assert!(is_ranked(2, around(gap)), "the gap is not {gap:e}"),
            None => {}
        }
        let scales = self.found.time_scales.as_deref().unwrap_or_default();
        for (index, scale) in scales.iter().enumerate() {
            let gaps = around(1.0 / scale).map(|rate| -(-rate).exp_m1());
            let is_right = is_ranked(on_circle + index + 1, gaps);
            assert!(is_right, "time scale {index} is not {scale:e}");
        }
        let mut skipped = self.found.skipped.iter();
        if scales.len() < 3 && !skipped.any(|line| line.contains("time scale")) {
            assert!(within(0.99 - 1e-7) <= on_circle + scales.len());
        }
    }

    fn check_parry_bound(&self) {
        let Some(bound) = self.found.parry_bound else {
            return;
        };
        let moves = |row: &Vec<Long>| {
            row.iter()
                .map(|&p| long(f64::from(p > long(0.0))))
                .collect()
        };
        let roots = Characteristic::of(self.chain.iter().map(moves).collect());
        let beyond = |miss: f64| roots.beyond(long((bound + miss * bound.max(1e-6)).exp()));
        let is_right = beyond(ACCURACY) == 0 && beyond(-ACCURACY) > 0;
        assert!(is_right, "the Parry bound is not {bound}");
    }

    /// From each state, the chance of reaching `set` before the rest of `goals`.
    fn chances(&self, set: &[usize], goals: &[usize]) -> Vec<Long> {
        let reaches = closure(&self.chain, goals);
        let is_open = |a: &usize| !goals.contains(a) && set.iter().any(|&b| reaches[*a][b]);
        let open: Vec<usize> = self.states().filter(is_open).collect();
        let entering = |&a: &usize| set.iter().map(|&b| self.chain[a][b]).sum();
        let side = open.iter().map(entering).collect();
        let found = solve(laplacian(&self.chain, &open), &[side]).remove(0);
        let chance = |a| match open.binary_search(&a) {
            Ok(place) => found[place],
            Err(_) => long(f64::from(set.contains(&a))),
        };
        self.states().map(chance).collect()
    }

    /// On each clock, the mean from each state to `set`.
    fn means(&self, set: &[usize]) -> [Vec<Option<Long>>; 2] {
        let reaches = closure(&self.chain, set);
        let may_hit = |a: usize| set.iter().any(|&b| reaches[a][b]);
        let is_sure = |a: usize| self.states().all(|b| !reaches[a][b] || may_hit(b));
        let is_open = |a: &usize| is_sure(*a) && !set.contains(a);
        let open: Vec<usize> = self.states().filter(is_open).collect();
        let side = |clock: &Vec<Long>| open.iter().map(|&a| clock[a]).collect();
        let sides = self.clocks.each_ref().map(side);
        let found = solve(laplacian(&self.chain, &open), &sides);
        [0, 1].map(|clock| {
            let mean = |a| open.binary_search(&a).map(|place| found[clock][place]);
            let means = self
                .states()
                .map(|a| is_sure(a).then(|| mean(a).unwrap_or_default()));
            means.collect()
        })
    }

    fn check_hitting(&self) {
        let hitting = self.found.hitting.as_ref().unwrap();
        let targets = numbers(&hitting.targets);
        let (chances, [steps, minutes]) = (self.chances(&targets, &targets), self.means(&targets));
        for a in self.states() {
            assert_right("a chance to hit", hitting.probabilities[a], chances[a]);
            assert_mean("a hitting time", hitting.times[a], steps[a]);
            assert_mean("a hitting cost", hitting.costs["minutes"][a], minutes[a]);
        }
        let ends = self.found.ends.as_deref().unwrap_or_default();
        let goals: Vec<usize> = ends.iter().flat_map(|end| numbers(&end.states)).collect();
        for end in ends {
            let chances = self.chances(&numbers(&end.states), &goals);
            for a in self.states() {
                assert_right("a chance of ending", end.probabilities[a], chances[a]);
            }
        }
    }

    fn check_passage(&self) {
        let n = self.chain.len();
        // Each state takes the reference an elimination, so a large chain is only sampled.
        let sampled: Vec<usize> = self.states().step_by(if n > 16 { 16 } else { 1 }).collect();
        let means: Vec<_> = sampled.iter().map(|&b| self.means(&[b])).collect();
        for (worst, (&b, [steps, minutes])) in self
            .found
            .worst
            .iter()
            .cycle()
            .zip(sampled.iter().zip(&means))
        {
            let greatest = |means: &[Option<Long>]| {
                let greater = |a: Long, b: &Option<Long>| b.map(|b| if b > a { b } else { a });
                means.iter().try_fold(long(0.0), greater)
            };
            assert_mean("a worst time", worst.times[b], greatest(steps));
            assert_mean("a worst cost", worst.costs["minutes"][b], greatest(minutes));
        }
        if let Some(kemeny) = self.found.kemeny {
            assert!(self.found.irreducible);
            let all: Vec<usize> = self.states().collect();
            let (law, mut matrix) = (law(&self.chain, &all), laplacian(&self.chain, &all));
            for row in &mut matrix {
                row.iter_mut().zip(&law).for_each(|(a, &b)| *a = *a + b);
            }
            let unit = |a| self.states().map(|b| long(f64::from(a == b))).collect();
            let fundamental = solve(matrix, &self.states().map(unit).collect::<Matrix>());
            let trace: Long = self.states().map(|a| fundamental[a][a]).sum();
            assert_right("Kemeny's constant", kemeny, trace - long(1.0));
        }
    }
}

/// Checks one seed, and returns a line for each figure that was left out.
fn run(seed: u64) -> Vec<String> {
    let mut draw = cases::Draw::new(seed);
    let (family, chain) = draw.chain();
    let n = chain.states();
    let minutes: Vec<f64> = (0..n).map(|_| draw.maybe(0.8)).collect();
    let costs = (0..).zip(minutes.iter().map(|&cost| Number::from_f64(cost).unwrap()));
    let mut state = || draw.rng.random_range(0..n).to_string();
    let mut options = AnalysisOptions {
        targets: (0..=seed % 3 / 2).map(|_| state()).collect(),
        costs: vec![("minutes".into(), Cost::ByState(costs.collect()))],
        ..Default::default()
    };
    if n >= 3 && seed % 5 < 2 {
        options.ends = vec![vec!["0".into()], vec!["1".into(), "2".into()]];
    }
    // Without dense algebra, a small chain goes the way of a large one.
    let is_sparse = seed.is_multiple_of(4);
    options.dense_limit *= usize::from(!is_sparse);
    let found = match analyze(&chain, &options) {
        Err(Error::NoStationaryLaw) => return vec!["no stationary law".into()],
        found => found.unwrap(),
    };
    let chain = reference::matrix(&chain);
    let trial = Trial {
        reaches: closure(&chain, &[]),
        clocks: [vec![long(1.0); n], minutes.into_iter().map(long).collect()],
        found,
        chain,
    };
    trial.check_laws();
    trial.check_spectrum();
    trial.check_parry_bound();
    trial.check_hitting();
    trial.check_passage();
    let way = if is_sparse {
        "sparse only"
    } else {
        "by default"
    };
    let skipped = trial.found.skipped.iter();
    let unsettled = skipped.filter(|line| trial.found.irreducible || !line.starts_with("Kemeny"));
    let figures = unsettled.map(|line| line.split(':').next().unwrap_or_default());
    figures
        .map(|figure| format!("{way}, {family}: {figure}"))
        .collect()
}

#[test]
fn every_figure_is_right_or_left_out() {
    let seeds = std::env::var("MAXCHAIN_SEEDS").unwrap_or("0..200".into());
    let (first, end) = seeds.split_once("..").expect("a range, such as 0..1000");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let (mut tally, mut wrong) = (BTreeMap::new(), Vec::new());
    for seed in seeds.clone() {
        match catch_unwind(AssertUnwindSafe(|| run(seed))) {
            Ok(lines) => lines
                .into_iter()
                .for_each(|line| tally.entry(line).or_insert(Vec::new()).push(seed)),
            Err(_) => wrong.push(seed),
        }
    }
    for (line, seeds) in &tally {
        println!("{:6} {line} (first at seed {})", seeds.len(), seeds[0]);
    }
    assert!(wrong.is_empty(), "wrong at seeds {wrong:?}");
    // Only a defective eigenvalue may be left out by default, and few chains have one.
    let is_surprise = |line: &String| line.starts_with("by default") && !line.contains("streak");
    let surprises = tally.iter().filter(|entry| is_surprise(entry.0));
    assert!(surprises.map(|entry| entry.1.len()).sum::<usize>() <= 1 + seeds.count() / 50);
}
