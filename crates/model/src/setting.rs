//! The facts and options that messages name. Each interface spells them its own way.

use std::fmt;
use std::sync::OnceLock;

use crate::Assume;

/// Something that a user can state or choose. It displays as the program's interface spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after its option")]
pub enum Setting {
    Graph,
    Adjacency,
    Chain,
    Header(bool),
    Columns,
    Undirected,
    Stay,
    Prior,
    Assume(Assume),
    Stationary,
    KnownWeights,
    Parry,
    Counts,
    LinkCounts,
    Departures,
    Arrivals,
    Soft,
    SoftAuto,
    Bounds,
    Floor,
    Costs,
    Mean,
    Reversible,
    /// A solver, by its name.
    Method(&'static str),
    /// A test of feasibility, by its name.
    Test(&'static str),
    Backend,
    Tolerance,
    TimeLimit,
    MaxIterations,
    Threads,
    Complete,
}

/// How one interface spells a setting.
pub type Spelling = fn(Setting) -> String;

static SPELLING: OnceLock<Spelling> = OnceLock::new();

impl Setting {
    /// Makes every message and log record of this process use `spelling` in place of Rust's.
    /// As with a logger, the first call stands.
    pub fn spell_with(spelling: Spelling) {
        SPELLING.get_or_init(|| spelling);
    }

    fn in_rust(self) -> String {
        let capitalised = |name: &str| name[..1].to_uppercase() + &name[1..];
        match self {
            Self::Graph => "read_graph",
            Self::Adjacency => "GraphOptions::adjacency",
            Self::Chain => "read_chain",
            Self::Header(answer) => return format!("header: Some({answer})"),
            Self::Columns => "GraphOptions::columns",
            Self::Undirected => "Graph::undirected",
            Self::Stay => "Graph::with_stays",
            Self::Prior => "a prior",
            Self::Assume(assume) => return format!("Assume::{assume:?}"),
            Self::Stationary => ".stationary()",
            Self::KnownWeights => ".known_weights()",
            Self::Parry => "Problem::parry",
            Self::Counts => ".counts()",
            Self::LinkCounts => ".link_counts()",
            Self::Departures | Self::Arrivals => ".margins()",
            Self::Soft => ".soft()",
            Self::SoftAuto => ".soft_auto()",
            Self::Bounds => ".bounds()",
            Self::Floor => ".floor()",
            Self::Costs => ".move_costs() or .state_costs()",
            Self::Mean => ".mean()",
            Self::Reversible => ".reversible()",
            Self::Method(name) => {
                let name: String = name.split('-').map(capitalised).collect();
                return format!("Method::{name}");
            }
            Self::Test(name) => return format!("Test::{}", capitalised(name)),
            Self::Backend => "Options::backend",
            Self::Tolerance => "Options::tolerance",
            Self::TimeLimit => "Options::time_limit",
            Self::MaxIterations => "Options::max_iterations",
            Self::Threads => "Options::threads",
            Self::Complete => "estimate_complete",
        }
        .into()
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&SPELLING
            .get()
            .map_or(Self::in_rust as Spelling, |set| *set)(
            *self
        ))
    }
}
