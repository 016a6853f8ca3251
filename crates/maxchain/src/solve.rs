//! The entry points that take a problem to an answer.

use std::time::Instant;

use maxchain_model::System;
use maxchain_numerics::Control;

use crate::error::require;
use crate::kinds::{Reduced, prepare};
use crate::{Answer, Error, Model, Options, Problem, Test};

/// Finds the chain of greatest entropy rate, or proves that there is none.
///
/// For a labyrinth with moves L and weights π̂ this is
///
/// ```text
/// maximise    −Σ π̂(d) P(d,e) log P(d,e)
/// subject to  P·1 = 1,  π̂ᵗ·P = π̂ᵗ,  P ≥ 0,  and P(d,e) = 0 where L(d,e) = 0.
/// ```
///
/// An error means bad input. Infeasible and stopped are [outcomes](crate::Outcome).
pub fn solve(problem: &Problem, options: &Options) -> Result<Answer, Error> {
    let mut answer = timed(problem, options, options.method.name(), |control| {
        prepare(problem, control)?.solve(options, control)
    })?;
    answer.report.tolerance.get_or_insert(options.tolerance());
    Ok(answer)
}

/// Decides whether any chain meets the constraints, without looking for the best.
pub fn feasibility(problem: &Problem, options: &Options) -> Result<Answer, Error> {
    let test = options.test.resolved();
    require(
        test == Test::Flow || matches!(problem.model(), Model::Paper | Model::Labyrinth),
        "the linear programs decide D·p = b, which needs exact weights and the paper's hypotheses; use --method auto",
    )?;
    timed(problem, options, test.name(), |control| {
        prepare(problem, control)?.decide(options, control)
    })
}

/// The linear system D·p = b of the problem's labyrinth, as the paper indexes it.
pub fn system(problem: &Problem, options: &Options) -> Result<System, Error> {
    options.run_on(problem, |control| {
        Ok(System::new(&Reduced::labyrinth_of(problem, control)?)?)
    })
}

/// Runs `job` under the options. A stop on the way to the solver is an outcome like any other.
fn timed(
    problem: &Problem,
    options: &Options,
    method: &'static str,
    job: impl FnOnce(&Control) -> Result<Answer, Error> + Send,
) -> Result<Answer, Error> {
    let started = Instant::now();
    let mut answer = match options.run_on(problem, job) {
        Err(Error::Stopped(why)) => Answer::stopped(problem, why).by(method),
        other => other?,
    };
    answer.report.seconds = started.elapsed().as_secs_f64();
    Ok(answer)
}
