//! The flow written out move by move, which is accurate however widely it ranges.

use maxchain_model::Transport;
use maxchain_numerics::RowFlow;
use maxchain_numerics::laplacian::BipartiteLaplacian;
use maxchain_numerics::layers::{Layers, Shape};

use crate::beta::Beta;
use crate::restriction::Restriction;
use crate::trace::worst_residual;

/// Moves from which it pays to put neighbours close in memory.
const REORDERED_MOVES: usize = 20_000;

/// A β, and the flow whose rows it makes exact, in an order of its own.
pub(crate) struct ExplicitFlow {
    local: Restriction,
    pub(super) beta: Beta,
    /// The row and column sums, on the scale of the exact repair.
    pub(super) supply: Vec<f64>,
    pub(super) demand: Vec<f64>,
    probabilities: Vec<f64>,
    pub(super) inflow: Vec<f64>,
}

impl ExplicitFlow {
    /// The flow of `beta`, and the solver of its Newton systems.
    pub fn new(
        transport: &Transport,
        mut layers: Layers,
        beta: Beta,
    ) -> (Self, BipartiteLaplacian) {
        let moves = transport.moves();
        let local = if moves.len() < REORDERED_MOVES || layers.shape == Shape::Expander {
            Restriction::live(transport, &[])
        } else {
            let (rows, cols) = layers.renumber(moves);
            Restriction::reordered(transport, &rows, cols)
        };
        let laplacian = BipartiteLaplacian::new(local.transport().moves(), &layers);
        let sums = local.transport().sums();
        let mut flow = Self {
            beta: local.restrict(beta),
            supply: sums.lifted_rows(),
            demand: sums.cols.to_scaled(sums.lift()),
            probabilities: vec![0.0; moves.len()],
            inflow: Vec::new(),
            local,
        };
        flow.refresh();
        (flow, laplacian)
    }

    /// β, in the problem's own order.
    pub fn beta(&self) -> Beta {
        self.local.extend(&self.beta).into_owned()
    }

    pub(super) fn transport(&self) -> &Transport {
        self.local.transport()
    }

    pub(super) fn rows(&self) -> RowFlow<'_> {
        RowFlow {
            pattern: self.transport().moves(),
            weights: &self.supply,
            probabilities: &self.probabilities,
        }
    }

    pub(super) fn move_to(&mut self, beta: Beta) {
        self.beta = beta;
        self.refresh();
    }

    /// Moves log β by `length` times `change`.
    pub(super) fn advance(&mut self, change: &[f64], length: f64) {
        self.beta.advance(change, length);
        self.refresh();
    }

    /// One Sinkhorn sweep.
    pub(super) fn sweep(&mut self) {
        self.beta.rescale(&self.demand, &self.inflow);
        self.refresh();
    }

    pub(super) fn residual(&self) -> f64 {
        worst_residual(self.inflow.iter().copied(), &self.demand)
    }

    /// U(β) less the objective.
    pub(super) fn gap(&self) -> f64 {
        let term = |col: usize| (self.inflow[col] - self.demand[col]) * self.beta.log(col);
        (0..self.demand.len()).map(term).sum::<f64>().abs() / self.demand.iter().sum::<f64>()
    }

    fn refresh(&mut self) {
        self.beta
            .fill_rows(self.local.transport(), &mut self.probabilities);
        self.inflow = self.rows().column_sums();
    }
}
