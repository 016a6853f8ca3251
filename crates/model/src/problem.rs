//! A graph or a table, and the facts that the chain must agree with.

use std::sync::Arc;

use maxchain_numerics::Sparse;

use crate::validate::check_shape;
use crate::{
    Assume, Cost, Error, Facts, Graph, Labels, Labyrinth, Model, PartialChain, Setting, Softness,
    Visits, Weights,
};

/// What is known about a chain. Cheap to clone.
///
/// Start from a table or a graph, and add facts in any number: each method checks its own, and
/// returns the problem. States are given by number, from 0.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) source: Source,
    pub(crate) facts: Facts,
    pub(crate) costs: Vec<(String, Cost)>,
}

/// Where a problem's moves come from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A transition table with unknown entries, and the hypotheses to complete it under.
    Table(PartialChain, Assume),
    /// Allowed moves, perhaps with a prior.
    Graph(Graph),
}

impl Problem {
    fn new(source: Source, visits: Visits) -> Self {
        let facts = Facts {
            visits,
            ..Facts::default()
        };
        Self {
            source,
            facts,
            costs: Vec::new(),
        }
    }

    /// A table in which NaN is unknown, under the paper's hypotheses. States are labelled from 0.
    ///
    /// `table` is a [`Sparse`], or a reference to a dense or compressed nalgebra matrix.
    pub fn from_table(table: impl Into<Sparse>) -> Result<Self, Error> {
        let table = table.into();
        Ok(PartialChain::from_matrix(Labels::counted(0, table.rows()), &table)?.into())
    }

    /// The moves where `graph` is not zero, and nothing else yet. States are labelled from 0. Only
    /// a problem with [margins](Self::margins) may be rectangular.
    pub fn from_moves(graph: impl Into<Sparse>) -> Result<Self, Error> {
        let matrix = graph.into();
        if matrix.values().iter().any(|value| value.is_nan()) {
            let message = "a graph holds NaN, which is neither a move nor the lack of one";
            return Err(Error::Usage(message.into()));
        }
        let [rows, cols] = [matrix.rows(), matrix.cols()].map(|len| Labels::counted(0, len));
        Ok(Graph::rectangular(rows, cols, matrix.without_zeros().into_parts().0)?.into())
    }

    /// The moves where `graph` is not zero, with stationary `weights` up to scale.
    pub fn from_graph(graph: impl Into<Sparse>, weights: &[f64]) -> Result<Self, Error> {
        Self::from_moves(graph)?.stationary(Weights::from_f64(weights)?)
    }

    /// As [`from_graph`](Self::from_graph), but the answer is the chain nearest to `prior` in
    /// relative entropy.
    pub fn from_prior(prior: impl Into<Sparse>, weights: &[f64]) -> Result<Self, Error> {
        let prior = prior.into();
        let graph = Graph::with_prior(Labels::counted(0, prior.rows()), prior)?;
        Self::from(graph).stationary(Weights::from_f64(weights)?)
    }

    /// The moves where `graph` is not zero, with the weights left free: the Parry chain.
    pub fn parry(graph: impl Into<Sparse>) -> Result<Self, Error> {
        let problem = Self::from_moves(graph)?;
        problem.check().map(|()| problem)
    }

    /// The same table under other hypotheses.
    pub fn assuming(mut self, assume: Assume) -> Result<Self, Error> {
        match &mut self.source {
            Source::Table(_, assumed) => *assumed = assume,
            Source::Graph(_) if assume == Assume::Paper => {}
            Source::Graph(_) => {
                return Err(Error::Usage(format!(
                    "{} needs a table: a graph has no visible states to assume anything about",
                    Setting::Assume(assume)
                )));
            }
        }
        Ok(self)
    }

    /// Asks for the chain nearest to `prior` in relative entropy. A move to be found whose prior is
    /// 0 is forbidden. A known entry with no prior is its own.
    pub fn prior(mut self, prior: impl Into<Sparse>) -> Result<Self, Error> {
        let prior = prior.into();
        match &mut self.source {
            Source::Graph(graph) => *graph = graph.weighted_by(&prior)?,
            Source::Table(table, _) => {
                check_shape(table.labels(), &prior)?;
                let graph = Graph::with_prior(table.labels().clone(), prior)?;
                let values = graph.prior().map_or(Vec::new(), |values| values.to_vec());
                self.facts.prior = Some(Arc::new(Sparse::new(graph.moves().clone(), values)));
            }
        }
        Ok(self)
    }

    /// Refuses facts that mean nothing together. Every solve does this first.
    pub fn check(&self) -> Result<(), Error> {
        let (visits, is_soft) = (&self.facts.visits, self.facts.softness != Softness::Hard);
        let [h1, none] = [Assume::H1, Assume::None].map(Setting::Assume);
        let message = match (&self.source, visits) {
            (Source::Graph(_), Visits::Margins { .. }) if self.facts.reversible => format!(
                "{} needs a stationary chain, and {} takes the place of stationarity",
                Setting::Reversible,
                Setting::Departures
            ),
            (Source::Graph(_), Visits::Margins { .. }) => return Ok(()),
            (Source::Table(_, Assume::Paper), _)
                if is_soft || matches!(visits, Visits::Counts { .. }) =>
            {
                format!(
                    "the paper's hypotheses fix every weight, so {} needs {h1} or {none}",
                    if is_soft {
                        Setting::Soft
                    } else {
                        visits.setting()
                    }
                )
            }
            (Source::Table(table, _), Visits::Counts { .. }) if !table.weights().is_empty() => {
                return Err(two_kinds(Setting::KnownWeights, visits.setting()));
            }
            (_, Visits::Free) if is_soft => {
                format!("{} needs weights or counts to aim for", Setting::Soft)
            }
            (Source::Graph(graph), Visits::Counts { states, moves }) => {
                let of_states = states.iter().map(|count| &count.1);
                let mut all = of_states.chain(moves.iter().map(|count| &count.1));
                if all.any(|count| count.sign().is_gt()) {
                    return graph.check_square();
                }
                "no count is above 0, so there is no traffic to spread".into()
            }
            (Source::Graph(graph), _) => return graph.check_square(),
            (Source::Table(..), _) => return Ok(()),
        };
        Err(Error::Usage(message))
    }

    /// The table or the graph.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Everything else that is known.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        match &self.source {
            Source::Table(table, _) => table.labels(),
            Source::Graph(graph) => graph.labels(),
        }
    }

    /// The labels that moves lead to. They are the states' own, unless the graph is rectangular.
    pub fn destinations(&self) -> &Labels {
        self.graph().map_or(self.labels(), Graph::destinations)
    }

    /// The allowed moves, unless the problem is a table.
    pub fn graph(&self) -> Option<&Graph> {
        match &self.source {
            Source::Table(..) => None,
            Source::Graph(graph) => Some(graph),
        }
    }

    /// The table, unless the problem is a graph.
    pub fn table(&self) -> Option<&PartialChain> {
        match &self.source {
            Source::Table(table, _) => Some(table),
            Source::Graph(_) => None,
        }
    }

    /// Whether a move is in the graph, or is unknown or positive in the table.
    pub fn allows(&self, from: u32, to: u32) -> bool {
        let (from, to) = (from as usize, to as usize);
        from < self.labels().len()
            && to < self.destinations().len()
            && match &self.source {
                Source::Graph(graph) => graph.moves().find(from, to).is_some(),
                Source::Table(table, _) => {
                    table.is_unknown(from, to) || table.known().get(from, to) > 0.0
                }
            }
    }

    /// Whether there is a prior.
    pub fn has_prior(&self) -> bool {
        self.facts.prior.is_some() || self.graph().is_some_and(|graph| graph.prior().is_some())
    }

    /// The kind of problem.
    pub fn model(&self) -> Model {
        match (&self.source, &self.facts.visits) {
            (Source::Table(_, Assume::Paper), _) => Model::Paper,
            (Source::Table(_, Assume::H1), _) => Model::H1,
            (Source::Table(_, Assume::None), _) => Model::None,
            (_, Visits::Free) => Model::Parry,
            (_, Visits::Every(_)) if self.facts.softness == Softness::Hard => Model::Labyrinth,
            (_, Visits::Every(_)) => Model::Soft,
            (_, Visits::Known(_)) => Model::KnownWeights,
            (_, Visits::Counts { .. }) => Model::Counts,
            (_, Visits::Margins { .. }) => Model::Margins,
        }
    }
}

pub(crate) fn two_kinds(one: Setting, other: Setting) -> Error {
    Error::Usage(format!(
        "{one} and {other} are two kinds of weights; give one of them"
    ))
}

impl From<PartialChain> for Problem {
    fn from(table: PartialChain) -> Self {
        let visits = match table.weights() {
            [] => Visits::Free,
            known => Visits::Known(known.into()),
        };
        Self::new(Source::Table(table, Assume::Paper), visits)
    }
}

impl From<Graph> for Problem {
    fn from(graph: Graph) -> Self {
        Self::new(Source::Graph(graph), Visits::Free)
    }
}

impl From<Labyrinth> for Problem {
    fn from(labyrinth: Labyrinth) -> Self {
        let visits = Visits::Every(labyrinth.weights().clone());
        Self::new(Source::Graph(labyrinth.graph().clone()), visits)
    }
}
