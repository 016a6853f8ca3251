//! Decides whether a transport problem has a solution, with evidence either way.
//!
//! A solution exists exactly when no set of rows outweighs its successors (Hall, Gale). The evidence
//! is a [`Flow`] or an [`Obstruction`], and [`check_flow`] and [`check_obstruction`] confirm it in
//! exact arithmetic before any [`Verdict`] is returned.
//!
//! Weights often balance in the user's mind and not in binary. So a problem is infeasible only if
//! some set outweighs its successors, or its predecessors, by more than a factor 1 + 10⁻¹². Between
//! that and exact balance it is feasible *up to rounding*: a flow exists whose sums are raised by at
//! most that factor.
//!
//! [`decide_constraints`] does the same for any set of facts: some weights, counts, bounds and means.
//! Its evidence is a [`Witness`] or a [`Proof`]. [`ranges`] finds how far each entry can vary.

mod check;
mod evidence;
mod explain;
mod facts;
mod flow;
mod forced;
mod lp;
mod push_relabel;
pub mod ranges;
mod repair;
mod start;

pub use check::{Flaw, check_flow, check_obstruction};
pub use evidence::{Farkas, Feasible, Flow, Obstruction, Side, Verdict};
pub use facts::{
    Attainable, Clash, Conflict, Decision, Face, Hint, Proof, Refuter, Witness, check_conflict,
    check_witness, decide_constraints, refute, sharpen,
};
pub use flow::decide;
pub use forced::forced_zeros;
pub use lp::{Backend, Test, decide_by, decide_constraints_by};
pub use repair::repair;

/// Sums may be raised by one part in this many to make up for rounding.
pub const ROUNDING_PARTS: i64 = 1_000_000_000_000;
