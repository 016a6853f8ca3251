//! The problems that maxchain solves: validated once, then immutable.

mod error;
mod graph;
mod labels;
mod labyrinth;
pub mod limits;
mod number;
mod transport;
mod weights;

pub use error::Error;
pub use graph::Graph;
pub use labels::Labels;
pub use labyrinth::Labyrinth;
pub use number::Number;
pub use transport::Transport;
pub use weights::Weights;
