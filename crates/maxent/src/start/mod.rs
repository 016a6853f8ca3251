//! Closed forms and cheap iterations, run only while they converge fast. They finish easy problems,
//! and give the max-flow and Newton's method a start on the others.

mod closed_form;
pub(crate) mod damped;
pub(crate) mod perron;
mod sinkhorn;
mod symmetric;

use maxchain_model::Transport;
use maxchain_numerics::parallel::tabulate;

pub(crate) use closed_form::closed_form;
pub(crate) use sinkhorn::sinkhorn;
pub(crate) use symmetric::symmetric;

use crate::handover::Handover;

/// The sweeps that Newton's method wants before its first step.
pub(crate) const WARM_UP_SWEEPS: usize = 8;
/// Sweeps over which the rate of convergence is measured.
const WINDOW: usize = 4;

/// The β that would be right if all states were alike.
pub(crate) fn first_guess(transport: &Transport) -> Vec<f64> {
    let weights = transport.demand().shares();
    let degree = transport.moves().len().max(1) as f64 / weights.len() as f64;
    tabulate(weights.len(), 2, |col| (weights[col] / degree).sqrt())
}

/// Says when sweeping should end.
struct Pace {
    goal: f64,
    /// The most sweeps that it is worth expecting still to need.
    patience: f64,
    least: usize,
    residuals: Vec<f64>,
}

impl Pace {
    /// Sweeps at least `least` times, then for as long as `patience` more would reach `goal`.
    fn new(goal: f64, least: usize, patience: usize) -> Self {
        Self {
            goal,
            patience: patience as f64,
            least: least.max(WINDOW + 1),
            residuals: Vec::with_capacity(64),
        }
    }

    /// Whether the last rate, kept up, passes the goal with room to spare. The checker measures
    /// the residual anyway, so no sweep need be spent on that.
    fn is_about_to_converge(&self) -> bool {
        matches!(self.residuals[..], [.., before, last] if last * last < 0.25 * self.goal * before && before.is_finite())
    }

    /// How the sweeps end, once they should.
    fn ending(&mut self, residual: f64) -> Option<Result<(), Handover>> {
        self.residuals.push(residual);
        let count = self.residuals.len();
        if residual <= self.goal {
            return Some(Ok(()));
        }
        let too_slow = || {
            let rate = (self.residuals[count - 1 - WINDOW] / residual).ln() / WINDOW as f64;
            let on_course = rate * self.patience > (residual / self.goal).ln();
            !on_course
        };
        (count >= self.least && count.is_multiple_of(2) && too_slow())
            .then_some(Err(Handover::SlowSweeps))
    }
}
