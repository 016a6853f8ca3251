//! The flow J(d, e) = a(d) K(d, e) β(e) held as its two factors, for the methods that need only
//! products with K.

use maxchain_model::Transport;
use maxchain_numerics::kernel::TwoWay;
use maxchain_numerics::laplacian::ScaledFlow;
use maxchain_numerics::parallel::{tabulate, zeros};
use maxchain_numerics::{greatest_magnitude, pick};

use crate::beta::Beta;
use crate::trace::worst_residual;

/// A problem with positive sums, in the order of its kernel.
pub(crate) struct Layout<'a> {
    pub kernel: TwoWay<'a>,
    pub supply: Vec<f64>,
    pub demand: Vec<f64>,
}

/// A β, and the flow whose rows it makes exact.
pub(crate) struct Factors {
    pub beta: Vec<f64>,
    /// a = π̂·α, by (9).
    pub alpha: Vec<f64>,
    pub inflow: Vec<f64>,
    /// The worst relative residual of (7); infinite if anything has left the range of `f64`.
    pub residual: f64,
}

impl<'a> Layout<'a> {
    pub fn new(transport: &'a Transport) -> Self {
        let kernel = TwoWay::new(
            transport.moves(),
            transport.kernel().map(|values| values.as_slice()),
        );
        Self {
            supply: pick(transport.supply().shares(), &kernel.rows).collect(),
            demand: pick(transport.demand().shares(), &kernel.cols).collect(),
            kernel,
        }
    }

    /// A `beta` of the problem, in this layout's order.
    pub fn enter(&self, beta: &[f64]) -> Vec<f64> {
        pick(beta, &self.kernel.cols).collect()
    }

    /// A `beta` of this layout, in the problem's own order.
    pub fn leave(&self, beta: &[f64]) -> Beta {
        let mut own = vec![0.0; beta.len()];
        for (&old, &value) in self.kernel.cols.iter().zip(beta) {
            own[old as usize] = value;
        }
        Beta::from_values(&own)
    }

    pub fn factors(&self, beta: Vec<f64>) -> Factors {
        let (mut alpha, mut inflow) = (zeros(self.supply.len()), zeros(beta.len()));
        self.kernel
            .forward
            .multiply(&beta, &mut alpha, |rows, sums| {
                sums.iter_mut()
                    .zip(&self.supply[rows])
                    .for_each(|(sum, weight)| *sum = weight / *sum);
            });
        let residuals = self
            .kernel
            .backward
            .multiply(&alpha, &mut inflow, |cols, sums| {
                sums.iter_mut()
                    .zip(&beta[cols.clone()])
                    .for_each(|(sum, beta)| *sum *= beta);
                match is_usable(sums) {
                    true => worst_residual(sums.iter().copied(), &self.demand[cols]),
                    false => f64::INFINITY,
                }
            });
        let residual = greatest_magnitude(residuals.into_iter());
        Factors {
            beta,
            alpha,
            inflow,
            residual,
        }
    }

    /// The next β of (8), unless it leaves the range of `f64`.
    pub fn swept(&self, from: &Factors) -> Option<Vec<f64>> {
        let beta = tabulate(from.beta.len(), 2, |col| {
            self.demand[col] / from.inflow[col] * from.beta[col]
        });
        is_usable(&beta).then_some(beta)
    }

    pub fn flow<'b>(&'b self, factors: &'b Factors) -> ScaledFlow<'b> {
        ScaledFlow {
            kernel: &self.kernel,
            alpha: &factors.alpha,
            beta: &factors.beta,
            outflow: &self.supply,
            inflow: &factors.inflow,
        }
    }

    /// Whether some single row or column outweighs its neighbours, or needs them all while they have
    /// room to spare: the usual sign of an infeasible problem, or of one with forced zeros.
    pub fn has_tight_state(&self) -> bool {
        let given = [&self.kernel.forward, &self.kernel.backward];
        let unweighted = given.map(|kernel| kernel.map_values(|_| 1.0));
        let moves = |side: usize| unweighted[side].as_ref().unwrap_or(given[side]);
        let weights = [&self.supply, &self.demand];
        // 1 where a state has room to spare, and 0 where it needs all its neighbours.
        let loose = [0, 1].map(|side| {
            let mut loose = vec![0.0; weights[side].len()];
            moves(side).multiply(weights[1 - side], &mut loose, |states, sums| {
                for (sum, &own) in sums.iter_mut().zip(&weights[side][states]) {
                    *sum = f64::from(own <= (1.0 - 1e-9) * *sum);
                }
            });
            loose
        });
        // Two states that need each other and nothing else are a part of their own, and harmless.
        (0..2)
            .filter(|&side| loose[side].contains(&0.0))
            .any(|side| {
                let mut loose_neighbours = vec![0.0; loose[side].len()];
                let found = moves(side).multiply(
                    &loose[1 - side],
                    &mut loose_neighbours,
                    |states, counts| {
                        loose[side][states]
                            .iter()
                            .zip(counts)
                            .any(|(&own, count)| (own == 0.0) & (*count > 0.0))
                    },
                );
                found.contains(&true)
            })
    }
}

/// Whether all the `values` are positive, and neither overflow nor underflow.
pub(crate) fn is_usable(values: &[f64]) -> bool {
    let range = f64::MIN_POSITIVE..=f64::MAX;
    values
        .iter()
        .fold(true, |all, value| all & range.contains(value))
}
