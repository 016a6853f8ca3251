//! No weight is known: a Markov decision problem whose reward is entropy.
//!
//! On each part the optimum makes every state's gain the same, and until then the least and the
//! greatest gain bracket that part's entropy rate. The best part carries all the weight. Under H1
//! this is the fixed point z = L·z^γ, and with nothing known it is Parry's chain.

use maxchain_numerics::balance::{cost_until_leak, equilibrium};
use maxchain_numerics::perron::Diagonal;
use maxchain_numerics::{Control, Sparse, Stop};

use super::policy::{Backup, Policy, reset_row};
use super::rules::Candidate;
use crate::trace::Trace;

/// The share of its gain that a sweep adds to a value. Below 1, periodic parts converge too.
const DAMPING: f64 = 0.85;
/// Sweeps go on while this many halve the widest bracket.
const PATIENCE: usize = 10;
const NEWTON_STEPS: usize = 500;
const FIRST_LEAK: f64 = 1e-3;
const LEAST_LEAK: f64 = 1e-14;
/// A longer step would cost the values the digits that the next one needs.
const LONGEST_STEP: f64 = 1e7;
/// Keeps a part irreducible where a probability underflows.
const FAINTEST: f64 = 1e-300;

struct Iteration<'a> {
    backup: &'a Backup<'a>,
    values: Vec<f64>,
    policy: Policy,
    /// The least and greatest gain of each part; `None` if it is not live.
    brackets: Vec<Option<[f64; 2]>>,
}

/// Value iteration while it is fast, if `may_sweep`, and Newton's method (policy iteration) after.
/// `runs` is set if it comes to that.
pub(super) fn values(
    backup: &Backup,
    may_sweep: bool,
    tolerance: f64,
    runs: &mut &str,
    trace: &mut Trace,
) -> (Vec<f64>, Result<(), Stop>) {
    let mut iteration = Iteration::new(backup, vec![0.0; backup.rules.states()]);
    let goal = tolerance / 10.0;
    let mut run = || {
        if may_sweep {
            iteration.sweep_while_fast(goal, trace)?;
        }
        if !may_sweep || iteration.width() > goal {
            *runs = "newton";
        }
        iteration.newton(goal, trace)
    };
    let ended = run();
    (iteration.values, ended)
}

/// The chain of `values`, with the stationary law of its best part: the first, among equals.
pub(super) fn candidate(
    backup: &Backup,
    values: Vec<f64>,
    tolerance: f64,
    control: &Control,
) -> Result<Candidate, Stop> {
    let (rules, iteration) = (backup.rules, Iteration::new(backup, values));
    let (part_of, floor) = (|at: usize| rules.parts.of[at] as usize, iteration.floor());
    let is_best = |&part: &usize| {
        iteration.brackets[part].is_some_and(|[least, _]| least >= floor - tolerance / 2.0)
    };
    let best = rules.live_states().map(part_of).find(is_best);
    let best = best.ok_or_else(|| Stop::Stalled("the iteration diverged".into()))?;
    let matrix = iteration.matrix();
    let blocks = Diagonal::new(&matrix, &rules.parts);
    let stationary = equilibrium(&blocks.block(best), control)?;
    let mut law = vec![0.0; rules.states()];
    for (&state, weight) in blocks.states(best).iter().zip(stationary) {
        law[state as usize] = weight;
    }
    let mut shares = iteration.policy.shares;
    for state in (0..rules.states()).filter(|&state| part_of(state) != best) {
        reset_row(rules, state, &mut shares);
    }
    Ok(Candidate {
        shares,
        law,
        values: iteration.values,
    })
}

impl<'a> Iteration<'a> {
    fn new(backup: &'a Backup, values: Vec<f64>) -> Self {
        let mut iteration = Self {
            backup,
            policy: backup.policy(&values),
            values,
            brackets: vec![None; backup.rules.parts.count],
        };
        iteration.bracket();
        iteration
    }

    fn bracket(&mut self) {
        let rules = self.backup.rules;
        self.brackets.fill(None);
        for state in rules.live_states() {
            let gain = self.policy.gains[state];
            let bracket = self.brackets[rules.parts.of[state] as usize].get_or_insert([gain; 2]);
            *bracket = [bracket[0].min(gain), bracket[1].max(gain)];
        }
    }

    /// An entropy rate that some part is sure to reach.
    fn floor(&self) -> f64 {
        let least = self.brackets.iter().flatten().map(|bracket| bracket[0]);
        least.fold(f64::NEG_INFINITY, f64::max)
    }

    /// The (part, bracket) of those that may yet be the best.
    fn contenders(&self) -> impl Iterator<Item = (usize, [f64; 2])> + '_ {
        let floor = self.floor();
        let brackets = self.brackets.iter().enumerate();
        brackets.filter_map(move |(part, bracket)| Some((part, bracket.filter(|b| b[1] >= floor)?)))
    }

    fn width(&self) -> f64 {
        let widths = self.contenders().map(|(_, [least, most])| most - least);
        widths.fold(0.0, f64::max)
    }

    fn sweep_while_fast(&mut self, goal: f64, trace: &mut Trace) -> Result<(), Stop> {
        let rules = self.backup.rules;
        let mut before = f64::INFINITY;
        while self.width() > goal && self.width() < before / 2.0 {
            before = self.width();
            for _ in 0..PATIENCE {
                for state in rules.live_states() {
                    let bracket = self.brackets[rules.parts.of[state] as usize];
                    let middle = bracket.map_or(0.0, |[least, most]| least.midpoint(most));
                    self.values[state] += DAMPING * (self.policy.gains[state] - middle);
                }
                self.backup.update(&self.values, &mut self.policy);
                self.bracket();
                trace.step("value iteration", self.width())?;
            }
        }
        Ok(())
    }

    /// Policy iteration: a step δ solves (σ + I − P)·δ = gains. The leak σ makes that regular on any
    /// chain and bounds the step. Whatever σ is, no part's least gain can fall.
    fn newton(&mut self, goal: f64, trace: &mut Trace) -> Result<(), Stop> {
        let (mut leak, mut best, mut best_at) = (FIRST_LEAK, f64::INFINITY, 0);
        let mut longest = LONGEST_STEP;
        for count in 0..NEWTON_STEPS {
            let width = self.width();
            log::debug!(
                "policy iteration {count}: width {width:.1e}, leak {leak:.0e}, floor {}",
                self.floor()
            );
            if width < best / 2.0 {
                (best, best_at) = (width, count);
            }
            // Rounding in large values can keep the bracket from closing; the checker decides.
            if width <= goal || (best < 1e-9 && count >= best_at + 3) {
                return Ok(());
            }
            self.step(leak, goal, trace.control())?;
            // A state that is very slow to leave needs a long step, and shows it by not improving.
            let is_stuck = (0.9 * width..=width).contains(&self.width());
            longest = if is_stuck {
                10.0 * longest
            } else {
                LONGEST_STEP
            };
            leak = (leak / 10.0).max(self.width() / longest).max(LEAST_LEAK);
            trace.step("policy iteration", self.width())?;
        }
        Err(Stop::Stalled("policy iteration ran out of steps".into()))
    }

    fn step(&mut self, leak: f64, goal: f64, control: &Control) -> Result<(), Stop> {
        let matrix = self.matrix();
        let blocks = Diagonal::new(&matrix, &self.backup.rules.parts);
        let open: Vec<_> = self
            .contenders()
            .filter(|(_, b)| b[1] - b[0] > goal)
            .collect();
        for (part, [least, most]) in open {
            let states = blocks.states(part);
            // A constant changes no step, and the solver needs positive costs.
            let cost =
                |&state: &u32| self.policy.gains[state as usize] - least + 1e-3 * (most - least);
            let costs: Vec<f64> = states.iter().map(cost).collect();
            let leaks = vec![leak; states.len()];
            let step = cost_until_leak(&blocks.block(part), &leaks, &costs, control)?;
            let top = step.iter().copied().fold(0.0, f64::max);
            for (&state, change) in states.iter().zip(step) {
                self.values[state as usize] += change - top;
            }
        }
        self.backup.update(&self.values, &mut self.policy);
        self.bracket();
        Ok(())
    }

    /// The policy's matrix.
    fn matrix(&self) -> Sparse {
        let (rules, n) = (self.backup.rules, self.values.len());
        let row = |from: usize| {
            let entries = rules.row(&self.policy.shares, from);
            entries.map(move |(to, p)| (from as u32, to as u32, FAINTEST.max(p)))
        };
        Sparse::from_triplets(n, n, (0..n).flat_map(row))
    }
}
