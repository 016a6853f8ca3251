//! Decides whether any flow meets a set of [`Constraints`].

mod evidence;

use maxchain_model::Constraints;
use maxchain_numerics::Control;

pub use evidence::{Attainable, Clash, Conflict, Decision, Face, Hint, Proof, Witness};

use crate::{Backend, Flaw, Test};

/// Decides `constraints` exactly, where that is affordable.
pub fn decide_constraints(constraints: &Constraints, _: Option<Hint>, _: &Control) -> Decision {
    Decision::Open(constraints.clone())
}

/// Decides `constraints` by the given test.
pub fn decide_constraints_by(
    constraints: &Constraints,
    _: Test,
    _: Backend,
    control: &Control,
) -> Decision {
    decide_constraints(constraints, None, control)
}

/// The conflict that a diverging solver's multipliers prove, if they prove one.
pub fn refute(_: &Constraints, _log_beta: &[f64], _mean_multipliers: &[f64]) -> Option<Conflict> {
    None
}

/// Confirms that the potential of a proof falls.
pub fn check_conflict(_: &Constraints, _: &Proof) -> Result<Conflict, Flaw> {
    Err(Flaw::NotViolated)
}

/// Confirms that a witness meets the constraints, and says whether only up to rounding.
pub fn check_witness(_: &Constraints, _: &Witness) -> Result<bool, Flaw> {
    Err(Flaw::Malformed("it cannot be checked"))
}
