//! The questions that can be asked.

use std::fmt;
use std::str::FromStr;

use maxchain_model::words::by_name;
use maxchain_model::{Graph, Labels, Labyrinth, PartialChain, Weights};
use maxchain_numerics::Sparse;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::require;

/// What is known about a chain. Cheap to clone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Problem {
    /// A transition table with unknown entries, and the hypotheses to complete it under.
    Partial(PartialChain, Assume),
    /// Allowed moves, perhaps with a prior, and the stationary weights to meet.
    Labyrinth(Labyrinth),
    /// The same with weights that are only wanted: maximise h − λ·KL(law ‖ weights), for this λ > 1.
    Soft(Labyrinth, f64),
    /// Allowed moves and no weights: the Parry chain.
    Parry(Graph),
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

/// The kind of a [`Problem`], as a [`Report`](crate::Report) names it.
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
    /// [`Problem::Labyrinth`].
    #[default]
    Labyrinth,
    /// [`Problem::Soft`].
    Soft,
    /// [`Problem::Parry`].
    Parry,
}

impl Problem {
    /// A table in which NaN is unknown, under the paper's hypotheses. States are labelled from 0.
    ///
    /// `table` is a [`Sparse`], or a reference to a dense or compressed nalgebra matrix.
    pub fn from_table(table: impl Into<Sparse>) -> Result<Self, Error> {
        let table = table.into();
        Ok(PartialChain::from_matrix(Labels::counted(0, table.rows()), &table)?.into())
    }

    /// The moves where `graph` is not zero, with stationary `weights` up to scale. States are
    /// labelled from 0.
    pub fn from_graph(graph: impl Into<Sparse>, weights: &[f64]) -> Result<Self, Error> {
        Ok(Labyrinth::new(moves_of(graph.into())?, Weights::from_f64(weights)?)?.into())
    }

    /// As [`from_graph`](Self::from_graph), but the answer is the chain nearest to `prior` in
    /// relative entropy.
    pub fn from_prior(prior: impl Into<Sparse>, weights: &[f64]) -> Result<Self, Error> {
        let prior = prior.into();
        let graph = Graph::with_prior(Labels::counted(0, prior.rows()), prior)?;
        Ok(Labyrinth::new(graph, Weights::from_f64(weights)?)?.into())
    }

    /// The moves where `graph` is not zero, with the weights left free.
    pub fn parry(graph: impl Into<Sparse>) -> Result<Self, Error> {
        Ok(Self::Parry(moves_of(graph.into())?))
    }

    /// The same table under other hypotheses.
    pub fn assuming(self, assume: Assume) -> Result<Self, Error> {
        match self {
            Self::Partial(table, _) => Ok(Self::Partial(table, assume)),
            _ if assume == Assume::Paper => Ok(self),
            _ => Err(Error::Usage(
                "--assume needs a table: a graph has no visible states to assume anything about"
                    .into(),
            )),
        }
    }

    /// The same graph with its weights wanted, at a `strength` above 1, instead of required.
    pub fn soft(self, strength: f64) -> Result<Self, Error> {
        if !(strength > 1.0 && strength.is_finite()) {
            return Err(maxchain_model::Error::BadStrength(strength).into());
        }
        let message = match self {
            Self::Labyrinth(labyrinth) | Self::Soft(labyrinth, _) => {
                return Ok(Self::Soft(labyrinth, strength));
            }
            Self::Partial(..) => {
                "--soft needs a graph with weights; for a table, --assume h1 frees the hidden weights"
            }
            Self::Parry(_) => "--soft needs weights to aim for, and --parry has none",
        };
        Err(Error::Usage(message.into()))
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        match self {
            Self::Partial(table, _) => table.labels(),
            Self::Labyrinth(labyrinth) | Self::Soft(labyrinth, _) => labyrinth.labels(),
            Self::Parry(graph) => graph.labels(),
        }
    }

    /// The allowed moves, unless the problem is a table.
    pub fn graph(&self) -> Option<&Graph> {
        match self {
            Self::Partial(..) => None,
            Self::Labyrinth(labyrinth) | Self::Soft(labyrinth, _) => Some(labyrinth.graph()),
            Self::Parry(graph) => Some(graph),
        }
    }

    /// The kind of problem.
    pub fn model(&self) -> Model {
        match self {
            Self::Partial(_, Assume::Paper) => Model::Paper,
            Self::Partial(_, Assume::H1) => Model::H1,
            Self::Partial(_, Assume::None) => Model::None,
            Self::Labyrinth(_) => Model::Labyrinth,
            Self::Soft(..) => Model::Soft,
            Self::Parry(_) => Model::Parry,
        }
    }
}

fn moves_of(matrix: Sparse) -> Result<Graph, Error> {
    require(
        !matrix.values().iter().any(|value| value.is_nan()),
        "a graph holds NaN, which is neither a move nor the lack of one",
    )?;
    let (moves, _) = matrix.without_zeros().into_parts();
    Ok(Graph::new(Labels::counted(0, moves.rows()), moves)?)
}

impl From<PartialChain> for Problem {
    fn from(table: PartialChain) -> Self {
        Self::Partial(table, Assume::Paper)
    }
}

impl From<Labyrinth> for Problem {
    fn from(labyrinth: Labyrinth) -> Self {
        Self::Labyrinth(labyrinth)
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
        f.pad(match self {
            Self::Paper => "a table under --assume paper",
            Self::H1 => "a table under --assume h1",
            Self::None => "a table under --assume none",
            Self::Labyrinth => "a graph with exact weights",
            Self::Soft => "a graph with --soft weights",
            Self::Parry => "a graph with --parry",
        })
    }
}
