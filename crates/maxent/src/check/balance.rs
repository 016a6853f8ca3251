//! How far a flow is from one that meets its sums exactly.
//!
//! If adding f to some moves makes the sums exact, the next Newton step changes no entry by more
//! than Σ |f| / J of itself. The heaviest moves give the smallest such ratios.

use maxchain_model::Transport;
use maxchain_numerics::components::Components;
use maxchain_numerics::forest::Forest;
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::routing::{Sums, corrections};
use maxchain_numerics::{RowFlow, greatest_magnitude};

use super::rows::Rows;

/// A move with a smaller share of its row is at the edge of underflow, and is measured against this.
const FAINT: f64 = 1e-290;

pub(super) struct Repair {
    /// The greatest relative change to one move.
    pub imbalance: f64,
    /// The groups of rows and columns that the repaired flow joins, if it is an exact solution.
    pub joined: Option<Components>,
}

/// The size of each link's correction beside its flow.
pub(crate) fn relative_changes(flow: RowFlow, forest: &Forest, corrections: &[f64]) -> Vec<f64> {
    tabulate(corrections.len(), 4, |link| {
        let faint = FAINT * flow.weights[forest.links[link].row()];
        corrections[link].abs() / forest.flows[link].max(faint)
    })
}

/// Repairs the flow in exact arithmetic. The shares must lie in [0, 1].
///
/// Any forest gives a true bound, so on a dense graph a sample is tried before all the moves. It
/// serves if it spans the whole graph, and so joins all that the flow does.
pub(super) fn exact(transport: &Transport, shares: &[f64], most_imbalance: f64) -> Repair {
    let sums = transport.sums();
    let flow = RowFlow {
        pattern: transport.moves(),
        weights: &sums.lifted_rows(),
        shares,
    };
    let stride = shares.len() / (8 * flow.nodes());
    let sample = (stride >= 4)
        .then(|| Forest::sampled(flow, stride))
        .filter(|forest| forest.links.len() + 1 == flow.nodes());
    let settled = sample
        .map(|forest| along(&forest, flow, sums))
        .filter(|repair| repair.imbalance <= most_imbalance);
    settled.unwrap_or_else(|| along(&Forest::heaviest(flow), flow, sums))
}

fn along(forest: &Forest, flow: RowFlow, sums: Sums) -> Repair {
    let found = corrections(flow, forest, sums);
    if !found.closed {
        return Repair {
            imbalance: f64::INFINITY,
            joined: None,
        };
    }
    let imbalance = greatest_magnitude(relative_changes(flow, forest, &found.of_links).into_iter());
    let stays_positive = found
        .of_links
        .iter()
        .zip(&forest.flows)
        .all(|(correction, flow)| -correction < 0.5 * flow);
    Repair {
        imbalance,
        joined: stays_positive.then(|| forest.trees()),
    }
}

/// A bound on the imbalance when the moves are symmetric and every state may stay put.
///
/// The flow β(d) β(e) is symmetric, so every cut balances exactly whatever the rounding. Each state
/// hands its own miss to its heaviest neighbour, in both directions, until a loop takes it up.
pub(super) fn reversible(transport: &Transport, rows: &Rows) -> f64 {
    let Some(beta) = &rows.beta else {
        return f64::INFINITY;
    };
    let (moves, weights) = (transport.moves(), transport.supply().shares());
    // Ties go to the later state, so following heaviest neighbours never cycles.
    let mut handovers = tabulate(beta.len(), moves.len() / beta.len(), |state| {
        let (mut heaviest, mut most, mut sum) = (state as u32, 0.0, 0.0);
        for &other in moves.row(state) {
            let value = beta[other as usize];
            (heaviest, most) = if value >= most {
                (other, value)
            } else {
                (heaviest, most)
            };
            sum += value;
        }
        let rounding = f64::EPSILON * (2 + moves.row(state).len()) as f64 * weights[state];
        Handover {
            to: heaviest,
            waiting: 0,
            load: (beta[state] * sum - weights[state]).abs() + rounding,
        }
    });
    for state in 0..beta.len() {
        let to = handovers[state].to as usize;
        handovers[to].waiting += 1;
    }
    for start in 0..beta.len() {
        let mut state = start;
        // A state that keeps its load waits for itself for ever.
        while handovers[state].waiting == 0 {
            handovers[state].waiting = u32::MAX;
            let Handover { to, load, .. } = handovers[state];
            state = to as usize;
            handovers[state].load += load;
            handovers[state].waiting -= 1;
        }
    }
    handovers
        .iter()
        .zip(beta)
        .map(|(handover, own)| handover.load / (own * beta[handover.to as usize]))
        .fold(0.0, f64::max)
}

#[derive(Clone, Copy, Default)]
struct Handover {
    to: u32,
    /// States that have yet to hand their load to this one.
    waiting: u32,
    load: f64,
}
