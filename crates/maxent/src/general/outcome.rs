//! What a general solve returns.

use maxchain_feasibility::Flow;
use maxchain_model::Chain;
use maxchain_numerics::Stop;
use serde::{Deserialize, Serialize};

use super::Certificate;
use crate::Sample;

/// The outcome of [`General::solve`](super::General::solve), and how it was reached.
#[derive(Clone, Debug)]
pub struct Completed {
    /// The answer and its evidence.
    pub outcome: Outcome,
    /// The method that ran. For `auto` it is `sweeps`, `newton`, `conic` or one of
    /// [scaling's](crate::Scaled::method); `farkas` if a certificate ended the work; `known` if
    /// the known entries carry all the flow; or `uniform` for a large labyrinth with every move.
    pub method: &'static str,
    /// The tolerance that was applied: by default that of the method that ran, or of the one asked
    /// for if the answer is the only evidence of feasibility.
    pub tolerance: f64,
    /// Sweeps and steps, together.
    pub iterations: usize,
    /// The residual over time.
    pub history: Vec<Sample>,
}

/// An answer, with its evidence.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The checker accepted this chain.
    Optimal(Completion),
    /// No chain meets the constraints.
    Infeasible(Certificate),
    /// There is no answer that can be vouched for.
    Stopped {
        /// The reason.
        why: Stop,
        /// The last iterate, if there was one.
        last: Option<Completion>,
    },
}

impl Outcome {
    pub(super) fn of(last: Option<Completion>, ended: Result<(), Stop>, method: &str) -> Self {
        let flaw = match last {
            Some(last) if last.assessment.flaw.is_none() => return Self::Optimal(last),
            Some(ref last) => last.assessment.flaw.as_deref(),
            None => None,
        };
        let flaw = flaw.unwrap_or("it diverged");
        let refused = Stop::Stalled(format!(
            "the checker refused the answer of {method}: {flaw}"
        ));
        Self::Stopped {
            why: ended.err().unwrap_or(refused),
            last,
        }
    }
}

/// A whole chain, and the checker's view of it.
#[derive(Clone, Debug)]
pub struct Completion {
    /// The chain, with the [stationary law](Chain::stationary) that it achieves.
    pub chain: Chain,
    /// What must be saved beside the chain to check it again.
    pub evidence: Evidence,
    /// What the checker measured.
    pub assessment: Assessment,
}

/// What proves a chain optimal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// V, one for each state: a row's unknown entries are in proportion to exp(V). It is log β.
    pub values: Vec<f64>,
    /// If every weight is known and they balance only up to rounding, the flow that was solved for.
    pub raised_by: Option<Flow>,
}

/// What the checker measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// The worst relative miss of a row sum, a state's balance or a known weight.
    pub residual: f64,
    /// The distance between the objective and its dual bound, in nats.
    pub gap: f64,
    /// The entropy rate of the whole chain, in nats.
    pub entropy: f64,
    /// With soft weights, KL(q ‖ π̂): how far the weights achieved are from those wanted, in nats.
    pub divergence: Option<f64>,
    /// How many unknown entries of visited states no feasible chain uses. With only some weights
    /// known, those that the weights alone rule out are not counted.
    pub forced_zeros: usize,
    /// The states that the chain never visits, ascending. Their unknown entries are uniform, or
    /// follow the prior.
    pub unvisited: Vec<u32>,
    /// How many other closed sets of states could carry the weight with the same entropy rate.
    pub ties: usize,
    /// Why the chain is not optimal; `None` if it is.
    pub flaw: Option<String>,
}

/// A state whose weight is not the one that was wanted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    /// The state.
    pub state: u32,
    /// Its share of the weights that were given.
    pub wanted: f64,
    /// Its stationary weight.
    pub achieved: f64,
}
