//! Newton's step on the [conditions](crate::conditions) of any constraints, in any number of digits.

mod globalisation;
mod interior;
mod release;
mod trial;

use maxchain_feasibility::{Conflict, Refuter};
use maxchain_numerics::{Control, Real, Wide};

use super::{Patience, Step};
use crate::bellman::Iterate;
use crate::conditions::{Change, Data, Gauges, Jacobian, LinearSolver, Point, greatest};
use crate::handover::Handover;
use globalisation::{Globalisation, Lesson, Way};
use interior::Interior;

/// The steps after which diverging multipliers are tried as a proof of conflict.
const STEPS_BEFORE_DOUBT: usize = 5;
/// A leaking step may multiply the typical residual by the first, and add the second.
const GROWTH: [f64; 2] = [1.5, 0.1];

pub(crate) struct Directed<'a, R: Real> {
    data: &'a Data<'a, R>,
    solver: &'a mut LinearSolver,
    gauges: Gauges,
    /// The residual at which to end. It may be too small for an `f64`.
    goal: Wide,
    is_patient: bool,
    start: Point<R>,
    ways_left: &'static [Way],
    globalisation: Globalisation,
    interior: Interior<R>,
    now: Iterate<R>,
    worst: Wide,
    typical: Wide,
    lesson: Lesson,
    /// The point of least residual, and that residual.
    best: (Point<R>, Wide),
    steps: usize,
    refuter: Option<Option<Refuter<'a>>>,
    conflict: Option<Conflict>,
}

impl<'a, R: Real> Directed<'a, R> {
    /// Unless it `is_patient`, it soon gives up where the first way is slow.
    pub fn new(
        data: &'a Data<'a, R>,
        solver: &'a mut LinearSolver,
        start: Iterate<R>,
        goal: Wide,
        is_patient: bool,
    ) -> Self {
        let worst = start.misses.worst(data, &start.point);
        let is_free = data.means.is_empty() && data.live.parts.iter().all(|part| !part.has_target);
        let ways = Way::in_order(
            is_patient && R::BITS > f64::MANTISSA_DIGITS && worst < 1e-8.into(),
            is_free,
        );
        let mut step = Self {
            data,
            solver,
            gauges: Gauges::new(data, |entry| {
                data.limit(entry).is_none_or(|limit| !limit.is_known)
            }),
            goal,
            is_patient,
            start: start.point.clone(),
            ways_left: if is_patient { &ways[1..] } else { &[] },
            globalisation: Globalisation::new::<R>(ways[0]),
            interior: Interior::default(),
            best: (start.point.clone(), worst),
            now: start,
            worst,
            typical: worst,
            lesson: Lesson::default(),
            steps: 0,
            refuter: None,
            conflict: None,
        };
        if !step.has_converged() {
            step.enter();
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

    fn way(&self) -> Way {
        self.globalisation.way
    }

    /// Moves the iterate inside its inequalities, and measures it as the present way does.
    fn enter(&mut self) {
        let (data, is_safeguarded) = (self.data, self.way().is_safeguarded());
        let depth = f64::root(self.now.misses.worst(data, &self.now.point))
            .to_f64()
            .min(0.1);
        let point;
        (self.interior, point) = Interior::enter(data, &self.now, depth.into());
        if is_safeguarded || self.interior.has_pairs() {
            self.now = Iterate::settled(data, point, is_safeguarded, |_, _| {});
        }
        self.worst = self.now.misses.worst(data, &self.now.point);
        self.typical = self.now.misses.typical(data, &self.now.point);
    }

    /// The rounding of the residual, which grows with the multipliers.
    fn rounding(&self) -> Wide {
        let size = greatest(self.now.point.values.iter().copied()).to_f64();
        R::roundoff() * (4.0 + size.min(2f64.powi(R::BITS as i32 / 2))).into()
    }

    fn has_converged(&self) -> bool {
        self.worst <= self.goal + self.rounding() * 2.0.into()
    }

    fn is_at_rounding(&self) -> bool {
        self.best.1 < self.rounding() * 1e3.into()
    }
}

impl<R: Real> Step for Directed<'_, R> {
    type Direction = Change<R>;
    const MOST_STEPS: usize = 3000;
    const LEAST_LENGTH: f64 = 1e-3;

    fn error(&mut self, _: &Control) -> Result<f64, Handover> {
        let (worst, has_converged) = (self.worst.to_f64(), self.has_converged());
        if self.worst < self.best.1 || has_converged {
            self.best = (self.now.point.clone(), self.worst);
        }
        self.steps += 1;
        if self.steps > STEPS_BEFORE_DOUBT
            && self.best.1 > 1e-9.into()
            && self.lesson.progress > 0.5
        {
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
            None if has_converged => Ok(0.0),
            None if worst > 1e-200 => Ok(worst),
            // The driver must see progress below the range of `f64` too.
            None => Ok(1e-150 * (0.25 * self.worst.ln()).exp()),
        }
    }

    fn patience(&self, _: usize, _: f64) -> Patience {
        let steps = match self.way() {
            _ if self.is_at_rounding() => 3,
            Way::Leaking if self.is_patient => 25,
            Way::Leaking => 10,
            // Each move across a near tie takes a dozen steps to settle, and the residual shows none.
            Way::Proximal if self.best.1 < 1e-12.into() => 400,
            _ => 100,
        };
        Patience { factor: 0.9, steps }
    }

    fn strengthen(&mut self) -> bool {
        let Some(&way) = self
            .ways_left
            .split_off_first()
            .filter(|_| !self.is_at_rounding())
        else {
            return false;
        };
        log::debug!("Newton's method starts again: {way:?}");
        (self.globalisation, self.lesson) = (Globalisation::new::<R>(way), Lesson::default());
        self.now = Iterate::new(self.data, self.start.clone());
        self.enter();
        true
    }

    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Change<R>, Handover> {
        let (data, now, way) = (self.data, &self.now, self.way());
        let residual = if self.typical < Wide::ONE {
            self.typical
        } else {
            Wide::ONE
        };
        let grounded = self.gauges.heaviest(&now.point);
        let jacobian = Jacobian {
            data,
            point: &now.point,
            rows: &now.rows,
            misses: &now.misses,
            freedom: &release::freedom(data, now),
            regularisation: self.globalisation.regularisation::<R>(residual),
            is_proximal: way.is_safeguarded(),
            pairs: &self.interior.conditions(
                data,
                now,
                self.globalisation.centring(residual).into(),
            ),
            // The leak spreads what the logarithms leave inconsistent, where a pin would gather it.
            pins: if way == Way::Leaking { &[] } else { &grounded },
        };
        // A solve that would fall just short of the goal goes all the way.
        let enough = 0.2 * (self.goal / self.worst).to_f64();
        let forcing = if forcing < 300.0 * enough {
            enough
        } else {
            forcing
        }
        .clamp(1e-6, 0.1);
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
        let trusted =
            (self.globalisation.trust_radius / trial::extent(data, now, &change, way)).min(1.0);
        let reach = trusted.min(
            self.interior
                .reach(data, now, &change, way.is_safeguarded()),
        );
        let may_stretch = reach == 1.0 && !self.interior.has_pairs();
        self.lesson.reach = if may_stretch {
            self.globalisation.stretch(residual)
        } else {
            reach
        };
        self.lesson.trusted = trusted;
        Ok(change)
    }

    fn try_length(&mut self, change: &Change<R>, length: f64) -> bool {
        let (data, length) = (self.data, length * self.lesson.reach);
        if length.is_nan() || length == 0.0 {
            return false;
        }
        let trial = trial::along(data, &self.now, change, length.into(), self.way());
        let typical = trial.misses.typical(data, &trial.point);
        let is_acceptable = match self.way() {
            Way::Undamped => true,
            _ if length > 1.0 => typical <= self.typical * (4.0 * length).into(),
            Way::Leaking => typical <= self.typical * GROWTH[0].into() + GROWTH[1].into(),
            _ => trial::is_within(
                &self.now,
                &trial,
                2.0 * self.globalisation.trust_radius * self.lesson.reach.max(1.0),
            ),
        };
        if !is_acceptable || !typical.to_f64().is_finite() {
            return false;
        }
        self.interior
            .advance(data, &self.now, change, length.into());
        (self.lesson.progress, self.typical) = ((typical / self.typical).to_f64(), typical);
        self.worst = trial.misses.worst(data, &trial.point);
        self.now = trial;
        true
    }

    fn adapt(&mut self, length: f64) -> Result<(), Handover> {
        (self.lesson.length, self.lesson.residual) = (length, self.typical.to_f64());
        self.globalisation.learn(self.lesson);
        Ok(())
    }
}
