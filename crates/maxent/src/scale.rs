//! One trip from a scaling problem to a checked answer.

use maxchain_feasibility::{Feasible, Verdict, decide};
use maxchain_model::Transport;
use maxchain_numerics::{Sparse, Stop};

use crate::beta::Beta;
use crate::check::{Zeros, assess_rows};
use crate::newton::Interior;
use crate::restriction::Restriction;
use crate::trace::Trace;
use crate::{
    Method, Outcome, Scaled, Settings, Solution, alpha_beta, bernoulli, conic, newton, sweeps,
};

/// The least share of the total weight for which the entries that matter still fit an `f64`.
const LEAST_SHARE: f64 = 1e-305;

/// Moves beyond which Newton is tried before the max-flow.
const HOPEFUL_MOVES: usize = 5_000;

/// Finds the solution of `transport` nearest to its kernel, or proves that there is none.
///
/// Under [`Method::Auto`] cheap iterations run first. If they converge, their answer is its own
/// proof of feasibility; if not, it warms the max-flow, whose forced zeros are removed before the
/// solver proper runs.
pub fn scale(transport: &Transport, settings: &Settings) -> Scaled {
    let method = if settings.method == Method::Auto {
        "flow"
    } else {
        settings.method.name()
    };
    let mut run = Run {
        transport,
        settings,
        tolerance: settings.tolerance(),
        trace: Trace::new(&settings.control),
        method,
    };
    let outcome = run
        .solve()
        .unwrap_or_else(|why| Outcome::Stopped { why, last: None });
    Scaled {
        outcome,
        method: run.method,
        iterations: run.trace.iterations,
        history: run.trace.history,
    }
}

struct Run<'a> {
    transport: &'a Transport,
    settings: &'a Settings,
    tolerance: f64,
    trace: Trace<'a>,
    method: &'static str,
}

/// What the cheap iterations achieved.
enum Opening {
    Finished(Solution),
    /// β over all columns, and its rows.
    Started(Beta, Option<Vec<f64>>),
}

impl Run<'_> {
    fn solve(&mut self) -> Result<Outcome, Stop> {
        self.trace.control().check()?;
        let live = Restriction::live(self.transport, &[]);
        let representable = [live.transport.supply(), live.transport.demand()]
            .iter()
            .all(|weights| weights.least_share() >= LEAST_SHARE);
        let warm = self.settings.warm_start.as_deref().filter(|logs| {
            logs.len() == self.transport.demand().len() && logs.iter().all(|log| log.is_finite())
        });
        let (beta, hint) = match self.settings.method {
            Method::Auto | Method::Newton if representable => {
                match self.open(&live, warm.map(Beta::from_logs))? {
                    Opening::Finished(solution) => return Ok(Outcome::Optimal(solution)),
                    Opening::Started(beta, hint) => (beta, hint),
                }
            }
            _ => (
                warm.map_or_else(
                    || Beta::from_values(&vec![1.0; self.transport.demand().len()]),
                    Beta::from_logs,
                ),
                None,
            ),
        };
        drop(live);
        let verdict = decide(self.transport, hint.as_deref(), self.trace.control());
        drop(hint);
        match verdict {
            Verdict::Feasible(feasible) if representable => Ok(self.finish(feasible, beta)),
            Verdict::Feasible(_) => Err(Stop::Stalled("a completion exists, but with weights over more than 305 orders of magnitude its entries do not fit an f64".into())),
            Verdict::Infeasible(obstruction) => Ok(Outcome::Infeasible(obstruction)),
            Verdict::Stopped(why) => Err(why),
        }
    }

    /// Whatever is worth trying before anything is known about feasibility.
    fn open(&mut self, live: &Restriction, warm: Option<Beta>) -> Result<Opening, Stop> {
        let (part, auto) = (&live.transport, self.settings.method == Method::Auto);
        let may_stay = part.is_stationary() && part.moves().has_diagonal();
        let warm = warm.map(|beta| live.restrict(beta));
        let (mut beta, mut converged_by) =
            match (bernoulli::closed_form(part).filter(|_| auto), warm) {
                (Some(beta), _) => (beta, Some("bernoulli")),
                (None, Some(beta)) if beta.values().is_none() => (beta, None),
                (None, warm) => sweeps::while_fast(
                    part,
                    warm.and_then(|beta| beta.values()),
                    auto.then_some(self.tolerance),
                    &mut self.trace,
                )?,
            };
        // On a large map a max-flow costs more than Newton's method, whose answer would prove as much.
        if converged_by.is_none()
            && !may_stay
            && part.moves().len() > HOPEFUL_MOVES
            && !sweeps::has_tight_state(part)
        {
            let ended = newton::minimise(
                part,
                &mut beta,
                self.tolerance,
                Interior::Hoped,
                &mut self.trace,
            );
            self.trace.control().check()?;
            converged_by = ended.is_ok().then_some(Method::Newton.name());
        }
        if let Some(method) = converged_by {
            let reversible = method == sweeps::SYMMETRIC
                && may_stay
                && self.transport.supply().least_share() > 0.0;
            let solution = self.judge(
                self.transport,
                live,
                &beta,
                if reversible {
                    Zeros::NoneBySymmetry
                } else {
                    Zeros::ToProve
                },
            );
            match &solution.assessment.flaw {
                None => {
                    self.method = method;
                    return Ok(Opening::Finished(solution));
                }
                Some(flaw) => log::debug!("{method} converged, but {flaw}"),
            }
        }
        let hint = (!may_stay).then(|| live.whole_rows(self.transport, &beta));
        Ok(Opening::Started(live.extend(beta), hint))
    }

    /// Runs the solver proper, on the moves that some solution uses.
    fn finish(&mut self, feasible: Feasible, beta: Beta) -> Outcome {
        log::debug!(
            "feasible, with {} forced zeros",
            feasible.forced_zeros.len()
        );
        let whole = feasible.raised(self.transport);
        let Feasible {
            flow,
            rounded,
            forced_zeros,
            ..
        } = feasible;
        let raised_by = rounded.then_some(flow);
        let free = Restriction::live(&whole, &forced_zeros);
        let (part, zeros, mut beta) = (
            &free.transport,
            Zeros::Known(&forced_zeros),
            free.restrict(beta),
        );
        let (last, ended) = match self.settings.method {
            Method::Auto | Method::Newton => {
                self.method = Method::Newton.name();
                let ended = newton::minimise(
                    part,
                    &mut beta,
                    self.tolerance,
                    Interior::Proven,
                    &mut self.trace,
                );
                (Some(self.judge(&whole, &free, &beta, zeros)), ended)
            }
            Method::AlphaBeta => self.alpha_beta(&whole, &free, &beta, zeros),
            Method::Conic => {
                let (log_beta, ended) = conic::log_beta(part, self.tolerance, &mut self.trace);
                let finite = log_beta.filter(|logs| logs.iter().all(|log| log.is_finite()));
                (
                    finite.map(|logs| self.judge(&whole, &free, &Beta::from_logs(&logs), zeros)),
                    ended,
                )
            }
        };
        let last = last.map(|solution| Solution {
            raised_by,
            ..solution
        });
        match (last, ended) {
            (Some(solution), _) if solution.assessment.flaw.is_none() => Outcome::Optimal(solution),
            (last, Err(why)) => Outcome::Stopped { why, last },
            (last, Ok(())) => {
                let flaw = last
                    .as_ref()
                    .and_then(|solution| solution.assessment.flaw.as_deref())
                    .unwrap_or("it is not finite");
                Outcome::Stopped {
                    why: Stop::Stalled(format!(
                        "the checker refused the answer of {}: {flaw}",
                        self.method
                    )),
                    last,
                }
            }
        }
    }

    /// The iteration only sees the residual, so it goes on to smaller ones while the checker objects.
    fn alpha_beta(
        &mut self,
        whole: &Transport,
        free: &Restriction,
        start: &Beta,
        zeros: Zeros,
    ) -> (Option<Solution>, Result<(), Stop>) {
        let mut beta = start
            .values()
            .unwrap_or_else(|| vec![1.0; free.transport.demand().len()]);
        let mut target = 0.5 * self.tolerance;
        loop {
            let ended = alpha_beta::iterate(&free.transport, &mut beta, target, &mut self.trace);
            let solution = self.judge(whole, free, &Beta::from_values(&beta), zeros);
            target *= 0.1;
            if ended.is_err() || solution.assessment.flaw.is_none() || target < f64::EPSILON {
                return (Some(solution), ended);
            }
        }
    }

    /// The matrix of a part's β, as the checker sees it.
    fn judge(&self, whole: &Transport, part: &Restriction, beta: &Beta, zeros: Zeros) -> Solution {
        let shares = part.whole_rows(whole, beta);
        let log_beta = part.whole_logs(beta);
        let assessment = assess_rows(whole, &shares, &log_beta, zeros, self.tolerance);
        Solution {
            matrix: Sparse::new(whole.moves().clone(), shares),
            log_beta,
            raised_by: None,
            assessment,
        }
    }
}
