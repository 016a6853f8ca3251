//! The states and moves that are solved for, and how they make up the user's chain.

use maxchain_model::{
    Chain, Error, Graph, Labels, Labyrinth, PartialChain, RankOne, Reduction, VisibleLaw,
};
use maxchain_numerics::{Sparse, pick};

#[derive(Clone, Debug)]
pub(super) enum Frame {
    /// The user's own.
    Graph(Graph),
    /// The table's states, and perhaps a hub that stands for its open blocks.
    Table(PartialChain),
    /// Under H1 every hidden state leaves by the same law, so the visible states are lumped into
    /// one, which follows the hidden ones. A hub may come last.
    Lumped {
        table: PartialChain,
        visible: VisibleLaw,
        /// The state that stands for each of the user's.
        places: Vec<u32>,
    },
    /// Under H1 and H2 all that is left is P̂ = P_EE / γ, on the hidden states.
    Labyrinth(Reduction, Labyrinth),
}

impl Frame {
    /// The labels of all the user's states.
    pub fn labels(&self) -> &Labels {
        match self {
            Self::Graph(graph) => graph.labels(),
            Self::Table(table) | Self::Lumped { table, .. } => table.labels(),
            Self::Labyrinth(reduction, _) => reduction.partial().labels(),
        }
    }

    /// The table and its visible law, where the frame leaves the visible states out.
    pub fn fixed_part(&self) -> Option<(&PartialChain, &VisibleLaw)> {
        match self {
            Self::Graph(_) | Self::Table(_) => None,
            Self::Lumped { table, visible, .. } => Some((table, visible)),
            Self::Labyrinth(reduction, _) => Some((reduction.partial(), reduction.visible_law())),
        }
    }

    /// The user's state that one of the frame's is, unless it is the lump or the hub.
    pub fn state(&self, place: u32) -> Option<u32> {
        match (self, self.fixed_part()) {
            (_, Some((table, _))) => table.hidden().get(place as usize).copied(),
            (Self::Table(table), _) if place as usize >= table.states() => None,
            _ => Some(place),
        }
    }

    /// The inverse of [`state`](Self::state).
    pub fn place(&self, state: u32) -> Option<usize> {
        match self.fixed_part() {
            Some((table, _)) => table.hidden().binary_search(&state).ok(),
            None => Some(state as usize),
        }
    }

    /// An entry of the user's chain, over that entry in the frame.
    pub fn scale(&self) -> f64 {
        match self {
            Self::Labyrinth(reduction, _) => reduction.visible_law().gamma,
            _ => 1.0,
        }
    }

    /// The user's chain, from one on the frame. If that `is_checked`, its entries are probabilities.
    pub fn assemble(
        &self,
        matrix: Sparse,
        law: Option<Vec<f64>>,
        is_checked: bool,
    ) -> Result<Chain, Error> {
        let (table, mut law) = match (self, law) {
            (Self::Labyrinth(reduction, _), _) => return reduction.assemble(&matrix),
            (Self::Graph(graph), None) => {
                let (rows, columns) = (graph.labels().clone(), graph.destinations().clone());
                return Chain::rectangular(rows, columns, matrix);
            }
            (Self::Graph(graph), Some(law)) if is_checked => {
                return Chain::from_checked(graph.labels().clone(), matrix, law);
            }
            (Self::Graph(graph), Some(law)) => {
                return Chain::from_parts(graph.labels().clone(), matrix, None)?
                    .with_stationary(law);
            }
            (Self::Table(table) | Self::Lumped { table, .. }, law) => {
                (table, law.unwrap_or_default())
            }
        };
        let states = table.states();
        let own_row = |place: usize| {
            let row = matrix.row(place);
            row.filter_map(|(to, value)| Some((self.state(to as u32)? as usize, value)))
        };
        let rows = (0..states).map(|state| {
            let place = self.place(state as u32);
            let given = place.is_none().then(|| table.known().row(state));
            given
                .into_iter()
                .flatten()
                .chain(place.into_iter().flat_map(own_row))
        });
        let sparse = Sparse::from_sorted_rows(states, rows);
        // A row's flow into the hub is shared out as the hub's own row says.
        let (mut left, mut right) = (vec![0.0; states], vec![0.0; states]);
        let hub = self
            .fixed_part()
            .map_or(states, |_| table.hidden().len() + 1);
        if hub < matrix.rows() {
            own_row(hub).for_each(|(to, share)| right[to] = share);
            for &state in table.hidden() {
                left[state as usize] = self.place(state).map_or(0.0, |at| matrix.get(at, hub));
            }
        }
        if let Self::Lumped {
            visible, places, ..
        } = self
        {
            law = pick(&law, places).collect();
            right.iter_mut().for_each(|share| *share *= visible.gamma);
            left = table.is_hidden().iter().map(|&is| is.into()).collect();
            for (&state, &weight) in table.visible().iter().zip(&visible.weights) {
                (law[state as usize], right[state as usize]) = (weight, weight);
            }
        }
        law.truncate(states);
        Chain::from_parts(
            table.labels().clone(),
            sparse,
            Some(RankOne { left, right }),
        )?
        .with_hidden(table.hidden().to_vec())?
        .with_stationary(law)
    }
}
