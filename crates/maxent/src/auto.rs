//! From any constraints to a checked answer.
//!
//! | Stage | Hands over when |
//! | --- | --- |
//! | The exact verdict, if it is cheap | It has removed the forced zeros |
//! | Damped sweeps, or a warm start | At once |
//! | Newton's method in `f64` | It stalls, or the checker cannot bound the error |
//! | The exact verdict, if it has not run; then the two stages above again | It has tightened the constraints |
//! | Newton's method in more and more digits | Never |

use std::sync::Arc;

use maxchain_feasibility::{Decision, Hint, decide_constraints, sharpen};
use maxchain_model::{Constraints, KernelValues, Number, Target};
use maxchain_numerics::{Control, NONE, Pattern, Stop, Wide};

use crate::bellman::Iterate;
use crate::conditions::{Data, LinearSolver, Live};
use crate::precision::{Attempt, Task};
use crate::start::{damped, perron};
use crate::trace::Trace;
use crate::twins::Twins;
use crate::{Claim, Method, Outcome, Settings, Solution, Solved, conic, rivals};

/// Up to this many moves, an exact linear program costs about as much as the solve.
const FEW_MOVES: usize = 200;

/// Finds the optimum of `constraints`, or proves that they conflict.
pub fn solve(constraints: &Constraints, settings: &Settings) -> Solved {
    let warm = settings.warm_start.as_deref().and_then(|numbers| {
        let (log_beta, rest) = numbers.split_at_checked(constraints.states())?;
        let (law, multipliers) = rest
            .split_at_checked(constraints.states())
            .unwrap_or_default();
        Some(Claim {
            log_beta: log_beta.to_vec(),
            law: law.to_vec(),
            mean_multipliers: multipliers.to_vec(),
        })
    });
    without_twins(constraints, settings, warm.as_ref(), false)
}

/// The optimum, from a `claim` of what it is. No step is taken if the checker accepts the claim as
/// it stands, so the caller must compare the two.
pub fn certify(constraints: &Constraints, claim: &Claim, settings: &Settings) -> Solved {
    without_twins(constraints, settings, Some(claim), true)
}

fn without_twins(
    constraints: &Constraints,
    settings: &Settings,
    claim: Option<&Claim>,
    judges_first: bool,
) -> Solved {
    let run = |constraints: &Constraints, claim: Option<&Claim>| {
        Run {
            judges_first,
            ..Run::new(constraints, settings, claim)
        }
        .solved()
    };
    let Some(twins) = (constraints.moves.len() > FEW_MOVES)
        .then(|| Twins::find(constraints))
        .flatten()
    else {
        return run(constraints, claim);
    };
    let mut solved = run(
        &twins.without_copies(),
        claim.map(|claim| twins.gather(claim)).as_ref(),
    );
    solved.outcome = match solved.outcome {
        Outcome::Optimal(solution) => Outcome::Optimal(twins.spread(solution)),
        // A proof must be of the constraints as they were stated.
        Outcome::Conflict(_) => return run(constraints, claim),
        other => other,
    };
    solved
}

/// The right Perron vector of an irreducible matrix, with every entry checked.
pub fn perron_vector(
    moves: Arc<Pattern>,
    values: Vec<Number>,
    control: &Control,
) -> Result<Vec<Wide>, Stop> {
    let mut constraints = Constraints::free(moves);
    constraints.kernel.values = KernelValues::Exact(values.into());
    let settings = Settings {
        control: control.clone(),
        ..Settings::default()
    };
    let mut run = Run::new(&constraints, &settings, None);
    let live = Live::new(&constraints);
    let task = Task {
        stated: &constraints,
        live: &live,
        tolerance: 0.01 * settings.tolerance(),
        is_interior: true,
    };
    let first = run.in_f64(&task, None)?;
    let last = task.refine(first, &mut run.trace);
    if let Some(flaw) = last.solution.assessment.flaw {
        return Err(last.stop.unwrap_or(Stop::Stalled(format!(
            "the Perron vector was not found: {flaw}"
        ))));
    }
    let mut vector = vec![Wide::ZERO; constraints.states()];
    live.states
        .iter()
        .zip(last.point.values)
        .for_each(|(&state, value)| vector[state as usize] = Wide::exp(value));
    Ok(vector)
}

struct Run<'a> {
    stated: &'a Constraints,
    settings: &'a Settings,
    warm: Option<&'a Claim>,
    judges_first: bool,
    method: &'static str,
    trace: Trace<'a>,
}

impl<'a> Run<'a> {
    fn new(stated: &'a Constraints, settings: &'a Settings, warm: Option<&'a Claim>) -> Self {
        Self {
            stated,
            settings,
            warm,
            judges_first: false,
            method: "newton",
            trace: Trace::new(&settings.control),
        }
    }

    fn solved(mut self) -> Solved {
        let outcome = self
            .stages()
            .unwrap_or_else(|why| Outcome::Stopped { why, last: None });
        Solved {
            outcome,
            method: self.method,
            iterations: self.trace.iterations,
            history: self.trace.history,
        }
    }

    fn stages(&mut self) -> Result<Outcome, Stop> {
        let (stated, tolerance) = (self.stated, self.settings.tolerance());
        let is_hard =
            |target: &Target| matches!(target, Target::Hard(value) if value.sign().is_gt());
        let is_always_feasible = stated.means.is_empty() && !stated.targets.iter().any(is_hard);
        let is_network = stated.means.is_empty() && stated.total.is_none();
        let (mut unsettled, mut is_near) = (None, false);
        let is_conic = self.settings.method == Method::Conic && !self.judges_first;
        if !is_conic && (is_always_feasible || !is_network && stated.moves.len() > FEW_MOVES) {
            let live = Live::new(stated);
            let task = Task {
                stated,
                live: &live,
                tolerance,
                is_interior: is_always_feasible,
            };
            if is_posed(&live) {
                let mut first = self.in_f64(&task, self.warm)?;
                let sharper = |conflict| sharpen(stated, conflict, self.trace.control());
                first.conflict = first.conflict.map(sharper);
                if is_always_feasible || !first.is_open() {
                    return Ok(outcome(
                        task.refine(first, &mut self.trace),
                        is_always_feasible,
                        false,
                    ));
                }
                let Solution {
                    matrix,
                    log_beta,
                    law,
                    mean_multipliers,
                    ..
                } = first.solution;
                let mean_multipliers = mean_multipliers
                    .into_iter()
                    .map(Option::unwrap_or_default)
                    .collect();
                (unsettled, is_near) = (
                    Some((
                        Claim {
                            log_beta,
                            law,
                            mean_multipliers,
                        },
                        matrix,
                    )),
                    first.has_converged,
                );
            }
        }
        let hint = unsettled.as_ref().map(|(last, matrix)| Hint {
            shares: matrix.values(),
            law: &last.law,
            log_beta: &last.log_beta,
            mean_multipliers: &last.mean_multipliers,
        });
        let (tightened, is_exact, rounded) =
            match decide_constraints(stated, hint, self.trace.control()) {
                Decision::Feasible(face) => (face.constraints, true, face.rounded),
                Decision::Open(tightened) => (tightened, false, false),
                Decision::Infeasible(conflict) => {
                    self.method = "flow";
                    return Ok(Outcome::Conflict(conflict));
                }
                Decision::Stopped(why) => return Err(why),
            };
        let live = Live::new(&tightened);
        if !is_posed(&live) {
            return Err(Stop::Stalled("the states that can be visited do not take the known weights, but no proof of that was found".into()));
        }
        let mut task = Task {
            stated,
            live: &live,
            tolerance,
            is_interior: true,
        };
        if is_conic {
            self.method = Method::Conic.name();
            let own = conic::solve(&task, &mut self.trace)?;
            if !own.is_open() {
                return Ok(outcome(own, is_exact, rounded));
            }
            // An interior point has too few digits for a light state, and cannot settle a tie.
            self.method = "conic+newton";
            task.tolerance = tolerance.min(Method::Newton.default_tolerance());
            unsettled = Some((own.point.claim(&Data::new(&live)), own.solution.matrix));
            is_near = true;
        }
        let first = self.in_f64(
            &task,
            unsettled
                .as_ref()
                .filter(|_| is_near)
                .map(|last| &last.0)
                .or(self.warm),
        )?;
        Ok(outcome(
            task.refine(first, &mut self.trace),
            is_exact,
            rounded,
        ))
    }

    /// Newton's method from the warm start; if that fails from sweeps; and if means may need parts
    /// that seem poor, once more with every part.
    fn in_f64(&mut self, task: &Task, warm: Option<&Claim>) -> Result<Attempt<f64>, Stop> {
        let (data, control) = (Data::<f64>::new(task.live), self.trace.control());
        let mut guess = damped::first_guess(&data);
        if let Some(is_whole) = warm.and_then(|claim| guess.adopt(&data, claim)) {
            let masses = guess.law.clone();
            let start = match is_whole {
                true => Iterate::settled(&data, guess, false, |point, gains| {
                    damped::settle(&data, point, gains);
                    point.law = masses;
                }),
                false => damped::sweep(&data, guess, true, control)?,
            };
            let point = if start.point.each_rival().any(|(_, rival)| rival.mass > 0.0) || is_whole {
                rivals::retire(&data, start).point
            } else {
                rivals::choose(&data, start, false)
            };
            if self.judges_first {
                let judged = task.judge(
                    &data,
                    Iterate::new(&data, point.clone()),
                    &mut LinearSolver::default(),
                    &self.trace,
                );
                if !judged.is_open() {
                    return Ok(judged);
                }
            }
            let attempt = task.attempt(&data, point, &mut self.trace);
            if attempt.has_converged || !attempt.is_open() {
                return Ok(attempt);
            }
        }
        let mut from_sweeps = |keep_all| {
            let swept = damped::sweep(
                &data,
                perron::improve(&data, damped::first_guess(&data), control),
                false,
                control,
            )?;
            Ok(task.attempt(
                &data,
                rivals::choose(&data, swept, keep_all),
                &mut self.trace,
            ))
        };
        let attempt: Attempt<f64> = from_sweeps(false)?;
        let has_dormant = (0..task.live.parts.len())
            .any(|part| attempt.point.standing(task.live, part).is_none());
        if !attempt.has_converged && attempt.is_open() && has_dormant && !data.means.is_empty() {
            return from_sweeps(true);
        }
        Ok(attempt)
    }
}

/// Whether every hard target is on a live state, and what they leave of the total has a place.
fn is_posed(live: &Live) -> bool {
    let constraints = live.constraints;
    let hard = |target: &Target| {
        if let Target::Hard(value) = target {
            value.to_f64()
        } else {
            0.0
        }
    };
    let states = constraints.targets.iter().zip(&live.support.part_of);
    let is_placed = states
        .clone()
        .all(|(target, &part)| part != NONE || hard(target) == 0.0);
    let has_room = (0..live.count())
        .any(|state| live.takes_time(state) && !matches!(live.target(state), Target::Hard(_)));
    let fits = |total: &Number| {
        let rest = Data::<f64>::rest(constraints, total) / total.to_real::<f64>();
        if has_room {
            rest.is_positive()
        } else {
            rest.to_f64().abs() < 1e-12
        }
    };
    is_placed && constraints.total.as_ref().is_none_or(fits)
}

fn outcome(last: Attempt<f64>, is_exact: bool, rounded: bool) -> Outcome {
    let Attempt {
        mut solution,
        conflict,
        stop,
        ..
    } = last;
    solution.assessment.is_exact = is_exact;
    solution.assessment.rounded |= rounded;
    match (conflict, &solution.assessment.flaw) {
        (Some(conflict), _) => Outcome::Conflict(conflict),
        (None, None) => Outcome::Optimal(solution),
        (None, Some(flaw)) => Outcome::Stopped {
            why: stop.unwrap_or_else(|| {
                Stop::Stalled(format!("the checker refused the answer: {flaw}"))
            }),
            last: Some(solution).filter(|last| last.assessment.residual.is_finite()),
        },
    }
}
