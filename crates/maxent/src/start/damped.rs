//! A start for any constraints: sweeps in which each state settles its own two equations.
//!
//! At a known weight that is Sinkhorn's update, and at a free one a step of the power method. All
//! states move at once and only part of the way, so that a periodic graph does not oscillate.

use maxchain_numerics::{Control, Stop, Wide, sum_over};

use crate::bellman::Iterate;
use crate::conditions::{Data, Point, Rival};

/// Sweeps go on for as long as a window of them takes the residual down by the factor `PROGRESS`,
/// and it is not `NEAR` 0, from where Newton's method is the faster.
const WINDOW: usize = 5;
const MOST_WINDOWS: usize = 8;
const PROGRESS: f64 = 0.7;
const NEAR: f64 = 1e-2;
/// The most that a sweep changes θ times a typical cost.
const MOST_TILT: f64 = 0.2;
const DAMPING: f64 = 0.8;

/// A guess in which every part with no target is a rival.
pub(crate) fn first_guess(data: &Data<f64>) -> Point<f64> {
    let live = data.live;
    let given = (0..live.count())
        .filter(|&state| live.target(state).value().is_some())
        .count();
    let share = 1.0
        / if data.has_rest {
            live.count() - given
        } else {
            given
        }
        .max(1) as f64;
    let law = live.tabulate(|state| {
        live.target(state)
            .value()
            .map_or(share.into(), |_| data.targets[state])
    });
    let rival = Rival {
        mass: 0.0,
        gain: 0.0,
    };
    Point {
        values: live.tabulate(|state| 0.5 * law[state].ln()),
        law,
        gain: 0.0,
        multipliers: vec![0.0; data.means.len()],
        rivals: live
            .parts
            .iter()
            .map(|part| (!part.has_target).then_some(rival))
            .collect(),
    }
}

/// Improves `start`. If its β `is_trusted`, only the law moves.
pub(crate) fn sweep(
    data: &Data<f64>,
    start: Point<f64>,
    is_trusted: bool,
    control: &Control,
) -> Result<Iterate<f64>, Stop> {
    let settle = |point: &mut Point<f64>, gains: &[f64]| settle(data, point, gains);
    // Among parts that compete, a mean is met by their masses too.
    let moves_prices = data.live.parts.len() == 1;
    let mut now = Iterate::settled(data, start, false, settle);

    let mut before = Wide::from(f64::INFINITY);
    for window in 0..MOST_WINDOWS {
        for _ in 0..WINDOW {
            control.check()?;
            let (gain, balance) = (&now.misses.gain, &now.misses.balance);

            let (pace, mut next) = (if is_trusted { 0.0 } else { DAMPING }, now.point.levels());
            let values =
                |state: usize| pace * (gain[state] - data.softness[state][0] * balance[state]);
            let factors = |state: usize| {
                pace * gain[state] + DAMPING * data.softness[state][1] * balance[state]
            };
            for (mean, theta) in next
                .multipliers
                .iter_mut()
                .enumerate()
                .filter(|_| moves_prices && !is_trusted)
            {
                *theta += price_change(data, &now, mean) / data.means.len() as f64;
                *theta = if data.means[mean].is_equality {
                    *theta
                } else {
                    theta.max(0.0)
                };
            }
            now = now.moved(data, next, [&values, &factors], settle);
        }
        let typical = now.misses.typical(data, &now.point);
        log::trace!(
            "{} sweeps: typical residual {:.1e}",
            WINDOW * (window + 1),
            typical.to_f64()
        );
        if typical < NEAR.into() || window >= 2 && typical > before * PROGRESS.into() {
            break;
        }
        before = typical;
    }
    Ok(now)
}

/// The change in θ that would meet a mean if each flow alone took its share. The flows are tied
/// together, which leaves them less freedom, so this falls short.
fn price_change(data: &Data<f64>, now: &Iterate<f64>, mean: usize) -> f64 {
    let (cap, excess) = (&data.means[mean], &now.misses.means[mean]);
    let slope: f64 = sum_over(0..cap.terms.len(), &|at| {
        let (from, entry, cost) = cap.terms[at];
        let flow = now.point.law[from as usize] * now.rows.probabilities[entry as usize];
        excess.response(flow, cost) * (cost - cap.value)
    });
    let most = MOST_TILT / now.misses.typical_costs[mean];
    if slope > 0.0 {
        (excess.value / slope).clamp(-most, most)
    } else {
        0.0
    }
}

/// Scales each free law to its total, and sets each h to the mean that its states ask for.
pub(crate) fn settle(data: &Data<f64>, point: &mut Point<f64>, gains: &[f64]) {
    let live = data.live;
    let level = |states: &mut dyn Iterator<Item = usize>, law: &mut [Wide]| {
        let states: Vec<usize> = states.filter(|&state| !data.is_hard(state)).collect();
        let timed = || {
            states
                .iter()
                .copied()
                .filter(|&state| live.takes_time(state))
        };
        let total: Wide = timed().map(|state| law[state]).sum();
        states
            .iter()
            .for_each(|&state| law[state] = law[state] / total);
        let asked = |state: usize| match data.softness[state] {
            [0.0, _] => gains[state],
            [firm, loose] => gains[state] - firm / loose * (law[state] / data.targets[state]).ln(),
        };
        let weighted = |state: usize| data.softness[state][1] * law[state].to_f64();
        timed()
            .map(|state| weighted(state) * asked(state))
            .sum::<f64>()
            / timed().map(weighted).sum::<f64>()
    };
    for (part, rival) in live.parts.iter().zip(&mut point.rivals) {
        if let Some(rival) = rival {
            rival.gain = level(&mut part.states.clone(), &mut point.law);
        }
    }
    point.gain = if data.has_rest {
        let with_targets = live.parts.iter().filter(|part| part.has_target);
        let gain = level(
            &mut with_targets.flat_map(|part| part.states.clone()),
            &mut point.law,
        );
        let of_rivals = point.each_rival().map(|(_, rival)| rival.gain);
        if gain.is_finite() {
            gain
        } else {
            of_rivals.reduce(f64::max).unwrap_or(0.0)
        }
    } else {
        -data
            .means
            .iter()
            .zip(&point.multipliers)
            .map(|(mean, theta)| theta * mean.value)
            .sum::<f64>()
    };
}
