//! Preconditioned conjugate gradients on the Schur complement H = diag(Jᵗ·1) − Jᵗ·P.

use approx_chol::input::{Laplacian, Sddm};

use crate::parallel::sum_blocks;
use crate::{Control, RowFlow, Stop};

/// Each column is tied to zero by this share of its flow. That makes H definite, and freezes the
/// cuts so light that rounding in the products would drown them.
const DAMPING: f64 = 1e-14;
/// Iterations after which the diagonal is given up: a factor costs about as much.
const DIAGONAL_PATIENCE: usize = 100;
/// Iterations after which a factor of earlier flows is replaced.
const STALE_PATIENCE: usize = 25;
const FRESH_PATIENCE: usize = 200;

pub(super) struct Iterative {
    needs_factor: bool,
    factor: Option<Factor>,
}

impl Iterative {
    pub fn new(needs_factor: bool) -> Self {
        Self {
            needs_factor,
            factor: None,
        }
    }

    pub fn solve(
        &mut self,
        flow: RowFlow,
        wanted: &[f64],
        accuracy: f64,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        let inflow = flow.column_sums();
        let system = System {
            flow,
            damped: inflow.iter().map(|sum| sum * DAMPING).collect(),
            wanted,
            accuracy,
            control,
        };
        if let Some(factor) = self.factor.as_mut().filter(|factor| factor.suits(flow))
            && let (y, true) = system
                .conjugate_gradients(STALE_PATIENCE, |residual, out| factor.apply(residual, out))?
        {
            return Ok(y);
        }
        if !self.needs_factor {
            let inverse = system.inverse_diagonal();
            let apply = |residual: &[f64], out: &mut [f64]| {
                out.iter_mut()
                    .zip(residual)
                    .zip(&inverse)
                    .for_each(|((out, r), inverse)| *out = r * inverse)
            };
            if let (y, true) = system.conjugate_gradients(DIAGONAL_PATIENCE, apply)? {
                return Ok(y);
            }
            self.needs_factor = true;
        }
        self.factor = None;
        let factor = self.factor.insert(Factor::new(flow, &system.damped)?);
        Ok(system
            .conjugate_gradients(FRESH_PATIENCE, |residual, out| factor.apply(residual, out))?
            .0)
    }
}

struct System<'a> {
    flow: RowFlow<'a>,
    damped: Vec<f64>,
    wanted: &'a [f64],
    accuracy: f64,
    control: &'a Control,
}

impl System<'_> {
    /// The solution, and whether it reached the accuracy within `patience` iterations.
    fn conjugate_gradients(
        &self,
        patience: usize,
        mut precondition: impl FnMut(&[f64], &mut [f64]),
    ) -> Result<(Vec<f64>, bool), Stop> {
        let n = self.wanted.len();
        let (mut y, mut residual, mut guess) = (vec![0.0; n], self.wanted.to_vec(), vec![0.0; n]);
        precondition(&residual, &mut guess);
        let (mut direction, mut energy) = (guess.clone(), dot(&residual, &guess));
        let goal = energy * self.accuracy * self.accuracy;
        for iteration in 0..patience {
            self.control.check()?;
            if energy <= goal {
                log::debug!("conjugate gradients took {iteration} iterations");
                return Ok((y, true));
            }
            let image = self.multiply(&direction);
            let length = energy / dot(&direction, &image);
            if !(length.is_finite() && length > 0.0) {
                break;
            }
            y.iter_mut()
                .zip(&direction)
                .for_each(|(y, direction)| *y += length * direction);
            residual
                .iter_mut()
                .zip(&image)
                .for_each(|(residual, image)| *residual -= length * image);
            precondition(&residual, &mut guess);
            let previous = std::mem::replace(&mut energy, dot(&residual, &guess));
            let carried = energy / previous;
            direction
                .iter_mut()
                .zip(&guess)
                .for_each(|(direction, guess)| *direction = guess + carried * *direction);
        }
        log::debug!("conjugate gradients gave up within {patience} iterations");
        Ok((y, false))
    }

    /// H·y, as Σ_d J(d, e)(y_e − the row's mean of y), with the damping.
    fn multiply(&self, y: &[f64]) -> Vec<f64> {
        let flow = self.flow;
        sum_blocks(flow.pattern.scatter_blocks().map(|rows| {
            let mut image = if rows.start == 0 {
                y.iter()
                    .zip(&self.damped)
                    .map(|(y, damped)| y * damped)
                    .collect()
            } else {
                vec![0.0; y.len()]
            };
            for row in rows {
                let mean = flow.mean(row, y);
                flow.row(row)
                    .for_each(|(col, amount)| image[col] += amount * (y[col] - mean));
            }
            image
        }))
    }

    fn inverse_diagonal(&self) -> Vec<f64> {
        let (flow, mut diagonal) = (self.flow, self.damped.clone());
        for row in 0..flow.pattern.rows() {
            flow.row(row)
                .zip(&flow.shares[flow.pattern.range(row)])
                .for_each(|((col, amount), share)| diagonal[col] += amount * (1.0 - share));
        }
        diagonal
            .into_iter()
            .map(|entry| {
                if entry.is_normal() {
                    entry.recip()
                } else {
                    0.0
                }
            })
            .collect()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let lanes = a_chunks
        .iter()
        .zip(b_chunks)
        .fold([0.0; 8], |sums: [f64; 8], (a, b)| {
            std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane])
        });
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// An approximate Cholesky factor of the whole bipartite Laplacian.
struct Factor {
    factor: approx_chol::Factor<f64>,
    /// Takes flows to a total of 1.
    scale: f64,
    /// The shares that were factored.
    shares: Vec<f32>,
    nodes: Vec<f64>,
    scratch: Vec<f64>,
}

impl Factor {
    fn new(flow: RowFlow, damped: &[f64]) -> Result<Self, Stop> {
        let rows = flow.pattern.rows();
        let scale = flow.weights.iter().sum::<f64>().recip();
        let (tails, heads): (Vec<u32>, Vec<u32>) = flow
            .pattern
            .pairs()
            .map(|(row, col)| (row, rows as u32 + col))
            .unzip();
        let weights: Vec<f64> = (0..rows)
            .flat_map(|row| flow.row(row))
            .map(|(_, amount)| amount * scale)
            .collect();
        let surplus: Vec<f64> = std::iter::repeat_n(0.0, rows)
            .chain(damped.iter().map(|damped| damped * scale))
            .collect();
        let failed = |error: &dyn std::fmt::Display| {
            Stop::Stalled(format!("the Newton system could not be factored: {error}"))
        };
        let laplacian = Laplacian::weighted(flow.nodes(), &tails, &heads, &weights)
            .map_err(|error| failed(&error))?;
        let factor =
            approx_chol::factorize(Sddm::new(laplacian, &surplus).map_err(|error| failed(&error))?)
                .map_err(|error| failed(&error))?;
        log::debug!("factored approximately");
        let shares = flow.shares.iter().map(|&share| share as f32).collect();
        Ok(Self {
            scale,
            shares,
            nodes: vec![0.0; flow.nodes()],
            scratch: vec![0.0; factor.scratch_len()],
            factor,
        })
    }

    /// Whether few enough moves have changed much for the factor to be worth a try.
    fn suits(&self, flow: RowFlow) -> bool {
        let changed =
            |&(&then, &now): &(&f32, &f64)| now as f32 > 8.0 * then || then > 8.0 * now as f32;
        self.shares.iter().zip(flow.shares).filter(changed).count() <= 4 + self.shares.len() / 2000
    }

    fn apply(&mut self, residual: &[f64], out: &mut [f64]) {
        let rows = self.nodes.len() - residual.len();
        self.nodes[..rows].fill(0.0);
        self.nodes[rows..]
            .iter_mut()
            .zip(residual)
            .for_each(|(node, residual)| *node = residual * self.scale);
        self.factor
            .solve_in_place(&mut self.nodes, &mut self.scratch)
            .expect("the buffers were sized by the factor");
        out.copy_from_slice(&self.nodes[rows..]);
    }
}
