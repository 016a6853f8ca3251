//! Completes a partially known stationary Markov chain by maximum entropy, with certified verdicts.
//!
//! State what is known as a [`Problem`] and call [`solve`]. The [`Answer`] is an optimal chain, a
//! proof that there is none, or a stop that says why; an independent checker sets which.
//!
//! ```
//! use maxchain::nalgebra::DMatrix;
//! use maxchain::{Options, Problem, solve};
//!
//! // Three states that may move anywhere but to themselves, visited in the ratio 3 : 4 : 5.
//! let moves = DMatrix::from_fn(3, 3, |from, to| f64::from(from != to));
//! let problem = Problem::from_graph(&moves, &[3.0, 4.0, 5.0])?;
//! let answer = solve(&problem, &Options::default())?;
//! let chain = answer.chain().expect("these weights are feasible");
//! assert!((chain.get(0, 1) - 1.0 / 3.0).abs() < 1e-9);
//! # Ok::<(), maxchain::Error>(())
//! ```
//!
//! | To | Call |
//! | --- | --- |
//! | complete a chain | [`solve`], [`solve_many`] |
//! | learn whether a completion exists | [`feasibility`] |
//! | learn how far each entry could vary | [`ranges()`] |
//! | recheck a saved answer | [`verify`] |
//! | race the methods | [`compare`] |
//! | get the paper's D and b | [`system`] |
//! | study a finished chain | [`analyze`], [`analyze_only`], [`dynamics`] |
//! | draw a sample path | [`simulate`], [`observed`] |
//! | go from observed paths to a table, or to a chain | [`estimate`], [`estimate_complete`] |
//! | read and write files | [`formats`], [`Answer::save`], [`Batch`] |
//!
//! The library never prints: it speaks through the `log` crate.

mod answer;
mod certificate;
mod compare;
mod completion;
mod error;
mod explain;
mod figures;
mod named;
mod optimum;
mod options;
mod picture;
mod prepared;
mod ranges;
mod recheck;
mod report;
mod save;
mod softness;
mod solve;
mod stored;
mod verdict;
mod verify;
mod whole_chain;
mod words;

pub use answer::{Answer, Multipliers, Outcome, Refutation, Witness};
pub use certificate::{Attainable, Certificate, Change, Culprit, Fact};
pub use compare::{Comparison, compare};
pub use completion::{Completion, estimate_complete};
pub use error::Error;
pub use maxchain_dynamics as dynamics;
pub use maxchain_dynamics::{
    Analysis, AnalysisOptions, Construction, Estimate, Figure, Figures, SimulationOptions, analyze,
    analyze_only, estimate, observed, simulate,
};
pub use maxchain_feasibility::{Backend, Farkas, Flow, Proof, Test};
pub use maxchain_maxent::{Method, Sample};
pub use maxchain_model::{
    Assume, Chain, Graph, IntoNumber, Labels, Labyrinth, Model, Number, PartialChain, Problem,
    Relation, Setting, System, Weights,
};
pub use maxchain_numerics::{Control, Pattern, Progress, Sparse, Stop, Wide};
pub use nalgebra;
pub use nalgebra_sparse;
pub use named::{Moves, States};
pub use options::Options;
pub use ranges::{Range, Ranges, ranges};
pub use report::{Achieved, Binding, Mean, Report, Shift, Status, Validation};
pub use save::{Batch, Format};
pub use solve::{feasibility, solve, solve_many, system};
pub use verify::verify;

/// Readers and writers of the files that the program takes.
pub mod formats {
    pub use maxchain_formats::{
        Columns, Error, GraphOptions, Matrix, NotAChain, ObservedPath, PartialChainFile,
        PathStates, columns, extension, facts, finished_chain, is_unknown, parse_number,
        parse_paths, read_chain, read_chain_with, read_graph, read_labyrinth, read_partial_chain,
        read_path, read_paths, read_template, weight_columns, write_dot, write_edge_list,
        write_flows, write_matrix_market, write_moves, write_path, write_table,
    };
}

/// The parts of problems and chains that few callers need, and the limits on their size.
pub mod model {
    pub use maxchain_maxent::presolve::Hypotheses;
    pub use maxchain_model::{
        Blocks, ByMove, ByState, Cost, Entries, Error, Facts, MeanCost, Open, RankOne, Reduction,
        Softness, Source, Spelling, Violation, VisibleLaw, Visits, limits, objective,
    };
}
