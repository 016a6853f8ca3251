//! The iterative solver for a flow that is written out. Where changes are wanted link by link, it
//! is as accurate on light cuts as on heavy ones.

use super::clusters::Clusters;
use super::coarse::{Coarse, KeptCoarse};
use super::conjugate::System;
use super::{DAMPING, Wanted, fold_rows};
use crate::parallel::{Blocks, sum_blocks, tabulate};
use crate::sum::dot;
use crate::{Control, RowFlow, Stop};

/// Where changes are wanted link by link, only the rounding of the potentials themselves is left,
/// and the [damping](DAMPING) can be this small.
const LEAST_DAMPING: f64 = 1e-26;

pub(super) struct Iterative {
    coarse: KeptCoarse,
}

impl Iterative {
    pub fn new(is_map: bool) -> Self {
        Self {
            coarse: KeptCoarse::new(is_map, 200, 500),
        }
    }

    pub fn solve(
        &mut self,
        flow: RowFlow,
        wanted: Wanted,
        accuracy: f64,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        let inflow = flow.column_sums();
        let sees_cuts = matches!(wanted, Wanted::Links(..));
        let (wanted, leaks) = by_columns(flow, wanted, &inflow);
        let hessian = Hessian::new(flow, leaks);
        let system = System {
            diagonal: &hessian.diagonal(),
            wanted: &wanted,
            accuracy,
            in_each_column: sees_cuts,
            control,
        };
        let mut clusters = sees_cuts.then(|| Clusters::new(flow, &hessian.leaks));
        self.coarse.solve(
            &system,
            &mut |y, image| hessian.multiply(y, image),
            clusters.as_mut(),
            flow.shares.iter().copied(),
            || {
                Some(Coarse::new(
                    flow.entries(),
                    flow.weights,
                    &inflow,
                    &hessian.leaks,
                ))
            },
        )
    }
}

/// The change wanted in each column's sum, and the leak that outweighs its rounding.
fn by_columns(flow: RowFlow, wanted: Wanted, inflow: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let leaks = |damping: f64| inflow.iter().map(|sum| sum * damping).collect::<Vec<_>>();
    match wanted {
        Wanted::Columns(changes) => (changes.to_vec(), leaks(DAMPING)),
        Wanted::Links(links, amounts) => {
            let rows = flow.pattern.rows();
            let (mut changes, mut leaks) = (vec![0.0; flow.nodes()], leaks(LEAST_DAMPING));
            for (link, amount) in links.iter().zip(amounts) {
                changes[link.node as usize] += amount;
                changes[link.parent as usize] += amount;
                leaks[link.node.max(link.parent) as usize - rows] += DAMPING * amount.abs();
            }
            (fold_rows(flow, &changes[..rows], &changes[rows..]), leaks)
        }
    }
}

struct Hessian<'a> {
    flow: RowFlow<'a>,
    /// Each column's link to a potential of zero.
    leaks: Vec<f64>,
    /// The place of each row's heaviest move. Differences are taken from it, so a row that is all
    /// but one move is not lost in rounding.
    anchors: Vec<u32>,
}

impl<'a> Hessian<'a> {
    fn new(flow: RowFlow<'a>, leaks: Vec<f64>) -> Self {
        let anchors = tabulate(flow.pattern.rows(), 8, |row| {
            let shares = (0..).zip(&flow.shares[flow.pattern.range(row)]);
            let heaviest = shares.max_by_key(|(_, share)| share.to_bits());
            heaviest.map_or(0, |(place, _)| place)
        });
        Self {
            flow,
            leaks,
            anchors,
        }
    }

    fn diagonal(&self) -> Vec<f64> {
        let (flow, pattern) = (self.flow, self.flow.pattern);
        let mut terms = pattern.scatter_blocks().map(|rows| {
            let mut sums = vec![0.0; pattern.cols()];
            for row in rows {
                let (shares, anchor) =
                    (&flow.shares[pattern.range(row)], self.anchors[row] as usize);
                let others = shares
                    .iter()
                    .enumerate()
                    .map(|(place, &share)| if place == anchor { 0.0 } else { share });
                let others: f64 = others.sum();
                for (place, ((col, amount), share)) in flow.row(row).zip(shares).enumerate() {
                    sums[col] += amount * if place == anchor { others } else { 1.0 - share };
                }
            }
            sums
        });
        terms.push(self.leaks.clone());
        sum_blocks(terms)
    }

    /// Sets `image` to H·y, as Σ_d J(d, e)(y_e − the row's mean of y) with the leaks, and returns yᵗ·H·y.
    fn multiply(&self, y: &[f64], image: &mut [f64]) -> f64 {
        let flow = self.flow;
        let blocks = flow.pattern.scatter_blocks().map(|rows| {
            // A column's y and its image share a cache line, so a move misses the cache only once.
            let mut cells: Vec<[f64; 2]> = y.iter().map(|&y| [y, 0.0]).collect();
            let mut rest = &flow.shares[flow.pattern.starts()[rows.start] as usize..];
            let of_rows = flow.weights[rows.clone()]
                .iter()
                .zip(&self.anchors[rows.clone()]);
            for (cols, (weight, &anchor)) in flow.pattern.rows_in(rows).zip(of_rows) {
                let shares;
                (shares, rest) = rest.split_at(cols.len());
                let base = cols
                    .get(anchor as usize)
                    .map_or(0.0, |&col| cells[col as usize][0]);
                let moves = cols.iter().map(|&col| col as usize).zip(shares);
                let mean: f64 = moves
                    .clone()
                    .map(|(col, share)| share * (cells[col][0] - base))
                    .sum();
                for (col, share) in moves {
                    let [y, image] = &mut cells[col];
                    *image += weight * share * ((*y - base) - mean);
                }
            }
            cells
        });
        let cols = Blocks::even(y.len(), 2 * y.len());
        let products = cols.run(cols.split(image), |cols, image| {
            let y = &y[cols.clone()];
            for ((image, y), leak) in image.iter_mut().zip(y).zip(&self.leaks[cols.clone()]) {
                *image = y * leak;
            }
            for cells in &blocks {
                for (image, [_, term]) in image.iter_mut().zip(&cells[cols.clone()]) {
                    *image += term;
                }
            }
            dot(y, image)
        });
        products.iter().sum()
    }
}
