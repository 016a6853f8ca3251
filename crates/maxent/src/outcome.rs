//! What a solve returns.

use maxchain_feasibility::{Conflict, Flow, Obstruction};
use maxchain_numerics::{Sparse, Stop};

use crate::Sample;

/// The outcome of a solve, and how it was reached.
#[derive(Clone, Debug)]
pub struct Solved {
    /// The answer and its evidence.
    pub outcome: Outcome,
    /// The method that ran. For `auto` it is `bernoulli`, `symmetric`, `sweeps` or `newton`, or
    /// `flow` if the verdict ended the work.
    pub method: &'static str,
    /// Sweeps and steps, together.
    pub iterations: usize,
    /// The residual over time.
    pub history: Vec<Sample>,
}

/// An answer, with its evidence.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The checker accepted this solution.
    Optimal(Solution),
    /// There is no solution.
    Infeasible(Obstruction),
    /// The constraints conflict.
    Conflict(Conflict),
    /// There is no answer that can be vouched for.
    Stopped {
        /// The reason.
        why: Stop,
        /// The last iterate, if there was one.
        last: Option<Solution>,
    },
}

/// A chain with its multipliers, and the checker's view of it.
///
/// A row's entries are in proportion to K(d, e) β(e) exp(−Σ θ·cost(d, e)), within their bounds.
#[derive(Clone, Debug)]
pub struct Solution {
    /// P̂ on every allowed move. Forced zeros are stored as 0, and a row of weight 0 is uniform.
    pub matrix: Sparse,
    /// log β, since β itself may not fit an `f64`; 0 for a column of weight 0.
    pub log_beta: Vec<f64>,
    /// If the weights balance only up to rounding, the flow whose sums were solved for.
    pub raised_by: Option<Flow>,
    /// π, in the unit of the targets. It is empty for a transport problem, whose sums are given.
    pub law: Vec<f64>,
    /// θ for each mean: the entropy that one more unit of it would buy. `None` where the mean is at
    /// the very edge of what is possible, so that this has no finite value.
    pub mean_multipliers: Vec<Option<f64>>,
    /// What the checker measured.
    pub assessment: Assessment,
}

/// What the checker measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assessment {
    /// The worst relative miss of a constraint at one state.
    pub residual: f64,
    /// The distance between the objective and its dual bound, in nats.
    pub gap: f64,
    /// A bound on the error of any entry or weight, beside its own size.
    pub error: f64,
    /// The entropy rate, in nats.
    pub entropy: f64,
    /// Σ J log(P/K) for each step of time, without the penalties of soft targets.
    pub objective: f64,
    /// For a transport problem, log α by (9); 0 for a row of weight 0.
    pub log_alpha: Vec<f64>,
    /// How many allowed moves out of visited states no feasible chain uses.
    pub forced_zeros: usize,
    /// The states of weight exactly 0, ascending. It is empty for a transport problem.
    pub unvisited: Vec<u32>,
    /// The bounds that hold an entry of a visited state back, as ascending entries. Known entries
    /// are not among them.
    pub binding: Vec<u32>,
    /// How many separate parts of free states share the weight because they tie exactly; 0 if fewer
    /// than two.
    pub ties: usize,
    /// Bounds on the most that a free state gains in a step: log λ for a Parry chain.
    pub gain: Option<[f64; 2]>,
    /// Whether rows and columns are the same states, and the check saw the flow join them all.
    pub is_connected: bool,
    /// Whether feasibility is proven in exact arithmetic. If not, it holds to the tolerance.
    pub is_exact: bool,
    /// Whether the facts agree only once moved, each by at most one part in 10¹².
    pub rounded: bool,
    /// Why the chain is not optimal; `None` if it is.
    pub flaw: Option<String>,
}

impl Assessment {
    /// Of something that cannot even be measured.
    pub(crate) fn malformed(flaw: String) -> Self {
        Self {
            residual: f64::INFINITY,
            gap: f64::INFINITY,
            error: f64::INFINITY,
            entropy: f64::NAN,
            objective: f64::NAN,
            flaw: Some(flaw),
            ..Self::default()
        }
    }
}

/// What someone says the optimum is, as a [`Solution`] would give it.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    /// log β, for each state.
    pub log_beta: Vec<f64>,
    /// π, for each state.
    pub law: Vec<f64>,
    /// θ, for each mean.
    pub mean_multipliers: Vec<f64>,
}
