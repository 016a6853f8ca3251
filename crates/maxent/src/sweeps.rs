//! Cheap iterations, run only while they converge fast. They finish easy problems, and give the
//! max-flow and Newton a start on the others.

use maxchain_model::Transport;
use maxchain_numerics::kernel::Kernel;
use maxchain_numerics::{Stop, parallel};
use multiversion::multiversion;

use crate::beta::Beta;
use crate::trace::{Trace, worst_miss};

/// Sweeps over which the rate of convergence is measured.
const WINDOW: usize = 4;

/// The names of the two iterations in reports.
pub(crate) const SYMMETRIC: &str = "symmetric";
const ALTERNATE: &str = "sweeps";

/// Sweeps from `start`, and names the iteration if it reached `tolerance`. Without one, it only
/// takes the few sweeps that Newton's method wants first.
pub(crate) fn while_fast(
    transport: &Transport,
    start: Option<Vec<f64>>,
    tolerance: Option<f64>,
    trace: &mut Trace,
) -> Result<(Beta, Option<&'static str>), Stop> {
    let (weights, moves) = (transport.demand().shares(), transport.moves().len());
    let degree = moves.max(1) as f64 / weights.len() as f64;
    let mut beta = start.unwrap_or_else(|| {
        weights
            .iter()
            .map(|weight| (weight / degree).sqrt())
            .collect()
    });
    // The patience is what a Newton solve costs in sweeps: far more on a small problem.
    let converged_by = match tolerance {
        Some(tolerance) if is_symmetric(transport) => symmetric(
            transport,
            &mut beta,
            Pace::new(0.25 * tolerance, 20, 200),
            trace,
        )?
        .then_some(SYMMETRIC),
        Some(tolerance) => {
            let pace = Pace::new(
                0.02 * tolerance,
                8,
                if parallel::is_large(moves) { 60 } else { 150 },
            );
            alternate(transport, &mut beta, pace, trace)?.then_some(ALTERNATE)
        }
        None => alternate(transport, &mut beta, Pace::new(1e-14, 8, 0), trace).map(|_| None)?,
    };
    Ok((Beta::from_values(&beta), converged_by))
}

/// Says when sweeping should end.
struct Pace {
    target: f64,
    /// The most sweeps that it is worth expecting still to need.
    patience: f64,
    least: usize,
    residuals: Vec<f64>,
}

impl Pace {
    /// Sweeps at least `least` times, then for as long as `patience` more would reach `target`.
    fn new(target: f64, least: usize, patience: usize) -> Self {
        Self {
            target,
            patience: patience as f64,
            least: least.max(WINDOW + 1),
            residuals: Vec::with_capacity(64),
        }
    }

    /// Whether the last rate, kept up, passes the target with room to spare. The checker measures
    /// the residual anyway, so no sweep need be spent on that.
    fn is_about_to_converge(&self) -> bool {
        matches!(self.residuals[..], [.., before, last] if last * last < 0.25 * self.target * before && before.is_finite())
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
    values
        .iter()
        .all(|value| (f64::MIN_POSITIVE..=f64::MAX).contains(value))
}

/// Sinkhorn's iteration (8)–(9) on `beta`. Returns whether it converged.
fn alternate(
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
        trace.step(ALTERNATE, residual)?;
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
        if pace.is_about_to_converge() {
            return Ok(true);
        }
    }
}

/// Whether the answer is reversible, so that one vector x gives J(d, e) = x(d) x(e).
fn is_symmetric(transport: &Transport) -> bool {
    transport.kernel().is_none() && transport.is_stationary() && transport.moves().is_symmetric()
}

/// Solves x·(L·x) = π̂ for a [symmetric](is_symmetric) problem. Returns whether it converged.
fn symmetric(
    transport: &Transport,
    x: &mut Vec<f64>,
    mut pace: Pace,
    trace: &mut Trace,
) -> Result<bool, Stop> {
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
        let residual = kernel.map_rows(
            current,
            &mut next,
            &mut velocity,
            |states, sums, velocity| {
                heavy_ball(&current[states.clone()], &inverse[states], sums, velocity)
            },
        );
        trace.step(SYMMETRIC, residual)?;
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

/// Replaces `sums`, which hold L·x, by the next x. Returns the worst miss of this one.
///
/// Near the answer the Jacobian is I + P̂, whose spectrum lies in [0.4, 2] unless the graph is
/// nearly bipartite. The heavy-ball constants are the best for that interval, and converge outside
/// it too. Far from the answer a state takes the safe step x ← x·√(π̂ / (x·L·x)).
#[multiversion(targets("x86_64+avx2"))]
fn heavy_ball(x: &[f64], inverse_weights: &[f64], sums: &mut [f64], velocity: &mut [f64]) -> f64 {
    const STEP: f64 = 0.955;
    const MOMENTUM: f64 = 0.146;
    let mut worst = 0;
    for (((&x, inverse), sum), velocity) in x.iter().zip(inverse_weights).zip(sums).zip(velocity) {
        let ratio = x * *sum * inverse;
        let miss = ratio - 1.0;
        let (near, root) = (miss.abs() < 0.3, 1.0 / ratio.sqrt());
        *velocity = if near {
            MOMENTUM * *velocity - STEP * miss
        } else {
            0.0
        };
        *sum = x * if near { 1.0 + *velocity } else { root };
        // A ratio far below 1 is as bad as one far above.
        worst = worst.max(
            (if miss <= -0.3 { root * root } else { miss })
                .abs()
                .to_bits() as i64,
        );
    }
    f64::from_bits((worst as u64).min(f64::INFINITY.to_bits()))
}

/// Whether some single row or column outweighs its neighbours, or needs them all while they have
/// other moves too: the usual sign of an infeasible problem, or of one with forced zeros.
pub(crate) fn has_tight_state(transport: &Transport) -> bool {
    let (moves, supply, demand) = (
        transport.moves(),
        transport.supply().shares(),
        transport.demand().shares(),
    );
    let (mut successors, mut predecessors) = (vec![0.0; supply.len()], vec![0.0; demand.len()]);
    for ((cols, own), successors) in moves
        .rows_in(0..supply.len())
        .zip(supply)
        .zip(&mut successors)
    {
        for &col in cols {
            *successors += demand[col as usize];
            predecessors[col as usize] += own;
        }
    }
    let needs_all = |own: f64, neighbours: f64| own > (1.0 - 1e-9) * neighbours;
    let tight_cols: Vec<bool> = demand
        .iter()
        .zip(&predecessors)
        .map(|(&own, &all)| needs_all(own, all))
        .collect();
    // Two states that need each other and nothing else are a part of their own, and harmless.
    predecessors.contains(&0.0)
        || moves
            .rows_in(0..supply.len())
            .zip(supply.iter().zip(successors))
            .any(|(cols, (&own, all))| {
                let tight = needs_all(own, all);
                cols.is_empty() || cols.iter().any(|&col| tight_cols[col as usize] != tight)
            })
}
