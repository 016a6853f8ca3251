//! Preconditioned conjugate gradients on the Schur complement H = diag(Jᵗ·1) − Jᵗ·P.

use super::DAMPING;
use super::coarse::Coarse;
use crate::parallel::sum_blocks;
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
        let system = System {
            flow,
            damped: inflow.iter().map(|sum| sum * DAMPING).collect(),
            wanted,
            accuracy,
            control,
        };
        let invert = |(entry, damped): (&f64, &f64)| {
            if (entry + damped).is_normal() {
                (entry + damped).recip()
            } else {
                0.0
            }
        };
        let inverse: Vec<f64> = diagonal.iter().zip(&system.damped).map(invert).collect();
        let by_diagonal = |residual: &[f64], out: &mut [f64]| {
            out.iter_mut()
                .zip(residual)
                .zip(&inverse)
                .for_each(|((out, r), inverse)| *out = r * inverse)
        };
        if !self.two_level {
            if let (y, true) = system.conjugate_gradients(DIAGONAL_PATIENCE, by_diagonal)? {
                return Ok(y);
            }
            self.two_level = true;
        }
        // Flows are taken to a total of 1, so that a kept graph serves whatever their scale.
        let scale = inflow.iter().sum::<f64>().recip();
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
        let by_both = |residual: &[f64], out: &mut [f64]| {
            by_diagonal(residual, out);
            coarse.correct(residual, scale, out);
        };
        Ok(system.conjugate_gradients(TWO_LEVEL_PATIENCE, by_both)?.0)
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
        let mut image: Vec<f64> = y
            .iter()
            .zip(&self.damped)
            .map(|(y, damped)| y * damped)
            .collect();
        for cells in blocks {
            image
                .iter_mut()
                .zip(cells)
                .for_each(|(image, [_, term])| *image += term);
        }
        image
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
