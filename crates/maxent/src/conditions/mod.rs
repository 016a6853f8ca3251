//! The conditions for an optimum of any [`Constraints`](maxchain_model::Constraints), and their
//! derivative. Nothing here solves or judges: it states the problem that solvers and checker share.
//!
//! With V = log β, row d's *gain* under a chain P is
//!
//! ```text
//! G(d) = Σ_e P(d,e) (log K(d,e) − log P(d,e) − θ·cost(d,e) + V(e) − V(d)),
//! ```
//!
//! and the soft Bellman operator picks the row within the bounds that makes it greatest. Give each
//! state t = λ/(1 + λ): 1 for a hard target w, 0 for none. The optimum has such rows, and
//!
//! ```text
//! (1 − t)(G(d) − h) = t log(π(d)/w(d))      the gain of each state; h counts only if it takes time
//! log Σ_d π(d) P(d,e) = log π(e)            the balance of each state
//! ```
//!
//! with one more equation for h, one for each mean, and two for each [`Rival`]. In these logarithms a
//! light state counts as much as a heavy one.

mod claim;
mod data;
mod gauges;
mod jacobian;
mod linear;
mod live;
mod misses;
mod walk;

use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{Field, Real, Wide};

pub(crate) use data::{Data, Limit};
pub(crate) use gauges::Gauges;
pub(crate) use jacobian::{Change, Jacobian};
pub(crate) use linear::LinearSolver;
pub(crate) use live::Live;
pub(crate) use misses::{Complementary, Misses};

/// Far below any gain that matters, and far above the root of the [`tie_breaker`].
const HANDICAP: f64 = 1e-40;
/// The logarithm at which a probability stops falling. Nothing that is written out depends on it.
pub(crate) const LOG_NEGLIGIBLE: f64 = -1e7;

/// The unknowns, over the [`Live`] states.
#[derive(Clone, Debug)]
pub(crate) struct Point<R: Real> {
    /// V. Across a known entry p it can differ by 1/p, so β itself has no format.
    pub values: Vec<R>,
    /// π, in the [unit](Data::unit). Over a part with no target it sums to 1.
    pub law: Vec<R::Scale>,
    /// h.
    pub gain: R,
    /// θ, for each mean written as a cap or an equality.
    pub multipliers: Vec<R>,
    /// For each part. One with no target that is no rival is *dormant*: it has no weight, and its V
    /// only serves to show that it gains less than h.
    pub rivals: Vec<Option<Rival<R>>>,
}

/// A part with no target. Nothing flows in or out, so it has weight only if it gains as much as the
/// rest: its mass and h less its gain are not negative, and one of them is 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rival<R> {
    pub mass: R,
    pub gain: R,
}

/// A chain on the live moves.
#[derive(Clone, Debug)]
pub(crate) struct Rows<R: Real> {
    pub probabilities: Vec<R::Scale>,
    /// For each move, whether it is known or at a bound.
    pub is_held: Vec<bool>,
}

impl<R: Real> Rows<R> {
    /// Whether a probability has stopped falling.
    #[inline]
    pub fn is_negligible(&self, entry: usize) -> bool {
        let probability = wide(self.probabilities[entry]);
        probability.to_f64() == 0.0 && probability.ln() < 0.99 * LOG_NEGLIGIBLE
    }

    /// 1 for each entry that follows its logit, and 0 for the others.
    pub fn freedom(&self) -> Vec<f64> {
        let is_free: &(dyn Fn(usize) -> f64 + Sync) =
            &|entry| f64::from(!self.is_held[entry] && !self.is_negligible(entry));
        tabulate(self.is_held.len(), 1, is_free)
    }
}

impl<R: Real> Point<R> {
    /// The same point in other digits.
    pub fn converted<S: Real>(&self) -> Point<S> {
        let real = |value: &R| S::narrow(recast::<R, S>(value.widen()));
        let rival = |Rival { mass, gain }| Rival {
            mass: real(&mass),
            gain: real(&gain),
        };
        Point {
            values: self.values.iter().map(real).collect(),
            law: self
                .law
                .iter()
                .map(|&weight| recast::<R, S>(weight))
                .collect(),
            gain: real(&self.gain),
            multipliers: self.multipliers.iter().map(real).collect(),
            rivals: self.rivals.iter().map(|one| one.map(rival)).collect(),
        }
    }

    /// What a part with no target must gain to have weight. With no total to fill, a tie leaves it empty.
    pub fn gain_to_beat(&self, data: &Data<R>) -> R {
        if data.has_rest {
            self.gain
        } else {
            self.gain + HANDICAP.into()
        }
    }

    /// The unknowns that belong to no state, for a point whose V and law are yet to come.
    pub fn levels(&self) -> Self {
        Self {
            values: Vec::new(),
            law: Vec::new(),
            gain: self.gain,
            multipliers: self.multipliers.clone(),
            rivals: self.rivals.clone(),
        }
    }

    /// Each (part, rival).
    pub fn each_rival(&self) -> impl Iterator<Item = (usize, Rival<R>)> + Clone + '_ {
        self.rivals
            .iter()
            .enumerate()
            .filter_map(|(part, rival)| Some((part, (*rival)?)))
    }

    /// The factor on a part's law, and the h of its states. `None` if it is dormant.
    #[inline]
    pub fn standing(&self, live: &Live, part: usize) -> Option<Rival<R>> {
        match live.parts[part].has_target {
            true => Some(Rival {
                mass: 1.0.into(),
                gain: self.gain,
            }),
            false => self.rivals[part],
        }
    }
}

/// The product of a rival's mass and its shortfall in gain. Above 0 it makes parts that tie share
/// the weight equally, as the centre of all optimal mixtures does. That takes many digits, and
/// only with so many is a tie told from a near tie.
pub(crate) fn tie_breaker<R: Real>() -> Wide {
    match R::BITS {
        ..600 => Wide::ZERO,
        bits => Wide::power_of_two(-i64::from(bits) * 18 / 25),
    }
}

/// A number in other digits, taken over 53 bits at a time.
fn recast<R: Real, S: Real>(mut rest: R::Scale) -> S::Scale {
    let pieces = (0..R::BITS.min(S::BITS).div_ceil(f64::MANTISSA_DIGITS)).map(|_| {
        let piece = wide(rest);
        rest = rest - piece.into();
        piece.into()
    });
    pieces.sum()
}

/// A number with the digits of an `f64`, in any range.
#[inline]
pub(crate) fn wide(value: impl Field) -> Wide {
    value.into()
}

/// How much less a change in the logarithm of a probability or a weight matters for its being tiny.
/// Such a number can then fall to e^(−10¹²) in a few dozen steps, each within a trust radius.
#[inline]
pub(crate) fn discount(number: Wide) -> f64 {
    if number.to_f64() > 1e-19 {
        1.0
    } else {
        ((-number.ln() - 40.0) / 4.0).max(1.0)
    }
}

/// The greatest magnitude; infinite if one is not a number.
pub(crate) fn greatest<T: Field>(values: impl IntoIterator<Item = T>) -> Wide {
    let mut most = T::default();
    for size in values.into_iter().map(T::magnitude) {
        match size.partial_cmp(&most) {
            Some(order) if order.is_gt() => most = size,
            Some(_) => {}
            None => return f64::INFINITY.into(),
        }
    }
    wide(most)
}
