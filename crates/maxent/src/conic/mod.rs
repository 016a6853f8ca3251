//! The exponential-cone program, solved by Clarabel (Goulart and Chen 2024).
//!
//! It is posed as the [dual] of the entropy problem, which is smaller than the primal and has the
//! logarithms that define the chain among its variables.

mod constraints;
mod dual;
mod program;
mod transport;

use maxchain_numerics::Stop;

pub(crate) use constraints::solve;
pub(crate) use transport::log_beta;

/// Why there is no point to judge.
pub(crate) fn diverged() -> Stop {
    Stop::Stalled("Clarabel's iterates diverged".into())
}
