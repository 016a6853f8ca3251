//! microlp, run in short slices so that it can be stopped, and kept so that it can start again warm.

use std::time::Duration;

use good_lp::SolverModel;
use maxchain_numerics::Control;
use microlp::{Error, Solution, SolveOptions, SolveOutcome, Variable};

use super::backend::{Point, Program};

const SLICE: Duration = Duration::from_millis(100);

/// An optimal basis.
pub(super) struct Resumable {
    solution: Solution,
    variables: Vec<Variable>,
}

impl Resumable {
    pub fn solve(program: Program, control: &Control) -> Result<Self, String> {
        let model = good_lp::microlp(program.problem.minimise(program.cost));
        let mut options = SolveOptions::default();
        options.time_limit = Some(SLICE);
        let first = model
            .with_all(program.constraints)
            .as_inner()
            .solve_with(options);
        let solution = finish(first, control)?;
        Ok(Self {
            variables: solution.iter().map(|(variable, _)| variable).collect(),
            solution,
        })
    }

    pub fn set_cost(mut self, column: usize, cost: f64, control: &Control) -> Result<Self, String> {
        let edited = self.solution.set_obj_coeff(self.variables[column], cost);
        self.solution = finish(edited, control)?;
        Ok(self)
    }

    /// Fixes a variable at a value, or frees it.
    pub fn fix(
        mut self,
        column: usize,
        value: Option<f64>,
        control: &Control,
    ) -> Result<Self, String> {
        let variable = self.variables[column];
        let edited = match value {
            Some(value) => self.solution.fix_var(variable, value),
            None => self.solution.unfix_var(variable).map(|freed| freed.0),
        };
        self.solution = finish(edited, control)?;
        Ok(self)
    }

    pub fn point(&self) -> Point {
        let prices = self.solution.duals().unwrap_or_default();
        Point {
            values: self.solution.iter().map(|(_, value)| value).collect(),
            multipliers: prices.iter().map(|price| -price).collect(),
        }
    }
}

fn finish(mut outcome: Result<SolveOutcome, Error>, control: &Control) -> Result<Solution, String> {
    let mut slice = 0;
    while outcome.as_ref().is_ok_and(|one| !one.is_optimal()) {
        slice += 1;
        control
            .step("linear program", slice, None)
            .map_err(|stop| stop.to_string())?;
        outcome = outcome.and_then(SolveOutcome::resume);
    }
    let solution = outcome.map_err(|error| error.to_string())?.into_solution();
    solution.map_err(|_| "it was interrupted".into())
}
