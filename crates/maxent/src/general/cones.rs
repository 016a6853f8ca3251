//! The general problems as programs for Clarabel: the least bound U over all values V.
//!
//! A row's log Σ exp(V) is the least of ℓ + Σ exp(V − ℓ) − 1, so its gain is linear in V, one level
//! ℓ, and one cone for each move. A state of known weight adds its gain to the cost. For any other,
//! the gain is at most a common g, and the multiplier of that bound is the state's weight.

use maxchain_numerics::{Pattern, Stop};

use super::policy::{Backup, reset_row};
use super::rules::{Candidate, Rules};
use crate::conic::{Point, Program};
use crate::trace::Trace;

/// A state is not visited if its weight is dust and its gain is clearly short of the best.
const DUST: f64 = 1e-9;
const CLEARLY_SHORT: f64 = 1e-5;

type Terms = Vec<(usize, f64)>;

/// The program whose first variables are V and then g, and the line that bounds each state's gain.
pub(super) struct Bound {
    pub program: Program,
    pub lines: Vec<Option<usize>>,
}

impl Bound {
    pub fn new(backup: &Backup) -> Self {
        let (rules, n) = (backup.rules, backup.rules.states());
        let (mut program, best) = with_values(rules);
        let mut lines = vec![None; n];
        for from in rules.live_states() {
            let (mut gain, mut constant) = (known_rise(rules, from), backup.fixed[from]);
            let usable = rules
                .free
                .range(from)
                .filter(|&at| backup.logits[at].is_finite());
            let (count, left) = (usable.clone().count() as f64, rules.left[from]);
            if count > 0.0 {
                let level = program.variable(0.0);
                gain.push((level, left));
                constant += left * (count.ln() - 1.0);
                for entry in usable {
                    let (to, term) = (rules.free.indices()[entry] as usize, program.variable(0.0));
                    let exponent = [(to, 1.0), (from, -1.0), (level, -1.0)];
                    program.exp_at_most(exponent, backup.logits[entry], term);
                    gain.push((term, left / count));
                }
            }
            if let Some(weight) = rules.weight(from) {
                program.add_cost(n as f64 * weight, gain);
                continue;
            }
            gain.push((best, -1.0));
            // λ log Σ π̂ exp(gain / λ) is the least of g + λ (Σ π̂ exp((gain − g) / λ) − 1).
            if let Some(penalty) = rules.penalty() {
                let cost = n as f64 * penalty.strength * penalty.log_target[from].exp();
                let (excess, term) = (program.variable(0.0), program.variable(cost));
                program.exp_at_most([(excess, penalty.strength.recip())], 0.0, term);
                gain.push((excess, -1.0));
            }
            lines[from] = Some(program.at_most(gain, -constant));
        }
        Self { program, lines }
    }
}

/// The chain of a point of the [`Bound`], where some weights are known.
pub(super) fn candidate(backup: &Backup, lines: &[Option<usize>], point: &Point) -> Candidate {
    let (rules, n) = (backup.rules, backup.rules.states());
    let values = point.values[..n].to_vec();
    let mut policy = backup.policy(&values);
    let weight = |state: usize| match lines[state] {
        None => rules.weight(state).unwrap_or(0.0),
        Some(line) => {
            let weight = point.multipliers[line] / n as f64;
            let is_short = point.values[n] - policy.gains[state] > CLEARLY_SHORT;
            if weight < DUST && is_short {
                0.0
            } else {
                weight
            }
        }
    };
    let law: Vec<f64> = (0..n).map(weight).collect();
    for ((_, to), share) in rules.free.pairs().zip(&mut policy.shares) {
        if law[to as usize] == 0.0 {
            *share = 0.0;
        }
    }
    for state in (0..n).filter(|&state| law[state] == 0.0) {
        reset_row(rules, state, &mut policy.shares);
    }
    Candidate {
        shares: policy.shares,
        law,
        values,
    }
}

/// The potential in [0, 1] that falls most: the same bound without entropy, a linear program.
pub(super) fn steepest_potential(
    rules: &Rules,
    trace: &mut Trace,
) -> Result<Option<Vec<f64>>, Stop> {
    let n = rules.states();
    let (mut program, best) = with_values(rules);
    program.at_most([(best, -1.0)], 1.0);
    for from in 0..n {
        program.at_most([(from, 1.0)], 1.0);
        program.at_most([(from, -1.0)], 0.0);
        let mut rise = known_rise(rules, from);
        if !rules.free.row(from).is_empty() {
            let highest = program.variable(0.0);
            program.at_most([(highest, 1.0)], 2.0);
            for &to in rules.free.row(from) {
                program.at_most([(to as usize, 1.0), (highest, -1.0)], 0.0);
            }
            rise.extend([(highest, rules.left[from]), (from, -rules.left[from])]);
        }
        match rules.weight(from) {
            Some(weight) => program.add_cost(n as f64 * weight, rise),
            None => drop(program.at_most(rise.into_iter().chain([(best, -1.0)]), 0.0)),
        }
    }
    let read = |point: &Point| (0.0, point.values[..n].to_vec());
    let (potential, ended) = program.solve(&links(rules), trace, read);
    ended.map(|()| potential)
}

/// Every move that the programs mention.
pub(super) fn links(rules: &Rules) -> Pattern {
    let moves = rules.known.pattern().pairs().chain(rules.free.pairs());
    Pattern::from_pairs(rules.states(), rules.states(), moves)
}

/// A program with V and then g as its variables, and g's number. Costs are scaled by the number of
/// states, which makes the multipliers near 1.
fn with_values(rules: &Rules) -> (Program, usize) {
    let mut program = Program::default();
    for _ in 0..rules.states() {
        program.variable(0.0);
    }
    let best = program.variable(rules.states() as f64 * rules.rest.to_f64().value());
    (program, best)
}

/// What V rises by through a row's known entries.
fn known_rise(rules: &Rules, from: usize) -> Terms {
    let moves = rules.known.row(from).filter(|&(to, _)| to != from);
    moves.flat_map(|(to, p)| [(to, p), (from, -p)]).collect()
}
