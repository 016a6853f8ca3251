//! The iterative solver for a flow that is written out. Where changes are wanted link by link, it
//! is as accurate on light cuts as on heavy ones.

use super::aggregation::{Aggregation, TwoLevel};
use super::clusters::Clusters;
use super::conjugate::System;
use super::{REGULARISATION, RightHandSide, fold_rows};
use crate::parallel::{Blocks, sum_blocks, tabulate};
use crate::sum::dot;
use crate::{Control, RowFlow, Stop};

/// Where changes are wanted link by link, only the rounding of the potentials themselves is left,
/// and the [regularisation](REGULARISATION) can be this small.
const LEAST_REGULARISATION: f64 = 1e-26;

pub(super) struct Iterative {
    two_level: TwoLevel,
}

impl Iterative {
    pub fn new(is_map: bool) -> Self {
        Self {
            two_level: TwoLevel::new(is_map, 40.0, 500),
        }
    }

    pub fn solve(
        &mut self,
        flow: RowFlow,
        rhs: RightHandSide,
        forcing: f64,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        let inflow = flow.column_sums();
        let sees_cuts = matches!(rhs, RightHandSide::Links(..));
        let (rhs, regularisation) = by_columns(flow, rhs, &inflow);
        let hessian = Hessian::new(flow, regularisation);
        let system = System {
            diagonal: &hessian.diagonal(),
            rhs: &rhs,
            forcing,
            in_each_column: sees_cuts,
            control,
        };
        let mut clusters = sees_cuts.then(|| Clusters::new(flow, &hessian.regularisation));
        self.two_level.solve(
            &system,
            &mut |y, image| hessian.multiply(y, image),
            clusters.as_mut(),
            flow.probabilities.iter().copied(),
            || {
                Some(Aggregation::new(
                    flow.entries(),
                    flow.weights,
                    &inflow,
                    &hessian.regularisation,
                ))
            },
        )
    }
}

/// The change wanted in each column's sum, and the regularisation that outweighs its rounding.
fn by_columns(flow: RowFlow, rhs: RightHandSide, inflow: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let regularisation = |damping: f64| inflow.iter().map(|sum| sum * damping).collect::<Vec<_>>();
    match rhs {
        RightHandSide::Columns(changes) => (changes.to_vec(), regularisation(REGULARISATION)),
        RightHandSide::Links(links, amounts) => {
            let rows = flow.pattern.rows();
            let (mut changes, mut regularisation) = (
                vec![0.0; flow.nodes()],
                regularisation(LEAST_REGULARISATION),
            );
            for (link, amount) in links.iter().zip(amounts) {
                changes[link.node as usize] += amount;
                changes[link.parent as usize] += amount;
                regularisation[link.node.max(link.parent) as usize - rows] +=
                    REGULARISATION * amount.abs();
            }
            (
                fold_rows(flow, &changes[..rows], &changes[rows..]),
                regularisation,
            )
        }
    }
}

struct Hessian<'a> {
    flow: RowFlow<'a>,
    /// Each column's link to a potential of zero.
    regularisation: Vec<f64>,
    /// The place of each row's heaviest move. Differences are taken from it, so a row that is all
    /// but one move is not lost in rounding.
    anchors: Vec<u32>,
}

impl<'a> Hessian<'a> {
    fn new(flow: RowFlow<'a>, regularisation: Vec<f64>) -> Self {
        let anchors = tabulate(flow.pattern.rows(), 8, |row| {
            let probabilities = (0..).zip(&flow.probabilities[flow.pattern.range(row)]);
            let heaviest = probabilities.max_by_key(|(_, p)| p.to_bits());
            heaviest.map_or(0, |(place, _)| place)
        });
        Self {
            flow,
            regularisation,
            anchors,
        }
    }

    fn diagonal(&self) -> Vec<f64> {
        let (flow, pattern) = (self.flow, self.flow.pattern);
        let mut terms = pattern.scatter_blocks().map(|rows| {
            let mut sums = vec![0.0; pattern.cols()];
            for row in rows {
                let (probabilities, anchor) = (
                    &flow.probabilities[pattern.range(row)],
                    self.anchors[row] as usize,
                );
                let others = probabilities
                    .iter()
                    .enumerate()
                    .map(|(place, &p)| if place == anchor { 0.0 } else { p });
                let others: f64 = others.sum();
                for (place, ((col, amount), p)) in flow.row(row).zip(probabilities).enumerate() {
                    sums[col] += amount * if place == anchor { others } else { 1.0 - p };
                }
            }
            sums
        });
        terms.push(self.regularisation.clone());
        sum_blocks(terms)
    }

    /// Sets `image` to H·y, as Σ_d J(d, e)(y_e − the row's mean of y) with the regularisation, and returns yᵗ·H·y.
    fn multiply(&self, y: &[f64], image: &mut [f64]) -> f64 {
        let flow = self.flow;
        let blocks = flow.pattern.scatter_blocks().map(|rows| {
            // A column's y and its image share a cache line, so a move misses the cache only once.
            let mut cells: Vec<[f64; 2]> = y.iter().map(|&y| [y, 0.0]).collect();
            let mut rest = &flow.probabilities[flow.pattern.starts()[rows.start] as usize..];
            let of_rows = flow.weights[rows.clone()]
                .iter()
                .zip(&self.anchors[rows.clone()]);
            for (cols, (weight, &anchor)) in flow.pattern.rows_in(rows).zip(of_rows) {
                let probabilities;
                (probabilities, rest) = rest.split_at(cols.len());
                let base = cols
                    .get(anchor as usize)
                    .map_or(0.0, |&col| cells[col as usize][0]);
                let moves = cols.iter().map(|&col| col as usize).zip(probabilities);
                let mean: f64 = moves
                    .clone()
                    .map(|(col, p)| p * (cells[col][0] - base))
                    .sum();
                for (col, p) in moves {
                    let [y, image] = &mut cells[col];
                    *image += weight * p * ((*y - base) - mean);
                }
            }
            cells
        });
        let cols = Blocks::even(y.len(), 2 * y.len());
        let products = cols.run(cols.split(image), |cols, image| {
            let y = &y[cols.clone()];
            for ((image, y), tie) in image
                .iter_mut()
                .zip(y)
                .zip(&self.regularisation[cols.clone()])
            {
                *image = y * tie;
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
