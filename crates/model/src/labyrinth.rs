//! The hidden states on their own.

use crate::validate::check_length;
use crate::{Error, Graph, Labels, Transport, Weights};

/// The problem of §3.2: allowed moves L and stationary weights π̂. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Labyrinth {
    graph: Graph,
    weights: Weights,
}

impl Labyrinth {
    /// One weight for each state of `graph`, up to scale.
    pub fn new(graph: Graph, weights: Weights) -> Result<Self, Error> {
        graph.check_square()?;
        check_length("weights", weights.len(), graph.states())?;
        Ok(Self { graph, weights })
    }

    /// The allowed moves.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        self.graph.labels()
    }

    /// The stationary weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Constraints (6) and (7) over the allowed moves alone: the reduced form of D·p = b.
    pub fn transport(&self) -> Transport {
        let (moves, prior) = (self.graph.moves().clone(), self.graph.prior().cloned());
        Transport::new(moves, prior, self.weights.clone(), self.weights.clone())
    }
}
