//! Every file that maxchain reads or writes. `docs/formats.md` describes the formats.
//!
//! A file gives what its author meant or an [`Error`] with its name, line and cause. Whatever a
//! reader skips or adjusts is reported through `log::warn!`.

mod chain;
mod edge_list;
mod error;
mod graph;
mod json;
mod label;
mod matrix_market;
mod number;
mod partial;
mod path;
pub mod picture;
mod problem;
mod source;
mod square;
mod table;
mod weights;
mod write;

pub use chain::read_chain;
pub use error::Error;
pub use graph::{GraphOptions, read_graph, read_labyrinth};
pub use json::read_json;
pub use number::parse_number;
pub use partial::{PartialChainFile, read_partial_chain, read_template};
pub use path::{read_path, write_path};
pub use source::extension;
pub use table::is_unknown;
pub use write::{Matrix, Staged, write_dot, write_edge_list, write_matrix_market, write_table};

type Result<T> = std::result::Result<T, Error>;
