//! Soft weights: Newton's method on U(V) = λ log Σ_d π̂(d) exp(gain(d) / λ).
//!
//! The terms of that sum are the stationary law q. The gradient is each state's inflow less its
//! outflow. The Hessian is that of scaling, with a link of weight q(d) / (λ − 1) from row d to
//! column d.

use maxchain_numerics::laplacian::{BipartiteLaplacian, Wanted};
use maxchain_numerics::{CompensatedSum, Pattern, RowFlow, Stop, compensated_sum};

use super::policy::{Backup, softmax};
use super::rules::{Candidate, Penalty, Rules};
use crate::trace::Trace;

const MOST_STEPS: usize = 400;
/// Steps without a new least residual after which the method has stalled.
const PATIENCE: usize = 60;
const OPENING_SWEEPS: usize = 8;
const FIRST_DAMPING: f64 = 1e-2;
/// Keeps the Newton system defined at states whose weight underflows.
const LIGHTEST: f64 = 1e-300;

/// The chain of some values. Steps are folded into its logarithms, which stay small when V does not.
#[derive(Clone)]
pub(super) struct Iterate<'a> {
    rules: &'a Rules,
    strength: f64,
    values: Vec<f64>,
    log_shares: Vec<f64>,
    log_law: Vec<f64>,
    shares: Vec<f64>,
    law: Vec<f64>,
}

impl<'a> Iterate<'a> {
    pub fn new(backup: &Backup<'a>, penalty: &Penalty, values: &[f64]) -> Self {
        let (rules, n) = (backup.rules, values.len());
        let log_weight = |state: usize| match rules.live[state] {
            true => penalty.log_target[state],
            false => f64::NEG_INFINITY,
        };
        let mut iterate = Self {
            rules,
            strength: penalty.strength,
            values: vec![0.0; n],
            log_shares: backup.logits.clone(),
            log_law: (0..n).map(log_weight).collect(),
            shares: vec![0.0; backup.logits.len()],
            law: vec![0.0; n],
        };
        iterate.advance(values, 1.0);
        iterate
    }

    pub fn candidate(&self) -> Candidate {
        Candidate {
            shares: self.shares.clone(),
            law: self.law.clone(),
            values: self.values.clone(),
        }
    }

    /// Steps until `is_accepted`, which is asked once the residual is within `tolerance`.
    pub fn minimise(
        &mut self,
        tolerance: f64,
        is_accepted: impl Fn(&Candidate) -> bool,
        trace: &mut Trace,
    ) -> Result<(), Stop> {
        let (rules, n) = (self.rules, self.law.len());
        let usable = rules
            .free
            .pairs()
            .filter(|&(d, e)| rules.is_usable(d as usize, e as usize));
        let links = Pattern::from_pairs(n, n, usable.chain((0..n as u32).map(|at| (at, at))));
        let mut laplacian = BipartiteLaplacian::new(&links);
        let (mut best, mut best_at) = (f64::INFINITY, 0);
        let (mut residual, mut damping) = (f64::INFINITY, FIRST_DAMPING);
        (0..OPENING_SWEEPS).for_each(|_| self.sweep());
        for count in 0..MOST_STEPS {
            // Sweeps settle the light states, which the line search cannot see.
            if residual > 1e-6 {
                (0..2).for_each(|_| self.sweep());
            }
            let surplus = self.surplus();
            let misses = surplus
                .iter()
                .zip(&self.law)
                .map(|(surplus, q)| surplus.abs() / (q + 1e-290));
            residual = misses.fold(0.0, f64::max);
            trace.step("soft newton", residual)?;
            if residual <= tolerance / 2.0 && is_accepted(&self.candidate()) {
                return Ok(());
            }
            if residual < best / 2.0 {
                (best, best_at) = (residual, count);
            } else if count >= best_at + if best < 1e-14 { 10 } else { PATIENCE } {
                break;
            }
            if residual < 1e-3 && count >= best_at + 4 {
                laplacian.make_exact(&links);
            }
            let (weights, shares) = self.hessian(&links, damping.min(residual * FIRST_DAMPING));
            let flow = RowFlow {
                pattern: &links,
                weights: &weights,
                shares: &shares,
            };
            let accuracy = residual.max(0.1 * tolerance / residual).clamp(1e-5, 0.03);
            let wanted = Wanted::Columns(&surplus);
            let step = laplacian.solve_columns(flow, wanted, accuracy, trace.control())?;
            let length = self.length(&step);
            self.advance(&step, length);
            log::debug!(
                "soft {count}: residual {residual:.1e}, damping {damping:.0e}, length {length:.1e}"
            );
            damping = f64::min(
                1.0,
                damping
                    * if length == 1.0 {
                        0.1
                    } else {
                        1.0 / length.sqrt()
                    },
            );
        }
        Err(Stop::Stalled(format!(
            "Newton's method stalled at a residual of {best:.1e}; a lower strength is easier"
        )))
    }

    /// Adds `length` times `step` to the values.
    fn advance(&mut self, step: &[f64], length: f64) {
        let (rules, free, strength) = (self.rules, &self.rules.free, self.strength);
        let (blocks, start) = (free.blocks(), |state: usize| free.starts()[state] as usize);
        let outputs = blocks.split_at(&mut self.log_shares, start);
        let outputs = outputs.zip(blocks.split_at(&mut self.shares, start));
        let outputs = outputs.zip(blocks.split(&mut self.log_law));
        blocks.run(outputs, |states, ((logs, shares), log_law)| {
            let first = start(states.start);
            for (from, log_weight) in states.zip(log_law) {
                let row = start(from) - first..start(from + 1) - first;
                let (logs, shares) = (&mut logs[row.clone()], &mut shares[row]);
                if rules.live[from] {
                    for (log, &to) in logs.iter_mut().zip(free.row(from)) {
                        *log += length * (step[to as usize] - step[from]);
                    }
                }
                shares.copy_from_slice(logs);
                let gain = softmax(shares);
                logs.iter_mut().for_each(|log| *log -= gain);
                *log_weight += gain / strength;
            }
        });
        self.law.copy_from_slice(&self.log_law);
        let log_total = softmax(&mut self.law);
        self.log_law.iter_mut().for_each(|log| *log -= log_total);
        for (value, change) in self.values.iter_mut().zip(step) {
            *value += length * change;
        }
    }

    /// Each state's outflow less its inflow. What cancels across a cut must cancel exactly.
    fn surplus(&self) -> Vec<f64> {
        let mut surplus = vec![CompensatedSum::default(); self.law.len()];
        for ((from, to), share) in self.rules.free.pairs().zip(&self.shares) {
            if from != to {
                let flow = self.law[from as usize] * share;
                surplus[from as usize].add(flow);
                surplus[to as usize].add(-flow);
            }
        }
        surplus.into_iter().map(CompensatedSum::value).collect()
    }

    /// The counterpart of (8): the exact minimum over the columns' scales with the rows' held.
    fn sweep(&mut self) {
        let flow = RowFlow {
            pattern: &self.rules.free,
            weights: &self.law,
            shares: &self.shares,
        };
        let power = 1.0 - self.strength.recip();
        let change = |(inflow, weight): (f64, &f64)| {
            power * ((weight + LIGHTEST) / (inflow + LIGHTEST)).ln()
        };
        let step: Vec<f64> = flow
            .column_sums()
            .into_iter()
            .zip(&self.law)
            .map(change)
            .collect();
        self.advance(&step, 1.0);
    }

    /// The row weights and shares of the Hessian's flow. Every move gains `damping` times the
    /// weight of its lighter end, so that a step cannot run away across one that is hardly used.
    fn hessian(&self, links: &Pattern, damping: f64) -> (Vec<f64>, Vec<f64>) {
        let (free, mut flows) = (&self.rules.free, vec![0.0; links.len()]);
        let weight = |state: usize| self.law[state].max(LIGHTEST);
        let of_row = |from: usize| {
            let row = &mut flows[links.range(from)];
            for (flow, &to) in row.iter_mut().zip(links.row(from)) {
                let to = to as usize;
                let share = free.find(from, to).map_or(0.0, |entry| self.shares[entry]);
                *flow = share
                    + match to == from {
                        true => (self.strength - 1.0).recip(),
                        false => damping * (weight(to) / weight(from)).min(1.0),
                    };
            }
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|flow| *flow /= total);
            weight(from) * total
        };
        ((0..links.rows()).map(of_row).collect(), flows)
    }

    /// The longest of 1, ½, ¼, … along `step` that lowers U by a fair part of what it promises.
    fn length(&self, step: &[f64]) -> f64 {
        let free = &self.rules.free;
        let rises = |from: usize| {
            let moves = free.range(from).zip(free.row(from));
            let usable = moves.filter(|&(entry, _)| self.log_shares[entry].is_finite());
            usable.map(move |(entry, &to)| (entry, step[to as usize] - step[from]))
        };
        let (mut slope, mut growth) = (0.0, 0.0);
        for from in self.rules.live_states() {
            for (entry, rise) in rises(from) {
                slope += self.law[from] * self.shares[entry] * rise;
                growth = rise.abs().max(growth);
            }
        }
        let change = |length: f64| {
            let of_state = |from: usize| {
                let term = |(entry, rise): (usize, f64)| self.log_shares[entry] + length * rise;
                let top = rises(from).map(term).fold(f64::NEG_INFINITY, f64::max);
                let gain = top
                    + rises(from)
                        .map(|at| (term(at) - top).exp())
                        .sum::<f64>()
                        .ln();
                self.law[from] * (gain / self.strength).exp_m1()
            };
            self.strength * compensated_sum(self.rules.live_states().map(of_state))
        };
        let helps = |length: f64| change(length) <= 0.1 * length * slope + 1e-15;
        let mut length = 1.0;
        // A step that changes no entry by much is sure to help, though rounding may hide that.
        while length * growth > 0.5 && length > 1e-30 && !helps(length) {
            length /= 2.0;
        }
        length
    }
}
