//! From an approximate solution to an exact one.

use maxchain_model::Transport;
use maxchain_numerics::RowFlow;
use maxchain_numerics::exact::Integers;
use maxchain_numerics::forest::Forest;
use maxchain_numerics::routing::corrected;

use crate::Flow;

/// Routes the errors of `rows`, an approximate P(d, e) for each move, along the spanning forest of
/// its heaviest moves. `None` if a tree's weights do not balance or a move would go negative.
pub fn repair(transport: &Transport, rows: &[f64]) -> Option<Flow> {
    let sums = transport.sums();
    let probabilities: Vec<f64> = rows
        .iter()
        .map(|&p| if p > 0.0 { p.min(1.0) } else { 0.0 })
        .collect();
    let flow = RowFlow {
        pattern: transport.moves(),
        weights: &sums.lifted_rows(),
        probabilities: &probabilities,
    };
    match corrected(flow, &Forest::heaviest(flow), sums)? {
        (Integers::Small(amounts), scale) => Flow::from_amounts(amounts, scale),
        (Integers::Big(amounts), scale) => Flow::from_amounts(amounts, scale),
    }
}
