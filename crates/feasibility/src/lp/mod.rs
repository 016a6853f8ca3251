//! The verdict by linear programming: D·p = b itself, or its Farkas dual (15)–(17).
//!
//! Either program yields an approximate P̂ and an approximate (u, v), one as its solution and the
//! other as its multipliers. Neither is believed until it has been made exact and checked.

mod backend;
mod certify;
mod general;
mod programs;
pub(crate) mod ranges;
#[cfg(any(test, feature = "highs"))]
mod restarts;
mod resumable;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use maxchain_model::words::by_name;
use maxchain_model::{Constraints, Transport};
use maxchain_numerics::{Control, Stop};
use serde::{Deserialize, Serialize};

pub use backend::Backend;
use general::General;
use programs::{Answer, System};

use crate::facts::region::Region;
use crate::{Decision, Verdict, decide, decide_constraints};

type Solve = fn(&System, Backend, &Control) -> Result<Answer, Stop>;

/// A way to decide feasibility.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    /// The fastest, which is the maximum flow.
    #[default]
    Auto,
    /// An exact maximum flow. It always reaches a verdict.
    Flow,
    /// The linear program D·p = b, p ≥ 0, over the allowed moves.
    Lp,
    /// The Farkas dual (15)–(17), as a linear program of its own.
    Farkas,
}

impl Test {
    /// Every test.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Flow, Self::Lp, Self::Farkas];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Flow => "flow",
            Self::Lp => "lp",
            Self::Farkas => "farkas",
        }
    }

    fn program(self) -> Option<Solve> {
        match self {
            Self::Auto | Self::Flow => None,
            Self::Lp => Some(System::solve_primal),
            Self::Farkas => Some(System::solve_farkas),
        }
    }

    /// The test that runs when this one is asked for.
    #[must_use]
    pub fn resolved(self) -> Self {
        if self == Self::Auto { Self::Flow } else { self }
    }
}

impl FromStr for Test {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(name, &Self::ALL, Self::name)
    }
}

/// Decides `transport` by the given `test`. Only the linear programs use the `backend`.
///
/// They work in floating point, so they stop where their answer cannot be made exact: very near
/// the boundary of feasibility, or with weights over very many orders of magnitude.
pub fn decide_by(
    transport: &Transport,
    test: Test,
    backend: Backend,
    control: &Control,
) -> Verdict {
    let Some(solve) = test.program() else {
        return decide(transport, None, control);
    };
    let verdict = || {
        backend.check_size(transport.moves(), control)?;
        let system = System::of_transport(transport);
        certify::verdict(
            transport,
            &system,
            &solve(&system, backend, control)?,
            control,
        )
    };
    verdict().unwrap_or_else(Verdict::Stopped)
}

/// Decides `constraints` by the given `test`. Only the linear programs use the `backend`.
///
/// Their multipliers become an exact proof of a conflict. Otherwise their solution is the start of
/// the exact methods, which make it into a witness and find the face.
pub fn decide_constraints_by(
    constraints: &Constraints,
    test: Test,
    backend: Backend,
    control: &Control,
) -> Decision {
    let Some(solve) = test.program() else {
        return decide_constraints(constraints, None, control);
    };
    let decision = || {
        backend.check_size(&constraints.moves, control)?;
        let region = Region::new(constraints)?;
        let general = General::new(&region);
        general.decision(&region, &solve(&general.system, backend, control)?, control)
    };
    decision().unwrap_or_else(Decision::Stopped)
}
