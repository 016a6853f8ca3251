//! The check that sets a status. It calls no solver and believes nothing that one says.

mod repair;
mod reversible;
mod rows;
mod scaling;

pub use scaling::assess;
pub(crate) use scaling::assess_rows;
