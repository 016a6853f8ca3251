//! The check that sets a status. It calls no solver and believes nothing that one says.

mod error;
mod facts;
mod form;
mod general;
mod repair;
mod reversible;
mod rows;
mod scaling;

pub use facts::residual;
pub(crate) use general::{Candidate, assess as assess_general};
pub use scaling::assess;
pub(crate) use scaling::assess_rows;
