//! Noda's inverse iteration: x ← (σ − A)⁻¹·x, with the shift σ lowered to each new upper bound.
//!
//! If x grows by the factor gᵢ, the new ratio (A·x)ᵢ / xᵢ is σ − 1/gᵢ, so each solve brings its own
//! bounds. The pivots are positive exactly when σ is above the root, which allows a bisection
//! where the upper bound falls slowly, as it does under a drift.

use super::{Perron, extremes};
use crate::m_matrix::{Factors, Pivots, Plan};
use crate::{CompensatedSum, Control, Sparse, Stop, Wide};

/// Enough for a bisection through the whole range of `f64`, at two rounds a step.
const MOST_ROUNDS: usize = 160;

/// Covers the rounding in a solve, so that the bounds drawn from it hold.
const SAFETY: f64 = 1e-10;

/// What is known of the root.
struct Bounds {
    floor: f64,
    ceiling: f64,
}

pub(super) fn run(
    matrix: &Sparse,
    mut plan: Plan,
    start: Perron,
    upper: f64,
    control: &Control,
) -> Result<Perron, Stop> {
    let solves = plan.solves_per_factor().clamp(4, 16);
    let mut bounds = Bounds {
        floor: start.lower,
        ceiling: start.upper.min(upper).min(f64::MAX / 2.0),
    };
    let mut x = start.vector;
    let (mut margin, mut bisects, mut last_fall) = (4.0 * f64::EPSILON, false, f64::INFINITY);
    for round in 0..MOST_ROUNDS {
        let span = bounds.ceiling - bounds.floor;
        control.step("perron", round, Some(span / bounds.ceiling))?;
        let shift = match bisects {
            true => bounds.floor.max(f64::MIN_POSITIVE).sqrt() * bounds.ceiling.sqrt(),
            false => bounds.ceiling * (1.0 + margin),
        };
        log::trace!(
            "Noda round {round}: the root is in [{:e}, {:e}]",
            bounds.floor,
            bounds.ceiling
        );
        let Some(factors) = plan.factor(matrix, Pivots::Shifted(shift), control)? else {
            if std::mem::take(&mut bisects) {
                bounds.floor = shift;
            } else {
                margin *= 8.0;
            }
            continue;
        };
        for solve in 0..solves {
            control.check()?;
            let (near, far) = step(&factors, &mut x, solve == 1);
            bounds.ceiling = bounds.ceiling.min(shift - near * (1.0 - SAFETY));
            bounds.floor = bounds.floor.max(shift - far * (1.0 + SAFETY));
            if far - near <= margin * shift {
                refine(matrix, &factors, &mut x, shift - near, near);
                return Ok(Perron::measure(matrix, x));
            }
        }
        let (fall, left) = (
            (shift / bounds.ceiling).ln(),
            (bounds.ceiling / bounds.floor).ln(),
        );
        bisects = left > 4.0 * fall.max(margin) && (bisects || fall > last_fall / 8.0);
        last_fall = fall;
    }
    Ok(Perron::measure(matrix, x))
}

/// One inverse iteration. Returns the least and the greatest distance from the shift to a ratio.
///
/// An entry that starts a thousand orders too high would need a hundred solves to come down.
/// With `restarts`, the entries that lag are set to 0 instead, and one more solve fills them in.
fn step(factors: &Factors, x: &mut Vec<Wide>, restarts: bool) -> (f64, f64) {
    let mut next = factors.solve_wide(x);
    let distances = || x.iter().zip(&next).map(|(&old, &new)| (old / new).to_f64());
    let (near, far) = extremes(distances());
    if restarts && far > 16.0 * near {
        let kept = distances().zip(&next);
        let kept = kept.map(|(distance, &new)| {
            if distance <= 4.0 * near {
                new
            } else {
                Wide::ZERO
            }
        });
        let filled = factors.solve_wide(&kept.collect::<Vec<_>>());
        if filled.iter().all(|value| value.is_positive()) {
            next = filled;
        }
    }
    let most = Wide::greatest(&next);
    *x = next.into_iter().map(|value| value / most).collect();
    (near, far)
}

/// Neumaier's residual inverse iteration. Rounding in the factors leaves an error of ε over the
/// spectral gap, which is large where mixing is slow. Residuals in twice the precision remove it.
fn refine(matrix: &Sparse, factors: &Factors, x: &mut [Wide], root: f64, distance: f64) {
    let (mut root_error, mut previous) = (0.0, 0.1);
    for _ in 0..12 {
        let residual = |row: usize| {
            let mut sum = CompensatedSum::default();
            for (col, value) in matrix.row(row).chain([(row, -root), (row, -root_error)]) {
                let entry = x[col].beside(x[row]);
                sum.add(value * entry);
                sum.add(value.mul_add(entry, -(value * entry)));
            }
            x[row] * (sum.value() / x[row].beside(x[row])).into()
        };
        let residuals: Vec<Wide> = (0..x.len()).map(residual).collect();
        let moves = factors.solve_wide(&residuals).into_iter().zip(&*x);
        let moves: Vec<f64> = moves.map(|(change, &x)| (change / x).to_f64()).collect();
        let (least, most) = extremes(moves.iter().copied());
        // A move that all entries share only rescales x; it measures the error in the root.
        let common = least.midpoint(most);
        let spread = (most - least) / (1.0 + common).abs();
        if spread.is_nan() || spread >= previous {
            return;
        }
        for (x, change) in x.iter_mut().zip(moves) {
            *x += *x * ((change - common) / (1.0 + common)).into();
        }
        if spread <= 4.0 * f64::EPSILON {
            return;
        }
        root_error += common * distance;
        previous = spread;
    }
}
