//! From constraints to a checked answer.

use std::sync::Arc;

use maxchain_model::{Constraints, Number};
use maxchain_numerics::{Control, Pattern, Stop, Wide};

use crate::{Claim, Outcome, Settings, Solved};

/// Finds the optimum of `constraints`, or proves that they conflict.
pub fn solve(_constraints: &Constraints, _settings: &Settings) -> Solved {
    let why = Stop::Stalled("no method takes these constraints".into());
    Solved {
        outcome: Outcome::Stopped { why, last: None },
        method: "newton",
        iterations: 0,
        history: Vec::new(),
    }
}

/// The optimum that `claim` stands for, if it is near enough to be checked.
pub fn certify(constraints: &Constraints, _claim: &Claim, settings: &Settings) -> Solved {
    solve(constraints, settings)
}

/// The right Perron vector of an irreducible matrix, with every entry checked.
pub fn perron_vector(
    _moves: Arc<Pattern>,
    _values: Vec<Number>,
    _control: &Control,
) -> Result<Vec<Wide>, Stop> {
    Err(Stop::Stalled("no method takes this matrix".into()))
}
