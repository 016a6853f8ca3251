//! Matrix-free Newton-CG (Knight and Ruiz 2013), on the two factors alone. It finishes most large
//! problems, and gives up on those that it would finish slowly.

use maxchain_numerics::laplacian::ScaledLaplacian;
use maxchain_numerics::parallel::{Blocks, tabulate};
use maxchain_numerics::{Control, dot, greatest_magnitude};

use super::descent::SAFE_CHANGE;
use super::{Patience, Step};
use crate::factors::{Factors, Layout, is_usable};
use crate::handover::Handover;

/// The first steps say little about the rate of convergence.
const FREE_STEPS: usize = 8;
/// From this residual on, convergence should be superlinear.
const NEAR: f64 = 1e-4;
/// Above this residual, a Sinkhorn sweep after each step saves more than it costs.
const FAR: f64 = 1e-2;
/// Bounds on the trust radius, the most that a step may move any log β.
const LEAST_RADIUS: f64 = 10.0;
const MOST_RADIUS: f64 = 100.0;
/// A relative residual this small is rounding. Left in the gradient, it would swamp the solve
/// wherever a few states are nearly a part of their own.
pub(crate) const NOISE: f64 = 1e-14;

pub(crate) struct MatrixFree<'a> {
    layout: &'a Layout<'a>,
    laplacian: &'a mut ScaledLaplacian,
    /// Whether the problem is known to be feasible, with no forced zero. If not, any slowness is
    /// taken as a sign that it is not.
    is_interior: bool,
    trust_radius: f64,
    current: Factors,
    /// The β of least residual, and that residual.
    best: (Vec<f64>, f64),
}

/// A change in log β.
pub(crate) struct Direction {
    change: Vec<f64>,
    /// The rate at which U falls at first.
    slope: f64,
    /// The greatest change.
    extent: f64,
}

impl<'a> MatrixFree<'a> {
    pub fn new(
        layout: &'a Layout<'a>,
        laplacian: &'a mut ScaledLaplacian,
        start: Factors,
        is_interior: bool,
    ) -> Self {
        Self {
            layout,
            laplacian,
            is_interior,
            trust_radius: 2.0 * LEAST_RADIUS * elongation(layout),
            best: (start.beta.clone(), start.residual),
            current: start,
        }
    }

    /// The best β found, in the layout's order.
    pub fn into_beta(self) -> Vec<f64> {
        self.best.0
    }

    /// U at `next`, which lies `length` along `change`, less U here.
    fn rise(&self, next: &Factors, change: &[f64], length: f64) -> f64 {
        let Layout { supply, demand, .. } = self.layout;
        let of_row = |row: usize| supply[row] * (self.current.alpha[row] / next.alpha[row]).ln();
        let rows = Blocks::even(supply.len(), 4 * supply.len());
        let logs: f64 = rows.map(|rows| rows.map(of_row).sum::<f64>()).iter().sum();
        logs - length * dot(demand, change)
    }
}

/// The potential needed to drive a flow from end to end, and so the trust radius, grows with this.
fn elongation(layout: &Layout) -> f64 {
    layout
        .kernel
        .layers
        .as_ref()
        .map_or(1.0, |layers| layers.elongation)
}

impl Step for MatrixFree<'_> {
    type Direction = Direction;
    const MOST_STEPS: usize = 50;
    const LEAST_LENGTH: f64 = 0.01;

    fn error(&mut self, _: &Control) -> Result<f64, Handover> {
        let Factors { beta, residual, .. } = &self.current;
        if *residual < self.best.1 {
            self.best.0.copy_from_slice(beta);
            self.best.1 = *residual;
        }
        match residual.is_finite() {
            true => Ok(*residual),
            false => Err(Handover::OutOfRange),
        }
    }

    /// A flow that is forced to zero falls by a factor e at each step, which must count as slow.
    fn patience(&self, steps: usize, least: f64) -> Patience {
        let (factor, steps) = match least < NEAR || !self.is_interior {
            _ if steps < FREE_STEPS => (1.0, FREE_STEPS),
            true => (0.04, 3),
            false => (0.1, FREE_STEPS),
        };
        Patience { factor, steps }
    }

    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Direction, Handover> {
        let (demand, inflow) = (&self.layout.demand, &self.current.inflow);
        let rhs = tabulate(demand.len(), 2, |col| {
            let residual = demand[col] - inflow[col];
            let is_noise = residual.abs() <= NOISE * demand[col];
            if is_noise { 0.0 } else { residual }
        });
        let flow = self.layout.flow(&self.current);
        let change = self
            .laplacian
            .solve(flow, &rhs, forcing, self.trust_radius, control)?;
        let (slope, extent) = (
            dot(&rhs, &change),
            greatest_magnitude(change.iter().copied()),
        );
        let direction = Direction {
            change,
            slope,
            extent,
        };
        (slope > 0.0)
            .then_some(direction)
            .ok_or(Handover::NoDescent)
    }

    /// U must fall by a fair part of what the slope promises.
    fn try_length(&mut self, direction: &Direction, length: f64) -> bool {
        let change = &direction.change;
        let beta = tabulate(change.len(), 4, |col| {
            self.current.beta[col] * (length * change[col]).exp()
        });
        let extent = length * direction.extent;
        let allowed = 1e-14 * extent - 0.1 * length * direction.slope;
        let next = is_usable(&beta).then(|| self.layout.factors(beta));
        next.filter(|next| next.residual.is_finite())
            .filter(|next| {
                extent <= 0.5 * SAFE_CHANGE || self.rise(next, change, length) <= allowed
            })
            .map(|next| self.current = next)
            .is_some()
    }

    fn adapt(&mut self, length: f64) -> Result<(), Handover> {
        if length == 0.0 {
            return Err(Handover::NoDescent);
        }
        let growth = if length == 1.0 { 1.3 } else { length };
        let most = MOST_RADIUS * elongation(self.layout);
        self.trust_radius = (self.trust_radius * growth).clamp(LEAST_RADIUS, most);
        if self.current.residual > FAR
            && let Some(beta) = self.layout.swept(&self.current)
        {
            self.current = self.layout.factors(beta);
        }
        Ok(())
    }
}
