//! From a partial chain to its labyrinth under H1 and H2, and back to the whole chain.

use maxchain_numerics::{Pattern, Sparse, compensated_sum, pick};

use crate::objective::{self, Entropies};
use crate::validate::check_length;
use crate::{Chain, Error, Graph, Labyrinth, PartialChain, RankOne, Weights, limits};

/// A partial chain under the paper's hypotheses: all that is left to find is P̂ = P_EE / γ.
#[derive(Clone, Debug)]
pub struct Reduction {
    partial: PartialChain,
    visible: VisibleLaw,
    stationary: Vec<f64>,
    weights: Weights,
    labyrinth: Option<Labyrinth>,
}

/// The part of the stationary law that H1 alone fixes.
#[derive(Clone, Debug, PartialEq)]
pub struct VisibleLaw {
    /// π_I, over the visible states in order. It sums to 1 − γ, and it is every hidden state's exit row.
    pub weights: Vec<f64>,
    /// γ = π(E).
    pub gamma: f64,
    /// π_Iᵗ·P_IE, over the hidden states in order: the flow that enters each from I.
    pub inflow: Vec<f64>,
}

impl Reduction {
    /// From π_I, and from π_E both as derived and as exact `weights`.
    pub fn new(
        partial: &PartialChain,
        visible: VisibleLaw,
        hidden_law: &[f64],
        weights: Weights,
    ) -> Result<Self, Error> {
        check_length("weights", weights.len(), partial.hidden().len())?;
        let mut stationary = vec![0.0; partial.states()];
        let states = partial.visible().iter().chain(partial.hidden());
        for (&state, &weight) in states.zip(visible.weights.iter().chain(hidden_law)) {
            stationary[state as usize] = weight;
        }
        let mut reduction = Self {
            partial: partial.clone(),
            visible,
            stationary,
            weights,
            labyrinth: None,
        };
        if !partial.open().labyrinth {
            let (moves, _) = partial
                .listed_unknown()
                .select(partial.hidden(), partial.hidden());
            reduction.labyrinth = Some(reduction.labyrinth_on(moves)?);
        }
        Ok(reduction)
    }

    /// The chain that was reduced. The labyrinth's states are its hidden ones, in order.
    pub fn partial(&self) -> &PartialChain {
        &self.partial
    }

    /// π_I and γ.
    pub fn visible_law(&self) -> &VisibleLaw {
        &self.visible
    }

    /// π, over all states.
    pub fn stationary(&self) -> &[f64] {
        &self.stationary
    }

    /// π_E, if it comes from (4).
    pub fn derived_weights(&self) -> Option<Vec<f64>> {
        let derived = || pick(&self.stationary, self.partial.hidden()).collect();
        (!self.partial.visible().is_empty()).then(derived)
    }

    /// π̂, over the hidden states.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The same with other `weights` for the labyrinth, such as those that evidence was made for.
    pub fn with_weights(mut self, weights: Weights) -> Result<Self, Error> {
        check_length("weights", weights.len(), self.weights.len())?;
        let reweighed = |old: Labyrinth| Labyrinth::new(old.graph().clone(), weights.clone());
        self.labyrinth = self.labyrinth.map(reweighed).transpose()?;
        Ok(Self { weights, ..self })
    }

    /// L and π̂. `None` if no L was given, so that the answer is [`bernoulli`](Self::bernoulli).
    pub fn labyrinth(&self) -> Option<&Labyrinth> {
        self.labyrinth.as_ref()
    }

    /// L and π̂, with every move written out if no L was given and the limit allows.
    pub fn to_labyrinth(&self) -> Result<Labyrinth, Error> {
        if let Some(labyrinth) = &self.labyrinth {
            return Ok(labyrinth.clone());
        }
        let n = self.weights.len();
        limits::check("moves", n.saturating_mul(n), limits::DENSE_ENTRIES)?;
        self.labyrinth_on(Pattern::from_fn(n, n, |_, _| true))
    }

    fn labyrinth_on(&self, moves: Pattern) -> Result<Labyrinth, Error> {
        let labels = self.partial.labels().select(self.partial.hidden());
        Labyrinth::new(Graph::new(labels, moves)?, self.weights.clone())
    }

    /// The whole chain, with P_EI = 1·π_Iᵗ and P_EE = γ·`inner`, where `inner` is P̂.
    pub fn assemble(&self, inner: &Sparse) -> Result<Chain, Error> {
        for found in [inner.rows(), inner.cols()] {
            check_length("rows or columns", found, self.weights.len())?;
        }
        let mut exits = self.stationary.clone();
        for &state in self.partial.hidden() {
            exits[state as usize] = 0.0;
        }
        self.chain(Some(inner), exits)
    }

    /// The whole chain of Theorem 3.1, in which each hidden row is π, and its h(Z).
    pub fn bernoulli(&self) -> Result<(Chain, f64), Error> {
        let h_z = objective::entropy(self.weights.shares().iter().copied());
        Ok((self.chain(None, self.stationary.clone())?, h_z))
    }

    fn chain(&self, inner: Option<&Sparse>, right: Vec<f64>) -> Result<Chain, Error> {
        let (partial, gamma) = (&self.partial, self.visible.gamma);
        let hidden = partial.hidden();
        let rows = (0..partial.states()).map(|state| {
            let place = hidden.binary_search(&(state as u32)).ok();
            let given = place.is_none().then(|| partial.known().row(state));
            let found = inner.zip(place).map(|(inner, place)| inner.row(place));
            let found = found.into_iter().flatten();
            let found = found.map(|(to, value)| (hidden[to] as usize, gamma * value));
            given.into_iter().flatten().chain(found)
        });
        let sparse = Sparse::from_sorted_rows(partial.states(), rows);
        let left = partial.is_hidden().iter().map(|&is| is.into()).collect();
        Chain::from_parts(
            partial.labels().clone(),
            sparse,
            Some(RankOne { left, right }),
        )?
        .with_hidden(hidden.to_vec())?
        .with_stationary(self.stationary.clone())
    }

    /// H′ and h(X) of the chain whose labyrinth has the entropy rate `h_z`: (5) and §3.2.
    pub fn entropies(&self, h_z: f64) -> Entropies {
        let VisibleLaw { weights, gamma, .. } = &self.visible;
        let h_prime = gamma * (gamma * h_z + objective::term(*gamma));
        let known = self.partial.known();
        let rows = self.partial.visible().iter().zip(weights);
        let visible_rows = compensated_sum(rows.map(|(&state, weight)| {
            weight * objective::entropy(known.row(state as usize).map(|entry| entry.1))
        }));
        let exits = gamma * objective::entropy(weights.iter().copied());
        Entropies {
            h_z,
            h_prime,
            h_x: visible_rows + exits + h_prime,
        }
    }
}
