//! Chooses the solver that a problem's structure allows.

use maxchain_numerics::foreign::check_factorable;
use maxchain_numerics::{Control, Stop};

use super::check::Misses;
use super::cones::{self, Bound};
use super::frame::Frame;
use super::known_weights::{self, Remainder};
use super::policy::Backup;
use super::rules::{Candidate, Penalty};
use super::soft::Iterate;
use super::verdict::{self, Verdict};
use super::{Completed, General, Outcome, free_weights, light_states, polish};
use crate::conic::Point;
use crate::trace::Trace;
use crate::{Method, Settings, scale};

/// A solver's last candidate, and whether it was cut short.
type Ending = (Option<Candidate>, Result<(), Stop>);

impl General {
    /// Finds the best chain, or proves that there is none.
    ///
    /// A method that does not [apply](Self::applies) stops at once, and says why.
    pub fn solve(&self, settings: &Settings) -> Completed {
        let mut trace = Trace::new(&settings.control);
        let method = settings.method;
        let falls_to_conic = method == Method::Auto && self.has_some_weights();
        let main = if falls_to_conic {
            Method::Conic
        } else {
            method
        };
        let mut tolerance = settings.tolerance.unwrap_or(main.default_tolerance());
        let mut runs = main.name();
        let ready = self.applies(method).map_err(Stop::Stalled);
        let outcome = ready.and(settings.control.check()).and_then(|()| {
            if let Some(Remainder::Transport(transport)) = &self.remainder {
                let scaled = scale(transport, settings);
                (runs, trace.iterations, trace.history) =
                    (scaled.method, scaled.iterations, scaled.history);
                return self.conclude_scaling(scaled.outcome, tolerance);
            }
            match self.verdict(&mut trace)? {
                Verdict::Infeasible(potential) => {
                    runs = "farkas";
                    return self.conclude_infeasible(&potential);
                }
                // The answer is then the only evidence, and a loose one could hide a small deficit.
                Verdict::Open => tolerance = settings.tolerance(),
                Verdict::Feasible => {}
            }
            let (candidate, ended) = self.run(method, tolerance, &mut trace, &mut runs);
            let completion = candidate.map(|found| self.complete(&found, None, tolerance));
            Ok(Outcome::of(completion.transpose()?, ended, runs))
        });
        Completed {
            outcome: outcome.unwrap_or_else(|why| Outcome::Stopped { why, last: None }),
            method: runs,
            tolerance,
            iterations: trace.iterations,
            history: trace.history,
        }
    }

    /// Whether some weights are known to be positive and others are not known.
    pub(super) fn has_some_weights(&self) -> bool {
        let mut known = self.rules.weights.iter().flatten();
        self.remainder.is_none() && known.any(|weight| weight.sign().is_gt())
    }

    fn conclude_scaling(&self, outcome: crate::Outcome, tolerance: f64) -> Result<Outcome, Stop> {
        let (solution, ended) = match outcome {
            crate::Outcome::Optimal(solution) => (Some(solution), Ok(())),
            crate::Outcome::Stopped { why, last } => (last, Err(why)),
            crate::Outcome::Conflict(_) => unreachable!("scaling has obstructions"),
            crate::Outcome::Infeasible(obstruction) => {
                let potential = known_weights::potential(self.rules.states(), &obstruction);
                return self.conclude_infeasible(&potential);
            }
        };
        let completion = solution.map(|solution| {
            let candidate = self.with_known_law(solution.matrix.into_parts().1, solution.log_beta);
            self.complete(&candidate, solution.raised_by, tolerance)
        });
        Ok(Outcome::of(completion.transpose()?, ended, "scaling"))
    }

    fn with_known_law(&self, shares: Vec<f64>, values: Vec<f64>) -> Candidate {
        let weight = |state| self.rules.weight(state).unwrap_or(0.0);
        Candidate {
            shares,
            law: (0..self.rules.states()).map(weight).collect(),
            values,
        }
    }

    fn conclude_infeasible(&self, potential: &[f64]) -> Result<Outcome, Stop> {
        let certificate = self.check_certificate(&self.frame.spread(potential));
        certificate.map(Outcome::Infeasible).map_err(|_| {
            Stop::Stalled("the known weights miss being feasible by no more than rounding".into())
        })
    }

    /// What can be said of feasibility before solving, unless that is left to scaling.
    fn verdict(&self, trace: &mut Trace) -> Result<Verdict, Stop> {
        let (rules, n) = (&self.rules, self.rules.states());
        match &self.remainder {
            Some(Remainder::Overfed(state)) => Ok(Verdict::Infeasible(
                (0..n).map(|at| (at != *state).into()).collect(),
            )),
            None if self.has_some_weights() || rules.live_states().next().is_none() => {
                verdict::decide(rules, trace)
            }
            _ => Ok(Verdict::Feasible),
        }
    }

    fn run(&self, method: Method, tolerance: f64, trace: &mut Trace, runs: &mut &str) -> Ending {
        let (backup, control) = (Backup::new(&self.rules), trace.control());
        let values = vec![0.0; self.rules.states()];
        if let Frame::Uniform(chain) = &self.frame {
            *runs = "uniform";
            let values = self.frame.spread(&values);
            return (self.frame.take_apart(&self.rules, chain, &values), Ok(()));
        }
        if self.remainder.is_some() {
            *runs = "known";
            let shares = backup.policy(&values).shares;
            return (Some(self.with_known_law(shares, values)), Ok(()));
        }
        if method == Method::Conic || self.has_some_weights() {
            return self.by_cones(&backup, method, tolerance, trace);
        }
        if let Some(penalty) = self.rules.penalty() {
            *runs = Method::Newton.name();
            return self.by_soft_newton(&backup, penalty, tolerance, trace);
        }
        *runs = "sweeps";
        let (values, ended) =
            free_weights::values(&backup, method == Method::Auto, tolerance, runs, trace);
        match free_weights::candidate(&backup, values, tolerance, control) {
            Ok(candidate) => (Some(candidate), ended),
            Err(why) => (None, ended.and(Err(why))),
        }
    }

    /// Newton's method on the dual. Where it stalls, the cause is most often a light bridge: the
    /// polish sets that right, and the dual method then restores the last digits of the heavy flows.
    fn by_soft_newton(
        &self,
        backup: &Backup,
        penalty: &Penalty,
        tolerance: f64,
        trace: &mut Trace,
    ) -> Ending {
        let excess = |found: &Candidate| self.excess(found, tolerance);
        let control = trace.control();
        let mut descend = |values: &[f64]| {
            let mut iterate = Iterate::new(backup, penalty, values);
            let ended = iterate.minimise(tolerance, |found| excess(found) <= 1.0, trace);
            (iterate.candidate(), ended)
        };
        let (found, ended) = descend(&vec![0.0; self.rules.states()]);
        let may_polish = matches!(ended, Err(Stop::Stalled(_)))
            && check_factorable("newton", &self.rules.free, control).is_ok();
        if !may_polish {
            return (Some(found), ended);
        }
        let (found, ended) = match polish::polish(backup, found.clone(), excess, control) {
            Ok(polished) if excess(&polished) <= 1.0 => (polished, Ok(())),
            Ok(polished) => descend(&polished.values),
            Err(why) => (found, Err(why)),
        };
        (Some(found), ended)
    }

    /// The conic method's answer is Clarabel's own. `auto` goes on to what that cannot see.
    fn by_cones(
        &self,
        backup: &Backup,
        method: Method,
        tolerance: f64,
        trace: &mut Trace,
    ) -> Ending {
        let (Bound { program, lines }, control) = (Bound::new(backup), trace.control());
        let excess = |found: &Candidate| self.excess(found, tolerance);
        let read = |point: &Point| {
            let mut found = self.read(backup, &lines, point, tolerance, control)?;
            if method == Method::Conic {
                return Ok(found);
            }
            if excess(&found) > 1.0 {
                let best = point.values[self.rules.states()];
                found = light_states::settle(backup, found, best, tolerance, control)?;
            }
            let goal = tolerance.min(method.default_tolerance());
            polish::polish(backup, found, |found| self.excess(found, goal), control)
        };
        let judged = |point: &Point| {
            let found = read(point);
            (found.as_ref().map_or(f64::MAX, excess), found)
        };
        let (found, ended) = program.solve(&cones::links(&self.rules), trace, judged);
        match found.transpose() {
            Ok(candidate) => (candidate, ended),
            Err(why) => (None, ended.and(Err(why))),
        }
    }

    /// The chain that Clarabel's values call for, with the law that follows from them if one does.
    fn read(
        &self,
        backup: &Backup,
        lines: &[Option<usize>],
        point: &Point,
        tolerance: f64,
        control: &Control,
    ) -> Result<Candidate, Stop> {
        let values = &point.values[..self.rules.states()];
        match self.rules.penalty() {
            Some(penalty) => Ok(Iterate::new(backup, penalty, values).candidate()),
            None if self.has_some_weights() => Ok(cones::candidate(backup, lines, point)),
            None => free_weights::candidate(backup, values.to_vec(), tolerance, control),
        }
    }

    fn excess(&self, candidate: &Candidate, tolerance: f64) -> f64 {
        Misses::of(&self.rules, candidate, tolerance)
            .worst(tolerance)
            .0
    }
}
