//! Directed Laplacians: M = diag(leak + row sums of rates) − rates, with no rate or leak negative.
//!
//! Every node must lead to some leak. A rate from a node to itself has no effect.
//!
//! Small and thin graphs are eliminated. The rest get multigrid, and elimination only when
//! [`Preconditioner::strengthen`] is called.

mod aggregation;
pub mod krylov;
mod level;
mod multigrid;
mod rows;
mod shares;

pub(crate) use shares::Shares;

use crate::m_matrix::{Factors, Pivots, Plan};
use crate::survey::Survey;
use crate::{Control, Sparse, Stop};
use krylov::Solution;
use multigrid::Multigrid;

/// Elimination beats multigrid up to this many updates for each entry.
const WORK_PER_ENTRY: f64 = 400.0;
/// Up to this many entries, it costs little to find out.
const FEW_ENTRIES: usize = 50_000;
/// The iterations after which a stronger method is tried.
const PATIENCE: usize = 60;
/// The same where there is none.
const MOST_ITERATIONS: usize = 600;

/// An approximate inverse of a directed Laplacian. Between updates it is a fixed linear map.
pub struct Preconditioner {
    method: Method,
    may_eliminate: bool,
    control: Control,
}

enum Method {
    Iterated(Box<Multigrid>),
    /// There are no factors if M is singular to working precision.
    Eliminated(Plan, Option<Factors>),
}

impl Preconditioner {
    /// `log_weights` is roughly the logarithm of the walk's stationary measure, where that is known.
    pub fn new(
        rates: &Sparse,
        leaks: &[f64],
        log_weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<Self, Stop> {
        let most_work = WORK_PER_ENTRY * (rates.values().len() + rates.rows()) as f64;
        let plan = || Plan::within(rates, most_work).map(|plan| Method::Eliminated(plan, None));
        let is_small = rates.values().len() <= FEW_ENTRIES;
        let method = is_small.then(plan).flatten().unwrap_or_else(|| {
            let survey = Survey::of(rates.pattern());
            let is_thin = !is_small && survey.banded_work <= most_work;
            is_thin.then(plan).flatten().unwrap_or_else(|| {
                Method::Iterated(Multigrid::new(rates.pattern(), &survey.order).into())
            })
        });
        let mut this = Self {
            method,
            may_eliminate: true,
            control: control.clone(),
        };
        this.update(rates, leaks, log_weights, control)?;
        Ok(this)
    }

    /// Takes new values on the same pattern. A stored rate may be 0.
    pub fn update(
        &mut self,
        rates: &Sparse,
        leaks: &[f64],
        log_weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<(), Stop> {
        self.control = control.clone();
        match &mut self.method {
            Method::Iterated(multigrid) => {
                multigrid.update(rates.values(), leaks, log_weights, control)?
            }
            Method::Eliminated(plan, factors) => {
                // The old factors make room for the new.
                *factors = None;
                *factors = eliminate(plan, rates, leaks, control)?;
            }
        }
        Ok(())
    }

    /// Updates the preconditioner in the `slot`, or puts a new one there.
    pub(crate) fn renew<'a>(
        slot: &'a mut Option<Self>,
        rates: &Sparse,
        leaks: &[f64],
        control: &Control,
    ) -> Result<&'a mut Self, Stop> {
        match slot {
            Some(this) => this.update(rates, leaks, None, control).map(|()| this),
            None => Ok(slot.insert(Self::new(rates, leaks, None, control)?)),
        }
    }

    /// Sets `out` to about M⁻¹·`rhs`.
    pub fn apply(&mut self, rhs: &[f64], out: &mut [f64]) {
        match &mut self.method {
            Method::Iterated(multigrid) => multigrid.apply(rhs, out),
            Method::Eliminated(_, factors) => {
                out.copy_from_slice(rhs);
                factors.iter().for_each(|factors| factors.solve(out));
            }
        }
    }

    /// Whether [`apply`](Self::apply) is exact but for rounding.
    pub fn is_exact(&self) -> bool {
        matches!(self.method, Method::Eliminated(_, Some(_)))
    }

    /// Moves to a dearer and more accurate method, which later updates keep. False if there is none
    /// that can be afforded, or if the time ran out.
    pub fn strengthen(&mut self) -> bool {
        let Method::Iterated(multigrid) = &mut self.method else {
            return false;
        };
        match multigrid.regroup(&self.control) {
            Ok(false) if self.may_eliminate => self.may_eliminate = false,
            outcome => return outcome == Ok(true),
        }
        let (rates, leaks) = multigrid.laplacian();
        let Some(mut plan) = Plan::if_possible(&rates) else {
            return false;
        };
        if let Ok(factors @ Some(_)) = eliminate(&mut plan, &rates, &leaks, &self.control) {
            self.method = Method::Eliminated(plan, factors);
        }
        self.is_exact()
    }

    /// Solves M·x = `rhs` itself, and strengthens the method where it is slow. The
    /// `relative_residual` is missed only if no method that can be afforded reaches it.
    pub fn solve(
        &mut self,
        rhs: &[f64],
        relative_residual: f64,
        control: &Control,
    ) -> Result<Solution, Stop> {
        let mut patience = PATIENCE;
        loop {
            let Method::Iterated(multigrid) = &mut self.method else {
                let mut x = rhs.to_vec();
                self.apply(rhs, &mut x);
                return Ok(Solution {
                    x,
                    reached: f64::from(!self.is_exact()),
                    iterations: 1,
                });
            };
            let found = multigrid.solve(rhs, relative_residual, patience, control)?;
            log::trace!(
                "{} iterations reach {:.1e}",
                found.iterations,
                found.reached
            );
            if found.reached <= relative_residual || patience > PATIENCE {
                return Ok(found);
            }
            if !self.strengthen() {
                patience = MOST_ITERATIONS;
            }
        }
    }
}

fn eliminate(
    plan: &mut Plan,
    rates: &Sparse,
    leaks: &[f64],
    control: &Control,
) -> Result<Option<Factors>, Stop> {
    plan.bears_underflow = true;
    let factors = plan.factor(rates, Pivots::Leaking(leaks), control)?;
    Ok(factors.filter(|factors| !factors.is_singular()))
}
