//! Cheap iterations, run only while they converge fast. They finish easy problems, and give the
//! max-flow and Newton a start on the others.

use maxchain_model::Transport;
use maxchain_numerics::Stop;
use maxchain_numerics::kernel::Kernel;

use crate::trace::{Trace, worst_miss};

/// Sweeps over which the rate of convergence is measured.
const WINDOW: usize = 4;

/// Says when sweeping should end.
pub(crate) struct Pace {
    target: f64,
    /// The most sweeps that it is worth expecting still to need.
    patience: f64,
    least: usize,
    residuals: Vec<f64>,
}

impl Pace {
    /// Sweeps at least `least` times, then for as long as `patience` more would reach `target`.
    pub fn new(target: f64, least: usize, patience: usize) -> Self {
        Self {
            target,
            patience: patience as f64,
            least: least.max(WINDOW + 1),
            residuals: Vec::with_capacity(64),
        }
    }

    /// `Some(converged)` once sweeping should end.
    fn verdict(&mut self, residual: f64) -> Option<bool> {
        self.residuals.push(residual);
        let count = self.residuals.len();
        if residual <= self.target {
            return Some(true);
        }
        let too_slow = || {
            let rate = (self.residuals[count - 1 - WINDOW] / residual).ln() / WINDOW as f64;
            let on_course = rate * self.patience > (residual / self.target).ln();
            !on_course
        };
        (count >= self.least && count.is_multiple_of(2) && too_slow()).then_some(false)
    }
}

fn kernel(transport: &Transport) -> Kernel<'_> {
    Kernel::new(
        transport.moves(),
        transport.kernel().map(|values| values.as_slice()),
    )
}

fn is_usable(values: &[f64]) -> bool {
    values.iter().fold(true, |usable, &value| {
        usable & (value >= f64::MIN_POSITIVE) & (value <= f64::MAX)
    })
}

/// Sinkhorn's iteration (8)–(9) on `beta`. Returns whether it converged.
pub(crate) fn alternate(
    transport: &Transport,
    beta: &mut Vec<f64>,
    mut pace: Pace,
    trace: &mut Trace,
) -> Result<bool, Stop> {
    let (kernel, demand) = (kernel(transport), transport.demand().shares());
    loop {
        let mut pull = kernel.rescaled_columns(beta, transport.supply().shares());
        let residual = worst_miss(
            pull.iter().zip(&*beta).map(|(pull, beta)| pull * beta),
            demand,
        );
        trace.step("sweeps", residual)?;
        if let Some(converged) = pace.verdict(residual) {
            return Ok(converged);
        }
        pull.iter_mut()
            .zip(demand)
            .for_each(|(pull, wanted)| *pull = wanted / *pull);
        if !is_usable(&pull) {
            return Ok(false);
        }
        *beta = pull;
    }
}

/// Whether the answer is reversible, so that one vector x gives J(d, e) = x(d) x(e).
pub(crate) fn is_symmetric(transport: &Transport) -> bool {
    transport.kernel().is_none() && transport.is_stationary() && transport.moves().is_symmetric()
}

/// Solves x·(L·x) = π̂ for a [symmetric](is_symmetric) problem. Returns whether it converged.
///
/// Near the answer the Jacobian is I + P̂, whose spectrum lies in [0.4, 2] unless the graph is
/// nearly bipartite. The heavy-ball constants are the best for that interval, and converge outside
/// it too. Far from the answer a state takes the safe step x ← x·√(π̂ / (x·L·x)).
pub(crate) fn symmetric(
    transport: &Transport,
    x: &mut Vec<f64>,
    mut pace: Pace,
    trace: &mut Trace,
) -> Result<bool, Stop> {
    const STEP: f64 = 0.955;
    const MOMENTUM: f64 = 0.146;
    let kernel = kernel(transport);
    let inverse: Vec<f64> = transport
        .demand()
        .shares()
        .iter()
        .map(|share| share.recip())
        .collect();
    let (mut next, mut velocity) = (vec![0.0; x.len()], vec![0.0; x.len()]);
    loop {
        let current = x.as_slice();
        let residual =
            kernel.map_rows(current, &mut next, &mut velocity, |state, sum, velocity| {
                let ratio = current[state] * sum * inverse[state];
                let miss = ratio - 1.0;
                if miss.abs() < 0.3 {
                    *velocity = MOMENTUM * *velocity - STEP * miss;
                    (current[state] + current[state] * *velocity, miss.abs())
                } else {
                    *velocity = 0.0;
                    (current[state] / ratio.sqrt(), miss.abs().max(ratio.recip()))
                }
            });
        trace.step("symmetric", residual)?;
        if residual.is_infinite() {
            *x = transport.demand().shares().to_vec();
            return Ok(false);
        }
        if let Some(converged) = pace.verdict(residual) {
            return Ok(converged && is_usable(x));
        }
        std::mem::swap(x, &mut next);
    }
}
