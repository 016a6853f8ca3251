//! The one scaling problem that labyrinths, priors and known entries all reduce to.

use std::sync::{Arc, OnceLock};

use maxchain_numerics::Pattern;
use maxchain_numerics::routing::Sums;

use crate::weights::common_unit;
use crate::{Error, Number, Weights};

/// Asks for a flow J ≥ 0 on the allowed moves with the given row and column sums.
///
/// Of all such flows the answer is the nearest to the kernel K in relative entropy, and it is
/// returned row by row as P(d, e) = J(d, e) / supply(d). Cheap to clone.
#[derive(Clone, Debug)]
pub struct Transport {
    moves: Arc<Pattern>,
    kernel: Option<Arc<Vec<f64>>>,
    supply: Weights,
    demand: Weights,
    is_symmetric: Arc<OnceLock<bool>>,
}

impl Transport {
    /// The [exact](Weights::exact) `supply` and `demand` must be in one unit. A `kernel` holds a
    /// finite positive value for each move; `None` is all ones.
    ///
    /// # Panics
    /// If the lengths do not fit `moves`.
    pub fn new(
        moves: Arc<Pattern>,
        kernel: Option<Arc<Vec<f64>>>,
        supply: Weights,
        demand: Weights,
    ) -> Self {
        assert_eq!((supply.len(), demand.len()), (moves.rows(), moves.cols()));
        assert!(
            kernel
                .as_ref()
                .is_none_or(|kernel| kernel.len() == moves.len())
        );
        Self {
            moves,
            kernel,
            supply,
            demand,
            is_symmetric: Arc::default(),
        }
    }

    /// From row sums and column sums that are any exact numbers.
    pub fn from_sums(
        moves: Arc<Pattern>,
        supply: &[Number],
        demand: &[Number],
    ) -> Result<Self, Error> {
        let both = common_unit(&[supply, demand].concat())?;
        let indices: Vec<u32> = (0..both.len() as u32).collect();
        let (rows, cols) = indices.split_at(supply.len());
        Ok(Self::new(
            moves,
            None,
            Weights::from_integers(both.select(rows))?,
            Weights::from_integers(both.select(cols))?,
        ))
    }

    /// The allowed moves.
    pub fn moves(&self) -> &Arc<Pattern> {
        &self.moves
    }

    /// The kernel's value on each move, unless all are 1.
    pub fn kernel(&self) -> Option<&Arc<Vec<f64>>> {
        self.kernel.as_ref()
    }

    /// The row sums.
    pub fn supply(&self) -> &Weights {
        &self.supply
    }

    /// The column sums.
    pub fn demand(&self) -> &Weights {
        &self.demand
    }

    /// The exact row and column sums.
    pub fn sums(&self) -> Sums<'_> {
        let total = self.supply.total().max(self.demand.total());
        Sums {
            rows: self.supply.exact(),
            cols: self.demand.exact(),
            total,
        }
    }

    /// Whether rows and columns are the same states with the same weights, as in a labyrinth.
    pub fn is_stationary(&self) -> bool {
        self.supply == self.demand
    }

    /// Whether the problem is its own transpose and has no prior, so that its answer is reversible.
    pub fn is_symmetric(&self) -> bool {
        let find = || self.kernel.is_none() && self.is_stationary() && self.moves.is_symmetric();
        *self.is_symmetric.get_or_init(find)
    }
}
