//! One trip from a scaling problem to a checked answer.

use maxchain_feasibility::{Feasible, Verdict, check_flow, decide, repair};
use maxchain_model::Transport;
use maxchain_numerics::{Sparse, Stop};

use crate::beta::{Beta, LEAST_ENTRY};
use crate::check::assess_rows;
use crate::handover::Handover;
use crate::restriction::Restriction;
use crate::stages::{AFTER_VERDICT, BEFORE_VERDICT, Search, Stage};
use crate::trace::Trace;
use crate::{Method, Outcome, Settings, Solution, Solved, alpha_beta, conic};

/// Finds the solution of `transport` nearest to its kernel, or proves that there is none.
///
/// Under [`Method::Auto`] the fast stages run first. If one converges, its answer is its own proof
/// of feasibility; if not, it warms the max-flow, whose forced zeros are removed before the sure
/// stages run.
pub fn scale(transport: &Transport, settings: &Settings) -> Solved {
    let method = if settings.method == Method::Auto {
        "flow"
    } else {
        settings.method.name()
    };
    let mut run = Run {
        settings,
        trace: Trace::new(&settings.control),
        method,
    };
    let outcome = run
        .solve(transport)
        .unwrap_or_else(|why| Outcome::Stopped { why, last: None });
    Solved {
        outcome,
        method: run.method,
        iterations: run.trace.iterations,
        history: run.trace.history,
    }
}

struct Run<'a> {
    settings: &'a Settings,
    trace: Trace<'a>,
    method: &'static str,
}

/// A problem as the checker sees it, and the part of it that a solver sees.
#[derive(Clone, Copy)]
struct Task<'a> {
    whole: &'a Transport,
    part: &'a Restriction,
    /// The verdict, once there is one.
    feasible: Option<&'a Feasible>,
}

/// The accepted answer; or why there is none, and the last iterate if there was one.
type Ending = Result<Solution, (Stop, Option<Box<Solution>>)>;

impl Run<'_> {
    fn solve(&mut self, whole: &Transport) -> Result<Outcome, Stop> {
        self.settings.control.check()?;
        let live = Restriction::live(whole, &[]);
        let is_representable = [live.transport().supply(), live.transport().demand()]
            .iter()
            .all(|weights| weights.least_share() >= LEAST_ENTRY);
        let has_stages =
            is_representable && matches!(self.settings.method, Method::Auto | Method::Newton);
        let peel = |part: Restriction| if has_stages { part.peeled() } else { part };
        let live = peel(live);
        let warm = self.settings.warm_start.as_deref().filter(|logs| {
            logs.len() == whole.demand().len() && logs.iter().all(|log| log.is_finite())
        });
        let mut search = self.search(&live, warm.map(Beta::from_logs));
        let mut task = Task {
            whole,
            part: &live,
            feasible: None,
        };
        let mut hint = None;
        if has_stages {
            match self.run_stages(BEFORE_VERDICT, &mut search, task) {
                Ok(solution) => return Ok(Outcome::Optimal(solution)),
                Err(Handover::Stopped(why)) => return Err(why),
                Err(Handover::VerdictIsFree) => {}
                Err(_) => hint = Some(live.whole_rows(whole, search.beta())),
            }
        }
        let feasible = match self.verdict(whole, hint, search.was_refused) {
            Verdict::Feasible(feasible) if is_representable => feasible,
            Verdict::Feasible(_) => return Err(Stop::Stalled("a completion exists, but with weights over more than 305 orders of magnitude its entries do not fit an f64".into())),
            Verdict::Infeasible(obstruction) => return Ok(Outcome::Infeasible(obstruction)),
            Verdict::Stopped(why) => return Err(why),
        };
        log::debug!(
            "feasible, with {} forced zeros",
            feasible.forced_zeros.len()
        );
        let (raised, free) = (feasible.raised(whole), std::cell::OnceCell::new());
        (task.whole, task.feasible) = (&raised, Some(&feasible));
        let mut search = search;
        if feasible.rounded || !feasible.forced_zeros.is_empty() {
            task.part =
                free.get_or_init(|| peel(Restriction::live(&raised, &feasible.forced_zeros)));
            search = self.search(task.part, Some(live.extend(search.beta()).into_owned()));
        }
        search.is_interior = true;
        let ending = match self.settings.method {
            Method::Auto | Method::Newton => self.newton(search, task),
            Method::AlphaBeta => self.alpha_beta(search.beta(), task),
            Method::Conic => self.conic(task),
        };
        let finish = |mut solution: Solution| {
            solution.assessment.rounded = feasible.rounded;
            solution.raised_by = feasible.rounded.then_some(feasible.flow);
            solution
        };
        Ok(match ending {
            Ok(solution) => Outcome::Optimal(finish(solution)),
            Err((why, last)) => Outcome::Stopped {
                why,
                last: last.map(|last| finish(*last)),
            },
        })
    }

    /// A search on `part`, from a β of the whole.
    fn search<'p>(&self, part: &'p Restriction, start: Option<Beta>) -> Search<'p> {
        let start = start.map(|beta| part.restrict(beta));
        let is_auto = self.settings.method == Method::Auto;
        Search::new(part, start, self.settings.tolerance(), is_auto)
    }

    /// The first answer of the `stages` that the checker accepts, or the last one's reason.
    fn run_stages(
        &mut self,
        stages: &[Stage],
        search: &mut Search,
        task: Task,
    ) -> Result<Solution, Handover> {
        let is_auto = self.settings.method == Method::Auto;
        let is_wanted =
            |stage: &&Stage| is_auto || !matches!(stage, Stage::ClosedForm | Stage::Symmetric);
        let mut reason = Handover::NoClosedForm;
        for &stage in stages.iter().filter(is_wanted) {
            reason = match search.run(stage, &mut self.trace) {
                Ok(()) => match self.judge(task, search.beta()) {
                    Solution { assessment, .. } if assessment.flaw.is_some() => {
                        search.was_refused = true;
                        Handover::Refused(assessment.flaw.unwrap_or_default())
                    }
                    solution => {
                        log::debug!("{stage:?} is right to {:.1e}", solution.assessment.error);
                        self.method = if is_auto { stage.name() } else { self.method };
                        return Ok(solution);
                    }
                },
                Err(stopped @ Handover::Stopped(_)) => return Err(stopped),
                Err(reason) => reason,
            };
            log::debug!("{stage:?} hands over: {reason}");
        }
        Err(reason)
    }

    /// The verdict, from the rows found so far. If they are `close`, their repair may settle it.
    fn verdict(&self, whole: &Transport, rows: Option<Vec<f64>>, close: bool) -> Verdict {
        let repaired = rows
            .as_deref()
            .filter(|_| close)
            .and_then(|rows| repair(whole, rows));
        match repaired.and_then(|flow| check_flow(whole, flow).ok()) {
            Some(feasible) => Verdict::Feasible(feasible),
            None => decide(whole, rows.as_deref(), &self.settings.control),
        }
    }

    fn newton(&mut self, mut search: Search, task: Task) -> Ending {
        self.method = Method::Newton.name();
        self.run_stages(AFTER_VERDICT, &mut search, task)
            .or_else(|reason| self.conclude(self.judge(task, search.beta()), Err(reason.into())))
    }

    /// The iteration only sees the residual, so it goes on to smaller ones while the checker objects.
    fn alpha_beta(&mut self, start: &Beta, task: Task) -> Ending {
        let transport = task.part.transport();
        let warm = start
            .values()
            .filter(|_| self.settings.warm_start.is_some());
        let mut beta = warm.unwrap_or_else(|| vec![1.0; transport.demand().len()]);
        let mut goal = 0.5 * self.settings.tolerance();
        loop {
            let ended = alpha_beta::iterate(transport, &mut beta, goal, &mut self.trace);
            let solution = self.judge(task, &Beta::from_values(&beta));
            goal *= 0.1;
            if ended.is_err() || solution.assessment.flaw.is_none() || goal < f64::EPSILON {
                return self.conclude(solution, ended);
            }
        }
    }

    fn conic(&mut self, task: Task) -> Ending {
        let tolerance = self.settings.tolerance();
        let (log_beta, ended) = conic::log_beta(task.part.transport(), tolerance, &mut self.trace);
        match log_beta.filter(|logs| logs.iter().all(|log| log.is_finite())) {
            Some(logs) => self.conclude(self.judge(task, &Beta::from_logs(&logs)), ended),
            None => Err((ended.err().unwrap_or_else(conic::diverged), None)),
        }
    }

    /// The checker has the last word, however the solver `ended`.
    fn conclude(&self, last: Solution, ended: Result<(), Stop>) -> Ending {
        let Some(flaw) = &last.assessment.flaw else {
            return Ok(last);
        };
        let refused = format!("the checker refused the answer of {}: {flaw}", self.method);
        let why = ended.err().unwrap_or(Stop::Stalled(refused));
        Err((why, Some(last.into())))
    }

    /// The matrix of a part's β, as the checker sees it.
    fn judge(&self, task: Task, beta: &Beta) -> Solution {
        let probabilities = task.part.whole_rows(task.whole, beta);
        let log_beta = task.part.extend(beta).logs();
        let assessment = assess_rows(
            task.whole,
            &probabilities,
            &log_beta,
            || task.feasible.map(|feasible| feasible.forced_zeros.clone()),
            self.settings.tolerance(),
        );
        Solution {
            matrix: Sparse::new(task.whole.moves().clone(), probabilities),
            log_beta,
            raised_by: None,
            law: Vec::new(),
            mean_multipliers: Vec::new(),
            assessment,
        }
    }
}
