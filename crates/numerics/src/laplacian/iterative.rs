//! Preconditioned conjugate gradients on the Schur complement H = diag(Jᵗ·1) − Jᵗ·P.

use super::DAMPING;
use super::coarse::Coarse;
use crate::parallel::{Blocks, sum_blocks};
use crate::{Control, RowFlow, Stop};

/// Iterations after which the diagonal alone is given up.
const DIAGONAL_PATIENCE: usize = 60;
const TWO_LEVEL_PATIENCE: usize = 400;

pub(super) struct Iterative {
    two_level: bool,
    /// A coarse graph, with the shares that it was built from.
    coarse: Option<(Coarse, Vec<f32>)>,
}

impl Iterative {
    pub fn new(two_level: bool) -> Self {
        Self {
            two_level,
            coarse: None,
        }
    }

    pub fn solve(
        &mut self,
        flow: RowFlow,
        wanted: &[f64],
        accuracy: f64,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        let (inflow, diagonal) = inflow_and_diagonal(flow);
        let damped: Vec<f64> = inflow.iter().map(|sum| sum * DAMPING).collect();
        let invert = |(entry, damped): (&f64, &f64)| {
            if (entry + damped).is_normal() {
                (entry + damped).recip()
            } else {
                0.0
            }
        };
        let inverse = diagonal.iter().zip(&damped).map(invert).collect();
        // Flows are taken to a total of 1, so that a kept coarse graph serves whatever their scale.
        let scale = inflow.iter().sum::<f64>().recip();
        let system = System {
            flow,
            damped,
            inverse,
            scale,
            wanted,
            accuracy,
            control,
        };
        if !self.two_level {
            if let (y, true) = system.conjugate_gradients(DIAGONAL_PATIENCE, None)? {
                return Ok(y);
            }
            self.two_level = true;
        }
        let kept = self
            .coarse
            .take()
            .filter(|(_, shares)| are_alike(shares, flow.shares));
        let (coarse, _) = self.coarse.insert(match kept {
            Some(kept) => kept,
            None => (
                Coarse::new(flow, &inflow, scale)?,
                flow.shares.iter().map(|&share| share as f32).collect(),
            ),
        });
        Ok(system
            .conjugate_gradients(TWO_LEVEL_PATIENCE, Some(coarse))?
            .0)
    }
}

/// Whether so few shares have changed much that a preconditioner for the old ones still serves.
fn are_alike(then: &[f32], now: &[f64]) -> bool {
    let changed =
        |&(&then, &now): &(&f32, &f64)| now as f32 > 4.0 * then || then > 4.0 * now as f32;
    then.iter().zip(now).filter(changed).count() <= then.len() / 5000
}

struct System<'a> {
    flow: RowFlow<'a>,
    damped: Vec<f64>,
    /// Of the diagonal.
    inverse: Vec<f64>,
    scale: f64,
    wanted: &'a [f64],
    accuracy: f64,
    control: &'a Control,
}

impl System<'_> {
    /// The solution, and whether it reached the accuracy within `patience` iterations.
    fn conjugate_gradients(
        &self,
        patience: usize,
        mut coarse: Option<&mut Coarse>,
    ) -> Result<(Vec<f64>, bool), Stop> {
        let (n, inverse) = (self.wanted.len(), &self.inverse);
        let cols = Blocks::even(n, 2 * n);
        let (mut y, mut residual) = (vec![0.0; n], self.wanted.to_vec());
        let (mut direction, mut image) = (vec![0.0; n], vec![0.0; n]);
        let (mut length, mut previous, mut goal) = (0.0, f64::INFINITY, 0.0);
        for iteration in 0..patience {
            self.control.check()?;
            let energies = cols.run(
                cols.split(&mut y).zip(cols.split(&mut residual)),
                |cols, (y, residual)| {
                    y.iter_mut()
                        .zip(&direction[cols.clone()])
                        .for_each(|(y, direction)| *y += length * direction);
                    residual
                        .iter_mut()
                        .zip(&image[cols.clone()])
                        .for_each(|(residual, image)| *residual -= length * image);
                    residual
                        .iter()
                        .zip(&inverse[cols])
                        .map(|(residual, inverse)| residual * (residual * inverse))
                        .sum::<f64>()
                },
            );
            let correction = coarse
                .as_mut()
                .map(|coarse| coarse.correct(&residual, self.scale));
            let energy = energies.iter().sum::<f64>()
                + correction.as_ref().map_or(0.0, |(_, energy)| *energy);
            if iteration == 0 {
                goal = energy * self.accuracy * self.accuracy;
            }
            if energy <= goal {
                log::debug!("conjugate gradients took {iteration} iterations");
                return Ok((y, true));
            }
            let carried = energy / std::mem::replace(&mut previous, energy);
            cols.run(cols.split(&mut direction), |cols, direction| {
                for (col, direction) in cols.zip(direction) {
                    let coarse = correction.as_ref().map_or(0.0, |(of, _)| of(col));
                    *direction = residual[col] * inverse[col] + coarse + carried * *direction;
                }
            });
            length = energy / self.multiply(&direction, &mut image, &cols);
            if !(length.is_finite() && length > 0.0) {
                break;
            }
        }
        log::debug!("conjugate gradients gave up within {patience} iterations");
        Ok((y, false))
    }

    /// Sets `image` to H·y, as Σ_d J(d, e)(y_e − the row's mean of y) with the damping, and returns yᵗ·H·y.
    fn multiply(&self, y: &[f64], image: &mut [f64], cols: &Blocks) -> f64 {
        let flow = self.flow;
        let blocks = flow.pattern.scatter_blocks().map(|rows| {
            // A column's y and its image share a cache line, so a move misses the cache only once.
            let mut cells: Vec<[f64; 2]> = y.iter().map(|&y| [y, 0.0]).collect();
            let mut rest = &flow.shares[flow.pattern.starts()[rows.start] as usize..];
            for (cols, weight) in flow.pattern.rows_in(rows.clone()).zip(&flow.weights[rows]) {
                let shares;
                (shares, rest) = rest.split_at(cols.len());
                let moves = cols.iter().map(|&col| col as usize).zip(shares);
                let mean: f64 = moves
                    .clone()
                    .map(|(col, share)| share * cells[col][0])
                    .sum();
                for (col, share) in moves {
                    let [y, image] = &mut cells[col];
                    *image += weight * share * (*y - mean);
                }
            }
            cells
        });
        let products = cols.run(cols.split(image), |cols, image| {
            let y = &y[cols.clone()];
            image
                .iter_mut()
                .zip(y)
                .zip(&self.damped[cols.clone()])
                .for_each(|((image, y), damped)| *image = y * damped);
            for cells in &blocks {
                image
                    .iter_mut()
                    .zip(&cells[cols.clone()])
                    .for_each(|(image, [_, term])| *image += term);
            }
            y.iter()
                .zip(image)
                .map(|(y, image)| y * *image)
                .sum::<f64>()
        });
        products.iter().sum()
    }
}

/// The column sums of the flow, and the diagonal of H.
fn inflow_and_diagonal(flow: RowFlow) -> (Vec<f64>, Vec<f64>) {
    let pattern = flow.pattern;
    let pairs = sum_blocks(pattern.scatter_blocks().map(|rows| {
        let mut sums = vec![[0.0; 2]; pattern.cols()];
        for row in rows {
            for ((col, amount), share) in flow.row(row).zip(&flow.shares[pattern.range(row)]) {
                let [inflow, diagonal] = &mut sums[col];
                *inflow += amount;
                *diagonal += amount * (1.0 - share);
            }
        }
        sums.into_flattened()
    }));
    pairs
        .as_chunks()
        .0
        .iter()
        .map(|&[inflow, diagonal]| (inflow, diagonal))
        .unzip()
}
