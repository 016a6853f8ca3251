//! A bound on the error of a chain for any constraints.
//!
//! A small residual is not a small error: where the flow across some cut is light, or two Perron
//! roots all but tie, rounding alone leaves the weights of the two sides open. So the checker takes
//! the next exact Newton step, and adds to the residual a random vector as large as √n times its own
//! rounding. Whatever rounding can do to an entry or a weight, that vector does about as much
//! (Kenney and Laub, 1994).
//!
//! Facts that repeat each other leave some multipliers open, and make the system singular. A leak far
//! below the size of the random vector lets the step move those, which changes no entry, while a
//! direction that does change one still moves by far more than is allowed, or is
//! [suspected](may_hide_more).

use std::cmp::Ordering;

use maxchain_numerics::{Control, Real, Stop, Wide};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::form::Form;
use crate::conditions::{
    Change, Data, Gauges, Jacobian, LinearSolver, Misses, Point, Rows, greatest, wide,
};

/// How many random vectors are tried where they cost little.
const PROBES: usize = 4;
/// The factor on what they show.
const SAFETY: f64 = 10.0;
/// A direction is missed only if a random vector has less than this part of its usual share in it.
const VISIBILITY: f64 = 1e-4;
/// A cap with less slack than this is judged as if it held with equality.
const NEARLY_BINDING: f64 = 1e-9;

/// An entry below this is written as 0.
const UNDERFLOW: f64 = f64::MIN_POSITIVE;

/// Bounds on errors. They are infinite if the system could not be solved.
pub(super) struct Errors {
    /// Of any entry or weight, beside its own size.
    pub chain: f64,
    /// Of h less the gain of a dormant part.
    pub gain: Wide,
}

/// The errors of a candidate, where `allowed` is the most that the chain's may be.
pub(super) fn errors<R: Real>(
    data: &Data<R>,
    (point, rows, form): (&Point<R>, &Rows<R>, &Form<R>),
    mut misses: Misses<R>,
    allowed: f64,
    solver: &mut LinearSolver,
    control: &Control,
) -> Result<Errors, Stop> {
    let residual = misses.worst(data, point);
    for (mean, excess) in misses.means.iter_mut().enumerate() {
        let price = point.multipliers[mean] * misses.typical_costs[mean];
        if !data.means[mean].is_equality
            && price < -excess.value
            && -excess.value < NEARLY_BINDING.into()
        {
            excess.value = -price;
        }
    }

    let (freedom, pairs) = (rows.freedom(), misses.complementary(data, point));
    let gauges = Gauges::new(data, |entry| freedom[entry] > 0.0);
    let pins = gauges.heaviest(point);
    let mut jacobian = Jacobian {
        data,
        point,
        rows,
        freedom: &freedom,
        misses: &misses,
        regularisation: Wide::ZERO,
        is_proximal: false,
        pairs: &pairs,
        pins: &pins,
    };
    let spread = Wide::from((jacobian.size() as f64).sqrt());
    let least_noise = R::roundoff() * 4.0.into();
    let level = spread * least_noise + residual;
    jacobian.regularisation = level * VISIBILITY.into() / (spread * allowed.min(VISIBILITY).into());

    let of_border = least_noise * (1.0 + point.gain.rounded().abs()).into();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut probe = |_| {
        let mut side = jacobian.right_hand_side();
        for (line, value) in side.iter_mut().enumerate() {
            let noise = spread * *form.noise.get(line / 3).unwrap_or(&of_border) + residual;
            *value = *value + R::narrow((noise * random.random_range(-2.0..2.0).into()).into());
        }
        side
    };
    let sides: Vec<_> = (0..if solver.eliminates(&jacobian) {
        PROBES
    } else {
        1
    })
        .map(&mut probe)
        .collect();
    let found = solver.solve(
        &jacobian,
        &sides,
        &pins,
        VISIBILITY / spread.to_f64(),
        control,
    )?;
    if !found.are_accurate
        || found
            .changes
            .iter()
            .any(|change| may_hide_more(&jacobian, change, level, allowed, &gauges))
    {
        return Ok(Errors {
            chain: f64::INFINITY,
            gain: f64::INFINITY.into(),
        });
    }
    let of_chain = |change| in_chain(&jacobian, &gauges, change, level, allowed);
    let chain = greatest(found.changes.iter().map(of_chain)) * SAFETY.into();
    let of_gain = |change: &Change<R>| {
        let dearest = |(mean, theta): (usize, &R)| {
            wide(theta.magnitude()) * greatest(data.means[mean].terms.iter().map(|term| term.2))
        };
        wide(change.gain().magnitude()) + change.multipliers().iter().enumerate().map(dearest).sum()
    };
    // What the step does to multipliers that are left open is no error.
    let [gain, most] = [
        greatest(found.changes.iter().map(of_gain)) * SAFETY.into(),
        chain * 1e3.into(),
    ];
    Ok(Errors {
        chain: chain.to_f64(),
        gain: if gain < most { gain } else { most },
    })
}

/// Whether multipliers that the leak held back could change the chain if they went on.
///
/// Through a free entry a multiplier acts in full, and that shows. Through a held entry p, a soft
/// target of strength 1/p, or a small difference in costs, it acts p times as much, and may have to move by 1/p. Only with many
/// more digits than p takes can that be told from not acting at all.
fn may_hide_more<R: Real>(
    jacobian: &Jacobian<R>,
    change: &Change<R>,
    level: Wide,
    allowed: f64,
    gauges: &Gauges,
) -> bool {
    let (data, live, rows) = (jacobian.data, jacobian.data.live, jacobian.rows);
    let prices = change
        .multipliers()
        .iter()
        .zip(&jacobian.misses.typical_costs)
        .map(|(&theta, &cost)| theta * cost);
    let values = (0..live.count()).map(|state| change.value(state));
    if greatest(values.chain(prices).chain([change.gain()])) <= allowed.into() {
        return false;
    }
    let loose = (0..live.count()).filter(|&state| !data.is_hard(state));
    let held = loose
        .flat_map(|state| live.moves.range(state))
        .filter(|&entry| rows.is_held[entry]);
    let stiff = (0..live.count()).filter(|&state| data.turns(state) && !data.is_hard(state));
    let weakest = held
        .map(|entry| wide(rows.probabilities[entry]))
        .chain(stiff.map(|state| wide(data.softness[state][1])))
        .reduce(|a, b| if b < a { b } else { a });
    if weakest.is_none() && data.means.is_empty() {
        return false;
    }
    let resolution = f64::root(f64::root(R::roundoff()));
    R::BITS == f64::MANTISSA_DIGITS
        || weakest.is_some_and(|weakest| weakest < resolution)
        || in_chain(jacobian, gauges, change, level, allowed) * resolution > level
}

/// The greatest relative change in an entry or a weight.
fn in_chain<R: Real>(
    jacobian: &Jacobian<R>,
    gauges: &Gauges,
    change: &Change<R>,
    level: Wide,
    allowed: f64,
) -> Wide {
    let (data, live, point, rows) = (
        jacobian.data,
        jacobian.data.live,
        jacobian.point,
        jacobian.rows,
    );
    // Far beyond underflow, a number need only stay there.
    let beside = |change: R, number: R::Scale| match wide(number) {
        number if number.to_f64() > 0.0 => wide(change.magnitude()),
        number => wide(change.magnitude()) / (number.ln() / 700.0).powi(2).into(),
    };
    let mut pinned: Vec<Wide> = jacobian
        .pins
        .iter()
        .map(|&state| wide(point.law[state as usize]))
        .collect();
    pinned.sort_by(|a, b| b.partial_cmp(a).unwrap_or(Ordering::Equal));
    // The misses of all gauges add up to 0, so that of the heaviest is no more than the others'.
    let [heaviest, next] = [0, 1].map(|place| pinned.get(place).copied().unwrap_or_default());
    let of_states = live.tabulate(|state| {
        let of_move = |entry: usize| {
            let moved = beside(
                change.probability(data, state, entry),
                rows.probabilities[entry],
            );
            // If the flows leave a multiplier open, a move may have to take up their miss by itself.
            let taken_up = |weight: Wide| {
                level * weight
                    / (wide(point.law[state])
                        * (wide(rows.probabilities[entry]) + UNDERFLOW.into()))
            };
            match data.limit(entry) {
                Some(limit) if limit.is_known => Wide::ZERO,
                _ if gauges.are_apart(state, live.moves.indices()[entry] as usize) => {
                    taken_up(next)
                }
                _ if moved <= (0.1 * allowed).into() => {
                    if rows.is_held[entry] {
                        Wide::ZERO
                    } else {
                        moved
                    }
                }
                _ if rows.is_held[entry] => taken_up(heaviest),
                _ if rows.probabilities[entry] < UNDERFLOW.into() && taken_up(heaviest) < moved => {
                    taken_up(heaviest)
                }
                _ => moved,
            }
        };
        match point.standing(live, live.part_of[state] as usize) {
            Some(_) => greatest(
                live.moves
                    .range(state)
                    .map(of_move)
                    .chain([beside(change.weight(state), point.law[state])]),
            ),
            None => Wide::ZERO,
        }
    });
    let of_masses = change
        .rivals()
        .zip(point.each_rival())
        .map(|(change, (_, rival))| change.mass / rival.mass);
    greatest(of_states) + greatest(of_masses)
}
