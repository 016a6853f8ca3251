//! The figures of an answer, without its matrix.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Model, States};

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The checker accepted the chain as the optimum.
    Optimal,
    /// A completion is proven to exist.
    Feasible,
    /// None is proven to exist.
    Infeasible,
    /// Nothing is proven.
    #[default]
    Stopped,
}

/// The object that `--json` prints. A field that does not apply is `None`, or `null`.
///
/// Entropies are in nats. If the status is `stopped`, the figures are those of the last iterate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How the call ended.
    pub status: Status,
    /// Why it stopped, if it did.
    pub reason: Option<String>,
    /// The method that ran.
    pub method: Cow<'static, str>,
    /// The kind of problem.
    pub model: Model,
    /// Whether the moves had a prior.
    pub prior: bool,
    /// λ, if the weights were soft.
    pub soft: Option<f64>,
    /// The number of states.
    pub states: usize,
    /// The number of states whose rows were to be found.
    pub hidden_states: usize,
    /// The entropy rate of the chain returned: h(X).
    pub entropy_rate: Option<f64>,
    /// h(Z), the entropy rate of the labyrinth's own chain.
    pub h_z: Option<f64>,
    /// H′, the part of h(X) that the moves between hidden states make.
    pub h_prime: Option<f64>,
    /// γ, the weight of the hidden states.
    pub gamma: Option<f64>,
    /// The worst relative miss of a constraint at one state.
    pub residual: Option<f64>,
    /// The distance between the objective and its dual bound.
    pub gap: Option<f64>,
    /// The residual and gap that were asked for.
    pub tolerance: Option<f64>,
    /// How many allowed moves no feasible chain uses.
    pub forced_zeros: Option<usize>,
    /// Whether some state never reaches some other.
    pub reducible: Option<bool>,
    /// Whether the weights balance only once raised, each by at most one part in 10¹².
    pub rounded: bool,
    /// The states of weight 0, given or found.
    pub zero_weight: States,
    /// The rows of a table that missed 1 by rounding in print, and were rescaled.
    pub rescaled: States,
    /// The classes that share the greatest entropy rate, if several do.
    pub ties: Option<usize>,
    /// A lower and an upper bound on the Perron root λ of a Parry chain's graph.
    pub perron_root: Option<[f64; 2]>,
    /// How near soft weights came.
    pub achieved: Option<Achieved>,
    /// What makes the problem infeasible.
    pub certificate: Option<Certificate>,
    /// The method's steps.
    pub iterations: usize,
    /// Everything between the parsed input and the checked answer.
    pub seconds: f64,
}

/// The stationary law that soft weights led to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Achieved {
    /// The law, over all states.
    pub weights: Vec<f64>,
    /// Its relative entropy from the wanted weights.
    pub divergence: f64,
    /// The states whose weights moved most, the greatest move first.
    pub moved_most: Vec<Shift>,
}

/// One state's weight, as wanted and as achieved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shift {
    /// The state's label.
    pub state: String,
    /// Its share of the wanted weights.
    pub wanted: f64,
    /// Its stationary probability.
    pub achieved: f64,
}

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
    /// A function of the state falls on average however the table is filled in, which no
    /// stationary chain allows.
    Drift {
        /// The states whose known weights would have to be lower.
        too_heavy: States,
        /// The states whose known weights would have to be higher.
        too_light: States,
        /// The least that the function falls in one step.
        deficit: f64,
    },
    /// No path returns to its start.
    Acyclic {
        /// Always true.
        acyclic: bool,
    },
}

impl Report {
    /// A graph is all labyrinth, so h(X), h(Z) and H′ are one number.
    pub(crate) fn set_whole_chain_hidden(&mut self) {
        (self.h_z, self.h_prime, self.gamma) = (self.entropy_rate, self.entropy_rate, Some(1.0));
    }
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
            Self::Drift { .. } | Self::Acyclic { .. } => None,
        }
    }

    /// By how much the constraints are missed, where that has a size.
    pub fn deficit(&self) -> Option<f64> {
        match *self {
            Self::Overloaded { deficit, .. }
            | Self::Starved { deficit, .. }
            | Self::Drift { deficit, .. } => Some(deficit),
            Self::Acyclic { .. } => None,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Optimal => "optimal",
            Self::Feasible => "feasible",
            Self::Infeasible => "infeasible",
            Self::Stopped => "stopped",
        })
    }
}

/// JSON has no NaN or infinity, so a figure that could not be measured is left out.
pub(crate) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
