//! Labelled states and the moves allowed between them.

use std::sync::Arc;

use maxchain_numerics::{Pattern, Sparse};

use crate::validate::{check_length, check_shape, check_square};
use crate::{Error, Labels, limits};

/// The paper's L, with labels, and optionally a prior on its moves. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    labels: Labels,
    destinations: Option<Labels>,
    moves: Arc<Pattern>,
    prior: Option<Arc<Vec<f64>>>,
}

impl Graph {
    /// Each entry of `moves` is an allowed move.
    pub fn new(labels: Labels, moves: impl Into<Arc<Pattern>>) -> Result<Self, Error> {
        let moves = moves.into();
        let (rows, cols) = (moves.rows(), moves.cols());
        if rows != cols {
            return Err(Error::NotSquare { rows, cols });
        }
        Self::rectangular(labels.clone(), labels, moves)
    }

    /// Moves from some states to some `destinations`, as in a table with margins. If the two have
    /// the same labels, this is an ordinary graph.
    pub fn rectangular(
        labels: Labels,
        destinations: Labels,
        moves: impl Into<Arc<Pattern>>,
    ) -> Result<Self, Error> {
        let moves = moves.into();
        limits::check("states", moves.rows().max(moves.cols()), limits::STATES)?;
        limits::check("moves", moves.len(), limits::MOVES)?;
        if moves.rows().min(moves.cols()) == 0 {
            return Err(Error::NoStates);
        }
        check_length("labels", labels.len(), moves.rows())?;
        check_length("labels", destinations.len(), moves.cols())?;
        Ok(Self {
            destinations: (destinations != labels).then_some(destinations),
            labels,
            moves,
            prior: None,
        })
    }

    /// Each positive entry of `prior` is an allowed move, and its value is that move's prior.
    pub fn with_prior(labels: Labels, prior: Sparse) -> Result<Self, Error> {
        check_shape(&labels, &prior)?;
        Self::rectangular_with_prior(labels.clone(), labels, prior)
    }

    /// As [`with_prior`](Self::with_prior), on a [rectangular](Self::rectangular) graph.
    pub fn rectangular_with_prior(
        labels: Labels,
        destinations: Labels,
        prior: Sparse,
    ) -> Result<Self, Error> {
        let prior = prior.without_zeros();
        let graph = Self::rectangular(labels, destinations, prior.pattern().clone())?;
        if let Some((from, to, value)) = prior
            .triplets()
            .find(|&(.., value)| !(value.is_finite() && value > 0.0))
        {
            let from = graph.labels.get(from as usize).into_owned();
            let to = graph.destinations().get(to as usize).into_owned();
            return Err(Error::BadPrior { from, to, value });
        }
        Ok(Self {
            prior: Some(Arc::new(prior.into_parts().1)),
            ..graph
        })
    }

    /// Those of this graph's moves that have a positive `prior`, with it.
    pub fn weighted_by(&self, prior: &Sparse) -> Result<Self, Error> {
        let (rows, cols) = (self.moves.rows(), self.moves.cols());
        check_length("rows of the prior", prior.rows(), rows)?;
        check_length("columns of the prior", prior.cols(), cols)?;
        let values = self
            .moves
            .pairs()
            .map(|(from, to)| prior.get(from as usize, to as usize));
        let prior = Sparse::new(self.moves.clone(), values.collect());
        Self::rectangular_with_prior(self.labels.clone(), self.destinations().clone(), prior)
    }

    /// Refuses a graph whose moves lead to other states than they leave.
    pub fn check_square(&self) -> Result<(), Error> {
        check_square(&self.moves, self.destinations.as_ref())
    }

    /// The labels that moves lead to: the states' own, unless the graph is rectangular.
    pub fn destinations(&self) -> &Labels {
        self.destinations.as_ref().unwrap_or(&self.labels)
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.labels.len()
    }

    /// The allowed moves.
    pub fn moves(&self) -> &Arc<Pattern> {
        &self.moves
    }

    /// The prior of each move, if there is one.
    pub fn prior(&self) -> Option<&Arc<Vec<f64>>> {
        self.prior.as_ref()
    }

    /// Adds each missing reverse move, with the prior of the move that it reverses.
    pub fn undirected(&self) -> Result<Self, Error> {
        let reversed = self.triplets().map(|(from, to, prior)| (to, from, prior));
        self.plus(reversed)
    }

    /// Adds each missing self-loop, with the mean prior of its state's moves (1 if it has none).
    pub fn with_stays(&self) -> Result<Self, Error> {
        let mean = |state: usize| match (&self.prior, self.moves.range(state)) {
            (Some(prior), row) if !row.is_empty() => prior[row.clone()]
                .iter()
                .map(|value| value / row.len() as f64)
                .sum(),
            _ => 1.0,
        };
        self.plus((0..self.states()).map(|state| (state as u32, state as u32, mean(state))))
    }

    fn triplets(&self) -> impl Iterator<Item = (u32, u32, f64)> + Clone {
        let prior = |entry: usize| self.prior.as_ref().map_or(1.0, |prior| prior[entry]);
        self.moves
            .pairs()
            .enumerate()
            .map(move |(entry, (from, to))| (from, to, prior(entry)))
    }

    /// This graph with those of the `extra` moves that it lacks.
    fn plus(&self, extra: impl Iterator<Item = (u32, u32, f64)> + Clone) -> Result<Self, Error> {
        self.check_square()?;
        let (n, labels) = (self.states(), self.labels.clone());
        let missing =
            extra.filter(|&(from, to, _)| self.moves.find(from as usize, to as usize).is_none());
        let all = self.triplets().chain(missing);
        match self.prior {
            Some(_) => Self::with_prior(labels, Sparse::from_triplets(n, n, all)),
            None => Self::new(
                labels,
                Pattern::from_pairs(n, n, all.map(|(from, to, _)| (from, to))),
            ),
        }
    }
}

#[test]
fn added_moves_take_a_prior_and_given_ones_keep_theirs() {
    let prior = Sparse::from_triplets(3, 3, [(0, 1, 2.0), (1, 0, 5.0), (0, 2, 4.0), (1, 2, 0.0)]);
    let graph = Graph::with_prior(Labels::counted(1, 3), prior).unwrap();
    assert_eq!(
        **graph.undirected().unwrap().prior().unwrap(),
        [2.0, 4.0, 5.0, 4.0]
    );
    assert_eq!(
        **graph.with_stays().unwrap().prior().unwrap(),
        [3.0, 2.0, 4.0, 5.0, 5.0, 1.0]
    );
}
