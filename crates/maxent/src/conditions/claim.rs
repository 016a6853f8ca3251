//! Between a [`Point`] and the same in the terms of the constraints.

use maxchain_numerics::{Field, Real, Wide};

use super::{Data, Point, Rival};
use crate::Claim;

impl<R: Real> Point<R> {
    /// Over all states and means, with 0 for those that are left out.
    pub fn claim(&self, data: &Data<R>) -> Claim {
        let (live, constraints) = (data.live, data.live.constraints);
        let mut claim = Claim {
            log_beta: vec![0.0; constraints.states()],
            law: vec![0.0; constraints.states()],
            mean_multipliers: vec![0.0; constraints.means.len()],
        };
        for (state, &origin) in live.states.iter().enumerate() {
            let mass = self
                .standing(live, live.part_of[state] as usize)
                .map(|part| part.mass);
            claim.log_beta[origin as usize] = self.values[state].rounded();
            claim.law[origin as usize] =
                match live.target(state).value().filter(|_| data.is_hard(state)) {
                    Some(known) => known.to_f64(),
                    None => (self.law[state] * data.unit * mass.unwrap_or_default().widen())
                        .rounded()
                        .max(0.0),
                };
        }
        for (mean, theta) in data.means.iter().zip(&self.multipliers) {
            let theta = if mean.is_equality {
                theta.rounded()
            } else {
                theta.rounded().max(0.0)
            };
            claim.mean_multipliers[mean.origin] = mean.sign * theta + 0.0;
        }
        claim
    }
}

impl Point<f64> {
    /// Takes whatever `claim` has, but not the levels of gain. Returns whether it has every weight
    /// of the parts that it visits. `None` if it does not fit.
    pub fn adopt(&mut self, data: &Data<f64>, claim: &Claim) -> Option<bool> {
        let (live, states) = (data.live, data.live.constraints.states());
        let numbers = || {
            claim
                .log_beta
                .iter()
                .chain(&claim.law)
                .chain(&claim.mean_multipliers)
        };
        let has_law = claim.law.len() == states;
        (claim.log_beta.len() == states && numbers().all(|number| number.is_finite()))
            .then_some(())?;
        self.values = live.tabulate(|state| claim.log_beta[live.states[state] as usize]);
        for (mean, theta) in data.means.iter().zip(&mut self.multipliers) {
            *theta = mean.sign * claim.mean_multipliers.get(mean.origin).unwrap_or(&0.0);
        }
        let mut is_whole = has_law;
        for (part, rival) in live.parts.iter().zip(&mut self.rivals).filter(|_| has_law) {
            let claimed = |state: usize| {
                Wide::from(claim.law[live.states[state] as usize].max(0.0)) / data.unit
            };
            let mass: Wide = part
                .states
                .clone()
                .filter(|&state| live.takes_time(state))
                .map(claimed)
                .sum();
            if !part.has_target {
                *rival = Some(Rival {
                    mass: mass.to_f64(),
                    gain: 0.0,
                });
            }
            for state in part
                .states
                .clone()
                .filter(|&state| mass.is_positive() && !data.is_hard(state))
            {
                is_whole &= claim.law[live.states[state] as usize].is_normal();
                let weight =
                    claimed(state) + Wide::from(f64::MIN_POSITIVE * f64::EPSILON) / data.unit;
                self.law[state] = if part.has_target {
                    weight
                } else {
                    weight / mass
                };
            }
        }
        Some(is_whole)
    }
}
