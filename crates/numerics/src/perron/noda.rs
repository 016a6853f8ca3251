//! Noda's inverse iteration: x ← (σ − A)⁻¹·x, with the shift σ lowered to each new upper bound.
//!
//! If x grows by the factor gᵢ, the new ratio (A·x)ᵢ / xᵢ is σ − 1/gᵢ, so each solve brings its own
//! bounds. The pivots are positive exactly when σ is above the root, which allows a bisection
//! where the upper bound falls slowly, as it does under a drift.

use super::{Perron, WIDEST, extremes};
use crate::m_matrix::{Factors, Pivots, Plan, Side};
use crate::{CompensatedSum, Control, Sparse, Stop, Wide};

/// Enough for a bisection through the whole range of `f64`, at two rounds a step.
const MOST_ROUNDS: usize = 160;

/// Covers the rounding in a solve, so that the bounds drawn from it hold.
const SAFETY: f64 = 1e-10;

/// Factors that may underflow serve while no entry is below this share of the greatest.
const LIGHTEST: f64 = 1e-250;
/// Up to this many rows, they would save too little.
const FEW_ROWS: usize = 1_000;

/// The search for one matrix's root, and then for its vector on either side.
pub(super) struct Noda<'a> {
    matrix: &'a Sparse,
    plan: Plan,
    /// The last shift above the root, with its factors.
    factored: Option<(f64, Factors)>,
}

impl<'a> Noda<'a> {
    pub fn new(matrix: &'a Sparse, mut plan: Plan) -> Self {
        plan.bears_underflow = matrix.rows() > FEW_ROWS;
        Self {
            matrix,
            plan,
            factored: None,
        }
    }

    /// The vector of `oriented`, which is the matrix or its transpose, as the `side` says.
    pub fn run(
        &mut self,
        side: Side,
        oriented: &Sparse,
        start: &Perron,
        control: &Control,
    ) -> Result<Perron, Stop> {
        let found = Perron::measure(oriented, self.iterate(side, oriented, start, control)?);
        if found.width() > WIDEST && std::mem::take(&mut self.plan.bears_underflow) {
            self.factored = None;
            return self.run(side, oriented, start, control);
        }
        Ok(found)
    }

    fn iterate(
        &mut self,
        side: Side,
        oriented: &Sparse,
        start: &Perron,
        control: &Control,
    ) -> Result<Vec<Wide>, Stop> {
        let solves = self.plan.solves_per_factor().min(16);
        let (mut floor, mut ceiling) = (start.lower, start.upper.min(f64::MAX / 2.0));
        let mut x = start.vector.clone();
        let (mut margin, mut bisects, mut last_fall) = (4.0 * f64::EPSILON, false, f64::INFINITY);
        for round in 0..MOST_ROUNDS {
            control.step("perron", round, Some(1.0 - floor / ceiling))?;
            log::trace!("Noda round {round}: the root is in [{floor:e}, {ceiling:e}]");
            let is_inherited = round == 0 && self.factored.is_some();
            if !is_inherited {
                let shift = match bisects {
                    true => floor.max(f64::MIN_POSITIVE).sqrt() * ceiling.sqrt(),
                    false => ceiling * (1.0 + margin),
                };
                self.factored = None;
                let factors = self
                    .plan
                    .factor(self.matrix, Pivots::Shifted(shift), control)?;
                self.factored = factors.map(|factors| (shift, factors));
                match (&self.factored, bisects) {
                    (None, true) => (floor, bisects) = (shift, false),
                    (None, false) => margin *= 8.0,
                    _ => {}
                }
            }
            let Some((shift, factors)) = &self.factored else {
                continue;
            };
            let inverse = |rhs: &[Wide]| factors.solve_wide(side, rhs);
            for solve in 0..solves * (1 + usize::from(is_inherited)) {
                control.check()?;
                let (near, far) = step(inverse, &mut x, solve == 1);
                if self.plan.bears_underflow && !x.iter().all(|&entry| entry > LIGHTEST.into()) {
                    return Ok(start.vector.clone());
                }
                ceiling = ceiling.min(shift - near * (1.0 - SAFETY));
                floor = floor.max(shift - far * (1.0 + SAFETY));
                if far - near <= margin * shift {
                    refine(oriented, inverse, &mut x, shift - near, near);
                    return Ok(x);
                }
            }
            let (fall, left) = ((shift / ceiling).ln(), (ceiling / floor).ln());
            bisects = left > 4.0 * fall.max(margin) && (bisects || fall > last_fall / 8.0);
            last_fall = fall;
        }
        Ok(x)
    }
}

/// One inverse iteration. Returns the least and the greatest distance from the shift to a ratio.
///
/// An entry that starts a thousand orders too high would need a hundred solves to come down.
/// With `restarts`, the entries that lag are set to 0 instead, and one more solve fills them in.
fn step(inverse: impl Fn(&[Wide]) -> Vec<Wide>, x: &mut Vec<Wide>, restarts: bool) -> (f64, f64) {
    let mut next = inverse(x);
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
        let filled = inverse(&kept.collect::<Vec<_>>());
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
fn refine(
    matrix: &Sparse,
    inverse: impl Fn(&[Wide]) -> Vec<Wide>,
    x: &mut [Wide],
    root: f64,
    distance: f64,
) {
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
        let moves = inverse(&residuals).into_iter().zip(&*x);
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
