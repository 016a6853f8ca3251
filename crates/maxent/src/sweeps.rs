//! Cheap iterations, run only while they converge fast. They finish easy problems, and give the
//! max-flow and Newton a start on the others.

use maxchain_model::Transport;
use maxchain_numerics::kernel::Kernel;
use maxchain_numerics::layers::Shape;
use maxchain_numerics::parallel::{tabulate, zeros};
use maxchain_numerics::{Stop, greatest_magnitude};
use multiversion::multiversion;

use crate::factors::{Layout, is_usable};
use crate::trace::Trace;

/// Sweeps over which the rate of convergence is measured.
const WINDOW: usize = 4;

/// The names of the two iterations in reports.
pub(crate) const SYMMETRIC: &str = "symmetric";
pub(crate) const ALTERNATE: &str = "sweeps";

/// The β that would be right if all states were alike.
pub(crate) fn first_guess(transport: &Transport) -> Vec<f64> {
    let weights = transport.demand().shares();
    let degree = transport.moves().len().max(1) as f64 / weights.len() as f64;
    tabulate(weights.len(), 2, |col| (weights[col] / degree).sqrt())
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

/// Sinkhorn's iteration (8)–(9) from `start`. Returns its β, in the layout's order, and whether it
/// reached `tolerance`. Without one, it takes only the few sweeps that Newton's method wants first.
pub(crate) fn alternate(
    layout: &Layout,
    start: &[f64],
    tolerance: Option<f64>,
    trace: &mut Trace,
) -> Result<(Vec<f64>, bool), Stop> {
    // The patience is what a Newton solve costs in sweeps.
    let mut pace = match (tolerance, layout.kernel.shape) {
        (None, _) => Pace::new(1e-14, 8, 0),
        (Some(tolerance), Shape::Expander) => Pace::new(0.02 * tolerance, 6, 40),
        (Some(tolerance), Shape::Map) => Pace::new(0.02 * tolerance, 8, 60),
        (Some(tolerance), Shape::Thin) => Pace::new(0.02 * tolerance, 8, 110),
    };
    let mut current = layout.enter(start);
    loop {
        trace.step(ALTERNATE, current.residual)?;
        let verdict = pace.verdict(current.residual);
        match (verdict, layout.swept(&current)) {
            (Some(true), _) | (_, None) => return Ok((current.beta, verdict == Some(true))),
            (Some(false), Some(next)) => return Ok((next, false)),
            (None, Some(next)) if pace.is_about_to_converge() => return Ok((next, true)),
            (None, Some(next)) => current = layout.factors(next),
        }
    }
}

/// Whether the answer is reversible, so that one vector x gives J(d, e) = x(d) x(e).
pub(crate) fn is_symmetric(transport: &Transport) -> bool {
    transport.kernel().is_none() && transport.is_stationary() && transport.moves().is_symmetric()
}

/// Solves x·(L·x) = π̂ for a [symmetric](is_symmetric) problem. Returns whether it converged.
pub(crate) fn symmetric(
    transport: &Transport,
    x: &mut Vec<f64>,
    tolerance: f64,
    trace: &mut Trace,
) -> Result<bool, Stop> {
    let (kernel, mut pace) = (
        Kernel::new(transport.moves(), None),
        Pace::new(0.25 * tolerance, 20, 200),
    );
    let weights = transport.demand().shares();
    let inverse = tabulate(x.len(), 2, |state| weights[state].recip());
    let (mut next, mut velocity) = (zeros(x.len()), zeros(x.len()));
    let mut is_near = false;
    loop {
        let current = x.as_slice();
        let misses = kernel.multiply_with(
            current,
            &mut next,
            &mut velocity,
            |states, sums, velocity| {
                let step = if is_near {
                    heavy_ball::<true>
                } else {
                    heavy_ball::<false>
                };
                step(&current[states.clone()], &inverse[states], sums, velocity)
            },
        );
        let residual = greatest_magnitude(misses.into_iter());
        trace.step(SYMMETRIC, residual)?;
        if residual.is_infinite() {
            *x = weights.to_vec();
            return Ok(false);
        }
        if let Some(converged) = pace.verdict(residual) {
            return Ok(converged && is_usable(x));
        }
        is_near = residual < 0.05;
        std::mem::swap(x, &mut next);
    }
}

/// Replaces `sums`, which hold L·x, by the next x. Returns the worst miss of this one.
///
/// Near the answer the Jacobian is I + P̂, whose spectrum lies in [0.4, 2] unless the graph is
/// nearly bipartite. The heavy-ball constants are the best for that interval, and converge outside
/// it too. Far from the answer a state takes the safe step x ← x·√(π̂ / (x·L·x)).
#[multiversion(targets("x86_64+avx2"))]
fn heavy_ball<const ALL_NEAR: bool>(
    x: &[f64],
    inverse_weights: &[f64],
    sums: &mut [f64],
    velocity: &mut [f64],
) -> f64 {
    const STEP: f64 = 0.955;
    const MOMENTUM: f64 = 0.146;
    let mut worst = 0;
    for (((&x, inverse), sum), velocity) in x.iter().zip(inverse_weights).zip(sums).zip(velocity) {
        let ratio = x * *sum * inverse;
        let miss = ratio - 1.0;
        let (near, root) = (ALL_NEAR || miss.abs() < 0.3, 1.0 / ratio.sqrt());
        *velocity = if near {
            MOMENTUM * *velocity - STEP * miss
        } else {
            0.0
        };
        *sum = x * if near { 1.0 + *velocity } else { root };
        // A ratio far below 1 is as bad as one far above.
        worst = worst.max(
            (if !near && miss < 0.0 {
                root * root
            } else {
                miss
            })
            .abs()
            .to_bits() as i64,
        );
    }
    f64::from_bits((worst as u64).min(f64::INFINITY.to_bits()))
}
