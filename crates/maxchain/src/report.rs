//! The figures of an answer, without its matrix.

use std::borrow::Cow;
use std::fmt;

use maxchain_model::Reduction;
use serde::{Deserialize, Serialize};

use crate::{Certificate, Model, Moves, Relation, States};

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
    /// K of every move, if cross-validation preferred that to the uniform walk.
    pub flat_kernel: Option<f64>,
    /// Whether detailed balance was asked for.
    #[serde(default)]
    pub reversible: bool,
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
    /// Σ π P log(P/K), the distance from the prior K for each step. With no prior it is minus the
    /// entropy rate, or with counts the distance from the uniform walk.
    pub objective: Option<f64>,
    /// With counts or departures, the sum of all visits in their unit.
    pub total: Option<f64>,
    /// The worst relative miss of a constraint at one state.
    pub residual: Option<f64>,
    /// The distance between the objective and its dual bound.
    pub gap: Option<f64>,
    /// A bound on the error of any entry or weight, beside its own size.
    pub error: Option<f64>,
    /// Whether the verdict is proven in exact arithmetic. If not, it holds to the tolerance.
    pub exact: Option<bool>,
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
    /// The states in parts of the graph that no count reaches. They are given no traffic.
    #[serde(default)]
    pub unreached: States,
    /// The rows of a table that missed 1 by rounding in print, and were rescaled.
    pub rescaled: States,
    /// The classes that share the greatest entropy rate, if several do.
    pub ties: Option<usize>,
    /// A lower and an upper bound on the Perron root λ of a Parry chain's graph.
    pub perron_root: Option<[f64; 2]>,
    /// How near soft weights, counts or arrivals came.
    pub achieved: Option<Achieved>,
    /// How well the chosen softness predicts values that were held out.
    pub validation: Option<Validation>,
    /// Each mean that was limited.
    #[serde(default)]
    pub means: Vec<Mean>,
    /// The moves that are at a bound or the floor, if there is one.
    pub binding: Option<Binding>,
    /// What makes the problem infeasible.
    pub certificate: Option<Certificate>,
    /// The method's steps.
    pub iterations: usize,
    /// Everything between the parsed input and the checked answer.
    pub seconds: f64,
}

/// What soft weights, counts or arrivals led to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Achieved {
    /// The law, over all states.
    pub weights: Vec<f64>,
    /// Σ x log(x/c) − x + c over the wanted values c, for each step: for weights, the relative entropy.
    pub divergence: f64,
    /// The values that moved most, the greatest move first.
    pub moved_most: Vec<Shift>,
}

/// One weight or count, as wanted and as achieved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shift {
    /// The state's label.
    pub state: String,
    /// For a count on a move from that state, where it leads.
    pub to: Option<String>,
    /// The count, or the share of the wanted weights.
    pub wanted: f64,
    /// What the chain makes of it.
    pub achieved: f64,
}

/// A mean cost, as limited and as achieved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mean {
    /// The name of the cost.
    pub cost: String,
    /// How the mean was to compare with the limit.
    pub relation: Relation,
    /// The limit.
    pub limit: f64,
    /// The chain's mean.
    pub achieved: f64,
    /// The entropy that one more unit of the limit would buy, in nats a step. `None` at the very
    /// edge of what is possible, where it has no finite value.
    pub multiplier: Option<f64>,
}

/// The moves, out of visited states, that are at a limit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// Those at their least value, or on the floor.
    pub at_least: Moves,
    /// Those at their greatest.
    pub at_greatest: Moves,
}

/// How well values that were held out of the fit are predicted, at the softness that was chosen.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// How many values were held out, a fold at a time.
    pub held_out: usize,
    /// The root-mean-square error of their predictions, in the unit of the values.
    pub error: f64,
    /// The same for the mean of the other values, as the prediction of each.
    pub error_of_mean: f64,
}

impl Report {
    /// From h(Z). Without the paper's `table` the chain is all labyrinth, and the three are one number.
    pub(crate) fn set_entropies(&mut self, table: Option<&Reduction>, h_z: f64) {
        let of_table = |table: &Reduction| {
            let entropies = table.entropies(h_z);
            [h_z, entropies.h_prime, entropies.h_x]
        };
        [self.h_z, self.h_prime, self.entropy_rate] = table.map_or([h_z; 3], of_table).map(finite);
        self.gamma.get_or_insert(1.0);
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
