//! Sparse kernels, exact integers and linear solves. Nothing here knows about Markov chains.

pub mod balance;
pub mod components;
mod control;
pub mod directed;
mod elimination;
pub mod exact;
pub mod foreign;
pub mod forest;
pub mod kernel;
pub mod laplacian;
pub mod layers;
mod long_float;
pub mod lu;
mod m_matrix;
pub mod parallel;
mod pattern;
pub mod perron;
mod real;
pub mod routing;
mod row_flow;
mod sparse;
mod sum;
mod survey;
mod wide;

pub use control::{Control, Progress, Stop};
pub use long_float::LongFloat;
pub use pattern::Pattern;
pub use real::{Field, Real};
pub use row_flow::RowFlow;
pub use sparse::Sparse;
pub use sum::{CompensatedSum, compensated_sum, dot, greatest_magnitude, pairwise_sum, sum_over};
pub use wide::Wide;

/// The `values` at some `places`.
pub fn pick<T: Copy>(values: &[T], places: &[u32]) -> impl Iterator<Item = T> + Clone {
    places.iter().map(|&place| values[place as usize])
}

/// Marks an absent index in a `u32` array.
pub const NONE: u32 = u32::MAX;
