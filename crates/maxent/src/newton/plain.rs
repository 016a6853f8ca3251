//! Newton's method on the two factors alone. It finishes most large problems, and gives up on those
//! that it would finish slowly.

use maxchain_numerics::laplacian::ScaledLaplacian;
use maxchain_numerics::parallel::{Blocks, tabulate};
use maxchain_numerics::{Stop, dot, greatest_magnitude};

use super::line_search::SAFE_CHANGE;
use crate::factors::{Factors, Layout, is_usable};
use crate::trace::Trace;

const MOST_STEPS: usize = 50;
/// Steps in a row that may be slow. The first `FREE_STEPS` say little, and are not counted.
const PATIENCE: usize = 3;
const FREE_STEPS: usize = 6;
/// From this residual on, convergence should be quadratic.
const NEAR: f64 = 1e-4;
/// Above this residual, a sweep after each step saves more than it costs.
const FAR: f64 = 1e-2;
/// Bounds on how far a step may move any log β. Between them the reach grows while steps succeed.
const LEAST_REACH: f64 = 10.0;
const MOST_REACH: f64 = 100.0;
/// A step that must be halved more often is wild.
const MOST_HALVINGS: i32 = 6;
/// A relative miss this small is rounding. Left in the gradient, it would swamp the solve wherever
/// a few states are nearly a part of their own.
const NOISE: f64 = 1e-14;

/// The best β found from `start`, and its residual. Unless the problem `is_interior`, feasible with
/// no forced zero, any slowness is taken as a sign that it is not.
pub(crate) fn minimise(
    layout: &Layout,
    start: Factors,
    tolerance: f64,
    is_interior: bool,
    trace: &mut Trace,
) -> Result<(Vec<f64>, f64), Stop> {
    // With less to spare, the misses of many states can add up to too much across a cut.
    let goal = 0.1 * tolerance;
    let mut laplacian = ScaledLaplacian::new(&layout.kernel);
    let (mut best, mut least, mut slow_steps) = (start.beta.clone(), f64::INFINITY, 0);
    let (mut current, mut reach) = (start, 2.0 * LEAST_REACH);
    for count in 0..MOST_STEPS {
        let residual = current.residual;
        trace.step("newton", residual)?;
        if residual <= goal {
            return Ok((current.beta, residual));
        }
        let is_slow =
            residual > 0.3 * least && count >= FREE_STEPS && (least < NEAR || !is_interior);
        slow_steps = if is_slow { slow_steps + 1 } else { 0 };
        if residual < least {
            least = residual;
            best.copy_from_slice(&current.beta);
        }
        if slow_steps >= PATIENCE || residual.is_infinite() {
            break;
        }
        let gradient = tabulate(layout.demand.len(), 2, |col| {
            let miss = layout.demand[col] - current.inflow[col];
            if miss.abs() > NOISE * layout.demand[col] {
                miss
            } else {
                0.0
            }
        });
        // The worst state lags behind the energy norm, so more digits than these would be wasted.
        let accuracy = residual.sqrt().max(0.2 * goal / residual).clamp(1e-4, 0.1);
        let step = laplacian.solve(
            layout.flow(&current),
            &gradient,
            accuracy,
            reach,
            trace.control(),
        )?;
        let mut lengths = (0..=MOST_HALVINGS).map(|halvings| 0.5f64.powi(halvings));
        let slope = dot(&gradient, &step);
        let attempt = |length| Some((length, advance(layout, &current, &step, length, slope)?));
        let Some((length, next)) = (slope > 0.0).then(|| lengths.find_map(attempt)).flatten()
        else {
            break;
        };
        log::debug!("plain newton step {count}: residual {residual:.1e}, length {length:.1e}");
        reach = (reach * if length == 1.0 { 1.3 } else { length }).clamp(LEAST_REACH, MOST_REACH);
        let swept = (next.residual > FAR).then(|| layout.swept(&next)).flatten();
        current = swept.map_or(next, |beta| layout.factors(beta));
    }
    Ok((best, least))
}

/// The factors at `length` along `step`, if U falls there by a fair part of what its `slope` promises.
fn advance(
    layout: &Layout,
    from: &Factors,
    step: &[f64],
    length: f64,
    slope: f64,
) -> Option<Factors> {
    let beta = tabulate(step.len(), 4, |col| {
        from.beta[col] * (length * step[col]).exp()
    });
    let next = is_usable(&beta).then(|| layout.factors(beta))?;
    let extent = length * greatest_magnitude(step.iter().copied());
    let rise = || {
        let rows = Blocks::even(layout.supply.len(), 4 * layout.supply.len());
        let of_row = |row: usize| layout.supply[row] * (from.alpha[row] / next.alpha[row]).ln();
        let logs: f64 = rows.map(|rows| rows.map(of_row).sum::<f64>()).iter().sum();
        logs - length * dot(&layout.demand, step)
    };
    let rounding = 1e-14 * extent;
    let helps = extent <= 0.5 * SAFE_CHANGE || rise() <= rounding - 0.1 * length * slope;
    (helps && next.residual.is_finite()).then_some(next)
}
