//! One trip from a scaling problem to a checked answer.

use maxchain_feasibility::{Feasible, Verdict, check_flow, decide, repair};
use maxchain_model::Transport;
use maxchain_numerics::{Sparse, Stop};

use crate::beta::Beta;
use crate::check::{Zeros, assess_rows};
use crate::fast::{Attempt, Fast};
use crate::restriction::Restriction;
use crate::trace::Trace;
use crate::{Method, Outcome, Settings, Solution, Solved, alpha_beta, conic, newton, sweeps};

/// The least share of the total weight for which the entries that matter still fit an `f64`.
const LEAST_SHARE: f64 = 1e-305;

/// Finds the solution of `transport` nearest to its kernel, or proves that there is none.
///
/// Under [`Method::Auto`] the fast methods run first. If they converge, their answer is its own
/// proof of feasibility; if not, it warms the max-flow, whose forced zeros are removed before the
/// solver proper runs.
pub fn scale(transport: &Transport, settings: &Settings) -> Solved {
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
    Solved {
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

impl<'a> Run<'a> {
    fn fast(&mut self) -> Fast<'_, 'a> {
        Fast {
            tolerance: self.tolerance,
            is_auto: self.settings.method == Method::Auto,
            trace: &mut self.trace,
        }
    }

    fn solve(&mut self) -> Result<Outcome, Stop> {
        self.trace.control().check()?;
        let live = Restriction::live(self.transport, &[]);
        let part = &live.transport;
        let representable = [part.supply(), part.demand()]
            .iter()
            .all(|weights| weights.least_share() >= LEAST_SHARE);
        let warm = self.settings.warm_start.as_deref().filter(|logs| {
            logs.len() == self.transport.demand().len() && logs.iter().all(|log| log.is_finite())
        });
        let warm = warm.map(|logs| live.restrict(Beta::from_logs(logs)));
        let opens = representable && matches!(self.settings.method, Method::Auto | Method::Newton);
        let may_stay = part.is_stationary() && part.moves().has_diagonal();
        let mut attempt = if opens {
            self.fast().before_verdict(part, warm, may_stay)?
        } else {
            Attempt::from(
                warm.unwrap_or_else(|| Beta::from_values(&vec![1.0; part.demand().len()])),
            )
        };
        let is_reversible = attempt.converged_by == Some(sweeps::SYMMETRIC)
            && may_stay
            && self.transport.supply().least_share() > 0.0;
        let zeros = if is_reversible {
            Zeros::NoneBySymmetry
        } else {
            Zeros::ToProve
        };
        if let Some(solution) = self.accept(self.transport, &live, &attempt, zeros) {
            return Ok(Outcome::Optimal(solution));
        }
        let hint = (opens && !may_stay).then(|| live.whole_rows(self.transport, &attempt.beta));
        attempt.beta = live.extend(attempt.beta);
        drop(live);
        match self.verdict(hint, attempt.converged_by.is_some()) {
            Verdict::Feasible(feasible) if representable => Ok(self.finish(feasible, attempt)),
            Verdict::Feasible(_) => Err(Stop::Stalled("a completion exists, but with weights over more than 305 orders of magnitude its entries do not fit an f64".into())),
            Verdict::Infeasible(obstruction) => Ok(Outcome::Infeasible(obstruction)),
            Verdict::Stopped(why) => Err(why),
        }
    }

    /// The verdict, from the rows found so far. If they are `close`, their repair may settle it.
    fn verdict(&self, rows: Option<Vec<f64>>, close: bool) -> Verdict {
        let repaired = rows
            .as_deref()
            .filter(|_| close)
            .and_then(|rows| repair(self.transport, rows));
        match repaired.and_then(|flow| check_flow(self.transport, flow).ok()) {
            Some(feasible) => Verdict::Feasible(feasible),
            None => decide(self.transport, rows.as_deref(), self.trace.control()),
        }
    }

    /// The solution of an `attempt` that has converged, if the checker agrees.
    fn accept(
        &mut self,
        whole: &Transport,
        part: &Restriction,
        attempt: &Attempt,
        zeros: Zeros,
    ) -> Option<Solution> {
        let method = attempt.converged_by?;
        let solution = self.judge(whole, part, &attempt.beta, zeros);
        if let Some(flaw) = &solution.assessment.flaw {
            log::debug!("{method} converged, but {flaw}");
            return None;
        }
        self.method = method;
        Some(solution)
    }

    /// The fast methods, unless they are `spent`, and then careful Newton steps.
    fn newton(
        &mut self,
        whole: &Transport,
        free: &Restriction,
        mut beta: Beta,
        spent: bool,
        zeros: Zeros,
    ) -> (Option<Solution>, Result<(), Stop>) {
        self.method = Method::Newton.name();
        // A stop is met again at the first careful step.
        if !spent && let Ok(attempt) = self.fast().in_interior(&free.transport, beta.clone()) {
            match self.accept(whole, free, &attempt, zeros) {
                Some(solution) => return (Some(solution), Ok(())),
                None => beta = attempt.beta,
            }
        }
        let ended =
            newton::careful::minimise(&free.transport, &mut beta, self.tolerance, &mut self.trace);
        (Some(self.judge(whole, free, &beta, zeros)), ended)
    }

    /// Runs the solver proper, on the moves that some solution uses.
    fn finish(&mut self, feasible: Feasible, attempt: Attempt) -> Outcome {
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
        let (zeros, beta) = (Zeros::Known(&forced_zeros), free.restrict(attempt.beta));
        let (last, ended) = match self.settings.method {
            Method::Auto | Method::Newton => {
                let spent = attempt.converged_by.is_some() && !rounded && forced_zeros.is_empty();
                self.newton(&whole, &free, beta, spent, zeros)
            }
            Method::AlphaBeta => self.alpha_beta(&whole, &free, &beta, zeros),
            Method::Conic => {
                let (log_beta, ended) =
                    conic::log_beta(&free.transport, self.tolerance, &mut self.trace);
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
            law: Vec::new(),
            mean_multipliers: Vec::new(),
            assessment,
        }
    }
}
