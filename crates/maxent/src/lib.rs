//! Maximum-entropy solvers, and the check that judges them.
//!
//! [`scale`] solves the one scaling problem that labyrinths reduce to. Its solvers only propose a
//! vector β; [`assess`] sets the status.

mod alpha_beta;
mod auto;
mod bellman;
mod beta;
mod check;
mod conditions;
mod conic;
mod factors;
mod handover;
mod leaves;
mod newton;
mod outcome;
mod precision;
pub mod presolve;
mod restriction;
mod rivals;
mod scale;
mod settings;
mod stages;
mod start;
mod trace;
mod twins;

pub use auto::{certify, perron_vector, solve};
pub use check::{assess, residual};
pub use outcome::{Assessment, Claim, Outcome, Solution, Solved};
pub use scale::scale;
pub use settings::{ERROR_FACTOR, Method, Settings};
pub use trace::Sample;
