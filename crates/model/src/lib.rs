//! The problems that maxchain solves: validated once, then immutable.

mod chain;
mod constraints;
mod error;
mod graph;
mod hypotheses;
mod labels;
mod labyrinth;
pub mod limits;
mod number;
pub mod objective;
mod partial;
mod reduction;
mod support;
mod system;
mod transport;
mod validate;
mod violation;
mod weights;
pub mod words;

pub use chain::{Chain, RankOne};
pub use constraints::{Bound, Constraints, Kernel, KernelValues, Mean, Relation, Target};
pub use error::Error;
pub use graph::Graph;
pub use hypotheses::VisibleLaw;
pub use labels::Labels;
pub use labyrinth::Labyrinth;
pub use number::Number;
pub use partial::{Blocks, Entries, Open, PartialChain};
pub use reduction::Reduction;
pub use support::{Room, Support};
pub use system::System;
pub use transport::Transport;
pub use violation::Violation;
pub use weights::Weights;
