//! Points along a direction, and how far they are.

use maxchain_numerics::Real;

use super::globalisation::Way;
use crate::bellman::Iterate;
use crate::conditions::{Change, Data, Rival, discount, greatest, wide};

/// How far a change moves the chain, in logarithms.
pub(super) fn extent<R: Real>(
    data: &Data<R>,
    now: &Iterate<R>,
    change: &Change<R>,
    way: Way,
) -> f64 {
    let Iterate { point, rows, .. } = now;
    let of_rows = data.live.tabulate(|state| {
        let free = data
            .live
            .moves
            .range(state)
            .filter(|&entry| !rows.is_held[entry] && !rows.is_negligible(entry));
        let of_move = |entry| match change.probability(data, state, entry).rounded() {
            // Where the equations are in logarithms, a fall is as good as linear.
            ..0.0 if !way.is_safeguarded() => 0.0,
            moved => moved / discount(wide(rows.probabilities[entry])),
        };
        let of_weight = || change.weight(state).rounded() / discount(wide(point.law[state]));
        greatest(
            free.map(of_move)
                .chain(way.is_safeguarded().then(of_weight)),
        )
    });
    greatest(of_rows).to_f64()
}

/// The iterate at `length` along a `change`.
pub(super) fn along<R: Real>(
    data: &Data<R>,
    now: &Iterate<R>,
    change: &Change<R>,
    length: R,
    way: Way,
) -> Iterate<R> {
    let mut next = now.point.levels();
    next.gain = next.gain + length * change.gain();
    for (multiplier, &change) in next.multipliers.iter_mut().zip(change.multipliers()) {
        *multiplier = *multiplier + length * change;
    }
    for (rival, change) in next.rivals.iter_mut().flatten().zip(change.rivals()) {
        *rival = Rival {
            mass: rival.mass + length * change.mass,
            gain: rival.gain + length * change.gain,
        };
    }
    let values = |state: usize| length * change.value(state);
    let factors = |state: usize| {
        let onward =
            |entry: usize| R::narrow(now.rows.probabilities[entry]) * change.logit(data, entry);
        length * (change.weight(state) - data.live.moves.range(state).map(onward).sum())
    };
    now.moved(data, next, [&values, &factors], |next, _| {
        // Along a path it is π that moves as the step says, not α.
        for state in
            (0..next.law.len()).filter(|&state| way.is_safeguarded() && !data.is_hard(state))
        {
            next.law[state] = now.point.law[state] * (length * change.weight(state)).exponential();
        }
    })
}

/// Whether no entry has moved by more than `radius`, or leapt from one bound to the other.
pub(super) fn is_within<R: Real>(now: &Iterate<R>, trial: &Iterate<R>, radius: f64) -> bool {
    let (before, after) = (&now.rows, &trial.rows);
    (0..before.is_held.len()).all(|entry| {
        let [old, new] = [before, after].map(|rows| wide(rows.probabilities[entry]));
        let most = if before.is_held[entry] && after.is_held[entry] {
            1e-9
        } else {
            radius
        };
        (new / old).ln().abs() <= most * discount(old)
    })
}
