//! How far to go along a Newton step.

use maxchain_model::Transport;
use maxchain_numerics::RowFlow;

use crate::beta::Beta;

/// If no entry's logarithm changes by more than this, the full step is sure to lower U.
pub(super) const SAFE_CHANGE: f64 = 0.5;

/// A length along `step` that lowers U well, or 0 if the step is no use.
pub(super) fn length(transport: &Transport, beta: &Beta, flow: RowFlow, step: &[f64]) -> f64 {
    if step.iter().all(|change| change.abs() <= 0.5 * SAFE_CHANGE) {
        1.0
    } else {
        Line::new(transport, beta, flow, step)
            .search()
            .unwrap_or(0.0)
    }
}

/// U along a step δ in log β. With Δ(d, e) = δ(e) less row d's mean of δ,
///
/// U(t) − U(0) ≤ Σ J (e^{tΔ} − 1 − tΔ) − t Σ J Δ².
///
/// The bound, unlike U, forbids a step that leaves a whole row on one move. Every term is of second order, so rows that the step leaves alone add no rounding error, and a
/// step that only matters to light states is judged as well as any other.
struct Line<'a> {
    transport: &'a Transport,
    beta: &'a Beta,
    flow: RowFlow<'a>,
    step: &'a [f64],
    /// Σ J Δ², the rate at which U falls at first.
    slope: f64,
    /// The greatest Δ.
    growth: f64,
}

impl<'a> Line<'a> {
    fn new(transport: &'a Transport, beta: &'a Beta, flow: RowFlow<'a>, step: &'a [f64]) -> Self {
        let blocks = flow.pattern.blocks().map(|rows| {
            let (mut slope, mut growth) = (0.0, 0.0);
            for row in rows {
                let mean = flow.mean(row, step);
                for (col, amount) in flow.row(row) {
                    let change = step[col] - mean;
                    slope += amount * change * change;
                    growth = if change > growth { change } else { growth };
                }
            }
            (slope, growth)
        });
        let (slope, growth) = blocks
            .into_iter()
            .fold((0.0, 0.0), |total: (f64, f64), block| {
                (total.0 + block.0, total.1.max(block.1))
            });
        Self {
            transport,
            beta,
            flow,
            step,
            slope,
            growth,
        }
    }

    fn search(&self) -> Option<f64> {
        if !self.growth.is_finite() || !self.step.iter().all(|change| change.is_finite()) {
            return None;
        }
        let safe = SAFE_CHANGE / self.growth;
        let mut length = 1.0;
        while length > safe {
            if self.slope.is_finite() && self.curvature(length) <= 0.9 * length * self.slope {
                return Some(length);
            }
            // A wild step is cut down by its order of magnitude first.
            length = if length > 1e6 * safe {
                (length * safe).sqrt().max(1e5 * safe)
            } else {
                0.5 * length
            };
        }
        Some(length)
    }

    /// The first sum of U(t) − U(0).
    fn curvature(&self, length: f64) -> f64 {
        let RowFlow {
            pattern,
            weights,
            shares,
        } = self.flow;
        let of_row = |row: usize| {
            let mean = self.flow.mean(row, self.step);
            let excess = |entry: usize| match (
                length * (self.step[pattern.indices()[entry] as usize] - mean),
                shares[entry],
            ) {
                (change, share) if change.abs() < 0.1 => {
                    share * change * change * (0.5 + change * (1.0 / 6.0 + change / 24.0))
                }
                (change, share) if change < 600.0 => share * (change.exp() - 1.0 - change),
                (change, _) => (self.log_share(row, entry) + change).exp(),
            };
            weights[row] * pattern.range(row).map(excess).sum::<f64>()
        };
        pattern
            .blocks()
            .map(|rows| rows.map(of_row).sum::<f64>())
            .iter()
            .sum()
    }

    /// log P(d, e), even where P has underflowed.
    fn log_share(&self, row: usize, entry: usize) -> f64 {
        let RowFlow {
            pattern, shares, ..
        } = self.flow;
        let log_term = |entry: usize| {
            self.beta.log(pattern.indices()[entry] as usize)
                + self
                    .transport
                    .kernel()
                    .map_or(0.0, |kernel| kernel[entry].ln())
        };
        let known = pattern
            .range(row)
            .find(|&other| shares[other] > 0.0)
            .unwrap_or(entry);
        shares[known].ln() + log_term(entry) - log_term(known)
    }
}
