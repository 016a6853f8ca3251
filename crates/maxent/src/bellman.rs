//! The soft Bellman operator: the best row within its bounds for given multipliers, and its gain.

use std::ops::Range;

use maxchain_numerics::{Real, sum_over};

use crate::conditions::{Data, Limit, Misses, Point, Rows};

/// A point, with all that follows from it.
pub(crate) struct Iterate<R: Real> {
    pub point: Point<R>,
    pub rows: Rows<R>,
    /// G. A state of known weight has no use for it, and has 0.
    pub gains: Vec<R>,
    pub misses: Misses<R>,
}

impl<R: Real> Iterate<R> {
    pub fn new(data: &Data<R>, point: Point<R>) -> Self {
        Self::settled(data, point, |_, _| {})
    }

    /// Lets `settle` set the law and the levels of gain once the rows' gains are known.
    pub fn settled(
        data: &Data<R>,
        mut point: Point<R>,
        settle: impl FnOnce(&mut Point<R>, &[R]),
    ) -> Self {
        let (rows, gains) = best_rows(data, &point);
        settle(&mut point, &gains);
        let misses = Misses::of(data, &point, &rows, &gains);
        Self {
            point,
            rows,
            gains,
            misses,
        }
    }

    /// Adds `values` to V and `factors` to log α, where π = α·β·exp(G). In α and β the equations of
    /// free states come apart into a forward and a backward one, each of them convex. `next` has
    /// the other unknowns.
    pub fn moved(
        &self,
        data: &Data<R>,
        mut next: Point<R>,
        [values, factors]: [&(dyn Fn(usize) -> R + Sync); 2],
        settle: impl FnOnce(&mut Point<R>, &[R]),
    ) -> Self {
        let (live, now) = (data.live, &self.point);
        next.beta = live.tabulate(|state| now.beta[state] * values(state).exponential());
        Self::settled(data, next, |next, gains| {
            let rise =
                |state: usize| factors(state) + values(state) + (gains[state] - self.gains[state]);
            next.law = live.tabulate(|state| match data.is_hard(state) {
                true => data.targets[state],
                false => now.law[state] * rise(state).exponential(),
            });
            settle(next, gains);
        })
    }
}

fn best_rows<R: Real>(data: &Data<R>, point: &Point<R>) -> (Rows<R>, Vec<R>) {
    let (moves, blocks) = (&data.live.moves, data.live.moves.blocks());
    let (mut probabilities, mut is_held) = (
        vec![R::Scale::default(); moves.len()],
        vec![false; moves.len()],
    );
    let start = |state: usize| moves.starts()[state] as usize;
    let pieces = blocks
        .split_at(&mut probabilities, start)
        .zip(blocks.split_at(&mut is_held, start));
    let gains = blocks.run(pieces, |states: Range<usize>, (probabilities, is_held)| {
        let first = start(states.start);
        let best = |state: usize| {
            let own = start(state) - first..start(state + 1) - first;
            best_row(
                data,
                point,
                state,
                &mut probabilities[own.clone()],
                &mut is_held[own],
            )
        };
        states.map(best).collect::<Vec<_>>()
    });
    (
        Rows {
            probabilities,
            is_held,
        },
        gains.concat(),
    )
}

#[inline]
fn best_row<R: Real>(
    data: &Data<R>,
    point: &Point<R>,
    state: usize,
    row: &mut [R::Scale],
    is_held: &mut [bool],
) -> R {
    let (moves, first) = (&data.live.moves, data.live.moves.range(state).start);
    let appeal = |at: usize| {
        let plain = data.kernel(first + at) * point.beta[moves.indices()[first + at] as usize];
        match data.charge(first + at, &point.multipliers) {
            charge if charge == R::default() => plain,
            charge => plain * (-charge).exponential(),
        }
    };
    row.iter_mut()
        .enumerate()
        .for_each(|(at, value)| *value = appeal(at));
    let own = point.beta[state];
    if !data.has_limits() {
        let sum = sum_over(0..row.len(), &|at| row[at]);
        row.iter_mut().for_each(|value| *value = *value / sum);
        return if data.is_hard(state) {
            R::default()
        } else {
            R::logarithm(sum / own)
        };
    }
    let (mass, factor) = fit::<R>(row, is_held, data.left[state], |at| {
        data.limit(first + at).copied()
    });
    if data.is_hard(state) {
        return R::default();
    }
    let held = |at: usize| match is_held[at] {
        true => R::narrow(row[at]) * R::logarithm(appeal(at) / (row[at] * own)),
        false => R::default(),
    };
    let free = factor.map(|factor| mass * R::logarithm(factor * own));
    sum_over(0..row.len(), &held) - free.unwrap_or_default()
}

/// Scales a `row` of positive numbers to a probability vector, holding each entry within its limit.
/// The known entries leave `left`. Returns the mass of the entries that are not held and, if there is
/// one, the factor on them.
///
/// Each round holds the entries that are too low or those that are too high, whichever miss by more
/// (Bitran and Hax, 1981).
pub(crate) fn fit<R: Real>(
    row: &mut [R::Scale],
    is_held: &mut [bool],
    left: R,
    limit: impl Fn(usize) -> Option<Limit<R>>,
) -> (R, Option<R::Scale>) {
    let (zero, mut mass) = (R::Scale::default(), left.widen());
    for at in 0..row.len() {
        if let Some(known) = limit(at).filter(|limit| limit.is_known) {
            (row[at], is_held[at]) = (known.least, true);
        }
    }
    loop {
        let sum = sum_over(0..row.len(), &|at| if is_held[at] { zero } else { row[at] });
        if sum == zero {
            return (R::default(), None);
        }
        let (factor, mut too_low, mut too_high) = (mass / sum, zero, zero);
        for at in (0..row.len()).filter(|&at| !is_held[at]) {
            match (limit(at), factor * row[at]) {
                (Some(limit), value) if value < limit.least => {
                    too_low = too_low + (limit.least - value)
                }
                (Some(limit), value) if value > limit.greatest && limit.greatest < mass => {
                    too_high = too_high + (value - limit.greatest);
                }
                _ => {}
            }
        }
        if too_low == zero && too_high == zero {
            (0..row.len())
                .filter(|&at| !is_held[at])
                .for_each(|at| row[at] = factor * row[at]);
            return (R::narrow(mass), Some(factor));
        }
        let (before, mut others) = (mass, zero);
        for at in 0..row.len() {
            let value = factor * row[at];
            row[at] = match limit(at) {
                _ if is_held[at] => continue,
                Some(limit) if too_low >= too_high && value < limit.least => limit.least,
                Some(limit) if too_low < too_high && value > limit.greatest => limit.greatest,
                _ => {
                    others = others + value;
                    continue;
                }
            };
            (mass, is_held[at]) = (mass - row[at], true);
        }
        // Rounding must not take all that the others have.
        let least = if too_low < too_high {
            others
        } else {
            before * R::roundoff().into()
        };
        mass = if mass > least { mass } else { least };
    }
}
