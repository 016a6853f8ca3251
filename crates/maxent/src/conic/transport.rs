//! The program when every weight is known: it minimises Σ supply·gain − Σ demand·log β.

use maxchain_model::Transport;
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::{RowFlow, Stop};

use super::dual::{Dual, Move};
use super::program::Point;
use crate::beta::Beta;
use crate::trace::{Trace, worst_residual};

/// log β for a feasible `transport` with positive sums and no forced zero.
pub(crate) fn log_beta(
    transport: &Transport,
    tolerance: f64,
    trace: &mut Trace,
) -> (Option<Vec<f64>>, Result<(), Stop>) {
    let moves = transport.moves();
    let (supply, demand) = balanced_sums(transport);
    let mut dual = Dual::new(demand.clone());
    dual.program
        .add_cost(-1.0, demand.iter().copied().enumerate());
    let describe = |entry: usize| Move {
        to: moves.indices()[entry] as usize,
        log_kernel: transport.kernel().map_or(0.0, |kernel| kernel[entry].ln()),
        charge: Vec::new(),
        least: 0.0,
        greatest: 1.0,
    };
    for (row, &weight) in supply.iter().enumerate() {
        let gain = dual.gain(weight, moves.range(row).map(describe), 1.0);
        dual.program.add_cost(weight, gain.terms);
    }
    let log_beta = dual.reader();
    let read = |point: &Point| {
        let logs = log_beta(point);
        let flow = RowFlow {
            pattern: moves,
            weights: &supply,
            probabilities: &Beta::from_logs(&logs).rows(transport),
        };
        let residual = worst_residual(flow.column_sums().into_iter(), &demand);
        (residual / (0.1 * tolerance), logs)
    };
    dual.program.solve(moves, trace, read)
}

/// The row and column sums, with each connected part, a problem of its own, scaled to a mean of 1.
fn balanced_sums(transport: &Transport) -> (Vec<f64>, Vec<f64>) {
    let (moves, rows) = (transport.moves(), transport.moves().rows());
    let mut sets = UnionFind::new(rows + moves.cols());
    for (row, col) in moves.pairs() {
        sets.join(row, rows as u32 + col);
    }
    let parts = sets.into_components();
    let mut sums = [transport.supply().shares(), transport.demand().shares()].concat();
    let members = parts.members();
    for nodes in (0..parts.count).map(|part| members.row(part)) {
        let total: f64 = nodes.iter().map(|&node| sums[node as usize]).sum();
        for &node in nodes {
            sums[node as usize] *= nodes.len() as f64 / total;
        }
    }
    let demand = sums.split_off(rows);
    (sums, demand)
}
