//! Newton's method and the check, in as many digits as the problem needs.

use maxchain_feasibility::Conflict;
use maxchain_model::Constraints;
use maxchain_numerics::{Field, LongFloat, Real, Sparse, Stop, Wide};

use crate::bellman::{Iterate, fit};
use crate::check::{Candidate, assess_general};
use crate::conditions::{Data, Limit, LinearSolver, Live, Point};
use crate::handover::Handover;
use crate::newton::directed::Directed;
use crate::trace::Trace;
use crate::{Solution, newton, rivals};

/// A dormant part this near the best gain is looked at again in more digits.
const CLOSE_GAIN: f64 = 1e-6;
/// Above this many states, more digits are first tried briefly, and only to this residual.
const MANY_STATES: usize = 3000;
const BRIEF_GOAL: f64 = 1e-18;
/// The most times that rivals are woken in one attempt.
const MOST_ROUNDS: usize = 8;

/// Where an attempt ended.
pub(crate) struct Attempt<R: Real> {
    pub point: Point<R>,
    pub solution: Solution,
    /// Whether Newton's method met its goal.
    pub has_converged: bool,
    /// Whether more digits would cost too much.
    pub is_at_limit: bool,
    pub conflict: Option<Conflict>,
    /// Why the work was cut short, if it was.
    pub stop: Option<Stop>,
}

impl<R: Real> Attempt<R> {
    fn rounded(self) -> Attempt<f64> {
        let Self {
            point,
            solution,
            has_converged,
            is_at_limit,
            conflict,
            stop,
        } = self;
        Attempt {
            point: point.converted(),
            solution,
            has_converged,
            is_at_limit,
            conflict,
            stop,
        }
    }

    /// Whether more work could change the outcome.
    pub fn is_open(&self) -> bool {
        self.solution.assessment.flaw.is_some() && self.conflict.is_none() && self.stop.is_none()
    }
}

/// One problem, and what is asked of its answer.
pub(crate) struct Task<'a> {
    /// The constraints as they were given. The live ones may be tighter.
    pub stated: &'a Constraints,
    pub live: &'a Live<'a>,
    pub tolerance: f64,
    /// Whether the constraints are known to have a solution with no further zeros. If not, slow progress is taken as a sign that they have none.
    pub is_interior: bool,
}

impl Task<'_> {
    /// Newton's method from `start`, and the check.
    pub fn attempt<R: Real>(
        &self,
        data: &Data<R>,
        start: Point<R>,
        trace: &mut Trace,
    ) -> Attempt<R> {
        let (mut solver, mut now) = (LinearSolver::default(), Iterate::new(data, start));
        let rounding = R::roundoff() * 16.0.into();
        // On a large problem it is rounding that is in the way, far more often than a near tie, and a
        // few fast steps in the first long format remove it.
        let is_brief =
            (f64::MANTISSA_DIGITS + 1..200).contains(&R::BITS) && self.live.count() > MANY_STATES;
        let goal = match R::BITS > f64::MANTISSA_DIGITS {
            true if is_brief => BRIEF_GOAL.into(),
            true => rounding,
            false => rounding + (0.01 * self.tolerance.min(1e-4)).into(),
        };
        let (mut ended, mut conflict) = (Ok(()), None);
        for round in 0..MOST_ROUNDS {
            let is_second_look = round == 0 && R::BITS > f64::MANTISSA_DIGITS;
            if (round > 0 || is_second_look)
                && rivals::wake(
                    data,
                    &mut now,
                    if is_second_look {
                        CLOSE_GAIN
                    } else {
                        -1e3 * rounding.to_f64()
                    },
                )
            {
                now = Iterate::new(data, now.point);
            } else if round > 0 {
                break;
            }
            let mut step =
                Directed::new(data, &mut solver, now, goal, self.is_interior && !is_brief);
            ended = newton::minimise(&mut step, 0.0, trace);
            (now, conflict) = step.finish();
            if ended.is_err() && now.misses.worst(data, &now.point) > goal * 1e3.into() {
                break;
            }
            ended = ended.or_else(|why| {
                matches!(why, Handover::Stopped(_))
                    .then_some(why)
                    .map_or(Ok(()), Err)
            });
            now = rivals::retire(data, now);
        }
        let has_converged = ended.is_ok();
        let mut attempt = self.judge(data, now, &mut solver, trace);
        if let Err(Handover::Stopped(why)) = ended {
            attempt.stop = Some(why);
        }
        Attempt {
            is_at_limit: solver.is_elimination_refused()
                && (R::BITS > f64::MANTISSA_DIGITS
                    || attempt.solution.assessment.residual > CLOSE_GAIN),
            has_converged,
            conflict,
            ..attempt
        }
    }

    /// Goes on from an attempt in `f64` with about 54, 190 and 380 digits, for as long as it is open.
    pub fn refine(&self, first: Attempt<f64>, trace: &mut Trace) -> Attempt<f64> {
        let last = self
            .resume::<_, LongFloat<3>>(first, trace)
            .and_then(|open| self.resume::<_, LongFloat<10>>(open, trace))
            .and_then(|open| self.resume::<_, LongFloat<20>>(open, trace));
        last.map_or_else(|ended| *ended, Attempt::rounded)
    }

    /// The next attempt, or the `last` if that has ended the work.
    fn resume<R: Real, S: Real>(
        &self,
        last: Attempt<R>,
        trace: &mut Trace,
    ) -> Result<Attempt<S>, Box<Attempt<f64>>> {
        if !last.is_open() || last.is_at_limit {
            return Err(last.rounded().into());
        }
        log::debug!("going on in {} binary digits", S::BITS);
        Ok(self.attempt(&Data::<S>::new(self.live), last.point.converted(), trace))
    }

    /// Writes the chain out, and asks the checker.
    pub fn judge<R: Real>(
        &self,
        data: &Data<R>,
        now: Iterate<R>,
        solver: &mut LinearSolver,
        trace: &Trace,
    ) -> Attempt<R> {
        let (claim, matrix) = (now.point.claim(data), self.matrix(&now));
        let candidate = Candidate {
            point: &now.point,
            rows: &now.rows,
            stated: self.stated,
            matrix: &matrix,
            law: &claim.law,
        };
        let assessed = assess_general(data, &candidate, self.tolerance, solver, trace.control());
        let stop = assessed.as_ref().err().cloned();
        let assessment =
            assessed.unwrap_or_else(|why| crate::Assessment::malformed(why.to_string()));
        if let Some(flaw) = &assessment.flaw {
            log::debug!("the checker refuses: {flaw}");
        }
        let means = self
            .stated
            .means
            .iter()
            .zip(&self.live.constraints.means)
            .zip(claim.mean_multipliers);
        let multiplier =
            |((stated, solved), theta): ((&maxchain_model::Mean, &maxchain_model::Mean), f64)| {
                (stated.is_void() || !solved.is_void()).then_some(theta)
            };
        let solution = Solution {
            mean_multipliers: means.map(multiplier).collect(),
            matrix,
            log_beta: claim.log_beta,
            raised_by: None,
            law: claim.law,
            assessment,
        };
        Attempt {
            point: now.point,
            solution,
            has_converged: true,
            is_at_limit: false,
            conflict: None,
            stop,
        }
    }

    /// P on every move. The row of a state that is never visited is as uniform as its bounds allow.
    fn matrix<R: Real>(&self, now: &Iterate<R>) -> Sparse {
        let (live, moves) = (self.live, &self.stated.moves);
        let (mut values, mut is_visited) = (vec![0.0; moves.len()], vec![false; moves.rows()]);
        for state in (0..live.count()).filter(|&state| {
            now.point
                .standing(live, live.part_of[state] as usize)
                .is_some()
        }) {
            is_visited[live.states[state] as usize] = true;
            for entry in live.moves.range(state) {
                // Nearer to underflow, an entry would start to lose its digits.
                let value = now.rows.probabilities[entry].rounded().min(1.0);
                values[live.entries[entry] as usize] = if value.is_normal() { value } else { 0.0 };
            }
        }
        for state in (0..moves.rows()).filter(|&state| !is_visited[state]) {
            let entries = moves.range(state);
            let mut limits = vec![None; entries.len()];
            for bound in self.stated.bounds_of(state) {
                let [least, greatest] =
                    [&bound.least, &bound.greatest].map(|number| number.to_real::<f64>());
                limits[bound.entry as usize - entries.start] = Some(Limit::<f64> {
                    least,
                    greatest,
                    is_known: least == greatest,
                });
            }
            let known = limits
                .iter()
                .flatten()
                .filter(|limit| limit.is_known)
                .map(|limit| limit.least.to_f64());
            let (mut row, mut is_held) =
                (vec![Wide::ONE; entries.len()], vec![false; entries.len()]);
            fit(
                &mut row,
                &mut is_held,
                (1.0 - known.sum::<f64>()).max(0.0),
                |at| limits[at],
            );
            let is_possible =
                (row.iter().map(|value| value.to_f64()).sum::<f64>() - 1.0).abs() < 1e-9;
            let uniform = 1.0 / entries.len() as f64;
            values[entries]
                .iter_mut()
                .zip(row)
                .for_each(|(value, fitted)| {
                    *value = if is_possible {
                        fitted.to_f64()
                    } else {
                        uniform
                    }
                });
        }
        Sparse::new(moves.clone(), values)
    }
}
