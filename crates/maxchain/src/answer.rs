//! Answers, with their evidence.

use maxchain_feasibility::{Farkas, Flow};
use maxchain_maxent::Sample;
use maxchain_model::{Chain, Labels};
use maxchain_numerics::{Stop, Wide};
use serde::{Deserialize, Serialize};

use crate::{Certificate, Lazy, Problem, Report, States, Status};

/// What [`solve`](crate::solve) or [`feasibility`](crate::feasibility) found.
///
/// Its JSON is the saved result, and reads back bit for bit. An answer that was read is only a
/// claim until [`verify`](crate::verify) accepts it.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) report: Report,
    pub(crate) history: Vec<Sample>,
    pub(crate) labels: Labels,
    /// π_E by (4). The evidence is exact for these binary numbers.
    pub(crate) derived_weights: Option<Vec<f64>>,
    pub(crate) outcome: Outcome,
}

/// A verdict, and what proves it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// This chain is the optimum.
    Optimal {
        /// The whole chain.
        chain: Chain,
        /// What bounds every other chain.
        multipliers: Multipliers,
    },
    /// A completion exists.
    Feasible(Witness),
    /// None does. The [report](Report::certificate) names the states at fault.
    Infeasible(Refutation),
    /// There is no answer that can be vouched for.
    Stopped {
        /// The reason.
        why: Stop,
        /// The last iterate, if there was one.
        last: Option<Chain>,
    },
}

/// The dual solution, which proves a chain optimal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Multipliers {
    /// P̂(d, e) = α(d) L(d, e) β(e) over the hidden states, wherever it is not forced to zero.
    Scaling {
        /// log α.
        log_alpha: Vec<f64>,
        /// log β.
        log_beta: Vec<f64>,
        /// If the weights balance only up to rounding, the flow whose sums were solved for.
        raised_by: Option<Flow>,
    },
    /// The right Perron vector φ of a Parry chain's graph.
    Perron(Vec<Wide>),
    /// Beyond the paper's model, each row's unknown entries are in proportion to exp(V).
    Values {
        /// V, the multiplier of each state's stationarity.
        values: Vec<f64>,
        /// As for [`Scaling`](Self::Scaling).
        raised_by: Option<Flow>,
    },
}

/// What proves that a completion exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(
    clippy::large_enum_variant,
    reason = "an answer holds one, beside an optimum as large"
)]
pub enum Witness {
    /// An exact flow on the labyrinth's moves.
    Flow {
        /// The flow.
        flow: Flow,
        /// The (from, to) of the moves that no completion uses, as numbers among all states.
        forced_zeros: Lazy<Vec<(u32, u32)>>,
    },
    /// Every move between hidden states is allowed, so staying put is a completion.
    EveryMove,
    /// The weights are free, and the graph has a cycle.
    Cycle,
    /// Beyond the paper's model: the optimum itself, which meets the constraints to its tolerance.
    Optimum {
        /// The whole chain.
        chain: Chain,
        /// Its multipliers.
        multipliers: Multipliers,
    },
}

/// What proves that no completion exists.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refutation {
    /// What is wrong, for people.
    pub explanation: Lazy<String>,
    /// The paper's (u, v, w) over the hidden states, for an overloaded or starved set.
    pub farkas: Option<Lazy<Farkas>>,
    /// The function of a [`Certificate::Drift`], over all states.
    pub potential: Option<Vec<f64>>,
}

impl Outcome {
    fn status(&self) -> Status {
        match self {
            Self::Optimal { .. } => Status::Optimal,
            Self::Feasible(_) => Status::Feasible,
            Self::Infeasible(_) => Status::Infeasible,
            Self::Stopped { .. } => Status::Stopped,
        }
    }

    /// Optimal, unless there is a reason `why` the solve stopped.
    pub(crate) fn of(chain: Chain, multipliers: Multipliers, why: Option<Stop>) -> Self {
        match why {
            None => Self::Optimal { chain, multipliers },
            Some(why) => Self::Stopped {
                why,
                last: Some(chain),
            },
        }
    }
}

impl Answer {
    /// An answer whose report has only what the problem and the outcome say at a glance.
    pub(crate) fn new(problem: &Problem, outcome: Outcome) -> Self {
        let labels = problem.labels().clone();
        let mut report = Report {
            model: problem.model(),
            prior: problem.graph().is_some_and(|graph| graph.prior().is_some()),
            states: labels.len(),
            hidden_states: labels.len(),
            ..Report::default()
        };
        if let Some(table) = problem.table() {
            report.hidden_states = table.hidden().len();
            report.rescaled = States::new(&labels, table.rescaled().to_vec());
        }
        if let crate::model::Softness::Strength(strength) = problem.facts().softness {
            report.soft = Some(strength);
        }
        report.status = outcome.status();
        if let Outcome::Stopped { why, .. } = &outcome {
            report.reason = Some(why.to_string());
        }
        Self {
            report,
            history: Vec::new(),
            labels,
            derived_weights: None,
            outcome,
        }
    }

    pub(crate) fn stopped(problem: &Problem, why: Stop) -> Self {
        Self::new(problem, Outcome::Stopped { why, last: None })
    }

    pub(crate) fn infeasible(problem: &Problem, what: Certificate, proof: Refutation) -> Self {
        let mut answer = Self::new(problem, Outcome::Infeasible(proof));
        answer.report.certificate = Some(what);
        answer
    }

    /// Names the method that ran.
    pub(crate) fn by(mut self, method: &'static str) -> Self {
        self.report.method = method.into();
        self
    }

    /// How the call ended.
    pub fn status(&self) -> Status {
        self.outcome.status()
    }

    /// The verdict and its evidence.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The figures.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The labels of all states.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The completed chain, only if it is optimal.
    pub fn chain(&self) -> Option<&Chain> {
        match &self.outcome {
            Outcome::Optimal { chain, .. } => Some(chain),
            _ => None,
        }
    }

    /// As [`chain`](Self::chain), giving up the rest.
    pub fn into_chain(self) -> Option<Chain> {
        match self.outcome {
            Outcome::Optimal { chain, .. } => Some(chain),
            _ => None,
        }
    }

    /// The residual over time.
    pub fn history(&self) -> &[Sample] {
        &self.history
    }

    /// What to give [`Options::warm_start`](crate::Options::warm_start) for a nearby problem.
    pub fn warm_start(&self) -> Option<Vec<f64>> {
        match &self.outcome {
            Outcome::Optimal {
                multipliers:
                    Multipliers::Scaling { log_beta: logs, .. }
                    | Multipliers::Values { values: logs, .. },
                ..
            } => Some(logs.clone()),
            _ => None,
        }
    }

    /// The (from, to) of the moves forced to zero. For a chain these are its stored zeros in rows
    /// that carry weight, so any entry that underflowed is among them too.
    pub fn forced_zeros(&self) -> Vec<(u32, u32)> {
        match &self.outcome {
            _ if self.report.forced_zeros.unwrap_or(0) == 0 => Vec::new(),
            Outcome::Feasible(Witness::Flow { forced_zeros, .. }) => forced_zeros.to_vec(),
            Outcome::Optimal { chain, .. } | Outcome::Feasible(Witness::Optimum { chain, .. }) => {
                let is_visited = |state: u32| {
                    let law = chain.stationary();
                    law.is_none_or(|law| law[state as usize] > 0.0)
                };
                let entries = chain.sparse_part().triplets();
                entries
                    .filter(|&(from, _, value)| value == 0.0 && is_visited(from))
                    .map(|(from, to, _)| (from, to))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
