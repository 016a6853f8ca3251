//! Slopes for the entries that are held at a bound.
//!
//! Such an entry does not follow its logit, so a step may leap over the whole range between its
//! bounds, and the next one back. Each is given the slope of the secant that would release it just
//! enough to mend the balance of the state that it leads to. That slope vanishes with the residual.

use maxchain_numerics::Real;

use crate::bellman::Iterate;
use crate::conditions::{Data, greatest, wide};

/// How far each entry is taken to follow its logit.
pub(super) fn freedom<R: Real>(data: &Data<R>, now: &Iterate<R>) -> Vec<f64> {
    let (
        live,
        Iterate {
            point,
            rows,
            misses,
            ..
        },
    ) = (data.live, now);
    let mut freedom = rows.freedom();
    let is_clipped = |entry: &usize| {
        rows.is_held[*entry] && data.limit(*entry).is_some_and(|limit| !limit.is_known)
    };
    let head = |entry: usize| live.moves.indices()[entry] as usize;
    let of_border = greatest(misses.border(data, &misses.complementary(data, point)));
    for state in (0..live.count()).filter(|_| data.has_limits()) {
        let clipped = live.moves.range(state).filter(is_clipped);
        if clipped.clone().next().is_none() {
            continue;
        }
        // An entry is released when its level meets the one that the row's free entries share.
        let level = |entry: usize| {
            let logit = point.values[head(entry)]
                - point.values[state]
                - data.charge(entry, &point.multipliers);
            wide(rows.probabilities[entry] / data.kernel(entry)).ln() - logit.rounded()
        };
        let heavier = |a: usize, b: usize| {
            if rows.probabilities[b] > rows.probabilities[a] {
                b
            } else {
                a
            }
        };
        let free = live
            .moves
            .range(state)
            .filter(|&entry| !rows.is_held[entry])
            .reduce(heavier);
        let common = free.map_or_else(
            || {
                let is_least = |entry: &usize| {
                    data.limit(*entry)
                        .is_some_and(|limit| limit.least == rows.probabilities[*entry])
                };
                let above = clipped.clone().filter(is_least).map(level).reduce(f64::min);
                let below = clipped
                    .clone()
                    .filter(|entry| !is_least(entry))
                    .map(level)
                    .reduce(f64::max);
                above
                    .or(below)
                    .unwrap_or_default()
                    .midpoint(below.or(above).unwrap_or_default())
            },
            level,
        );
        for entry in clipped {
            let imbalance =
                wide(misses.balance[head(entry)].magnitude()) * wide(misses.inflow[head(entry)]);
            let need = (imbalance / wide(point.law[state] * rows.probabilities[entry]) + of_border)
                .to_f64()
                .min(1.0);
            freedom[entry] = need / (need + (level(entry) - common).abs() + f64::MIN_POSITIVE);
        }
    }
    freedom
}
