//! Bounds on the decay rates −ln |λ| of a chain's modes.

use crate::analysis::ACCURACY;

/// A mode that decays faster than this, by 99% a step, has no time scale worth listing.
pub(super) const FASTEST_LISTED: f64 = 4.605_170_185_988_092;

/// A number that lies between two bounds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bracket {
    pub lower: f64,
    pub upper: f64,
}

impl Bracket {
    pub const UNKNOWN: Self = Self::new(0.0, f64::INFINITY);
    /// The rate of an eigenvalue 0, or of one that is not there.
    pub const INFINITE: Self = Self::new(f64::INFINITY, f64::INFINITY);

    /// A bound that is NaN says nothing.
    pub const fn new(lower: f64, upper: f64) -> Self {
        Self {
            lower: lower.max(0.0),
            upper: upper.min(f64::INFINITY),
        }
    }

    /// The bounds on a rising function of the number.
    pub fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self::new(rising(self.lower), rising(self.upper))
    }

    /// The number, if the bounds settle it.
    pub fn value(self) -> Option<f64> {
        let is_settled = (self.upper - self.lower).abs() < ACCURACY * self.lower;
        is_settled.then(|| self.lower.midpoint(self.upper))
    }

    /// The bounds on 1 − |λ|, from those on its rate.
    pub fn gap(self) -> Self {
        self.map(|rate| -(-rate).exp_m1())
    }
}

/// Bounds on the least rate, the second least, and so on.
#[derive(Clone, Debug)]
pub(super) struct Rates(pub Vec<Bracket>);

impl Rates {
    /// The `count` least of some rates, and of any others, which are in `rest`.
    pub fn least(count: usize, rates: &[Bracket], rest: Bracket) -> Self {
        let sorted = |end: fn(&Bracket) -> f64| {
            let mut ends: Vec<f64> = rates.iter().map(end).collect();
            ends.extend(std::iter::repeat_n(end(&rest), count));
            ends.sort_by(f64::total_cmp);
            ends
        };
        let pairs = std::iter::zip(sorted(|rate| rate.lower), sorted(|rate| rate.upper));
        let brackets = pairs.map(|(lower, upper)| Bracket::new(lower, upper));
        Self(brackets.take(count).collect())
    }

    /// The `count` least rates, where each one below `boundary` lies in one of some discs, and
    /// these `brackets` are the discs' own.
    pub fn outside(count: usize, mut brackets: Vec<Bracket>, boundary: f64) -> Self {
        pool(&mut brackets);
        for bracket in brackets.iter_mut().filter(|one| one.upper >= boundary) {
            bracket.upper = f64::INFINITY;
        }
        Self::least(count, &brackets, Bracket::new(boundary, f64::INFINITY))
    }

    /// Keeps the closer of each pair of bounds.
    pub fn narrow(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = Bracket::new(own.lower.max(other.lower), own.upper.min(other.upper));
        }
    }
}

/// Eigenvalues whose discs overlap may lie anywhere in their union (Gershgorin 1931), so brackets
/// that overlap are each widened to cover them all.
pub(super) fn pool(brackets: &mut [Bracket]) {
    brackets.sort_by(|a, b| a.lower.total_cmp(&b.lower));
    let mut first = 0;
    for next in 1..brackets.len() {
        let pooled = brackets[first];
        if brackets[next].lower > pooled.upper {
            first = next;
            continue;
        }
        let upper = pooled.upper.max(brackets[next].upper);
        brackets[first..=next].fill(Bracket::new(pooled.lower, upper));
    }
}
