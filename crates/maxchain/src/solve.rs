//! The entry points that take a problem to an answer.

use std::time::Instant;

use maxchain_model::{Labyrinth, Softness, Source, System, Visits};
use maxchain_numerics::Control;
use rayon::prelude::*;

use crate::prepared::{Stage, prepare, reduce};
use crate::{Answer, Error, Method, Model, Options, Problem, Test, softness};

/// Finds the least committed chain that agrees with the facts, or proves that they conflict.
///
/// Over flows J ≥ 0 on the allowed moves, with π = J·1 = Jᵗ·1 and P = J/π, this is
///
/// ```text
/// minimise    Σ J(d,e) log(P(d,e) / K(d,e))  +  the penalties of the soft facts
/// subject to  the hard facts,
/// ```
///
/// where K is the prior. With none it is 1, and the chain has the greatest entropy rate.
///
/// An error means bad input. Infeasible and stopped are [outcomes](crate::Outcome).
pub fn solve(problem: &Problem, options: &Options) -> Result<Answer, Error> {
    let mut answer = timed(problem, options, options.method.name(), |control| {
        let (reduction, settings) = (reduce(problem, control)?, options.settings(control));
        match prepare(problem, reduction, options.method == Method::Auto, control)? {
            Stage::Open(open) if problem.facts().softness == Softness::Auto => {
                softness::solve(open, settings)
            }
            Stage::Open(open) => open.solve(settings),
            Stage::Bernoulli(table) => Answer::bernoulli(problem, &table, settings.tolerance()),
            Stage::Contradicted(answer) => Ok(answer),
        }
    })?;
    answer.report.tolerance = Some(options.tolerance());
    Ok(answer)
}

/// Solves many problems side by side on all threads, and returns their answers in order. The time
/// limit is for all of them together.
pub fn solve_many(
    problems: &[Problem],
    options: &Options,
) -> Result<Vec<Result<Answer, Error>>, Error> {
    options.run(usize::MAX, |control| {
        let each = Options {
            control: control.clone(),
            time_limit: None,
            threads: None,
            ..options.clone()
        };
        Ok(problems
            .par_iter()
            .map(|problem| solve(problem, &each))
            .collect())
    })
}

/// Decides whether any chain meets the hard facts, without looking for the best.
pub fn feasibility(problem: &Problem, options: &Options) -> Result<Answer, Error> {
    let test = options.test.resolved();
    timed(problem, options, test.name(), |control| {
        match prepare(
            problem,
            reduce(problem, control)?,
            test == Test::Flow,
            control,
        )? {
            Stage::Open(open) => open.decide(options, control),
            Stage::Bernoulli(table) => Ok(Answer::every_move(problem, &table).by(test.name())),
            Stage::Contradicted(answer) => Ok(answer),
        }
    })
}

/// The linear system D·p = b of the problem's labyrinth, as the paper indexes it.
pub fn system(problem: &Problem, options: &Options) -> Result<System, Error> {
    options.run_on(problem, |control| {
        if problem.facts().constrains_moves() {
            let message = "D·p = b has no place for bounds, means or detailed balance";
            return Err(Error::Inapplicable(message.into()));
        }
        let (labyrinth, gamma) = labyrinth(problem, control)?;
        Ok(System {
            gamma,
            ..System::new(&labyrinth)?
        })
    })
}

/// The labyrinth of a problem that has one, with every move written out, and its weight γ.
pub(crate) fn labyrinth(problem: &Problem, control: &Control) -> Result<(Labyrinth, f64), Error> {
    match (
        reduce(problem, control)?,
        problem.source(),
        &problem.facts().visits,
    ) {
        (Some(table), ..) => Ok((table.to_labyrinth()?, table.visible_law().gamma)),
        (_, Source::Graph(graph), Visits::Every(weights))
            if problem.model() == Model::Labyrinth =>
        {
            Ok((Labyrinth::new(graph.clone(), weights.clone())?, 1.0))
        }
        _ => Err(Error::Inapplicable(format!(
            "D·p = b needs fixed weights under the paper's hypotheses, but the problem is {}",
            problem.model()
        ))),
    }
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
    let exact_weights = match &problem.facts().visits {
        Visits::Every(weights) => weights.seconds(),
        Visits::Margins {
            departures,
            arrivals,
            ..
        } => departures.seconds() + arrivals.seconds(),
        _ => 0.0,
    };
    answer.report.seconds = exact_weights + started.elapsed().as_secs_f64();
    Ok(answer)
}
