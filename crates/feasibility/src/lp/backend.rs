//! The solvers behind good_lp, chosen at run time.

use std::fmt::Display;
use std::str::FromStr;

use clarabel::solver::{DefaultInfo, IPSolver};
use good_lp::solvers::{DualValues, SolutionWithDual, WithTimeLimit};
use good_lp::{Constraint, Expression, ProblemVariables, Solution, SolverModel, Variable};
use maxchain_model::words::by_name;
use maxchain_numerics::foreign::{check_factorable, check_moves, supervise};
use maxchain_numerics::{Control, Pattern, Stop};
use serde::{Deserialize, Serialize};

/// The simplex method's time grows with the square of the moves.
const MICROLP_MOVES: usize = 50_000;

/// A linear-programming solver that was compiled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Backend {
    /// An interior-point method, for large problems.
    #[default]
    Clarabel,
    /// A simplex method, for small ones.
    Microlp,
    /// HiGHS, with the `highs` feature.
    #[cfg(feature = "highs")]
    Highs,
}

/// Minimise `cost` under `constraints`, each written as `=` or `≤`.
pub(super) struct Program {
    pub problem: ProblemVariables,
    pub variables: Vec<Variable>,
    pub cost: Expression,
    pub constraints: Vec<Constraint>,
}

/// What a solver ended with, whether or not it is the optimum.
pub(super) struct Point {
    pub values: Vec<f64>,
    /// How much the cost falls for each unit added to a constraint's right side.
    pub multipliers: Vec<f64>,
}

impl Backend {
    /// Every back end that was compiled in.
    pub const ALL: &[Self] = &[
        Self::Clarabel,
        Self::Microlp,
        #[cfg(feature = "highs")]
        Self::Highs,
    ];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clarabel => "clarabel",
            Self::Microlp => "microlp",
            #[cfg(feature = "highs")]
            Self::Highs => "highs",
        }
    }

    pub(super) fn check_size(self, moves: &Pattern, control: &Control) -> Result<(), Stop> {
        match self {
            Self::Microlp => check_moves(self.name(), moves.len(), MICROLP_MOVES),
            _ => check_factorable(self.name(), moves, control),
        }
    }

    pub(super) fn solve(self, program: Program, control: &Control) -> Result<Point, Stop> {
        let size = program.variables.len().max(program.constraints.len());
        let inner = control.clone();
        let point = supervise(size, control, move || self.run(program, inner));
        control.check().and(point)
    }

    fn run(self, program: Program, control: Control) -> Result<Point, Stop> {
        let Program {
            variables,
            constraints,
            ..
        } = program;
        let problem = program.problem.minimise(program.cost);
        let point = match self {
            Self::Clarabel => by_clarabel(good_lp::clarabel(problem), constraints, control),
            Self::Microlp => by_model(good_lp::microlp(problem), &variables, constraints, &control),
            #[cfg(feature = "highs")]
            Self::Highs => {
                let model = good_lp::highs(problem)
                    .set_option("primal_feasibility_tolerance", 1e-10)
                    .set_option("dual_feasibility_tolerance", 1e-10);
                by_model(model, &variables, constraints, &control)
            }
        };
        point.map_err(|error| Stop::Stalled(format!("{} failed: {error}", self.name())))
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(name, Self::ALL, Self::name)
    }
}

fn by_model<M>(
    mut model: M,
    variables: &[Variable],
    constraints: Vec<Constraint>,
    control: &Control,
) -> Result<Point, String>
where
    M: SolverModel<Error: Display, Solution: for<'a> SolutionWithDual<'a>> + WithTimeLimit,
{
    if let Some(left) = control.remaining() {
        model = model.with_time_limit(left.as_secs_f64());
    }
    let add = |constraint| model.add_constraint(constraint);
    let references: Vec<_> = constraints.into_iter().map(add).collect();
    let mut solution = model.solve().map_err(|error| error.to_string())?;
    let values = variables.iter().map(|&one| solution.value(one)).collect();
    let prices = solution.compute_dual();
    let multipliers = references.into_iter().map(|one| -prices.dual(one));
    Ok(Point {
        values,
        multipliers: multipliers.collect(),
    })
}

/// good_lp's own `solve` cannot be interrupted, and drops a last iterate that may well certify.
fn by_clarabel(
    mut model: good_lp::solvers::clarabel::ClarabelProblem,
    constraints: Vec<Constraint>,
    control: Control,
) -> Result<Point, String> {
    const TOLERANCE: f64 = 1e-13;
    let count = constraints.len();
    model
        .settings()
        .tol_feas(TOLERANCE)
        .tol_gap_abs(TOLERANCE)
        .tol_gap_rel(TOLERANCE)
        .static_regularization_constant(1e-11);
    let solver = model.with_all(constraints).try_into_solver();
    let mut solver = solver.map_err(|error| error.to_string())?;
    solver.set_termination_callback(move |info: &DefaultInfo<f64>| {
        let residual = info.res_primal.max(info.res_dual);
        let step = control.step("linear program", info.iterations as usize, Some(residual));
        step.is_err()
    });
    solver.solve();
    let mut solution = solver.solution;
    log::debug!(
        "clarabel: {} after {} iterations",
        solution.status,
        solution.iterations
    );
    // The variables' bounds come first among the constraints.
    let multipliers = solution.z.split_off(solution.z.len() - count);
    Ok(Point {
        values: solution.x,
        multipliers,
    })
}
