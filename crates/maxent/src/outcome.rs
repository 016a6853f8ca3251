//! What a solve returns.

use maxchain_feasibility::{Flow, Obstruction};
use maxchain_numerics::{Sparse, Stop};

use crate::{Assessment, Sample};

/// The outcome of [`scale`](crate::scale), and how it was reached.
#[derive(Clone, Debug)]
pub struct Scaled {
    /// The answer and its evidence.
    pub outcome: Outcome,
    /// The method that ran. For `auto` it is `bernoulli`, `symmetric`, `sweeps` or `newton`, or
    /// `flow` if the verdict ended the work.
    pub method: &'static str,
    /// Sweeps and steps, together.
    pub iterations: usize,
    /// The residual over time.
    pub history: Vec<Sample>,
}

/// An answer, with its evidence.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The checker accepted this solution.
    Optimal(Solution),
    /// There is no solution.
    Infeasible(Obstruction),
    /// There is no answer that can be vouched for.
    Stopped {
        /// The reason.
        why: Stop,
        /// The last iterate, if there was one.
        last: Option<Solution>,
    },
}

/// A matrix of the form P̂(d, e) = α(d) K(d, e) β(e), and the checker's view of it.
#[derive(Clone, Debug)]
pub struct Solution {
    /// P̂ on every allowed move. Forced zeros are stored as 0, and a row of weight 0 is uniform.
    pub matrix: Sparse,
    /// log β, since β itself may not fit an `f64`; 0 for a column of weight 0.
    pub log_beta: Vec<f64>,
    /// If the weights balance only up to rounding, the flow whose sums were solved for.
    pub raised_by: Option<Flow>,
    /// What the checker measured.
    pub assessment: Assessment,
}
