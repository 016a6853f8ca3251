//! The facts that make a problem infeasible, as a report names them.

use serde::{Deserialize, Serialize};

use crate::States;

/// What makes a problem infeasible. Weights are shares of the labyrinth's visits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Certificate {
    /// Some states outweigh all the states they lead to.
    Overloaded {
        /// The set S.
        overloaded: States,
        /// N(S).
        successors: States,
        /// π̂(S).
        weight: f64,
        /// π̂(S) − π̂(N(S)).
        deficit: f64,
    },
    /// Some states outweigh all the states that lead to them.
    Starved {
        /// The set.
        starved: States,
        /// The states that lead to it.
        predecessors: States,
        /// The set's weight.
        weight: f64,
        /// Its weight less that of its predecessors.
        deficit: f64,
    },
    /// A function of the state falls on average in every chain that meets the facts, which no
    /// stationary chain allows.
    Drift {
        /// The states whose known weights would have to be lower.
        too_heavy: States,
        /// The states whose known weights would have to be higher.
        too_light: States,
        /// The least that the function falls in one step.
        deficit: f64,
        /// Every fact that the proof uses.
        #[serde(default)]
        facts: Vec<Culprit>,
        /// What would do for one of the means, where that is known.
        #[serde(default)]
        attainable: Option<Attainable>,
    },
    /// No path returns to its start.
    Acyclic {
        /// Always true.
        acyclic: bool,
    },
    /// Two facts rule each other out directly, as a bound and a known entry can.
    Contradiction {
        /// Which, in words.
        contradiction: String,
    },
}

/// One of the facts that conflict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Culprit {
    /// Its kind.
    pub fact: Fact,
    /// The label of its state, those of its move's two ends, or the name of its cost.
    pub of: Vec<String>,
    /// The way in which it would have to change.
    pub should_be: Change,
}

/// A kind of fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its option")]
pub enum Fact {
    Weight,
    Count,
    Departures,
    Arrivals,
    KnownEntry,
    Bound,
    Floor,
    Mean,
    Reversible,
}

/// A way for a fact to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// A smaller value.
    Lower,
    /// A greater one.
    Higher,
    /// A limit that allows more.
    Looser,
}

/// The nearest that a mean can come to its limit while every other fact holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attainable {
    /// The name of the cost.
    pub cost: String,
    /// The extreme.
    pub value: f64,
    /// Whether it is the least possible mean, or else the greatest.
    pub is_least: bool,
    /// Whether the value is only a bound: no mean passes it, but none need reach it.
    #[serde(default)]
    pub is_bound: bool,
}

impl Certificate {
    /// An overloaded or starved set, and its neighbours.
    pub fn sets(&self) -> Option<(&States, &States)> {
        match self {
            Self::Overloaded {
                overloaded,
                successors,
                ..
            } => Some((overloaded, successors)),
            Self::Starved {
                starved,
                predecessors,
                ..
            } => Some((starved, predecessors)),
            _ => None,
        }
    }

    /// By how much the constraints are missed, where that has a size.
    pub fn deficit(&self) -> Option<f64> {
        match *self {
            Self::Overloaded { deficit, .. }
            | Self::Starved { deficit, .. }
            | Self::Drift { deficit, .. } => Some(deficit),
            Self::Acyclic { .. } | Self::Contradiction { .. } => None,
        }
    }
}
