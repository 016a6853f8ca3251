//! The optimality check of the general problems. It shares no arithmetic with their solvers.
//!
//! For values V, let gain(a) be the most that row a can make of its entropy plus the expected rise
//! of V. The rise averages 0 under a stationary law π, so every feasible chain has an entropy rate
//! of at most Σ π(a) gain(a). The greatest of that over the allowed π is the bound U.

use maxchain_model::objective::entropy;
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::exact::Whole;
use maxchain_numerics::{compensated_sum, with_whole};

use super::rules::{Candidate, Rules};

/// Weights and flows below this have lost their digits to underflow.
const UNDERFLOW: f64 = 1e-290;
/// A lighter move is measured as if it weighed this, since flows that underflowed would upset it.
const FAINT: f64 = 1e-270;
/// How far `mismatch` and `imbalance` may exceed the tolerance.
const LATITUDE: f64 = 100.0;

/// How near a candidate is to the optimum. Each miss is NaN or infinite if it cannot be measured.
pub(super) struct Misses {
    /// The worst relative miss of a row sum, a state's balance or a known weight.
    pub residual: f64,
    /// U less the objective.
    pub gap: f64,
    /// The worst miss of the conditions for an optimum at one visited state, however light.
    pub mismatch: f64,
    /// The greatest relative change to a move that had to balance a group of states.
    pub imbalance: f64,
    /// The relative entropy of the law from a soft target.
    pub divergence: Option<f64>,
    /// How many parts that carry no weight could do as well as the one that does.
    pub ties: usize,
}

impl Misses {
    pub fn of(rules: &Rules, candidate: &Candidate, tolerance: f64) -> Self {
        let (law, visited) = (&candidate.law, visited(rules, candidate));
        let (gains, mut mismatch) = gains(rules, candidate, &visited);
        let open = || {
            rules
                .live_states()
                .filter(|&at| rules.weights[at].is_none())
        };
        let reward = |state: usize| {
            let probabilities = rules.row(&candidate.shares, state).map(|entry| entry.1);
            let prior = rules.free.range(state);
            let prior = prior.map(|entry| candidate.shares[entry] * rules.log_prior[entry]);
            entropy(probabilities) + prior.sum::<f64>()
        };
        let weighted = || (0..law.len()).filter(|&at| law[at] > 0.0);
        let mean =
            |of: &dyn Fn(usize) -> f64| compensated_sum(weighted().map(|at| law[at] * of(at)));
        let (mut divergence, mut ties) = (None, 0);
        let bound = if let Some(penalty) = rules.penalty() {
            // U plus the penalty is the mean gain, plus λ KL(law ‖ the law that attains U). In that
            // form λ multiplies no rounding error.
            let log_weight = |at: usize| penalty.log_target[at] + gains[at] / penalty.strength;
            let log_total = log_sum_exp(open().map(log_weight));
            let mut distance = 0.0;
            for state in open() {
                let wanted = (log_weight(state) - log_total).exp() + UNDERFLOW;
                let ratio = (law[state] + UNDERFLOW) / wanted;
                distance += wanted * (ratio * ratio.ln() - (ratio - 1.0));
                mismatch = worst([mismatch, (ratio - 1.0).abs()]);
            }
            divergence = Some(mean(&|at| law[at].ln() - penalty.log_target[at]).max(0.0));
            mean(&|at| gains[at]) + penalty.strength * distance
        } else {
            let best = open().map(|at| gains[at]).reduce(f64::max).unwrap_or(0.0);
            let shortfalls = open().filter(|&at| visited[at]).map(|at| best - gains[at]);
            mismatch = worst(shortfalls.chain([mismatch]));
            if open().any(|at| visited[at]) {
                ties = count_ties(rules, |at| !visited[at] && gains[at] >= best - tolerance);
            }
            let fixed = rules
                .live_states()
                .filter_map(|at| Some(rules.weight(at)? * gains[at]));
            compensated_sum(fixed) + rules.rest.to_f64().value() * best
        };
        Self {
            residual: residual(rules, candidate),
            gap: (bound - mean(&reward)).abs(),
            mismatch,
            imbalance: imbalance(rules, candidate),
            divergence,
            ties,
        }
    }

    /// The greatest miss as a multiple of its limit, that miss itself, and what it is of.
    pub fn worst(&self, tolerance: f64) -> (f64, f64, &'static str) {
        let loose = LATITUDE * tolerance;
        let misses = [
            (self.residual, tolerance, "the constraints are missed"),
            (self.gap, tolerance, "the bound on the optimum is missed"),
            (
                self.mismatch,
                loose,
                "a state's row or weight misses the optimum",
            ),
            (
                self.imbalance,
                loose,
                "the flow across a light bridge is out of balance",
            ),
        ];
        let [first, others @ ..] =
            misses.map(|(miss, limit, what)| (worst([miss / limit]), miss, what));
        others
            .into_iter()
            .fold(first, |a, b| if b.0 > a.0 { b } else { a })
    }

    /// Why the candidate is not the optimum.
    pub fn flaw(&self, tolerance: f64) -> Option<String> {
        let (excess, miss, what) = self.worst(tolerance);
        (excess > 1.0).then(|| format!("{what} by {miss:.1e}"))
    }
}

/// The states that carry weight, and those they lead to, whose weight may have underflowed.
pub(super) fn visited(rules: &Rules, candidate: &Candidate) -> Vec<bool> {
    let mut visited: Vec<bool> = candidate.law.iter().map(|&weight| weight > 0.0).collect();
    let mut pending: Vec<usize> = (0..visited.len()).filter(|&at| visited[at]).collect();
    while let Some(from) = pending.pop() {
        for (to, probability) in rules.row(&candidate.shares, from) {
            if probability > 0.0 && !std::mem::replace(&mut visited[to], true) {
                pending.push(to);
            }
        }
    }
    visited
}

/// Each state's gain, and the worst distance of a visited row from the one that attains it.
fn gains(rules: &Rules, candidate: &Candidate, visited: &[bool]) -> (Vec<f64>, f64) {
    let (values, mut distance) = (&candidate.values, 0.0);
    let gain = |from: usize| {
        if !rules.live[from] {
            distance = worst([distance, if visited[from] { f64::INFINITY } else { 0.0 }]);
            return f64::NEG_INFINITY;
        }
        let logit = |entry: usize| match rules.free.indices()[entry] as usize {
            to if rules.is_usable(from, to) => rules.log_prior[entry] + (values[to] - values[from]),
            _ => f64::NEG_INFINITY,
        };
        let known = rules.known.row(from);
        let known: f64 = known
            .map(|(to, p)| p * (values[to] - values[from] - p.ln()))
            .sum();
        let (left, entries) = (rules.left[from], rules.free.range(from));
        if entries.is_empty() {
            return known;
        }
        let log_total = log_sum_exp(entries.clone().map(logit));
        if visited[from] {
            let miss = |at: usize| (candidate.shares[at] - (logit(at) - log_total).exp()).abs();
            distance = worst(entries.map(miss).chain([distance]));
        }
        known + left * (log_total - left.ln())
    };
    let gains: Vec<f64> = (0..rules.states()).map(gain).collect();
    let is_sound = rules.live_states().all(|state| gains[state].is_finite());
    (gains, if is_sound { distance } else { f64::INFINITY })
}

fn count_ties(rules: &Rules, is_tied: impl Fn(usize) -> bool) -> usize {
    let mut tied = vec![true; rules.parts.count];
    for state in 0..rules.states() {
        tied[rules.parts.of[state] as usize] &= is_tied(state);
    }
    tied.into_iter().filter(|&tied| tied).count()
}

/// See [`Misses::residual`].
pub(super) fn residual(rules: &Rules, Candidate { shares, law, .. }: &Candidate) -> f64 {
    let mut inflow = vec![0.0; law.len()];
    for (from, weight) in law.iter().enumerate() {
        rules
            .row(shares, from)
            .for_each(|(to, p)| inflow[to] += weight * p);
    }
    let miss = |found: f64, wanted: f64| (found - wanted).abs() / (wanted + UNDERFLOW);
    let of_state = |state: usize| {
        let row = &shares[rules.free.range(state)];
        let sum = if row.is_empty() {
            1.0
        } else {
            compensated_sum(row.iter().copied())
        };
        let weight = rules.weight(state).unwrap_or(law[state]);
        worst([
            miss(sum, 1.0),
            miss(inflow[state], law[state]),
            miss(law[state], weight),
        ])
    };
    let total = compensated_sum(law.iter().copied());
    worst((0..law.len()).map(of_state).chain([miss(total, 1.0)]))
}

/// Joins the states along their heaviest moves first. A group's surplus, summed exactly, has only
/// the move that joins it next and lighter ones to leave by, so it is measured against that move.
fn imbalance(rules: &Rules, Candidate { shares, law, .. }: &Candidate) -> f64 {
    let mut flows = Vec::new();
    for (from, &weight) in law.iter().enumerate().filter(|pair| *pair.1 > UNDERFLOW) {
        let moves = rules
            .row(shares, from)
            .filter(|&(to, p)| to != from && p > 0.0);
        flows.extend(moves.map(|(to, p)| ((weight * p).min(1.0), from as u32, to as u32)));
    }
    flows.sort_unstable_by_key(|flow| std::cmp::Reverse(flow.0.to_bits()));
    let lightest = flows.last().map_or(1.0, |flow| flow.0.max(FAINT));
    let exponent = 60 - lightest.log2() as i32;
    let spare_bits = flows.len().max(1).ilog2() as i32 + 2;
    with_whole!(exponent + spare_bits, T => {
        let mut surplus = vec![T::default(); law.len()];
        for &(flow, from, to) in &flows {
            let amount = T::from_scaled(flow, exponent);
            surplus[from as usize] -= &amount;
            surplus[to as usize] += &amount;
        }
        let (mut groups, mut greatest) = (UnionFind::new(law.len()), 0.0);
        for &(flow, from, to) in &flows {
            let ends = [from, to].map(|state| groups.find(state) as usize);
            if groups.join(from, to) {
                let [mut a, b] = ends.map(|group| std::mem::take(&mut surplus[group]));
                let change = |surplus: &T| {
                    surplus.to_scaled(-exponent).abs() / flow.max(FAINT)
                };
                greatest = worst([greatest, change(&a), change(&b)]);
                a += &b;
                surplus[groups.find(from) as usize] = a;
            }
        }
        greatest
    })
}

fn log_sum_exp(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    top + compensated_sum(terms.map(|term| (term - top).exp())).ln()
}

/// The greatest miss, where NaN is the worst of all.
fn worst(misses: impl IntoIterator<Item = f64>) -> f64 {
    let size = |miss: f64| if miss.is_nan() { f64::INFINITY } else { miss };
    misses.into_iter().map(size).fold(0.0, f64::max)
}
