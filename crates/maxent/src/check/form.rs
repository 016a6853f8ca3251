//! Whether each row is the best for the multipliers, and its gain, from the definition.
//!
//! Call log(P/K) + θ·cost + V(d) − V(e) a move's *level*. In the best row all free entries
//! have one level, an entry held at its least value has that level or more, and one held at its
//! greatest has that level or less. The gain is the mean of minus the level.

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
    let (moves, entries, zero) = (&data.live.moves, data.live.moves.range(state), R::default());
    // A move's level, and the size of the numbers whose rounding is in it.
    let level = |entry: usize| {
        let (charge, onward) = (
            data.charge(entry, &point.multipliers),
            point.values[moves.indices()[entry] as usize],
        );
        let odds = R::logarithm(rows.probabilities[entry] / data.kernel(entry));
        let size = [odds, charge, onward, point.values[state]].map(|term| term.rounded().abs());
        (
            odds + charge + (point.values[state] - onward),
            1.0 + size.iter().sum::<f64>(),
        )
    };
    // The greatest level that must be at most the common one, and the least that must be at least it.
    let (mut below, mut above): (Option<R>, Option<R>) = (None, None);
    let (mut gain, mut size, mut least_clipped) = (CompensatedGain::default(), 0.0, None);
    for entry in entries.clone() {
        let (probability, (level, own_size)) = (rows.probabilities[entry], level(entry));
        let [is_least, is_greatest] = match (data.limit(entry), rows.is_held[entry]) {
            (Some(limit), true) => [probability == limit.least, probability == limit.greatest],
            _ => [rows.is_negligible(entry), false],
        };
        if rows.is_held[entry] && !is_least && !is_greatest {
            return (zero, f64::INFINITY.into());
        }
        // A light entry's own rounding is no uncertainty of the whole row.
        let slack = R::narrow((R::roundoff() * (4.0 * own_size).into()).into());
        if !is_least && below.is_none_or(|most| level - slack > most) {
            below = Some(level - slack);
        }
        if !is_greatest && above.is_none_or(|least| level + slack < least) {
            above = Some(level + slack);
        }
        gain.add(-R::narrow(probability) * level);
        size += probability.rounded() * own_size;
        if rows.is_held[entry]
            && data.limit(entry).is_some_and(|limit| !limit.is_known)
            && least_clipped.is_none_or(|least| probability < least)
        {
            least_clipped = Some(probability);
        }
    }
    let [free, held] = [false, true].map(|is_held| {
        let own =
            |entry: usize| (rows.is_held[entry] == is_held).then(|| rows.probabilities[entry]);
        sum_over(entries.clone(), &|entry| own(entry).unwrap_or_default())
    });
    let disorder = below
        .zip(above)
        .filter(|(below, above)| below > above)
        .map(|(below, above)| below - above);
    let miss = wide(disorder.unwrap_or_default()) + wide((free + held - 1.0.into()).magnitude());
    // What the bounds leave is found by a subtraction. If no entry is free, any might be but for that.
    let at_stake = least_clipped.map(|least| {
        if free > R::Scale::default() {
            free
        } else {
            least
        }
    });
    let cancellation = at_stake.map_or(Wide::ZERO, |mass| wide(data.left[state].widen() / mass));
    (
        gain.sum,
        R::roundoff() * (Wide::from(2.0 * size) + cancellation) + miss,
    )
}

/// Kahan's summation, since the row of a hub is long.
#[derive(Default)]
struct CompensatedGain<R> {
    sum: R,
    lost: R,
}

impl<R: Real> CompensatedGain<R> {
    fn add(&mut self, term: R) {
        let (term, before) = (term - self.lost, self.sum);
        self.sum = before + term;
        self.lost = (self.sum - before) - term;
    }
}
