//! The soft Bellman operator: the best row within its bounds for given multipliers, and its gain.

use std::ops::Range;

use maxchain_numerics::{Real, sum_over};

use crate::conditions::{Data, LOG_NEGLIGIBLE, Limit, Misses, Point, Rows, greatest};

/// Logits further apart than this lose digits unless they are measured from near the free entries.
const MODEST: f64 = 300.0;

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
        Self::settled(data, point, false, |_, _| {})
    }

    /// Lets `settle` set the law and the levels of gain once the rows' gains are known.
    pub fn settled(
        data: &Data<R>,
        mut point: Point<R>,
        is_conservative: bool,
        settle: impl FnOnce(&mut Point<R>, &[R]),
    ) -> Self {
        let (rows, gains) = best_rows(data, &point);
        settle(&mut point, &gains);
        let misses = Misses::of(data, &point, &rows, &gains, is_conservative);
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
        next.values = live.tabulate(|state| now.values[state] + values(state));
        // V has most digits to spare where it is small, which should be where the weight is.
        for part in &live.parts {
            let heavier = |a: usize, b: usize| if now.law[b] > now.law[a] { b } else { a };
            let origin = part
                .states
                .clone()
                .reduce(heavier)
                .map(|state| next.values[state])
                .unwrap_or_default();
            next.values[part.states.clone()]
                .iter_mut()
                .for_each(|value| *value = *value - origin);
        }
        Self::settled(data, next, self.misses.is_conservative, |next, gains| {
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
    // Without costs, one exponential a state will do, unless V is so large that it would lose digits.
    let is_plain = data.means.is_empty() && greatest(point.values.iter().copied()) < MODEST.into();
    let beta = is_plain.then(|| {
        data.live
            .tabulate(|state| point.values[state].exponential())
    });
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
                beta.as_deref(),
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
    beta: Option<&[R::Scale]>,
    state: usize,
    row: &mut [R::Scale],
    is_held: &mut [bool],
) -> R {
    let (moves, first) = (&data.live.moves, data.live.moves.range(state).start);
    let logit = |at: usize| {
        point.values[moves.indices()[first + at] as usize]
            - data.charge(first + at, &point.multipliers)
    };
    let top = match beta {
        Some(beta) => {
            let appeals = moves
                .range(state)
                .map(|entry| data.kernel(entry) * beta[moves.indices()[entry] as usize]);
            row.iter_mut()
                .zip(appeals)
                .for_each(|(value, appeal)| *value = appeal);
            R::default()
        }
        None => exponentiate(data, state, &logit, row),
    };
    let is_clippable = |entry: usize| data.limit(entry).is_some_and(|limit| !limit.is_known);
    let (mass, factor) = if data.has_limits() && moves.range(state).any(is_clippable) {
        fit::<R>(row, is_held, data.left[state], |at| {
            data.limit(first + at).copied()
        })
    } else {
        hold_known(row, is_held, |at| data.limit(first + at).copied());
        let sum = sum_over(0..row.len(), &|at| {
            if is_held[at] {
                R::Scale::default()
            } else {
                row[at]
            }
        });
        let factor = (sum > R::Scale::default()).then(|| data.left[state].widen() / sum);
        let free = row.iter_mut().zip(&*is_held).filter(|entry| !entry.1);
        free.for_each(|(value, _)| *value = *value * factor.unwrap_or_default());
        (data.left[state], factor)
    };
    if data.is_hard(state) {
        return R::default();
    }
    let own = point.values[state];
    let held = |at: usize| match is_held[at] {
        true => {
            R::narrow(row[at])
                * (R::logarithm(data.kernel(first + at) / row[at]) + (logit(at) - own))
        }
        false => R::default(),
    };
    let free = factor.map_or(R::default(), |factor| {
        mass * ((top - own) - R::logarithm(factor))
    });
    if data.has_limits() {
        free + sum_over(0..row.len(), &held)
    } else {
        free
    }
}

/// Sets a row's unknown entries to K·exp(logit − top), and returns that top.
fn exponentiate<R: Real>(
    data: &Data<R>,
    state: usize,
    logit: &impl Fn(usize) -> R,
    row: &mut [R::Scale],
) -> R {
    let first = data.live.moves.range(state).start;
    let unknown =
        (0..row.len()).filter(|&at| data.limit(first + at).is_none_or(|limit| !limit.is_known));
    let logits = unknown.clone().map(logit);
    let mut top = logits
        .clone()
        .reduce(|a, b| if b > a { b } else { a })
        .unwrap_or_default();
    if data.has_limits() && logits.clone().any(|logit| logit < top - MODEST.into()) {
        top = marginal_logit(data, state, logit).unwrap_or(top);
    }
    for at in unknown {
        let below = logit(at) - top;
        let below = match below.rounded() {
            rough if rough.abs() < -LOG_NEGLIGIBLE => below,
            rough => LOG_NEGLIGIBLE.copysign(rough).into(),
        };
        row[at] = data.kernel(first + at) * below.exponential();
    }
    top
}

/// The logit at which a row fills up, if its moves take all that they may in order of their logits.
/// The free entries are near it, and those held at their greatest may be very far above.
fn marginal_logit<R: Real>(data: &Data<R>, state: usize, logit: &impl Fn(usize) -> R) -> Option<R> {
    let (mut left, mut rooms) = (data.left[state].widen(), Vec::new());
    for (at, entry) in data.live.moves.range(state).enumerate() {
        match data.limit(entry) {
            Some(limit) if limit.is_known => {}
            Some(limit) => {
                left = left - limit.least;
                rooms.push((logit(at), limit.greatest - limit.least));
            }
            None => rooms.push((logit(at), 1.0.into())),
        }
    }
    rooms.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));
    let mut fills = |&(_, room): &(R, R::Scale)| {
        left = left - room;
        left <= R::Scale::default()
    };
    rooms
        .into_iter()
        .find(|room| fills(room))
        .map(|marginal| marginal.0)
}

#[inline]
fn hold_known<R: Real>(
    row: &mut [R::Scale],
    is_held: &mut [bool],
    limit: impl Fn(usize) -> Option<Limit<R>>,
) {
    for at in 0..row.len() {
        if let Some(known) = limit(at).filter(|limit| limit.is_known) {
            (row[at], is_held[at]) = (known.least, true);
        }
    }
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
    hold_known(row, is_held, &limit);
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
