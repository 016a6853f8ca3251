//! Balance equations of a flow between nodes, solved so that even the least entry is accurate.
//!
//! Only the rates off the diagonal are read, so a rate of 1e-17 is not lost beside 1. Where the fill
//! allows, the equations are eliminated without a subtraction. Otherwise they are solved by
//! iteration, and an answer is given only with a proof that each entry is right to 1e-6 of itself.

mod anchors;
mod equations;
mod newton;
mod series;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

pub use crate::m_matrix::Factors;

use crate::m_matrix::{Pivots, Plan, Side};
use crate::{Control, Sparse, Stop, Wide};
use anchors::Anchored;
use equations::{Bounded, Network};

/// The relative error above which an iterated solution is refused.
const MOST_ERROR: f64 = 1e-6;

/// The matrix M = diag(leaks + row sums of rates) − rates, set up for any number of solves.
pub struct Leaking(Method);

enum Method {
    Eliminated(Factors),
    Iterated(Box<Iterated>),
}

/// What iteration needs. The dearer parts are made when a solve first needs them.
struct Iterated {
    network: Network,
    anchored: OnceLock<Result<Option<Anchored>, Stop>>,
    last_resort: OnceLock<Option<Factors>>,
}

impl Leaking {
    /// No rate or leak may be negative, and every node must lead to a leak.
    pub fn new(rates: &Sparse, leaks: &[f64], control: &Control) -> Result<Self, Stop> {
        match Plan::if_cheap(rates) {
            Some(plan) => Ok(Self(Method::Eliminated(factor(
                plan, rates, leaks, control,
            )?))),
            None => Ok(Self::iterated(rates, leaks)),
        }
    }

    fn iterated(rates: &Sparse, leaks: &[f64]) -> Self {
        Self(Method::Iterated(Box::new(Iterated {
            network: Network::new(rates.clone(), leaks.to_vec()),
            anchored: OnceLock::new(),
            last_resort: OnceLock::new(),
        })))
    }

    /// M⁻¹·`costs`: the cost that is expected from each node until the flow leaks away, when each
    /// unit of time at a node has its cost. None may be negative.
    pub fn costs(&self, costs: &[f64], control: &Control) -> Result<Vec<Wide>, Stop> {
        self.solve(Side::Plain, costs, control)
    }

    /// M⁻ᵗ·`sources`: the time that is spent at each node by the flow that starts at the sources.
    /// None may be negative.
    pub fn visits(&self, sources: &[f64], control: &Control) -> Result<Vec<Wide>, Stop> {
        self.solve(Side::Transposed, sources, control)
    }

    /// The factors of M, if it has been eliminated.
    pub fn factors(&self) -> Option<&Factors> {
        match &self.0 {
            Method::Eliminated(factors) => Some(factors),
            Method::Iterated(_) => None,
        }
    }

    fn solve(&self, side: Side, given: &[f64], control: &Control) -> Result<Vec<Wide>, Stop> {
        let given: Vec<Wide> = given.iter().map(|&value| value.into()).collect();
        let iterated = match &self.0 {
            Method::Eliminated(factors) => return Ok(factors.solve_wide(side, &given)),
            Method::Iterated(iterated) => iterated,
        };
        match iterated.solve(side, &given, control) {
            Ok(found) if found.error <= MOST_ERROR => return Ok(found.x),
            Ok(_) | Err(Stop::Stalled(_)) => {}
            Err(stop) => return Err(stop),
        }
        let Network { rates, leaks, .. } = &iterated.network;
        let factors = once(&iterated.last_resort, || {
            let plan = Plan::if_possible(rates);
            plan.map(|plan| factor(plan, rates, leaks, control))
                .transpose()
        })?;
        let too_slow = "the chain mixes too slowly to bound the error of an iteration, and is too tangled to eliminate";
        let factors = factors.as_ref().ok_or(Stop::Stalled(too_slow.into()))?;
        Ok(factors.solve_wide(side, &given))
    }
}

impl Iterated {
    fn solve(&self, side: Side, given: &[Wide], control: &Control) -> Result<Bounded, Stop> {
        let equations = self.network.equations(side, given);
        let start = series::sum(&equations, control)?;
        if start.error <= MOST_ERROR {
            return Ok(start);
        }
        let anchored = once(&self.anchored, || {
            match Anchored::new(&self.network, control) {
                Err(stop @ (Stop::TimeLimit | Stop::Cancelled)) => Err(stop),
                outcome => Ok(outcome),
            }
        })?;
        match anchored.as_ref().map_err(Stop::clone)? {
            Some(anchored) => anchored.solve(&self.network, side, given, control),
            None => newton::solve(&equations, start.x, control),
        }
    }
}

/// The value in the `cell`, made now if need be. No lock is held meanwhile, since a thread that
/// waits inside `make` may be handed another solve on the same cell.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Stop>) -> Result<&T, Stop> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

fn factor(
    mut plan: Plan,
    rates: &Sparse,
    leaks: &[f64],
    control: &Control,
) -> Result<Factors, Stop> {
    let factors = plan.factor(rates, Pivots::Leaking(leaks), control)?;
    factors
        .filter(|factors| !factors.is_singular())
        .ok_or_else(singular)
}

/// The weights, up to scale, under which as much flows into each node as out of it. The stored
/// `rates` must be positive, and irreducible.
pub fn equilibrium_wide(rates: &Sparse, control: &Control) -> Result<Vec<Wide>, Stop> {
    let mut leaks = vec![0.0; rates.rows()];
    if let Some(mut plan) = Plan::if_cheap(rates) {
        let factors = plan.factor(rates, Pivots::Leaking(&leaks), control)?;
        return Ok(factors.ok_or_else(singular)?.left_null_vector());
    }
    // Flow that leaks from a node and starts there again leaves the equilibrium as it is.
    let busy = anchors::busiest(rates, &vec![true; leaks.len()], 2);
    leaks[busy] = equations::outflow(rates, busy, 0.0);
    Leaking::iterated(rates, &leaks).visits(&leaks, control)
}

/// As [`equilibrium_wide`], scaled to sum to 1.
pub fn equilibrium(rates: &Sparse, control: &Control) -> Result<Vec<f64>, Stop> {
    Ok(Wide::shares(&equilibrium_wide(rates, control)?))
}

fn singular() -> Stop {
    Stop::Stalled("the balance equations have no single solution".into())
}
