//! The one optimisation problem that every set of facts comes down to.

use std::sync::Arc;

use maxchain_numerics::Pattern;
use serde::{Deserialize, Serialize};

use crate::Number;

/// Over flows J ≥ 0 on the moves, with π = J·1 = Jᵗ·1 and P = J/π, minimise Σ J log(P/K) plus the
/// penalties of the soft targets, subject to everything else here.
///
/// It has no labels and no hypotheses. States that a presolve adds, such as one in the middle of a
/// counted move, come last and take no time.
#[derive(Clone, Debug)]
pub struct Constraints {
    /// The allowed moves, which are square. A move is named by its entry.
    pub moves: Arc<Pattern>,
    /// K.
    pub kernel: Kernel,
    /// What is known of each state's π.
    pub targets: Vec<Target>,
    /// The first so many states take one step of time, and the others none. Every cycle passes
    /// through a state that takes time.
    pub timed: usize,
    /// The sum of π over the states that take time, unless it is free.
    pub total: Option<Number>,
    /// Limits on P, ascending by entry, with at most one for each.
    pub bounds: Vec<Bound>,
    /// Limits on mean costs.
    pub means: Vec<Mean>,
}

/// K, as a recipe, so that it can be worked out to any number of digits.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// A positive value for each move.
    pub values: KernelValues,
    /// Whether each row is first scaled to sum to 1.
    pub is_stochastic: bool,
    /// For detailed balance: each move's reverse. K is then the geometric mean of the two.
    pub reverse: Option<Arc<Vec<u32>>>,
}

/// The numbers that a [`Kernel`] starts from.
#[derive(Clone, Debug, Default)]
pub enum KernelValues {
    /// 1 on every move.
    #[default]
    Ones,
    /// Binary numbers, as a prior has.
    Binary(Arc<Vec<f64>>),
    /// Any exact numbers, as a table has.
    Exact(Arc<Vec<Number>>),
}

/// What is known of one state's π. A value of 0, hard or soft, means that it is never visited.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Target {
    /// Nothing.
    #[default]
    Free,
    /// It is this.
    Hard(Number),
    /// For this value c and strength λ > 0, a π of x costs λ (x log(x/c) − x + c).
    Soft(Number, f64),
}

/// least·π(d) ≤ J(d, e) ≤ greatest·π(d), with both in [0, 1]. A known entry has the two equal.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The move.
    pub entry: u32,
    /// The least that P may be.
    pub least: Number,
    /// The greatest.
    pub greatest: Number,
}

/// Σ J·cost stands in the relation to `value` times the sum of π over the states that take time.
#[derive(Clone, Debug, PartialEq)]
pub struct Mean {
    /// The (entry, cost) of the moves whose cost is not 0, ascending.
    pub costs: Arc<Vec<(u32, Number)>>,
    /// How the mean compares with the value.
    pub relation: Relation,
    /// The limit.
    pub value: Number,
}

/// How a mean compares with its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relation {
    /// ≤
    #[serde(rename = "<=")]
    AtMost,
    /// =
    #[serde(rename = "=")]
    Equal,
    /// ≥
    #[serde(rename = ">=")]
    AtLeast,
}

impl Constraints {
    /// Nothing but the moves and a total of 1: the problem of the Parry chain.
    pub fn free(moves: Arc<Pattern>) -> Self {
        Self {
            kernel: Kernel::default(),
            targets: vec![Target::Free; moves.rows()],
            timed: moves.rows(),
            total: Some(1.into()),
            bounds: Vec::new(),
            means: Vec::new(),
            moves,
        }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.targets.len()
    }

    /// The bounds on one state's moves.
    pub fn bounds_of(&self, state: usize) -> &[Bound] {
        let before = |entry: usize| {
            self.bounds
                .partition_point(|bound| (bound.entry as usize) < entry)
        };
        let entries = self.moves.range(state);
        &self.bounds[before(entries.start)..before(entries.end)]
    }
}

impl Target {
    /// The value that is known or wanted.
    pub fn value(&self) -> Option<&Number> {
        match self {
            Self::Free => None,
            Self::Hard(value) | Self::Soft(value, _) => Some(value),
        }
    }
}

impl Mean {
    /// Whether it says nothing, as is the case once a presolve has found it implied.
    pub fn is_void(&self) -> bool {
        self.costs.is_empty() && self.value.sign().is_eq()
    }
}
