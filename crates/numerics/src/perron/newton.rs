//! Newton's method on log(A·x) = log x + log λ, for matrices too tangled to eliminate.
//!
//! In logarithms a light entry counts as much as a heavy one, and each step is a directed Laplacian:
//! this is policy iteration (Howard 1960) for the walk that moves by each term's share of A·x. A
//! region whose own root is too low would be told to fall without end, so the walk also leaks, at a
//! rate that falls with the residual (pseudo-transient continuation).

use super::{NARROW, Perron, WIDEST, extremes};
use crate::directed::{Preconditioner, Shares};
use crate::{Control, Sparse, Stop, Wide};

const MOST_STEPS: usize = 100;
/// The most that the logarithm of an entry may fall in the first step, and in any.
const FALLS: [f64; 2] = [30.0, 1e6];
/// The growth of that limit at each step, for the sake of long tails.
const GROWTH: f64 = 1.5;
/// The least leak.
const LEAST_LEAK: f64 = 1e-12;
/// While the ratios differ by more than this, a step leaves creases, which sweeps smooth out.
const CREASED: f64 = 1e-3;

/// The best vector found, whose bounds may still be far apart.
pub(super) fn run(matrix: &Sparse, start: Perron, control: &Control) -> Result<Perron, Stop> {
    let mut root = start.lower.max(f64::MIN_POSITIVE).sqrt() * start.upper.min(f64::MAX).sqrt();
    let (mut x, mut solver) = (start.vector.clone(), None);
    let (mut most_fall, mut previous) = (FALLS[0], f64::INFINITY);
    for step in 0..MOST_STEPS {
        let walk = Shares::of(matrix, &x, |_| Wide::ZERO, |_| root);
        let (least, most) = extremes(walk.log_ratios.iter().copied());
        let width = most - least;
        control.step("perron", step, Some(width))?;
        log::trace!("Newton step {step}: the ratios differ by {width:.1e}");
        if !width.is_finite() || width <= NARROW || (width <= WIDEST && width > previous / 2.0) {
            break;
        }
        let leak = (width / most_fall).max(LEAST_LEAK);
        let solver =
            Preconditioner::renew(&mut solver, &walk.chances, &vec![leak; x.len()], control)?;
        // What all rows share only rescales x, and would drown the rest in the residual's norm.
        let mean = walk.log_ratios.iter().sum::<f64>() / x.len() as f64;
        let rhs: Vec<f64> = walk.log_ratios.iter().map(|ratio| ratio - mean).collect();
        let moves = solver.solve(&rhs, width.clamp(1e-4, 1e-2), control)?;
        let (_, top) = extremes(moves.x.iter().copied());
        if moves.reached > 0.5 || !top.is_finite() {
            break;
        }
        for (x, change) in x.iter_mut().zip(moves.x) {
            *x = *x * Wide::exp(change - top);
        }
        root *= (mean + top * leak).exp();
        if width > CREASED {
            (0..2).for_each(|_| relax(matrix, root, &mut x));
        }
        (most_fall, previous) = (FALLS[1].min(most_fall * GROWTH), width);
    }
    let found = Perron::measure(matrix, x);
    Ok(if found.width() < start.width() {
        found
    } else {
        start
    })
}

/// A forward and a backward Gauss–Seidel sweep on A·x = `root`·x.
fn relax(matrix: &Sparse, root: f64, x: &mut [Wide]) {
    for row in (0..x.len()).chain((0..x.len()).rev()) {
        let terms = matrix
            .row(row)
            .map(|(col, value)| Wide::from(value) * x[col]);
        x[row] = terms.sum::<Wide>() / root.into();
    }
}
