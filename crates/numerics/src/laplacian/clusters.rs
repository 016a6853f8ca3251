//! The part of a preconditioner that sees light cuts.
//!
//! Shifting a cluster of heavily joined nodes changes only the flow across its edge, which the
//! diagonal overrates by any factor. So each cluster of the heaviest forest, at every level, gets a
//! diagonal entry of its own: that flow.

use std::ops::Range;

use super::conjugate::Correction;
use crate::RowFlow;
use crate::forest::Forest;
use crate::sum::dot;

pub(super) struct Clusters {
    levels: Vec<Level>,
}

struct Level {
    /// The cluster of each column, or of each cluster of the level before.
    of: Vec<u32>,
    /// One over the flow across each cluster's edge; 0 for a whole connected part.
    inverse: Vec<f64>,
    values: Vec<f64>,
}

impl Clusters {
    /// For `flow`, whose columns are tied to zero by `regularisation`.
    pub fn new(flow: RowFlow, regularisation: &[f64]) -> Self {
        let rows = flow.pattern.rows();
        let ends = |(row, col, amount)| ([row as u32, (rows + col) as u32], amount);
        let mut crossing: Vec<([u32; 2], f64)> = flow.entries().map(ends).collect();
        let (mut levels, mut regularisation) = (Vec::new(), regularisation.to_vec());
        for mut clusters in Forest::heaviest(flow).levels {
            let mut cuts = vec![0.0; clusters.count];
            crossing.retain_mut(|(ends, amount)| {
                *ends = ends.map(|end| clusters.of[end as usize]);
                let crosses = ends[0] != ends[1];
                let amount = if crosses { *amount } else { 0.0 };
                ends.iter().for_each(|&end| cuts[end as usize] += amount);
                crosses
            });
            let of = clusters
                .of
                .split_off(if levels.is_empty() { rows } else { 0 });
            regularisation = totals(&of, &regularisation, clusters.count);
            let invert = |(cut, tie): (&f64, &f64)| {
                if cut.is_normal() {
                    (cut + tie).recip()
                } else {
                    0.0
                }
            };
            levels.push(Level {
                of,
                inverse: cuts.iter().zip(&regularisation).map(invert).collect(),
                values: Vec::new(),
            });
        }
        Self { levels }
    }
}

impl Correction for Clusters {
    fn solve(&mut self, residual: &[f64]) -> f64 {
        let (mut energy, mut below) = (0.0, None::<Vec<f64>>);
        for level in &mut self.levels {
            let sums = totals(
                &level.of,
                below.as_deref().unwrap_or(residual),
                level.inverse.len(),
            );
            level.values = sums
                .iter()
                .zip(&level.inverse)
                .map(|(sum, inverse)| sum * inverse)
                .collect();
            energy += dot(&sums, &level.values);
            below = Some(sums);
        }
        self.levels.iter_mut().rev().reduce(|above, level| {
            above.add_to(0..level.values.len(), &mut level.values);
            level
        });
        energy
    }

    fn add_to(&self, cols: Range<usize>, out: &mut [f64]) {
        self.levels[0].add_to(cols, out);
    }
}

impl Level {
    fn add_to(&self, members: Range<usize>, out: &mut [f64]) {
        for (out, &cluster) in out.iter_mut().zip(&self.of[members]) {
            *out += self.values[cluster as usize];
        }
    }
}

/// The sum of the `values` in each of `count` groups.
pub(super) fn totals(group: &[u32], values: &[f64], count: usize) -> Vec<f64> {
    let mut totals = vec![0.0; count];
    for (&group, value) in group.iter().zip(values) {
        totals[group as usize] += value;
    }
    totals
}
