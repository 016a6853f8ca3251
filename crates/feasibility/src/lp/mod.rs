//! The verdict by linear programming: D·p = b itself, or its Farkas dual (15)–(17).
//!
//! Either program yields an approximate P̂ and an approximate (u, v), one as its solution and the
//! other as its multipliers. Neither is believed until it has been made exact and checked.

mod backend;
mod certify;
mod programs;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use maxchain_model::Transport;
use maxchain_model::words::by_name;
use maxchain_numerics::Control;
use serde::{Deserialize, Serialize};

pub use backend::Backend;
use programs::Constraints;

use crate::{Verdict, decide};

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
    let solve = match test {
        Test::Auto | Test::Flow => return decide(transport, None, control),
        Test::Lp => Constraints::solve_primal,
        Test::Farkas => Constraints::solve_farkas,
    };
    backend
        .check_size(transport.moves(), control)
        .and_then(|()| solve(&Constraints::new(transport), backend, control))
        .and_then(|answer| certify::verdict(transport, &answer, control))
        .unwrap_or_else(Verdict::Stopped)
}
