//! Newton's method on the dual U(β) = Σ_d π̂(d) log Σ_e K(d, e) β(e) − Σ_e π̂(e) log β(e).
//!
//! The gradient in log β is each column's inflow less its weight, and the Hessian is the Schur
//! complement of the flow's Laplacian. Plain steps finish most problems. A *careful* step takes
//! its gradient from the exact repair along the heaviest forest, which sees light cuts, and is
//! preceded by [exact steps for clusters](clusters) when some cut is far out of balance.

mod approach;
mod clusters;
mod line_search;

use maxchain_model::Transport;
use maxchain_numerics::forest::Forest;
use maxchain_numerics::laplacian::{BipartiteLaplacian, Wanted};
use maxchain_numerics::layers::Layers;
use maxchain_numerics::routing::corrections;
use maxchain_numerics::{RowFlow, Stop};

use crate::beta::Beta;
use crate::check::{IMBALANCE_FACTOR, relative_change};
use crate::restriction::Restriction;
use crate::trace::{Trace, worst_miss};

/// Moves from which it pays to put neighbours close in memory.
const REORDERED_MOVES: usize = 20_000;
const MOST_STEPS: usize = 1000;
/// Steps without a new best after which the method has stalled.
const PATIENCE: usize = 100;
/// The same, after which inexact solves give way to elimination.
const INEXACT_PATIENCE: usize = 12;
/// A step cut to less than this is a sign that the dual is far from quadratic.
const WILD_LENGTH: f64 = 0.01;
/// A correction this small beside its link is rounding, and is left out of the gradient.
const NOISE: f64 = 1e-14;

/// What is known about the problem, which has positive sums.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interior {
    /// It is feasible, with no forced zero.
    Proven,
    /// It may be. The method gives up as soon as it converges more slowly than it then would.
    Hoped,
}

/// Improves `beta` until it should pass the check.
pub(crate) fn minimise(
    transport: &Transport,
    beta: &mut Beta,
    tolerance: f64,
    interior: Interior,
    trace: &mut Trace,
) -> Result<(), Stop> {
    let mut layers = Layers::of(transport.moves());
    if transport.moves().len() < REORDERED_MOVES || layers.is_expander() {
        return Newton::new(transport, &layers, beta, tolerance).run(interior, trace);
    }
    let (rows, cols) = layers.renumber(transport.moves());
    let local = Restriction::reordered(transport, &rows, cols);
    let mut local_beta = local.restrict(beta.clone());
    let result =
        Newton::new(&local.transport, &layers, &mut local_beta, tolerance).run(interior, trace);
    *beta = local.extend(local_beta);
    result
}

struct Newton<'a> {
    transport: &'a Transport,
    laplacian: BipartiteLaplacian<'a>,
    beta: &'a mut Beta,
    tolerance: f64,
    /// The row and column sums, on the scale of the exact repair.
    supply: Vec<f64>,
    demand: Vec<f64>,
    /// P under the current β, and its column sums.
    shares: Vec<f64>,
    inflow: Vec<f64>,
}

/// The exact repair of the current flow.
struct Repair {
    forest: Forest,
    corrections: Vec<f64>,
    imbalance: f64,
}

impl<'a> Newton<'a> {
    fn new(transport: &'a Transport, layers: &Layers, beta: &'a mut Beta, tolerance: f64) -> Self {
        let (moves, sums) = (transport.moves(), transport.sums());
        let laplacian = BipartiteLaplacian::with_layers(moves, layers);
        let (supply, demand) = (sums.lifted_rows(), sums.cols.to_scaled(sums.lift()));
        Self {
            transport,
            laplacian,
            beta,
            tolerance,
            supply,
            demand,
            shares: vec![0.0; moves.len()],
            inflow: Vec::new(),
        }
    }

    fn run(mut self, interior: Interior, trace: &mut Trace) -> Result<(), Stop> {
        let (mut best, mut best_at, mut slow_steps) = (f64::INFINITY, 0, 0);
        let (mut careful, mut was_wild, mut approached) = (self.laplacian.is_exact(), false, false);
        self.refresh();
        for count in 0..MOST_STEPS {
            let residual = self.residual();
            trace.step("newton", residual)?;
            // The checker is about to do the exact repair, and a hopeful run has a second chance.
            if interior == Interior::Hoped && residual <= 0.5 * self.tolerance {
                return Ok(());
            }
            careful |= residual <= 0.5 * self.tolerance;
            // A light cut can make every exact step wild until the heavy flows around it have settled.
            let heavy_first =
                std::mem::take(&mut was_wild) && residual > 1e-8 && self.laplacian.is_exact();
            let mut repair = (careful && !heavy_first).then(|| self.repair());
            let imbalance = repair.as_ref().map_or(0.0, |repair| repair.imbalance);
            let error = residual.max(imbalance / IMBALANCE_FACTOR);
            if error <= 0.5 * self.tolerance && self.gap() <= 0.5 * self.tolerance {
                return Ok(());
            }
            // In the first steps a slow one says little.
            let is_slow = error > 0.3 * best && count >= 4;
            slow_steps = if is_slow { slow_steps + 1 } else { 0 };
            if interior == Interior::Hoped && slow_steps >= 2 {
                break;
            } else if error < 0.7 * best {
                (best, best_at) = (error, count);
            } else if count >= best_at + INEXACT_PATIENCE && self.laplacian.make_exact() {
                (careful, best_at) = (true, count);
            } else if count >= best_at + if error < 1e-13 { 3 } else { PATIENCE } {
                break;
            }
            if let Some(far_off) = repair.as_ref().filter(|_| imbalance > 0.3) {
                self.settle_clusters(&far_off.forest);
                repair = Some(self.repair());
            }
            // Aim at quadratic convergence, but at no more digits than are needed.
            let accuracy = error.max(0.002 * self.tolerance / error).clamp(1e-5, 0.05);
            let length = self.step(repair, accuracy, trace)?;
            log::debug!(
                "newton step {count}: residual {residual:.1e}, imbalance {imbalance:.1e}, length {length:.1e}"
            );
            let wild = length < WILD_LENGTH;
            if wild && interior == Interior::Hoped {
                break;
            } else if wild && careful && residual > 1e-4 && !approached {
                approached = true;
                approach::approach(
                    self.transport,
                    &mut self.laplacian,
                    self.beta,
                    &mut self.shares,
                    trace,
                )?;
                self.refresh();
            } else {
                was_wild = wild && !heavy_first;
            }
            careful |=
                interior == Interior::Proven && (wild || length < 1.0 && count >= 1 || count >= 8);
        }
        Err(Stop::Stalled(format!(
            "Newton's method stalled at an error of {best:.1e}"
        )))
    }

    /// Takes one damped step, and returns its length.
    fn step(&mut self, repair: Option<Repair>, accuracy: f64, trace: &Trace) -> Result<f64, Stop> {
        let flow = RowFlow {
            pattern: self.transport.moves(),
            weights: &self.supply,
            shares: &self.shares,
        };
        let gradient: Vec<f64>;
        let wanted = if let Some(repair) = &repair {
            Wanted::Links(&repair.forest.links, &repair.corrections)
        } else {
            gradient = self
                .demand
                .iter()
                .zip(&self.inflow)
                .map(|(wanted, inflow)| wanted - inflow)
                .collect();
            Wanted::Columns(&gradient)
        };
        let step = self
            .laplacian
            .solve_columns(flow, wanted, accuracy, trace.control())?;
        let length = line_search::length(self.transport, self.beta, flow, &step);
        if length > 0.0 {
            self.beta.advance(&step, length);
            self.refresh();
        }
        if self.residual() > 1e-4 {
            self.sweep();
        }
        Ok(length)
    }

    fn settle_clusters(&mut self, forest: &Forest) {
        let step = clusters::step(self.flow(), &forest.levels, self.transport.sums());
        self.beta.advance(&step, 1.0);
        self.refresh();
        self.sweep();
    }

    fn sweep(&mut self) {
        self.beta.rescale(&self.demand, &self.inflow);
        self.refresh();
    }

    fn refresh(&mut self) {
        self.beta.fill_rows(self.transport, &mut self.shares);
        self.inflow = self.flow().column_sums();
    }

    fn flow(&self) -> RowFlow<'_> {
        RowFlow {
            pattern: self.transport.moves(),
            weights: &self.supply,
            shares: &self.shares,
        }
    }

    fn residual(&self) -> f64 {
        worst_miss(self.inflow.iter().copied(), &self.demand)
    }

    fn gap(&self) -> f64 {
        let terms = self
            .inflow
            .iter()
            .zip(&self.demand)
            .zip(self.beta.logs())
            .map(|((inflow, wanted), log)| (inflow - wanted) * log);
        terms.sum::<f64>().abs() / self.demand.iter().sum::<f64>()
    }

    fn repair(&self) -> Repair {
        let (flow, forest) = (self.flow(), Forest::heaviest(self.flow()));
        let found = corrections(flow, &forest, self.transport.sums());
        let (mut corrections, mut imbalance) = (
            found.of_links,
            if found.closed { 0.0 } else { f64::INFINITY },
        );
        for (link, correction) in forest.links.iter().zip(&mut corrections) {
            let change = relative_change(flow, link, *correction);
            imbalance = change.max(imbalance);
            if change < NOISE {
                *correction = 0.0;
            }
        }
        Repair {
            forest,
            corrections,
            imbalance,
        }
    }
}
