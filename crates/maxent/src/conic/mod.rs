//! The exponential-cone programs, solved by Clarabel.
//!
//! Each is posed as the dual of its entropy problem, which is smaller than the primal and has the
//! logarithms that define the chain among its variables.

mod program;

use maxchain_model::Transport;
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::{RowFlow, Stop};

pub(crate) use program::{Point, Program, by_columns};

use crate::beta::Beta;
use crate::trace::{Trace, worst_residual};

/// log β for a feasible `transport` with positive sums and no forced zero.
///
/// It minimises Σ K(d, e) exp(a_d + b_e) − Σ supply·a − Σ demand·b, where b is log β.
pub(crate) fn log_beta(
    transport: &Transport,
    tolerance: f64,
    trace: &mut Trace,
) -> (Option<Vec<f64>>, Result<(), Stop>) {
    let moves = transport.moves();
    let (supply, demand) = balanced_sums(transport);
    // The variables are measured from β = √demand, so that those of the cones are near 1.
    let origin: Vec<f64> = demand.iter().map(|sum| 0.5 * sum.ln()).collect();
    let guess = Beta::from_logs(&origin).rows(transport);
    let mut program = Program::default();
    for sum in supply.iter().chain(&demand) {
        program.variable(-sum);
    }
    let log_kernel = |entry: usize| transport.kernel().map_or(0.0, |kernel| kernel[entry].ln());
    for (row, &sum) in supply.iter().enumerate() {
        let column = |entry: usize| moves.indices()[entry] as usize;
        let logit = |entry: usize| log_kernel(entry) + origin[column(entry)];
        let top = moves
            .range(row)
            .max_by(|&a, &b| guess[a].total_cmp(&guess[b]));
        let log_total = top.map_or(0.0, |top| logit(top) - guess[top].ln());
        for entry in moves.range(row) {
            let unit = (sum * guess[entry]).max(1e-3 * sum.min(demand[column(entry)]));
            let offset = logit(entry) - log_total + (sum / unit).ln();
            let bound = program.variable(unit);
            let exponent = [(row, 1.0), (moves.rows() + column(entry), 1.0)];
            program.exp_at_most(exponent, offset, bound);
        }
    }
    let read = |point: &Point| {
        let found = point.values[moves.rows()..].iter().zip(&origin);
        let logs: Vec<f64> = found.map(|(change, origin)| origin + change).collect();
        let flow = RowFlow {
            pattern: moves,
            weights: &supply,
            shares: &Beta::from_logs(&logs).rows(transport),
        };
        let residual = worst_residual(flow.column_sums().into_iter(), &demand);
        (residual / (0.1 * tolerance), logs)
    };
    program.solve(moves, trace, read)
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
