//! Answers, with their evidence.

use maxchain_feasibility::{Farkas, Flow, Proof};
use maxchain_maxent::Sample;
use maxchain_model::{Chain, Labels, Reduction, Softness};
use maxchain_numerics::{Sparse, Stop, Wide};
use serde::{Deserialize, Serialize};

use crate::{Error, Problem, Report, States, Status};

/// What [`solve`](crate::solve) or [`feasibility`](crate::feasibility) found.
///
/// Its JSON is the saved result, and reads back bit for bit. An answer that was read is only a
/// claim until [`verify`](crate::verify) accepts it.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) report: Report,
    pub(crate) history: Vec<Sample>,
    pub(crate) labels: Labels,
    pub(crate) destinations: Labels,
    /// π_E by (4). The evidence is exact for these binary numbers.
    pub(crate) derived_weights: Option<Vec<f64>>,
    /// With counts or departures, the visits to each state in their unit.
    pub(crate) visits: Option<Vec<f64>>,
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
    /// Each row's unknown entries are in proportion to K·exp(V − Σ θ·cost), within their bounds.
    Values {
        /// V, the multiplier of each state's stationarity.
        values: Vec<f64>,
        /// As for [`Scaling`](Self::Scaling).
        raised_by: Option<Flow>,
        /// V of the states that the presolve added: counted moves, destinations, or a hub.
        #[serde(default)]
        added: Vec<f64>,
        /// The weights that the solver found, for its own states and in its own unit.
        #[serde(default)]
        law: Vec<f64>,
        /// θ of each mean, and then of each pair of moves that detailed balance ties.
        #[serde(default)]
        means: Vec<f64>,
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
        forced_zeros: Vec<(u32, u32)>,
    },
    /// Every move between hidden states is allowed, so staying put is a completion.
    EveryMove,
    /// No weight is required, and the graph has a cycle that the bounds allow.
    Cycle,
    /// An exact flow that meets every hard fact, on the moves of the presolved problem.
    Circulation(Flow),
    /// Where no exact verdict is affordable: the optimum itself, which meets the constraints to its tolerance.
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
    pub explanation: String,
    /// The paper's (u, v, w) over the hidden states, for an overloaded or starved set.
    pub farkas: Option<Farkas>,
    /// The function of a [`Drift`](crate::Certificate::Drift), rounded, over the states.
    pub potential: Option<Vec<f64>>,
    /// The same exactly, over the states of the presolved problem, with the means' multipliers.
    pub proof: Option<Proof>,
}

impl Multipliers {
    /// log β of each state, added ones last.
    pub(crate) fn log_beta(&self) -> Vec<f64> {
        match self {
            Self::Scaling { log_beta, .. } => log_beta.clone(),
            Self::Perron(vector) => vector.iter().map(|entry| entry.ln()).collect(),
            Self::Values { values, added, .. } => [&values[..], added].concat(),
        }
    }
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
            prior: problem.has_prior(),
            reversible: problem.facts().reversible,
            exact: Some(true),
            states: labels.len(),
            hidden_states: labels.len(),
            ..Report::default()
        };
        if let Some(table) = problem.table() {
            report.hidden_states = table.hidden().len();
            report.rescaled = States::new(&labels, table.rescaled().to_vec());
        }
        if let Softness::Strength(strength) = problem.facts().softness {
            report.soft = Some(strength);
        }
        let answer = Self {
            report,
            history: Vec::new(),
            labels,
            destinations: problem.destinations().clone(),
            derived_weights: None,
            visits: None,
            outcome: Outcome::Feasible(Witness::Cycle),
        };
        answer.ending(outcome)
    }

    /// Sets the outcome, and the figures that repeat it.
    pub(crate) fn ending(mut self, outcome: Outcome) -> Self {
        self.report.status = outcome.status();
        if let Outcome::Stopped { why, .. } = &outcome {
            (self.report.reason, self.report.exact) = (Some(why.to_string()), None);
        }
        Self { outcome, ..self }
    }

    /// Adds what the paper's hypotheses derive.
    pub(crate) fn under(mut self, table: &Reduction) -> Self {
        self.derived_weights = table.derived_weights();
        self.report.gamma = Some(table.visible_law().gamma);
        self
    }

    pub(crate) fn stopped(problem: &Problem, why: Stop) -> Self {
        Self::new(problem, Outcome::Stopped { why, last: None })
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

    /// The labels that moves lead to: the states' own, unless the graph is rectangular.
    pub fn destinations(&self) -> &Labels {
        &self.destinations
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
            Outcome::Optimal { chain, multipliers } => {
                let rest = match multipliers {
                    Multipliers::Scaling { .. } => [&[][..]; 2],
                    Multipliers::Perron(_) => [chain.stationary().unwrap_or_default(), &[]],
                    Multipliers::Values { law, means, .. } => [&law[..], means],
                };
                Some([&multipliers.log_beta(), rest[0], rest[1]].concat())
            }
            _ => None,
        }
    }

    /// How often each state is left: in the unit of the counts or departures, and otherwise as
    /// its stationary probability.
    pub fn visits(&self) -> Option<&[f64]> {
        let chain = self.chain()?;
        self.visits.as_deref().or(chain.stationary())
    }

    /// The flow on each move of an optimal chain, in the unit of the [visits](Self::visits). With
    /// departures and arrivals this is the scaled matrix.
    pub fn flows(&self) -> Option<Result<Sparse, Error>> {
        let visits = self.visits()?;
        let scaled = |chain: Sparse| {
            let flows = chain
                .triplets()
                .map(|(from, _, share)| visits[from as usize] * share);
            Sparse::new(chain.pattern().clone(), flows.collect())
        };
        Some(self.chain()?.to_sparse().map(scaled).map_err(Error::from))
    }

    /// The row and column factors u and v of a graph whose every sum was given: the
    /// [flow](Self::flows) is u(d) K(d, e) v(e) wherever it is not forced to zero, with K the prior
    /// as it was given, or 1. Their logarithms are in the [multipliers](Multipliers::Scaling), for
    /// when they do not fit an `f64`.
    pub fn scaling_vectors(&self) -> Option<[Vec<f64>; 2]> {
        let Outcome::Optimal {
            multipliers:
                Multipliers::Scaling {
                    log_alpha,
                    log_beta,
                    ..
                },
            chain,
        } = &self.outcome
        else {
            return None;
        };
        let visits = self
            .visits()
            .filter(|_| !self.report.model.is_table() && !self.report.reversible)?;
        let rows = visits
            .iter()
            .zip(log_alpha)
            .map(|(visits, log)| (visits.ln() + log).exp());
        let arrivals = chain.advance(visits).into_iter().zip(log_beta);
        let columns = arrivals.map(|(arrivals, log)| if arrivals > 0.0 { log.exp() } else { 0.0 });
        Some([rows.collect(), columns.collect()])
    }

    /// The (from, to) of the moves forced to zero. For a chain these are its stored zeros in rows
    /// that carry weight, so any entry that underflowed is among them too.
    pub fn forced_zeros(&self) -> Vec<(u32, u32)> {
        match &self.outcome {
            _ if self.report.forced_zeros.unwrap_or(0) == 0 => Vec::new(),
            Outcome::Feasible(Witness::Flow { forced_zeros, .. }) => forced_zeros.clone(),
            Outcome::Optimal { chain, .. } | Outcome::Feasible(Witness::Optimum { chain, .. }) => {
                let is_visited = |state: u32| {
                    let law = self.visits.as_deref().or(chain.stationary());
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
