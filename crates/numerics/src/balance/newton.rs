//! Newton's method on the logarithms of D·x = A·x + b, and a bound on what it finds.
//!
//! In logarithms a light node counts as much as a heavy one. The Jacobian is I − Q, for the walk Q
//! that moves by each term's share of A·x + b and leaks by b's, so each step is a directed
//! Laplacian. If that walk leaks within T moves, a relative residual η leaves an error of η·T.

use super::equations::{Bounded, Equations};
use crate::directed::{Preconditioner, Shares};
use crate::{Control, Sparse, Stop, Wide, compensated_sum, greatest_magnitude};

const MOST_STEPS: usize = 100;
/// Covers the rounding in one residual, and in the shares behind it.
const ROUNDING: f64 = 6.0 * f64::EPSILON;
/// Keeps the steps finite while the walk is still far from the true one.
const LEAST_LEAK: f64 = 1e-12;
/// An entry that is this many times too high is filled in afresh from its neighbours.
const FAR_TOO_HIGH: f64 = 1e9;

pub(super) fn solve(
    equations: &Equations,
    start: Vec<Wide>,
    control: &Control,
) -> Result<Bounded, Stop> {
    let (support, mut x) = (equations.support(), vec![Wide::ZERO; start.len()]);
    support
        .iter()
        .for_each(|&node| x[node as usize] = start[node as usize]);
    let (mut solver, mut previous) = (None, f64::INFINITY);
    for step in 0..MOST_STEPS {
        if previous > 0.1 {
            (0..2).for_each(|_| equations.relax(&support, &mut x));
        }
        let outflows = &equations.network.outflows;
        let walk = Shares::of(
            equations.matrix,
            &x,
            |node| equations.given[node],
            |node| outflows[node],
        );
        let residual = greatest_magnitude(walk.log_ratios.iter().copied());
        control.step("balance", step, Some(residual))?;
        log::trace!("balance step {step}: residual {residual:.1e}");
        if !residual.is_finite() {
            break;
        }
        let leaks: Vec<f64> = walk.leaks.iter().map(|leak| leak + LEAST_LEAK).collect();
        let solver = Preconditioner::renew(&mut solver, &walk.chances, &leaks, control)?;
        if residual <= ROUNDING || (residual < 1e-12 && residual > previous / 2.0) {
            let miss = residual + ROUNDING;
            let mut error = error_bound(&walk.chances, &walk.leaks, &vec![1.0; x.len()], miss);
            if error > 1e-7 {
                let times = times_to_leak(solver, x.len(), control)?;
                error = error.min(error_bound(&walk.chances, &walk.leaks, &times, miss));
            }
            return Ok(Bounded { x, error });
        }
        let forcing = residual.max(0.1 * ROUNDING / residual).clamp(1e-6, 1e-2);
        let moves = solver.solve(&walk.log_ratios, forcing, control)?;
        if moves.reached > 0.5 {
            break;
        }
        for (x, change) in x.iter_mut().zip(moves.x) {
            // A part that is k times too high is told to fall by k − 1, so that is how a fall is read.
            *x = match change {
                0.0.. => *x + *x * change.min(500.0).exp_m1().into(),
                -0.5.. => *x + *x * (change / (1.0 - change)).into(),
                _ if change > -FAR_TOO_HIGH => *x / (1.0 - change).into(),
                _ => Wide::ZERO,
            };
        }
        previous = if support.iter().all(|&node| x[node as usize].is_positive()) {
            residual
        } else {
            f64::INFINITY
        };
    }
    Ok(Bounded {
        x,
        error: f64::INFINITY,
    })
}

/// The mean number of moves until a walk leaks, from each of its `n` nodes, to about a quarter.
pub(super) fn times_to_leak(
    solver: &mut Preconditioner,
    n: usize,
    control: &Control,
) -> Result<Vec<f64>, Stop> {
    Ok(solver
        .solve(&vec![1.0; n], 0.25 / (n as f64).sqrt(), control)?
        .x)
}

/// The relative error of an x whose relative residuals are at most `miss`. The inverse of an
/// M-matrix is not negative, so any positive `times` with (I − Q)·`times` > 0 give a bound.
fn error_bound(chances: &Sparse, leaks: &[f64], times: &[f64], miss: f64) -> f64 {
    let longest = greatest_magnitude(times.iter().copied());
    if !longest.is_finite() || times.iter().any(|&time| time <= 0.0) {
        return f64::INFINITY;
    }
    let fall = |node: usize| {
        let moves = chances
            .row(node)
            .map(|(to, chance)| chance * (times[node] - times[to]));
        compensated_sum(moves.chain([leaks[node] * times[node]]))
    };
    let least_fall = (0..times.len()).map(fall).fold(f64::INFINITY, f64::min);
    // The true matrix differs from I − Q by at most `miss` in each row, and `fall` is rounded.
    miss * longest / (least_fall - 4.0 * miss * longest).max(0.0)
}
