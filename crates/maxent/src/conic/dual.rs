//! The one program: the least bound on the objective, over all multipliers.
//!
//! With z(e) = log K(d, e) + log β(e) − θ·cost(d, e), row d's *gain* is the greatest Σ P (z − log P)
//! over the probabilities within its bounds. By duality that is the least of
//!
//! ```text
//! ℓ + Σ exp(z − ℓ − 1 − u + v) + Σ (u·greatest − v·least)
//! ```
//!
//! over a level ℓ, and prices u, v ≥ 0 for the bounds. So it is linear in those and in one
//! exponential cone for each move. What is known of a state's weight says how its gain is paid for.

use super::program::{Point, Program};

/// A (variable, coefficient) list.
pub(super) type Terms = Vec<(usize, f64)>;

/// One move of a row.
pub(super) struct Move {
    pub to: usize,
    pub log_kernel: f64,
    /// θ·cost.
    pub charge: Terms,
    /// The bounds on its probability, which are equal if it is known.
    pub least: f64,
    pub greatest: f64,
}

/// A linear function of the variables.
#[derive(Default)]
pub(super) struct Gain {
    pub terms: Terms,
    pub constant: f64,
}

/// The first variables are log β less an origin, at which those of the cones are near 1.
pub(super) struct Dual {
    pub program: Program,
    /// A guess at each column's weight. The origin is its square root.
    weights: Vec<f64>,
}

impl Dual {
    /// The `weights` should have a mean near 1.
    pub fn new(weights: Vec<f64>) -> Self {
        let mut program = Program::default();
        weights.iter().for_each(|_| _ = program.variable(0.0));
        Self { program, weights }
    }

    pub fn origin(&self, col: usize) -> f64 {
        0.5 * self.weights[col].ln()
    }

    /// What reads log β from a point.
    pub fn reader(&self) -> impl Fn(&Point) -> Vec<f64> + use<> {
        let origin: Vec<f64> = (0..self.weights.len())
            .map(|col| self.origin(col))
            .collect();
        move |point| {
            origin
                .iter()
                .zip(&point.values)
                .map(|(origin, change)| origin + change)
                .collect()
        }
    }

    /// The gain of a row of about this `weight`, whose known entries leave `left` for the others.
    pub fn gain(&mut self, weight: f64, moves: impl Iterator<Item = Move>, left: f64) -> Gain {
        let (known, free): (Vec<_>, Vec<_>) = moves.partition(|one| one.least == one.greatest);
        let logit = |one: &Move| one.log_kernel + self.origin(one.to);
        let mut gain = Gain::default();
        for one in known.iter().filter(|one| one.least > 0.0) {
            gain.terms
                .extend(one.appeal().map(|(at, slope)| (at, one.least * slope)));
            gain.constant += one.least * (logit(one) - one.least.ln());
        }
        if free.is_empty() || left <= 0.0 {
            return gain;
        }
        let logits: Vec<f64> = free.iter().map(logit).collect();
        let top = logits.iter().copied().fold(f64::MIN, f64::max);
        let sum: f64 = logits.iter().map(|logit| (logit - top).exp()).sum();
        // ℓ + 1 is this, less the variable.
        let (log_total, level) = (top + (sum / left).ln(), self.program.variable(0.0));
        gain.terms.push((level, -left));
        gain.constant += left * (log_total - 1.0);
        for (one, logit) in free.iter().zip(logits) {
            let mut exponent: Terms = one.appeal().chain([(level, 1.0)]).collect();
            let bounds = [
                (one.least > 0.0, 1.0, one.least),
                (one.greatest < left, -1.0, one.greatest),
            ];
            for (_, sign, bound) in bounds.into_iter().filter(|bound| bound.0) {
                let price = self.program.variable(0.0);
                self.program.at_most([(price, -1.0)], 0.0);
                exponent.push((price, sign));
                gain.terms.push((price, -sign * bound));
            }
            // The cone's variable is the probability in this unit. A guess may be far too small.
            let floor = 1e-3 * left.min(self.weights[one.to] / weight);
            let unit = (logit - log_total)
                .exp()
                .max(floor)
                .clamp(one.least, one.greatest);
            let probability = self.program.variable(0.0);
            self.program
                .exp_at_most(exponent, logit - log_total - unit.ln(), probability);
            gain.terms.push((probability, unit));
        }
        gain
    }
}

impl Move {
    /// The part of z that varies.
    fn appeal(&self) -> impl Iterator<Item = (usize, f64)> {
        let charge = self.charge.iter().map(|&(theta, cost)| (theta, -cost));
        charge.chain([(self.to, 1.0)])
    }
}
