//! Safeguarded Newton steps, for any feasible problem with no forced zero.
//!
//! A step takes its gradient from the exact repair along the heaviest forest, which sees light
//! cuts, and is preceded by [exact steps for clusters](clusters) when some cut is far out of balance.

use maxchain_numerics::Control;
use maxchain_numerics::forest::Forest;
use maxchain_numerics::laplacian::{BipartiteLaplacian, RightHandSide};
use maxchain_numerics::routing::corrections;

use super::descent::Descent;
use super::explicit::ExplicitFlow;
use super::{Patience, Step, clusters};
use crate::handover::Handover;
use crate::settings::{ERROR_FACTOR, IMBALANCE_FACTOR};

/// An error counts as progress if it is this share of the least so far.
const PROGRESS: f64 = 0.7;
/// A step cut to less than this is a sign that the dual is far from quadratic.
const WILD_LENGTH: f64 = 0.01;
/// Above this residual the iterate is far from the answer.
const FAR: f64 = 1e-4;
/// Conjugate gradients take their step lengths from the heavy states, and can go astray on many
/// that have less than this share of the weight.
const UNSEEN: f64 = 1e-24;
/// A correction this small beside its link is rounding, and is left out of the gradient.
const NOISE: f64 = 1e-14;

pub(crate) struct Safeguarded<'a> {
    flow: &'a mut ExplicitFlow,
    laplacian: &'a mut BipartiteLaplacian,
    goal: f64,
    /// Whether a wild step far from the answer ends the run.
    gives_way: bool,
    /// With few states and none light, the repair costs more than a step and adds little at first.
    all_heavy: bool,
    /// Whether the repair is left out. A light cut can make every step wild until the heavy flows
    /// around it have settled.
    heavy_first: bool,
    /// Whether elimination is in use, or has been refused.
    is_strongest: bool,
    least_error: f64,
    /// That of the current flow, unless it is left out.
    repair: Option<Repair>,
}

/// What must be added to each link of the heaviest forest to make the sums exact.
struct Repair {
    forest: Forest,
    corrections: Vec<f64>,
    /// The greatest correction beside its link's flow, and the sum of them all.
    imbalance: f64,
    total: f64,
}

impl<'a> Safeguarded<'a> {
    pub fn new(
        flow: &'a mut ExplicitFlow,
        laplacian: &'a mut BipartiteLaplacian,
        goal: f64,
        gives_way: bool,
    ) -> Self {
        let all_heavy = flow.transport().demand().least_share() > 1e-3;
        Self {
            is_strongest: laplacian.is_exact(),
            flow,
            laplacian,
            goal,
            gives_way,
            all_heavy,
            heavy_first: all_heavy && gives_way,
            least_error: f64::INFINITY,
            repair: None,
        }
    }

    /// The worst of what the check will measure, each in tolerances' worth.
    fn measure(&self, repair: &Repair) -> f64 {
        let of_repair = (repair.imbalance / IMBALANCE_FACTOR).max(repair.total / ERROR_FACTOR);
        match self.flow.residual().max(of_repair) {
            error if error <= self.goal => error.max(self.flow.gap()),
            error => error,
        }
    }

    /// One pass of cluster steps; or, where only light cuts are still wrong, as many as help.
    fn settle_clusters(
        &mut self,
        mut before: Repair,
        control: &Control,
    ) -> Result<Repair, Handover> {
        loop {
            control.check()?;
            let sums = self.flow.transport().sums();
            let change = clusters::step(self.flow.rows(), &before.forest.levels, sums);
            self.flow.advance(&change, 1.0);
            self.flow.sweep();
            let after = Repair::of(self.flow);
            let has_helped = after.imbalance < PROGRESS * before.imbalance;
            let only_cuts_are_wrong =
                self.flow.residual() <= 2.0 * self.goal && self.measure(&after) > self.goal;
            if !(has_helped && only_cuts_are_wrong) {
                return Ok(after);
            }
            before = after;
        }
    }
}

impl Step for Safeguarded<'_> {
    type Direction = Descent;
    const MOST_STEPS: usize = 1000;
    const LEAST_LENGTH: f64 = f64::MIN_POSITIVE;

    fn error(&mut self, control: &Control) -> Result<f64, Handover> {
        let residual = self.flow.residual();
        self.heavy_first &= residual > self.goal.max(1e-8);
        let repair = (!self.heavy_first).then(|| Repair::of(self.flow));
        let error = repair
            .as_ref()
            .map_or(residual, |repair| self.measure(repair));
        let has_progressed = error < PROGRESS * self.least_error;
        if has_progressed {
            self.least_error = error;
        }
        // A cut too light for an inexact solve to see shows as a lack of progress.
        let is_stuck = !has_progressed && !self.laplacian.is_exact();
        match repair {
            Some(repair) if error > self.goal && (repair.imbalance > 0.3 || is_stuck) => {
                let settled = self.settle_clusters(repair, control)?;
                let error = self.measure(&settled);
                self.repair = Some(settled);
                Ok(error)
            }
            repair => {
                self.repair = repair;
                Ok(error)
            }
        }
    }

    fn patience(&self, _: usize, least: f64) -> Patience {
        let steps = match self.is_strongest {
            _ if least < 1e-13 => 3,
            false => 20,
            true => 100,
        };
        let factor = PROGRESS;
        Patience { factor, steps }
    }

    /// Inexact solves give way to elimination, if the fill allows.
    fn strengthen(&mut self) -> bool {
        let was_strongest = std::mem::replace(&mut self.is_strongest, true);
        if !was_strongest {
            self.laplacian.make_exact(self.flow.transport().moves());
        }
        !was_strongest
    }

    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Descent, Handover> {
        let (repair, residuals): (_, Vec<f64>);
        repair = self.repair.take();
        let rhs = if let Some(repair) = &repair {
            RightHandSide::Links(&repair.forest.links, &repair.corrections)
        } else {
            let sums = self.flow.demand.iter().zip(&self.flow.inflow);
            residuals = sums.map(|(demand, inflow)| demand - inflow).collect();
            RightHandSide::Columns(&residuals)
        };
        let change = self
            .laplacian
            .solve_columns(self.flow.rows(), rhs, forcing, control)?;
        Ok(Descent::new(self.flow, change))
    }

    fn try_length(&mut self, direction: &Descent, length: f64) -> bool {
        let is_acceptable = direction.lowers_dual(self.flow, length);
        if is_acceptable {
            self.flow.advance(&direction.change, length);
        }
        is_acceptable
    }

    fn adapt(&mut self, length: f64) -> Result<(), Handover> {
        let is_far = self.flow.residual() > FAR;
        if is_far {
            self.flow.sweep();
        }
        if length >= WILD_LENGTH {
            self.heavy_first &= self.all_heavy && length == 1.0;
        } else if self.flow.transport().demand().least_share() < UNSEEN && self.strengthen() {
            log::debug!("the step may have been wild only because it was inexact");
        } else if is_far && self.gives_way {
            return Err(Handover::WildStep);
        } else {
            self.heavy_first = !self.heavy_first;
        }
        Ok(())
    }
}

impl Repair {
    fn of(flow: &ExplicitFlow) -> Self {
        let (rows, forest) = (flow.rows(), Forest::heaviest(flow.rows()));
        let found = corrections(rows, &forest, flow.transport().sums());
        let changes = found.relative_sizes(rows, &forest);
        let mut corrections = found.of_links;
        let (mut imbalance, mut total) = (if found.closed { 0.0 } else { f64::INFINITY }, 0.0);
        for (change, correction) in changes.into_iter().zip(&mut corrections) {
            (imbalance, total) = (change.max(imbalance), total + change);
            if change < NOISE {
                *correction = 0.0;
            }
        }
        Self {
            forest,
            corrections,
            imbalance,
            total,
        }
    }
}
