//! Departures and arrivals as a stationary problem: the flow goes from the rows to the columns, and
//! back through a hub. Only the rows take time. Their weights are fixed, so the hub's entropy is too.

use std::sync::Arc;

use maxchain_model::{Constraints, Target, Weights};
use maxchain_numerics::Pattern;

use super::Subject;
use super::counts::rearranged;
use super::weights::{numbers, target};

/// Adds a state for each column, and returns what they stand for. The moves keep their entries.
pub(super) fn close_up(
    constraints: &mut Constraints,
    arrivals: &Weights,
    strength: Option<f64>,
) -> Vec<Subject> {
    let moves = constraints.moves.clone();
    let (rows, columns) = (moves.rows() as u32, moves.cols() as u32);
    let hub = rows + columns;
    let onward = moves.pairs().map(|(from, to)| (from, rows + to));
    let back = (rows..hub)
        .map(|column| (column, hub))
        .chain((0..rows).map(|row| (hub, row)));
    constraints.moves = Arc::new(Pattern::from_pairs(
        hub as usize + 1,
        hub as usize + 1,
        onward.chain(back),
    ));
    let origin: Vec<u32> = (0..moves.len() as u32).collect();
    constraints.kernel.values = rearranged(&constraints.kernel.values, &origin, hub as usize);
    let arrivals = numbers(arrivals).map(|arrivals| target(arrivals, strength));
    constraints.targets.extend(arrivals.chain([Target::Free]));
    (0..columns).map(Subject::Arrival).collect()
}
