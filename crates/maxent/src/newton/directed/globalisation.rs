//! How the steps are kept in hand far from the answer.
//!
//! The system is regularised in proportion to the residual (Levenberg 1944; Kelley and Keyes 1998).
//! That keeps a nearly separate set of states from taking a wild step on the strength of
//! second-order terms. Near the answer the regularisation vanishes, and convergence is quadratic.

use std::ops::Range;

use maxchain_numerics::{Real, Wide};

/// A way to keep the steps in hand. One that stalls gives way to the next, from the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Way {
    /// The step's walk leaks, and a step is taken unless the residual grows much. It needs few steps.
    Leaking,
    /// Full steps. With no weight known and no mean that is policy iteration (Howard 1960), which
    /// converges from anywhere.
    Undamped,
    /// Short steps along the path on which all imbalances shrink together, as good as
    /// unregularised. It reaches multipliers of any size.
    PathFollowing,
    /// Short steps of the proximal point method. It settles near ties.
    Proximal,
}

impl Way {
    /// The ways to try, for a start that `is_near` the answer, and a problem that `is_free` of
    /// targets and means.
    pub fn in_order(is_near: bool, is_free: bool) -> &'static [Self] {
        use Way::{Leaking, PathFollowing, Proximal, Undamped};
        match (is_near, is_free) {
            (true, true) => &[Proximal, Undamped, PathFollowing],
            (true, false) => &[Proximal, PathFollowing, Leaking],
            (false, true) => &[Leaking, Undamped, PathFollowing, Proximal],
            (false, false) => &[Leaking, PathFollowing, Proximal],
        }
    }

    /// Whether its steps are short, and on the [conservative](crate::conditions::Misses) equations.
    pub fn is_safeguarded(self) -> bool {
        matches!(self, Self::PathFollowing | Self::Proximal)
    }
}

/// The least trust radius, in the logarithm of a probability.
const SHORT: f64 = 3.0;
/// The caution of a leaking walk at first, and again after a step has multiplied the residual by `JUMP`.
const FIRST_CAUTION: f64 = 0.1;
const JUMP: f64 = 30.0;
/// Once the residual is `NEAR` 0, less regularisation than this would let the rounding of an `f64`
/// move a near tie. The checker refuses such a problem anyway.
const NOISE_FLOOR: f64 = 1e-10;
const NEAR: f64 = 1e-8;
/// The least regularisation while a step settles. Under it, `f64` solves the system.
const SETTLING: f64 = 1e-7;
/// Where a flow must fall by many orders, Newton's step takes it down by only a factor of e.
const CREEP: Range<f64> = 0.3..0.45;

/// The state of one [`Way`].
pub(super) struct Globalisation {
    pub way: Way,
    /// The most that a step may change the logarithm of a probability.
    pub trust_radius: f64,
    /// The regularisation for each unit of the residual.
    caution: f64,
    has_more_digits: bool,
    /// Whether the residual is the second-order terms of a move across a near tie. Until it has
    /// fallen back, the regularisation is so great that nothing more moves across.
    is_settling: bool,
    /// The multiple of the last direction that was taken.
    taken: f64,
    /// The steps in a row that have crept, and how far to stretch the next.
    creeps: usize,
    stretch: f64,
}

/// What became of one direction.
#[derive(Clone, Copy, Default)]
pub(super) struct Lesson {
    /// The multiple of it that was tried first, and the most that the trust radius allowed.
    pub reach: f64,
    pub trusted: f64,
    /// The part of the reach that the line search took.
    pub length: f64,
    /// The typical residual now, and the factor by which the step changed it.
    pub residual: f64,
    pub progress: f64,
}

impl Globalisation {
    pub fn new<R: Real>(way: Way) -> Self {
        let (caution, trust_radius) = match way {
            Way::Leaking => (FIRST_CAUTION, 10.0),
            Way::Undamped => (1e-30, f64::INFINITY),
            Way::PathFollowing => (1e-30, SHORT),
            Way::Proximal => (1.0, SHORT),
        };
        let has_more_digits = R::BITS > f64::MANTISSA_DIGITS;
        let is_settling = way == Way::Proximal && has_more_digits;
        Self {
            way,
            trust_radius,
            caution,
            has_more_digits,
            is_settling,
            taken: 1.0,
            creeps: 0,
            stretch: 4.0,
        }
    }

    /// For a typical `residual` of at most 1.
    pub fn regularisation<R: Real>(&self, residual: Wide) -> Wide {
        let is_noisy = self.way == Way::Leaking && !self.has_more_digits && residual < NEAR.into();
        let floor = if is_noisy {
            NOISE_FLOOR.into()
        } else {
            R::roundoff() * 16.0.into()
        };
        if self.is_settling {
            residual + SETTLING.into()
        } else {
            residual * self.caution.into() + floor
        }
    }

    /// The factor by which the next step should bring the complementary products down.
    pub fn centring(&self, residual: Wide) -> f64 {
        match self.taken {
            ..0.3 => 0.8,
            ..1.0 => 0.3,
            _ => residual.to_f64().clamp(1e-12, 0.1),
        }
    }

    /// The multiple of a full step to try. It is above 1 once the steps creep.
    pub fn stretch(&self, residual: Wide) -> f64 {
        let is_creeping = self.creeps >= if self.has_more_digits { 3 } else { 7 };
        if is_creeping {
            self.stretch.min(-0.5 * residual.ln()).max(1.0)
        } else {
            1.0
        }
    }

    pub fn learn(&mut self, lesson: Lesson) {
        let Lesson {
            reach,
            trusted,
            length,
            residual,
            progress,
        } = lesson;
        self.taken = length * reach;
        self.creeps = if self.taken == 1.0 && CREEP.contains(&progress) {
            self.creeps + 1
        } else {
            0
        };
        if self.is_settling {
            self.is_settling = length > 0.0 && progress < if residual > 1e-4 { 0.9 } else { 0.1 };
            return;
        }
        self.is_settling = self.way == Way::Proximal && self.has_more_digits && progress > 3.0;
        if reach > 1.0 {
            self.stretch = if length == 1.0 {
                2.0 * self.taken
            } else {
                self.taken
            }
            .max(4.0);
            return;
        }
        // A residual that stays as it is was held back by the regularisation.
        self.caution *= match (self.way, progress) {
            (Way::Undamped | Way::PathFollowing, _) if length == 0.0 => 1e6,
            (Way::Undamped | Way::PathFollowing, _) => 1.0,
            _ if length * trusted < 1.0 => (length * trusted).max(1e-6).recip(),
            (Way::Leaking, 0.9..1.01) => 0.1,
            (Way::Proximal, _) if self.is_settling => 0.1,
            (Way::Leaking, ..0.9) | (Way::Proximal, 0.3..1.1) => 0.25,
            _ => 1.0,
        };
        let least = if self.way == Way::Leaking && progress > JUMP {
            FIRST_CAUTION
        } else {
            1e-200
        };
        self.caution = self.caution.clamp(least, 1e3);
        if self.way == Way::Leaking && length < 1.0 {
            self.trust_radius = (self.trust_radius * length).max(SHORT);
        } else if self.way == Way::Leaking && trusted < 1.0 {
            (self.trust_radius, self.caution) = (2.0 * self.trust_radius, 0.5 * self.caution);
        }
    }
}
