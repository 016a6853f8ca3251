//! The Neumann series x = Σ (D⁻¹·A)ᵏ·D⁻¹·b, summed with a geometric tail.
//!
//! If each entry of a term is between μ₋ and μ₊ times that of the term before, the same holds for
//! all later terms, which bounds every entry of the tail (Porteus 1971). The bounds close as fast
//! as the walk mixes, however slowly it leaks, and no setup is needed.

use super::equations::{Bounded, Equations};
use crate::{Control, Sparse, Stop, Wide};

/// The error at which the sum ends.
const GOAL: f64 = 1e-10;
/// Terms between two looks at the rate at which the bounds close.
const BATCH: usize = 16;
/// The sum is given up when a batch leaves more than this share of the distance between the bounds.
const SLOW: f64 = 0.25;
/// Terms stay this far from underflow and overflow.
const RANGE: std::ops::Range<f64> = 1e-140..1e140;

/// The sum. Where it has no finite bound, it is still a start for Newton's method.
pub(super) fn sum(equations: &Equations, control: &Control) -> Result<Bounded, Stop> {
    let (matrix, outflows) = (equations.matrix, &equations.network.outflows);
    let unit = Wide::greatest(equations.given);
    if !unit.is_positive() {
        return Ok(Bounded {
            x: equations.given.to_vec(),
            error: 0.0,
        });
    }
    let given = equations.given.iter().zip(outflows);
    let mut term: Vec<f64> = given
        .map(|(&given, &out)| (given / unit / out.into()).to_f64())
        .collect();
    let mut is_sound = term
        .iter()
        .zip(equations.given)
        .all(|(term, given)| RANGE.contains(term) || !given.is_positive())
        && matrix
            .values()
            .iter()
            .all(|rate| RANGE.contains(rate) || *rate == 0.0)
        && outflows.iter().all(|out| RANGE.contains(out));
    let (mut total, mut next) = (term.clone(), term.clone());
    let (blocks, mut earlier_width) = (matrix.pattern().blocks(), f64::INFINITY);
    let rounding = Sparse::ROW_ROUNDING + 2.0 * f64::EPSILON;
    for count in 1.. {
        let pieces = blocks.split(&mut next).zip(blocks.split(&mut total));
        let found = blocks.run(pieces, |nodes, (next, total)| {
            let (mut least, mut most, mut is_in_range) = (f64::INFINITY, 0.0, true);
            for ((node, next), total) in nodes.zip(next).zip(total) {
                let inflow = matrix.row_times(node, &term);
                *next = inflow / outflows[node];
                *total += *next;
                is_in_range &= RANGE.contains(next) | (inflow == 0.0);
                // 0/0 bounds nothing, and fails both comparisons.
                let ratio = *next / term[node];
                least = if ratio < least { ratio } else { least };
                most = if ratio > most { ratio } else { most };
            }
            (least, most, is_in_range)
        });
        std::mem::swap(&mut term, &mut next);
        let most = found.iter().fold(0.0, |most: f64, block| most.max(block.1));
        let least = found.iter().fold(most, |least, block| least.min(block.0));
        is_sound &= found.iter().all(|block| block.2);
        let width = most - least;
        control.step("balance", count, width.is_finite().then_some(width))?;

        let tail = |ratio: f64| ratio / (1.0 - ratio).max(0.0);
        let doubt = tail(most * (1.0 + rounding)) - tail(least * (1.0 - rounding));
        let (factor, is_bounded) = (tail(least.midpoint(most)), is_sound && doubt.is_finite());
        let error = match is_bounded {
            // The tail's share of an entry is far below 1 where the flow leaks fast.
            true => {
                let share = |(term, total): (&f64, &f64)| term / (total + tail(least) * term);
                let share = term.iter().zip(&total).map(share).fold(0.0, f64::max);
                share * doubt + 2.0 * count as f64 * rounding
            }
            false => f64::INFINITY,
        };
        let mut is_slow = false;
        if count % BATCH == 0 {
            let closes = width < SLOW * earlier_width;
            (is_slow, earlier_width) = (count > BATCH && !closes, width);
        }
        if error > GOAL && (width > rounding || width.is_nan()) && is_sound && !is_slow {
            continue;
        }
        let mut entries: Vec<f64> = total;
        if error < 1.0 {
            entries
                .iter_mut()
                .zip(&term)
                .for_each(|(entry, term)| *entry += factor * term);
        } else {
            // What has yet to leak is spread evenly.
            let left: f64 = term
                .iter()
                .zip(outflows)
                .map(|(term, out)| term * out)
                .sum();
            let level = left / equations.network.leaks.iter().sum::<f64>();
            entries.iter_mut().for_each(|entry| *entry += level);
        }
        let entry = |entry: f64| {
            if entry.is_finite() {
                unit * entry.into()
            } else {
                Wide::ZERO
            }
        };
        return Ok(Bounded {
            x: entries.into_iter().map(entry).collect(),
            error,
        });
    }
    unreachable!("the bounds close or the sum is given up")
}
