//! A solver that has a time limit but cannot be interrupted or resumed, as HiGHS is through good_lp.
//!
//! It is started afresh with ever longer limits, so a job that is cancelled ends within a few times
//! as long as it has run.

use std::fmt::Display;
use std::time::{Duration, Instant};

use good_lp::solvers::{DualValues, SolutionStatus, SolutionWithDual, WithTimeLimit};
use good_lp::variable::UnsolvedProblem;
use good_lp::{Solution, SolverModel};
use maxchain_numerics::Control;

use super::backend::{Point, Program};

const FIRST_LIMIT: Duration = Duration::from_secs(2);
const GROWTH: u32 = 4;

pub(super) fn solve<M>(
    model: impl Fn(UnsolvedProblem) -> M,
    program: &Program,
    control: &Control,
) -> Result<Point, String>
where
    M: SolverModel<Error: Display, Solution: for<'a> SolutionWithDual<'a>> + WithTimeLimit,
{
    let mut allowed = FIRST_LIMIT;
    loop {
        control.check().map_err(|stop| stop.to_string())?;
        let limit = control
            .remaining()
            .map_or(allowed, |left| left.min(allowed));
        let (copy, start) = (program.clone(), Instant::now());
        let mut model =
            model(copy.problem.minimise(copy.cost)).with_time_limit(limit.as_secs_f64());
        let add = |constraint| model.add_constraint(constraint);
        let references: Vec<_> = copy.constraints.into_iter().map(add).collect();
        match model.solve() {
            Ok(mut solution) if !matches!(solution.status(), SolutionStatus::TimeLimit) => {
                let values = copy
                    .variables
                    .iter()
                    .map(|&one| solution.value(one))
                    .collect();
                let prices = solution.compute_dual();
                let multipliers = references
                    .into_iter()
                    .map(|one| -prices.dual(one))
                    .collect();
                return Ok(Point {
                    values,
                    multipliers,
                });
            }
            Err(error) if start.elapsed() < limit => return Err(error.to_string()),
            _ => allowed *= GROWTH,
        }
    }
}

#[test]
fn a_program_is_solved_unless_it_was_cancelled() {
    let mut problem = good_lp::ProblemVariables::new();
    let x = problem.add(good_lp::variable().min(0));
    let program = Program {
        problem,
        variables: vec![x],
        cost: -3 * x,
        constraints: vec![(2 * x).leq(1)],
    };
    let control = Control::default();
    let point = solve(good_lp::microlp, &program, &control).unwrap();
    assert_eq!((point.values, point.multipliers), (vec![0.5], vec![1.5]));
    control.cancel();
    assert!(solve(good_lp::microlp, &program, &control).is_err());
}
