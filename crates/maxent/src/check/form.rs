//! Whether each row is the best for the multipliers, and its gain, from the definition.
//!
//! Call P(d,e) β(d) exp(θ·cost) / (K(d,e) β(e)) a move's *level*. In the best row all free entries
//! have one level, an entry held at its least value has that level or more, and one held at its
//! greatest has that level or less. The gain is the mean of −log level.

use maxchain_numerics::{Field, Real, Wide, sum_over};

use crate::conditions::{Data, Point, Rows, wide};

pub(super) struct Form<R> {
    pub gains: Vec<R>,
    /// For each state, how far its equations are uncertain: by rounding, and by the miss of its form.
    pub noise: Vec<Wide>,
}

impl<R: Real> Form<R> {
    pub fn of(data: &Data<R>, point: &Point<R>, rows: &Rows<R>) -> Self {
        let (gains, noise) = data
            .live
            .tabulate(|state| of_row(data, point, rows, state))
            .into_iter()
            .unzip();
        Self { gains, noise }
    }
}

fn of_row<R: Real>(data: &Data<R>, point: &Point<R>, rows: &Rows<R>, state: usize) -> (R, Wide) {
    let (moves, entries, one) = (
        &data.live.moves,
        data.live.moves.range(state),
        R::Scale::from(1.0),
    );
    // The levels that must be at most the common one, and those that must be at least it.
    let (mut below, mut above): (Option<R::Scale>, Option<R::Scale>) = (None, None);
    let (mut free_level, mut of_held, mut size, mut is_clipped) = (None, R::default(), 1.0, false);
    for entry in entries.clone() {
        let (probability, charge) = (
            rows.probabilities[entry],
            data.charge(entry, &point.multipliers),
        );
        let onward = data.kernel(entry) * point.beta[moves.indices()[entry] as usize];
        let level = probability * point.beta[state] * charge.exponential() / onward;
        size = f64::max(size, 1.0 + charge.rounded().abs());
        let limit = data.limit(entry);
        let [is_least, is_greatest] = match (limit, rows.is_held[entry]) {
            (Some(limit), true) => [probability == limit.least, probability == limit.greatest],
            _ => [false; 2],
        };
        if rows.is_held[entry] && !is_least && !is_greatest {
            return (R::default(), f64::INFINITY.into());
        }
        if !is_least && below.is_none_or(|most| level > most) {
            below = Some(level);
        }
        if !is_greatest && above.is_none_or(|least| level < least) {
            above = Some(level);
        }
        if rows.is_held[entry] {
            let term = R::narrow(probability) * R::logarithm(level);
            (of_held, is_clipped) = (of_held - term, is_clipped || is_least != is_greatest);
            size = f64::max(size, of_held.rounded().abs());
        } else {
            free_level = Some(level);
        }
    }
    let share = |is_held: bool| {
        let own = |entry: usize| {
            if rows.is_held[entry] == is_held {
                rows.probabilities[entry]
            } else {
                R::Scale::default()
            }
        };
        sum_over(entries.clone(), &own)
    };
    let (free, held) = (share(false), share(true));
    let gain =
        of_held - free_level.map_or(R::default(), |level| R::narrow(free) * R::logarithm(level));
    let disorder = below
        .zip(above)
        .filter(|(below, above)| below > above)
        .map(|(below, above)| below / above - one);
    let miss = disorder.unwrap_or_default() + (free + held - one).magnitude();
    // What the bounds leave for the free entries is found by a subtraction.
    let cancellation = if is_clipped && free_level.is_some() {
        wide(data.left[state].widen() / free)
    } else {
        Wide::ZERO
    };
    let size = size
        + if data.is_hard(state) {
            0.0
        } else {
            gain.rounded().abs()
        };
    (
        gain,
        R::roundoff() * (Wide::from(4.0 * size) + cancellation) + wide(miss),
    )
}
