//! What can be known of a chain, beside its moves. [`Problem`](crate::Problem) checks and holds it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use maxchain_numerics::Sparse;
use serde::{Deserialize, Serialize};

use crate::words::by_name;
use crate::{Number, Relation, Setting, Weights};

/// Values for some states, ascending.
pub type ByState = Arc<[(u32, Number)]>;
/// Values for some moves (from, to), ascending.
pub type ByMove<T = Number> = Arc<[((u32, u32), T)]>;

/// Independent facts. The default is that nothing is known.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Facts {
    /// How often states are visited, or moves made.
    pub visits: Visits,
    /// Whether those visits are required, or only wanted.
    pub softness: Softness,
    /// The prior of a table. A graph holds its own.
    pub prior: Option<Arc<Sparse>>,
    /// The least and the greatest that some entries of P may be.
    pub bounds: ByMove<[Number; 2]>,
    /// The least that any entry to be found may be.
    pub floor: Option<Number>,
    /// Limits on mean costs.
    pub means: Vec<MeanCost>,
    /// Detailed balance: J = Jᵗ.
    pub reversible: bool,
}

/// What is known of how often states are visited. The kinds exclude one another.
#[derive(Clone, Debug, Default)]
pub enum Visits {
    /// Nothing.
    #[default]
    Free,
    /// Every state's stationary weight, up to scale.
    Every(Weights),
    /// The stationary probabilities of some states.
    Known(ByState),
    /// Counts in any one unit, whose total is not known.
    Counts {
        /// At some states.
        states: ByState,
        /// On some moves.
        moves: ByMove,
    },
    /// The row and column sums of the flow, in place of stationarity.
    Margins {
        /// The row sums.
        departures: Weights,
        /// The column sums, in the same unit and with the same total.
        arrivals: Weights,
        /// That total in the user's unit.
        total: f64,
    },
}

/// How firmly weights, counts or arrivals are held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Softness {
    /// They must be met.
    #[default]
    Hard,
    /// Where c is given, x costs λ (x log(x/c) − x + c), for this λ > 0.
    Strength(f64),
    /// The same, with λ chosen by cross-validation.
    Auto,
}

/// What each step costs. Whatever is not listed costs 0.
#[derive(Clone, Debug)]
pub enum Cost {
    /// Paid on leaving a state.
    ByState(ByState),
    /// Paid on making a move.
    ByMove(ByMove),
}

/// A limit on the mean of a cost over the steps of the chain.
#[derive(Clone, Debug)]
pub struct MeanCost {
    /// The cost's name.
    pub name: String,
    /// The cost.
    pub cost: Cost,
    /// How the mean compares with the value.
    pub relation: Relation,
    /// The limit.
    pub value: Number,
}

/// The hypotheses under which a table is completed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Assume {
    /// H1 and H2, which fix every stationary weight.
    #[default]
    Paper,
    /// H1 alone: every hidden state leaves by the visible states' stationary law.
    H1,
    /// Nothing: any entry and any weight may be known or unknown.
    None,
}

/// The kind of a [`Problem`](crate::Problem), as a report names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Model {
    /// A table under [`Assume::Paper`].
    Paper,
    /// A table under [`Assume::H1`].
    H1,
    /// A table under [`Assume::None`].
    None,
    /// A graph with every weight required.
    #[default]
    Labyrinth,
    /// A graph with every weight wanted.
    Soft,
    /// A graph with free weights.
    Parry,
    /// A graph with some weights.
    KnownWeights,
    /// A graph with counts.
    Counts,
    /// A graph with departures and arrivals.
    Margins,
}

impl Visits {
    /// The setting that states this.
    pub fn setting(&self) -> Setting {
        match self {
            Self::Free => Setting::Parry,
            Self::Every(_) => Setting::Stationary,
            Self::Known(_) => Setting::KnownWeights,
            Self::Counts { states, .. } if states.is_empty() => Setting::LinkCounts,
            Self::Counts { .. } => Setting::Counts,
            Self::Margins { .. } => Setting::Departures,
        }
    }
}

impl Facts {
    /// Whether there is a bound, a floor, a mean or detailed balance.
    pub fn constrains_moves(&self) -> bool {
        !self.bounds.is_empty() || self.floor.is_some() || !self.means.is_empty() || self.reversible
    }
}

impl Assume {
    /// Every choice.
    pub const ALL: [Self; 3] = [Self::Paper, Self::H1, Self::None];

    /// The name in options.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper",
            Self::H1 => "h1",
            Self::None => "none",
        }
    }
}

impl FromStr for Assume {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(name, &Self::ALL, Self::name)
    }
}

impl Model {
    /// Whether the problem was a table, as opposed to a graph.
    pub fn is_table(self) -> bool {
        matches!(self, Self::Paper | Self::H1 | Self::None)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let under = |assume| format!("a table under {}", Setting::Assume(assume));
        f.pad(&match self {
            Self::Paper => under(Assume::Paper),
            Self::H1 => under(Assume::H1),
            Self::None => under(Assume::None),
            Self::Labyrinth => "a graph with exact weights".into(),
            Self::Soft => format!("a graph with weights and {}", Setting::Soft),
            Self::Parry => format!("a graph with {}", Setting::Parry),
            Self::KnownWeights => "a graph with some known weights".into(),
            Self::Counts => "a graph with counts".into(),
            Self::Margins => "a graph with departures and arrivals".into(),
        })
    }
}

impl Relation {
    /// `<=`, `=` or `>=`.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::AtMost => "<=",
            Self::Equal => "=",
            Self::AtLeast => ">=",
        }
    }
}

impl FromStr for Relation {
    type Err = String;

    fn from_str(symbol: &str) -> Result<Self, String> {
        let all = [Self::AtMost, Self::Equal, Self::AtLeast];
        by_name(&symbol.replace("==", "="), &all, Self::symbol)
    }
}
