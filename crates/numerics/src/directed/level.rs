//! One level of the multigrid: a directed Laplacian, and Gauss–Seidel sweeps on it.

use super::rows::Rows;
use crate::parallel::Blocks;

/// Blocks are swept side by side, each on its own copy of x.
const MOST_BLOCKS: usize = 2;
/// Between blocks a sweep is Jacobi's, which converges half as fast. So a level is one block if
/// more than this share of its entries would cross.
const MOST_CROSSING: f64 = 0.1;

pub(super) struct Level {
    pub rows: Rows,
    pub leaks: Vec<f64>,
    /// The diagonal of M.
    outflows: Vec<f64>,
    /// The mean time of one stay: the reciprocal of the outflow.
    stays: Vec<f64>,
    /// The walkers that start at each node: the fine nodes that it stands for.
    pub sources: Vec<f64>,
    /// Roughly M⁻ᵗ·`sources`, the time that those walkers spend at each node.
    pub weights: Vec<f64>,
    blocks: Blocks,
    copies: Vec<Vec<f64>>,
}

impl Level {
    /// No weight is greater, so that their sums stay finite.
    pub const HEAVIEST: f64 = 1e290;

    pub fn new(rows: Rows) -> Self {
        let mut blocks = Blocks::balanced(rows.starts(), MOST_BLOCKS);
        let crossing = blocks.map(|own| {
            let entries = rows.starts()[own.start] as usize..rows.starts()[own.end] as usize;
            let cols = rows.cols()[entries].iter();
            cols.filter(|&&col| !own.contains(&(col as usize))).count()
        });
        if crossing.iter().sum::<usize>() as f64 > MOST_CROSSING * rows.rates.len() as f64 {
            blocks = Blocks::balanced(rows.starts(), 1);
        }
        let (zeros, count) = (vec![0.0; rows.nodes()], blocks.ranges().len());
        Self {
            leaks: zeros.clone(),
            outflows: zeros.clone(),
            stays: zeros.clone(),
            sources: vec![1.0; rows.nodes()],
            weights: zeros.clone(),
            copies: vec![zeros; count],
            blocks,
            rows,
        }
    }

    pub fn nodes(&self) -> usize {
        self.rows.nodes()
    }

    /// What one sweep costs, in entries.
    pub fn work(&self) -> usize {
        self.rows.rates.len() + 4 * self.nodes()
    }

    /// Works out the diagonal, after the rates or the leaks have changed.
    pub fn total_rows(&mut self) {
        let (rows, leaks) = (&self.rows, &self.leaks);
        self.blocks.fill(&mut self.outflows, |node| {
            let rates = rows.rates[rows.range(node)].iter();
            (leaks[node] + rates.sum::<f64>()).max(f64::MIN_POSITIVE)
        });
        for (stay, outflow) in self.stays.iter_mut().zip(&self.outflows) {
            *stay = outflow.recip();
        }
    }

    /// Gauss–Seidel sweeps on the equations of the weights. Each node pushes its flow onwards, so
    /// the transpose is not needed.
    pub fn relax_weights(&mut self, sweeps: usize) {
        let inflows = &mut self.copies[0];
        inflows.fill(0.0);
        for (node, weight) in self.weights.iter().enumerate() {
            for (to, rate) in self.rows.row(node) {
                inflows[to] += weight * rate * f64::from(to < node);
            }
        }
        for _ in 0..sweeps {
            for (node, weight) in self.weights.iter_mut().enumerate() {
                let inflow = self.sources[node] + std::mem::take(&mut inflows[node]);
                *weight = (inflow * self.stays[node]).min(Self::HEAVIEST);
                for (to, rate) in self.rows.row(node) {
                    inflows[to] += *weight * rate;
                }
            }
        }
    }

    /// Sets `x` to what a forward and a backward sweep make of the `start`.
    pub fn smooth(&mut self, rhs: &[f64], start: impl Fn(usize) -> f64 + Sync, x: &mut [f64]) {
        let (rows, stays, blocks) = (&self.rows, &self.stays, &self.blocks);
        let relax = |node: usize, x: &mut [f64]| {
            x[node] = (rhs[node] + rows.times(node, x)) * stays[node];
        };
        if self.copies.len() == 1 {
            (0..).zip(&mut *x).for_each(|(node, x)| *x = start(node));
            (0..x.len()).for_each(|node| relax(node, x));
            (0..x.len()).rev().for_each(|node| relax(node, x));
            return;
        }
        let pieces = self.copies.iter_mut().zip(blocks.split(x));
        blocks.run(pieces, |own, (copy, piece)| {
            (0..).zip(&mut *copy).for_each(|(node, x)| *x = start(node));
            own.clone().for_each(|node| relax(node, copy));
            piece.copy_from_slice(&copy[own]);
        });
        blocks.run(self.copies.iter_mut(), |own, copy| {
            copy[..own.start].copy_from_slice(&x[..own.start]);
            copy[own.end..].copy_from_slice(&x[own.end..]);
            own.rev().for_each(|node| relax(node, copy));
        });
        for (own, copy) in blocks.ranges().zip(&self.copies) {
            x[own.clone()].copy_from_slice(&copy[own]);
        }
    }

    /// Takes `factor`·M·`x` from `rhs`.
    pub fn subtract_image(&self, factor: f64, x: &[f64], rhs: &mut [f64]) {
        self.blocks.run(self.blocks.split(rhs), |nodes, rhs| {
            for (node, rhs) in nodes.zip(rhs) {
                *rhs -= factor * (self.outflows[node] * x[node] - self.rows.times(node, x));
            }
        });
    }
}
