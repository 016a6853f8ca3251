//! Every file that maxchain reads or writes. `docs/formats.md` describes the formats.
//!
//! A file gives what its author meant or an [`Error`] with its name, line and cause. Whatever a
//! reader skips or adjusts is reported through `log::warn!`.

mod chain;
pub mod columns;
mod edge_list;
mod error;
pub mod facts;
mod graph;
mod grid;
mod json;
mod label;
mod matrix_market;
mod number;
mod partial;
mod path;
pub mod picture;
mod problem;
mod published;
mod settings;
mod source;
mod table;
mod weights;
mod write;

pub use chain::{NotAChain, finished_chain, read_chain, read_chain_with};
pub use columns::Columns;
pub use error::Error;
pub use graph::{GraphOptions, read_graph, read_labyrinth};
pub use json::read_json;
pub use number::parse_number;
pub use partial::{PartialChainFile, read_partial_chain, read_template};
pub use path::{ObservedPath, PathStates, parse_paths, read_path, read_paths, write_path};
pub use source::extension;
pub use table::is_unknown;
pub use weights::weight_columns;
pub use write::{
    Matrix, Range, Staged, write_dot, write_edge_list, write_flows, write_matrix_market,
    write_moves, write_ranges, write_table,
};

type Result<T> = std::result::Result<T, Error>;
