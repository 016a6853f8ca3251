//! Newton's step on the [conditions](crate::conditions) of any constraints, in any number of digits.
//!
//! The system is regularised in proportion to the residual (Levenberg 1944; Kelley and Keyes 1998).
//! Far from the answer that keeps a nearly separate set of states from taking a wild step on the
//! strength of second-order terms. Near it the regularisation vanishes, and convergence is quadratic.

mod interior;
mod release;

use maxchain_feasibility::{Conflict, Refuter};
use maxchain_numerics::{Control, Real, Wide};

use super::{Patience, Step};
use crate::bellman::Iterate;
use crate::conditions::{
    Change, Data, Gauges, Jacobian, LinearSolver, Point, Rival, discount, greatest, wide,
};
use crate::handover::Handover;
use interior::Interior;

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k, v.parse().ok()?)))
            .collect()
    });
    KNOBS.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}

/// How the steps are kept in hand. Each way that stalls gives way to the next, from the start.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Globalisation {
    /// The step's walk leaks, and a step is taken unless the residual grows much. It needs few steps.
    Leaking,
    /// Full steps. Where no weight is known and no mean, that is policy iteration (Howard, 1960), which
    /// converges from anywhere.
    Undamped,
    /// Short steps along the path on which all imbalances shrink together, as good as unregularised.
    /// It reaches multipliers of any size.
    PathFollowing,
    /// Short steps of the proximal point method. It settles near ties.
    Proximal,
}

/// The steps after which diverging multipliers are tried as a proof of conflict.
const STEPS_BEFORE_DOUBT: usize = 5;
/// Where a flow must fall by many orders, Newton's step takes it down by only a factor of e.
const CREEP: std::ops::Range<f64> = 0.3..0.45;

pub(crate) struct Directed<'a, R: Real> {
    data: &'a Data<'a, R>,
    solver: &'a mut LinearSolver,
    /// The way in use, and those still to try.
    ways: &'static [Globalisation],
    is_patient: bool,
    start: Point<R>,
    now: Iterate<R>,
    interior: Interior<R>,
    gauges: Gauges,
    /// The point of least residual, and that residual.
    best: (Point<R>, Wide),
    /// The residual at which to end. It may be too small for an `f64`.
    goal: Wide,
    worst: Wide,
    /// The typical residual, and the factor by which the last step changed it.
    typical: Wide,
    progress: f64,
    /// The regularisation for each unit of the residual.
    caution: f64,
    /// Whether the residual is the second-order terms of a move across a near tie. Until it has fallen
    /// back, the regularisation is so great that nothing more moves across.
    is_settling: bool,
    /// The most that a step may change the logarithm of a probability.
    trust_radius: f64,
    /// The multiple of the present direction that a full step stands for, and the parts of it that the trust radius and the interior allow.
    reach: f64,
    trusted: f64,
    /// The multiple of the last direction that was taken.
    taken: f64,
    /// The steps in a row that have crept, and how far to stretch the next that does.
    creeps: usize,
    stretch: f64,
    steps: usize,
    refuter: Option<Option<Refuter<'a>>>,
    conflict: Option<Conflict>,
}

impl<'a, R: Real> Directed<'a, R> {
    pub fn new(
        data: &'a Data<'a, R>,
        solver: &'a mut LinearSolver,
        start: Iterate<R>,
        goal: Wide,
        is_patient: bool,
    ) -> Self {
        use Globalisation::{Leaking, PathFollowing, Proximal, Undamped};
        let worst = start.misses.worst(data, &start.point);
        let is_near = R::BITS > f64::MANTISSA_DIGITS && worst < 1e-8.into();
        let is_free = data.means.is_empty() && data.live.parts.iter().all(|part| !part.has_target);
        let ways: &[_] = match (is_near, is_free) {
            (true, true) => &[Proximal, Undamped, PathFollowing],
            (true, false) => &[Proximal, PathFollowing, Leaking],
            (false, true) => &[Leaking, Undamped, PathFollowing, Proximal],
            (false, false) => &[Leaking, PathFollowing, Proximal],
        };
        let mut step = Self {
            data,
            solver,
            ways: if is_patient { ways } else { &ways[..1] },
            is_patient,
            start: start.point.clone(),
            interior: Interior::enter(data, &start, Wide::ONE).0,
            gauges: Gauges::new(data, |entry| {
                data.limit(entry).is_none_or(|limit| !limit.is_known)
            }),
            best: (start.point.clone(), worst),
            now: start,
            goal,
            worst,
            typical: worst,
            progress: 0.0,
            caution: 0.0,
            is_settling: false,
            trust_radius: 0.0,
            reach: 1.0,
            trusted: 1.0,
            taken: 1.0,
            creeps: 0,
            stretch: 4.0,
            steps: 0,
            refuter: None,
            conflict: None,
        };
        if !step.has_converged() {
            step.begin();
        }
        step
    }

    /// The best iterate, and the conflict that the multipliers proved if they diverged.
    pub fn finish(self) -> (Iterate<R>, Option<Conflict>) {
        let is_best = self.worst <= self.best.1 && !self.now.misses.is_conservative;
        (
            if is_best {
                self.now
            } else {
                Iterate::new(self.data, self.best.0)
            },
            self.conflict,
        )
    }

    /// Starts the present way from the present iterate.
    fn begin(&mut self) {
        let depth = f64::root(self.now.misses.worst(self.data, &self.now.point))
            .to_f64()
            .min(knob("DEPTH", 0.1));
        let point;
        (self.interior, point) = Interior::enter(self.data, &self.now, depth.into());
        if self.is_safeguarded()
            || !self.data.means.is_empty()
            || point.each_rival().nth(1).is_some()
            || point
                .each_rival()
                .any(|(_, rival)| rival.mass != 1.0.into())
        {
            self.now = Iterate::settled(self.data, point, self.is_safeguarded(), |_, _| {});
        }
        self.worst = self.now.misses.worst(self.data, &self.now.point);
        self.typical = self.now.misses.typical(self.data, &self.now.point);
        (self.progress, self.taken, self.creeps) = (0.0, 1.0, 0);
        self.is_settling =
            self.ways[0] == Globalisation::Proximal && R::BITS > f64::MANTISSA_DIGITS;
        (self.caution, self.trust_radius) = match self.ways[0] {
            Globalisation::Leaking => (knob("K0", 0.1), knob("R0", 10.0)),
            Globalisation::Undamped => (1e-30, f64::INFINITY),
            Globalisation::PathFollowing => (knob("K2", 1e-30), knob("R2", 3.0)),
            Globalisation::Proximal => (knob("K1", 1.0), knob("R1", 3.0)),
        };
    }

    fn is_safeguarded(&self) -> bool {
        matches!(
            self.ways[0],
            Globalisation::PathFollowing | Globalisation::Proximal
        )
    }

    /// The rounding of the residual, which grows with the multipliers.
    fn rounding(&self) -> Wide {
        let size = greatest(self.now.point.values.iter().copied())
            .to_f64()
            .min(2f64.powi(R::BITS as i32 / 2));
        R::roundoff() * (4.0 + size).into()
    }

    fn has_converged(&self) -> bool {
        self.worst <= self.goal + self.rounding() * 2.0.into()
    }

    /// How far a change moves the chain.
    fn extent(&self, change: &Change<R>) -> f64 {
        let (data, Iterate { point, rows, .. }, counts_weights) =
            (self.data, &self.now, self.is_safeguarded());
        let fall_weight = knob("FW", 0.0);
        let of_rows = data.live.tabulate(|state| {
            let free = data
                .live
                .moves
                .range(state)
                .filter(|&entry| !rows.is_held[entry] && !rows.is_negligible(entry));
            let of_move = |entry| {
                match change.probability(data, state, entry).rounded() {
                    // In the logarithms, a fall is as good as linear.
                    fall if fall < 0.0 && !counts_weights => fall * fall_weight,
                    rise => rise / discount(wide(rows.probabilities[entry])),
                }
            };
            let of_weight = change.weight(state).rounded() / discount(wide(point.law[state]));
            greatest(free.map(of_move).chain(counts_weights.then_some(of_weight)))
        });
        greatest(of_rows).to_f64()
    }

    fn trial(&self, change: &Change<R>, length: R) -> Iterate<R> {
        let (data, now, is_safeguarded) = (
            self.data,
            &self.now,
            self.is_safeguarded() && knob("PI", 1.0) > 0.0,
        );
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
            // Along the path it is π that moves as the step says, not α.
            for (state, weight) in next
                .law
                .iter_mut()
                .enumerate()
                .filter(|state| is_safeguarded && !data.is_hard(state.0))
            {
                *weight = now.point.law[state] * (length * change.weight(state)).exponential();
            }
        })
    }

    /// Whether no entry has moved too far, or leapt from one bound to the other.
    fn is_short(&self, trial: &Iterate<R>) -> bool {
        let (before, after) = (&self.now.rows, &trial.rows);
        (0..before.is_held.len()).all(|entry| {
            let [old, new] = [before, after].map(|rows| wide(rows.probabilities[entry]));
            let most = if before.is_held[entry] && after.is_held[entry] {
                1e-9
            } else {
                2.0 * self.trust_radius * self.reach.max(1.0)
            };
            (new / old).ln().abs() <= most * discount(old)
        })
    }
}

impl<R: Real> Step for Directed<'_, R> {
    type Direction = Change<R>;
    const MOST_STEPS: usize = 3000;
    const LEAST_LENGTH: f64 = 1e-3;

    fn error(&mut self, _: &Control) -> Result<f64, Handover> {
        let worst = self.worst.to_f64();
        if self.worst < self.best.1 || self.has_converged() {
            self.best = (self.now.point.clone(), self.worst);
        }
        self.steps += 1;
        if self.steps > STEPS_BEFORE_DOUBT && self.best.1 > 1e-9.into() && self.progress > 0.5 {
            let claim = self.now.point.claim(self.data);
            let refuter = self
                .refuter
                .get_or_insert_with(|| Refuter::new(self.data.live.constraints));
            self.conflict = refuter
                .as_ref()
                .and_then(|refuter| refuter.refute(&claim.log_beta, &claim.mean_multipliers));
        }
        match self.conflict {
            Some(_) => Err(Handover::Stalled(worst)),
            None if self.has_converged() => Ok(0.0),
            // The driver must see progress below the range of `f64` too.
            None => Ok(if worst > 1e-200 {
                worst
            } else {
                1e-200 * (0.25 * (self.worst.ln() + 460.6)).exp()
            }),
        }
    }

    fn patience(&self, _: usize, _: f64) -> Patience {
        let steps = match self.ways[0] {
            _ if self.best.1 < self.rounding() * 1e3.into() => 3.0,
            Globalisation::Leaking if !self.is_patient => 10.0,
            Globalisation::Leaking => knob("P1", 25.0),
            Globalisation::Proximal if self.best.1 < 1e-12.into() => 400.0,
            _ => knob("P2", 100.0),
        };
        Patience {
            factor: 0.9,
            steps: steps as usize,
        }
    }

    fn strengthen(&mut self) -> bool {
        if self.ways.len() == 1
            || self.best.1 < self.rounding() * 1e3.into()
            || knob("ONE", 0.0) > 0.0
        {
            return false;
        }
        self.ways = &self.ways[1..];
        log::debug!("starting again: {:?}", self.ways[0]);
        self.now = Iterate::new(self.data, self.start.clone());
        self.begin();
        true
    }

    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Change<R>, Handover> {
        let (data, now) = (self.data, &self.now);
        let residual = if self.typical < Wide::ONE {
            self.typical
        } else {
            Wide::ONE
        };
        let caution = self.caution;
        let regularisation = match self.is_settling {
            true => residual + knob("FLOOR", 1e-7).into(),
            false
                if R::BITS == f64::MANTISSA_DIGITS
                    && self.ways[0] == Globalisation::Leaking
                    && residual < 1e-8.into() =>
            {
                residual * caution.into() + knob("NF", 1e-10).into()
            }
            false => residual * caution.into() + R::roundoff() * 16.0.into(),
        };
        let grounded = self.gauges.heaviest(&now.point);
        let centring = match self.taken {
            ..0.3 => knob("C1", 0.8).into(),
            ..1.0 => knob("C2", 0.3).into(),
            _ => Wide::from((knob("C4", 1.0) * residual.to_f64()).clamp(1e-12, knob("C3", 0.1))),
        };
        let jacobian = Jacobian {
            data,
            point: &now.point,
            rows: &now.rows,
            misses: &now.misses,
            freedom: &release::freedom(data, now),
            regularisation,
            is_proximal: self.is_safeguarded(),
            pairs: &self.interior.conditions(data, now, centring),
            pins: if self.ways[0] == Globalisation::Leaking || knob("PIN", 1.0) == 0.0 {
                &[]
            } else {
                &grounded
            },
        };
        let forcing = forcing
            .max(0.1 * (self.goal / self.worst).to_f64())
            .clamp(1e-6, knob("FO", 0.1));
        let found = self.solver.solve(
            &jacobian,
            &[jacobian.right_hand_side()],
            &grounded,
            forcing,
            control,
        )?;
        let change = found
            .changes
            .into_iter()
            .next()
            .ok_or(Handover::NoDescent)?;
        let extent = self.extent(&change);
        self.trusted = (self.trust_radius / extent).min(1.0);
        self.reach =
            self.trusted.min(
                self.interior
                    .reach(data, now, &change, self.is_safeguarded()),
            );
        if self.creeps >= 3
            && (R::BITS > f64::MANTISSA_DIGITS || self.creeps > 6)
            && self.reach == 1.0
            && now.misses.pairs(data, &now.point).len() <= usize::from(now.misses.rivals.len() == 1)
        {
            self.reach = self.stretch.min(-0.5 * residual.ln()).max(1.0);
        }
        log::trace!(
            "t {:.1e}, k {caution:.1e}, x {extent:.1e}, reach {:.1e} gain {:.6} V {:.1e} held {} {:.1?}",
            self.typical.to_f64(),
            self.reach,
            now.point.gain.rounded(),
            greatest(now.point.values.iter().copied()).to_f64(),
            now.rows.is_held.iter().filter(|&&h| h).count(),
            now.misses
                .pairs(data, &now.point)
                .iter()
                .take(5)
                .map(|p| format!("{:.1e}/{:.1e}", p[0].rounded(), p[1].rounded()))
                .collect::<Vec<_>>()
                .join(" ")
                .as_str()
                .to_owned()
                .into_boxed_str()
                .chars()
                .collect::<String>()
                .split("XX")
                .map(|s| Raw(s.into()))
                .collect::<Vec<_>>()
        );
        Ok(change)
    }

    fn try_length(&mut self, change: &Change<R>, length: f64) -> bool {
        let length = length * self.reach;
        if length.is_nan() || length == 0.0 {
            return false;
        }
        let mut trial = self.trial(change, length.into());
        for _ in
            0..if self.ways[0] == Globalisation::Leaking && self.worst > knob("PSW", 1e-3).into() {
                knob("PS", 0.0) as usize
            } else {
                0
            }
        {
            trial = trial.swept(self.data, knob("PD", 0.7), |_, _| {});
        }
        let typical = trial.misses.typical(self.data, &trial.point);
        let is_acceptable = match self.is_safeguarded() {
            _ if self.ways[0] == Globalisation::Undamped => typical.to_f64().is_finite(),
            _ if length > 1.0 => typical <= self.typical * (4.0 * length).into(),
            true => typical.to_f64().is_finite() && self.is_short(&trial),
            false => typical <= self.typical * knob("GR", 1.5).into() + knob("SL", 0.1).into(),
        };
        if is_acceptable {
            self.interior
                .advance(self.data, &self.now, change, length.into());
            (self.progress, self.typical) = ((typical / self.typical).to_f64(), typical);
            self.worst = trial.misses.worst(self.data, &trial.point);
            self.now = trial;
        }
        is_acceptable
    }

    fn adapt(&mut self, length: f64) -> Result<(), Handover> {
        self.taken = length * self.reach;
        self.creeps = if self.taken == 1.0 && CREEP.contains(&self.progress) {
            self.creeps + 1
        } else {
            0
        };
        let was_settling = self.is_settling;
        if self.ways[0] == Globalisation::Proximal && R::BITS > f64::MANTISSA_DIGITS {
            self.is_settling = if was_settling {
                length > 0.0
                    && (self.progress < 0.1 || self.progress < 0.9 && self.typical > 1e-4.into())
            } else {
                self.progress > 3.0
            };
        }
        if was_settling {
            return Ok(());
        }
        if self.reach > 1.0 {
            self.stretch = if length == 1.0 {
                2.0 * self.taken
            } else {
                self.taken
            }
            .max(4.0);
            return Ok(());
        }
        let shortfall = (length * self.trusted).max(1e-6);
        self.caution *= match (self.ways[0], self.progress) {
            (Globalisation::PathFollowing | Globalisation::Undamped, _) if length == 0.0 => 1e6,
            (Globalisation::PathFollowing, _) => {
                if length == 1.0 {
                    knob("DN2", 1.0)
                } else {
                    knob("UP2", 1.0)
                }
            }
            _ if shortfall < 1.0 => shortfall.recip(),
            (Globalisation::Leaking, 0.9..1.01) => knob("DNP", 0.1),
            (Globalisation::Leaking, ..0.9) => knob("DN", 0.25),
            (Globalisation::Proximal, _) if self.is_settling => knob("DNS", 0.1),
            (Globalisation::Proximal, 0.3..1.1) => knob("DN1", 0.25),
            _ => 1.0,
        };
        self.caution = self.caution.clamp(1e-200, 1e3);
        if self.ways[0] == Globalisation::Leaking && self.progress > knob("JP", 30.0) {
            self.caution = self.caution.max(0.1);
        }
        if !self.is_safeguarded() && length < 1.0 {
            self.trust_radius = (self.trust_radius * length).max(3.0);
        } else if !self.is_safeguarded() && self.trusted < 1.0 {
            (self.trust_radius, self.caution) = (2.0 * self.trust_radius, 0.5 * self.caution);
        }
        Ok(())
    }
}
struct Raw(String);
impl std::fmt::Debug for Raw {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
