//! Tests through the public API. They sit inside the crate to share fixtures with its unit tests.

mod analysis;
mod estimation;
pub mod fixtures;
mod section_4;
mod simulation;
mod spectrum;
