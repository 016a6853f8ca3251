//! Primal-dual Newton steps, for a start from which Newton's step on the dual is wild.
//!
//! A dual step of size 1000 makes flows underflow, the Hessian forgets them, and the next step is
//! worse. Here the flows are variables of their own, tied to the potentials by the equation
//! log J = log K + a(d) + b(e). The potentials take each Newton step in full, while a flow grows
//! only as its linear model says and shrinks by a bounded factor, as junctions are limited in
//! circuit simulation (Nagel 1975). On a one-way ring that takes twenty steps where damped Newton
//! takes hundreds.

use maxchain_numerics::Control;
use maxchain_numerics::laplacian::BipartiteLaplacian;

use super::explicit::ExplicitFlow;
use super::{Patience, Step};
use crate::beta::Beta;
use crate::handover::Handover;
use crate::start;

/// The residual from which safeguarded steps are sure enough to finish.
pub(crate) const GOAL: f64 = 1e-7;
/// The most that a flow's logarithm falls in one step.
const SHRINKING: f64 = 1.5;
/// The residual below which a lack of progress is rounding, or a light cut. Above it the residual
/// says little, since the potentials run ahead of the flows.
const NEAR: f64 = 1e-3;

pub(crate) struct PrimalDual<'a> {
    dual: &'a mut ExplicitFlow,
    laplacian: &'a mut BipartiteLaplacian,
    /// J, and log K + a + b − log J, on each move.
    flows: Vec<f64>,
    mismatch: Vec<f64>,
    /// The β to end on, and the residual that would replace it.
    best: (Beta, f64),
}

impl<'a> PrimalDual<'a> {
    /// Starts afresh, since the β of `dual` may have lost flows to underflow and these steps need all.
    pub fn new(dual: &'a mut ExplicitFlow, laplacian: &'a mut BipartiteLaplacian) -> Self {
        let best = (dual.beta.clone(), NEAR);
        dual.move_to(Beta::from_values(&start::first_guess(dual.transport())));
        (0..start::WARM_UP_SWEEPS).for_each(|_| dual.sweep());
        let (rows, supply) = (dual.rows(), dual.transport().supply().shares());
        let flow = |((row, _), probability): ((u32, u32), &f64)| {
            (supply[row as usize] * probability).max(f64::MIN_POSITIVE)
        };
        let flows: Vec<f64> = rows
            .pattern
            .pairs()
            .zip(rows.probabilities)
            .map(flow)
            .collect();
        Self {
            dual,
            laplacian,
            mismatch: vec![0.0; flows.len()],
            flows,
            best,
        }
    }

    /// Leaves the dual at the best β found if that is near the answer, and otherwise as it was.
    pub fn finish(self) {
        self.dual.move_to(self.best.0);
    }
}

impl Step for PrimalDual<'_> {
    /// The changes in a and b.
    type Direction = (Vec<f64>, Vec<f64>);
    const MOST_STEPS: usize = 10_000;
    const LEAST_LENGTH: f64 = 1.0;

    fn error(&mut self, _: &Control) -> Result<f64, Handover> {
        let residual = self.dual.residual();
        if residual < self.best.1 {
            self.best = (self.dual.beta.clone(), residual);
        }
        Ok(residual)
    }

    fn patience(&self, _: usize, least: f64) -> Patience {
        Patience {
            factor: 0.9,
            steps: if least < NEAR { 5 } else { 100 },
        }
    }

    fn direction(&mut self, forcing: f64, control: &Control) -> Result<Self::Direction, Handover> {
        let transport = self.dual.transport();
        let [mut row_rhs, mut col_rhs] =
            [transport.supply(), transport.demand()].map(|sums| sums.shares().to_vec());
        let moves = transport.moves();
        for ((row, col), (flow, mismatch)) in
            moves.pairs().zip(self.flows.iter().zip(&self.mismatch))
        {
            let predicted = flow * (1.0 + mismatch);
            row_rhs[row as usize] -= predicted;
            col_rhs[col as usize] -= predicted;
        }
        let rhs = [row_rhs.as_slice(), &col_rhs];
        Ok(self
            .laplacian
            .solve(moves, &self.flows, rhs, forcing, control)?)
    }

    fn try_length(&mut self, (x, y): &Self::Direction, _: f64) -> bool {
        if !x.iter().chain(y).all(|change| change.is_finite()) {
            return false;
        }
        let transport = self.dual.transport();
        let (supply, demand) = (transport.supply().shares(), transport.demand().shares());
        let variables = self.flows.iter_mut().zip(&mut self.mismatch);
        for ((row, col), (flow, mismatch)) in transport.moves().pairs().zip(variables) {
            let (row, col) = (row as usize, col as usize);
            let asked = *mismatch + x[row] + y[col];
            let factor = if asked > 0.0 {
                1.0 + asked
            } else {
                asked.max(-SHRINKING).exp()
            };
            let limited = (*flow * factor)
                .min(supply[row].min(demand[col]))
                .max(f64::MIN_POSITIVE);
            (*flow, *mismatch) = (limited, asked - (limited / *flow).ln());
        }
        self.dual.advance(y, 1.0);
        true
    }

    fn adapt(&mut self, length: f64) -> Result<(), Handover> {
        (length > 0.0).then_some(()).ok_or(Handover::NoDescent)
    }
}
