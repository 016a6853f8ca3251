//! The solvers behind good_lp, chosen at run time.

use std::str::FromStr;

use clarabel::solver::{DefaultInfo, IPSolver};
use good_lp::{Constraint, Expression, ProblemVariables, SolverModel, Variable};
use maxchain_model::words::by_name;
use maxchain_numerics::foreign::{check_factorable, check_moves, supervise};
use maxchain_numerics::{Control, Pattern, Stop};
use serde::{Deserialize, Serialize};

use super::resumable::Resumable;

/// The simplex method's time grows with the square of the moves.
pub(super) const MICROLP_MOVES: usize = 50_000;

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
#[derive(Clone)]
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
        let point = match self {
            Self::Clarabel => by_clarabel(program, control),
            Self::Microlp => Resumable::solve(program, &control).map(|basis| basis.point()),
            #[cfg(feature = "highs")]
            Self::Highs => {
                let model = |problem| {
                    good_lp::highs(problem)
                        .set_option("primal_feasibility_tolerance", 1e-10)
                        .set_option("dual_feasibility_tolerance", 1e-10)
                };
                super::restarts::solve(model, &program, &control)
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

/// good_lp's own `solve` cannot be interrupted, and drops a last iterate that may well certify.
fn by_clarabel(program: Program, control: Control) -> Result<Point, String> {
    const TOLERANCE: f64 = 1e-13;
    let (count, constraints) = (program.constraints.len(), program.constraints);
    let mut model = good_lp::clarabel(program.problem.minimise(program.cost));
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
