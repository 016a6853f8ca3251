//! Directed Laplacians: M = diag(leak + row sums of rates) − rates, with no rate or leak negative.
//!
//! Every node must lead to some leak. A rate from a node to itself has no effect.

pub mod krylov;

use crate::m_matrix::{Factors, Pivots, Plan};
use crate::{Control, Sparse, Stop, Wide};

/// An approximate inverse of a directed Laplacian.
pub struct Preconditioner {
    rates: Sparse,
    leaks: Vec<f64>,
    diagonal: Vec<f64>,
    plan: Option<Plan>,
    factors: Option<Factors>,
    control: Control,
}

impl Preconditioner {
    /// `log_weights` is roughly the logarithm of the walk's stationary measure, where that is known.
    pub fn new(
        rates: &Sparse,
        leaks: &[f64],
        log_weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<Self, Stop> {
        let mut this = Self {
            rates: rates.clone(),
            leaks: Vec::new(),
            diagonal: Vec::new(),
            plan: Plan::if_cheap(rates),
            factors: None,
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
        _log_weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<(), Stop> {
        (self.rates, self.leaks) = (rates.clone(), leaks.to_vec());
        let outflow = |node| {
            let away = rates.row(node).filter(|entry| entry.0 != node);
            leaks[node] + away.map(|entry| entry.1).sum::<f64>()
        };
        self.diagonal = (0..leaks.len()).map(outflow).collect();
        if let Some(plan) = &mut self.plan {
            self.factors = plan.factor(rates, Pivots::Leaking(leaks), control)?;
        }
        Ok(())
    }

    /// Sets `out` to about M⁻¹·`rhs`.
    pub fn apply(&mut self, rhs: &[f64], out: &mut [f64]) {
        if let Some(factors) = &self.factors {
            let x = factors.solve(&rhs.iter().map(|&value| value.into()).collect::<Vec<Wide>>());
            return out.iter_mut().zip(x).for_each(|(out, x)| *out = x.to_f64());
        }
        out.fill(0.0);
        for node in (0..rhs.len()).chain((0..rhs.len()).rev()) {
            out[node] = 0.0;
            let onward: f64 = self.rates.row(node).map(|(to, rate)| rate * out[to]).sum();
            out[node] = (rhs[node] + onward) / self.diagonal[node];
        }
    }

    /// Moves to a dearer and more accurate method. False if there is none that can be afforded.
    pub fn strengthen(&mut self) -> bool {
        if self.plan.is_some() {
            return false;
        }
        self.plan = Plan::if_possible(&self.rates);
        let (rates, leaks) = (self.rates.clone(), self.leaks.clone());
        let updated = self.update(&rates, &leaks, None, &self.control.clone());
        updated.is_ok() && self.factors.is_some()
    }
}
