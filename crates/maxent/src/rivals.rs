//! Which parts with no target compete for the weight. A link graph has thousands of small ones, and
//! a bound on its gain rules out nearly every one.

use maxchain_numerics::{Real, Wide};

use crate::bellman::Iterate;
use crate::conditions::{Data, Point, Rival, tie_breaker, wide};

/// The most rivals to start with. Others are woken if they turn out to gain enough.
const FIRST_RIVALS: usize = 8;

/// Keeps the rivals that may well be the best, out of an iterate in which every part is one. Means
/// can favour any part, so `keep_all` overrides the choice.
pub(crate) fn choose(data: &Data<f64>, swept: Iterate<f64>, keep_all: bool) -> Point<f64> {
    let Iterate {
        mut point, gains, ..
    } = swept;
    let bounds = point
        .each_rival()
        .map(|(part, _)| (part, data.live.gain_bounds(part, &gains)));
    let mut bounds: Vec<_> = bounds.collect();
    bounds.sort_by(|a, b| b.1[1].total_cmp(&a.1[1]));
    let assured = bounds
        .iter()
        .map(|bounds| bounds.1[0])
        .fold(f64::MIN, f64::max);
    let is_contender = |&(place, (_, [_, upper])): &(usize, &(usize, [f64; 2]))| {
        place < FIRST_RIVALS
            && data.has_rest
            && (*upper >= assured - 1e-6 || !data.means.is_empty())
    };
    for (_, (part, _)) in bounds
        .iter()
        .enumerate()
        .filter(|one| !keep_all && !is_contender(one))
    {
        point.rivals[*part] = None;
    }
    let shares = point.each_rival().count()
        + usize::from(data.live.parts.iter().any(|part| part.has_target));
    point
        .rivals
        .iter_mut()
        .flatten()
        .for_each(|rival| rival.mass = 1.0 / shares as f64);
    point
}

/// Makes a rival of each dormant part whose gain may be within `margin` of h. Returns whether there was one.
pub(crate) fn wake<R: Real>(data: &Data<R>, now: &mut Iterate<R>, margin: f64) -> bool {
    if data.leaves_free_parts_empty(&now.point) {
        return false;
    }
    let (live, point) = (data.live, &mut now.point);
    let dormant = (0..live.parts.len()).filter(|&part| point.standing(live, part).is_none());
    let bounded = dormant.map(|part| (part, live.gain_bounds(part, &now.gains)[1]));
    let woken: Vec<_> = bounded
        .filter(|&(_, upper)| upper - point.gain_to_beat(data) > (-margin).into())
        .collect();
    let mass = R::from(1.0 / (1 + woken.len() + point.each_rival().count()) as f64);
    for &(part, gain) in &woken {
        point.rivals[part] = Some(Rival { mass, gain });
    }
    !woken.is_empty()
}

/// Makes dormant each rival that has no weight, and sets θ to 0 for each cap with slack.
pub(crate) fn retire<R: Real>(data: &Data<R>, now: Iterate<R>) -> Iterate<R> {
    let Iterate {
        mut point,
        rows,
        gains,
        misses,
    } = now;
    // The tie-breaker leaves a little mass even to a part that has no use for it.
    let dust = match tie_breaker::<R>() {
        tie_breaker if tie_breaker.is_positive() => Wide::exp(0.3 * tie_breaker.ln()),
        _ => R::roundoff() * 100.0.into(),
    };
    let gain = point.gain_to_beat(data);
    let is_empty =
        |rival: &mut Rival<R>| wide(rival.mass) <= dust || rival.mass < gain - rival.gain;
    let mut has_changed = point
        .rivals
        .iter_mut()
        .filter_map(|rival| rival.take_if(is_empty))
        .count()
        > 0;
    for (mean, theta) in point.multipliers.iter_mut().enumerate() {
        let (price, slack) = (
            *theta * misses.typical_costs[mean],
            -misses.means[mean].value,
        );
        if !data.means[mean].is_equality
            && price < slack
            && wide(price) < R::roundoff() * 1e4.into()
            && price != R::default()
        {
            (*theta, has_changed) = (R::default(), true);
        }
    }
    if has_changed {
        Iterate::new(data, point)
    } else {
        Iterate {
            point,
            rows,
            gains,
            misses,
        }
    }
}
