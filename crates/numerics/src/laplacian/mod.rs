//! The Newton systems of scaling problems.
//!
//! Multiplying a flow J(d, e) by exp(x_d + y_e) changes it, to first order, by J(d, e)(x_d + y_e).
//! Asking for given changes in the row and column sums is a system in the Laplacian of the
//! bipartite graph weighted by J.
//!
//! [`ScaledLaplacian`] is fast, and accurate where the flow is heavy. [`BipartiteLaplacian`] is
//! accurate at every scale of flow.
//!
//! | [`Shape`] | [`ScaledLaplacian`] | [`BipartiteLaplacian`] |
//! | --- | --- | --- |
//! | thin | not used | elimination |
//! | expander | conjugate gradients with the diagonal | the same, and with each cluster's own diagonal |
//! | map | and with a factor of a coarse graph | and with a factor of a coarse graph |

mod aggregation;
mod clusters;
mod conjugate;
mod direct;
mod iterative;
mod scaled;

use crate::forest::Link;
use crate::layers::{Layers, Shape, affordable_work};
use crate::{Control, Pattern, RowFlow, Stop};
use direct::Direct;
use iterative::Iterative;
pub use scaled::{ScaledFlow, ScaledLaplacian};

/// Where changes are wanted node by node, each column is tied to zero by this share of its flow.
/// That freezes the cuts so light that the rounding of those changes would drown them.
const REGULARISATION: f64 = 1e-14;
/// The most updates in one elimination that is a last resort.
const LAST_RESORT_WORK: f64 = 2e10;

/// The changes wanted in the sums of a flow.
#[derive(Clone, Copy, Debug)]
pub enum RightHandSide<'a> {
    /// In each column's sum, with the rows' unchanged.
    Columns(&'a [f64]),
    /// Those that adding these amounts to these links would make. In this form a light cut's share
    /// is not lost in the rounding of the heavy nodes beside it.
    Links(&'a [Link], &'a [f64]),
}

/// Solves a sequence of systems on one pattern, reusing what it can.
pub struct BipartiteLaplacian {
    solver: Solver,
    elimination_refused: bool,
}

enum Solver {
    Direct(Direct),
    Iterative(Iterative),
}

impl BipartiteLaplacian {
    /// Chooses a solver from the shape of `pattern`.
    pub fn new(pattern: &Pattern, layers: &Layers) -> Self {
        let banded =
            (layers.shape == Shape::Thin).then(|| layers.order.iter().rev().copied().collect());
        let direct =
            banded.and_then(|order| Direct::new(pattern, Some(order), affordable_work(pattern)));
        let solver = direct.map_or_else(
            || Solver::Iterative(Iterative::new(layers.shape != Shape::Expander)),
            Solver::Direct,
        );
        // Merely ordering a large expander takes longer than many solves, and cannot be interrupted.
        let is_hopeless = layers.shape == Shape::Expander && layers.order.len() > 20_000;
        Self {
            solver,
            elimination_refused: is_hopeless,
        }
    }

    /// Whether solves are exact, at every scale of flow.
    pub fn is_exact(&self) -> bool {
        matches!(self.solver, Solver::Direct(_))
    }

    /// Makes later solves on `pattern` exact, if the fill allows.
    pub fn make_exact(&mut self, pattern: &Pattern) {
        if self.is_exact() || self.elimination_refused {
            return;
        }
        match Direct::new(pattern, None, LAST_RESORT_WORK) {
            Some(direct) => self.solver = Solver::Direct(direct),
            None => self.elimination_refused = true,
        }
    }

    /// The y that makes the `rhs` changes in `flow`, whose probabilities sum to 1 in each row. An
    /// inexact solver reduces the error by about the factor `forcing`.
    pub fn solve_columns(
        &mut self,
        flow: RowFlow,
        rhs: RightHandSide,
        forcing: f64,
        control: &Control,
    ) -> Result<Vec<f64>, Stop> {
        match &mut self.solver {
            Solver::Direct(direct) => direct.solve(flow, rhs, control),
            Solver::Iterative(iterative) => iterative.solve(flow, rhs, forcing, control),
        }
    }

    /// The (x, y) with Σ `flows`·(x_d + y_e) = `row_rhs[d]` over each row and `col_rhs[e]` over each
    /// column. Both sides must have the same total on each connected part.
    pub fn solve(
        &mut self,
        pattern: &Pattern,
        flows: &[f64],
        [row_rhs, col_rhs]: [&[f64]; 2],
        forcing: f64,
        control: &Control,
    ) -> Result<(Vec<f64>, Vec<f64>), Stop> {
        let weights: Vec<f64> = (0..pattern.rows())
            .map(|row| flows[pattern.range(row)].iter().sum())
            .collect();
        let per_weight = |amount: f64, row: usize| {
            if weights[row] > 0.0 {
                amount / weights[row]
            } else {
                0.0
            }
        };
        let probabilities: Vec<f64> = pattern
            .pairs()
            .zip(flows)
            .map(|((row, _), &amount)| per_weight(amount, row as usize))
            .collect();
        let flow = RowFlow {
            pattern,
            weights: &weights,
            probabilities: &probabilities,
        };
        let y = self.solve_columns(
            flow,
            RightHandSide::Columns(&fold_rows(flow, row_rhs, col_rhs)),
            forcing,
            control,
        )?;
        let x = (0..pattern.rows())
            .map(|row| per_weight(row_rhs[row], row) - flow.mean(row, &y))
            .collect();
        Ok((x, y))
    }
}

/// What the columns still want once each row has been scaled to make its own change.
fn fold_rows(flow: RowFlow, of_rows: &[f64], of_cols: &[f64]) -> Vec<f64> {
    let spread = RowFlow {
        weights: of_rows,
        ..flow
    }
    .column_sums();
    of_cols
        .iter()
        .zip(spread)
        .map(|(rhs, done)| rhs - done)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A torus, so that every solver has cycles to deal with.
    #[test]
    fn every_solver_meets_the_equations() {
        let side = 12;
        let n = side * side;
        let pattern = Pattern::from_fn(n, n, |a, b| {
            b == a || b == (a + 1) % n || b == (a + side) % n
        });
        let flows: Vec<f64> = (0..pattern.len())
            .map(|entry| 1.0 + (entry * 7 % 11) as f64)
            .collect();
        let row_rhs: Vec<f64> = (0..n).map(|row| (row % 5) as f64).collect();
        let col_rhs: Vec<f64> = row_rhs.iter().rev().copied().collect();
        let direct = Solver::Direct(Direct::new(&pattern, None, 1e9).unwrap());
        for solver in [
            direct,
            Solver::Iterative(Iterative::new(false)),
            Solver::Iterative(Iterative::new(true)),
        ] {
            let mut laplacian = BipartiteLaplacian {
                solver,
                elimination_refused: false,
            };
            let (x, y) = laplacian
                .solve(
                    &pattern,
                    &flows,
                    [&row_rhs, &col_rhs],
                    1e-10,
                    &Control::default(),
                )
                .unwrap();
            let mut missing = [row_rhs.clone(), col_rhs.clone()];
            for ((row, col), flow) in pattern.pairs().zip(&flows) {
                let change = flow * (x[row as usize] + y[col as usize]);
                missing[0][row as usize] -= change;
                missing[1][col as usize] -= change;
            }
            assert!(
                missing
                    .concat()
                    .iter()
                    .all(|residual| residual.abs() < 1e-7)
            );
        }
    }

    /// Two heavy rings and one light move each way, of which one must grow by a tenth.
    #[test]
    fn a_cut_twenty_orders_lighter_than_its_sides_is_solved() {
        let (side, light) = (300, 1e-20);
        let is_bridge = |a: usize, b: usize| (a, b) == (0, side) || (a, b) == (side, 0);
        let pattern = Pattern::from_fn(2 * side, 2 * side, |a, b| {
            is_bridge(a, b)
                || a / side == b / side && [0, 1, 17].contains(&((b + side - a % side) % side))
        });
        let p = |(a, b): (u32, u32)| {
            if is_bridge(a as usize, b as usize) {
                light
            } else {
                1.0 / 3.0
            }
        };
        let probabilities: Vec<f64> = pattern.pairs().map(p).collect();
        let flow = RowFlow {
            pattern: &pattern,
            weights: &vec![1.0; 2 * side],
            probabilities: &probabilities,
        };
        let bridge = Link {
            node: 0,
            parent: 3 * side as u32,
            entry: pattern.find(0, side).unwrap() as u32,
        };
        let rhs = RightHandSide::Links(&[bridge], &[0.1 * light]);
        for is_map in [false, true] {
            let y = Iterative::new(is_map)
                .solve(flow, rhs, 1e-6, &Control::default())
                .unwrap();
            // The shift grows one bridge and shrinks the other, so each makes half of the change.
            assert!(
                (y[side + 5] - y[5] - 0.05).abs() < 1e-4,
                "{}",
                y[side + 5] - y[5]
            );
        }
    }
}
