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
mod jacobian;
mod linear;
mod live;
mod misses;
mod walk;

use maxchain_numerics::{Field, Real, Wide};

pub(crate) use data::{Data, Limit};
pub(crate) use jacobian::{Change, Jacobian};
pub(crate) use linear::LinearSolver;
pub(crate) use live::Live;
pub(crate) use misses::Misses;

/// The unknowns, over the [`Live`] states.
#[derive(Clone, Debug)]
pub(crate) struct Point<R: Real> {
    pub beta: Vec<R::Scale>,
    /// π, in the [unit](Data::unit). Over a part with no target it sums to 1.
    pub law: Vec<R::Scale>,
    /// h.
    pub gain: R,
    /// θ, for each mean written as a cap or an equality.
    pub multipliers: Vec<R>,
    /// For each part. One with no target that is no rival is *dormant*: it has no weight, and its β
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

impl<R: Real> Point<R> {
    /// The same point in other digits, of which it keeps those of an `f64`.
    pub fn converted<S: Real>(&self) -> Point<S> {
        let scales = |values: &[R::Scale]| values.iter().map(|&value| wide(value).into()).collect();
        let real = |value: R| S::from(value.rounded());
        let rival = |Rival { mass, gain }| Rival {
            mass: real(mass),
            gain: real(gain),
        };
        Point {
            beta: scales(&self.beta),
            law: scales(&self.law),
            gain: real(self.gain),
            multipliers: self.multipliers.iter().copied().map(real).collect(),
            rivals: self.rivals.iter().map(|one| one.map(rival)).collect(),
        }
    }

    /// The unknowns that belong to no state, for a point whose β and law are yet to come.
    pub fn levels(&self) -> Self {
        Self {
            beta: Vec::new(),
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

/// A number with the digits of an `f64`, in any range.
#[inline]
pub(crate) fn wide(value: impl Field) -> Wide {
    value.into()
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
