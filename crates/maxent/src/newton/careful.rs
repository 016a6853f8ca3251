//! Newton steps for any feasible problem with no forced zero.
//!
//! A step takes its gradient from the exact repair along the heaviest forest, which sees light
//! cuts, and is preceded by [exact steps for clusters](clusters) when some cut is far out of balance.

use maxchain_model::Transport;
use maxchain_numerics::forest::Forest;
use maxchain_numerics::laplacian::{BipartiteLaplacian, Wanted};
use maxchain_numerics::layers::{Layers, Shape};
use maxchain_numerics::routing::corrections;
use maxchain_numerics::{RowFlow, Stop};

use super::{approach, clusters, line_search};
use crate::beta::Beta;
use crate::check::{IMBALANCE_FACTOR, relative_changes};
use crate::restriction::Restriction;
use crate::trace::{Trace, worst_miss};

/// Moves from which it pays to put neighbours close in memory.
const REORDERED_MOVES: usize = 20_000;
const MOST_STEPS: usize = 1000;
/// Steps without a new best after which the method has stalled.
const PATIENCE: usize = 100;
/// The same, after which inexact solves give way to elimination.
const INEXACT_PATIENCE: usize = 20;
/// A step cut to less than this is a sign that the dual is far from quadratic.
const WILD_LENGTH: f64 = 0.01;
/// A correction this small beside its link is rounding, and is left out of the gradient.
const NOISE: f64 = 1e-14;

/// Improves `beta` until it should pass the check.
pub(crate) fn minimise(
    transport: &Transport,
    beta: &mut Beta,
    tolerance: f64,
    trace: &mut Trace,
) -> Result<(), Stop> {
    let mut layers = Layers::of(transport.moves());
    if transport.moves().len() < REORDERED_MOVES || layers.shape == Shape::Expander {
        return Newton::new(transport, &layers, beta, tolerance).run(trace);
    }
    let (rows, cols) = layers.renumber(transport.moves());
    let local = Restriction::reordered(transport, &rows, cols);
    let mut local_beta = local.restrict(beta.clone());
    let result = Newton::new(&local.transport, &layers, &mut local_beta, tolerance).run(trace);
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

    fn run(mut self, trace: &mut Trace) -> Result<(), Stop> {
        let (mut best, mut best_at) = (f64::INFINITY, 0);
        // With few states and none light, the repair costs more than a step and adds little at first.
        let all_heavy = self.transport.demand().least_share() > 1e-3;
        let (mut heavy_first, mut approached) = (all_heavy, false);
        self.refresh();
        for count in 0..MOST_STEPS {
            let residual = self.residual();
            trace.step("newton", residual)?;
            // A light cut can make every step wild until the heavy flows around it have settled.
            heavy_first &= residual > 1e-8;
            let mut repair = (!heavy_first).then(|| self.repair());
            let imbalance = repair.as_ref().map_or(0.0, |repair| repair.imbalance);
            let error = self.error(imbalance);
            if self.is_finished(imbalance) {
                return Ok(());
            }
            if error < 0.7 * best {
                (best, best_at) = (error, count);
            } else if count >= best_at + INEXACT_PATIENCE && self.laplacian.make_exact() {
                best_at = count;
            } else if count >= best_at + if error < 1e-13 { 3 } else { PATIENCE } {
                break;
            }
            // A cut too light for an inexact solve to see shows as a lack of progress.
            let is_stuck = count > best_at && !self.laplacian.is_exact();
            if let Some(far_off) = repair.take_if(|_| imbalance > 0.3 || is_stuck) {
                let settled = self.settle_clusters(far_off, trace)?;
                if self.is_finished(settled.imbalance) {
                    return Ok(());
                }
                repair = Some(settled);
            }
            // Aim at quadratic convergence, but at no more digits than are needed.
            let accuracy = error.max(0.002 * self.tolerance / error).clamp(1e-5, 0.05);
            let length = self.step(repair, accuracy, trace)?;
            log::debug!(
                "newton step {count}: residual {residual:.1e}, imbalance {imbalance:.1e}, length {length:.1e}"
            );
            let wild = length < WILD_LENGTH;
            if wild && residual > 1e-4 && !approached {
                (approached, heavy_first) = (true, false);
                if let Some(near) = approach::approach(
                    self.transport,
                    &mut self.laplacian,
                    &mut self.shares,
                    trace,
                )? {
                    *self.beta = near;
                }
                self.refresh();
            } else if wild {
                heavy_first = !heavy_first;
            } else {
                heavy_first &= all_heavy && length == 1.0;
            }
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

    /// One pass of cluster steps; or, where only light cuts are still wrong, as many as help.
    fn settle_clusters(&mut self, mut before: Repair, trace: &Trace) -> Result<Repair, Stop> {
        loop {
            trace.control().check()?;
            let step = clusters::step(self.flow(), &before.forest.levels, self.transport.sums());
            self.beta.advance(&step, 1.0);
            self.refresh();
            self.sweep();
            let after = self.repair();
            let has_helped = after.imbalance < 0.7 * before.imbalance;
            if !has_helped || self.residual() > self.tolerance || self.is_finished(after.imbalance)
            {
                return Ok(after);
            }
            before = after;
        }
    }

    fn error(&self, imbalance: f64) -> f64 {
        self.residual().max(imbalance / IMBALANCE_FACTOR)
    }

    fn is_finished(&self, imbalance: f64) -> bool {
        self.error(imbalance) <= 0.5 * self.tolerance && self.gap() <= 0.5 * self.tolerance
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
        let changes = relative_changes(flow, &forest, &corrections);
        for (change, correction) in changes.into_iter().zip(&mut corrections) {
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
