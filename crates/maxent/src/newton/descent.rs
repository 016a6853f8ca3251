//! Whether a step lowers the dual, judged so that light states count as much as heavy ones.

use super::explicit::ExplicitFlow;

/// If no entry's logarithm grows by more than this, a Newton step is sure to lower U.
pub(super) const SAFE_CHANGE: f64 = 0.5;

/// U along a Newton step δ in log β. With Δ(d, e) = δ(e) less row d's mean of δ,
///
/// U(t) − U(0) ≤ Σ J (e^{tΔ} − 1 − tΔ) − t Σ J Δ².
///
/// The bound, unlike U, forbids a step that leaves a whole row on one move. Every term is of second
/// order, so rows that the step leaves alone add no rounding error.
pub(crate) struct Descent {
    /// δ.
    pub change: Vec<f64>,
    /// Σ J Δ², the rate at which U falls at first.
    slope: f64,
    /// The greatest Δ, or infinity if δ is not finite, and its row.
    growth: f64,
    steepest_row: usize,
}

impl Descent {
    pub fn new(flow: &ExplicitFlow, change: Vec<f64>) -> Self {
        let extent = maxchain_numerics::greatest_magnitude(change.iter().copied());
        let mut descent = Self {
            change,
            slope: 0.0,
            growth: 2.0 * extent,
            steepest_row: 0,
        };
        if descent.growth > SAFE_CHANGE && extent.is_finite() {
            descent.survey(flow);
        }
        descent
    }

    fn survey(&mut self, flow: &ExplicitFlow) {
        let flow = flow.rows();
        let blocks = flow.pattern.blocks().map(|rows| {
            let (mut slope, mut steepest) = (0.0, (0.0, 0));
            for row in rows {
                let mean = flow.mean(row, &self.change);
                for (col, amount) in flow.row(row) {
                    let change = self.change[col] - mean;
                    slope += amount * change * change;
                    if change > steepest.0 {
                        steepest = (change, row);
                    }
                }
            }
            (slope, steepest)
        });
        self.slope = blocks.iter().map(|block| block.0).sum();
        let steepest = blocks.iter().map(|block| block.1);
        (self.growth, self.steepest_row) = steepest
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or_default();
    }

    /// Whether U falls, over `length`, by at least a tenth of what the slope promises.
    pub fn lowers_dual(&self, flow: &ExplicitFlow, length: f64) -> bool {
        if length * self.growth <= SAFE_CHANGE {
            return true;
        }
        let allowed = 0.9 * length * self.slope;
        let of_row = |row| self.curvature(flow, row, length);
        let of_all = || {
            let blocks = flow.rows().pattern.blocks();
            let sums = blocks.map(|rows| rows.map(of_row).sum::<f64>());
            sums.iter().sum::<f64>()
        };
        // One row refutes nearly every length of a wild step, at no cost.
        self.growth.is_finite()
            && allowed.is_finite()
            && of_row(self.steepest_row) <= allowed
            && of_all() <= allowed
    }

    /// One row's part of the first sum in U(t) − U(0).
    fn curvature(&self, flow: &ExplicitFlow, row: usize, length: f64) -> f64 {
        let rows = flow.rows();
        let (entries, cols) = (rows.pattern.range(row), rows.pattern.indices());
        let log_term = |entry: usize| {
            let kernel = flow.transport().kernel();
            flow.beta.log(cols[entry] as usize) + kernel.map_or(0.0, |kernel| kernel[entry].ln())
        };
        // It gives log P(d, e) even where P has underflowed.
        let log_alpha = std::cell::LazyCell::new(|| {
            let known = entries
                .clone()
                .find(|&entry| rows.probabilities[entry] > 0.0);
            known.map_or(0.0, |entry| {
                rows.probabilities[entry].ln() - log_term(entry)
            })
        });
        let mean = rows.mean(row, &self.change);
        let excess = |entry: usize| {
            let probability = rows.probabilities[entry];
            match length * (self.change[cols[entry] as usize] - mean) {
                x if x.abs() < 0.1 => probability * x * x * (0.5 + x * (1.0 / 6.0 + x / 24.0)),
                x if x < 600.0 => probability * (x.exp() - 1.0 - x),
                x => (*log_alpha + log_term(entry) + x).exp(),
            }
        };
        rows.weights[row] * entries.clone().map(excess).sum::<f64>()
    }
}
