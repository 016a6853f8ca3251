//! Newton's step on the [conditions](crate::conditions) of any constraints, in any number of digits.
//!
//! The step's walk leaks at a rate in proportion to the residual (Levenberg 1944; Kelley and Keyes
//! 1998). Far from the answer that keeps a nearly separate set of states from taking a wild step on
//! the strength of second-order terms. Near it the leak vanishes, and convergence is quadratic.

use maxchain_feasibility::{Conflict, refute};
use maxchain_numerics::{Control, Real, Wide};

use super::{Patience, Step};
use crate::bellman::Iterate;
use crate::conditions::{Change, Data, Jacobian, LinearSolver, Rival, greatest, tie_breaker};
use crate::handover::Handover;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

pub(crate) struct Directed<'a, R: Real> {
    data: &'a Data<'a, R>,
    solver: &'a mut LinearSolver,
    pub now: Iterate<R>,
    /// The residual at which to end. It may be too small for an `f64`.
    goal: Wide,
    worst: Wide,
    typical: Wide,
    /// The leak for each unit of the residual.
    caution: f64,
    /// The most that a step may change the logarithm of a probability.
    trust_radius: f64,
    /// The part of the last direction that was within the trust radius.
    reach: f64,
    /// The typical residual before the last step.
    before: Wide,
    /// How many times progress has ceased.
    setbacks: u32,
    steps: usize,
    /// Set if the multipliers diverged in a way that proves the facts to conflict.
    pub conflict: Option<Conflict>,
}

impl<'a, R: Real> Directed<'a, R> {
    pub fn new(
        data: &'a Data<'a, R>,
        solver: &'a mut LinearSolver,
        start: Iterate<R>,
        goal: Wide,
    ) -> Self {
        Self {
            worst: start.misses.worst(data, &start.point),
            typical: start.misses.typical(data, &start.point),
            now: start,
            data,
            solver,
            goal,
            caution: knob("K0", 0.1),
            trust_radius: knob("R0", 10.0),
            reach: 1.0,
            before: Wide::ZERO,
            setbacks: 0,
            steps: 0,
            conflict: None,
        }
    }

    /// How far a change moves the chain.
    fn extent(&self, change: &Change<R>) -> f64 {
        let (data, live, rows) = (self.data, self.data.live, &self.now.rows);
        let of_rows = live.tabulate(|state| {
            let free = live
                .moves
                .range(state)
                .filter(|&entry| !rows.is_held[entry]);
            greatest(free.map(|entry| change.probability(data, state, entry)))
        });
        let of_masses = greatest(change.rivals().map(|rival| rival.mass)).to_f64();
        greatest(of_rows).to_f64().max(of_masses)
    }
}

impl<R: Real> Step for Directed<'_, R> {
    type Direction = Change<R>;
    const MOST_STEPS: usize = if R::BITS > f64::MANTISSA_DIGITS {
        3000
    } else {
        500
    };
    const LEAST_LENGTH: f64 = 1e-3;

    fn error(&mut self, _: &Control) -> Result<f64, Handover> {
        self.steps += 1;
        let worst = self.worst.to_f64();
        if self.steps > 5 && worst > 1e-9 {
            let claim = self.now.point.claim(self.data);
            self.conflict = refute(
                self.data.live.constraints,
                &claim.log_beta,
                &claim.mean_multipliers,
            );
        }
        match self.conflict {
            Some(_) => Err(Handover::Stalled(worst)),
            None if self.worst <= self.goal => Ok(0.0),
            None => Ok(worst.max(f64::MIN_POSITIVE)),
        }
    }

    fn patience(&self, _: usize, least: f64) -> Patience {
        let is_rounding = Wide::from(least) < Wide::from(1e4) * R::roundoff();
        let steps = (if is_rounding {
            2.0
        } else if R::BITS > f64::MANTISSA_DIGITS {
            knob("P2", 100.0)
        } else {
            knob("P1", 30.0)
        }) as usize;
        Patience { factor: 0.9, steps }
    }

    fn strengthen(&mut self) -> bool {
        self.setbacks += 1;
        self.setbacks < 2 && self.worst > Wide::from(1e4) * R::roundoff()
    }

    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Change<R>, Handover> {
        let residual = if self.typical < Wide::ONE {
            self.typical
        } else {
            Wide::ONE
        };
        let near = residual * Wide::from(knob("SM", 0.1));
        let jacobian = Jacobian {
            data: self.data,
            point: &self.now.point,
            rows: &self.now.rows,
            misses: &self.now.misses,
            regularisation: residual * Wide::from(self.caution) + Wide::from(16.0) * R::roundoff(),
            smoothing: near * near + tie_breaker::<R>(),
            pins: &[],
        };
        let forcing = forcing
            .max(0.1 * (self.goal / self.worst).to_f64())
            .clamp(1e-6, knob("FO", 0.03));
        let grounded = self.data.heaviest_of_each_gauge(&self.now.point);
        let found = self.solver.solve(
            &jacobian,
            &[jacobian.right_hand_side()],
            &grounded,
            forcing,
            control,
        )?;
        let change = found
            .changes
            .into_iter()
            .next()
            .ok_or(Handover::NoDescent)?;
        let extent = self.extent(&change);
        self.reach = (self.trust_radius / extent).min(1.0);
        log::trace!(
            "typical {:.1e}, caution {:.1e}, extent {extent:.1e}, gain {:.6}",
            self.typical.to_f64(),
            self.caution,
            self.now.point.gain.rounded()
        );
        Ok(change)
    }

    fn try_length(&mut self, change: &Change<R>, length: f64) -> bool {
        let (data, now, length) = (self.data, &self.now, R::from(length * self.reach));
        let mut next = now.point.levels();
        next.gain = next.gain + length * change.gain();
        for (multiplier, &change) in next.multipliers.iter_mut().zip(change.multipliers()) {
            *multiplier = *multiplier + length * change;
        }
        for (rival, change) in next.rivals.iter_mut().flatten().zip(change.rivals()) {
            *rival = Rival {
                mass: rival.mass + length * change.mass,
                gain: rival.gain + length * change.gain,
            };
        }
        let values = |state: usize| length * change.value(state);
        let factors = |state: usize| {
            let onward =
                |entry: usize| R::narrow(now.rows.probabilities[entry]) * change.logit(data, entry);
            length * (change.weight(state) - data.live.moves.range(state).map(onward).sum())
        };
        let trial = now.moved(data, next, [&values, &factors], |_, _| {});
        let typical = trial.misses.typical(data, &trial.point);
        let (growth, slack) = if self.setbacks == 0 {
            (knob("GR", 1.5), knob("SL", 0.1))
        } else {
            (1.0 + 1e-3, 0.0)
        };
        let is_acceptable =
            self.reach > 0.0 && typical <= self.typical * growth.into() + slack.into();
        if is_acceptable {
            (self.before, self.typical) = (self.typical, typical);
            self.worst = trial.misses.worst(data, &trial.point);
            self.now = trial;
        }
        is_acceptable
    }

    fn adapt(&mut self, length: f64) -> Result<(), Handover> {
        let taken = length * self.reach;
        if taken == 1.0 {
            let is_good = self.typical <= self.before * 1.01.into();
            self.caution *= if is_good {
                knob("DN", 0.25)
            } else {
                knob("UP", 1.0)
            };
        } else {
            self.caution = (self.caution / taken.max(1e-6)).min(1e3);
        }
        self.caution = self.caution.max(1e-12);
        if length == 1.0 && self.reach < 1.0 {
            self.trust_radius *= 2.0;
            self.caution *= 0.5;
        } else if length < 1.0 {
            self.trust_radius = (self.trust_radius * length).max(3.0);
        }
        Ok(())
    }
}
